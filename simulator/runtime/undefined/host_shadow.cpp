#include "undefined/host_shadow.h"

#include <cstring>

#include "device/core.h"
#include "host/session.h"
#include "undefined/uses.h"

namespace devval_sim {

void HostShadow::receive(const Range& destination, const std::vector<UndefinedSpan>& undefined) {
    for (uint32_t piece = 0; piece < destination.count && !ranges_.empty(); ++piece)
        forget(
            {static_cast<const char*>(destination.address) + piece * destination.stride, destination.bytes});
    for (const UndefinedSpan& span : undefined) {
        const Interval range = interval_of(span.begin, span.end - span.begin);
        Entry arrived{span.state, nullptr};
        if (!has_harness) {
            arrived.arrival = std::make_shared<Arrival>(Arrival{span.begin, {span.begin, span.end}});
            for (uintptr_t page = range.begin - range.begin % kPageBytes; page < range.end;
                 page += kPageBytes)
                mark_of(page) = true;
            has_marked_pages_ = true;
        }
        ranges_.edit(range, [&](const Interval&, Entry& entry) { entry = arrived; });
    }
}

std::vector<UndefinedSpan> HostShadow::spans_in(const Range& range) {
    std::vector<UndefinedSpan> spans;
    ranges_.look(interval_of(range.address, range.bytes), [&](const Interval& part, const Entry& entry) {
        const char* begin = reinterpret_cast<const char*>(part.begin);
        const Arrival* arrival = entry.arrival.get();
        if (arrival && memcmp(begin, arrival->values.data() + (begin - arrival->address), part.length()) == 0)
            spans.push_back({begin, begin + part.length(), entry.state});
    });
    return spans;
}

void HostShadow::clear() {
    ranges_.clear();
    if (!has_marked_pages_.exchange(false)) return;
    for (std::atomic<bool>& mark : marked_pages_) mark.store(false, std::memory_order_relaxed);
}

void HostShadow::check_use(const Range& range, const Actor& host, const Origin& origin) {
    const std::vector<UndefinedSpan> spans = spans_in(range);
    if (spans.empty()) return;
    const Undefined& state = spans[0].state;
    report_undefined_use(state, {untracked_access(host, origin)}, "uses, from what was copied back,",
                         state.is_bit_mask && state.bits != 0xff ? Severity::kWarning : Severity::kError);
}

void HostShadow::check_output(const Output& output, const Actor& host) {
    const Interval whole = interval_of(output.bytes.address, output.bytes.bytes);
    ranges_.look(whole, [&](const Interval& part, const Entry& entry) {
        // Poison that nothing replaced is for the comparison to report, as elements that were never written.
        if (!entry.state.last_store.location) return;
        uint64_t element = (part.begin - whole.begin) / output.element_bytes;
        const uint64_t last = (part.end - 1 - whole.begin) / output.element_bytes;
        while (element <= last && output.is_unchecked && output.is_unchecked[element]) ++element;
        if (element > last) return;
        report_undefined_use(
            entry.state, {untracked_access(host, {"the comparison with the golden", {}, nullptr})},
            text("finds, in element %lu of %s,", output.first_element + element, output.name));
    });
    ranges_.erase(whole);
}

}  // namespace devval_sim
