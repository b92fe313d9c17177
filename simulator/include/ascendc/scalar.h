// Helpers that run on the scalar unit.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t dividend, uint32_t divisor) { return (dividend + divisor - 1) / divisor; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t dividend, int32_t divisor) {
    return divisor ? (dividend + divisor - 1) / divisor : 0;
}
constexpr uint32_t ConstCeil(uint32_t dividend, uint32_t divisor) { return DivCeil(dividend, divisor); }
constexpr uint32_t Ceil(uint32_t dividend, uint32_t divisor) { return DivCeil(dividend, divisor); }

template <int kBit>
constexpr int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(kBit ? value : ~value);
}

// The position of the lowest bit with that value, or -1.
template <int kBit>
constexpr int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(kBit ? value : ~value) - 1;
}

constexpr int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int kBit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<kBit>(value);
}

template <int kBit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<kBit>(value);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

}  // namespace AscendC
