// What one Mmad computes.
//
// The result is the same on every host. Each element is a sum over k in rising order, made with fused
// multiply-adds in float. Each kDepthPerSum terms are summed from zero and then added to the result. For
// integer operands such a sum is exact, and the addition saturates.
#pragma once

#include <string.h>

#include "ascendc/float16.h"
#include "state.h"

namespace devval_sim::cube {

constexpr uint32_t kDepthPerSum = 512;

enum class Format : uint8_t {
    kHalf,
    kBfloat16,
    kFloat,
    kHf32TiesToEven,  // A float that is rounded to 11 bits of fraction.
    kHf32TiesTowardZero,
    kInt8,
    kInt4,
    kSparseInt8,  // Two weights for every four elements; the other two are zero.
};

constexpr bool is_integer(Format format) { return format >= Format::kInt8; }

constexpr uint32_t elements_per_block(Format format) {
    return format >= Format::kInt4 ? 64 : format == Format::kInt8 ? 32 : format >= Format::kFloat ? 8 : 16;
}
constexpr uint32_t kMaxElementsPerBlock = 64;

// One operand, as lines along k: the rows of the left matrix, or the columns of the right one.
struct Factor {
    uint32_t offset_of(uint32_t line, uint32_t block) const {
        return line / kFractalLines * group_stride + line % kFractalLines * kBlockBytes +
               block * block_stride;
    }

    // Gives the values in those blocks of a line.
    void unpack(uint32_t line, uint32_t first_block, uint32_t blocks, float* values) const;

    const uint8_t* start;
    Format format;
    uint32_t lines;
    uint32_t group_stride;  // In bytes, between groups of 16 lines.
    uint32_t block_stride;  // In bytes, between the blocks of one line.
    const SparseIndices* indices = nullptr;
};

// The host's vector instructions, from the slowest to the fastest.
enum class HostVectors : uint8_t { kPortable, kAvx2, kAvx512 };
HostVectors best_host_vectors();

struct Product {
    uint8_t* row_of_strip(uint32_t strip, uint32_t row) const {
        return result + strip * strip_stride + row * kResultRowBytes;
    }
    uint32_t strips() const { return right.lines / kResultColumns; }

    void compute(HostVectors vectors) const;
    // Tells the checker which elements of the result depend on uninitialised bytes.
    void follow_undefined() const;

    void run() const {
        if (reads_undefined()) follow_undefined();
        compute(best_host_vectors());
    }

    Factor left;
    Factor right;
    uint32_t depth;
    uint8_t* result;
    uint32_t strip_stride;
    bool accumulates;
    const uint8_t* bias;  // Null if the result starts as zeros, or accumulates.
};

}  // namespace devval_sim::cube
