#include "undefined/work_shadow.h"

#include <cstring>

#include "base/settings.h"
#include "device/core.h"
#include "undefined/uses.h"

namespace devval_sim {
namespace {

// Work never yields, and a process runs one piece at a time, so all its cores share these.
WorkShadow* running_work = nullptr;
auto& shadow_storage = *new std::vector<uint8_t>;

// Calls `visit(address, bytes)` for each piece.
template <typename Visit>
void for_each_piece(const Range& range, Visit visit) {
    for (uint32_t piece = 0; piece < range.count && range.bytes > 0; ++piece)
        visit(static_cast<const char*>(range.address) + piece * range.stride, range.bytes);
}

// The length of the run of equal bytes with which the array starts.
uint64_t run_length(const uint8_t* bytes, uint64_t limit) {
    const uint64_t pattern = bytes[0] * (~uint64_t{0} / 0xff);
    uint64_t length = 0;
    while (length + sizeof(pattern) <= limit && memcmp(bytes + length, &pattern, sizeof(pattern)) == 0)
        length += sizeof(pattern);
    while (length < limit && bytes[length] == bytes[0]) ++length;
    return length;
}

}  // namespace

OriginId OriginTable::id_of(Undefined state) {
    state.bits = 0xff;
    const size_t index = std::find(states_.begin(), states_.end(), state) - states_.begin();
    if (index == states_.size() && index < UINT8_MAX) states_.push_back(state);
    return std::min<size_t>(index + 1, UINT8_MAX);
}

WorkShadow::WorkShadow(DataFlow& flow, Core* core, const std::vector<Range>& reads,
                       const std::vector<Range>& writes)
    : flow(flow), core_(core), reads_(reads), writes_(writes) {
    if (settings.checked) running_work = this;
}

WorkShadow::~WorkShadow() {
    running_work = nullptr;
    if (!core_) return;
    const bool spoils_all = !was_asked_ && !flow.inputs().empty();
    if (!shadow_ && !spoils_all) return;
    for (const Range& range : writes_) {
        for_each_piece(range, [&](const char* row, uint64_t bytes) {
            if (shadow_) return gather(row, bytes);
            Undefined state = flow.inputs().front().state;
            state.bits = 0xff;
            flow.add_result(row, row + bytes, state);
        });
    }
}

void WorkShadow::read(const Range& range) {
    for_each_piece(range, [&](const char* row, uint64_t bytes) { flow.read(core_->bytes_of({row, bytes})); });
}

void WorkShadow::clear(const Range& range) {
    const Range extent = extent_of(range);
    if (extent.bytes > 0) shadow_.fill(static_cast<const char*>(extent.address) - memory_, extent.bytes, 0);
}

ShadowBytes WorkShadow::spread(const char* memory, const ShadowRequest& request) {
    was_asked_ = true;
    read(request.may_read);
    if (request.writes_partly) {
        for (const Range& range : writes_) read(range);
    }
    if (flow.inputs().empty() && !request.reads_undefined_register) return {};

    const uint64_t size = core_->bytes_of({memory, 1}).allocation->bytes;
    // An instruction may load whole repeats, which can reach past the end of memory.
    const uint64_t room = 2 * size;
    if (shadow_storage.size() < 2 * room) shadow_storage.resize(2 * room);
    shadow_ = {shadow_storage.data(), shadow_storage.data() + room};
    memory_ = memory;
    writes_bit_mask_ = request.writes_bit_mask;
    clear(request.may_read);
    for (const Range& range : reads_) clear(range);
    for (const Range& range : writes_) clear(range);
    for (const UndefinedSpan& span : flow.inputs()) {
        memset(shadow_.bits + (span.begin - memory), span.state.bits, span.end - span.begin);
        memset(shadow_.origins + (span.begin - memory), core_->origins.id_of(span.state),
               span.end - span.begin);
    }
    return shadow_;
}

void WorkShadow::gather(const char* row, uint64_t bytes) {
    const uint64_t end = row - memory_ + bytes;
    for (uint64_t offset = row - memory_; offset < end;) {
        const uint64_t origin_end = offset + run_length(shadow_.origins + offset, end - offset);
        for (uint64_t length; shadow_.origins[offset] && offset < origin_end; offset += length) {
            length = run_length(shadow_.bits + offset, origin_end - offset);
            Undefined state = core_->origins[shadow_.origins[offset]];
            state.bits = shadow_.bits[offset];
            state.is_bit_mask |= writes_bit_mask_;
            flow.add_result(memory_ + offset, memory_ + offset + length, state);
        }
        offset = origin_end;
    }
}

bool WorkShadow::follow_ranges() {
    was_asked_ = true;
    flow.sort_inputs();
    return !flow.inputs().empty();
}

void WorkShadow::leave_undefined(const Range& range, UndefinedSource::Cause cause) {
    if (!made_here_.source || made_here_.source->cause != cause) made_here_ = flow.made_here(cause);
    for_each_piece(range,
                   [&](const char* row, uint64_t bytes) { flow.add_result(row, row + bytes, made_here_); });
}

ShadowBytes shadow_in_work(const void* memory, const ShadowRequest& request) {
    return running_work ? running_work->spread(static_cast<const char*>(memory), request) : ShadowBytes();
}

void leave_undefined_in_work(const Range& range) {
    if (running_work) running_work->leave_undefined(range, UndefinedSource::Cause::kScratch);
}

void leave_unspecified_in_work(const Range& range) {
    if (running_work) running_work->leave_undefined(range, UndefinedSource::Cause::kFractalRest);
}

void report_undefined(OriginId origin, Call call, const char* use) {
    if (origin == 0) return;
    const Origin where = DEVVAL_SIM_ORIGIN(call.name, call.site);
    const CoreCall core(where);
    report_undefined_use(core->origins[origin], {core->untracked_access(where)}, use);
}

void discard_loaded_value(const void* address) { running_core->undefined_loads.discard(address); }

bool reads_undefined() { return running_work && running_work->follow_ranges(); }

bool is_undefined(const Range& operand) { return running_work->flow.first_undefined(operand) != nullptr; }

void derive_undefined(const Range& result, const Range& operand) {
    running_work->flow.derive(result, operand);
}

void move_undefined(const void* result, const Range& operand) {
    running_work->flow.move(static_cast<const char*>(operand.address), operand.bytes,
                            static_cast<const char*>(result));
}

}  // namespace devval_sim
