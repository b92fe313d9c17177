// What the timing model needs to know of an instruction that computes. The rates themselves are in the
// profile.
#pragma once

#include <stdint.h>

namespace devval_sim {

struct Cost {
    // The groups of instructions that run at one rate.
    enum Rate : uint8_t {
        kMove,  // It only moves data, so its ranges say all that matters.
        kBasic,
        kTwoPass,
        kTranscendental,
        kReduction,
        kGather,
        kBlockGather,
        kSort,
        kLibrary,  // A function that the vendor's library makes of many instructions.
        kMatrix,
        kMatrixOfFloats,  // Without HF32.
    };

    // Where a vector operand lies in UB, which decides its bank conflicts. All is counted in blocks of 32
    // bytes.
    struct Operand {
        uint16_t start;
        uint16_t block_stride;
        uint16_t repeat_stride;
        uint8_t blocks;  // In one repeat; 0 if there is no such operand.
        bool is_written;
    };
    static constexpr int kMaxOperands = 3;

    Rate rate;
    uint16_t lanes;    // The elements of one repeat.
    uint32_t repeats;  // For the matrix pipe, a repeat multiplies one fractal by another.
    Operand operands[kMaxOperands];
};

}  // namespace devval_sim
