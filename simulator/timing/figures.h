// What the model has found, summed over cores and launches, and written as JSON for
// simulator/timing/model.py.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "parameters.h"

namespace devval_sim::timing {

// The time that intervals cover, which are added in the order of their starts and may overlap.
struct Coverage {
    void add(Time start, Time end) {
        total += std::max(end - std::max(start, until), 0.0);
        until = std::max(until, end);
    }

    Time total = 0;
    Time until = 0;
};

// As msprof names it; null for a pipe that this kind of core lacks.
const char* name_of_lane(CoreKind kind, int lane);

// Of one launch, or the sums over several.
struct Figures {
    struct Lane {
        Time busy = 0;     // The mean over the cores of its kind.
        Time busiest = 0;  // On the one core on which it was busiest.
        uint64_t bytes = 0;
    };
    struct Span {
        uint64_t count = 0;
        Time total = 0;
    };

    void add(const Figures& other);

    uint64_t launches = 0;
    Time duration = 0;
    Time launch = 0;
    Time peer_wait = 0;
    // These two are the largest, not sums.
    uint32_t blocks = 0;
    uint64_t ub_bytes = 0;
    std::map<std::string, Lane> lanes;
    std::map<uint64_t, Span> spans;
};

struct Summary {
    // One PE's work in one loop of one world.
    struct Loop {
        int pe;
        int64_t loop;
        Time duration;
    };

    void print() const;

    // Names are JSON strings. A kernel is listed by PE, name and loop, in the order in which they first end.
    using Key = std::tuple<int, std::string, int64_t>;
    std::map<Key, size_t> places;
    std::vector<std::pair<Key, Figures>> kernels;
    std::vector<Loop> loops;
    std::map<std::string, uint64_t> untimed;
    uint64_t unfinished = 0;
    uint64_t bars_left_out = 0;

    Figures& kernel(const Key& key);
};

}  // namespace devval_sim::timing
