// Masks, repeat strides, and how a vector call is described to the simulated core.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

// Strides are in blocks of 32 bytes, from start to start.
struct BinaryRepeatParams : devval_sim::HardwareFields {
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(int64_t dst_block, int64_t src0_block, int64_t src1_block,
                                 int64_t dst_repeat, int64_t src0_repeat, int64_t src1_repeat,
                                 Site site = Site::here())
        : dstBlkStride(narrow_to<uint8_t>("dstBlkStride", dst_block, site)),
          src0BlkStride(narrow_to<uint8_t>("src0BlkStride", src0_block, site)),
          src1BlkStride(narrow_to<uint8_t>("src1BlkStride", src1_block, site)),
          dstRepStride(narrow_to<uint8_t>("dstRepStride", dst_repeat, site)),
          src0RepStride(narrow_to<uint8_t>("src0RepStride", src0_repeat, site)),
          src1RepStride(narrow_to<uint8_t>("src1RepStride", src1_repeat, site)) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
};

struct UnaryRepeatParams : devval_sim::HardwareFields {
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(int64_t dst_block, int64_t src_block, int64_t dst_repeat, int64_t src_repeat,
                                Site site = Site::here())
        : dstBlkStride(narrow_to<uint16_t>("dstBlkStride", dst_block, site)),
          srcBlkStride(narrow_to<uint16_t>("srcBlkStride", src_block, site)),
          dstRepStride(narrow_to<uint8_t>("dstRepStride", dst_repeat, site)),
          srcRepStride(narrow_to<uint8_t>("srcRepStride", src_repeat, site)) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
};

// A call's `mask`: the number of leading elements in each repeat, or an array with a bit for each element.
class RepeatMask {
  public:
    RepeatMask(uint64_t leading) : leading_(leading) {}

    template <typename Word, std::enable_if_t<sizeof(Word) == sizeof(uint64_t), int> = 0>
    RepeatMask(const Word* bits) : bits_(reinterpret_cast<const uint64_t*>(bits)) {}

    // Elements wider than 16 bits need one word of bits, and the array may have no second.
    template <bool kSetMask, typename... Elements>
    devval_sim::Extent extent(int64_t repeats) const {
        using devval_sim::Extent;
        if (!kSetMask) return {Extent::kRegister, repeats, 0, 0};
        if (bits_)
            return {Extent::kBits, repeats, bits_[0],
                    ((devval_sim::kElementBits<Elements> <= 16) && ...) ? bits_[1] : 0};
        return {Extent::kLeading, repeats, leading_, 0};
    }

  private:
    uint64_t leading_ = 0;
    const uint64_t* bits_ = nullptr;
};

inline void SetMaskCount(Site site = Site::here()) {
    devval_sim::set_mask_mode({"SetMaskCount", site}, true);
}
inline void SetMaskNorm(Site site = Site::here()) { devval_sim::set_mask_mode({"SetMaskNorm", site}, false); }

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, Site site = Site::here()) {
    devval_sim::set_mask_bits({"SetVectorMask", site}, high, low);
}

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, Site site = Site::here()) {
    using devval_sim::Extent;
    devval_sim::set_mask(
        {"SetVectorMask", site},
        {kMode == MaskMode::COUNTER ? Extent::kBits : Extent::kLeading, 0, uint64_t(length), 0});
}

inline void ResetMask(Site site = Site::here()) { SetVectorMask<half>(FULL_MASK, FULL_MASK, site); }

}  // namespace AscendC

namespace devval_sim {

constexpr Extent first_elements(int64_t count) {
    return {Extent::kCount, 0, static_cast<uint64_t>(count), 0};
}

constexpr Extent masked_repeats(int64_t repeats) { return {Extent::kRegister, repeats, 0, 0}; }
constexpr Extent whole_repeats(int64_t repeats) { return {Extent::kWhole, repeats, 0, 0}; }

// A stride that is an argument of the call, and that the instruction holds in a `Field`.
template <typename Field>
Field narrow_argument(Call call, const char* parameter, int64_t value) {
    if (static_cast<Field>(value) != value) check_limit(call, parameter, value, 0, Field(-1));
    return static_cast<Field>(value);
}

inline void use_scratch(Call call, const AscendC::LocalTensor<uint8_t>& scratch) {
    overwrite_scratch(call, scratch.view(), scratch.GetSize());
}

template <typename T>
Operand operand(const AscendC::LocalTensor<T>& tensor, uint32_t block_stride = 1,
                uint32_t repeat_stride = 8) {
    static_assert(kElementBits<T> >= 8, "of the vector calls, only Cast takes int4b_t");
    return {tensor.view(), element_of<T>(), block_stride, repeat_stride};
}

template <typename T, typename U>
Instruction unary(Call call, TypeRule rule, Extent extent, const AscendC::LocalTensor<T>& dst,
                  const AscendC::LocalTensor<U>& src, const AscendC::UnaryRepeatParams& strides = {}) {
    strides.check_fields(call);
    return {call,
            rule,
            Instruction::kOne,
            extent,
            operand(dst, strides.dstBlkStride, strides.dstRepStride),
            operand(src, strides.srcBlkStride, strides.srcRepStride)};
}

template <typename T, typename U, typename V>
Instruction binary(Call call, TypeRule rule, Extent extent, const AscendC::LocalTensor<T>& dst,
                   const AscendC::LocalTensor<U>& src0, const AscendC::LocalTensor<V>& src1,
                   const AscendC::BinaryRepeatParams& strides = {}) {
    strides.check_fields(call);
    return {call,
            rule,
            Instruction::kTwo,
            extent,
            operand(dst, strides.dstBlkStride, strides.dstRepStride),
            operand(src0, strides.src0BlkStride, strides.src0RepStride),
            operand(src1, strides.src1BlkStride, strides.src1RepStride)};
}

template <typename T>
Instruction with_scalar(Instruction instruction, T scalar,
                        Instruction::Sources sources = Instruction::kTensorScalar) {
    instruction.sources = sources;
    instruction.scalar = scalar_bits(scalar);
    return instruction;
}

}  // namespace devval_sim
