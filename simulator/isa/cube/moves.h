// Instructions that only rearrange data describe that once, in a function `move(Mover)`. It is called with
// one mover for the values and, if some are uninitialised, with another that reports their new places.
#pragma once

#include <string.h>

#include "issue.h"

namespace devval_sim::cube {

struct ValueMover {
    static void copy(uint8_t* to, const uint8_t* from, uint32_t bytes) {
        // With a constant size the compiler needs no call.
        bytes == kBlockBytes ? memcpy(to, from, kBlockBytes) : memcpy(to, from, bytes);
    }

    // Turns consecutive elements into a column of a fractal: one on each line.
    template <uint32_t kElementBytes>
    static void scatter(uint8_t* to, const uint8_t* from, uint32_t count) {
#pragma GCC unroll 16
        for (uint32_t line = 0; line < count; ++line)
            memcpy(to + line * kBlockBytes, from + line * kElementBytes, kElementBytes);
    }

    // Makes a byte of the low or high halves of two others.
    static void pair_nibbles(uint8_t* to, const uint8_t* first, const uint8_t* second, bool takes_high) {
        *to = takes_high ? *first >> 4 | (*second & 0xf0) : (*first & 0xf) | *second << 4;
    }
};

struct UndefinedMover {
    static void copy(uint8_t* to, const uint8_t* from, uint32_t bytes) { move_undefined(to, {from, bytes}); }

    template <uint32_t kElementBytes>
    static void scatter(uint8_t* to, const uint8_t* from, uint32_t count) {
        if (!is_undefined({from, uint64_t{count} * kElementBytes})) return;
        for (uint32_t line = 0; line < count; ++line)
            move_undefined(to + line * kBlockBytes, {from + line * kElementBytes, kElementBytes});
    }

    static void pair_nibbles(uint8_t* to, const uint8_t* first, const uint8_t* second, bool) {
        derive_undefined({to, 1}, {first, 1});
        derive_undefined({to, 1}, {second, 1});
    }
};

template <typename Instruction>
void run_moves(const Instruction& instruction) {
    if (reads_undefined()) instruction.move(UndefinedMover());
    instruction.move(ValueMover());
}

}  // namespace devval_sim::cube
