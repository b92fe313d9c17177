// SHMEM: signals and atomic operations.

#include <cstring>

#include "base/settings.h"
#include "shmem/calls.h"
#include "shmem/mte_copies.h"

namespace devval_sim::shmem {
namespace {

bool adds(const AtomicUpdate& update) {
    return update.update == Update::kAdd || update.update == Update::kIncrement;
}

uint64_t updated(const AtomicUpdate& update, uint64_t old) {
    switch (update.update) {
        case Update::kFetch:
            return old;
        case Update::kSet:
            return update.value;
        case Update::kAdd:
        case Update::kIncrement:
            return combine(Atomic::kAdd, update.element, old, update.value);
        case Update::kAnd:
            return old & update.value;
        case Update::kOr:
            return old | update.value;
        case Update::kXor:
            return old ^ update.value;
        case Update::kCompareSwap:
            break;
    }
    return old == update.expected ? update.value : old;
}

// A synchronous atomic update. It has release semantics, like a signal, and acquire semantics if it fetches.
uint64_t update_now(Core& core, char* remote, const AtomicUpdate& update, const Origin& origin) {
    const uint32_t bytes = size_of(update.element);
    if (!Operation(core, origin).admits({remote, bytes}, true)) return 0;
    if (update.fetches) {
        const Bytes word = bytes_near(remote, bytes);
        const bool exchanges = update.update == Update::kCompareSwap || update.update == Update::kSet;
        if (exchanges && word.allocation && word.offset >= 0) note_exchange(word, core.actor);
        Operation fetch(core, origin);
        fetch.make_atomic(update.element, false);
        fetch.reads_latest_value = update.update != Update::kFetch;
        fetch.read({remote, bytes});
        const uint64_t seen = load_bits(remote, bytes);
        fetch.finish();
        // An update that changes nothing, such as a failed attempt at a lock, is a poll and not progress.
        if (updated(update, seen) == seen) return seen;
    }
    core.note_signal(origin);
    // A new epoch shows that the update comes after the fill of any line that the scalar cache holds.
    core.actor.clock.tick();
    Operation operation(core, origin);
    operation.is_signal = true;
    operation.ignores_old_value = update.update == Update::kSet;
    operation.make_atomic(update.element, adds(update));
    operation.write({remote, bytes});
    const uint64_t old =
        change_atomically(remote, bytes, [&](uint64_t value) { return updated(update, value); });
    operation.finish();
    return old;
}

bool is_staged_in_ub(const AtomicUpdate& update) {
    return update.update == Update::kAdd && !update.fetches && adds_by_copy(update.element);
}

void check_support(Core& core, const AtomicUpdate& update, Engine engine, const Origin& origin) {
    if (engine != Engine::kMte || is_staged_in_ub(update) || !chip().mte_atomics_only_add) return;
    core.report(Kind::kHardwareLimit, Severity::kError, origin,
                text("is not available by MTE on %s", chip().soc_version),
                "this chip has only atomic_add, of int8, int16, int32, half, bfloat16 and float");
}

// SHMEM's documents require a symmetric flag. Its own tests signal their own PE in other device memory, which
// works because that PE's addresses translate to themselves.
char* flag_address(Core& core, void* flag, int pe, const Origin& origin) {
    if (pe != state()->mype || addresses.space_of(flag) != Space::kDevice)
        return remote_address(core, flag, pe, origin);
    WorldLock lock;
    core.report(
        Kind::kOutOfBounds, Severity::kWarning, origin,
        text("signals %s, which is outside the symmetric heap; that works only for the caller's own PE",
             describe_address(flag).c_str()),
        "take the flag from aclshmem_malloc", nullptr, {flag, sizeof(int32_t)});
    return static_cast<char*>(flag);
}

}  // namespace

void give_signal(Core& core, void* flag, int32_t value, int operation, int pe, const Origin& origin) {
    char* remote = flag_address(core, flag, pe, origin);
    if (!remote || !is_aligned(core, remote, sizeof(value), origin)) return;
    if (operation == ACLSHMEM_SIGNAL_SET) {
        core.note_signal(origin);
        core.scalar.store(remote, &value, sizeof(value), ScalarUnit::Store::kSignal, origin);
    } else if (operation == ACLSHMEM_SIGNAL_ADD) {
        // On the chip this is an atomic copy from the default scratch buffer, with all pipes drained around
        // it.
        core.pipes.barrier(Pipe::kAll, origin);
        if (!can_use_ub(origin)) return;
        stage_operand(core, Element::kInt32, bits_of(value), origin);
        update_now(core, remote,
                   {Update::kAdd, flag, Element::kInt32, bits_of(value), 0, pe, false, Engine::kMte}, origin);
        core.pipes.barrier(Pipe::kAll, origin);
    } else {
        core.report(Kind::kAssertion, Severity::kError, origin,
                    text("is given operation %d, which is neither SET nor ADD", operation));
    }
    core.maybe_pause();
}

void signal(void* flag, int32_t value, int operation, int pe, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [=](Core& core) { give_signal(core, flag, value, operation, pe, origin); });
}

uint64_t update(const AtomicUpdate& update, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    uint64_t old = 0;
    on_core(origin, true, [&](Core& core) {
        const uint32_t bytes = size_of(update.element);
        Engine engine = engine_for(update.engine, update.pe);
        if (engine == Engine::kSdma) engine = Engine::kMte;
        char* remote = remote_address(core, update.address, update.pe, origin);
        if (!remote || !is_aligned(core, remote, bytes, origin)) return;
        check_support(core, update, engine, origin);
        if ((engine != Engine::kMte || is_staged_in_ub(update)) && !can_use_ub(origin)) return;
        if (engine == Engine::kMte && is_staged_in_ub(update)) {
            const void* operand = stage_operand(core, update.element, update.value, origin);
            core.note_signal(origin);
            core.pipes.copy(Pipe::kMte3, {remote, operand, bytes, 1, 0, 0, Atomic::kAdd, update.element},
                            origin);
        } else if (engine == Engine::kMte || update.fetches || !adds(update)) {
            old = update_now(core, remote, update, origin);
            // Cores that share out work by a counter race only if more than one of them gets some.
            if (update.fetches && adds(update)) core.give_way();
        } else {
            core.engines.post({engine,
                               update.pe,
                               {remote, nullptr, bytes, 1, 0, 0, Atomic::kAdd, update.element},
                               origin,
                               update.value});
        }
    });
    return old;
}

}  // namespace devval_sim::shmem

void aclshmemx_signal_op_on_stream(int32_t* flag, int32_t value, int operation, int pe, aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    devval_sim::shmem::launch_call(call, stream, [=, origin = call.origin](devval_sim::Core& core) {
        devval_sim::shmem::give_signal(core, flag, value, operation, pe, origin);
    });
}
