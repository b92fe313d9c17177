#include "device/scalar_unit.h"

#include <cstring>

#include "base/settings.h"
#include "device/core.h"

namespace devval_sim {

bool ScalarUnit::begin_load(Operation& operation, const Range& range, Load kind, const Origin& origin) {
    operation.skips_scalar_cache = kind == Load::kUncached;
    operation.is_cached = kind == Load::kCached && ScalarCache::tracks(range.address);
    if (!operation.is_cached) return operation.read(range);
    operation.is_cache_hit = cache.begin_load(range, origin);
    const Clock before = core_.actor.clock;
    if (!operation.read(range)) return false;
    if (operation.read_access)
        cache.end_load(range, operation.read_access, !before.is_same_moment(core_.actor.clock), origin);
    return true;
}

bool ScalarUnit::begin_store(Operation& operation, const Range& range, Store kind, const Origin& origin) {
    operation.is_scalar_store = true;
    operation.is_plain_store = kind == Store::kCached || kind == Store::kUncached;
    operation.is_signal = kind == Store::kSignal;
    operation.skips_scalar_cache = kind != Store::kCached || compiler_switches().auto_flush;
    operation.is_cached = kind != Store::kUncached && ScalarCache::tracks(range.address);
    if (!operation.is_cached) return operation.write(range);
    bool is_admitted = true;
    for_each_line(range, [&](const Range& part) {
        operation.write_access = nullptr;
        operation.last_store_to_line = cache.begin_store(part, origin);
        is_admitted = is_admitted && operation.write(part);
        if (operation.write_access) cache.end_store(part, operation.write_access);
    });
    return is_admitted;
}

void ScalarUnit::end_store(Operation& operation, const Range& range, Store kind) {
    operation.finish();
    if (operation.is_cached && operation.skips_scalar_cache) cache.flush_with_store(range);
    if (kind == Store::kUncached && operation.write_access)
        cache.note_uncached_store(range, operation.write_access);
}

void ScalarUnit::load(void* value, const void* address, uint32_t bytes, Load kind, const Origin& origin) {
    Operation operation(core_, origin);
    if (begin_load(operation, {address, bytes}, kind, origin)) {
        memcpy(value, address, bytes);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    } else {
        memset(value, 0, bytes);
    }
    operation.finish();
}

void ScalarUnit::store(void* address, const void* value, uint32_t bytes, Store kind, const Origin& origin) {
    // A new epoch shows that the store comes after the fill of any line that the cache holds.
    if (kind == Store::kUncached) core_.actor.clock.tick();
    Operation operation(core_, origin);
    core_.has_touched_local |= core_.local.is_near(address);
    if (!begin_store(operation, {address, bytes}, kind, origin)) return;
    if (bytes <= sizeof(uint64_t)) {
        store_bits(address, load_bits(value, bytes), bytes);
    } else {
        memcpy(address, value, bytes);
    }
    end_store(operation, {address, bytes}, kind);
}

void ScalarUnit::before_load(const void* address, uint64_t bytes, const Origin& origin) {
    // For `*to = *from` on a struct, the compiler announces the store, then the load, and then does both.
    const bool is_copying = pending_store_ && !pending_load_ && pending_store_range_.bytes == bytes &&
                            pending_store_->may_copy_from(address);
    if (!is_copying) {
        settle();
        core_.checkpoint();
        if (core_.polls.note_repeat({address, bytes}, origin)) return;
    }
    pending_load_.emplace(core_, origin);
    if (!begin_load(*pending_load_, {address, bytes}, Load::kCached, origin)) core_.trap();
    if (!is_copying && pending_load_->old_values.empty()) pending_load_.reset();
}

void ScalarUnit::before_store(void* address, uint64_t bytes, const Origin& origin) {
    settle();
    core_.checkpoint();
    pending_store_.emplace(core_, origin);
    pending_store_range_ = {address, bytes};
    if (!begin_store(*pending_store_, pending_store_range_, Store::kCached, origin)) core_.trap();
}

void ScalarUnit::settle_pending() {
    if (pending_load_) pending_load_->finish();
    if (pending_store_) end_store(*pending_store_, pending_store_range_, Store::kCached);
    pending_load_.reset();
    pending_store_.reset();
}

void ScalarUnit::reset() {
    settle();
    cache.end_block();
    for (Ref<Access>& access : recent_) access = nullptr;
}

}  // namespace devval_sim
