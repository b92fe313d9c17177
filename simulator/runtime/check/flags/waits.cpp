#include "check/flags/waits.h"

#include <optional>

#include "check/explain/races.h"
#include "check/explain/signals.h"
#include "check/explain/stale_waits.h"
#include "check/flags/counters.h"
#include "check/flags/limits.h"
#include "check/scalar_cache.h"
#include "undefined/uses.h"

namespace devval_sim {
namespace {

bool on_different_streams(const Access& left, const Access& right) {
    return left.stamp.pe == right.stamp.pe && left.task && right.task &&
           left.task->stream != right.task->stream;
}

// Counts from two streams look alike, so a waiter may take the other stream's for its own.
void check_shared_counter(const Bytes& flag, const Ref<Access>& first_wait, const Ref<Access>& wait) {
    const WordHistory history(flag);
    for (size_t second = 0; second < history.entries.size(); ++second) {
        const Ref<Access>& add = history.entries[second].write();
        for (size_t first = 0; first < second && add->signal && add->is_atomic(); ++first) {
            const Ref<Access>& other = history.entries[first].write();
            if (on_different_streams(*other, *add) && !other->is_before(add->released))
                return report_shared_counter(flag, first_wait, wait, other, add);
        }
    }
}

// How many entries there are up to the earliest write since which the word has met the expectation. No value
// can be seen from before a write that `clock` covers.
size_t count_until_met(const WordHistory& history, const Expectation& expectation, const Clock& clock) {
    size_t count = history.entries.size();
    while (count > 0 && expectation.met_by(history.value_before(count - 1)) &&
           !history.entries[count - 1].write()->is_before(clock, history.word.interval())) {
        --count;
    }
    return count;
}

// Acquires the last of `count` entries, and the earlier ones that atomics built on.
void acquire_entries(const WordHistory& history, size_t count, const Access& wait, Actor& waiter) {
    for (size_t index = count; index-- > 0;) {
        Version& version = *history.entries[index].version;
        const uint64_t offset = std::max<uint64_t>(history.word.offset, version.bytes.begin);
        if (version.write->line) note_store_seen(version.write, history.word, wait, wait.stamp, waiter.clock);
        version.acquire(offset, waiter, waiter.clock, wait.stamp);
        if (!version.write->is_atomic()) return;
    }
    acquire_base(history.before, history.word, wait, waiter.clock);
}

// The least count with which a wait for a rising counter passes; none for a wait of another sort.
std::optional<uint64_t> least_count(const Expectation& expectation) {
    if (expectation.comparison == ACLSHMEM_CMP_GE || expectation.comparison == ACLSHMEM_CMP_EQ)
        return expectation.value;
    const bool is_above =
        expectation.comparison == ACLSHMEM_CMP_GT || expectation.comparison == ACLSHMEM_CMP_NE;
    const uint64_t next = expectation.value + 1;
    return is_above && expectation.met_by(next) ? std::optional(next) : std::nullopt;
}

void check_undone_waits(const Bytes& flag, AwaitedFlag& awaited, const Ref<Access>& write, uint64_t value,
                        const Clock& clock) {
    const auto is_undone = [&](const AwaitedFlag::Passed& passed) {
        if (passed.expectation.met_by(value)) return false;
        if (clock.covers(passed.wait->stamp)) return true;
        if (passed.expectation.comparison == ACLSHMEM_CMP_EQ) {
            report_missed(flag, passed.expectation, passed.wait, write, value, true);
        } else if (wraps(passed.expectation.element, passed.expectation.value, value)) {
            report_wrap(flag, passed.wait,
                        wait_outcome(passed.expectation, "would hang if it came after", value), write);
        } else {
            report_race(passed.wait, write, flag);
        }
        return true;
    };
    auto& passed = awaited.passed;
    passed.erase(std::remove_if(passed.begin(), passed.end(), is_undone), passed.end());
}

void count_later_write(AwaitedFlag& awaited, const Ref<Access>& write, uint64_t value, const Clock& clock) {
    if (!write->adds) return awaited.counted.clear();
    for (const Ref<CountedWait>& wait : awaited.counted) note_later_add(*wait, write, value, clock);
}

}  // namespace

void begin_wait(const Bytes& flag, const Ref<Access>& wait, const Clock& clock) {
    FlagState& flags = flag.allocation->flags;
    AwaitedFlag& awaited = flags.awaited[flag.offset];
    if (!awaited.waiter || awaited.bytes != flag.length) flags.mark(flag.interval(), Role::kFlag);
    check_flag_initialised(flag, wait, clock);
    if (awaited.waiter && on_different_streams(*awaited.waiter, *wait) && !awaited.waiter->is_before(clock))
        check_shared_counter(flag, awaited.waiter, wait);
    awaited.bytes = flag.length;
    awaited.waiter = wait;
}

AcquiredSignal finish_wait(const Bytes& flag, const Expectation& expectation, const Ref<Access>& wait,
                           Actor& waiter, bool relies) {
    const WordHistory history(flag);
    const size_t count = count_until_met(history, expectation, waiter.clock);
    const Ref<Access>& signal = count > 0 ? history.entries[count - 1].write() : history.before.base;
    const uint64_t value = history.value_before(count);
    const uint64_t value_before = history.value_before(count > 0 ? count - 1 : 0);
    std::optional<uint64_t> needed;
    if (signal && signal->adds)
        needed = falls(expectation.element, value_before, value) ? value : least_count(expectation);
    const Clock known_before = needed ? waiter.clock : Clock();
    acquire_entries(history, count, *wait, waiter);
    if (needed)
        note_counted_wait(history, expectation.element, *needed, wait, waiter, known_before, waiter.clock, 0);
    if (signal) {
        note_signal_taken({flag, *signal, value_before, value}, &expectation, *wait, waiter);
    }

    const bool counts_up =
        expectation.comparison == ACLSHMEM_CMP_GT || expectation.comparison == ACLSHMEM_CMP_GE;
    if (counts_up && wraps(expectation.element, value, expectation.value))
        report_wrap(flag, wait, wait_outcome(expectation, "passes wrongly on the older", value), signal);
    bool is_repeated = false;
    if (relies) {
        auto& passed = flag.allocation->flags.awaited[flag.offset].passed;
        const auto is_superseded = [&](const AwaitedFlag::Passed& earlier) {
            if (!earlier.wait->stamp.same_actor(wait->stamp)) return false;
            is_repeated = earlier.wait->location == wait->location && earlier.wait->task == wait->task &&
                          earlier.expectation.value == expectation.value;
            return true;
        };
        passed.erase(std::remove_if(passed.begin(), passed.end(), is_superseded), passed.end());
        passed.push_back({wait, expectation});
    }
    // A kernel that repeats a wait which has passed may be looping until the call returns a later value.
    return {signal.get(), is_repeated ? history.value() : value};
}

void note_flags_written(const Bytes& bytes, const Ref<Access>& write, const Clock& clock) {
    auto& awaited = bytes.allocation->flags.awaited;
    for (auto entry = awaited.lower_bound(std::max<int64_t>(bytes.offset - 7, 0));
         entry != awaited.end() && entry->first < bytes.end(); ++entry) {
        const Bytes flag = bytes.part(entry->first, entry->first + entry->second.bytes);
        if (flag.interval().overlap(bytes.interval()).empty()) continue;
        const uint64_t value = load_bits(flag.address(), flag.length);
        check_undone_waits(flag, entry->second, write, value, clock);
        count_later_write(entry->second, write, value, clock);
    }
}

bool confuses_a_waiter(const Access& first, const Access& second, const Bytes& bytes) {
    if (first.stamp.pe == second.stamp.pe) return second.signal && first.task != second.task;
    const bool is_taken = !first.witnesses.empty() || !second.witnesses.empty();
    return is_taken && bytes.allocation->is_flag(bytes.offset);
}

bool explain_stuck_wait(const Bytes& flag, const Expectation& expectation, const Ref<Access>& wait,
                        Actor& waiter) {
    const WordHistory history(flag);
    if (expectation.is_ordering() && wraps(expectation.element, expectation.value, history.value())) {
        report_wrap(flag, wait, wait_outcome(expectation, "blocks on the newer", history.value()),
                    last_writer(flag));
    }
    if (expectation.comparison != ACLSHMEM_CMP_EQ) return false;
    for (size_t next = history.entries.size(); next-- > 1;) {
        const WordHistory::Entry& wanted = history.entries[next - 1];
        const WordHistory::Entry& overwrite = history.entries[next];
        if (!expectation.met_by(wanted.value)) continue;
        // The value of an earlier round was not meant for this wait.
        const bool was_taken =
            wanted.version->is_seen && wanted.write()->is_before(waiter.clock, flag.interval());
        if (wanted.write()->core < 0 || was_taken) return false;
        report_missed(flag, expectation, wait, overwrite.write(), overwrite.value, false);
        if (overwrite.write()->is_before(waiter.clock, flag.interval())) return false;
        acquire_entries(history, next, *wait, waiter);
        return true;
    }
    return false;
}

void explain_stuck_poll(const Bytes& flags, const Ref<Access>& poll) {
    const uint64_t width = flags.length <= sizeof(uint64_t) ? flags.length : sizeof(uint32_t);
    if (flags.length > limits::kWholeBlockBytes) return;
    for (uint64_t offset = flags.offset; offset + width <= flags.end(); offset += width) {
        const WordHistory history(flags.part(offset, offset + width));
        // A step from the garbage of a word that nothing had written is no wrap.
        for (size_t index = history.before.base ? 0 : 1; index < history.entries.size(); ++index) {
            const WordHistory::Entry& step = history.entries[index];
            if (step.write()->core >= 0 && wraps_either_way(width, history.value_before(index), step.value))
                report_wrap(history.word, poll, "then polls it for ever", step.write());
        }
    }
}

}  // namespace devval_sim
