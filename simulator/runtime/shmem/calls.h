// Running a SHMEM call on a core, and the operations that several calls share.
#pragma once

#include <functional>

#include "shmem/state.h"

#define DEVVAL_SIM_SHMEM_ORIGIN(call) DEVVAL_SIM_ORIGIN((call).name, (call).site)

namespace devval_sim::shmem {

// Enqueues `body` as a kernel of one block; a null stream means SHMEM's own. Returns the stream, or null
// after fail_call.
Stream* launch_call(const HostCall& call, aclrtStream stream, std::function<void(Core&)> body);

// Reports and stops a kernel whose current instance is not initialised, or is on another device.
void require_instance(Core& core, const Origin& origin);

// Runs `body(core)` on the calling core. For the host it runs as a kernel on SHMEM's own stream, and the
// call returns at once unless it `waits`.
template <typename Body>
void on_core(const Origin& origin, bool waits, Body body) {
    if (running_core) {
        const CoreCall core(origin);
        require_instance(*core, origin);
        return body(*core);
    }
    const HostCall call(origin);
    Stream* stream = launch_call(call, nullptr, body);
    if (stream && waits && synchronise(*stream, {origin, {}}) != 0) device->abort_stream(*stream);
}

// Every transfer and every request to an engine goes through UB, so on a cube core it does nothing.
inline bool can_use_ub(const Origin& origin) {
    return runs_on(CoreKind::kVector, {origin.what, origin.site});
}

// The address of the peer's copy of a symmetric object. If there is none, reports a finding and returns null.
char* remote_address(Core& core, const void* address, int pe, const Origin& origin);
// Whether `address` is a multiple of `bytes`. If not, reports a finding.
bool is_aligned(Core& core, const void* address, uint32_t bytes, const Origin& origin);

void start_transfer(Core& core, const Transfer& transfer, const Origin& origin);
void complete_pipes(Core& core, const Origin& origin);
void give_signal(Core& core, void* flag, int32_t value, int operation, int pe, const Origin& origin);
size_t await_condition(Core& core, const Condition& condition, const Origin& origin);

// The engine that a transfer to `pe` takes.
Engine engine_for(Engine wanted, int pe);

}  // namespace devval_sim::shmem
