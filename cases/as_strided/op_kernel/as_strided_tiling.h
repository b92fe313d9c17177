// What the host tells the kernel. Lengths, strides and the offset count elements.
#pragma once

#include <cstdint>

constexpr uint32_t kMaxRank = 8;
constexpr uint32_t kTableCapacity = 16384;

// Every operand of a copy starts on such a boundary in UB.
constexpr uint32_t kUbBlockBytes = 32;
constexpr uint32_t kBuffers = 2;

struct AsStridedPlan {
    int64_t inputLength;
    int64_t outputLength;
    int64_t offset;
    // The view, without its axes of length 1 and with contiguous axes merged.
    int64_t size[kMaxRank];
    int64_t stride[kMaxRank];
    uint32_t rank;

    // Each block writes `blockLength` elements, and the first `longerBlocks` write one more.
    uint32_t blockLength;
    uint32_t longerBlocks;
    uint32_t tileLength;
    // 0 if the table has an entry for each output; 1 if that would not fit, and the kernel counts instead.
    uint32_t useCounter;
    uint32_t tableLength;
};

// Only the first `tableLength` entries are sent. They are each output's place in the input (in bytes on
// path A, in elements on path B), or for the counter each block's first position in the view.
struct AsStridedTilingData : AsStridedPlan {
    uint32_t table[kTableCapacity];
};
