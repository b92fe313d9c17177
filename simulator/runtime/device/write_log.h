// `--estimate`: which write to global memory a read depends on. All PEs share one log.
//
// The writes that start at one address are counted, and a read waits in the model until that count is what it
// was here. The simulator lets a writer run far ahead of its reader, so for short writes the log also keeps
// recent values. The read then waits only for the write that it needed, and not for those that followed.
// Nor does it wait for writes of a later loop, since the model runs one loop after the other.
#pragma once

#include "base/arena.h"
#include "base/elements.h"
#include "device/task.h"
#include "device/trace_format.h"

namespace devval_sim::trace {

// A write of at most this much may be a flag.
constexpr uint64_t kShortBytes = 64;

// Every call needs the world's lock.
class WriteLog {
  public:
    // Whether a write has started at this address before.
    bool knows(const void* address) const;

    // Call before memory changes. Returns the write's number among those at its address.
    uint64_t begin_write(const void* address, uint64_t bytes, const StreamStep& step);
    // Call once it has changed. Returns whether the write is known to have changed nothing.
    bool end_write(const void* address, uint64_t number);

    // The counters that a read waits for. With an `expectation`, it is a wait that this value has ended.
    std::vector<Counter> sources_of(const void* address, uint64_t bytes, const Expectation* expectation,
                                    int64_t loop) const;

  private:
    // The first 8 bytes or fewer.
    struct Change {
        uint64_t before;
        uint64_t after;
        bool is_complete;
    };
    struct Place {
        uint64_t bytes = 0;  // Of the last write; 0 once a longer write has covered its start.
        uint64_t writes = 0;
        uint64_t batch = 0;
        int pe = 0;
        SharedVector<Change> changes;                 // Of the latest writes, if they were short.
        SharedMap<int64_t, uint64_t> writes_by_loop;  // Of the latest loops.
    };

    static uint64_t needed_write(const Place& place, const void* address, uint64_t bytes,
                                 const Expectation* expectation);

    SharedMap<uint64_t, Place> places_;  // By key.
};

}  // namespace devval_sim::trace
