// What the calls of the C API share. Most vector calls have three forms:
//
// - one with repeats and strides, which uses the mask that the core has;
// - one with a count, which runs in counter mode and then leaves that count in the mask;
// - `NAME_sync`, which is the one with a count, and then a barrier of all pipes.
#pragma once

#include "ascendc/vector_call.h"

namespace devval_sim {

// Ends the launch if `pointer` does not point into UB. The view has an end only inside a `__ubuf__` array.
DEVVAL_SIM_API View view_of_pointer(Call call, const void* pointer);

class PointerCall : public Call {
  public:
    PointerCall(const char* name, Site site) : Call{name, site} {}

    View view(const void* pointer) const { return view_of_pointer(*this, pointer); }

    // The instruction holds the repeat stride in a `Repeat`, and the block stride in a `Block`.
    template <typename Repeat = uint16_t, typename Block = uint16_t, typename T>
    Operand operand(const T* pointer, int64_t block_stride = 1, int64_t repeat_stride = 8) const {
        using Stored = std::conditional_t<kElementBits<T> == 4, uint8_t, T>;
        return {view(pointer), element_of<Stored>(),
                narrow_argument<Block>(*this, "a block stride", block_stride),
                narrow_argument<Repeat>(*this, "a repeat stride", repeat_stride)};
    }

    template <typename Repeat = uint16_t, typename T, typename U>
    Instruction unary(TypeRule rule, const T* dst, const U* src, int64_t repeats, int64_t dst_block,
                      int64_t src_block, int64_t dst_repeat, int64_t src_repeat) const {
        return {*this,
                rule,
                Instruction::kOne,
                masked_repeats(repeats),
                operand<Repeat>(dst, dst_block, dst_repeat),
                operand<Repeat>(src, src_block, src_repeat)};
    }

    template <typename T, typename U>
    Instruction binary(TypeRule rule, const T* dst, const U* src0, const U* src1, int64_t repeats,
                       int64_t dst_block, int64_t src0_block, int64_t src1_block, int64_t dst_repeat,
                       int64_t src0_repeat, int64_t src1_repeat) const {
        return {*this,
                rule,
                Instruction::kTwo,
                masked_repeats(repeats),
                operand<uint8_t, uint8_t>(dst, dst_block, dst_repeat),
                operand<uint8_t, uint8_t>(src0, src0_block, src0_repeat),
                operand<uint8_t, uint8_t>(src1, src1_block, src1_repeat)};
    }

  private:
    UninlinedCall without_automatic_sync_;  // The compiler inserts nothing for calls on pointers.
};

// The repeat stride of contiguous elements of `T`, in a call that also has elements of `Other`.
template <typename T, typename Other>
constexpr int64_t kDenseStride =
    kElementBits<T> < kElementBits<Other> ? 8 * kElementBits<T> / kElementBits<Other> : 8;

}  // namespace devval_sim

#define DEVVAL_SIM_SITE devval_sim::Site site = devval_sim::Site::here()
#define DEVVAL_SIM_LIST(...) __VA_ARGS__

#define DEVVAL_SIM_UNARY_PARAMETERS \
    int64_t repeats, int64_t dst_block, int64_t src_block, int64_t dst_repeat, int64_t src_repeat
#define DEVVAL_SIM_UNARY_ARGUMENTS repeats, dst_block, src_block, dst_repeat, src_repeat
#define DEVVAL_SIM_BINARY_PARAMETERS                                                                \
    int64_t repeats, int64_t dst_block, int64_t src0_block, int64_t src1_block, int64_t dst_repeat, \
        int64_t src0_repeat, int64_t src1_repeat
#define DEVVAL_SIM_BINARY_ARGUMENTS \
    repeats, dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat

// Defines `name_sync`. The lists are in parentheses; `head` is `inline` or a template's head.
#define DEVVAL_SIM_SYNC_FORM(head, name, parameters, arguments)                          \
    DEVVAL_SIM_LIST head void name##_sync(DEVVAL_SIM_LIST parameters, DEVVAL_SIM_SITE) { \
        name(DEVVAL_SIM_LIST arguments, site);                                           \
        pipe_barrier(PIPE_ALL, site);                                                    \
    }

// Defines both forms with a count. `...` are the repeats and strides of contiguous operands.
#define DEVVAL_SIM_COUNT_FORMS(head, name, parameters, arguments, ...)                            \
    DEVVAL_SIM_LIST head void name(DEVVAL_SIM_LIST parameters, uint32_t count, DEVVAL_SIM_SITE) { \
        devval_sim::set_mask_mode({#name, site}, true);                                           \
        devval_sim::set_mask_bits({#name, site}, 0, count);                                       \
        name(DEVVAL_SIM_LIST arguments, __VA_ARGS__, site);                                       \
        devval_sim::set_mask_mode({#name, site}, false);                                          \
    }                                                                                             \
    DEVVAL_SIM_SYNC_FORM(head, name, (DEVVAL_SIM_LIST parameters, uint32_t count),                \
                         (DEVVAL_SIM_LIST arguments, count))
