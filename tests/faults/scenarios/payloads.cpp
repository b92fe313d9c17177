// Data that looks like a flag, flags that look like data, and other things that could fool a checker.
#include "scenario.h"

namespace {

__aicore__ inline void await_turn(const Ring& ring) {
    aclshmem_signal_wait_until(ring.ack(), ACLSHMEM_CMP_EQ, *ring.round - 1);
}

// Tells the right neighbour that its inbox is filled, and waits for the same news unless the flaw skips it.
__aicore__ inline void announce(const Ring& ring) {
    aclshmemx_signal_op(ring.ready(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.right);
    if (!ring.has(Flaw::kNoWait)) {
        aclshmem_signal_wait_until(ring.ready(), ACLSHMEM_CMP_EQ, *ring.round);
    }
}

__aicore__ inline void acknowledge(const Ring& ring) {
    aclshmem_quiet();
    aclshmemx_signal_op(ring.ack(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.left);
}

__aicore__ inline void send_word(const Ring& ring) {
    await_turn(ring);
    aclshmem_int32_p(ring.inbox, 1000 + *ring.round, ring.right);  // @word_put
}

__aicore__ inline void send_words(const Ring& ring) {
    await_turn(ring);
    aclshmem_int32_put(ring.inbox, ring.input, kWords, ring.right);  // @words_put
}

__aicore__ inline void take_words(const Ring& ring) {
    aclshmem_int32_get(ring.output, ring.inbox, kWords, ring.me);  // @words_get
    acknowledge(ring);
}

__aicore__ inline int32_t fresh(const Ring& ring, __gm__ int32_t* word) {
    return aclshmem_int32_g(word, ring.me);  // @shared_load
}

}  // namespace

KERNEL_SCENARIO(one_word, 1, kNoOutput) {
    send_word(ring);
    announce(ring);
    ring.output[0] = aclshmem_int32_g(ring.inbox, ring.me);  // @word_get
    acknowledge(ring);
}

// The word is read again and again, but as a factor: nothing waits for it.
KERNEL_SCENARIO(word_read_in_a_loop, 1, kNoOutput) {
    send_word(ring);
    announce(ring);
    for (int32_t index = 0; index < kWords; ++index) {
        ring.output[index] = index * aclshmem_int32_g(ring.inbox, ring.me);  // @looped_get
    }
    acknowledge(ring);
}

// One line of source polls a flag, and also loads data.
KERNEL_SCENARIO(one_helper_for_both, 1, kNoOutput) {
    while (fresh(ring, ring.ack()) != *ring.round - 1) {
    }
    send_word(ring);
    announce(ring);
    ring.output[0] = fresh(ring, ring.inbox);
    acknowledge(ring);
}

// A plain store stays in its core's cache, and a signal writes back only its own line.
KERNEL_SCENARIO(plain_stores, 1, ring.left) {
    await_turn(ring);
    __gm__ int32_t* remote = (__gm__ int32_t*)aclshmem_ptr(ring.inbox, ring.right);
    for (int32_t index = 0; index < kWords; ++index) {
        remote[index] = ring.input[index];  // @plain_store
    }
    if (!ring.has(Flaw::kNoQuiet)) {
        aclshmem_quiet();
    }
    announce(ring);
    take_words(ring);
}

// A poll that gives up has waited for nothing.
KERNEL_SCENARIO(impatient_poll, 1, ring.left) {
    send_words(ring);
    aclshmemx_signal_op(ring.ready(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.right);
    for (int32_t tries = 0; tries < 3; ++tries) {
        if (aclshmem_int32_test(ring.ready(), ACLSHMEM_CMP_EQ, *ring.round + (ring.faulty() ? 1 : 0))) {
            break;
        }
    }
    if (!ring.faulty()) {
        aclshmem_signal_wait_until(ring.ready(), ACLSHMEM_CMP_EQ, *ring.round);
    }
    take_words(ring);
}

// The flag is only ever 0 or 1, and the receiver clears it. That is safe until it forgets to.
KERNEL_SCENARIO(cleared_flag, 1, ring.left) {
    send_words(ring);
    aclshmemx_signal_op(ring.ready(), 1, ACLSHMEM_SIGNAL_SET, ring.right);
    aclshmem_signal_wait_until(ring.ready(), ACLSHMEM_CMP_NE, 0);
    if (!ring.faulty()) {
        aclshmem_int32_p(ring.ready(), 0, ring.me);
    }
    take_words(ring);
}

KERNEL_SCENARIO(wide_flag, 1, ring.left) {
    __gm__ uint64_t* flag = (__gm__ uint64_t*)ring.ready();
    const uint64_t tag = static_cast<uint64_t>(ring.tag()) << 32;
    send_words(ring);
    aclshmem_uint64_p(flag, tag, ring.right);
    aclshmem_uint64_wait_until(flag, ACLSHMEM_CMP_GE, tag);
    take_words(ring);
}

// Both neighbours signal, and the flawed kernel listens to the one that sent no data.
KERNEL_SCENARIO(two_neighbours, 1, ring.left) {
    aclshmemx_signal_op(ring.flag(2), *ring.round, ACLSHMEM_SIGNAL_SET, ring.left);
    send_words(ring);
    aclshmemx_signal_op(ring.ready(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.right);
    aclshmem_signal_wait_until(ring.faulty() ? ring.flag(2) : ring.ready(), ACLSHMEM_CMP_GE, *ring.round);
    take_words(ring);
}

// The flag stays on the sender, where the receiver polls it; the data is pulled too.
KERNEL_SCENARIO(remote_wait, 1, ring.left) {
    if (!ring.has(Flaw::kNoAck)) {
        await_turn(ring);
    }
    aclshmem_int32_put(ring.inbox, ring.input, kWords, ring.me);  // @staging_put
    aclshmemx_signal_op(ring.ready(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.me);
    __gm__ int32_t* remote = (__gm__ int32_t*)aclshmem_ptr(ring.ready(), ring.left);
    aclshmem_signal_wait_until(remote, ACLSHMEM_CMP_GE, *ring.round);
    aclshmem_int32_get(ring.output, ring.inbox, kWords, ring.left);  // @pulling_get
    acknowledge(ring);
}

// Every PE adds its input into PE 0. The adds may meet each other, but not the clearing.
KERNEL_SCENARIO(atomic_reduction, 1, kNoOutput) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, kBytes);
    const AscendC::LocalTensor<int32_t> tile = buffer.Get<int32_t>();
    AscendC::GlobalTensor<int32_t> total;
    total.SetGlobalBuffer((__gm__ int32_t*)aclshmem_ptr(ring.inbox, 0));
    AscendC::Duplicate(tile, ring.me == 0 ? 0 : *ring.round, kWords);
    AscendC::PipeBarrier<PIPE_ALL>();
    if (ring.me == 0) {
        AscendC::DataCopy(total, tile, kWords);  // @clearing
        aclshmem_quiet();
    }
    if (!ring.faulty()) {
        aclshmem_barrier_all();
    }
    AscendC::SetAtomicAdd<int32_t>();
    AscendC::DataCopy(total, tile, kWords);  // @atomic_copy
    AscendC::SetAtomicNone();
    aclshmem_quiet();
    aclshmem_barrier_all();
}

// Two cores write alternate blocks of one buffer. Their ranges interleave, and must not touch.
KERNEL_SCENARIO(interleaved_blocks, 2, kNoOutput) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, kBytes);
    const AscendC::LocalTensor<int32_t> tile = buffer.Get<int32_t>();
    AscendC::Duplicate(tile, static_cast<int32_t>(AscendC::GetBlockIdx()), kWords);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::GlobalTensor<int32_t> target;
    target.SetGlobalBuffer(ring.output + AscendC::GetBlockIdx() * (ring.faulty() ? 7 : 8));
    AscendC::DataCopyPad(target, tile, AscendC::DataCopyExtParams(4, 32, 0, 32, 0));  // @strided_copy
}

// A put reads its source later, so the source must be left alone until the quiet.
KERNEL_SCENARIO(source_changed_early, 1, kNoOutput) {
    aclshmem_int32_put_nbi(ring.inbox, ring.input, kWords, ring.right);  // @pending_put
    if (!ring.has(Flaw::kNoQuiet)) {
        aclshmem_quiet();
    }
    ring.input[5] = 0;  // @source_store
}

// Only PE 0 writes, to everyone; the news goes round the ring, and order is passed on with it.
KERNEL_SCENARIO(relayed_news, 1, 0) {
    aclshmem_barrier_all();
    if (ring.me == 0) {
        for (int32_t pe = 0; pe < ring.n_pes; ++pe) {
            aclshmem_int32_put(ring.inbox, ring.input, kWords, pe);  // @put_to_all
        }
    } else if (!ring.faulty()) {
        aclshmem_signal_wait_until(ring.ready(), ACLSHMEM_CMP_EQ, *ring.round);
    }
    aclshmemx_signal_op(ring.ready(), *ring.round, ACLSHMEM_SIGNAL_SET, ring.right);
    aclshmem_signal_wait_until(ring.ready(), ACLSHMEM_CMP_EQ, *ring.round);
    take_words(ring);
}
