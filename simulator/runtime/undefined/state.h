// What the checker keeps for bytes that are undefined. Defined bytes have no record.
#pragma once

#include <tuple>

#include "check/source_location.h"

namespace devval_sim {

// A line of the user's source, and who ran it. It has no location where there is nothing to name.
struct CodePoint {
    SourceLocation* location = nullptr;
    int16_t pe = 0;
    int core = -1;

    auto key() const { return std::tie(location, pe, core); }
};

// How bytes came to be undefined.
struct UndefinedSource {
    enum class Cause : uint8_t {
        kAllocation,
        kLocalMemory,
        kQueueBuffer,
        kPoison,
        kPadding,
        kFractalRest,
        kScratch
    };

    Cause cause;
    CodePoint made_at;
    SharedString buffer;
    Memory memory = Memory::kUb;  // Which one, for kLocalMemory.
};

// One source for each cause, place and buffer. They live as long as the world.
struct UndefinedSources {
    SharedMap<std::tuple<UndefinedSource::Cause, SourceLocation*, int16_t, SharedString>, UndefinedSource>
        all;
};

struct Undefined {
    // Null in new memory that nothing has read. A buffer gets its name after it is allocated.
    const UndefinedSource* source = nullptr;
    CodePoint first_read = {};
    CodePoint last_store = {};  // To GM.
    uint8_t bits = 0xff;        // Which bits of each byte are undefined.
    bool is_bit_mask = false;   // The bytes hold a comparison's results, one in each bit.

    bool operator==(const Undefined& other) const {
        return source == other.source && first_read.key() == other.first_read.key() &&
               last_store.key() == other.last_store.key() && bits == other.bits &&
               is_bit_mask == other.is_bit_mask;
    }
};

// Undefined bytes by their addresses in this process.
struct UndefinedSpan {
    const char* begin;
    const char* end;
    Undefined state;
};

}  // namespace devval_sim
