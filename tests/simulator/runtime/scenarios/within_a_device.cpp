// Ordering among the pipes, cores, streams and host of one PE, and the bounds of its memory.

#include "kernel_operator.h"
#include "scenario.h"

using namespace AscendC;
using Words = __gm__ int32_t*;

namespace {

// `dropped` leaves out one of the four events.
__global__ __aicore__ void add_one(Words input, Words output, int dropped) {
    for (int tile = 0; tile < 2; ++tile) {
        DataCopy(local(), global(input + tile * kCount), kCount);  // @copy_in
        if (dropped != 0) join_pipes<HardEvent::MTE2_V>();
        Adds(local(), local(), 1, kCount);  // @compute
        if (dropped != 1) join_pipes<HardEvent::V_MTE3>();
        if (dropped != 3) join_pipes<HardEvent::V_S>();
        output[2 * kCount] = *(__ubuf__ int32_t*)local().GetPhyAddr();  // @peek
        DataCopy(global(output + tile * kCount), local(), kCount);      // @copy_out
        if (dropped != 2) join_pipes<HardEvent::MTE3_MTE2>();
    }
}

__global__ __aicore__ void pair_events(int sets, int waits, bool on_scalar) {
    for (int set = 0; set < sets; ++set) {
        on_scalar ? SetFlag<HardEvent::V_S>(0) : SetFlag<HardEvent::V_MTE3>(0);  // @set_event
    }
    for (int wait = 0; wait < waits; ++wait) {
        on_scalar ? WaitFlag<HardEvent::V_S>(0) : WaitFlag<HardEvent::V_MTE3>(0);  // @wait_event
    }
}

__global__ __aicore__ void store_then_copy(Words output, bool faulty) {
    auto* words = (__ubuf__ int32_t*)local().GetPhyAddr();
    for (int index = 0; index < 8; ++index) words[index] = 4;  // @ub_store
    if (!faulty) join_pipes<HardEvent::S_MTE3>();
    DataCopy(global(output), local(), 8);  // @ub_copy
}

__global__ __aicore__ void rotate(Words shared, Words output, bool faulty) {
    const int next = (GetBlockIdx() + 1) % GetBlockNum();
    Duplicate(local(), 6, kCount);
    join_pipes<HardEvent::V_MTE3>();
    DataCopy(global(shared + GetBlockIdx() * kCount), local(), kCount);  // @rotate_write
    faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
    DataCopy(local(), global(shared + next * kCount), kCount);  // @rotate_read
    join_pipes<HardEvent::MTE2_MTE3>();
    DataCopy(global(output + GetBlockIdx() * kCount), local(), kCount);
}

// Blocks that never run at the same time are still not ordered.
__global__ __aicore__ void own_word(Words words, int period) {
    words[GetBlockIdx() % period * kLine] = GetBlockIdx();  // @block_store
}

__global__ __aicore__ void sum_up(Words total, bool faulty) {
    Duplicate(local(), static_cast<int32_t>(GetBlockIdx() + 1), kCount);
    join_pipes<HardEvent::V_MTE3>();
    if (!faulty || GetBlockIdx() > 0) SetAtomicAdd<int32_t>();
    DataCopy(global(total), local(), kCount);  // @atomic_copy
    SetAtomicNone();
}

// The scale is read over and over, as a flag would be, but the loop gets somewhere.
__global__ __aicore__ void scale_all(volatile __gm__ int32_t* scale, Words output, bool faulty) {
    if (GetBlockIdx() == 0) {
        *scale = 2;  // @scale_store
        dcci_entire_cache();
    }
    if (!faulty) SyncAll();
    for (int index = 0; index < 100 && GetBlockIdx() == 1; ++index) output[index] = *scale;  // @scale_load
}

__global__ __aicore__ void copy_struct(__gm__ half* words, bool faulty) {
    const int target = faulty ? 64 : 64 + 32 * GetBlockIdx();
    words[target] = words[GetBlockIdx()];  // @struct_copy
}

__global__ __aicore__ void copy_words(Words input, Words output, int count) {
    DataCopy(local(), global(input), count);  // @words_in
    join_pipes<HardEvent::MTE2_MTE3>();
    DataCopy(global(output), local(), count);  // @words_out
}

__global__ __aicore__ void columns(Words matrix, int width) {
    Duplicate(local(), static_cast<int32_t>(GetBlockIdx()), kCount);
    join_pipes<HardEvent::V_MTE3>();
    const DataCopyExtParams rows(16, width * 4, 0, (256 - width) * 4, 0);
    DataCopyPad(global(matrix + GetBlockIdx() * 64), local(), rows);  // @column_copy
}

__global__ __aicore__ void garbage_out(Words output, bool faulty) {
    if (!faulty) Duplicate(local(), 1, kCount);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global(output), local(), kCount);  // @garbage_out
}

__global__ __aicore__ void store_at(Words address) {
    *address = 1;  // @wild_store
}

// Divisions of several widths, so that the host takes several instructions for them.
__global__ __aicore__ void divide_by(Words results, int32_t divisor) {
    results[0] = 70 / divisor;
    results[1] = uint64_t{75} % uint64_t(divisor);  // @remainder
    results[2] = uint8_t(results[2]) / uint8_t(divisor) + 1;
}

int32_t* pinned(int count) {
    void* address = nullptr;
    REQUIRE_OK(aclrtMallocHost(&address, count * sizeof(int32_t)));
    return static_cast<int32_t*>(address);
}

constexpr size_t kBytes = kCount * sizeof(int32_t);

}  // namespace

SCENARIO(pipeline) {
    int32_t* output = job.device(2 * kCount + kLine);
    add_one<<<1, nullptr, job.stream>>>(job.device(2 * kCount, 4), output, job.faulty ? job.number : -1);
    job.sync();
    printf("first %d\n", job.read(output));
    job.expect(output, 2 * kCount + 1, 5);
}

// The number's digits are: on the scalar unit or not, sets, waits.
SCENARIO(events) {
    pair_events<<<1, nullptr, job.stream>>>(job.faulty ? job.number / 10 % 10 : 1,
                                            job.faulty ? job.number % 10 : 1, job.number >= 100);
    job.sync();
}

SCENARIO(scalar_to_pipe) {
    int32_t* output = job.device(8);
    store_then_copy<<<1, nullptr, job.stream>>>(output, job.faulty);
    job.sync();
    job.expect(output, 8, 4);
}

SCENARIO(cores) {
    int32_t* output = job.device(4 * kCount);
    rotate<<<4, nullptr, job.stream>>>(job.device(4 * kCount), output, job.faulty);
    job.sync();
    job.expect(output, 4 * kCount, 6);
}

SCENARIO(many_blocks) {
    int32_t* words = job.device(200 * kLine);
    own_word<<<200, nullptr, job.stream>>>(words, job.faulty ? 160 : 200);
    job.sync();
    job.expect(words + 199 * kLine, 1, 199);
}

SCENARIO(atomic_copies) {
    int32_t* total = job.device(kCount);
    sum_up<<<4, nullptr, job.stream>>>(total, job.faulty);
    job.sync();
    job.expect(total, kCount, 10);
}

SCENARIO(reread_word) {
    int32_t* output = job.device(100);
    scale_all<<<2, nullptr, job.stream>>>(job.device(1), output, job.faulty);
    job.sync();
    job.expect(output, 100, 2);
}

SCENARIO(struct_copies) {
    copy_struct<<<2, nullptr, job.stream>>>((half*)job.device(64, 0x3c004000), job.faulty);
    job.sync();
}

SCENARIO(strided) {
    columns<<<4, nullptr, job.stream>>>(job.device(17 * 256), job.faulty ? 72 : 64);
    job.sync();
}

SCENARIO(overrun) {
    copy_words<<<1, nullptr, job.stream>>>(job.device(kCount), job.device(kCount - job.faulty), kCount);
    job.sync();
}

SCENARIO(host_pointer) {
    auto* words = new int32_t[kCount]();
    copy_words<<<1, nullptr, job.stream>>>(job.faulty ? words : job.device(kCount), job.device(kCount),
                                           kCount);
    job.sync();
    delete[] words;
}

SCENARIO(device_pointer) {
    int32_t* words = job.faulty ? job.device(1) : pinned(1);
    *words = 1;  // @host_store
}

SCENARIO(null_pointer) {
    store_at<<<1, nullptr, job.stream>>>(job.faulty ? nullptr : job.device(1));
    job.sync();
}

// The number is the divisor: 7 or 0.
SCENARIO(division) {
    int32_t* results = job.device(3, 14);
    divide_by<<<1, nullptr, job.stream>>>(results, job.number);
    job.sync();
    job.expect(results, 1, job.number ? 10 : 0);
    job.expect(results + 1, 1, job.number ? 5 : 0);
    job.expect(results + 2, 1, job.number ? 3 : 1);
}

SCENARIO(unwritten_gm) {
    void* input = nullptr;
    REQUIRE_OK(aclrtMalloc(&input, kBytes, ACL_MEM_MALLOC_HUGE_FIRST));
    if (!job.faulty) REQUIRE_OK(aclrtMemsetAsync(input, kBytes, 0, kBytes, job.stream));
    copy_words<<<1, nullptr, job.stream>>>((int32_t*)input, job.device(kCount), kCount);
    job.sync();
}

SCENARIO(unwritten_ub) {
    garbage_out<<<1, nullptr, job.stream>>>(job.device(kCount), job.faulty);
    job.sync();
}

SCENARIO(freed_input) {
    int32_t* input = job.device(kCount);
    copy_words<<<1, nullptr, job.stream>>>(input, job.device(kCount), kCount);
    if (!job.faulty) job.sync();
    REQUIRE_OK(aclrtFree(input));  // @free_input
    job.device(kCount);
    job.sync();
}

SCENARIO(early_readback) {
    int32_t *output = job.device(kCount), *copy = pinned(kCount);
    copy_words<<<1, nullptr, job.stream>>>(job.device(kCount, 8), output, kCount);
    if (!job.faulty) job.sync();
    REQUIRE_OK(aclrtMemcpy(copy, kBytes, output, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));  // @readback
    job.sync();
    if (!job.faulty) REQUIRE_EQUAL(copy[kCount - 1], 8);
}

// With the number 1, both streams are captured into one graph.
SCENARIO(side_stream) {
    int32_t *input = job.device(kCount, 9), *middle = job.device(kCount), *output = job.device(kCount);
    aclrtStream side = nullptr;
    aclrtEvent fork = nullptr, join = nullptr;
    aclmdlRI graph = nullptr;
    REQUIRE_OK(aclrtCreateStream(&side));
    REQUIRE_OK(aclrtCreateEventExWithFlag(&fork, ACL_EVENT_SYNC));
    REQUIRE_OK(aclrtCreateEventExWithFlag(&join, ACL_EVENT_SYNC));
    if (job.number) REQUIRE_OK(aclmdlRICaptureBegin(job.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    if (job.faulty) REQUIRE_OK(aclrtRecordEvent(fork, job.stream));
    copy_words<<<1, nullptr, job.stream>>>(input, middle, kCount);  // @first_launch
    if (!job.faulty) REQUIRE_OK(aclrtRecordEvent(fork, job.stream));
    REQUIRE_OK(aclrtStreamWaitEvent(side, fork));
    copy_words<<<1, nullptr, side>>>(middle, output, kCount);  // @second_launch
    REQUIRE_OK(aclrtRecordEvent(join, side));
    REQUIRE_OK(aclrtStreamWaitEvent(job.stream, join));
    if (job.number) REQUIRE_OK(aclmdlRICaptureEnd(job.stream, &graph));
    for (int loop = 0; loop < 3 && graph; ++loop) REQUIRE_OK(aclmdlRIExecuteAsync(graph, job.stream));
    job.sync();
    job.expect(output, kCount, 9);
}

// With the number 1, the host's store is made by the C library, where no hook sees it.
SCENARIO(pinned_slot) {
    int32_t *slot = pinned(kLine), *parameter = job.device(kLine);
    aclmdlRI graph = nullptr;
    REQUIRE_OK(aclmdlRICaptureBegin(job.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    REQUIRE_OK(aclrtMemcpyAsync(parameter, 4, slot, 4, ACL_MEMCPY_HOST_TO_DEVICE, job.stream));  // @slot_copy
    REQUIRE_OK(aclmdlRICaptureEnd(job.stream, &graph));
    for (int loop = 1; loop <= 3; ++loop) {
        if (job.number == 0) *slot = '0' + loop;  // @slot_store
        if (job.number == 1) snprintf(reinterpret_cast<char*>(slot), 4, "%d%c", loop, 0);
        REQUIRE_OK(aclmdlRIExecuteAsync(graph, job.stream));
        if (!job.faulty) job.sync();
    }
    job.sync();
    job.expect(parameter, 1, '3');
}

SCENARIO(pinned_result) {
    int32_t *slot = pinned(1), *result = job.device(1, 5);
    aclrtMemcpyAsync(slot, 4, result, 4, ACL_MEMCPY_DEVICE_TO_HOST, job.stream);  // @result_copy
    if (!job.faulty) job.sync();
    printf("%d\n", *slot);  // @result_load
    job.sync();
}

SCENARIO(blocking_in_capture) {
    int32_t* words = job.device(1);
    aclmdlRI graph = nullptr;
    REQUIRE_OK(aclmdlRICaptureBegin(
        job.stream, job.faulty ? ACL_MODEL_RI_CAPTURE_MODE_GLOBAL : ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    aclrtMemset(words, 4, 0, 4);  // @capture_memset
    REQUIRE_OK(aclmdlRICaptureEnd(job.stream, &graph));
}

SCENARIO(no_blocks) {
    store_at<<<job.faulty ? 0 : 1, nullptr, job.stream>>>(job.device(1));  // @empty_launch
    job.sync();
}
