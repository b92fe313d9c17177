// Kernels whose time on a chip follows from a few figures of its profile.
// Usage: kernels SCENARIO NUMBER PE N_PES IP_PORT

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "shmem.h"

using namespace AscendC;

using Words = __gm__ int32_t*;

constexpr uint32_t kMiB = 1 << 20;
constexpr uint32_t kTile = 32 << 10;
constexpr int kTicksPerUs = 50;

#define KERNEL(name, ...) __global__ __mix__(0, 1) void name(__VA_ARGS__)

template <typename T>
__aicore__ inline GlobalTensor<T> global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T>
__aicore__ inline LocalTensor<T> local(uint32_t address, TPosition position = TPosition::VECCALC) {
    return LocalTensor<T>(position, address, kTile / sizeof(T));
}

__aicore__ inline void pause_for(int microseconds) {
    const int64_t start = GetSystemCycle();
    while (GetSystemCycle() - start < microseconds * kTicksPerUs) continue;
}

// ---- Memory

// Each block reads its own 1 MiB, in rows with gaps of `gap` bytes.
__aicore__ inline void read_rows(GM_ADDR from, uint32_t row, uint32_t gap, bool bypasses_l2 = false) {
    GlobalTensor<uint8_t> source = global<uint8_t>(from);
    if (bypasses_l2) source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    const uint32_t rows = kTile / row;
    for (uint32_t tile = 0; tile < kMiB / kTile; ++tile) {
        const uint64_t first_row = (GetBlockIdx() * (kMiB / kTile) + tile) * rows;
        DataCopyPad(local<uint8_t>(0), source[first_row * (row + gap)],
                    DataCopyExtParams(rows, row, gap, 0, 0), DataCopyPadExtParams<uint8_t>());
    }
}

KERNEL(read_alone, GM_ADDR from) { read_rows(from, kTile, 0); }
KERNEL(read_short_rows, GM_ADDR from) { read_rows(from, 128, 384); }
KERNEL(read_together, GM_ADDR from) { read_rows(from, kTile, 0); }
KERNEL(read_again, GM_ADDR from) { read_rows(from, kTile, 0); }
KERNEL(read_past_l2, GM_ADDR from) { read_rows(from, kTile, 0, true); }
KERNEL(read_unaligned, GM_ADDR from) { read_rows(from + 32, 512, 512); }
KERNEL(read_prefetched, GM_ADDR from) { read_rows(from, kTile, 0); }

KERNEL(read_on_first_core, GM_ADDR from) {
    if (GetBlockIdx() == 0) read_rows(from, kTile, 0);
}

KERNEL(read_one_place, GM_ADDR from) { read_rows(from - GetBlockIdx() * kMiB, kTile, 0, true); }

// Each block copies its own 1 MiB.
template <bool kReadsPastL2>
KERNEL(copy_through, GM_ADDR from, GM_ADDR to) {
    GlobalTensor<uint8_t> source = global<uint8_t>(from);
    if (kReadsPastL2) source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    for (int64_t done = GetBlockIdx() * kMiB; done < (GetBlockIdx() + 1) * kMiB; done += kTile) {
        DataCopy(local<uint8_t>(0), source[done], kTile);
        PipeBarrier<PIPE_ALL>();
        DataCopy(global<uint8_t>(to)[done], local<uint8_t>(0), kTile);
        PipeBarrier<PIPE_ALL>();
    }
}

template <bool kReadsPastL2>
__global__ __cube__ void read_to_l1(GM_ADDR from) {
    GlobalTensor<half> source = global<half>(from);
    if (kReadsPastL2) source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    for (uint32_t done = 0; done < kMiB; done += kTile) {
        DataCopy(local<half>(0, TPosition::A1), source[done / sizeof(half)],
                 Nd2NzParams(1, 64, 256, 0, 256, 64, 1, 0));
    }
}

// ---- Pipes

__aicore__ inline void add_often(uint32_t second_source) {
    for (int round = 0; round < 100; ++round)
        Add(local<float>(0x20000), local<float>(0), local<float>(second_source), kTile / sizeof(float));
}

KERNEL(add_apart) { add_often(0x10100); }
KERNEL(add_in_one_group) { add_often(0x10000); }
KERNEL(exponentials) {
    for (int round = 0; round < 100; ++round) Exp(local<half>(0x10000), local<half>(0), kTile / sizeof(half));
}

// The blocks share 2 MiB between them.
template <int kBuffers>
__aicore__ inline void exp_of_tiles(GM_ADDR from, GM_ADDR to) {
    constexpr uint32_t kCount = kTile / sizeof(half);
    TPipe pipe;
    TQue<TPosition::VECIN, kBuffers> inputs;
    TQue<TPosition::VECOUT, kBuffers> outputs;
    pipe.InitBuffer(inputs, kBuffers, kTile);
    pipe.InitBuffer(outputs, kBuffers, kTile);
    for (uint32_t tile = GetBlockIdx(); tile < 2 * kMiB / kTile; tile += GetBlockNum()) {
        LocalTensor<half> input = inputs.template AllocTensor<half>();
        DataCopy(input, global<half>(from)[tile * kCount], kCount);
        inputs.EnQue(input);
        input = inputs.template DeQue<half>();
        LocalTensor<half> output = outputs.template AllocTensor<half>();
        Exp(output, input, kCount);
        inputs.FreeTensor(input);
        outputs.EnQue(output);
        output = outputs.template DeQue<half>();
        DataCopy(global<half>(to)[tile * kCount], output, kCount);
        outputs.FreeTensor(output);
    }
}

KERNEL(one_buffer, GM_ADDR from, GM_ADDR to) { exp_of_tiles<1>(from, to); }
KERNEL(two_buffers, GM_ADDR from, GM_ADDR to) { exp_of_tiles<2>(from, to); }

// The cube core multiplies 128 x 128 x 128 a hundred times, and the vector cores then pause.
__global__ __mix__(1, 2) void multiply_then_pause(uint64_t ffts_address) {
    util_set_ffts_config(ffts_address);
    if ASCEND_IS_AIC {
        const LocalTensor<float> result(TPosition::CO1, 0, 128 * 128);
        MmadParams params;
        params.m = params.n = params.k = 128;
        params.cmatrixInitVal = true;
        for (int round = 0; round < 100; ++round)
            Mmad(result, local<half>(0, TPosition::A2), local<half>(0, TPosition::B2), params);
        CrossCoreSetFlag<2, PIPE_M>(0);
    } else {
        CrossCoreWaitFlag(0);
        pause_for(100);
    }
}

// ---- Many small operations

KERNEL(increment_each, Words from, Words to, int count) {
    for (int index = 0; index < count; ++index) to[index] = from[index] + 1;
}

KERNEL(copy_blocks_singly, GM_ADDR from, GM_ADDR to, int count) {
    for (int block = 0; block < count; ++block) {
        DataCopy(local<uint8_t>(0), global<uint8_t>(from)[block * 32], 32);
        PipeBarrier<PIPE_ALL>();
        DataCopy(global<uint8_t>(to)[block * 32], local<uint8_t>(0), 32);
        PipeBarrier<PIPE_ALL>();
    }
}

// ---- Cores and streams

KERNEL(pause_in_waves) { pause_for(100); }
KERNEL(pause_in_turn, uint64_t ffts_address) {
    util_set_ffts_config(ffts_address);
    if (GetBlockIdx() == 0) pause_for(100);
    SyncAll();
    if (GetBlockIdx() == 1) pause_for(100);
}
KERNEL(pause_here) { pause_for(100); }

// ---- Peers. PE 0 sends, and PE 1 waits.

__aicore__ inline bool signal_late(Words flag) {
    if (aclshmem_my_pe() != 0) return false;
    pause_for(200);
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, 1);
    return true;
}

KERNEL(wait_by_call, Words flag) {
    if (!signal_late(flag)) aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1);
}

KERNEL(wait_by_loads, Words flag) {
    if (signal_late(flag)) return;
    while (*static_cast<volatile __gm__ int32_t*>(flag) != 1) dcci(flag, SINGLE_CACHE_LINE);
}

KERNEL(wait_by_copies, Words flag) {
    if (signal_late(flag)) return;
    const LocalTensor<int32_t> seen = local<int32_t>(kTile);
    do {
        DataCopy(seen, global<int32_t>(reinterpret_cast<GM_ADDR>(flag)), 8);
        SetFlag<HardEvent::MTE2_S>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_S>(EVENT_ID0);
    } while (seen.GetValue(0) != 1);
}

KERNEL(wait_in_barrier, uint64_t ffts_address) {
    util_set_ffts_config(ffts_address);
    if (aclshmem_my_pe() == 0) pause_for(200);
    aclshmemx_barrier_all_vec();
}

KERNEL(wait_for_second_of_ten, Words flag) {
    if (aclshmem_my_pe() != 0) return void(aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_GE, 2));
    for (int count = 1; count <= 10; ++count) {
        pause_for(100);
        aclshmemx_signal_op(flag, count, ACLSHMEM_SIGNAL_SET, 1);
    }
}

// Each block puts 256 KiB.
KERNEL(put_to_peer, GM_ADDR to, GM_ADDR from) {
    const uint32_t offset = GetBlockIdx() * kMiB / 4;
    if (aclshmem_my_pe() == 0) aclshmem_putmem(to + offset, from + offset, kMiB / 4, 1);
}

// An engine moves 4 MiB while the core pauses. With `waits_first`, the pause comes after the transfer.
KERNEL(put_by_engine, GM_ADDR to, GM_ADDR from, bool waits_first) {
    if (aclshmem_my_pe() != 0) return;
    const auto buffer = reinterpret_cast<__ubuf__ uint8_t*>(uint64_t{kTile});
    aclshmemx_sdma_put_nbi(to, from, buffer, 64, 4 * kMiB, 1, 0);
    if (!waits_first) pause_for(100);
    aclshmemx_sdma_quiet(buffer, 64, 0);
    if (waits_first) pause_for(100);
}

KERNEL(wait_for_ever, Words flag) { aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1); }

// ---- The host

namespace {

aclrtStream stream = nullptr;

void require(int status) {
    if (status != 0) exit(1);
}

GM_ADDR allocate(size_t bytes) {
    void* address = nullptr;
    require(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return static_cast<GM_ADDR>(address);
}

GM_ADDR zeros(size_t bytes, bool is_symmetric = false) {
    const auto address = is_symmetric ? static_cast<GM_ADDR>(aclshmem_malloc(bytes)) : allocate(bytes);
    require(aclrtMemset(address, bytes, 0, bytes));
    return address;
}

void run_alone() {
    read_alone<<<1, nullptr, stream>>>(allocate(kMiB));
    read_on_first_core<<<4, nullptr, stream>>>(allocate(kMiB));
    read_short_rows<<<1, nullptr, stream>>>(allocate(4 * kMiB));
    const auto shared = allocate(48 * kMiB);
    read_together<<<48, nullptr, stream>>>(shared);
    read_again<<<48, nullptr, stream>>>(shared);
    read_past_l2<<<48, nullptr, stream>>>(shared);
    read_unaligned<<<48, nullptr, stream>>>(allocate(97 * kMiB));
    const auto prefetched = allocate(kMiB);
    require(aclrtCmoAsync(prefetched, kMiB, ACL_RT_CMO_TYPE_PREFETCH, stream));
    read_prefetched<<<1, nullptr, stream>>>(prefetched);
    read_to_l1<false><<<1, nullptr, stream>>>(prefetched);
    read_to_l1<true><<<1, nullptr, stream>>>(prefetched);
    read_one_place<<<48, nullptr, stream>>>(shared);
    copy_through<false><<<48, nullptr, stream>>>(allocate(48 * kMiB), shared);
    copy_through<true><<<48, nullptr, stream>>>(allocate(48 * kMiB), shared);
    add_apart<<<1, nullptr, stream>>>();
    add_in_one_group<<<1, nullptr, stream>>>();
    exponentials<<<1, nullptr, stream>>>();
    one_buffer<<<1, nullptr, stream>>>(zeros(2 * kMiB), allocate(2 * kMiB));
    two_buffers<<<1, nullptr, stream>>>(zeros(2 * kMiB), allocate(2 * kMiB));
    multiply_then_pause<<<1, nullptr, stream>>>(util_get_ffts_config());
    pause_in_waves<<<49, nullptr, stream>>>();
    pause_in_turn<<<2, nullptr, stream>>>(util_get_ffts_config());
}

// One pause on each of two streams, which are side by side (0), ordered by an event (1), or by the host (2).
void run_on_two_streams(int order) {
    aclrtStream other = nullptr;
    aclrtEvent event = nullptr;
    require(aclrtCreateStream(&other));
    require(aclrtCreateEvent(&event));
    pause_here<<<1, nullptr, other>>>();
    require(aclrtRecordEvent(event, other));
    if (order == 1) require(aclrtStreamWaitEvent(stream, event));
    if (order == 2) require(aclrtSynchronizeStream(other));
    pause_here<<<1, nullptr, stream>>>();
    require(aclrtSynchronizeStream(other));
}

void replay_graph(int replays) {
    aclmdlRI graph = nullptr;
    require(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    pause_here<<<1, nullptr, stream>>>();
    require(aclmdlRICaptureEnd(stream, &graph));
    for (int replay = 0; replay < replays; ++replay) require(aclmdlRIExecuteAsync(graph, stream));
}

void start_shmem(int pe, int n_pes, const char* ip_port, bool has_sdma) {
    aclshmemx_init_attr_t attributes;
    if (has_sdma) attributes.option_attr.data_op_engine_type = ACLSHMEM_DATA_OP_SDMA;
    attributes.my_pe = pe;
    attributes.n_pes = n_pes;
    attributes.local_mem_size = 16 * kMiB;
    snprintf(attributes.ip_port, sizeof(attributes.ip_port), "%s", ip_port);
    require(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes));
}

void run_with_peers(bool hangs) {
    const auto flags = reinterpret_cast<Words>(zeros(4096, true));
    const auto window = zeros(4 * kMiB, true);
    const auto data = zeros(4 * kMiB);
    // Each kernel begins together on both PEs.
    const auto together = [] {
        aclshmemx_barrier_all_on_stream(stream);
        return stream;
    };
    wait_by_call<<<1, nullptr, together()>>>(flags);
    if (hangs) wait_for_ever<<<1, nullptr, together()>>>(flags + 128);
    wait_by_loads<<<1, nullptr, together()>>>(flags + 128);
    wait_by_copies<<<1, nullptr, together()>>>(flags + 256);
    wait_in_barrier<<<1, nullptr, together()>>>(util_get_ffts_config());
    wait_for_second_of_ten<<<1, nullptr, together()>>>(flags + 384);
    put_to_peer<<<16, nullptr, together()>>>(window, data);
    together();
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 6) return 2;
    const auto is = [&](const char* scenario) { return strcmp(arguments[1], scenario) == 0; };
    const int number = atoi(arguments[2]);
    const int pe = atoi(arguments[3]);
    require(aclInit(nullptr));
    require(aclrtSetDevice(pe));
    require(aclrtCreateStream(&stream));
    const bool uses_shmem = is("alone") || is("peers") || is("engine");
    if (uses_shmem) start_shmem(pe, atoi(arguments[4]), arguments[5], is("engine"));
    if (is("alone")) run_alone();
    if (is("streams")) run_on_two_streams(number);
    if (is("replays")) replay_graph(number);
    if (is("blocks")) two_buffers<<<number, nullptr, stream>>>(zeros(2 * kMiB), allocate(2 * kMiB));
    for (int launch = 0; is("launches") && launch < number; ++launch) pause_here<<<1, nullptr, stream>>>();
    if (is("words"))
        increment_each<<<1, nullptr, stream>>>(reinterpret_cast<Words>(zeros(number * 4)),
                                               reinterpret_cast<Words>(allocate(number * 4)), number);
    if (is("copies"))
        copy_blocks_singly<<<1, nullptr, stream>>>(zeros(number * 32), allocate(number * 32), number);
    if (is("engine")) put_by_engine<<<1, nullptr, stream>>>(zeros(4 * kMiB, true), zeros(4 * kMiB), number);
    if (is("peers")) run_with_peers(number);
    require(aclrtSynchronizeStream(stream));
    if (uses_shmem) require(aclshmem_finalize());
    return aclFinalize();
}
