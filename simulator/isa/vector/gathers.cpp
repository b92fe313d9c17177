// Gather, Scatter and GatherMask. Their addresses are known only when they run, and are checked then.
#include <string.h>

#include "ascendc/gather.h"
#include "walk.h"

namespace devval_sim {
namespace {

// Joins neighbouring reads, so that the checker sees ranges instead of elements.
class DataDependentReads {
  public:
    explicit DataDependentReads(const uint8_t* ub) : ub_(ub) {}
    ~DataDependentReads() { flush(); }

    void add(uint32_t address, uint32_t bytes) {
        if (address < start_ || address > end_) {
            flush();
            start_ = end_ = address;
        }
        if (address + bytes > end_) end_ = address + bytes;
    }

  private:
    void flush() {
        if (end_ > start_) read_in_work({ub_ + start_, end_ - start_});
    }

    const uint8_t* ub_;
    uint32_t start_ = 0;
    uint32_t end_ = 0;
};

// The offsets have one word for each lane, whatever the element's width.
Layout add_offsets(Footprint& footprint, const Walk& walk, View offsets) {
    return footprint.add(Footprint::kRead, "table of offsets", walk,
                         {offsets, Element::kUint32, 1, walk.lanes / 8u});
}

uint32_t offset_at(const uint8_t* ub, const Layout& offsets, uint32_t repeat, uint32_t lane) {
    return *reinterpret_cast<const uint32_t*>(ub + offsets.address + offsets.offset(repeat, lane));
}

bool check_offset(Call call, View tensor, uint64_t offset, uint32_t bytes) {
    const uint32_t end = tensor.end ? tensor.end : this_core().ub_bytes;
    if (offset % bytes) {
        report(error(Kind::kMisaligned, call, "offsets count bytes, not elements"),
               "%s: the offset %lu is no multiple of %u bytes", call.name, offset, bytes);
        return false;
    }
    if (tensor.address + offset + bytes <= end) return true;
    report(error(Kind::kOutOfBounds, call), "%s: the offset %lu lies outside the tensor's %u bytes",
           call.name, offset, end - tensor.address);
    return false;
}

// False, after a finding, if the word at `address` in the table of offsets is undefined.
bool check_offset_defined(Call call, const ShadowBytes& shadow, uint64_t address) {
    const OriginId origin = shadow.origin_of(address, sizeof(uint32_t));
    report_undefined(origin, call, "takes an offset from");
    return origin == 0;
}

// The shadow for work that may read any part of `source`.
ShadowBytes shadow_with(const uint8_t* ub, View source) {
    const uint32_t size = this_core().ub_bytes;
    const uint32_t end = source.end && source.end < size ? source.end : size;
    return shadow_in_work(ub, {{ub + source.address, end > source.address ? end - source.address : 0}});
}

void move_with_shadow(uint8_t* ub, const ShadowBytes& shadow, uint64_t to, uint64_t from, uint32_t bytes) {
    move_element(ub + to, ub + from, bytes);
    if (shadow) shadow.copy(to, shadow, from, bytes);
}

template <typename Visit>
void for_each_lane(const Walk& walk, Visit visit) {
    for (uint32_t repeat = 0; repeat < walk.repeats; ++repeat) {
        for (uint32_t lane = 0; lane < walk.lanes_in(repeat); ++lane) {
            if (walk.is_active(lane)) visit(repeat, lane);
        }
    }
}

// On some chips the count form issues one instruction for all whole repeats, and their number wraps at 256.
bool check_gathered_count(Call call, const Walk& walk) {
    const uint64_t most = uint64_t{UINT8_MAX + 1} * walk.lanes - 1;
    if (!walk.ignores_strides || walk.total_lanes() <= most || !chip().gather_repeats_wrap) return true;
    report(error(Kind::kHardwareLimit, call, kSplitTheCall),
           "Gather: the count is %lu, but the number of repeats has 8 bits, so %s takes at most %lu",
           walk.total_lanes(), chip().soc_version, most);
    return false;
}

// Where a gather reads is known only when it runs, so the compiler takes it to read all of its source.
void synchronise_source(Call call, View source) {
    const CoreInfo& core = this_core();
    const uint32_t end = source.end ? source.end : core.ub_bytes;
    if (source.address < end)
        synchronise_operand(Pipe::kVector, core.ub + source.address, end - source.address, false, call.site);
}

bool fixed_pattern_keeps(uint64_t pattern, uint32_t index) {
    return pattern == 7 || (pattern <= 2 ? index % 2 == pattern - 1 : index % 4 == pattern - 3);
}

}  // namespace

void gather(const Instruction& instruction) {
    const Call call = instruction.call;
    const View source = instruction.first.view;
    const uint32_t bytes = size_of(instruction.first.element);
    Walk walk;
    if (!walk.resolve(instruction) || !check_aligned(call, "source", source)) return;
    if (!check_gathered_count(call, walk)) return;
    if (source.address == instruction.destination.view.address) {
        report(error(Kind::kHardwareLimit, call, "gather into another buffer"),
               "Gather: the destination is the source");
        return;
    }
    Footprint footprint(call, Cost::kGather);
    const Layout offsets = add_offsets(footprint, walk, instruction.second.view);
    const Layout destination = footprint.add(Footprint::kWrite, "destination", walk, instruction.destination);
    synchronise_source(call, source);
    footprint.submit([=, base = instruction.scalar](uint8_t* ub) {
        const ShadowBytes shadow = shadow_with(ub, source);
        DataDependentReads reads(ub);
        for_each_lane(walk, [&](uint32_t repeat, uint32_t lane) {
            if (shadow && !check_offset_defined(call, shadow, offsets.address + offsets.offset(repeat, lane)))
                return;
            const uint32_t offset = base + offset_at(ub, offsets, repeat, lane);
            if (!check_offset(call, source, offset, bytes)) return;
            reads.add(source.address + offset, bytes);
            move_with_shadow(ub, shadow, destination.address + destination.offset(repeat, lane),
                             source.address + offset, bytes);
        });
    });
}

void gather_blocks(const Instruction& instruction) {
    const Call call = instruction.call;
    const View source = instruction.first.view;
    const View offsets = instruction.second.view;
    Walk walk;
    if (!walk.resolve(instruction) || !check_aligned(call, "source", source)) return;
    Footprint footprint(call, Cost::kBlockGather);
    footprint.add(Footprint::kRead, "table of offsets", offsets, walk.repeats * kBlockBytes);
    const Layout destination = footprint.add(Footprint::kWrite, "destination", walk, instruction.destination);
    synchronise_source(call, source);
    footprint.submit([=](uint8_t* ub) {
        const ShadowBytes shadow = shadow_with(ub, source);
        DataDependentReads reads(ub);
        for (uint32_t block = 0; block < walk.repeats * 8; ++block) {
            if (shadow && !check_offset_defined(call, shadow, offsets.address + block * sizeof(uint32_t)))
                continue;
            const uint32_t offset = reinterpret_cast<const uint32_t*>(ub + offsets.address)[block];
            if (!check_offset(call, source, offset, kBlockBytes)) continue;
            reads.add(source.address + offset, kBlockBytes);
            move_with_shadow(ub, shadow,
                             destination.address + destination.offset(block / 8, block % 8 * walk.lanes / 8),
                             source.address + offset, kBlockBytes);
        }
    });
}

// The checker must know a write's range beforehand, so the whole destination counts as written.
void scatter(const Instruction& instruction, uint32_t destination_bytes) {
    const Call call = instruction.call;
    const uint32_t bytes = size_of(instruction.first.element);
    const View destination{instruction.destination.view.address,
                           instruction.destination.view.address + destination_bytes};
    Walk walk;
    if (!walk.resolve(instruction)) return;
    Footprint footprint(call, Cost::kGather);
    const Layout offsets = add_offsets(footprint, walk, instruction.second.view);
    const Layout source = footprint.add(Footprint::kRead, "source", walk, instruction.first);
    footprint.add(Footprint::kWrite, "destination", instruction.destination.view, destination_bytes);
    footprint.submit([=, base = instruction.scalar](uint8_t* ub) {
        ShadowRequest request;
        request.writes_partly = true;
        const ShadowBytes shadow = shadow_in_work(ub, request);
        for_each_lane(walk, [&](uint32_t repeat, uint32_t lane) {
            if (shadow && !check_offset_defined(call, shadow, offsets.address + offsets.offset(repeat, lane)))
                return;
            const uint32_t offset = base + offset_at(ub, offsets, repeat, lane);
            if (!check_offset(call, destination, offset, bytes)) return;
            move_with_shadow(ub, shadow, destination.address + offset,
                             source.address + source.offset(repeat, lane), bytes);
        });
    });
}

// Returns the number of elements kept. To count them, the scalar unit waits until the pattern is written.
uint64_t gather_by_mask(const Instruction& instruction, bool counts, uint32_t count,
                        const AscendC::GatherMaskParams& params) {
    const Call call = instruction.call;
    const Element element = instruction.first.element;
    const uint32_t bytes = size_of(element);
    const bool is_fixed = instruction.sources != Instruction::kTwo;
    const uint64_t fixed = instruction.scalar;
    if (!check_type(call, instruction.rule, element) ||
        (is_fixed && !check_limit(call, "the pattern", fixed, 1, 7)))
        return 0;
    params.check_fields(call);
    set_mask_mode(call, false);
    const uint32_t lanes = counts ? count : kRepeatBytes / bytes;
    const Layout source{instruction.first.view.address, params.src0BlockStride * kBlockBytes,
                        params.src0RepeatStride * kBlockBytes, element, uint8_t(bytes)};
    const View pattern = instruction.second.view;
    const uint32_t pattern_stride = params.src1RepeatStride * kBlockBytes;
    if (lanes == 0 || params.repeatTimes == 0) return 0;
    // With a block stride of 0, an earlier block may reach further than the last lane.
    const uint64_t source_bytes =
        round_up(source.offset(params.repeatTimes - 1, lanes - 1) + bytes, kBlockBytes);
    if (!check_operand(call, "source", instruction.first.view, source_bytes)) return 0;
    const auto for_each_kept = [=](const uint8_t* ub, auto visit) {
        for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
            for (uint32_t lane = 0; lane < lanes; ++lane) {
                const bool is_kept =
                    is_fixed ? fixed_pattern_keeps(fixed, lane)
                             : ub[pattern.address + repeat * pattern_stride + lane / 8] >> lane % 8 & 1;
                if (is_kept) visit(source.address + source.offset(repeat, lane));
            }
        }
    };
    if (!is_fixed) {
        Footprint counting(call);
        counting.add(Footprint::kRead, "pattern", pattern, (lanes + 7) / 8, params.repeatTimes,
                     pattern_stride);
        const auto check_pattern = [=](uint8_t* ub) {
            const ShadowBytes shadow = shadow_in_work(ub);
            for (uint32_t repeat = 0; shadow && repeat < params.repeatTimes; ++repeat) {
                const ShadowBytes row = shadow.from(pattern.address + repeat * pattern_stride);
                for (uint32_t lane = 0; lane < lanes; ++lane)
                    report_undefined(row.origin_of_bit(lane), call, "chooses and counts elements by");
            }
        };
        if (!counting.submit(check_pattern)) return 0;
        await_vector_pipe(call.site);
    }
    uint64_t kept = 0;
    for_each_kept(this_core().ub, [&](uint32_t) { ++kept; });

    const View destination = instruction.destination.view;
    Footprint footprint(call, Cost::kTwoPass);
    footprint.add(Footprint::kWrite, "destination", destination, kept * bytes);
    synchronise_source(call, instruction.first.view);
    registers().result(VectorResult::kKeptCount).unfinished_writers += footprint.is_valid();
    footprint.submit([=](uint8_t* ub) {
        registers().result(VectorResult::kKeptCount).finish(kept, 0);
        const ShadowBytes shadow = shadow_in_work(ub, {{ub + source.address, source_bytes}});
        DataDependentReads reads(ub);
        uint64_t written = 0;
        for_each_kept(ub, [&](uint32_t address) {
            reads.add(address, bytes);
            if (written < kept)
                move_with_shadow(ub, shadow, destination.address + written++ * bytes, address, bytes);
        });
    });
    return kept;
}

void gather_in_mask_mode(const Instruction& instruction, const AscendC::GatherMaskParams& params) {
    const Registers& state = registers();
    const bool counts = state.mask_counts;
    state.use(Mode::kMaskMode, instruction.call);
    if (counts) state.use(Mode::kMask, instruction.call);
    gather_by_mask(instruction, counts, ~state.masked_off[0], params);
    set_mask_mode(instruction.call, counts);
}

}  // namespace devval_sim
