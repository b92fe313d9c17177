#include "undefined/data_flow.h"

#include "base/settings.h"
#include "device/device.h"
#include "undefined/sources.h"

namespace devval_sim {
namespace {

// Puts the spans in order of address, and joins equal neighbours. Where they overlap, the one that starts
// first stays.
void sort_spans(std::vector<UndefinedSpan>& spans) {
    const auto starts_earlier = [](const UndefinedSpan& left, const UndefinedSpan& right) {
        return left.begin < right.begin;
    };
    if (!std::is_sorted(spans.begin(), spans.end(), starts_earlier))
        std::stable_sort(spans.begin(), spans.end(), starts_earlier);
    size_t kept = 0;
    for (UndefinedSpan span : spans) {
        if (kept > 0) span.begin = std::max(span.begin, spans[kept - 1].end);
        if (span.begin >= span.end) continue;
        if (kept > 0 && spans[kept - 1].end == span.begin && spans[kept - 1].state == span.state) {
            spans[kept - 1].end = span.end;
        } else {
            spans[kept++] = span;
        }
    }
    spans.resize(kept);
}

auto first_span_after(const std::vector<UndefinedSpan>& spans, const char* address) {
    return std::partition_point(spans.begin(), spans.end(),
                                [&](const UndefinedSpan& span) { return span.end <= address; });
}

// Calls `visit(span)` for the parts of the sorted spans that lie in the given bytes.
template <typename Visit>
void visit_spans(const std::vector<UndefinedSpan>& spans, const char* begin, uint64_t bytes, Visit visit) {
    for (auto span = first_span_after(spans, begin); span != spans.end() && span->begin < begin + bytes;
         ++span)
        visit(UndefinedSpan{std::max(span->begin, begin), std::min(span->end, begin + bytes), span->state});
}

// Gives new bytes their source, and their garbage if they have none yet.
void prepare_new_bytes(const Bytes& bytes) {
    Allocation& allocation = *bytes.allocation;
    const Interval unfilled =
        bytes.interval().overlap({allocation.is_local() ? 0 : kEagerGarbageBytes, UINT64_MAX});
    if (!unfilled.empty()) fill_with_garbage(allocation.base + unfilled.begin, unfilled.length());
    const UndefinedSource* source = source_of_new(bytes);
    allocation.undefined.edit(bytes.interval(),
                              [&](const Interval&, Undefined& state) { state.source = source; });
}

}  // namespace

CodePoint code_point(const Origin& origin, const Core* core) {
    return {source_location_of(origin), static_cast<int16_t>(my_pe), core ? core->actor.core : -1};
}

Undefined DataFlow::made_here(UndefinedSource::Cause cause) const {
    return {undefined_source(cause, here())};
}

bool DataFlow::is_host_memory(const void* address) const {
    const Space space = addresses.space_of(address);
    return space == Space::kPinned || (space == Space::kNone && !core_);
}

void DataFlow::add_input(const Bytes& bytes, Undefined state) {
    if (!state.first_read.location) state.first_read = here();
    inputs_.push_back({bytes.address(), bytes.address() + bytes.length, state});
}

void DataFlow::read(const Bytes& row) {
    if (row.allocation->space == Space::kPinned) return;
    const size_t first = inputs_.size();
    uint64_t position = row.offset;
    row.allocation->undefined.look(row.interval(), [&](const Interval& part, const Undefined& state) {
        if (position < part.begin) read_defined(row.part(position, part.begin));
        add_input(row.part(part), state);
        position = part.end;
    });
    if (position < row.end())
        read_defined(position == static_cast<uint64_t>(row.offset) ? row : row.part(position, row.end()));

    for (size_t index = first; index < inputs_.size(); ++index) {
        UndefinedSpan& span = inputs_[index];
        if (span.state.source) continue;
        const Bytes bytes = row.part(span.begin - row.allocation->base, span.end - row.allocation->base);
        prepare_new_bytes(bytes);
        span.state.source = row.allocation->undefined.at(bytes.offset)->source;
    }
}

void DataFlow::read_defined(const Bytes& bytes) {
    if (!core_ || !bytes.allocation->is_local()) return;
    for (const auto& [part, handout] : core_->handouts.left_over_in(bytes, issued))
        add_input(bytes.part(part), {undefined_source(UndefinedSource::Cause::kQueueBuffer, handout)});
}

void DataFlow::read_unwritten(const Bytes& bytes) { add_input(bytes, {source_of_new(bytes)}); }

void DataFlow::sort_inputs() { sort_spans(inputs_); }

void DataFlow::add_result(const char* begin, const char* end, const Undefined& state) {
    if (!results_.empty()) {
        UndefinedSpan& last = results_.back();
        if (last.end == begin && last.state == state) return void(last.end = end);
        are_results_sorted_ &= last.end <= begin;
    }
    results_.push_back({begin, end, state});
}

const Undefined* DataFlow::first_undefined(const Range& operand) const {
    const char* begin = static_cast<const char*>(operand.address);
    const auto span = first_span_after(inputs_, begin);
    return span != inputs_.end() && span->begin < begin + operand.bytes ? &span->state : nullptr;
}

void DataFlow::derive(const Range& result, const Range& operand) {
    const Undefined* cause = first_undefined(operand);
    if (!cause) return;
    Undefined state = *cause;
    state.bits = 0xff;
    const char* begin = static_cast<const char*>(result.address);
    add_result(begin, begin + result.bytes, state);
}

void DataFlow::move(const char* source, uint64_t bytes, const char* destination) {
    visit_spans(inputs_, source, bytes, [&](const UndefinedSpan& span) {
        add_result(destination + (span.begin - source), destination + (span.end - source), span.state);
    });
}

void DataFlow::pad(const Padding& padding, const char* begin, uint32_t bytes, const char* first_element) {
    if (bytes == 0) return;
    if (padding.repeat_first_element) return derive({begin, bytes}, {first_element, padding.element_bytes});
    if (padding.is_arbitrary) add_result(begin, begin + bytes, made_here(UndefinedSource::Cause::kPadding));
}

void DataFlow::copy(const Copy& copy) {
    if (!settings.checked) return;
    const Padding& padding = copy.padding;
    if (is_host_memory(copy.destination))
        host_destination_ = {copy.destination, copy.bytes, copy.count, copy.destination_stride};
    if (is_host_memory(copy.source))
        inputs_ = device->host_shadow.spans_in(
            extent_of({copy.source, copy.bytes, copy.count, copy.source_stride}));
    if (inputs_.empty() && !padding.is_arbitrary) return;
    sort_inputs();
    for (uint32_t piece = 0; piece < copy.count; ++piece) {
        const char* source = static_cast<const char*>(copy.source) + piece * copy.source_stride;
        const char* start = static_cast<const char*>(copy.destination) + piece * copy.destination_stride;
        pad(padding, start, padding.left_bytes, source);
        move(source, copy.bytes, start + padding.left_bytes);
        pad(padding, start + padding.left_bytes + copy.bytes, padding.right_bytes, source);
    }
}

void DataFlow::finish_write(const Bytes& row, bool combines) {
    Allocation& allocation = *row.allocation;
    if (allocation.space == Space::kPinned) return;
    if (writes_poison) {
        const Undefined poison{undefined_source(UndefinedSource::Cause::kPoison, {}, row.buffer().first)};
        add_result(row.address(), row.address() + row.length, poison);
    } else if (combines) {
        inputs_.clear();
        read(row);
        for (const UndefinedSpan& old : inputs_) add_result(old.begin, old.end, old.state);
    }
    if (!std::exchange(are_results_sorted_, true)) sort_spans(results_);

    const bool is_gm = !allocation.is_local();
    uint64_t undefined_bytes = 0;
    allocation.undefined.erase(row.interval());
    visit_spans(results_, row.address(), row.length, [&](UndefinedSpan span) {
        if (is_gm && !writes_poison) span.state.last_store = here();
        const Bytes part = row.part(span.begin - allocation.base, span.end - allocation.base);
        allocation.undefined.edit(part.interval(),
                                  [&](const Interval&, Undefined& state) { state = span.state; });
        undefined_bytes += span.state.bits == 0xff ? part.length : 0;
    });
    if (core_ && is_gm) core_->kernel->stores.note(row, undefined_bytes == row.length, core_->actor, origin_);
}

void DataFlow::finish() {
    if (!host_destination_) return;
    if (!are_results_sorted_) sort_spans(results_);
    device->host_shadow.receive(*host_destination_, results_);
}

}  // namespace devval_sim
