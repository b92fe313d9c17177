#include "check/shadow.h"

namespace devval_sim {

// The first span that ends after `offset`.
Shadow::Spans::iterator Shadow::first_after(uint64_t offset) {
    auto entry = spans_.upper_bound(offset);
    if (entry != spans_.begin() && std::prev(entry)->second.end > offset) --entry;
    return entry;
}

Shadow::Spans::iterator Shadow::cover(uint64_t begin, uint64_t end) {
    const auto split = [&](Spans::iterator entry, uint64_t offset) {
        const auto rest = spans_.emplace_hint(std::next(entry), offset, entry->second);
        entry->second.end = offset;
        return rest;
    };
    auto entry = first_after(begin);
    if (entry != spans_.end() && entry->first < begin) entry = split(entry, begin);
    auto first = entry;
    for (uint64_t position = begin; position < end; ++entry) {
        if (entry == spans_.end() || entry->first > position) {
            const uint64_t gap_end = entry == spans_.end() ? end : std::min(end, entry->first);
            entry = spans_.emplace_hint(entry, position, Span{gap_end, nullptr, {}});
        } else if (entry->second.end > end) {
            split(entry, end);
        }
        if (position == begin) first = entry;
        position = entry->second.end;
    }
    return first;
}

void Shadow::coalesce(Spans::iterator entry, uint64_t end) {
    if (entry == spans_.end()) return;
    if (entry != spans_.begin()) --entry;
    for (auto next = std::next(entry); next != spans_.end() && next->first <= end;) {
        Span& left = entry->second;
        const Span& right = next->second;
        if (left.end == next->first && left.write == right.write && left.flag == right.flag &&
            left.forgotten == right.forgotten && left.others == right.others) {
            left.end = right.end;
            next = spans_.erase(next);
        } else {
            entry = next++;
        }
    }
}

}  // namespace devval_sim
