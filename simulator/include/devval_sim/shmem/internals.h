// Internal calls of SHMEM's that its own examples and tests, or libraries built on it, make from kernels.
#pragma once

#include "devval_sim/shmem/engines.h"

namespace devval_sim::shmem {

// The library connects each pair of PEs by one queue pair, so the index is always 0.
inline void check_queue_pair(uint32_t index, Call call) {
    check_limit(call, "the index of the queue pair", index, 0, 0);
}

// `remote` is an address in the heap of `pe`, as aclshmem_roce_ptr gives it.
inline void post_by_roce(Direction direction, void* remote, void* local, uint64_t bytes, int pe, Call call) {
    void* symmetric = translate_back(remote, pe, call);
    if (!symmetric) return;
    const bool is_put = direction == Direction::kPut;
    transfer({direction,
              is_put ? symmetric : local,
              is_put ? local : symmetric,
              {bytes},
              pe,
              false,
              Engine::kRoce},
             call);
}

// One side of an internal copy, which may be given as a tensor or as a pointer.
template <typename T>
const AscendC::LocalTensor<T>& in_ub(const AscendC::LocalTensor<T>& tensor) {
    return tensor;
}

template <typename T>
AscendC::LocalTensor<T> in_ub(T* pointer) {
    AscendC::LocalTensor<T> tensor;
    tensor.address_.bufferAddr = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
    return tensor;
}

template <typename Global>
auto in_gm(const Global& global) {
    AscendC::GlobalTensor<std::remove_pointer_t<decltype(address_of(global))>> tensor;
    tensor.SetGlobalBuffer(address_of(global));
    return tensor;
}

template <typename To, typename From>
void copy_unpadded(Call call, const To& to, const From& from, const AscendC::DataCopyExtParams& params) {
    copy_padded(call, devval_sim::transfer(to, from), bursts_of(call, params), {});
}

}  // namespace devval_sim::shmem

// DataCopyPad with no padding. The address in global memory is not translated, and may be a peer's.
template <typename Local, typename Global>
void aclshmemi_copy_gm2ub(const Local& to, const Global& from,
                          const AscendC::DataCopyExtParams& params DEVVAL_SHMEM_SITE) {
    using namespace devval_sim::shmem;
    copy_unpadded(DEVVAL_SHMEM_CALL, in_ub(to), in_gm(from), params);
}

template <typename Global, typename Local>
void aclshmemi_copy_ub2gm(const Global& to, const Local& from,
                          const AscendC::DataCopyExtParams& params DEVVAL_SHMEM_SITE) {
    using namespace devval_sim::shmem;
    copy_unpadded(DEVVAL_SHMEM_CALL, in_gm(to), in_ub(from), params);
}

template <typename Local, typename Global>
void aclshmemi_copy_gm2ub(const Local& to, const Global& from, uint32_t bytes,
                          bool /* uses_l2_cache */ = true DEVVAL_SHMEM_SITE) {
    aclshmemi_copy_gm2ub(to, from, {1, bytes, 0, 0, 0}, site);
}

template <typename Global, typename Local>
void aclshmemi_copy_ub2gm(const Global& to, const Local& from, uint32_t bytes,
                          bool /* uses_l2_cache */ = true DEVVAL_SHMEM_SITE) {
    aclshmemi_copy_ub2gm(to, from, {1, bytes, 0, 0, 0}, site);
}

// A plain store and a plain load: both go through the scalar cache.
template <typename T>
void aclshmemi_store(T* address, T value DEVVAL_SHMEM_SITE) {
    devval_sim::scalar_store(address, &value, sizeof(T), __func__, site);
}

template <typename T>
T aclshmemi_load(T* address DEVVAL_SHMEM_SITE) {
    T value;
    devval_sim::scalar_load(&value, address, sizeof(T), __func__, site);
    return value;
}

// A store that bypasses the scalar cache: it is copied out from `buffer`.
template <typename T>
void aclshmemi_set_value(uint8_t* address, T value, const AscendC::LocalTensor<T>& buffer,
                         uint32_t event DEVVAL_SHMEM_SITE) {
    using namespace devval_sim::shmem;
    store_through_ub(address, bits_of(value), sizeof(T), {address_of(buffer), sizeof(T), event},
                     DEVVAL_SHMEM_CALL);
}

template <bool kVectorOnly = true>
void aclshmemi_barrier(aclshmem_team_t team DEVVAL_SHMEM_SITE) {
    devval_sim::shmem::barrier(team, true, DEVVAL_SHMEM_CALL,
                               kVectorOnly ? devval_sim::Scope::kOneKind : devval_sim::Scope::kBothKinds);
}

template <typename T>
void aclshmemi_roce_write(T* to, T* from, uint32_t pe, uint32_t queue_pair, uint64_t bytes,
                          const AscendC::LocalTensor<uint64_t>&, const AscendC::LocalTensor<uint32_t>&,
                          uint32_t DEVVAL_SHMEM_SITE) {
    using namespace devval_sim::shmem;
    check_queue_pair(queue_pair, DEVVAL_SHMEM_CALL);
    post_by_roce(Direction::kPut, to, from, bytes, pe, DEVVAL_SHMEM_CALL);
}

template <typename T>
void aclshmemi_roce_read(T* to, T* from, uint32_t pe, uint32_t queue_pair, uint64_t bytes,
                         const AscendC::LocalTensor<uint64_t>&, const AscendC::LocalTensor<uint32_t>&,
                         uint32_t DEVVAL_SHMEM_SITE) {
    using namespace devval_sim::shmem;
    check_queue_pair(queue_pair, DEVVAL_SHMEM_CALL);
    post_by_roce(Direction::kGet, from, to, bytes, pe, DEVVAL_SHMEM_CALL);
}

inline void aclshmemi_roce_quiet(uint32_t pe, const AscendC::LocalTensor<uint64_t>&,
                                 const AscendC::LocalTensor<uint32_t>&, uint32_t DEVVAL_SHMEM_SITE) {
    DEVVAL_SHMEM_QUIET(kRoce, static_cast<int>(pe));
}

inline void aclshmemi_roce_quiet(uint32_t pe, uint32_t queue_pair, const AscendC::LocalTensor<uint64_t>&,
                                 const AscendC::LocalTensor<uint32_t>&, uint32_t DEVVAL_SHMEM_SITE) {
    devval_sim::shmem::check_queue_pair(queue_pair, DEVVAL_SHMEM_CALL);
    DEVVAL_SHMEM_QUIET(kRoce, static_cast<int>(pe));
}
