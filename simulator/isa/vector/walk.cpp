#include "walk.h"

#include <string.h>

#include "conversion.h"

namespace devval_sim {
namespace {

constexpr uint64_t leading_ones(uint64_t count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

}  // namespace

void set_mask(Call call, const Extent& extent) {
    if (extent.form == Extent::kBits || registers().mask_counts)
        return set_mask_bits(call, extent.high, extent.low);
    set_mask_bits(call, extent.low > 64 ? leading_ones(extent.low - 64) : 0, leading_ones(extent.low));
}

bool check_repeats(Call call, const Extent& extent) {
    if (0 <= extent.repeats && extent.repeats <= extent.max_repeats) return true;
    report(error(Kind::kHardwareLimit, call, kSplitTheCall),
           "%s: the number of repeats is %ld, but the chip takes 0 to %ld", call.name, extent.repeats,
           extent.max_repeats);
    return false;
}

void StepBuffer::fill(uint64_t bits, uint32_t element_bytes, uint32_t count) {
    for (uint32_t width = element_bytes * 8; width < 64; width *= 2)
        bits = (bits & leading_ones(width)) | bits << width;
    for (uint32_t byte = 0; byte < count * element_bytes; byte += sizeof(bits))
        memcpy(bytes + byte, &bits, sizeof(bits));
}

bool Walk::resolve(Call call, const Extent& extent, uint32_t widest_element_bytes) {
    Registers& state = registers();
    lanes = kRepeatBytes / widest_element_bytes;
    has_gaps = false;
    ignores_strides = extent.form == Extent::kCount;
    if (extent.form == Extent::kWhole) {
        if (!check_repeats(call, extent)) return false;
        repeats = extent.repeats;
        active_lanes = last_lanes = lanes;
        return repeats > 0;
    }
    if (extent.form == Extent::kCount) {
        set_mask_bits(call, ~uint64_t{0}, ~uint64_t{0});
        set_mask_mode(call, false);
    } else if (extent.form != Extent::kRegister) {
        set_mask(call, extent);
    }
    state.use(Mode::kMaskMode, call);
    state.use(Mode::kMask, call);
    if (ignores_strides || state.mask_counts) {
        const int64_t count = ignores_strides ? extent.low : static_cast<uint32_t>(~state.masked_off[0]);
        if (!check_limit(call, "the count", count, 0, INT32_MAX) || count == 0) return false;
        repeats = round_up(count, lanes) / lanes;
        active_lanes = lanes;
        last_lanes = count - (repeats - 1) * lanes;
        return true;
    }
    const uint32_t maskable = lanes < 128 ? lanes : 128;
    if (extent.form == Extent::kLeading && !check_limit(call, "the mask", extent.low, 0, maskable))
        return false;
    if (!check_repeats(call, extent)) return false;
    repeats = extent.repeats;
    bits[0] = ~state.masked_off[0] & leading_ones(maskable);
    bits[1] = maskable > 64 ? ~state.masked_off[1] : 0;
    last_lanes = active_lanes = bits[1]   ? 128 - __builtin_clzll(bits[1])
                                : bits[0] ? 64 - __builtin_clzll(bits[0])
                                          : 0;
    has_gaps = __builtin_popcountll(bits[0]) + __builtin_popcountll(bits[1]) != active_lanes;
    return repeats > 0 && active_lanes > 0;
}

bool Walk::resolve(const Instruction& instruction) {
    const Element element = instruction.first.element;
    return check_type(instruction.call, instruction.rule, element) &&
           resolve(instruction.call, instruction.extent, size_of(element));
}

Layout Walk::layout(const Operand& operand) const {
    const uint8_t bytes = size_of(operand.element);
    if (ignores_strides)
        return {operand.view.address, kBlockBytes, uint32_t{lanes} * bytes, operand.element, bytes};
    return {operand.view.address, operand.block_stride * kBlockBytes, operand.repeat_stride * kBlockBytes,
            operand.element, bytes};
}

bool Walk::is_contiguous(const Layout& layout) const {
    const bool repeats_touch =
        active_lanes == lanes && layout.repeat_stride == uint32_t{lanes} * layout.element_bytes;
    return !has_gaps && layout.block_stride == kBlockBytes && (repeats == 1 || repeats_touch);
}

uint64_t Walk::span(const Layout& layout) const {
    const auto end_of = [&](uint32_t repeat) {
        // With a block stride of 0, an earlier block may reach further than the last lane.
        const uint32_t per_block = kBlockBytes / layout.element_bytes;
        const uint32_t count =
            layout.block_stride == 0 && lanes_in(repeat) > per_block ? per_block : lanes_in(repeat);
        return layout.offset(repeat, count - 1) + layout.element_bytes;
    };
    return repeats > 1 && end_of(repeats - 2) > end_of(repeats - 1) ? end_of(repeats - 2)
                                                                    : end_of(repeats - 1);
}

const uint8_t* Walk::load(const uint8_t* ub, const Layout& layout, Step step, StepBuffer& spare) const {
    const uint8_t* start = ub + layout.address + layout.offset(step.repeat, 0);
    if (layout.block_stride == kBlockBytes) return start;
    for (uint32_t block = 0; block * kBlockBytes < step.count * layout.element_bytes; ++block) {
        memcpy(spare.bytes + block * kBlockBytes, start + block * layout.block_stride, kBlockBytes);
    }
    return spare.bytes;
}

const void* Walk::load_as(Element lane, const uint8_t* ub, const Layout& layout, Step step,
                          StepBuffer& spare) const {
    if (lane == layout.element) return load(ub, layout, step, spare);
    StepBuffer gathered;
    convert(lane, spare.bytes, layout.element, load(ub, layout, step, gathered), step.count);
    return spare.bytes;
}

void Walk::store(uint8_t* ub, const Layout& layout, Step step, const void* values) const {
    uint8_t* const start = ub + layout.address;
    if (!has_gaps && layout.block_stride == kBlockBytes) {
        memmove(start + layout.offset(step.repeat, 0), values, step.count * layout.element_bytes);
        return;
    }
    for (uint32_t lane = 0; lane < step.count; ++lane) {
        const uint8_t* value = static_cast<const uint8_t*>(values) + lane * layout.element_bytes;
        if (is_active(lane))
            move_element(start + layout.offset(step.repeat, lane), value, layout.element_bytes);
    }
}

bool check_overlap(Call call, const Walk& walk, const Layout& destination, const Layout& source) {
    if (!walk.is_contiguous(destination) || !walk.is_contiguous(source)) return true;
    if (destination.address + walk.span(destination) <= source.address ||
        source.address + walk.span(source) <= destination.address) {
        return true;
    }
    const bool in_place = destination.address == source.address;
    const bool is_safe = destination.element_bytes > source.element_bytes
                             ? walk.repeats == 1 || destination.address + walk.span(destination) <=
                                                        source.address + walk.span(source)
                             : in_place || destination.address + kRepeatBytes <= source.address;
    if (is_safe) return true;
    report(error(Kind::kHardwareLimit, call, "operands must overlap exactly or not at all"),
           "%s: the destination at UB offset %u partly overlaps the source at %u", call.name,
           destination.address, source.address);
    return false;
}

Layout Footprint::add(Access access, const char* role, const Walk& walk, const Operand& operand) {
    const Layout layout = walk.layout(operand);
    const uint64_t span = walk.span(layout);
    is_valid_ = is_valid_ && check_operand(call_, role, operand.view, span);
    if (!is_valid_) return layout;
    add_to_cost(access, walk, layout);
    if (walk.is_contiguous(layout)) {
        record(access, layout.address, span, 1, 0);
        return layout;
    }
    const uint32_t full_repeats = walk.repeats - (walk.last_lanes != walk.active_lanes);
    record_runs(access, walk, layout, 0, full_repeats, walk.active_lanes);
    record_runs(access, walk, layout, full_repeats, walk.repeats - full_repeats, walk.last_lanes);
    return layout;
}

void Footprint::add(Access access, const char* role, View view, uint64_t bytes, uint32_t count,
                    uint64_t stride, uint32_t alignment) {
    if (bytes == 0 || count == 0) return;
    if (bytes * count > longest_operand_bytes_) longest_operand_bytes_ = bytes * count;
    is_valid_ = is_valid_ && check_aligned(call_, role, view, alignment) &&
                check_extent(call_, role, view, (count - 1) * stride + bytes);
    if (is_valid_) record(access, view.address, bytes, count, stride);
}

ScalarSource Footprint::add_scalar(const Instruction& instruction) {
    if (!instruction.scalar_is_second) return {instruction.scalar, 0, 0};
    const uint32_t bytes = size_of(instruction.second.element);
    add(kRead, "scalar", instruction.second.view, bytes, 1, 0, bytes);
    return {0, instruction.second.view.address, bytes};
}

void Footprint::add_to_cost(Access access, const Walk& walk, const Layout& layout) {
    if (cost_operands_ == Cost::kMaxOperands) return;
    cost_.repeats = walk.repeats;
    cost_.lanes = walk.lanes;
    Cost::Operand& operand = cost_.operands[cost_operands_++];
    operand.start = layout.address / kBlockBytes;
    operand.block_stride = layout.block_stride / kBlockBytes;
    operand.repeat_stride = layout.repeat_stride / kBlockBytes;
    operand.blocks = (walk.lanes_in(0) * layout.element_bytes + kBlockBytes - 1) / kBlockBytes;
    operand.is_written = access == kWrite;
}

void Footprint::record_runs(Access access, const Walk& walk, const Layout& layout, uint32_t first_repeat,
                            uint32_t repeats, uint32_t lanes) {
    for (uint32_t lane = 0; repeats > 0 && lane < lanes;) {
        const uint64_t start = layout.offset(first_repeat, lane);
        uint64_t end = start;
        for (; lane < lanes && walk.is_active(lane) && layout.offset(first_repeat, lane) == end; ++lane) {
            end += layout.element_bytes;
        }
        if (end == start) {
            ++lane;
        } else {
            record(access, layout.address + start, end - start, repeats, layout.repeat_stride);
        }
    }
}

void Footprint::record(Access access, uint64_t address, uint64_t bytes, uint32_t count, uint64_t stride) {
    synchronise_operand(Pipe::kVector, ub_ + address, (count - 1) * stride + bytes, access == kWrite,
                        call_.site);
    const bool pieces_touch = stride <= bytes;
    ranges_.list[access][counts_[access]++] =
        pieces_touch ? Range{ub_ + address, (count - 1) * stride + bytes}
                     : Range{ub_ + address, bytes, count, static_cast<int64_t>(stride)};
}

void Footprint::submit(void (*run)(const void*), const void* closure, uint32_t closure_bytes) {
    if (cost_operands_ == 0) {
        cost_.repeats = round_up(longest_operand_bytes_, kRepeatBytes) / kRepeatBytes;
        // Of such instructions, only the sorts are timed by their elements, which are records of 8 bytes.
        cost_.lanes = kRepeatBytes / sizeof(uint64_t);
    }
    Work work{run,
              closure,
              closure_bytes,
              ranges_.list[kRead],
              counts_[kRead],
              ranges_.list[kWrite],
              counts_[kWrite]};
    work.cost = cost_;
    issue(Pipe::kVector, work, call_.name, call_.site);
}

}  // namespace devval_sim
