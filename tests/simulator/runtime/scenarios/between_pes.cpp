// Ordering between PEs, by every means of signalling.

#include "kernel_operator.h"
#include "scenario.h"

using namespace AscendC;
using Words = __gm__ int32_t*;

namespace {

enum Means {
    kSignalSet,
    kSignalAdd,
    kScalarPut,
    kPlainStore,
    kCopiedFlag,
    kAtomicAdd,
    kPutSignal,
    kMeansCount
};
enum Look { kWait, kTest, kScalarGet, kPlainLoad, kCopiedPoll, kLookCount };

__aicore__ inline void tell(Words flag, int32_t value, int means) {
    auto remote = (Words)aclshmem_ptr(flag, next_pe());
    if (means == kSignalSet) aclshmemx_signal_op(flag, value, ACLSHMEM_SIGNAL_SET, next_pe());
    if (means == kSignalAdd) aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_ADD, next_pe());
    if (means == kScalarPut) aclshmem_int32_p(flag, value, next_pe());
    if (means == kAtomicAdd) {
        aclshmem_int32_atomic_add(flag, 1, next_pe());
        join_pipes<HardEvent::MTE3_MTE2>();  // The next get would overwrite its operand in UB.
    }
    if (means == kPlainStore) {
        *(volatile __gm__ int32_t*)remote = value;
        dcci_cacheline((__gm__ uint8_t*)remote);
    }
    if (means == kCopiedFlag) {
        Duplicate(local(1), value, 8);
        join_pipes<HardEvent::V_MTE3>();
        DataCopy(global(remote), local(1), 8);
    }
}

__aicore__ inline void look_for(Words flag, int32_t value, int look) {
    if (look == kWait) aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_GE, value);
    while (look == kTest && !aclshmem_int32_test(flag, ACLSHMEM_CMP_GE, value)) continue;
    while (look == kScalarGet && aclshmem_int32_g(flag, aclshmem_my_pe()) < value) continue;
    while (look == kPlainLoad) {
        dcci_cacheline((__gm__ uint8_t*)flag);
        if (*flag >= value) break;
    }
    while (look == kCopiedPoll) {
        DataCopy(local(2), global(flag), 8);
        join_pipes<HardEvent::MTE2_S>();
        if (local(2).GetValue(0) >= value) break;
    }
}

// Each PE passes its input to the next, which acknowledges it.
__global__ __aicore__ void pass_on(Words input, Words staging, Words output, Words flags, int32_t round,
                                   int means, int look, bool skips_wait) {
    aclshmem_signal_wait_until(flags + kLine, ACLSHMEM_CMP_GE, round - 1);
    if (means == kPutSignal) {
        aclshmem_int32_put_signal(staging, input, kCount, flags, round, ACLSHMEM_SIGNAL_SET, next_pe());
    } else {
        aclshmem_int32_put(staging, input, kCount, next_pe());  // @pass_put
        tell(flags, round, means);
    }
    look_for(flags, skips_wait ? round - 1 : round, look);
    aclshmem_int32_get(output, staging, kCount, aclshmem_my_pe());  // @pass_get
    aclshmemx_signal_op(flags + kLine, round, ACLSHMEM_SIGNAL_SET, previous_pe());
}

// The producer is done before the consumer looks, so a wait for the first chunk also sees the second's
// signal.
__global__ __aicore__ void two_chunks(Words input, Words staging, Words output, Words flag, int operation,
                                      bool faulty) {
    for (int chunk = 0; chunk < 2 && aclshmem_my_pe() == 0; ++chunk) {
        aclshmem_int32_put(staging + chunk * kCount, input, kCount, 1);  // @chunk_put
        aclshmemx_signal_op(flag, operation == ACLSHMEM_SIGNAL_ADD ? 1 : chunk + 1, operation, 1);
    }
    if (aclshmem_my_pe() == 0) return;
    aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_GE, faulty ? 1 : 2);
    aclshmem_int32_get(output, staging, 2 * kCount, 1);  // @chunk_get
}

__global__ __aicore__ void count_in(Words input, Words slots, Words output, Words counter, bool faulty) {
    aclshmem_int32_put(slots + aclshmem_my_pe() * kCount, input, kCount, 0);  // @count_put
    aclshmemx_signal_op(counter, 1, ACLSHMEM_SIGNAL_ADD, 0);
    if (aclshmem_my_pe() != 0) return;
    aclshmem_signal_wait_until(counter, ACLSHMEM_CMP_GE, aclshmem_n_pes() - faulty);
    aclshmem_int32_get(output, slots, aclshmem_n_pes() * kCount, 0);  // @count_get
}

__global__ __aicore__ void flag_by_copy(Words staging, Words output, Words flag, bool faulty) {
    Duplicate(local(), 7, kCount);
    join_pipes<HardEvent::V_MTE3>();
    DataCopy(global((Words)aclshmem_ptr(staging, next_pe())), local(), kCount);  // @copied_data
    if (!faulty) PipeBarrier<PIPE_MTE3>();
    DataCopy(global((Words)aclshmem_ptr(flag, next_pe())), local(), 8);
    aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 7);
    aclshmem_int32_get(output, staging, kCount, aclshmem_my_pe());  // @copied_get
    // Whoever has seen a flag may clear it.
    aclshmem_int32_p(flag, 0, aclshmem_my_pe());
}

__global__ __aicore__ void scalar_data(Words word, Words output, Words flag, bool flushes, bool waits) {
    *(Words)aclshmem_ptr(word, next_pe()) = 5;  // @scalar_store
    if (flushes) aclshmem_quiet();
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, next_pe());
    if (waits) aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1);
    *output = *word;  // @scalar_load
}

__global__ __aicore__ void by_engine(Words input, Words staging, Words output, Words flag, int engine,
                                     bool faulty) {
    auto buffer = (__ubuf__ int32_t*)(1024);
    if (engine == ACLSHMEM_DATA_OP_SDMA)
        aclshmemx_sdma_put_nbi(staging, input, buffer, 64, kCount, next_pe(), 0);
    if (engine == ACLSHMEM_DATA_OP_ROCE) aclshmemx_roce_put_nbi(staging, input, buffer, kCount, next_pe());
    if (engine == ACLSHMEM_DATA_OP_UDMA) aclshmemx_udma_put_nbi(staging, input, buffer, kCount, next_pe());
    // Neither the pipes' quiet nor that of another peer completes the transfer.
    aclshmem_quiet();
    const int peer = faulty ? previous_pe() : next_pe();
    if (engine == ACLSHMEM_DATA_OP_SDMA && !faulty) aclshmemx_sdma_quiet(buffer, 64, 0);
    if (engine == ACLSHMEM_DATA_OP_ROCE) aclshmemx_roce_quiet(peer, buffer, 0);
    if (engine == ACLSHMEM_DATA_OP_UDMA) aclshmemx_udma_quiet(peer);
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, next_pe());  // @engine_signal
    aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1);
    aclshmem_int32_get(output, staging, kCount, aclshmem_my_pe());  // @engine_get
}

__global__ __aicore__ void udma_signalled(Words input, Words staging, Words output, __gm__ uint64_t* flag,
                                          bool faulty) {
    aclshmemx_udma_put_signal_nbi(staging, input, kCount, flag, 1, next_pe());  // @udma_put
    if (!faulty) aclshmem_uint64_wait_until(flag, ACLSHMEM_CMP_EQ, 1);
    aclshmem_int32_get(output, staging, kCount, aclshmem_my_pe());  // @udma_get
    aclshmemx_udma_quiet(next_pe());
}

__global__ __aicore__ void around_barrier(Words input, Words staging, Words output, aclshmem_team_t team) {
    const int offset = GetBlockIdx() * kCount;
    aclshmem_int32_put_nbi(staging + offset, input, kCount, next_pe());  // @barrier_put
    aclshmem_barrier(team);
    const int other = (GetBlockIdx() + 1) % GetBlockNum() * kCount;
    aclshmem_int32_get(output + offset, staging + other, kCount, aclshmem_my_pe());  // @barrier_get
}

__global__ __aicore__ void under_lock(Words lock, Words total, bool faulty) {
    while (!faulty && aclshmemx_roce_atomic_compare_swap(lock, 0, 1, 0) != 0) continue;
    aclshmem_int32_p(total, aclshmem_int32_g(total, 0) + 1, 0);  // @locked_update
    aclshmemx_roce_atomic_set(lock, 0, 0);
}

__global__ __aicore__ void write_to_first(Words target, Words input) {
    aclshmem_int32_put(target, input, kCount, 0);  // @same_put
}

__global__ __aicore__ void signal_first(Words flags, int spacing) {
    aclshmemx_signal_op(flags + aclshmem_my_pe() * spacing, 1, ACLSHMEM_SIGNAL_SET, 0);  // @line_signal
}

__global__ __aicore__ void signal_pair(Words first, Words second) {
    aclshmemx_signal_op(aclshmem_my_pe() ? first : second, 1, ACLSHMEM_SIGNAL_SET, 0);  // @pair_signal
}

__global__ __aicore__ void exchange(Words flag, int32_t value, int comparison) {
    aclshmemx_signal_op(flag, value, ACLSHMEM_SIGNAL_SET, next_pe());  // @exchange_signal
    aclshmem_signal_wait_until(flag, comparison, value);               // @exchange_wait
}

__global__ __aicore__ void poll_in_vain(Words flag) {
    aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, next_pe());
    look_for(flag, 2, kCopiedPoll);
}

__global__ __aicore__ void count_on(Words counter) {
    aclshmemx_signal_op(counter, 1, ACLSHMEM_SIGNAL_ADD, next_pe());
    aclshmem_signal_wait_until(counter, ACLSHMEM_CMP_GE, 1);  // @count_on_wait
}

}  // namespace

// The number chooses the means of signalling and the way of looking.
SCENARIO(ring) {
    int32_t *input = job.device(kCount), *output = job.device(kCount);
    int32_t *staging = job.symmetric(kCount), *flags = job.symmetric(2 * kLine);
    for (int round = 1; round <= 3; ++round) {
        job.fill(input, kCount, 10 * round + job.pe);
        pass_on<<<1, nullptr, job.stream>>>(input, staging, output, flags, round, job.number / kLookCount,
                                            job.number % kLookCount, job.faulty);
        job.sync();
        job.expect(output, kCount, 10 * round + job.previous());
    }
}

SCENARIO(frozen_round) {
    int32_t *input = job.device(kCount), *output = job.device(kCount);
    int32_t *staging = job.symmetric(kCount), *flags = job.symmetric(2 * kLine);
    aclmdlRI graph = nullptr;
    for (int32_t round = 1; round <= 3; ++round) {
        if (!graph || !job.faulty) {
            REQUIRE_OK(aclmdlRICaptureBegin(job.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
            pass_on<<<1, nullptr, job.stream>>>(  // @frozen_launch
                input, staging, output, flags, round, kSignalSet, job.number, false);
            REQUIRE_OK(aclmdlRICaptureEnd(job.stream, &graph));
        }
        REQUIRE_OK(aclmdlRIExecuteAsync(graph, job.stream));
        job.sync();
    }
}

SCENARIO(later_signal) {
    int32_t *input = job.device(kCount, 3), *output = job.device(2 * kCount, 3);
    two_chunks<<<1, nullptr, job.stream>>>(input, job.symmetric(2 * kCount), output, job.symmetric(kLine),
                                           job.number, job.faulty);
    job.sync();
    job.expect(output, 2 * kCount, 3);
}

SCENARIO(counter) {
    int32_t *input = job.device(kCount, 3), *output = job.device(job.n_pes * kCount, 3);
    count_in<<<1, nullptr, job.stream>>>(input, job.symmetric(job.n_pes * kCount), output,
                                         job.symmetric(kLine), job.faulty);
    job.sync();
    job.expect(output, job.n_pes * kCount, 3);
}

SCENARIO(copies_in_one_pipe) {
    int32_t* output = job.device(kCount);
    flag_by_copy<<<1, nullptr, job.stream>>>(job.symmetric(kCount), output, job.symmetric(kLine), job.faulty);
    job.sync();
    job.expect(output, kCount, 7);
}

// With the number 0 the faulty form lacks the flush, and with 1 the wait.
SCENARIO(scalar_word) {
    int32_t* output = job.device(1);
    scalar_data<<<1, nullptr, job.stream>>>(job.symmetric(kLine), output, job.symmetric(kLine),
                                            !job.faulty || job.number != 0, !job.faulty || job.number != 1);
    job.sync();
    job.expect(output, 1, 5);
}

SCENARIO(engine) {
    job.start_shmem(ACLSHMEM_DATA_OP_MTE | job.number);
    int32_t *input = job.symmetric(kCount, job.pe), *output = job.device(kCount);
    by_engine<<<1, nullptr, job.stream>>>(input, job.symmetric(kCount, -1), output, job.symmetric(kLine),
                                          job.number, job.faulty);
    job.sync();
    job.expect(output, kCount, job.previous());
}

SCENARIO(udma_signal) {
    int32_t *input = job.symmetric(kCount, job.pe), *output = job.device(kCount);
    udma_signalled<<<1, nullptr, job.stream>>>(input, job.symmetric(kCount, -1), output,
                                               (uint64_t*)job.symmetric(kLine), job.faulty);
    job.sync();
    job.expect(output, kCount, job.previous());
}

// The faulty form joins only the even PEs, and only the odd.
SCENARIO(team_barrier) {
    int32_t *input = job.device(kCount, job.pe), *output = job.device(4 * kCount),
            *staging = job.symmetric(4 * kCount);
    aclshmem_team_t team = ACLSHMEM_TEAM_WORLD;
    if (job.faulty) REQUIRE_OK(aclshmem_team_split_strided(team, job.pe % 2, 2, job.n_pes / 2, &team));
    around_barrier<<<4, nullptr, job.stream>>>(input, staging, output, team);
    job.sync();
    job.expect(output, 4 * kCount, job.previous());
}

SCENARIO(lock) {
    int32_t* total = job.symmetric(kLine);
    under_lock<<<3, nullptr, job.stream>>>(job.symmetric(kLine), total, job.faulty);
    job.sync();
    aclshmem_barrier_all();
    if (job.pe == 0) job.expect(total, 1, 3 * job.n_pes);
}

SCENARIO(same_target) {
    write_to_first<<<1, nullptr, job.stream>>>(job.symmetric(kCount),
                                               job.device(kCount, job.faulty ? job.pe + 1 : 1));
    job.sync();
}

SCENARIO(adjacent_flags) {
    signal_first<<<1, nullptr, job.stream>>>(job.symmetric(job.n_pes * kLine), job.faulty ? 1 : kLine);
    job.sync();
}

SCENARIO(adjacent_blocks) {
    job.start_shmem();
    auto* first = static_cast<int32_t*>(aclshmem_calloc(job.faulty ? 1 : kLine, sizeof(int32_t)));
    signal_pair<<<1, nullptr, job.stream>>>(first,
                                            static_cast<int32_t*>(aclshmem_calloc(1, sizeof(int32_t))));
    job.sync();
}

SCENARIO(passing_value) {
    int32_t* flag = job.symmetric(kLine);
    for (int round = 1; round <= 3; ++round) {
        exchange<<<1, nullptr, job.stream>>>(flag, round, job.faulty ? ACLSHMEM_CMP_EQ : ACLSHMEM_CMP_GE);
    }
    job.sync();
}

SCENARIO(wrapping_value) {
    int32_t* flag = job.symmetric(kLine, INT32_MAX - 2);
    for (uint32_t value = INT32_MAX - 1; value < INT32_MAX + 3u; ++value) {
        exchange<<<1, nullptr, job.stream>>>(flag, value, job.faulty ? ACLSHMEM_CMP_GE : ACLSHMEM_CMP_EQ);
        aclshmemx_barrier_all_on_stream(job.stream);
    }
    job.sync();
}

SCENARIO(late_clear) {
    job.start_shmem();
    auto* flag = static_cast<int32_t*>(aclshmem_malloc(64));
    aclrtMemset(flag, 64, 0, 64);  // @late_clear
    if (!job.faulty) aclshmem_barrier_all();
    exchange<<<1, nullptr, job.stream>>>(flag, 1, ACLSHMEM_CMP_EQ);
    job.sync();
}

SCENARIO(unset_flag) {
    job.start_shmem();
    exchange<<<1, nullptr, job.stream>>>(
        static_cast<int32_t*>(job.faulty ? aclshmem_malloc(64) : aclshmem_calloc(1, 64)), 1, ACLSHMEM_CMP_EQ);
    job.sync();
}

SCENARIO(stuck_on_unset_flag) {
    job.start_shmem();
    poll_in_vain<<<1, nullptr, job.stream>>>(static_cast<int32_t*>(aclshmem_malloc(64)));
    job.sync();
}

// The number chooses between SET and ADD.
SCENARIO(two_streams) {
    int32_t* flags = job.symmetric(2 * kLine);
    aclrtStream streams[2] = {job.stream};
    REQUIRE_OK(aclrtCreateStream(&streams[1]));
    for (int index = 0; index < 2; ++index) {
        int32_t* flag = flags + (job.faulty ? 0 : index * kLine);
        if (job.number == ACLSHMEM_SIGNAL_SET)
            exchange<<<1, nullptr, streams[index]>>>(flag, 1, ACLSHMEM_CMP_EQ);                 // @set_launch
        if (job.number == ACLSHMEM_SIGNAL_ADD) count_on<<<1, nullptr, streams[index]>>>(flag);  // @add_launch
    }
    REQUIRE_OK(aclrtSynchronizeDevice());
}

SCENARIO(two_barriers) {
    job.start_shmem();
    aclshmemx_barrier_all_on_stream(job.stream);  // @stream_barrier
    if (!job.faulty) job.sync();
    aclshmem_barrier_all();  // @host_barrier
}

SCENARIO(early_free) {
    int32_t* target = job.symmetric(kCount);
    if (job.pe == 1) write_to_first<<<1, nullptr, job.stream>>>(target, job.device(kCount));
    if (!job.faulty) job.sync();
    aclshmem_free(target);  // @early_free
    job.sync();
}

// For many loops and many PEs: the number is the count of replays.
SCENARIO(replays) {
    int32_t *input = job.device(kCount, job.pe), *output = job.device(4 * kCount),
            *staging = job.symmetric(4 * kCount);
    aclmdlRI graph = nullptr;
    REQUIRE_OK(aclmdlRICaptureBegin(job.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    around_barrier<<<4, nullptr, job.stream>>>(input, staging, output, ACLSHMEM_TEAM_WORLD);
    aclshmemx_barrier_all_on_stream(job.stream);
    REQUIRE_OK(aclmdlRICaptureEnd(job.stream, &graph));
    for (int loop = 0; loop < job.number; ++loop) {
        REQUIRE_OK(aclmdlRIExecuteAsync(graph, job.stream));
        job.sync();
        job.expect(output, 4 * kCount, job.previous());
    }
}
