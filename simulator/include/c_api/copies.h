// The C API's copies between global memory and UB, and within UB.
#pragma once

#include "ascendc/data_copy.h"
#include "c_api/pointer_call.h"

namespace devval_sim {

template <typename T>
Transfer transfer(const PointerCall& call, Direction direction, const T* dst, const T* src) {
    if (direction == Direction::kLocal)
        return {direction, call.view(dst), nullptr, call.view(src), element_of<T>(), sizeof(T)};
    const bool is_inbound = direction == Direction::kInbound;
    return {direction, call.view(is_inbound ? dst : src), is_inbound ? src : dst, {}, element_of<T>(),
            sizeof(T)};
}

}  // namespace devval_sim

// Lengths and gaps count blocks of 32 bytes. The forms that take `bytes` round it down to whole blocks.
#define DEVVAL_SIM_C_COPY(name, direction)                                                             \
    inline void name(void* dst, const void* src, int64_t bursts, int64_t length, int64_t src_gap,      \
                     int64_t dst_gap, DEVVAL_SIM_SITE) {                                               \
        using namespace devval_sim;                                                                    \
        const PointerCall call(#name, site);                                                           \
        copy_blocks(call,                                                                              \
                    transfer(call, Direction::direction, static_cast<uint8_t*>(dst),                   \
                             static_cast<const uint8_t*>(src)),                                        \
                    bursts_of(call, AscendC::DataCopyParams(bursts, length, src_gap, dst_gap, site))); \
    }                                                                                                  \
    inline void name(void* dst, const void* src, uint32_t bytes, DEVVAL_SIM_SITE) {                    \
        using namespace devval_sim;                                                                    \
        const PointerCall call(#name, site);                                                           \
        copy_contiguous(call,                                                                          \
                        transfer(call, Direction::direction, static_cast<uint8_t*>(dst),               \
                                 static_cast<const uint8_t*>(src)),                                    \
                        bytes);                                                                        \
    }                                                                                                  \
    DEVVAL_SIM_SYNC_FORM((inline), name, (void* dst, const void* src, uint32_t bytes), (dst, src, bytes))

DEVVAL_SIM_C_COPY(asc_copy_gm2ub, kInbound)
DEVVAL_SIM_C_COPY(asc_copy_ub2gm, kOutbound)
DEVVAL_SIM_C_COPY(asc_copy_ub2ub, kLocal)

// These are the instruction of DataCopyPad. So a gap counts bytes in global memory, and blocks in UB.
#define DEVVAL_SIM_C_PADDED_COPY(name, direction)                                                          \
    template <typename T>                                                                                  \
    void name(T* dst, const T* src, int64_t bursts, int64_t bytes, int64_t left, int64_t right,            \
              int64_t src_gap, int64_t dst_gap, DEVVAL_SIM_SITE) {                                         \
        using namespace devval_sim;                                                                        \
        const PointerCall call(#name, site);                                                               \
        const AscendC::DataCopyPadExtParams<T> pad(false, left, right, {}, site);                          \
        copy_padded(call, transfer(call, Direction::direction, dst, src),                                  \
                    bursts_of(call, AscendC::DataCopyExtParams(bursts, bytes, src_gap, dst_gap, 0, site)), \
                    pad_request<AscendC::PaddingMode::Normal>(call, pad));                                 \
    }                                                                                                      \
    template <typename T>                                                                                  \
    void name(T* dst, const T* src, uint32_t bytes, DEVVAL_SIM_SITE) {                                     \
        name(dst, src, 1, bytes, 0, 0, 0, 0, site);                                                        \
    }                                                                                                      \
    DEVVAL_SIM_SYNC_FORM((template <typename T>), name, (T * dst, const T* src, uint32_t bytes),           \
                         (dst, src, bytes))

DEVVAL_SIM_C_PADDED_COPY(asc_copy_gm2ub_align, kInbound)
DEVVAL_SIM_C_PADDED_COPY(asc_copy_ub2gm_align, kOutbound)

template <typename T>
void asc_set_copy_pad_val(T value) {
    AscendC::SetPadValue(value);
}

template <typename T>
void asc_copy(T* dst, const T* src, DEVVAL_SIM_UNARY_PARAMETERS, DEVVAL_SIM_SITE) {
    using namespace devval_sim;
    const PointerCall call("asc_copy", site);
    copy_repeats(call.unary(rules::kIntegerMove, dst, src, DEVVAL_SIM_UNARY_ARGUMENTS));
}
DEVVAL_SIM_COUNT_FORMS((template <typename T>), asc_copy, (T * dst, const T* src), (dst, src), 1, 1, 1, 8, 8)

#define DEVVAL_SIM_C_ATOMIC(name, operation, element)                                \
    inline void name(DEVVAL_SIM_SITE) {                                              \
        devval_sim::set_atomic({#name, site}, devval_sim::Atomic::operation);        \
        devval_sim::set_atomic_element({#name, site}, devval_sim::Element::element); \
    }
#define DEVVAL_SIM_C_ATOMICS(name, operation)                \
    DEVVAL_SIM_C_ATOMIC(name##_int8, operation, kInt8)       \
    DEVVAL_SIM_C_ATOMIC(name##_int16, operation, kInt16)     \
    DEVVAL_SIM_C_ATOMIC(name##_int, operation, kInt32)       \
    DEVVAL_SIM_C_ATOMIC(name##_float16, operation, kHalf)    \
    DEVVAL_SIM_C_ATOMIC(name##_bfloat, operation, kBfloat16) \
    DEVVAL_SIM_C_ATOMIC(name##_float, operation, kFloat)

DEVVAL_SIM_C_ATOMICS(asc_set_atomic_add, kAdd)
DEVVAL_SIM_C_ATOMICS(asc_set_atomic_max, kMax)
DEVVAL_SIM_C_ATOMICS(asc_set_atomic_min, kMin)

inline void asc_set_atomic_none(DEVVAL_SIM_SITE) { set_atomic_none(site); }

#undef DEVVAL_SIM_C_COPY
#undef DEVVAL_SIM_C_PADDED_COPY
#undef DEVVAL_SIM_C_ATOMIC
#undef DEVVAL_SIM_C_ATOMICS
