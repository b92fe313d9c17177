// SHMEM: the requests on a core's SDMA channel that move no data.

#include "devval_sim/vector_core.h"
#include "shmem/calls.h"

namespace devval_sim::shmem {

void record_notify(Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [&](Core& core) {
        const uint32_t channel = core.info.block_index;
        if (!check_limit(call, "the index of the core", channel, 0, ACLSHMEM_MAX_AIV_PER_NPU - 1)) return;
        auto* notify = static_cast<Notify*>(instance()->host_state.notify_arr[channel]);
        const auto is_it = [&](const auto& other) { return other.get() == notify; };
        if (std::none_of(device->notifies.begin(), device->notifies.end(), is_it)) {
            return core.report(Kind::kHardwareLimit, Severity::kError, origin, "has no notify to record",
                               "SHMEM makes them if data_op_engine_type includes ACLSHMEM_DATA_OP_SDMA");
        }
        // The vendor's code drains the pipes before it submits the request.
        core.pipes.barrier(Pipe::kAll, origin);
        core.note_signal(origin);
        core.engines.record(*notify, origin);
    });
}

// The L2 cache is coherent, so a prefetch changes nothing but speed, and cannot race.
void maintain_l2_cache(const void* address, uint64_t bytes, bool prefetches, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [&](Core& core) {
        if (!prefetches || !(instance()->engines & ACLSHMEM_DATA_OP_SDMA)) {
            return core.report(Kind::kHardwareLimit, Severity::kWarning, origin,
                               prefetches ? "does nothing, since SHMEM was initialised without SDMA"
                                          : "does nothing, since SHMEM has only CMO_TYPE_PREFETCH");
        }
        if (bytes > 0) Operation(core, origin).admits({address, bytes}, false);
        // The vendor's code drains the pipes and flushes the scalar cache to submit the request.
        complete_pipes(core, origin);
        if (core.trace) core.trace->prefetch({address, bytes}, origin);
    });
}

}  // namespace devval_sim::shmem
