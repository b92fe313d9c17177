// The user's code is compiled with -fsanitize=thread, which calls these before each load and store, and is
// linked so that its memcpy, memmove, memset, memcmp and writes to files come here too. ThreadSanitizer's own
// library plays no part.

#include <unistd.h>

#include <cstring>
#include <ostream>

#include "base/settings.h"
#include "device/aliases.h"
#include "device/device.h"
#include "host/session.h"
#include "undefined/uses.h"

namespace devval_sim {
namespace {

const char* name_of_access(bool writes) { return writes ? "a plain store" : "a plain load"; }

__attribute__((noinline)) void on_core_access(Core& core, const void* address, uint64_t bytes, bool writes,
                                              const void* caller, bool is_aggregate) {
    core.is_in_runtime = true;
    core.last_origin = {name_of_access(writes), {}, caller, callers_of(caller)};
    const bool is_local = core.local.is_near(address);
    core.has_touched_local |= is_local && writes;
    const bool is_plainly_valid =
        is_local && !settings.checked && !core.trace && core.local.holds(address, bytes);
    if (is_plainly_valid || (!is_local && addresses.space_of(address) == Space::kNone)) {
        core.scalar.settle();
        core.checkpoint();
    } else if (writes) {
        core.scalar.before_store(const_cast<void*>(address), bytes, core.last_origin);
    } else {
        core.undefined_loads.is_next_aggregate = is_aggregate;
        core.scalar.before_load(address, bytes, core.last_origin);
        core.undefined_loads.is_next_aggregate = false;
    }
    core.is_in_runtime = false;
}

__attribute__((noinline)) void on_host_access(const void* address, uint64_t bytes, bool writes,
                                              const void* caller, bool is_aggregate) {
    if (SessionLock::is_held()) return;
    const SessionLock lock;
    if (!has_session() || !settings.checked) return;
    const Origin origin{name_of_access(writes), {}, caller};
    const Bytes target = bytes_near(address, bytes);
    if (target.allocation && target.allocation->space != Space::kPinned && !target.allocation->is_host_side) {
        const Ref<Access> access = untracked_access(device->host, origin);
        return raise({Kind::kOutOfBounds, Severity::kError, access->location}, [&] {
            return Finding{text("%s touches %s, which is device memory; on a card the process crashes",
                                access->describe().c_str(), target.describe().c_str()),
                           {{access, target}},
                           "use aclrtMemcpy"};
        });
    }
    Operation operation(device->host, origin);
    operation.may_touch_guards = operation.is_written_later = true;
    writes ? operation.write({address, bytes}) : operation.read({address, bytes});
    if (!is_aggregate && !operation.flow.inputs().empty())
        report_undefined_use(operation.flow.inputs()[0].state, {operation.read_access, target}, "loads");
    operation.finish();
}

// Calls `action(shadow)` if these bytes of the host's memory may hold undefined ones from the device.
template <typename Action>
inline void with_host_shadow(const void* address, uint64_t bytes, Action action) {
    if (!HostShadow::may_hold(address, bytes) || running_core || SessionLock::is_held()) return;
    const SessionLock lock;
    if (has_session()) action(device->host_shadow);
}

__attribute__((noinline)) void on_host_use(const void* address, uint64_t bytes, const Origin& origin) {
    with_host_shadow(address, bytes,
                     [&](HostShadow& shadow) { shadow.check_use({address, bytes}, device->host, origin); });
}

__attribute__((noinline)) void on_host_overwrite(const void* address, uint64_t bytes) {
    with_host_shadow(address, bytes, [&](HostShadow& shadow) { shadow.forget({address, bytes}); });
}

// An aggregate is a struct or an array, whose padding may be undefined.
inline void on_access(const void* address, uint64_t bytes, bool writes, const void* caller,
                      bool is_aggregate) {
    if (Core* core = running_core) {
        // Skip the kernel's local variables: they are by far the most accessed, and no other core can see
        // them.
        if (!core->is_in_runtime && !core->holds_on_stack(address))
            on_core_access(*core, aliases.resolve(address, bytes), bytes, writes, caller, is_aggregate);
        return;
    }
    if (HostShadow::may_hold(address, bytes)) {
        if (writes) on_host_overwrite(address, bytes);
        if (!writes && !is_aggregate) on_host_use(address, bytes, {name_of_access(writes), {}, caller});
    }
    if (!aliases.empty()) {
        const SessionLock lock;
        address = aliases.resolve(address, bytes);
    }
    const Space space = addresses.space_of(address);
    if (space == Space::kNone ||
        (space == Space::kPinned && !Device::may_race_with_host.load(std::memory_order_relaxed)))
        return;
    on_host_access(address, bytes, writes, caller, is_aggregate);
}

void* copy_bytes(void* destination, const void* source, size_t bytes, const void* caller) {
    if (bytes == 0) return destination;
    std::vector<UndefinedSpan> undefined;
    with_host_shadow(source, bytes,
                     [&](HostShadow& shadow) { undefined = shadow.spans_in({source, bytes}); });
    on_access(destination, bytes, true, caller, true);
    on_access(source, bytes, false, caller, true);
    memmove(destination, source, bytes);
    if (undefined.empty()) return destination;
    const ptrdiff_t distance = static_cast<const char*>(destination) - static_cast<const char*>(source);
    for (UndefinedSpan& span : undefined) span = {span.begin + distance, span.end + distance, span.state};
    with_host_shadow(source, bytes,
                     [&](HostShadow& shadow) { shadow.receive({destination, bytes}, undefined); });
    return destination;
}

// Only a warning, since whoever reads the file may skip these bytes as padding.
void on_file_write(const void* address, uint64_t bytes, const Origin& origin) {
    const bool is_pinned = addresses.space_of(address) == Space::kPinned;
    if (bytes == 0 || running_core || SessionLock::is_held() ||
        (!is_pinned && !HostShadow::may_hold(address, bytes)))
        return;
    const SessionLock lock;
    if (!has_session() || !settings.checked) return;
    std::vector<UndefinedSpan> spans = device->host_shadow.spans_in({address, bytes});
    if (const Bytes pinned = is_pinned ? bytes_near(address, bytes) : Bytes(); pinned.allocation) {
        pinned.allocation->undefined.look(pinned.interval(),
                                          [&](const Interval& part, const Undefined& state) {
                                              const char* begin = pinned.part(part).address();
                                              if (state.source)
                                                  spans.push_back({begin, begin + part.length(), state});
                                          });
    }
    if (spans.empty()) return;
    report_undefined_use(spans[0].state, {untracked_access(device->host, origin)},
                         text("writes to a file, from byte %td of %lu,",
                              spans[0].begin - static_cast<const char*>(address), bytes),
                         Severity::kWarning);
}

// C++ atomics are not checked. A kernel may spin on one, though, so it must get the chance to yield.
void before_atomic() {
    if (running_core) CoreCall({"an atomic", {}, nullptr});
}

// This is how the counters of `--coverage` count. They must leave the schedule as it is without them.
bool is_counting(uint64_t operand, int order) { return operand == 1 && order == __ATOMIC_RELAXED; }

}  // namespace
}  // namespace devval_sim

#define DEVVAL_SIM_HOOK extern "C" DEVVAL_SIM_API

#define DEVVAL_SIM_ACCESS_HOOK(NAME, BYTES, WRITES)                                              \
    DEVVAL_SIM_HOOK void __tsan_##NAME(const void* address) {                                    \
        devval_sim::on_access(address, BYTES, WRITES, __builtin_return_address(0), (BYTES) > 8); \
    }

#define DEVVAL_SIM_ACCESS_HOOKS(BYTES)                          \
    DEVVAL_SIM_ACCESS_HOOK(read##BYTES, BYTES, false)           \
    DEVVAL_SIM_ACCESS_HOOK(write##BYTES, BYTES, true)           \
    DEVVAL_SIM_ACCESS_HOOK(unaligned_read##BYTES, BYTES, false) \
    DEVVAL_SIM_ACCESS_HOOK(unaligned_write##BYTES, BYTES, true)

DEVVAL_SIM_ACCESS_HOOKS(1)
DEVVAL_SIM_ACCESS_HOOKS(2)
DEVVAL_SIM_ACCESS_HOOKS(4)
DEVVAL_SIM_ACCESS_HOOKS(8)
DEVVAL_SIM_ACCESS_HOOKS(16)

DEVVAL_SIM_HOOK void __tsan_read_range(const void* address, size_t bytes) {
    devval_sim::on_access(address, bytes, false, __builtin_return_address(0), true);
}

DEVVAL_SIM_HOOK void __tsan_write_range(const void* address, size_t bytes) {
    devval_sim::on_access(address, bytes, true, __builtin_return_address(0), true);
}

// The instrumentation also calls these, which have nothing to do with device memory.
DEVVAL_SIM_HOOK void __tsan_init() {}
DEVVAL_SIM_HOOK void __tsan_func_entry(void*) {}
DEVVAL_SIM_HOOK void __tsan_func_exit() {}
DEVVAL_SIM_HOOK void __tsan_vptr_update(void**, void*) {}

DEVVAL_SIM_HOOK void* __wrap_memcpy(void* destination, const void* source, size_t bytes) {
    return devval_sim::copy_bytes(destination, source, bytes, __builtin_return_address(0));
}

DEVVAL_SIM_HOOK void* __wrap_memmove(void* destination, const void* source, size_t bytes) {
    return devval_sim::copy_bytes(destination, source, bytes, __builtin_return_address(0));
}

DEVVAL_SIM_HOOK int __wrap_memcmp(const void* left, const void* right, size_t bytes) {
    for (const void* operand : {left, right}) {
        if (bytes > 0) devval_sim::on_host_use(operand, bytes, {"memcmp", {}, __builtin_return_address(0)});
    }
    return memcmp(left, right, bytes);
}

DEVVAL_SIM_HOOK ssize_t __wrap_write(int file, const void* data, size_t bytes) {
    devval_sim::on_file_write(data, bytes, {"write", {}, __builtin_return_address(0)});
    return write(file, data, bytes);
}

DEVVAL_SIM_HOOK size_t __wrap_fwrite(const void* data, size_t size, size_t count, FILE* file) {
    devval_sim::on_file_write(data, size * count, {"fwrite", {}, __builtin_return_address(0)});
    return fwrite(data, size, count, file);
}

DEVVAL_SIM_HOOK std::ostream* __wrap__ZNSo5writeEPKcl(std::ostream* stream, const char* data,
                                                      std::streamsize bytes) {
    devval_sim::on_file_write(data, bytes, {"std::ostream::write", {}, __builtin_return_address(0)});
    return &stream->write(data, bytes);
}

DEVVAL_SIM_HOOK void* __wrap_memset(void* destination, int value, size_t bytes) {
    if (bytes > 0) devval_sim::on_access(destination, bytes, true, __builtin_return_address(0), true);
    return memset(destination, value, bytes);
}

#define DEVVAL_SIM_CHANGE_HOOK(BITS, NAME, BUILTIN)                                                \
    DEVVAL_SIM_HOOK uint##BITS##_t __tsan_atomic##BITS##_##NAME(volatile uint##BITS##_t* word,     \
                                                                uint##BITS##_t value, int order) { \
        if (!devval_sim::is_counting(value, order)) devval_sim::before_atomic();                   \
        return BUILTIN(word, value, __ATOMIC_SEQ_CST);                                             \
    }

#define DEVVAL_SIM_COMPARE_HOOK(BITS, NAME)                                                        \
    DEVVAL_SIM_HOOK bool __tsan_atomic##BITS##_##NAME(                                             \
        volatile uint##BITS##_t* word, uint##BITS##_t* expected, uint##BITS##_t value, int, int) { \
        devval_sim::before_atomic();                                                               \
        return __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_SEQ_CST,         \
                                           __ATOMIC_SEQ_CST);                                      \
    }

#define DEVVAL_SIM_ATOMIC_HOOKS(BITS)                                                                     \
    DEVVAL_SIM_HOOK uint##BITS##_t __tsan_atomic##BITS##_load(const volatile uint##BITS##_t* word, int) { \
        devval_sim::before_atomic();                                                                      \
        return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                                   \
    }                                                                                                     \
    DEVVAL_SIM_HOOK void __tsan_atomic##BITS##_store(volatile uint##BITS##_t* word, uint##BITS##_t value, \
                                                     int) {                                               \
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST);                                                  \
    }                                                                                                     \
    DEVVAL_SIM_CHANGE_HOOK(BITS, exchange, __atomic_exchange_n)                                           \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_add, __atomic_fetch_add)                                           \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_sub, __atomic_fetch_sub)                                           \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_and, __atomic_fetch_and)                                           \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_or, __atomic_fetch_or)                                             \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_xor, __atomic_fetch_xor)                                           \
    DEVVAL_SIM_CHANGE_HOOK(BITS, fetch_nand, __atomic_fetch_nand)                                         \
    DEVVAL_SIM_COMPARE_HOOK(BITS, compare_exchange_strong)                                                \
    DEVVAL_SIM_COMPARE_HOOK(BITS, compare_exchange_weak)

DEVVAL_SIM_ATOMIC_HOOKS(8)
DEVVAL_SIM_ATOMIC_HOOKS(16)
DEVVAL_SIM_ATOMIC_HOOKS(32)
DEVVAL_SIM_ATOMIC_HOOKS(64)

DEVVAL_SIM_HOOK void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
DEVVAL_SIM_HOOK void __tsan_atomic_signal_fence(int) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
