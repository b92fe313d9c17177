#include "check/checker.h"

#include <cstring>

#include "base/system.h"
#include "check/deferred_findings.h"
#include "check/explain/races.h"
#include "check/explain/scalar_faults.h"
#include "check/flags/counters.h"
#include "check/flags/limits.h"
#include "check/flags/suspects.h"
#include "check/flags/waits.h"
#include "check/scalar_cache.h"

namespace devval_sim {
namespace {

using Cell = Shadow<Access>::Cell;

// How far back to look for the conflict that a part continues.
constexpr int kConflictsToJoin = 64;

void check_ordered_pair(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& whole,
                        const Interval& part, Actor& actor, const Clock& clock) {
    if (earlier->line) check_flushed(earlier, later, whole.part(part), clock);
    if (whole.allocation->space == Space::kLocal && earlier->writes() && earlier->stamp.lane == 0 &&
        earlier->stamp.epoch >= later->unfenced_from) {
        report_unfenced_store(earlier, later, whole.part(part));
    }
    if (whole.allocation->space == Space::kLocal || earlier->stamp.same_actor(later->stamp)) return;
    for (const KnownCount& count : actor.counts)
        note_reliance(count, earlier, later, whole.part(part), clock);
}

// A read that follows either of two writes of the same bytes gets the right value.
bool follows_a_repeated_write(const Cell& cell, const Clock& clock) {
    return std::any_of(cell.others.begin(), cell.others.end(), [&](const Ref<Access>& other) {
        return other->kind == AccessKind::kWrite && other->is_before(clock);
    });
}

// Returns the part of the row that has writes which the read may be polling for.
Interval check_row(const Bytes& row, const Reading& reading) {
    const Ref<Access>& read = reading.access;
    const bool is_local = row.allocation->space == Space::kLocal;
    Conflicts conflicts;
    const auto check = [&](const Cell& cell, const Ref<Access>& write, const Interval& part,
                           bool is_ordered) {
        const bool is_last = write == cell.write;
        if (write->kind == AccessKind::kWrite && !is_last) return;
        if (is_ordered) {
            check_ordered_pair(write, read, row, part, reading.actor, reading.clock);
        } else {
            conflicts.add(write, part, is_last && follows_a_repeated_write(cell, reading.clock));
        }
    };
    row.allocation->shadow.read(row.interval(), read, reading.clock, check);

    // An atomic read conflicts with no atomic of its type, but may be waiting for one.
    Interval concurrent = read->is_atomic() ? row.interval() : Interval();
    for (const auto& [write, part, is_harmless, hash] : conflicts.all) {
        concurrent = concurrent.hull(part);
        if (is_local) {
            report_race(write, read, row.part(part), is_harmless);
        } else {
            suspect_race(write, read, row.part(part), write->changed, is_harmless);
        }
    }
    return concurrent;
}

}  // namespace

void Conflicts::add(const Ref<Access>& other, const Interval& bytes, bool is_harmless) {
    for (auto known = all.rbegin(); known != all.rend() && known - all.rbegin() < kConflictsToJoin; ++known) {
        if (known->other != other || known->is_harmless != is_harmless) continue;
        if (known->bytes.end != bytes.begin) break;
        known->bytes.end = bytes.end;
        return;
    }
    all.push_back({other, bytes, is_harmless});
}

void track_read(const Rows& rows, const Reading& reading) {
    if (rows.extent.allocation->space == Space::kLocal)
        return rows.for_each([&](const Bytes& row) { check_row(row, reading); });

    if (reading.polls) reading.polls->begin_read(rows, reading);
    ReadView view(reading);
    rows.for_each([&](const Bytes& row) { classify_read(row, check_row(row, reading), reading, view); });
    if (reading.polls) reading.polls->end_read(rows, reading, view);
}

Writing::Writing(const Bytes& bytes, const Ref<Access>& access, Actor& writer, const Clock& clock,
                 bool is_in_budget)
    : bytes_(bytes), access_(access) {
    const auto check = [&](const Cell&, const Ref<Access>& other, const Interval& part, bool is_ordered) {
        is_ordered ? check_ordered_pair(other, access, bytes, part, writer, clock)
                   : conflicts_.add(other, part);
    };
    bytes.allocation->shadow.compare(bytes.interval(), *access, clock, check);
    for (auto& conflict : conflicts_.all) {
        if (conflict.other->kind == AccessKind::kWrite)
            conflict.hash_before = hash_bytes(bytes.part(conflict.bytes).address(), conflict.bytes.length());
    }
    if (access->stamp.lane == 0) memcpy(before_, bytes.address(), std::min(bytes.length, kComparedBytes));
    if (bytes.allocation->space == Space::kLocal) return;
    if (!access->cached) check_uncached_write(bytes, access, clock);
    versions_.keep_old_bytes(bytes, access, writer, is_in_budget);
}

bool Writing::is_unchanged_so_far() const {
    return memcmp(before_, bytes_.address(), std::min(bytes_.length, kComparedBytes)) == 0;
}

void Writing::finish(const Clock& clock, bool has_changed_memory) {
    const bool is_gm = bytes_.allocation->space != Space::kLocal;
    if (is_gm) versions_.record(bytes_, access_, clock, has_changed_memory);
    const std::vector<Interval> repeated = report_conflicts(has_changed_memory);
    bytes_.allocation->shadow.write(bytes_.interval(), access_, clock, [&](uint64_t offset) {
        return std::any_of(repeated.begin(), repeated.end(),
                           [&](const Interval& part) { return part.contains(offset); });
    });
    if (is_gm && has_changed_memory) note_flags_written(bytes_, access_, clock);
}

std::vector<Interval> Writing::report_conflicts(bool has_changed_memory) {
    std::vector<Interval> repeated;
    for (const auto& conflict : conflicts_.all) {
        const Ref<Access>& other = conflict.other;
        const Bytes part = bytes_.part(conflict.bytes);
        if (!other->writes()) {
            if (part.allocation->space == Space::kLocal) {
                report_race(other, access_, part);
            } else {
                suspect_race(other, access_, part, versions_.changed());
            }
            continue;
        }
        const bool is_repeat = has_changed_memory && other->kind == AccessKind::kWrite &&
                               access_->kind == AccessKind::kWrite &&
                               hash_bytes(part.address(), part.length) == conflict.hash_before;
        if (is_repeat) repeated.push_back(conflict.bytes);
        const bool may_be_flag = part.allocation->space != Space::kLocal &&
                                 part.length <= limits::kFlagBytes &&
                                 (is_repeat || other->signal || access_->signal);
        if (!may_be_flag) {
            report_race(other, access_, part, is_repeat);
            continue;
        }
        // The bytes may turn out to be a flag, whose waiter decides how bad this is.
        defer_finding([other, access = access_, part, is_repeat] {
            report_race(other, access, part, is_repeat && !confuses_a_waiter(*other, *access, part));
        });
    }
    return repeated;
}

void track_free(const Ref<Allocation>& allocation, const Ref<Access>& access, const Clock& clock) {
    // Deferred findings name this allocation's waiters, which the free forgets.
    decide_deferred_findings();
    const auto check = [&](const Cell&, const Ref<Access>& other, const Interval& part, bool is_ordered) {
        // A transfer that no quiet completed has been reported where it matters.
        if (!is_ordered && other->stamp.epoch != kInFlight)
            report_race(other, access, Bytes{allocation}.part(part));
    };
    allocation->shadow.compare({0, allocation->bytes}, *access, clock, check);
    allocation->freed = access;
    allocation->shadow.clear();
    allocation->flags.history.clear();
    allocation->flags.awaited.clear();
}

void decide_finished_findings() {
    decide_finished_races();
    age_deferred_findings();
}

void decide_all_findings() {
    decide_suspected_races();
    decide_deferred_findings();
}

}  // namespace devval_sim
