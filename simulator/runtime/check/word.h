// The recent history of a word that is, or may turn out to be, a flag.
#pragma once

#include "check/access.h"

namespace devval_sim {

struct Word {
    struct Entry {
        uint64_t value;  // After the write.
        Ref<Access> write;
        bool seen;  // A wait or poll has taken it.
    };
    // A wait that has passed. A later write must not undo its condition unless it is ordered after it.
    struct Passed {
        Ref<Access> wait;
        Expectation expectation;
    };

    uint32_t bytes = 4;
    uint64_t oldest_value = 0;  // Before the first entry.
    bool oldest_is_known = true;
    bool initialised = true;  // It had a value before the first entry.
    uint32_t times_hidden = 0;
    SharedVector<Entry> entries;
    // What the dropped entries released, back to the last that was no atomic.
    Clock dropped;
    SharedVector<Passed> passed;
    Ref<Access> waiter;  // The latest to begin a wait.
    // Two launches of one PE that nothing orders, and that both changed the word.
    Ref<Access> rivals[2];

    uint64_t value_before(size_t index) const { return index ? entries[index - 1].value : oldest_value; }
    uint64_t value() const { return value_before(entries.size()); }

    // How many entries there are up to the earliest write since which the word has met the expectation. No
    // value can be seen from before a write that `clock` covers.
    size_t count_until_met(const Expectation& expectation, const Clock& clock) const;
    void append(uint64_t value, const Ref<Access>& write, bool is_flag);
    // Makes `clock` know the entry, and the earlier ones that an atomic built on.
    void acquire(size_t index, Clock& clock, const Stamp& witness);

  private:
    void drop(size_t index);
};

}  // namespace devval_sim
