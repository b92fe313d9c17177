// The SHMEM calls that only kernels make. Those that name an engine are in engines.h.
#pragma once

#include "devval_sim/shmem/both_sides.h"
#include "kernel_operator.h"

constexpr uint64_t ACLSHMEM_INTERNAL_UB_BUF_START_ADDR = 188 * 1024;
constexpr uint32_t UB_ALIGN_SIZE = 32;
constexpr uint32_t UB_ALIGN_SIZE_64 = 64;

// `repeat` rows of `length` elements; the leading dimensions count elements from row to row.
struct non_contiguous_copy_param {
    uint32_t repeat;
    uint32_t length;
    uint32_t src_ld;
    uint32_t dst_ld;
};

namespace devval_sim::shmem {

// A transfer's size as the user gave it: a count of elements, or rows.
template <typename T>
struct Extent {
    Shape shape;

    Extent(uint64_t count) : shape{count * sizeof(T)} {}
    Extent(const non_contiguous_copy_param& rows)
        : shape(strided(sizeof(T), rows.repeat, rows.dst_ld, rows.src_ld)) {
        shape.bytes *= rows.length;
    }
};

// Keeps a parameter out of template deduction, so that it converts.
template <typename T>
struct Undeduced {
    using Size = Extent<T>;
};

template <typename T>
inline T* address_of(T* pointer) {
    return pointer;
}

template <typename T>
inline T* address_of(const AscendC::GlobalTensor<T>& tensor) {
    return (T*)tensor.GetPhyAddr();
}

template <typename T>
inline T* address_of(const AscendC::LocalTensor<T>& tensor) {
    return (T*)tensor.GetPhyAddr();
}

}  // namespace devval_sim::shmem

// Gives the core the address of FFTS, the unit that joins cores. The host gets it from util_get_ffts_config.
inline void util_set_ffts_config(uint64_t address) { set_ffts_base_addr(address); }

inline aclshmem_device_host_state_t* aclshmemi_get_state() { return devval_sim::shmem::state(); }

inline int aclshmem_team_pe_mapping(aclshmem_team_t team, int pe) {
    return devval_sim::shmem::team_translate(team, pe, ACLSHMEM_TEAM_WORLD);
}

// clang-format off

inline void aclshmem_quiet(DEVVAL_SHMEM_ONLY_SITE) {
    devval_sim::shmem::quiet(devval_sim::shmem::Engine::kMte, devval_sim::shmem::kEveryPe, DEVVAL_SHMEM_CALL);
}

inline void aclshmem_fence(DEVVAL_SHMEM_ONLY_SITE) { aclshmem_quiet(site); }

inline void aclshmemx_signal_op(int32_t* flag, int32_t value, int operation, int pe DEVVAL_SHMEM_SITE) {
    devval_sim::shmem::signal(flag, value, operation, pe, DEVVAL_SHMEM_CALL);
}

inline void aclshmemx_barrier_vec(aclshmem_team_t team DEVVAL_SHMEM_SITE) {
    devval_sim::shmem::barrier(team, true, DEVVAL_SHMEM_CALL, devval_sim::Scope::kOneKind);
}

inline void aclshmemx_barrier_all_vec(DEVVAL_SHMEM_ONLY_SITE) {
    devval_sim::shmem::barrier(ACLSHMEM_TEAM_WORLD, true, DEVVAL_SHMEM_CALL, devval_sim::Scope::kOneKind);
}

inline void aclshmemi_barrier_core_soft(DEVVAL_SHMEM_ONLY_SITE) { devval_sim::shmem::core_barrier(DEVVAL_SHMEM_CALL); }

inline void dcci_cacheline(uint8_t* address DEVVAL_SHMEM_SITE) { devval_sim::flush_cache(address, site); }
inline void dcci_entire_cache(DEVVAL_SHMEM_ONLY_SITE) { devval_sim::flush_cache(nullptr, site); }

inline void dcci_cachelines(uint8_t* address, uint64_t bytes DEVVAL_SHMEM_SITE) {
    for (uint64_t offset = 0; offset < bytes; offset += SCALAR_DATA_CACHELINE_SIZE) {
        devval_sim::flush_cache(address + offset, site);
    }
    devval_sim::flush_cache(address + bytes, site);
}

// ---- Transfers of tensors, and of rows

#define DEVVAL_SHMEM_OPERANDS(FUNCTION, TYPE, DIRECTION, TO, FROM, SIZE)                                     \
    inline void FUNCTION(TO to, FROM from, SIZE size, int pe DEVVAL_SHMEM_SITE) {                            \
        using namespace devval_sim::shmem;                                                                   \
        transfer({Direction::DIRECTION, address_of(to), address_of(from), Extent<TYPE>(size).shape, pe},     \
                 DEVVAL_SHMEM_CALL);                                                                         \
    }

#define DEVVAL_SHMEM_SIGNALLED_OPERANDS(FUNCTION, TYPE, OPERAND, SIZE)                                       \
    inline void FUNCTION(OPERAND to, OPERAND from, SIZE size, int32_t* flag, int32_t value, int operation,   \
                         int pe DEVVAL_SHMEM_SITE) {                                                         \
        using namespace devval_sim::shmem;                                                                   \
        put_with_signal({Direction::kPut, address_of(to), address_of(from), Extent<TYPE>(size).shape, pe,    \
                         true},                                                                              \
                        flag, value, operation, DEVVAL_SHMEM_CALL);                                          \
    }

#define DEVVAL_SHMEM_OVERLOADS(NAME, TYPE, GLOBAL, LOCAL, ROWS, EITHER)                        \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_put_nbi, TYPE, kPut, TYPE*, TYPE*, ROWS)           \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_get_nbi, TYPE, kGet, TYPE*, TYPE*, ROWS)           \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_put_nbi, TYPE, kPut, GLOBAL, GLOBAL, EITHER)       \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_get_nbi, TYPE, kGet, GLOBAL, GLOBAL, EITHER)       \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_put_nbi, TYPE, kPut, GLOBAL, LOCAL, EITHER)        \
    DEVVAL_SHMEM_OPERANDS(aclshmem_##NAME##_get_nbi, TYPE, kGet, LOCAL, GLOBAL, EITHER)        \
    DEVVAL_SHMEM_SIGNALLED_OPERANDS(aclshmem_##NAME##_put_signal, TYPE, TYPE*, ROWS)           \
    DEVVAL_SHMEM_SIGNALLED_OPERANDS(aclshmem_##NAME##_put_signal, TYPE, GLOBAL, EITHER)        \
    DEVVAL_SHMEM_SIGNALLED_OPERANDS(aclshmem_##NAME##_put_signal_nbi, TYPE, TYPE*, ROWS)       \
    DEVVAL_SHMEM_SIGNALLED_OPERANDS(aclshmem_##NAME##_put_signal_nbi, TYPE, GLOBAL, EITHER)

#define DEVVAL_SHMEM_TENSORS(NAME, TYPE)                                                                     \
    DEVVAL_SHMEM_OVERLOADS(NAME, TYPE, const AscendC::GlobalTensor<TYPE>&, const AscendC::LocalTensor<TYPE>&, \
                           const non_contiguous_copy_param&, devval_sim::shmem::Extent<TYPE>)

DEVVAL_SHMEM_DATA_TYPES(DEVVAL_SHMEM_TENSORS)

// ---- Waits and tests that have an answer

#define DEVVAL_SHMEM_DEVICE_FORM(FUNCTION, RESULT, EXPRESSION, ...) \
    inline RESULT FUNCTION(__VA_ARGS__ DEVVAL_SHMEM_SITE) { return static_cast<RESULT>(EXPRESSION); }
#define DEVVAL_SHMEM_DEVICE_QUESTIONS(NAME, TYPE) DEVVAL_SHMEM_QUESTIONS(DEVVAL_SHMEM_DEVICE_FORM, NAME, TYPE)

DEVVAL_SHMEM_FLAG_TYPES(DEVVAL_SHMEM_DEVICE_QUESTIONS)

// clang-format on
