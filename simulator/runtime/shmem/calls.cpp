#include "shmem/calls.h"

#include "base/settings.h"

namespace devval_sim::shmem {
namespace {

bool is_in_own_heap(const void* address) {
    return Region{instance()->own_heap(), instance()->heap_bytes}.holds(address);
}

bool is_pe(int pe) { return pe >= 0 && pe < state()->npes; }

char* peer_copy(const void* address, int pe) {
    return instance()->heap_of(pe) + (static_cast<const char*>(address) - instance()->own_heap());
}

// The vendor builds the kernels behind the host's calls without MULTI_INSTANCE.
void warn_of_other_instance(const HostCall& call) {
    WorldLock lock;
    const Ref<Access> access = call.access();
    raise({Kind::kHardwareLimit, Severity::kWarning, access->location}, [&] {
        return Finding{
            text("%s runs a kernel of SHMEM's, which works on instance 0, although instance %lu is current",
                 access->describe().c_str(), current_id()),
            {{access}},
            "make the call from a kernel of your own, after aclshmemx_instance_ctx_set"};
    });
}

const char* hint_for_foreign_address(const void* address) {
    if (addresses.owner_of(address) != my_pe)
        return "the call translates the address itself: pass the local one, not the result of aclshmem_ptr";
    if (addresses.heaps.holds(address) && addresses.heap_sizes.size() > 1)
        return "each instance has a heap of its own: choose the instance with aclshmemx_instance_ctx_set";
    return "the remote side of a SHMEM call must come from aclshmem_malloc";
}

}  // namespace

Stream* launch_call(const HostCall& call, aclrtStream handle, std::function<void(Core&)> body) {
    const auto* current = require_instance(call) == 0 ? instance() : nullptr;
    if (!current) return nullptr;
    Stream* stream = nullptr;
    if (const int status = find_stream(call, handle ? handle : current->host_state.default_stream, stream))
        fail_call(call.origin, status, "there is no such stream");
    if (!stream) return nullptr;
    if (current_id() != 0) warn_of_other_instance(call);
    submit(*stream,
           {Task::Type::kKernel, call.origin, "kernel", 1,
            [origin = call.origin, body = std::move(body)] { on_core(origin, false, std::cref(body)); }});
    return stream;
}

void require_instance(Core& core, const Origin& origin) {
    const int device_id = core.kernel->stream.device_id;
    if (instance() && instance()->device_id == device_id) return;
    if (instance()) {
        core.report(Kind::kOutOfBounds, Severity::kError, origin,
                    text("runs on device %d, but SHMEM was initialised on device %d", device_id,
                         instance()->device_id));
    } else if (has_any_instance() || current_id() != 0) {
        core.report(Kind::kUseAfterFree, Severity::kError, origin,
                    text("uses instance %lu of SHMEM, which is not initialised", current_id()),
                    "a block works on instance 0 until it calls aclshmemx_instance_ctx_set");
    } else {
        core.report(Kind::kUseAfterFree, Severity::kError, origin,
                    "uses SHMEM before aclshmemx_init_attr, or after aclshmem_finalize");
    }
    core.trap();
}

char* remote_address(Core& core, const void* address, int pe, const Origin& origin) {
    if (is_pe(pe) && is_in_own_heap(address)) return peer_copy(address, pe);
    WorldLock lock;
    if (!finding_log().first_offender) finding_log().first_offender = my_pe;
    if (!is_pe(pe)) {
        core.report(Kind::kOutOfBounds, Severity::kError, origin,
                    text("names PE %d, but the PEs are 0 to %d", pe, state()->npes - 1));
    } else {
        core.report(
            Kind::kOutOfBounds, Severity::kError, origin,
            text("is given %s, which is outside this PE's symmetric heap", describe_address(address).c_str()),
            hint_for_foreign_address(address), nullptr, {address, 1});
    }
    return nullptr;
}

bool is_aligned(Core& core, const void* address, uint32_t bytes, const Origin& origin) {
    if (reinterpret_cast<uintptr_t>(address) % bytes == 0) return true;
    WorldLock lock;
    const std::string where = core.local.is_near(address)
                                  ? text("UB%+td", static_cast<const char*>(address) - core.ub())
                                  : describe_address(address);
    core.report(Kind::kMisaligned, Severity::kError, origin,
                text("is given %s, which is not on a %u-byte boundary", where.c_str(), bytes), "", nullptr,
                {address, bytes});
    return false;
}

void* translate(const void* address, int pe, Call call) {
    if (instance() && is_pe(pe) && is_in_own_heap(address)) return peer_copy(address, pe);
    if (!running_core) return nullptr;
    // The chip checks nothing here, and kernels often compute addresses that they never use. So a PE number
    // that is out of range is only a warning.
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    const CoreCall core(origin);
    require_instance(*core, origin);
    if (is_pe(pe)) return remote_address(*core, address, pe, origin);
    core->report(Kind::kOutOfBounds, Severity::kWarning, origin,
                 text("names PE %d, but the PEs are 0 to %d", pe, state()->npes - 1));
    return nullptr;
}

void* translate_back(const void* address, int pe, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    const CoreCall core(origin);
    require_instance(*core, origin);
    if (!is_pe(pe)) return remote_address(*core, address, pe, origin);
    const Region heap{instance()->heap_of(pe), instance()->heap_bytes};
    if (heap.holds(address)) return instance()->own_heap() + (static_cast<const char*>(address) - heap.base);
    WorldLock lock;
    core->report(Kind::kOutOfBounds, Severity::kError, origin,
                 text("is given %s, which is outside the symmetric heap of PE %d",
                      describe_address(address).c_str(), pe),
                 "this call does not translate the address: pass the result of aclshmem_roce_ptr", nullptr,
                 {address, 1});
    return nullptr;
}

Engine engine_for(Engine wanted, int pe) {
    if (wanted != Engine::kDefault) return wanted;
    if (pe == state()->mype) return Engine::kMte;
    if (instance()->engines & ACLSHMEM_DATA_OP_SDMA) return Engine::kSdma;
    if (instance()->engines & ACLSHMEM_DATA_OP_UDMA) return Engine::kUdma;
    return instance()->engines & ACLSHMEM_DATA_OP_MTE ? Engine::kMte : Engine::kRoce;
}

}  // namespace devval_sim::shmem
