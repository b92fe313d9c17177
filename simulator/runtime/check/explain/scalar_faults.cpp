#include "check/explain/scalar_faults.h"

#include "base/system.h"
#include "check/explain/races.h"
#include "check/scalar_cache.h"

namespace devval_sim {
namespace {

// Tells apart the data races that these faults are reported as. Plain races have lower numbers.
enum CacheFault : uint64_t { kUnflushed = 16, kStaleLoad, kUnflushedSignal, kDropped };

// The call that brought a line into the cache through which `user` goes.
Side fill_side(const Access& user, const Origin& fill) {
    Ref<Access> access = unlinked(user);
    access->location = source_location_of(fill);
    return {access, {}, text("%s brings the line into the cache", access->location->what.c_str())};
}

// As in "A writes X and B writes Y. Both lie in the 64-byte cache line at Z".
std::string describe_neighbours(const Side& first, const Side& second) {
    const uint64_t line = cache_line_size();
    const int64_t into_line = reinterpret_cast<uintptr_t>(first.bytes.address()) % line;
    const Bytes start{first.bytes.allocation, first.bytes.offset - into_line, line};
    return text("%s writes %s and %s writes %s. Both lie in the %lu-byte cache line at %s",
                first.access->describe().c_str(), first.bytes.describe().c_str(),
                second.access->describe().c_str(), second.bytes.describe().c_str(), line,
                start.describe_address().c_str());
}

std::string spacing_hint() {
    return text("keep each writer's words %lu bytes apart, from a %lu-byte boundary on", cache_line_size(),
                cache_line_size());
}

// `explain` adds to a finding that names the two writes and their line.
void raise_for_line(const Side& first, const Side& second, const std::function<void(Finding&)>& explain) {
    const auto [low, high] = std::minmax(first.access->location, second.access->location);
    raise({Kind::kSharedCacheLine, Severity::kError, low, high}, [&] {
        Finding finding{describe_neighbours(first, second),
                        {side_of(first.access, first.bytes), side_of(second.access, second.bytes)}};
        explain(finding);
        return finding;
    });
}

void raise_for_signal(const DirtyLine::Sighting& sighting, Severity severity, const char* consequence) {
    const Ref<Access>& store = sighting.store;
    const Ref<Access>& wait = sighting.wait;
    raise({Kind::kDataRace, severity, store->location, wait->location, kUnflushedSignal}, [&] {
        const Bytes flag = bytes_at(sighting.pe, sighting.address, sighting.length);
        return Finding{
            text("%s waits for what %s stores in %s, but that may stay in the writer's scalar cache "
                 "until %s",
                 wait->describe().c_str(), store->describe().c_str(),
                 flag.allocation ? flag.describe().c_str() : "a flag", consequence),
            {side_of(store, flag), side_of(wait, flag)},
            "call DataCacheCleanAndInvalid on the flag right after the store, or use "
            "aclshmemx_signal_op"};
    });
}

}  // namespace

void report_unflushed(const Ref<Access>& store, const Ref<Access>& later, const Bytes& bytes) {
    raise({Kind::kDataRace, Severity::kError, store->location, later->location, kUnflushed}, [&] {
        return Finding{
            text("%s %s %s, but %s may still be in that core's scalar cache%s", later->describe().c_str(),
                 verb_of(*later), bytes.describe().c_str(), store->describe().c_str(),
                 later->writes() ? ", and be written back over it" : ""),
            {side_of(store, bytes), side_of(later, bytes)},
            store->stamp.same_actor(later->stamp)
                ? "only plain loads and stores go through the cache: flush each line of the store with "
                  "DataCacheCleanAndInvalid first"
                : "flush each line of the store with DataCacheCleanAndInvalid, or all with aclshmem_quiet(), "
                  "before telling anyone of it; SyncAll and SHMEM's barriers flush nothing"};
    });
}

void report_stale_load(const Ref<Access>& write, const Ref<Access>& load, const Bytes& bytes,
                       const Origin& fill) {
    raise({Kind::kDataRace, Severity::kError, write->location, load->location, kStaleLoad}, [&] {
        const Side filler = fill_side(*load, fill);
        return Finding{
            text("%s reads %s and may get stale bytes: %s has written them, but the line has been in "
                 "the reader's scalar cache since %s",
                 load->describe().c_str(), bytes.describe().c_str(), write->describe().c_str(),
                 filler.access->describe().c_str()),
            {filler, side_of(write, bytes), side_of(load, bytes)},
            "call DataCacheCleanAndInvalid on the line after waiting for the write and before the "
            "load, or use ReadGmByPassDCache; SyncAll and SHMEM's barriers invalidate nothing"};
    });
}

void report_stale_poll(const Ref<Access>& write, const Ref<Access>& load, const Bytes& bytes) {
    raise({Kind::kDataRace, Severity::kError, write->location, load->location, kStaleLoad}, [&] {
        return Finding{
            text("%s rereads %s from that core's scalar cache, where it may never see what %s writes",
                 load->describe().c_str(), bytes.describe().c_str(), write->describe().c_str()),
            {side_of(write, bytes), side_of(load, bytes)},
            "call DataCacheCleanAndInvalid on the line before each load of the loop, or use "
            "ReadGmByPassDCache or a SHMEM wait; volatile does not bypass the cache"};
    });
}

void report_shared_line(const Side& earlier, const Side& later) {
    raise_for_line(earlier, later, [&](Finding& finding) {
        finding.message += ", which a scalar store writes back whole, so one may undo the other";
        finding.hint = spacing_hint();
        if (earlier.access->stamp.same_actor(later.access->stamp))
            finding.hint += ", or wait for the copy before the core first touches the line";
    });
}

void report_write_under_dirty_line(const Side& store, const Side& write) {
    raise_for_line(store, write, [](Finding& finding) {
        finding.message +=
            ", which may still be dirty in the first writer's scalar cache when the second write is "
            "made; written back whole, it then undoes the second";
        finding.hint = "flush the first store with DataCacheCleanAndInvalid before the second write, or " +
                       spacing_hint();
    });
}

void report_old_line(const Side& write, const Side& store, const Origin& fill) {
    raise_for_line(write, store, [&](Finding& finding) {
        const Side filler = fill_side(*store.access, fill);
        finding.message += text(
            ", which has been in the second writer's scalar cache since %s; that old copy is "
            "written back whole, and undoes the first write",
            filler.access->describe().c_str());
        finding.sides.insert(finding.sides.begin(), filler);
        finding.hint =
            "call DataCacheCleanAndInvalid on the line after waiting for the first write and before "
            "the store, or " +
            spacing_hint();
    });
}

void report_unfinished_write_back(const Side& store, const Side& write) {
    raise_for_line(store, write, [](Finding& finding) {
        finding.message += ", whose write-back the second may overtake, and then be undone by";
        finding.hint = "put DataSyncBarrier<MemDsbT::DDR>() between the flush and the write";
    });
}

void report_withheld_signal(const DirtyLine::Sighting& sighting) {
    raise_for_signal(sighting, Severity::kError,
                     "a flush that comes only after the wait has ended; on a card the two may hang");
}

void report_late_signal(const DirtyLine::Sighting& sighting) {
    raise_for_signal(sighting, Severity::kWarning, "its block ends, which delays the waiter");
}

void report_dropped_store(const Side& store) {
    raise({Kind::kDataRace, Severity::kError, store.access->location, nullptr, kDropped}, [&] {
        return Finding{
            text("%s writes %s, which is still in the scalar cache when the kernel ends. Its compiler flags "
                 "turn off the write-back at that point, so the store may be lost",
                 store.access->describe().c_str(), store.bytes.describe().c_str()),
            {side_of(store.access, store.bytes)},
            "call DataCacheCleanAndInvalid after the store, or build without --cce-no-dcache-flush"};
    });
}

void report_unfenced_store(const Ref<Access>& store, const Ref<Access>& later, const Bytes& bytes) {
    raise({Kind::kPipeSync, Severity::kError, store->location, later->location, 1}, [&] {
        const char* pipe = name_of(pipe_of(later->stamp));
        return Finding{
            text("%s %s %s after %s, but no event makes pipe %s wait for that store",
                 later->describe().c_str(), verb_of(*later), bytes.describe().c_str(),
                 store->describe().c_str(), pipe),
            {side_of(store, bytes), side_of(later, bytes)},
            text("put SetFlag and WaitFlag<HardEvent::S_%s> between them; the compiler does so only "
                 "for a tensor's SetValue, under --auto-sync on",
                 pipe)};
    });
}

}  // namespace devval_sim
