#include "device/write_log.h"

#include <cstring>

#include "device/trace_file.h"
#include "world/world.h"

namespace devval_sim::trace {
namespace {

// How far a writer may be ahead of its reader, within one batch of the writer's and from one to the next.
constexpr size_t kMaxChanges = 4096;
constexpr size_t kChangesKeptFromBatch = 8;
constexpr size_t kMaxLoops = 256;

uint64_t first_bytes(const void* address, uint64_t bytes) {
    uint64_t bits = 0;
    memcpy(&bits, address, std::min<uint64_t>(bytes, sizeof(bits)));
    return bits;
}

}  // namespace

bool WriteLog::knows(const void* address) const { return places_.count(key_of(address)) > 0; }

uint64_t WriteLog::begin_write(const void* address, uint64_t bytes, const StreamStep& step) {
    const uint64_t key = key_of(address);
    auto entry = places_.try_emplace(key).first;
    Place& place = entry->second;
    while (++entry != places_.end() && entry->first < key + bytes) entry->second.bytes = 0;

    SharedVector<Change>& changes = place.changes;
    const auto keep = [&](size_t count) {
        if (changes.size() > count) changes.erase(changes.begin(), changes.end() - count);
    };
    if (bytes != place.bytes) keep(0);
    if (place.pe == my_pe && place.batch != step.batch) keep(kChangesKeptFromBatch);
    if (changes.size() == kMaxChanges) keep(kMaxChanges / 2);
    if (bytes <= kShortBytes) changes.push_back({first_bytes(address, bytes), 0, false});
    place.bytes = bytes;
    place.batch = step.batch;
    place.pe = my_pe;
    if (step.loop_of_case() != kNoLoop) ++place.writes_by_loop[step.loop_of_case()];
    if (place.writes_by_loop.size() > kMaxLoops) place.writes_by_loop.erase(place.writes_by_loop.begin());
    return ++place.writes;
}

bool WriteLog::end_write(const void* address, uint64_t number) {
    Place& place = places_.find(key_of(address))->second;
    const uint64_t later_writes = place.writes - number;
    if (later_writes >= place.changes.size()) return false;
    Change& change = place.changes[place.changes.size() - 1 - later_writes];
    change.after = first_bytes(address, place.bytes);
    change.is_complete = true;
    return change.after == change.before;
}

std::vector<Counter> WriteLog::sources_of(const void* address, uint64_t bytes, const Expectation* expectation,
                                          int64_t loop) const {
    std::vector<Counter> sources;
    const uint64_t key = key_of(address);
    auto entry = places_.upper_bound(key);
    // Go back to the last write that starts at the address or before it.
    while (entry != places_.begin() && (--entry)->second.bytes == 0) continue;
    for (; entry != places_.end() && entry->first < key + bytes; ++entry) {
        const auto& [start, place] = *entry;
        if (place.bytes == 0 || start + place.bytes <= key) continue;
        const uint64_t offset = start - key;
        const uint64_t count = start < key
                                   ? place.writes
                                   : needed_write(place, static_cast<const char*>(address) + offset,
                                                  bytes - offset, offset == 0 ? expectation : nullptr);
        uint64_t in_time = place.writes;
        for (auto later = place.writes_by_loop.upper_bound(loop); later != place.writes_by_loop.end();
             ++later)
            in_time -= later->second;
        if (count > 0 && in_time > 0) sources.push_back({start, std::min(count, in_time), 0});
    }
    return sources;
}

uint64_t WriteLog::needed_write(const Place& place, const void* address, uint64_t bytes,
                                const Expectation* expectation) {
    const uint64_t width = std::min(bytes, place.bytes);
    if (expectation && width < bytes) return place.writes;
    const uint64_t seen = first_bytes(address, width);
    const auto is_accepted = [&](uint64_t bits) {
        const uint64_t value = first_bytes(&bits, width);
        return expectation ? expectation->met_by(value) : value == seen;
    };
    // The checker may have given the read an older value than the latest.
    auto change = place.changes.rbegin();
    const auto end = place.changes.rend();
    while (change != end && change->is_complete && !is_accepted(change->after)) ++change;
    if (change == end) return place.writes;
    while (expectation && change != end && is_accepted(change->before)) ++change;
    return place.writes - (change - place.changes.rbegin());
}

}  // namespace devval_sim::trace
