#include "product.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <memory>

namespace devval_sim::cube {
namespace {

// ---- Operands as floats

float to_hf32(float value, bool ties_to_even) {
    constexpr uint32_t kDropped = 0xfff;
    const uint32_t bits = bits_of(value);
    const uint32_t rounded = (bits + kDropped / 2 + (ties_to_even & bits >> 12)) & ~kDropped;
    return float_from(pick((bits & 0x7f800000) == 0x7f800000, bits, rounded));
}

// Of the two weights for four elements, the first lies among the first three and the second among the last
// three.
void unpack_sparse(const int8_t* weights, const uint8_t* indices, float* values) {
    std::fill_n(values, elements_per_block(Format::kSparseInt8), 0.0f);
    for (uint32_t weight = 0; weight < kBlockBytes; ++weight) {
        const uint32_t index = indices[weight / 4] >> 2 * (weight % 4) & 3;
        values[weight / 2 * 4 + (index + weight % 2) % 4] += weights[weight];
    }
}

// `decode(block, index)` gives one element.
template <Format kFormat, typename Stored, typename Decode>
void unpack_blocks(const uint8_t* block, uint32_t stride, uint32_t blocks, float* values, Decode decode) {
    constexpr uint32_t kCount = elements_per_block(kFormat);
    for (; blocks > 0; --blocks, block += stride, values += kCount) {
        const auto* stored = reinterpret_cast<const Stored*>(block);
#pragma omp simd
        for (size_t index = 0; index < kCount; ++index) values[index] = decode(stored, index);
    }
}

void unpack_line(const Factor& factor, uint32_t line, uint32_t first_block, uint32_t blocks, float* values) {
    const uint8_t* first = factor.start + factor.offset_of(line, first_block);
    const uint32_t stride = factor.block_stride;
    switch (factor.format) {
        case Format::kHalf:
            return unpack_blocks<Format::kHalf, uint16_t>(
                first, stride, blocks, values,
                [](auto* stored, size_t index) { return HalfFormat::decode(stored[index]); });
        case Format::kBfloat16:
            return unpack_blocks<Format::kBfloat16, uint16_t>(
                first, stride, blocks, values,
                [](auto* stored, size_t index) { return BrainFormat::decode(stored[index]); });
        case Format::kFloat:
            return unpack_blocks<Format::kFloat, float>(
                first, stride, blocks, values, [](auto* stored, size_t index) { return stored[index]; });
        case Format::kHf32TiesToEven:
        case Format::kHf32TiesTowardZero:
            return unpack_blocks<Format::kFloat, float>(
                first, stride, blocks, values,
                [to_even = factor.format == Format::kHf32TiesToEven](auto* stored, size_t index) {
                    return to_hf32(stored[index], to_even);
                });
        case Format::kInt8:
            return unpack_blocks<Format::kInt8, int8_t>(
                first, stride, blocks, values, [](auto* stored, size_t index) { return stored[index]; });
        case Format::kInt4:
            return unpack_blocks<Format::kInt4, uint8_t>(
                first, stride, blocks, values, [](auto* stored, size_t index) {
                    return ((stored[index / 2] >> index % 2 * 4 & 15) ^ 8) - 8;
                });
        case Format::kSparseInt8:
            for (uint32_t block = 0; block < blocks; ++block) {
                const uint32_t offset = factor.offset_of(line, first_block + block);
                unpack_sparse(reinterpret_cast<const int8_t*>(factor.start + offset),
                              factor.indices[offset / kFractalBytes].bits + offset % kFractalBytes / 4,
                              values + block * elements_per_block(Format::kSparseInt8));
            }
    }
}

// ---- Sums of products

using Floats4 = float __attribute__((vector_size(16)));

inline void multiply_add(Floats4& sum, float left, const Floats4& right) {
    for (int lane = 0; lane < 4; ++lane) sum[lane] = __builtin_fmaf(left, right[lane], sum[lane]);
}

#if defined(__x86_64__)
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

__attribute__((target("avx2,fma"))) inline void multiply_add(Floats8& sum, float left, const Floats8& right) {
    sum = _mm256_fmadd_ps(_mm256_set1_ps(left), right, sum);
}

__attribute__((target("avx512f"))) inline void multiply_add(Floats16& sum, float left,
                                                            const Floats16& right) {
    sum = _mm512_fmadd_ps(_mm512_set1_ps(left), right, sum);
}
#endif

void add_sums(uint8_t* result, const float* sums, uint32_t count, bool are_integers) {
    auto* floats = reinterpret_cast<float*>(result);
    auto* integers = reinterpret_cast<int32_t*>(result);
    if (are_integers) {
#pragma omp simd
        for (size_t index = 0; index < count; ++index) {
            const auto sum = static_cast<int32_t>(sums[index]);
            const int32_t least = INT32_MIN - std::min(sum, 0), most = INT32_MAX - std::max(sum, 0);
            integers[index] = std::min(std::max(integers[index], least), most) + sum;
        }
    } else {
#pragma omp simd
        for (size_t index = 0; index < count; ++index) floats[index] += sums[index];
    }
}

// The operands for up to kDepthPerSum terms of one strip of the result.
struct Panels {
    const float* left;  // Row after row.
    size_t left_stride;
    const float* right;  // The strip's 16 columns for each k in turn.
    uint32_t depth;
    bool are_integers;
};

// The sums of kRows rows stay in the host's registers.
template <typename Vector, int kRows>
void add_rows(const Panels& panels, uint32_t first_row, uint8_t* strip) {
    constexpr int kLanes = sizeof(Vector) / sizeof(float);
    constexpr int kVectors = kResultColumns / kLanes;
    const float* left = panels.left + first_row * panels.left_stride;
    Vector sums[kRows][kVectors] = {};
    for (size_t k = 0; k < panels.depth; ++k) {
#pragma GCC unroll 16
        for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
            for (int part = 0; part < kVectors; ++part) {
                Vector right;
                memcpy(&right, panels.right + k * kResultColumns + part * kLanes, sizeof(right));
                multiply_add(sums[row][part], left[row * panels.left_stride + k], right);
            }
        }
    }
    float stored[kRows * kResultColumns];
#pragma GCC unroll 64
    for (int index = 0; index < kRows * kVectors; ++index) {
        const Vector sum = sums[index / kVectors][index % kVectors];
        memcpy(stored + index * kLanes, &sum, sizeof(sum));
    }
    add_sums(strip + first_row * kResultRowBytes, stored, kRows * kResultColumns, panels.are_integers);
}

template <typename Vector, int kRows>
void add_product(const Product& product) {
    const uint32_t rows = product.left.lines;
    // The extra floats keep the rows from all falling in one set of the host's cache.
    const size_t stride = round_up(std::min(product.depth, kDepthPerSum), kMaxElementsPerBlock) + 16;
    const std::unique_ptr<float[]> storage(new float[(rows + 2 * kResultColumns) * stride]);
    float* const left = storage.get();
    float* const columns = left + rows * stride;
    float* const right = columns + kResultColumns * stride;

    for (uint32_t done = 0; done < product.depth; done += kDepthPerSum) {
        const Panels panels{left, stride, right, std::min(product.depth - done, kDepthPerSum),
                            is_integer(product.left.format)};
        const auto unpack = [&](const Factor& factor, uint32_t first_line, uint32_t lines, float* values) {
            const uint32_t per_block = elements_per_block(factor.format);
            const uint32_t first_block = done / per_block, blocks = divide_up(panels.depth, per_block);
            for (uint32_t line = 0; line < lines; ++line)
                unpack_line(factor, first_line + line, first_block, blocks, values + line * stride);
        };
        unpack(product.left, 0, rows, left);
        for (uint32_t strip = 0; strip < product.strips(); ++strip) {
            unpack(product.right, strip * kResultColumns, kResultColumns, columns);
            for (size_t k = 0; k < panels.depth; ++k) {
#pragma GCC unroll 16
                for (size_t column = 0; column < kResultColumns; ++column)
                    right[k * kResultColumns + column] = columns[column * stride + k];
            }
            uint32_t row = 0;
            for (; row + kRows <= rows; row += kRows)
                add_rows<Vector, kRows>(panels, row, product.row_of_strip(strip, 0));
            for (; row < rows; ++row) add_rows<Vector, 1>(panels, row, product.row_of_strip(strip, 0));
        }
    }
}

// `flatten` compiles all that these call for their own instruction set.
#if defined(__x86_64__)
__attribute__((target("avx2,fma"), flatten)) void add_product_with_avx2(const Product& product) {
    add_product<Floats8, 6>(product);
}

__attribute__((target("avx512f"), flatten)) void add_product_with_avx512(const Product& product) {
    add_product<Floats16, 8>(product);
}
#endif

}  // namespace

HostVectors best_host_vectors() {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) return HostVectors::kAvx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return HostVectors::kAvx2;
#endif
    return HostVectors::kPortable;
}

void Factor::unpack(uint32_t line, uint32_t first_block, uint32_t blocks, float* values) const {
    unpack_line(*this, line, first_block, blocks, values);
}

void Product::compute([[maybe_unused]] HostVectors vectors) const {
    for (uint32_t strip = 0; strip < strips() && !accumulates; ++strip) {
        if (!bias) memset(row_of_strip(strip, 0), 0, size_t{left.lines} * kResultRowBytes);
        for (uint32_t row = 0; row < left.lines && bias; ++row)
            memcpy(row_of_strip(strip, row), bias + strip * kResultRowBytes, kResultRowBytes);
    }
#if defined(__x86_64__)
    if (vectors == HostVectors::kAvx512) return add_product_with_avx512(*this);
    if (vectors == HostVectors::kAvx2) return add_product_with_avx2(*this);
#endif
    add_product<Floats4, 4>(*this);
}

}  // namespace devval_sim::cube
