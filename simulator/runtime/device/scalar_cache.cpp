#include "device/scalar_cache.h"

#include "base/settings.h"
#include "check/explain/scalar_faults.h"
#include "check/flags/limits.h"
#include "device/core.h"

namespace devval_sim {

bool ScalarCache::tracks(const void* address) {
    return settings.checked && addresses.space_of(address) != Space::kNone;
}

const char* ScalarCache::start_of_line(const void* address) {
    return static_cast<const char*>(address) - reinterpret_cast<uintptr_t>(address) % cache_line_size();
}

ScalarCache::Line& ScalarCache::hold(const void* address, const Origin& origin) {
    const char* start = start_of_line(address);
    if (last_used_ != lines_.end() && last_used_->first == start) return last_used_->second;
    const auto [line, is_new] = lines_.try_emplace(start);
    if (is_new) line->second = {{core_.actor.clock, origin}, std::vector<Byte>(cache_line_size())};
    last_used_ = line;
    return line->second;
}

bool ScalarCache::begin_load(const Range& range, const Origin& origin) {
    bool is_hit = true;
    for_each_line(range, [&](const Range& part) {
        Line& line = hold(part.address, origin);
        const Byte* first = bytes_of(line, part.address);
        is_hit &= std::all_of(first, first + part.bytes, [](const Byte& byte) {
            return byte.loads > 0 && byte.loads < limits::kHitsBeforeEviction;
        });
        if (line.fill.clock.is_same_moment(core_.actor.clock)) return;
        const Bytes bytes = bytes_near(part.address, part.bytes);
        if (bytes.allocation) check_hit(bytes, core_.actor, origin, line.fill);
    });
    return is_hit;
}

void ScalarCache::end_load(const Range& range, const Ref<Access>& access, bool has_acquired,
                           const Origin& origin) {
    for_each_line(range, [&](const Range& part) {
        Line& line = hold(part.address, origin);
        const auto* values = static_cast<const uint8_t*>(part.address);
        Byte* bytes = bytes_of(line, part.address);
        bool ends_spin = false;
        for (uint64_t index = 0; index < part.bytes; ++index) {
            Byte& byte = bytes[index];
            const bool is_evicted = byte.loads == limits::kHitsBeforeEviction;
            ends_spin |= is_evicted && !byte.is_stored && byte.value != values[index];
            byte.loads += !is_evicted;
            byte.value = values[index];
        }
        if (ends_spin) report_spin_on_line(bytes_near(part.address, part.bytes), access);
        // A line is filled whole. If a load finds a flag raised, the fill came after that.
        if (has_acquired) line.fill.clock = core_.actor.clock;
    });
}

Ref<Access> ScalarCache::begin_store(const Range& range, const Origin& origin) {
    return hold(range.address, origin).store;
}

void ScalarCache::end_store(const Range& range, const Ref<Access>& access) {
    Line& line = last_used_->second;
    if (!access->line) access->line = line.store ? line.store->line : Ref<DirtyLine>::make();
    if (!line.store) access->line->clock = core_.actor.clock;
    access->line->last_store = access->stamp.epoch;
    line.store = access;
    line.stored = range;
    std::fill_n(bytes_of(line, range.address), range.bytes, Byte{true});
}

void ScalarCache::note_uncached_store(const Range& range, const Ref<Access>& access) {
    const auto write_back = unfinished_.find(start_of_line(range.address));
    // A core that has heard from another since the flush is taken to have waited long enough.
    if (write_back != unfinished_.end() && write_back->second.clock.shares_knowledge_with(core_.actor.clock))
        report_unfinished_write_back(write_back->second.store,
                                     {access, bytes_near(range.address, range.bytes)});
}

void ScalarCache::preload(const void* address, const Origin& origin) {
    if (tracks(address)) hold(address, origin);
}

void ScalarCache::flush(const void* address) {
    if (core_.trace) core_.trace->flush(address);
    if (lines_.empty()) return;
    if (!address) return drop_all(false);
    const auto line = lines_.find(start_of_line(address));
    if (line == lines_.end()) return;
    if (line->second.store) core_.write_budget.refund_store(line->second.store->location);
    drop(line, core_.actor.clock.stamp().epoch);
}

void ScalarCache::flush_with_store(const Range& range) {
    for_each_line(range, [&](const Range& part) {
        const auto line = lines_.find(start_of_line(part.address));
        if (line != lines_.end() && line->second.store) drop(line, line->second.store->stamp.epoch);
    });
}

void ScalarCache::end_block() {
    drop_all(true);
    finish_write_backs();
}

void ScalarCache::write_back(const char* start, const Line& line, uint32_t epoch, bool is_end_of_block) {
    if (!line.store) return;
    const Side store{line.store, bytes_near(line.stored.address, line.stored.bytes)};
    // The memory may have been freed under the kernel, which has been reported.
    if (store.bytes.allocation) {
        const int64_t offset = start - store.bytes.allocation->base;
        const auto is_stored = [](const Byte& byte) { return byte.is_stored; };
        const auto first = line.bytes.begin();
        for (auto end = first; end != line.bytes.end();) {
            const auto begin = std::find_if_not(end, line.bytes.end(), is_stored);
            end = std::find_if(begin, line.bytes.end(), is_stored);
            if (begin != end)
                check_carried_bytes(store.bytes.part(offset + (begin - first), offset + (end - first)), store,
                                    line.fill);
        }
        const ObjectBuild* object = core_.info.kernel.object;
        if (is_end_of_block && object && !object->flushes_at_end) report_dropped_store(store);
        if (!is_end_of_block) unfinished_[start] = {store, core_.actor.clock};
    }
    note_write_back(*line.store, epoch, core_.actor.clock, is_end_of_block);
    // A new epoch shows that the core's later waits come after the write-back.
    if (!line.store->line->clock.empty()) core_.actor.clock.tick();
}

void ScalarCache::drop(Lines::iterator line, uint32_t epoch) {
    write_back(line->first, line->second, epoch, false);
    lines_.erase(line);
    last_used_ = lines_.end();
}

void ScalarCache::drop_all(bool is_end_of_block) {
    for (const auto& [start, line] : lines_)
        write_back(start, line, core_.actor.clock.stamp().epoch, is_end_of_block);
    lines_.clear();
    last_used_ = lines_.end();
}

}  // namespace devval_sim
