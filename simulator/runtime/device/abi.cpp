// The calls of device_abi.h that a kernel makes.

#include "base/settings.h"
#include "device/aliases.h"
#include "device/device.h"
#include "undefined/sources.h"

namespace devval_sim {
namespace {

bool is_own_event(Core& core, Pipe from, Pipe to, uint32_t id, const Origin& origin) {
    if (id < kEvents && from != Pipe::kAll && to != Pipe::kAll)
        return has(core.info.kind, from) && has(core.info.kind, to);
    core.report(Kind::kPipeSync, Severity::kError, origin,
                text("uses event id %u; the chip has 0 to %u", id, kHardwareEvents - 1));
    return false;
}

}  // namespace

CoreInfo* current_core() { return running_core ? &running_core->info : nullptr; }

const CompilerSwitches& compiler_switches() {
    const ObjectBuild* object = running_core ? running_core->info.kernel.object : nullptr;
    return object ? object->switches : settings.switches;
}

int64_t system_cycle() {
    if (!running_core) return 0;
    const CoreCall core(DEVVAL_SIM_ORIGIN("GetSystemCycle", {}));
    if (core->trace) core->trace->read_clock();
    return core->cycles += trace::kTicksPerReading;
}

void copy(Pipe pipe, const Copy& copy, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->pipes.copy(pipe, copy, origin);
}

void issue(Pipe pipe, const Work& work, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->pipes.issue(pipe, work, origin);
}

void* resolve_alias(const void* address, uint64_t bytes) {
    if (aliases.empty()) return const_cast<void*>(address);
    const CoreCall core(running_core->last_origin);
    return aliases.resolve(const_cast<void*>(address), bytes);
}

bool read_in_work(const Range& range) { return running_core->pipes.running()->read(range); }

void set_flag(Pipe from, Pipe to, uint32_t id, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN("SetFlag", site);
    const CoreCall core(origin);
    if (is_own_event(*core, from, to, id, origin)) core->pipes.set_flag(from, to, id, origin);
}

void wait_flag(Pipe from, Pipe to, uint32_t id, Site site, const char* what) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    const CoreCall core(origin);
    if (is_own_event(*core, from, to, id, origin)) core->pipes.wait_flag(from, to, id, origin);
}

void pipe_barrier(Pipe pipe, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN("PipeBarrier", site);
    CoreCall(origin)->pipes.barrier(pipe, origin);
}

void sync_all(Scope scope, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN("SyncAll", site);
    const CoreCall core(origin);
    core->pipes.barrier(Pipe::kAll, origin);
    core->kernel->cross_core.check_library_call(*core, Severity::kError, origin);
    core->kernel->cross_core.join(*core, BlockBarrier::kSyncAll, scope, origin);
}

void join_blocks_softly(Call call, uint32_t members) {
    const Origin origin = DEVVAL_SIM_ORIGIN(call.name, call.site);
    const CoreCall core(origin);
    core->pipes.barrier(Pipe::kAll, origin);
    core->kernel->cross_core.join(*core, BlockBarrier::kSoftSyncAll, Scope::kOneKind, origin, members);
}

void require_resident_blocks(Call call) {
    const Origin origin = DEVVAL_SIM_ORIGIN(call.name, call.site);
    require_resident_blocks(*CoreCall(origin), origin);
}

void cross_core_arrive(Call call, FlagMode mode, Pipe pipe, uint32_t id) {
    const Origin origin = DEVVAL_SIM_ORIGIN(call.name, call.site);
    const CoreCall core(origin);
    if (pipe == Pipe::kAll) core->pipes.barrier(pipe, origin);
    core->kernel->cross_core.set_flag(*core, mode, pipe == Pipe::kAll ? Pipe::kScalar : pipe, id, origin);
}

void cross_core_await(Call call, Pipe pipe, uint32_t id) {
    const Origin origin = DEVVAL_SIM_ORIGIN(call.name, call.site);
    const CoreCall core(origin);
    core->kernel->cross_core.wait_flag(*core, pipe, id, origin);
}

void scalar_load(void* value, const void* address, uint32_t bytes, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->scalar.load(value, aliases.resolve(address, bytes), bytes, ScalarUnit::Load::kCached,
                                  origin);
}

void scalar_store(void* address, const void* value, uint32_t bytes, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->scalar.store(aliases.resolve(address, bytes), value, bytes, ScalarUnit::Store::kCached,
                                   origin);
}

void uncached_load(void* value, const void* address, uint32_t bytes, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->scalar.load(value, aliases.resolve(address, bytes), bytes, ScalarUnit::Load::kUncached,
                                  origin);
}

void uncached_store(void* address, const void* value, uint32_t bytes, const char* what, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN(what, site);
    CoreCall(origin)->scalar.store(aliases.resolve(address, bytes), value, bytes,
                                   ScalarUnit::Store::kUncached, origin);
}

void flush_cache(const void* address, Site site) {
    CoreCall(DEVVAL_SIM_ORIGIN("DataCacheCleanAndInvalid", site))
        ->scalar.cache.flush(aliases.resolve(address, 1));
}

void preload_line(const void* address, Site site) {
    const Origin origin = DEVVAL_SIM_ORIGIN("DataCachePreload", site);
    CoreCall(origin)->scalar.cache.preload(aliases.resolve(address, 1), origin);
}

void scalar_barrier(bool awaits_gm, bool awaits_ub, Site site) {
    const CoreCall core(DEVVAL_SIM_ORIGIN("DataSyncBarrier", site));
    if (awaits_gm) core->scalar.cache.finish_write_backs();
    if (awaits_ub) core->pipes.fence_scalar_stores();
}

void name_buffer(const void* address, uint32_t bytes, const char* name, Call call) {
    const CoreCall core(DEVVAL_SIM_ORIGIN(call.name, call.site));
    if (!settings.checked || !core->local.holds(address, bytes)) return;
    const Bytes buffer = core->bytes_of({address, bytes});
    buffer.allocation->name(buffer.offset, bytes, name, code_point(core->last_origin, &*core));
    core->handouts.forget(buffer);
}

void abandon_contents(const void* address, uint32_t bytes, Call call) {
    if (!settings.checked) return;
    const CoreCall core(DEVVAL_SIM_ORIGIN(call.name, call.site));
    if (!core->local.holds(address, bytes)) return;
    core->actor.clock.tick();
    core->handouts.note(core->bytes_of({address, bytes}), core->actor.clock.stamp().epoch,
                        code_point(core->last_origin, &*core));
}

void poison_buffer(void* address, uint32_t bytes) {
    const CoreCall core(DEVVAL_SIM_ORIGIN("InitBuffer", {}));
    // On the chip InitBuffer writes nothing, so do not poison memory once the block may have stored data in
    // it.
    if (!core->has_touched_local && core->local.holds(address, bytes))
        fill_with_garbage(static_cast<char*>(address), bytes);
}

void* extra_registers(uint32_t bytes) {
    std::vector<uint64_t>& words = running_core->extra_registers;
    words.resize(round_up(bytes, sizeof(uint64_t)) / sizeof(uint64_t));
    return words.data();
}

void trap() {
    if (!running_core) die("a kernel's function failed on the host");
    running_core->trap();
}

void print(const char* text, size_t length) {
    if (running_core) return CoreCall(DEVVAL_SIM_ORIGIN("printf", {}))->print({text, length});
    fwrite(text, 1, length, stdout);
}

}  // namespace devval_sim
