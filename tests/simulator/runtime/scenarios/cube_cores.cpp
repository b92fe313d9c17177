// A cube core's pipes, queues and memories, and how it works with the vector cores and with peers.

#include "cube_tile.h"

using namespace AscendC;

namespace {

// ---- Within a cube core

enum Edge {
    kFetchToLoad,
    kLoadToMultiply,
    kMultiplyToStore,
    kLoadToFetch,
    kMultiplyToLoad,
    kStoreToMultiply
};

// The last three edges keep a pipe from overwriting a buffer that the next pipe is still reading.
__global__ __cube__ void two_tiles(Words ones, Words output, int omitted) {
    const CubeTile tile;
    tile.fetch(ones);
    if (omitted != kFetchToLoad) join_pipes<HardEvent::MTE2_MTE1>();
    tile.load();
    if (omitted != kLoadToFetch) join_pipes<HardEvent::MTE1_MTE2>();
    if (omitted != kLoadToMultiply) join_pipes<HardEvent::MTE1_M>();
    tile.multiply();
    if (omitted != kMultiplyToLoad) join_pipes<HardEvent::M_MTE1>();
    if (omitted != kMultiplyToStore) join_pipes<HardEvent::M_FIX>();
    tile.store(output);
    if (omitted != kStoreToMultiply) join_pipes<HardEvent::FIX_M>();

    tile.fetch(ones);
    join_pipes<HardEvent::MTE2_MTE1>();
    tile.load();
    join_pipes<HardEvent::MTE1_M>();
    tile.multiply();
    join_pipes<HardEvent::M_FIX>();
    tile.store(output + kTileWords);
}

SCENARIO(cube_events) {
    int32_t* output = job.device(2 * kTileWords);
    two_tiles<<<1, nullptr, job.stream>>>(job.device(kTileWords, kOnes), output,
                                          job.faulty ? job.number : -1);
    job.sync();
    job.expect(output, 2 * kTileWords, kDepth);
}

template <typename Queue, typename T>
__aicore__ inline void pass_on(Queue& queue, LocalTensor<T>& tensor, bool is_omitted) {
    if (is_omitted) return;
    queue.EnQue(tensor);
    tensor = queue.template DeQue<T>();
}

__global__ __cube__ void queued_tiles(Words ones, Words output, int tiles, int omitted) {
    TPipe pipe;
    TQue<TPosition::A1, 1> staged;
    TQue<TPosition::A2, 1> left;
    TQue<TPosition::B2, 1> right;
    TQue<TPosition::CO1, 1> product;
    pipe.InitBuffer(staged, 2, kOperandBytes);
    pipe.InitBuffer(left, 2, kOperandBytes);
    pipe.InitBuffer(right, 2, kOperandBytes);
    pipe.InitBuffer(product, 2, kTileWords * sizeof(int32_t));
    for (int index = 0; index < tiles; ++index) {
        CubeTile tile{staged.AllocTensor<int8_t>(), left.AllocTensor<int8_t>(), right.AllocTensor<int8_t>(),
                      product.AllocTensor<int32_t>()};
        tile.fetch(ones);
        pass_on(staged, tile.staged, omitted == kFetchToLoad);
        tile.load();
        staged.FreeTensor(tile.staged);
        pass_on(left, tile.left, omitted == kLoadToMultiply);
        pass_on(right, tile.right, omitted == kLoadToMultiply);
        tile.multiply();
        left.FreeTensor(tile.left);
        right.FreeTensor(tile.right);
        pass_on(product, tile.product, omitted == kMultiplyToStore);
        tile.store(output + index * kTileWords);
        product.FreeTensor(tile.product);
    }
}

SCENARIO(cube_queues) {
    constexpr int kTiles = 5;
    int32_t* output = job.device(kTiles * kTileWords);
    queued_tiles<<<1, nullptr, job.stream>>>(job.device(kTileWords, kOnes), output, kTiles,
                                             job.faulty ? job.number : -1);
    job.sync();
    job.expect(output, kTiles * kTileWords, kDepth);
}

__global__ __cube__ void own_event_beside_pipe(bool destroys) {
    TPipe pipe;
    if (destroys) pipe.Destroy();
    SetFlag<HardEvent::M_MTE1>(EVENT_ID0);  // @sets
    WaitFlag<HardEvent::M_MTE1>(EVENT_ID0);
}

SCENARIO(events_of_a_cube_pipe) {
    own_event_beside_pipe<<<1, nullptr, job.stream>>>(!job.faulty);
    job.sync();
}

template <TPosition kPosition>
__aicore__ inline void take_memory(TPipe& pipe, uint32_t kibibytes, bool takes_more) {
    TBuf<kPosition> buffer;
    pipe.InitBuffer(buffer, kibibytes * 1024 + takes_more);  // @takes
    buffer.template Get<uint8_t>();
}

__global__ __cube__ void take_all_memories(int overfilled) {
    TPipe pipe;
    take_memory<TPosition::B1>(pipe, 512, overfilled == 0);
    take_memory<TPosition::A2>(pipe, 64, overfilled == 1);
    take_memory<TPosition::B2>(pipe, 64, overfilled == 2);
    take_memory<TPosition::CO1>(pipe, 128, overfilled == 3);
    take_memory<TPosition::C2>(pipe, 1, overfilled == 4);
    take_memory<TPosition::C2PIPE2GM>(pipe, 7, overfilled == 5);
}

SCENARIO(cube_memories) {
    take_all_memories<<<1, nullptr, job.stream>>>(job.faulty ? job.number : -1);
    REQUIRE_EQUAL(aclrtSynchronizeStream(job.stream), job.faulty ? ACL_ERROR_RT_AICORE_EXCEPTION : 0);
}

// Neither call is under a test of the core's kind, so each core skips the other's.
template <int kCubeCores>
__global__ __mix__(kCubeCores, 1) void both_kinds_of_call(Words ones, Words output, TPosition position) {
    CubeTile().compute(ones, output);
    Duplicate(LocalTensor<int32_t>(position, 0, kTileWords), 7, kTileWords);  // @duplicates
}

SCENARIO(cube_call_without_cube_core) {
    int32_t* output = job.device(kTileWords);
    int32_t* ones = job.device(kTileWords, kOnes);
    if (job.faulty) both_kinds_of_call<0><<<1, nullptr, job.stream>>>(ones, output, TPosition::VECCALC);
    if (!job.faulty) both_kinds_of_call<1><<<1, nullptr, job.stream>>>(ones, output, TPosition::VECCALC);
    job.sync();
    job.expect(output, kTileWords, kDepth);
}

SCENARIO(vector_call_on_l1) {
    both_kinds_of_call<1><<<1, nullptr, job.stream>>>(job.device(kTileWords, kOnes), job.device(kTileWords),
                                                      job.faulty ? TPosition::A1 : TPosition::VECCALC);
    job.sync();
}

// ---- Launches

template <int kCubeCores, int kVectorCores>
__global__ __mix__(kCubeCores, kVectorCores) void print_indices() {
    AscendC::printf("%s %d of %d, part %d of %d\n", g_coreType == AIC ? "AIC" : "AIV", int(GetBlockIdx()),
                    int(GetBlockNum()), int(GetSubBlockIdx()), int(GetSubBlockNum()));
}

// The number is that of the vector cores in a block.
SCENARIO(indices) {
    if (job.number == 0) print_indices<1, 0><<<2, nullptr, job.stream>>>();
    if (job.number == 1) print_indices<1, 1><<<2, nullptr, job.stream>>>();
    if (job.number == 2) print_indices<1, 2><<<2, nullptr, job.stream>>>();
    job.sync();
}

__global__ __vector__ void await_flag(Words flag) { aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1); }

__global__ __cube__ void raise_flag(Words flag) {
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, aclshmem_my_pe());
}

// The first kernel holds every vector core until the second has run.
SCENARIO(cube_kernel_beside_vector_kernel) {
    job.start_shmem();
    int32_t* flag = job.symmetric(kLine);
    uint32_t vector_cores = 0;
    REQUIRE_OK(aclrtGetResInCurrentThread(ACL_RT_DEV_RES_VECTOR_CORE, &vector_cores));
    aclrtStream other = nullptr;
    REQUIRE_OK(aclrtCreateStream(&other));
    await_flag<<<vector_cores + 1, nullptr, job.stream>>>(flag);
    raise_flag<<<1, nullptr, other>>>(flag);
    job.sync();
    REQUIRE_OK(aclrtSynchronizeStream(other));
}

// ---- From cube core to vector core to peer

enum Fault {
    kNone = -1,
    kFlagOnMatrixPipe,
    kOtherBlocksTile,
    kNoAcknowledgement,
    kEarlyAcknowledgement,
    kOneVectorCoreAcknowledges,
    kLastAcknowledgementUnawaited,
    kSignalBeforePut
};

constexpr int kRounds = 3;
constexpr int kHalfTile = kTileWords / 2;
constexpr int kStored = 0;
constexpr int kTaken = 1;

__aicore__ inline void produce(Words ones, Words tile, int fault) {
    for (int round = 0; round < kRounds; ++round) {
        CubeTile().compute(ones, tile);
        if (fault == kFlagOnMatrixPipe) {
            CrossCoreSetFlag<2, PIPE_M>(kStored);
        } else {
            CrossCoreSetFlag<2, PIPE_FIX>(kStored);
        }
        const bool is_last = round == kRounds - 1;
        if (fault != kNoAcknowledgement && !(is_last && fault == kLastAcknowledgementUnawaited))
            CrossCoreWaitFlag(kTaken);  // @awaits_taken
    }
}

// Each vector core sends half of its block's tile to the next PE, and raises a flag there.
__aicore__ inline void forward(Words tile, Words inbox, Words flag, int fault) {
    const bool acknowledges =
        fault != kNoAcknowledgement && !(fault == kOneVectorCoreAcknowledges && GetSubBlockIdx());
    for (int round = 0; round < kRounds; ++round) {
        CrossCoreWaitFlag(kStored);
        DataCopy(local(), global(tile + GetSubBlockIdx() * kHalfTile), kHalfTile);  // @takes_tile
        if (acknowledges && fault == kEarlyAcknowledgement) CrossCoreSetFlag<2, PIPE_V>(kTaken);
        if (acknowledges && fault != kEarlyAcknowledgement)
            CrossCoreSetFlag<2, PIPE_MTE2>(kTaken);  // @acknowledges
        join_pipes<HardEvent::MTE2_MTE3>();
        const auto slot = static_cast<Words>(aclshmem_ptr(inbox + round * kHalfTile, next_pe()));
        DataCopy(global(slot), local(), kHalfTile);  // @puts
        join_pipes<HardEvent::MTE3_MTE2>();
    }
    if (fault != kSignalBeforePut) aclshmem_quiet();
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, next_pe());
}

__global__ __mix__(1, 2) void multiply_and_send(Words ones, Words tiles, Words inboxes, Words flags,
                                                Words output, int fault) {
    if ASCEND_IS_AIC {
        produce(ones, tiles + GetBlockIdx() * kTileWords, fault);
    } else {
        constexpr int kInbox = kRounds * kHalfTile;
        const int core = GetBlockIdx();
        const int block = (core / 2 + (fault == kOtherBlocksTile)) % GetBlockNum();
        forward(tiles + block * kTileWords, inboxes + core * kInbox, flags + core * kLine, fault);
        aclshmem_signal_wait_until(flags + core * kLine, ACLSHMEM_CMP_EQ, 1);
        DataCopy(local(1), global(inboxes + core * kInbox), kInbox);  // @receives
        join_pipes<HardEvent::MTE2_MTE3>();
        DataCopy(global(output + core * kInbox), local(1), kInbox);
    }
}

SCENARIO(hand_over) {
    constexpr int kBlocks = 2;
    constexpr int kWords = kBlocks * kRounds * kTileWords;
    job.start_shmem();
    int32_t* output = job.device(kWords);
    int32_t* inboxes = job.symmetric(kWords);
    int32_t* flags = job.symmetric(2 * kBlocks * kLine);
    multiply_and_send<<<kBlocks, nullptr, job.stream>>>(job.device(kTileWords, kOnes),
                                                        job.device(kBlocks * kTileWords), inboxes, flags,
                                                        output, job.faulty ? job.number : kNone);
    job.sync();
    job.expect(output, kWords, kDepth);
}

// ---- Flags and barriers

enum Join {
    kNoJoin,
    kCubesThenBlock,
    kSyncBothKinds,
    kShmemBarrier,
    kBlockOnly,
    kSyncEachKind,
    kShmemVectorBarrier,
    kSyncInVectorCoresOnly
};

// Each vector core reads the tile of the next block's cube core, on this PE or on the next.
__global__ __mix__(1, 2) void read_next_tile(Words ones, Words tiles, Words output, int join,
                                             bool reads_peer) {
    if ASCEND_IS_AIC {
        CubeTile().compute(ones, tiles + GetBlockIdx() * kTileWords);
        if (join == kCubesThenBlock) CrossCoreSetFlag<0, PIPE_FIX>(0);
        if (join == kCubesThenBlock) CrossCoreWaitFlag(0);
        if (join == kCubesThenBlock || join == kBlockOnly) CrossCoreSetFlag<2, PIPE_FIX>(1);
    } else {
        if (join == kCubesThenBlock || join == kBlockOnly) CrossCoreWaitFlag(1);
        if (join == kSyncInVectorCoresOnly) SyncAll<false>();  // @joins
    }
    if (join == kSyncBothKinds) SyncAll<false>();
    if (join == kSyncEachKind) SyncAll<true>();
    if (join == kShmemBarrier) aclshmem_barrier_all();
    if (join == kShmemVectorBarrier) aclshmemx_barrier_all_vec();
    if ASCEND_IS_AIV {
        Words tile = tiles + (GetBlockIdx() / 2 + 1) % GetBlockNum() * kTileWords;
        if (reads_peer) tile = static_cast<Words>(aclshmem_ptr(tile, next_pe()));
        DataCopy(local(), global(tile), kTileWords);  // @takes_tile
        join_pipes<HardEvent::MTE2_MTE3>();
        DataCopy(global(output + GetBlockIdx() * kTileWords), local(), kTileWords);
    }
}

// The number chooses a pair of a join that suffices and one that does not.
SCENARIO(join_both_kinds) {
    constexpr int kBlocks = 3;
    constexpr Join kPairs[][2] = {{kCubesThenBlock, kBlockOnly},
                                  {kSyncBothKinds, kSyncEachKind},
                                  {kShmemBarrier, kShmemVectorBarrier},
                                  {kSyncBothKinds, kSyncInVectorCoresOnly}};
    job.start_shmem();
    int32_t* output = job.device(2 * kBlocks * kTileWords);
    int32_t* tiles = job.symmetric(kBlocks * kTileWords);
    read_next_tile<<<kBlocks, nullptr, job.stream>>>(job.device(kTileWords, kOnes), tiles, output,
                                                     kPairs[job.number][job.faulty],
                                                     kPairs[job.number][0] == kShmemBarrier);
    job.sync();
    job.expect(output, 2 * kBlocks * kTileWords, kDepth);
}

// Each vector core reads what the one at its index XOR `distance` wrote. Mode 1 joins only those of a block.
__global__ __mix__(1, 2) void swap_halves(Words words, int distance) {
    if ASCEND_IS_AIV {
        Duplicate(local(), 7, kHalfTile);
        join_pipes<HardEvent::V_MTE3>();
        DataCopy(global(words + GetBlockIdx() * kHalfTile), local(), kHalfTile);  // @puts
        CrossCoreSetFlag<1, PIPE_MTE3>(0);
        CrossCoreWaitFlag(0);
        DataCopy(local(1), global(words + (GetBlockIdx() ^ distance) * kHalfTile), kHalfTile);  // @receives
    }
}

SCENARIO(vector_cores_of_a_block) {
    swap_halves<<<2, nullptr, job.stream>>>(job.device(4 * kHalfTile), job.faulty ? 2 : 1);
    job.sync();
}

// The vector core acknowledges after each `batch` of sets.
__global__ __mix__(1, 1) void count_up(int batch) {
    for (int count = 1; count <= 3 * batch; ++count) {
        if ASCEND_IS_AIC {
            CrossCoreSetFlag<2, PIPE_FIX>(0);  // @sets
            if (count % batch == 0) CrossCoreWaitFlag(1);
        } else {
            CrossCoreWaitFlag(0);
            if (count % batch == 0) CrossCoreSetFlag<2, PIPE_MTE3>(1);
        }
    }
}

// Mode 2 needs only the cores of one block, so the launch may have more blocks than the chip has cube cores.
SCENARIO(flag_counter) {
    count_up<<<100, nullptr, job.stream>>>(job.faulty ? 16 : 15);
    job.sync();
}

__global__ __mix__(1, 2) void use_two_modes(int flag_of_cube) {
    if ASCEND_IS_AIC {
        CrossCoreSetFlag<2, PIPE_FIX>(flag_of_cube);
    } else {
        CrossCoreSetFlag<0, PIPE_MTE3>(0);
        CrossCoreWaitFlag(0);
        CrossCoreWaitFlag(flag_of_cube);
    }
}

SCENARIO(one_flag_in_two_modes) {
    use_two_modes<<<2, nullptr, job.stream>>>(job.faulty ? 0 : 1);
    job.sync();
}

__global__ __mix__(1, 1) void set_on_two_pipes(Words ones, Words output, bool orders_pipes) {
    if ASCEND_IS_AIC {
        CubeTile().compute(ones, output);
        CrossCoreSetFlag<2, PIPE_FIX>(0);
        if (orders_pipes) join_pipes<HardEvent::FIX_M>();
        CrossCoreSetFlag<2, PIPE_M>(0);  // @sets
    } else {
        CrossCoreWaitFlag(0);
        DataCopy(local(), global(output), kTileWords);
        CrossCoreWaitFlag(0);
    }
}

SCENARIO(one_flag_on_two_pipes) {
    set_on_two_pipes<<<1, nullptr, job.stream>>>(job.device(kTileWords, kOnes), job.device(kTileWords),
                                                 !job.faulty);
    job.sync();
}

__global__ __mix__(1, 1) void join_all() { SyncAll<false>(); }  // @joins

// The vector cores would suffice for one more block.
SCENARIO(more_blocks_than_cube_cores) {
    uint32_t cube_cores = 0;
    REQUIRE_OK(aclrtGetResInCurrentThread(ACL_RT_DEV_RES_CUBE_CORE, &cube_cores));
    join_all<<<cube_cores + job.faulty, nullptr, job.stream>>>();
    job.sync();
}

__global__ __cube__ void leave_atomic_add_on() { SetAtomicAdd<int32_t>(); }  // @left_on

__global__ __cube__ void store_tile(Words ones, Words output, bool initialises) {
    if (initialises) InitSocState();
    CubeTile().compute(ones, output);
}

SCENARIO(mode_left_on_a_cube_core) {
    int32_t* output = job.device(kTileWords, 100);
    leave_atomic_add_on<<<1, nullptr, job.stream>>>();
    store_tile<<<1, nullptr, job.stream>>>(job.device(kTileWords, kOnes), output, !job.faulty);
    job.sync();
    job.expect(output, kTileWords, kDepth);
}

}  // namespace
