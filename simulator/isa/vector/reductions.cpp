// Reductions. Sums are added as the chip adds them: in a binary tree, rounding to the element's type.
#include <string.h>

#include <algorithm>

#include "ascendc/reduce.h"
#include "conversion.h"
#include "definedness.h"

namespace devval_sim {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

// A partial result. Only one of the two numbers is in use.
struct Partial {
    float real;
    uint64_t integer;
    uint32_t index;
    bool is_present;
};

struct Reducer {
    Element lane() const {
        if (!is_integer(element)) return Element::kFloat;
        return element == Element::kUint64 ? Element::kUint64 : Element::kInt64;
    }

    Partial partial(const void* lanes, uint32_t position, uint32_t index) const {
        if (is_integer(element)) return {0, static_cast<const uint64_t*>(lanes)[position], index, true};
        return {static_cast<const float*>(lanes)[position], 0, index, true};
    }

    bool is_less(const Partial& left, const Partial& right) const {
        if (!is_integer(element)) return left.real < right.real;
        if (element == Element::kUint64) return left.integer < right.integer;
        return static_cast<int64_t>(left.integer) < static_cast<int64_t>(right.integer);
    }

    // For a maximum or minimum, a tie goes to the earlier element, and NaN is chosen over any number.
    Partial combine(const Partial& left, const Partial& right) const {
        if (!left.is_present || !right.is_present) return left.is_present ? left : right;
        if (type == ReduceType::SUM) {
            const float sum = left.real + right.real;
            return {element == Element::kHalf ? Half(sum).ToFloat() : sum, left.integer + right.integer, 0,
                    true};
        }
        const bool right_wins = type == ReduceType::MAX ? is_less(left, right) : is_less(right, left);
        return right_wins || (right.real != right.real && left.real == left.real) ? right : left;
    }

    // Overwrites `values`.
    Partial tree(Partial* values, uint32_t count) const {
        for (uint32_t width = 1; width < count; width *= 2) {
            for (uint32_t at = 0; at + width < count; at += 2 * width)
                values[at] = combine(values[at], values[at + width]);
        }
        return count ? values[0] : Partial{};
    }

    // The bits of the result; for a group with no element, those of the operation's identity.
    uint64_t bits(Partial result, Element as) const {
        if (!result.is_present && type != ReduceType::SUM)
            result.real = type == ReduceType::MAX ? -__builtin_inff() : __builtin_inff();
        if (is_integer(as)) return result.integer;
        return as == Element::kHalf ? Half(result.real).val : bits_of(result.real);
    }

    // One repeat's elements; those that the mask leaves out are absent.
    void load(Partial* values, const uint8_t* ub, const Walk& walk, const Layout& source, uint32_t repeat,
              uint32_t first_index) const {
        StepBuffer spare;
        const Step step{repeat, walk.lanes_in(repeat)};
        const void* lanes = walk.load_as(lane(), ub, source, step, spare);
        for (uint32_t at = 0; at < walk.lanes; ++at) {
            values[at] =
                at < step.count && walk.is_active(at) ? partial(lanes, at, first_index + at) : Partial{};
        }
    }

    ReduceType type;
    Element element;
};

// Adds any number of partial results as a binary tree, keeping one for each level.
class RunningTree {
  public:
    explicit RunningTree(const Reducer& reducer) : reducer_(reducer) {}

    void add(Partial value) {
        uint32_t level = 0;
        for (; count_ >> level & 1; ++level) value = reducer_.combine(levels_[level], value);
        levels_[level] = value;
        ++count_;
    }

    Partial total() const {
        Partial result = {};
        for (uint32_t level = 0; count_ >> level; ++level) {
            if (count_ >> level & 1) result = reducer_.combine(levels_[level], result);
        }
        return result;
    }

  private:
    const Reducer& reducer_;
    Partial levels_[32];
    uint32_t count_ = 0;
};

void put(uint8_t* address, uint64_t bits, uint32_t bytes) { memcpy(address, &bits, bytes); }

void remember(const Reducer& reducer, const Partial& result, OriginId origin) {
    registers().reduced_origin = origin;
    registers().reduced_value = reducer.bits(result, reducer.element);
    registers().reduced_index = result.index;
}

// Leaves garbage in the scratch buffer from `begin` to `end`. The result may lie inside it.
void spoil_scratch(uint8_t* ub, uint32_t begin, uint32_t end, uint32_t result, uint32_t result_bytes) {
    memset(ub + begin, kScratchByte, end - begin);
    const uint32_t before = std::clamp(result, begin, end);
    const uint32_t after = std::clamp(result + result_bytes, begin, end);
    leave_undefined_in_work({ub + begin, before - begin});
    leave_undefined_in_work({ub + after, end - after});
}

// How one repeat's results lie in the destination.
struct ResultFormat {
    ResultFormat(Group group, ReduceType type, ReduceOrder order, uint32_t lanes, uint32_t element_bytes) {
        group_lanes = group == Group::kPair ? 2 : group == Group::kBlock ? lanes / 8 : lanes;
        this->order =
            group == Group::kRepeat && type != ReduceType::SUM ? order : ReduceOrder::ORDER_ONLY_VALUE;
        const bool has_both =
            this->order == ReduceOrder::ORDER_VALUE_INDEX || this->order == ReduceOrder::ORDER_INDEX_VALUE;
        bytes = this->order == ReduceOrder::ORDER_ONLY_INDEX ? sizeof(uint32_t)
                                                             : element_bytes * (has_both ? 2 : 1);
        repeat_bytes = bytes * (lanes / group_lanes);
    }

    void write(uint8_t* address, uint64_t value, uint32_t index) const {
        if (order == ReduceOrder::ORDER_ONLY_VALUE || order == ReduceOrder::ORDER_ONLY_INDEX) {
            return put(address, order == ReduceOrder::ORDER_ONLY_VALUE ? value : index, bytes);
        }
        const bool value_first = order == ReduceOrder::ORDER_VALUE_INDEX;
        put(address, value_first ? value : index, bytes / 2);
        put(address + bytes / 2, value_first ? index : value, bytes / 2);
    }

    ReduceOrder order;
    uint32_t group_lanes;
    uint32_t bytes;
    uint32_t repeat_bytes;
};

}  // namespace

void reduce_groups(const Instruction& instruction, Group group, ReduceType type, ReduceOrder order) {
    const Call call = instruction.call;
    const Reducer reducer{type, instruction.first.element};
    Walk walk;
    if (!check_type(call, instruction.rule, reducer.element) ||
        !walk.resolve(call, instruction.extent, size_of(reducer.element))) {
        return;
    }
    const Element result_type = instruction.destination.element;
    const ResultFormat format(group, type, order, walk.lanes, size_of(result_type));
    const View results = instruction.destination.view;
    const uint32_t stride = instruction.destination.repeat_stride * format.repeat_bytes;
    // For a group that is masked off, arch 3510 writes the operation's identity, and arch 2201 writes
    // nothing.
    const bool fills = chip().reduce_fills_masked_groups && !registers().mask_counts;
    const auto written_bytes = [&](uint32_t lanes) {
        return fills ? format.repeat_bytes
                     : round_up(lanes, format.group_lanes) / format.group_lanes * format.bytes;
    };
    const bool is_fast = group == Group::kPair || (group == Group::kBlock && size_of(result_type) == 4);
    Footprint footprint(call, is_fast ? Cost::kBasic : Cost::kReduction);
    const Layout source = footprint.add(Footprint::kRead, "source", walk, instruction.first);
    const uint32_t alignment = format.repeat_bytes < kBlockBytes ? format.repeat_bytes : kBlockBytes;
    footprint.add(Footprint::kWrite, "destination", results, written_bytes(walk.active_lanes),
                  walk.repeats - 1, stride, alignment);
    footprint.add(Footprint::kWrite, "destination",
                  {results.address + (walk.repeats - 1) * stride, results.end},
                  written_bytes(walk.last_lanes), 1, 0, alignment);
    const bool finds_extreme = group == Group::kRepeat && type != ReduceType::SUM;
    registers().result(VectorResult::kExtreme).unfinished_writers += finds_extreme && footprint.is_valid();
    footprint.submit([=](uint8_t* ub) {
        Partial values[kRepeatBytes];
        Partial overall = {};
        OriginId overall_origin = 0;
        ShadowRequest request;
        request.writes_partly = walk.has_gaps && !fills;
        const ShadowBytes shadow = shadow_in_work(ub, request);
        for (uint32_t repeat = 0; repeat < walk.repeats; ++repeat) {
            reducer.load(values, ub, walk, source, repeat, 0);
            LaneOrigins origins(shadow, walk, {repeat, walk.lanes_in(repeat)});
            if (shadow) origins.add(source);
            for (uint32_t first = 0; first < walk.lanes; first += format.group_lanes) {
                Partial result = reducer.tree(values + first, format.group_lanes);
                uint8_t* address =
                    ub + results.address + repeat * stride + first / format.group_lanes * format.bytes;
                if (result.is_present || fills)
                    format.write(address, reducer.bits(result, result_type), result.index);
                if (shadow && (result.is_present || fills)) {
                    const OriginId origin = origins.any(first, format.group_lanes);
                    shadow.fill(address - ub, format.bytes, origin);
                    if (origin) overall_origin = origin;
                }
                result.index += repeat * walk.lanes;
                overall = reducer.combine(overall, result);
            }
        }
        if (group == Group::kRepeat) remember(reducer, overall, overall_origin);
        if (!finds_extreme) return;
        const uint32_t value = reducer.bits(overall, reducer.element);
        registers()
            .result(VectorResult::kExtreme)
            .finish(uint64_t{overall.index} << 32 | value, overall_origin);
    });
}

void reduce_whole(const Instruction& instruction, ReduceType type, bool with_index) {
    const Call call = instruction.call;
    const Reducer reducer{type, instruction.first.element};
    const uint32_t bytes = size_of(reducer.element);
    Walk walk;
    if (!walk.resolve(instruction)) return;
    // On arch 2201 the count form of the sum accumulates in a register, which the scalar unit then stores.
    const bool accumulates = chip().reduce_needs_scratch && type == ReduceType::SUM &&
                             (walk.ignores_strides || instruction.extent.form == Extent::kRegister);
    const uint32_t scratch_bytes = !chip().reduce_needs_scratch || accumulates
                                       ? 0
                                       : walk.repeats * bytes * (type == ReduceType::SUM ? 1 : 2);
    const uint32_t result_bytes = bytes * (with_index ? 2 : 1);
    const View result = instruction.destination.view;
    const View scratch = instruction.second.view;
    Footprint footprint(call, Cost::kReduction);
    const Layout source = footprint.add(Footprint::kRead, "source", walk, instruction.first);
    footprint.add(Footprint::kWrite, "sharedTmpBuffer", scratch, scratch_bytes);
    footprint.add(Footprint::kWrite, "destination", result, result_bytes, 1, 0, result_bytes);
    footprint.submit([=](uint8_t* ub) {
        Partial values[kRepeatBytes];
        Partial in_order = {};
        RunningTree in_tree(reducer);
        const ShadowBytes shadow = shadow_in_work(ub);
        OriginId origin = 0;
        for (uint32_t repeat = 0; repeat < walk.repeats; ++repeat) {
            if (shadow && !origin)
                origin =
                    LaneOrigins(shadow, walk, {repeat, walk.lanes_in(repeat)}).add(source).any(0, walk.lanes);
            reducer.load(values, ub, walk, source, repeat, repeat * source.repeat_stride / bytes);
            const Partial partial = reducer.tree(values, walk.lanes);
            in_order = reducer.combine(in_order, partial);
            in_tree.add(partial);
        }
        const Partial total = accumulates ? in_order : in_tree.total();
        spoil_scratch(ub, scratch.address, scratch.address + scratch_bytes, result.address, result_bytes);
        if (shadow) shadow.fill(result.address, result_bytes, origin);
        put(ub + result.address, reducer.bits(total, reducer.element), bytes);
        if (with_index) put(ub + result.address + bytes, total.index, bytes);
        remember(reducer, total, origin);
    });
    if (accumulates || (with_index && chip().reduce_needs_scratch)) await_vector_pipe(call.site);
    if (instruction.extent.form != Extent::kRegister) set_mask_bits(call, ~uint64_t{0}, ~uint64_t{0});
}

void reduce_matrix(const Instruction& instruction, const MatrixReduction& matrix) {
    const Call call = instruction.call;
    const Reducer reducer{matrix.type, instruction.first.element};
    if (!check_type(call, instruction.rule, reducer.element) || matrix.rows == 0 || matrix.columns == 0)
        return;
    const uint32_t bytes = size_of(reducer.element);
    if (chip().rows_need_alignment && matrix.rows > 1 && matrix.row_stride * bytes % kBlockBytes) {
        report(error(Kind::kMisaligned, call, "pad each row to a multiple of 32 bytes"),
               "%s: rows are %u bytes apart", call.name, matrix.row_stride * bytes);
        return;
    }
    const View source = instruction.first.view;
    const View results = instruction.destination.view;
    const uint32_t kept = matrix.keeps_rows ? matrix.rows : matrix.columns;
    const uint32_t reduced = matrix.keeps_rows ? matrix.columns : matrix.rows;
    Footprint footprint(call);
    footprint.add(Footprint::kRead, "source", source, uint64_t{matrix.columns} * bytes, matrix.rows,
                  uint64_t{matrix.row_stride} * bytes);
    footprint.add(Footprint::kWrite, "destination", results, uint64_t{kept} * bytes);
    footprint.submit([=](uint8_t* ub) {
        const ShadowBytes shadow = shadow_in_work(ub);
        for (uint32_t outer = 0; outer < kept; ++outer) {
            RunningTree tree(reducer);
            OriginId origin = 0;
            for (uint32_t inner = 0; inner < reduced; ++inner) {
                const uint32_t index =
                    matrix.keeps_rows ? outer * matrix.row_stride + inner : inner * matrix.row_stride + outer;
                if (shadow && !origin) origin = shadow.origin_of(source.address + index * bytes, bytes);
                uint64_t bits = 0;
                memcpy(&bits, ub + source.address + index * bytes, bytes);
                const uint64_t lane = widen_scalar(reducer.lane(), reducer.element, bits);
                tree.add(reducer.partial(&lane, 0, inner));
            }
            if (shadow) shadow.fill(results.address + outer * bytes, bytes, origin);
            Partial total = tree.total();
            if (matrix.averages) {
                total.real /= reduced;
                // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty matrix has returned above.
                total.integer = static_cast<int64_t>(total.integer) / reduced;
            }
            put(ub + results.address + outer * bytes, reducer.bits(total, reducer.element), bytes);
        }
    });
}

void read_reduction(Site site, void* value, void* index, uint32_t bytes) {
    await_vector_pipe(site);
    report_undefined(registers().reduced_origin, {"the read of a reduction's result", site}, "gets");
    memcpy(value, &registers().reduced_value, bytes);
    memcpy(index, &registers().reduced_index, bytes);
}

}  // namespace devval_sim
