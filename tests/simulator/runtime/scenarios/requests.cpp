// Notifies, prefetches, SHMEM's internal calls, and the ways to another device's memory.

#include "scenario.h"

extern aclshmem_host_state_t g_state_host;

namespace {

constexpr size_t kBytes = kCount * sizeof(int32_t);

__global__ __aicore__ void get_and_notify(__gm__ int32_t* to, __gm__ int32_t* from, bool is_notify_first) {
    if (is_notify_first) aclshmemx_sdma_notify_record(local(), EVENT_ID0);
    aclshmemx_sdma_get_nbi(global(to), global(from), local(), kCount, next_pe(), EVENT_ID0);  // @sdma_get
    if (!is_notify_first) aclshmemx_sdma_notify_record(local(), EVENT_ID0);
}

__global__ __aicore__ void copy_words(__gm__ int32_t* to, __gm__ int32_t* from) {
    AscendC::DataCopy(local(), global(from), kCount);  // @words_in
    join_pipes<AscendC::HardEvent::MTE2_MTE3>();
    AscendC::DataCopy(global(to), local(), kCount);
}

__global__ __aicore__ void load_word(__gm__ int32_t* to, __gm__ int32_t* from) { *to = *from; }  // @word_in

__global__ __aicore__ void prefetch_words(__gm__ int32_t* words, uint32_t count, ACLSHMEMCMOTYPE type) {
    aclshmemx_cmo_nbi(global(words), count, type, local(), EVENT_ID0);
    aclshmemx_sdma_quiet(local(), EVENT_ID0);
}

enum class RoceFault { kNone, kNoQuiet, kUntranslated };

// Writes `sent` to the next PE's `received`, and reads it back into `echo`.
__global__ __aicore__ void write_by_roce(__gm__ int32_t* received, __gm__ int32_t* sent, __gm__ int32_t* echo,
                                         RoceFault fault) {
    const auto wide = local().ReinterpretCast<uint64_t>();
    const auto narrow = local(1).ReinterpretCast<uint32_t>();
    auto* remote = static_cast<__gm__ int32_t*>(aclshmem_roce_ptr(received, next_pe()));
    aclshmemi_roce_write(fault == RoceFault::kUntranslated ? received : remote, sent, next_pe(), 0, kBytes,
                         wide, narrow, 0);
    if (fault != RoceFault::kNoQuiet) aclshmemi_roce_quiet(next_pe(), 0, wide, narrow, 0);
    aclshmemi_roce_read(echo, remote, next_pe(), 0, kBytes, wide, narrow, 0);
    aclshmemi_roce_quiet(next_pe(), wide, narrow, 0);
    aclshmemi_barrier(ACLSHMEM_TEAM_WORLD);
}

__global__ __aicore__ void store_internally(__gm__ int32_t* words) {
    aclshmemi_store(words + kLine, aclshmemi_load(words) + 1);
    aclshmemi_set_value(reinterpret_cast<__gm__ uint8_t*>(words + 2 * kLine), 9, local(), EVENT_ID0);
}

// Doubles a line of `words` in UB, and copies it to the two lines that follow.
__global__ __aicore__ void copy_internally(__gm__ int32_t* words) {
    constexpr uint32_t kLineBytes = kLine * sizeof(int32_t);
    aclshmemi_copy_gm2ub(local(1), global(words), AscendC::DataCopyExtParams{1, kLineBytes, 0, 0, 0});
    aclshmemi_copy_gm2ub((__ubuf__ int32_t*)local(1).GetPhyAddr(kLine), words, kLineBytes);
    join_pipes<AscendC::HardEvent::MTE2_MTE3>();
    aclshmemi_copy_ub2gm(global(words + kLine), local(1), 2 * kLineBytes);
}

__global__ __aicore__ void choose_instance() { aclshmemx_instance_ctx_set(0); }

aclrtStream new_stream() {
    aclrtStream stream = nullptr;
    REQUIRE_OK(aclrtCreateStream(&stream));
    return stream;
}

aclrtNotify new_notify() {
    aclrtNotify notify = nullptr;
    REQUIRE_OK(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    return notify;
}

}  // namespace

// Faults: 0 records before the transfer, 1 reads on the kernel's own stream, which has not waited.
SCENARIO(sdma_notify) {
    job.start_shmem(ACLSHMEM_DATA_OP_SDMA);
    int32_t* source = job.symmetric(kCount, job.pe + 1);
    int32_t* fetched = job.device(kCount);
    int32_t* result = job.device(kCount);
    get_and_notify<<<1, nullptr, job.stream>>>(fetched, source, job.faulty && job.number == 0);
    REQUIRE_OK(aclrtWaitAndResetNotify(g_state_host.notify_arr[0], g_state_host.default_stream, 0));
    copy_words<<<1, nullptr, job.faulty && job.number == 1 ? job.stream : g_state_host.default_stream>>>(
        result, fetched);
    REQUIRE_OK(aclrtSynchronizeDevice());
    job.expect(result, kCount, job.next() + 1);
}

SCENARIO(notify_without_sdma) {
    int32_t* words = job.symmetric(kCount);
    get_and_notify<<<1, nullptr, job.stream>>>(job.device(kCount), words, false);
}

// Two rounds from one stream to another. The faulty form does not wait for the first to be taken.
SCENARIO(notify_rounds) {
    aclrtStream consumer = new_stream();
    aclrtNotify ready = new_notify();
    aclrtNotify taken = new_notify();
    for (int round = 0; round < 2; ++round) {
        int32_t* staged = job.device(kCount);
        copy_words<<<1, nullptr, job.stream>>>(staged, job.device(kCount, round));
        REQUIRE_OK(aclrtRecordNotify(ready, job.stream));
        REQUIRE_OK(aclrtWaitAndResetNotify(ready, consumer, 0));
        if (!job.faulty) {
            REQUIRE_OK(aclrtRecordNotify(taken, consumer));
            REQUIRE_OK(aclrtWaitAndResetNotify(taken, job.stream, 0));
        }
        copy_words<<<1, nullptr, consumer>>>(job.device(kCount), staged);
    }
    REQUIRE_OK(aclrtSynchronizeDevice());
    REQUIRE_OK(aclrtDestroyNotify(ready));
    REQUIRE_EQUAL(aclrtRecordNotify(ready, job.stream), ACL_ERROR_RT_INVALID_HANDLE);
}

SCENARIO(rival_notifies) {
    aclrtNotify notify = new_notify();
    for (aclrtStream stream : {job.stream, new_stream()}) REQUIRE_OK(aclrtRecordNotify(notify, stream));
    REQUIRE_OK(aclrtSynchronizeDevice());
}

SCENARIO(unrecorded_notify) {
    REQUIRE_OK(aclrtWaitAndResetNotify(new_notify(), job.stream, 0));
    job.sync();
}

// Faults: 0 overruns the buffer in a kernel, 1 on the host, and 2 asks for what SHMEM ignores.
SCENARIO(prefetch) {
    const int fault = job.faulty ? job.number : -1;
    job.start_shmem(ACLSHMEM_DATA_OP_SDMA);
    int32_t* words = job.device(kCount);
    const auto type = fault == 2 ? ACLSHMEMCMOTYPE::CMO_TYPE_FLUSH : ACLSHMEMCMOTYPE::CMO_TYPE_PREFETCH;
    prefetch_words<<<1, nullptr, job.stream>>>(words, kCount + (fault == 0), type);
    REQUIRE_OK(aclrtCmoAsync(words, kBytes + (fault == 1), ACL_RT_CMO_TYPE_PREFETCH, job.stream));
    REQUIRE_EQUAL(aclrtCmoAsync(words, kBytes, ACL_RT_CMO_TYPE_FLUSH, job.stream),
                  ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

SCENARIO(internal_calls) {
    job.start_shmem(ACLSHMEM_DATA_OP_ROCE);
    int32_t* received = job.symmetric(kCount);
    int32_t* echo = job.symmetric(kCount);
    write_by_roce<<<1, nullptr, job.stream>>>(received, job.symmetric(kCount, job.pe + 1), echo,
                                              static_cast<RoceFault>(job.number));
    int32_t* words = job.device(3 * kLine, 4);
    store_internally<<<1, nullptr, job.stream>>>(words);
    int32_t* copies = job.device(3 * kLine);
    REQUIRE_OK(aclrtMemset(copies, kLine * sizeof(int32_t), 1, kLine * sizeof(int32_t)));
    copy_internally<<<1, nullptr, job.stream>>>(copies);
    job.sync();
    job.expect(copies, 3 * kLine, 0x01010101);
    job.expect(received, kCount, job.previous() + 1);
    job.expect(echo, kCount, job.pe + 1);
    job.expect(words + kLine, 1, 5);
    job.expect(words + 2 * kLine, 1, 9);
}

SCENARIO(instance_without_macro) { choose_instance<<<1, nullptr, job.stream>>>(); }

// Reads the next PE's buffer through a second address. The faulty form does not wait for it to be filled.
SCENARIO(selected_link) {
    int32_t* words = job.symmetric(kCount);
    const size_t heap_bytes = (16 << 20) + ACLSHMEM_EXTRA_SIZE;
    void* peer_heap = aclshmem_ptr(aclshmemx_get_heap_base(), job.next());
    void* alias = nullptr;
    REQUIRE_OK(aclrtReserveMemAddress(&alias, heap_bytes, 0, nullptr, 0));
    REQUIRE_EQUAL(aclrtMemMapSelectedLink(alias, heap_bytes / 2, peer_heap, ACL_RT_MEM_LINK_IDX_1),
                  ACL_ERROR_INVALID_PARAM);
    REQUIRE_OK(aclrtMemMapSelectedLink(alias, heap_bytes, peer_heap, ACL_RT_MEM_LINK_IDX_1));
    job.fill(words, kCount, job.pe + 1);
    if (!job.faulty) aclshmem_barrier_all();
    int32_t* copied = job.device(kCount);
    int32_t* loaded = job.device(1);
    copy_words<<<1, nullptr, job.stream>>>(copied, static_cast<int32_t*>(alias));
    load_word<<<1, nullptr, job.stream>>>(loaded, static_cast<int32_t*>(alias));
    job.sync();
    job.expect(copied, kCount, job.next() + 1);
    job.expect(loaded, 1, job.next() + 1);
    job.expect(static_cast<int32_t*>(alias), kCount, job.next() + 1);
    REQUIRE_EQUAL(aclrtReleaseMemAddress(alias), ACL_ERROR_INVALID_PARAM);
    REQUIRE_OK(aclrtUnmapMem(alias));
    if (job.number == 1) copy_words<<<1, nullptr, job.stream>>>(copied, static_cast<int32_t*>(alias));
    job.sync();
    REQUIRE_OK(aclrtReleaseMemAddress(alias));
}

// Device 1 fills a buffer, and device 0 copies it. Faults: 0 enables only the other direction, 1 waits for
// the wrong device.
SCENARIO(peer_access) {
    const int fault = job.faulty ? job.number : -1;
    REQUIRE_OK(aclrtSetDevice(1));
    REQUIRE_OK(aclrtDeviceEnablePeerAccess(0, 0));
    REQUIRE_EQUAL(aclrtDeviceEnablePeerAccess(1, 0), ACL_ERROR_INVALID_PARAM);
    REQUIRE_EQUAL(aclrtSynchronizeStream(job.stream), ACL_ERROR_RT_STREAM_CONTEXT);
    int32_t* remote = job.device(kCount);
    copy_words<<<1, nullptr, nullptr>>>(remote, job.device(kCount, 7));
    if (fault != 1) REQUIRE_OK(aclrtSynchronizeDevice());
    REQUIRE_OK(aclrtSetDevice(0));
    REQUIRE_OK(aclrtSynchronizeDevice());
    REQUIRE_OK(aclrtDeviceEnablePeerAccess(1, 0));
    if (fault == 0) REQUIRE_OK(aclrtDeviceDisablePeerAccess(1));
    int32_t* result = job.device(kCount);
    copy_words<<<1, nullptr, job.stream>>>(result, remote);
    job.sync();
    job.expect(result, kCount, 7);
}

SCENARIO(pinned_memory_to_free) {
    void* pinned = nullptr;
    REQUIRE_OK(aclrtMallocHost(&pinned, 64));
    REQUIRE_OK(aclrtFree(pinned));
}

// Uses the heap with no allocation. Faults: 0 leaves out the barrier, 1 reads what nobody wrote, 2 runs past
// the end, 3 goes on after a block was allocated, 4 after the finalize, 5 follows an instance that had a
// block, and 6 writes where SHMEM keeps its own flags.
SCENARIO(heap_from_base) {
    const int fault = job.faulty ? job.number : -1;
    int32_t* copied = job.device(kCount);
    if (fault == 5) {
        job.symmetric(kCount);
        REQUIRE_OK(aclshmem_finalize());
    }
    job.start_shmem();
    auto* base = static_cast<int32_t*>(aclshmemx_get_heap_base());
    const int offset = fault == 2 ? (16 << 20) - kBytes / 2 : fault == 6 ? 5 << 20 : 6 << 20;
    int32_t* words = base + offset / sizeof(int32_t);
    if (fault == 3) job.symmetric(1);
    if (fault != 1 && fault != 2) job.fill(words, kCount, job.pe + 1);
    if (fault != 0) aclshmem_barrier_all();
    auto* of_next = static_cast<int32_t*>(aclshmem_ptr(words, job.next()));
    if (fault == 4) REQUIRE_OK(aclshmem_finalize());
    copy_words<<<1, nullptr, job.stream>>>(copied, of_next);
    job.sync();
    job.expect(copied, kCount, job.next() + 1);
    if (job.faulty) return;
    aclshmem_barrier_all();
    REQUIRE_EQUAL(job.read(job.symmetric(kCount, 9)), 9);
}

// Signals a flag in ordinary device memory: on this PE, or in the faulty form on the next.
SCENARIO(flag_outside_heap) {
    job.start_shmem();
    int32_t* flag = job.device(1);
    aclshmemx_signal_op_on_stream(flag, 6, ACLSHMEM_SIGNAL_SET, job.faulty ? job.next() : job.pe, job.stream);
    job.sync();
    job.expect(flag, 1, 6);
}
