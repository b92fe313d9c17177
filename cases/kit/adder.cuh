// Sums as adder.h makes them: terms in order, floats held as float32 and rounded once, integers wrapping.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace kit {

enum ElementType : int32_t { kInt32, kFloat32, kFloat16, kBfloat16 };

// Every address that `sum` is given must be a multiple of this.
constexpr int64_t kVectorBytes = 16;

template <typename Element, int32_t kCount>
struct alignas(sizeof(Element) * kCount) Elements {
    Element values[kCount];
};

template <typename Element, int32_t kCount, typename Terms>
__device__ inline void sum_at(int64_t offset, uint8_t* target, const Terms& terms, int32_t term_count) {
    using Total = std::conditional_t<std::is_integral_v<Element>, Element, float>;
    using Vector = Elements<Element, kCount>;
    Total totals[kCount];
    for (int32_t term = 0; term < term_count; ++term) {
        const Vector next = *reinterpret_cast<const Vector*>(terms(term) + offset);
#pragma unroll
        for (int32_t index = 0; index < kCount; ++index) {
            // Starting from 0 would lose the sign of a sum of negative zeros.
            const Total value = static_cast<Total>(next.values[index]);
            totals[index] = term == 0 ? value : totals[index] + value;
        }
    }
    Vector result;
#pragma unroll
    for (int32_t index = 0; index < kCount; ++index) {
        result.values[index] = static_cast<Element>(totals[index]);
    }
    *reinterpret_cast<Vector*>(target + offset) = result;
}

template <typename Element, typename Terms>
__device__ inline void sum_as(uint8_t* target, const Terms& terms, int32_t term_count, int64_t bytes) {
    const int64_t whole = bytes / kVectorBytes * kVectorBytes;
    for (int64_t offset = threadIdx.x * kVectorBytes; offset < whole; offset += blockDim.x * kVectorBytes) {
        sum_at<Element, kVectorBytes / sizeof(Element)>(offset, target, terms, term_count);
    }
    if (const int64_t offset = whole + threadIdx.x * sizeof(Element); offset < bytes) {
        sum_at<Element, 1>(offset, target, terms, term_count);
    }
}

// By a whole block: `target` becomes the sum of the `bytes` at `terms(0)`, `terms(1)` and so on.
template <typename Terms>
__device__ inline void sum(int32_t element_type, uint8_t* target, const Terms& terms, int32_t term_count,
                           int64_t bytes) {
    switch (element_type) {
        case kInt32:
            return sum_as<uint32_t>(target, terms, term_count, bytes);
        case kFloat32:
            return sum_as<float>(target, terms, term_count, bytes);
        case kFloat16:
            return sum_as<__half>(target, terms, term_count, bytes);
        case kBfloat16:
            return sum_as<__nv_bfloat16>(target, terms, term_count, bytes);
    }
}

}  // namespace kit
