// For each range of an allocation, the accesses with which a later one could race.
#pragma once

#include <algorithm>

#include "check/access.h"

namespace devval_sim {

struct Span {
    uint64_t end;
    Ref<Access> write;
    // Since that write: reads and atomics, and unordered writes of the same bytes. One of each to a lane.
    SharedVector<Ref<Access>> others;
    bool flag = false;
    bool forgotten = false;

    bool has_value() const {
        if (forgotten) return false;
        return write ||
               std::any_of(others.begin(), others.end(), [](const auto& other) { return other->writes(); });
    }
};

class Shadow {
  public:
    // Calls `visitor(begin, end, span)` for the recorded parts of a range, cut to the range.
    template <typename Visitor>
    void look(uint64_t begin, uint64_t end, Visitor visitor) {
        for (auto entry = first_after(begin); entry != spans_.end() && entry->first < end; ++entry) {
            visitor(std::max(begin, entry->first), std::min(end, entry->second.end), entry->second);
        }
    }

    // Calls `editor(begin, end, span)` for spans that cover exactly the range, then joins equal neighbours.
    template <typename Editor>
    void edit(uint64_t begin, uint64_t end, Editor editor) {
        const auto first = cover(begin, end);
        for (auto entry = first; entry != spans_.end() && entry->first < end; ++entry) {
            editor(entry->first, entry->second.end, entry->second);
        }
        coalesce(first, end);
    }

    void clear() { spans_.clear(); }

  private:
    using Spans = SharedMap<uint64_t, Span>;

    Spans::iterator first_after(uint64_t offset);
    Spans::iterator cover(uint64_t begin, uint64_t end);
    void coalesce(Spans::iterator first, uint64_t end);

    Spans spans_;
};

}  // namespace devval_sim
