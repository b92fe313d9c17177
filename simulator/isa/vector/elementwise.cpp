// Runs an elementwise operation over its operands, a step at a time.
#include "ascendc/math.h"
#include "conversion.h"
#include "definedness.h"
#include "operations.h"

namespace devval_sim {
namespace {

struct ElementwiseWork : LaneOperands {
    void operator()(uint8_t* ub) const;

    void store_lanes(uint8_t* ub, Step step, const void* values, StepBuffer& spare) const;

    LaneLoop loop;  // Null for a copy, which moves the bits as they are.
    Element lane;
    VectorOp operation;
    bool reads_destination;
    bool has_parameter;  // The scalar is the third input.
};

// Integer arithmetic wraps; only a change of type saturates.
void ElementwiseWork::store_lanes(uint8_t* ub, Step step, const void* values, StepBuffer& spare) const {
    if (lane == destination.element) return walk.store(ub, destination, step, values);
    if (destination.element == first.element && is_integer(lane)) {
        const int32_t* wide = static_cast<const int32_t*>(values);
        for (uint32_t index = 0; index < step.count; ++index) {
            __builtin_memcpy(spare.bytes + index * destination.element_bytes, wide + index, sizeof(int16_t));
        }
    } else {
        convert(destination.element, spare.bytes, lane, values, step.count);
    }
    walk.store(ub, destination, step, spare.bytes);
}

void ElementwiseWork::operator()(uint8_t* ub) const {
    if (const ShadowBytes shadow = shadow_in_work(ub))
        shadow_elementwise(shadow, ub, *this, operation, reads_destination);
    const bool contiguous =
        walk.is_contiguous(destination) && walk.is_contiguous(first) && walk.is_contiguous(second);
    const bool has_scalar = sources != Instruction::kOne && sources != Instruction::kTwo;
    const bool in_place = contiguous && lane == destination.element && lane == first.element;
    if (in_place && loop && !has_scalar && !has_parameter) {
        return loop(ub + destination.address, ub + first.address, ub + second.address,
                    ub + destination.address, walk.total_lanes());
    }
    StepBuffer first_lanes, second_lanes, held_lanes, result;
    if (has_scalar) {
        const uint32_t count =
            walk.repeats * walk.lanes < kMaxStepElements ? walk.repeats * walk.lanes : kMaxStepElements;
        second_lanes.fill(widen_scalar(lane, first.element, scalar.read(ub)), size_of(lane), count);
    }
    walk.for_each_step(contiguous, [&](Step step) {
        const void* x = sources == Instruction::kScalarOnly
                            ? second_lanes.bytes
                            : walk.load_as(lane, ub, first, step, first_lanes);
        if (!loop) return walk.store(ub, destination, step, x);
        const void* y = has_scalar                     ? second_lanes.bytes
                        : sources == Instruction::kTwo ? walk.load_as(lane, ub, second, step, second_lanes)
                                                       : x;
        const void* held = reads_destination ? walk.load_as(lane, ub, destination, step, held_lanes) : x;
        if (has_parameter) {
            held_lanes.fill(scalar.bits, sizeof(float), step.count);
            held = held_lanes.bytes;
        }
        void* out = in_place ? ub + destination.address + destination.offset(step.repeat, 0) : result.bytes;
        const bool swapped = sources == Instruction::kScalarTensor;
        loop(out, swapped ? y : x, swapped ? x : y, held, step.count);
        if (!in_place) store_lanes(ub, step, out, held_lanes);
    });
}

// A result may have another type than the source in two cases: a multiply-add accumulates half into float,
// and a call that ends in a cast narrows.
bool check_result_type(Call call, Element from, Element to, bool accumulates) {
    const bool narrows = (from == Element::kFloat && to == Element::kHalf) ||
                         (size_of(from) == 2 && size_of(to) == 1) ||
                         (from == Element::kInt64 && size_of(to) == 4);
    if (from == to || (accumulates ? from == Element::kHalf && to == Element::kFloat : narrows)) return true;
    report(error(Kind::kHardwareLimit, call), "%s cannot give %s from %s", call.name, name_of(to),
           name_of(from));
    return false;
}

// The Not instruction also takes floating-point types, which it treats as unsigned integers of their size.
Operand as_bits(Operand operand) {
    if (!is_integer(operand.element))
        operand.element = size_of(operand.element) == 2 ? Element::kUint16 : Element::kUint32;
    return operand;
}

Cost::Rate rate_of(VectorOp operation) {
    switch (operation) {
        case VectorOp::kDiv:
        case VectorOp::kExp:
        case VectorOp::kLn:
        case VectorOp::kSqrt:
            return Cost::kTranscendental;
        case VectorOp::kMulAddDst:
            return Cost::kTwoPass;
        case VectorOp::kLog2:
        case VectorOp::kLog10:
            return Cost::kLibrary;
        default:
            break;
    }
    const bool is_composite = (operation >= VectorOp::kPower && operation <= VectorOp::kSwiGlu) ||
                              operation == VectorOp::kSign || operation >= VectorOp::kFrac;
    return is_composite ? Cost::kLibrary : Cost::kBasic;
}

}  // namespace

void elementwise(const Instruction& original, VectorOp operation) {
    Instruction instruction = original;
    const Call call = instruction.call;
    if (!check_type(call, instruction.rule, instruction.first.element)) return;
    if (operation == VectorOp::kNot) {
        instruction.first = as_bits(instruction.first);
        instruction.destination = as_bits(instruction.destination);
    }
    const uint32_t source_bytes = size_of(instruction.first.element);
    const uint32_t result_bytes = size_of(instruction.destination.element);
    ElementwiseWork work;
    if (!work.walk.resolve(call, instruction.extent,
                           source_bytes > result_bytes ? source_bytes : result_bytes))
        return;
    work.lane = operation == VectorOp::kCopy ? instruction.first.element : lane_of(instruction.first.element);
    work.loop = lane_loop(operation, work.lane);
    if (!work.loop && operation != VectorOp::kCopy) {
        check_type(call, {}, instruction.first.element);
        return;
    }

    work.operation = operation;
    work.sources = instruction.sources;
    work.has_parameter = operation == VectorOp::kSwiGlu;
    work.reads_destination = operation >= VectorOp::kMulAddDst && operation <= VectorOp::kFusedMulAddRelu;

    if (!check_result_type(call, instruction.first.element, instruction.destination.element,
                           work.reads_destination))
        return;

    Footprint footprint(call, rate_of(operation));
    work.scalar = footprint.add_scalar(instruction);
    work.first = work.destination =
        footprint.add(Footprint::kWrite, "destination", work.walk, instruction.destination);
    if (work.sources != Instruction::kScalarOnly)
        work.first = footprint.add(Footprint::kRead, "source", work.walk, instruction.first);
    work.second = work.first;
    if (work.sources == Instruction::kTwo)
        work.second = footprint.add(Footprint::kRead, "second source", work.walk, instruction.second);
    if (work.reads_destination)
        footprint.add(Footprint::kRead, "destination", work.walk, instruction.destination);
    if (check_overlap(call, work.walk, work.destination, work.first) &&
        check_overlap(call, work.walk, work.destination, work.second)) {
        footprint.submit(work);
    }
}

void copy_repeats(const Instruction& instruction) {
    constexpr int64_t kMaxRepeatStride = 4095;
    const Call call = instruction.call;
    if (!check_limit(call, "dstRepeatSize", instruction.destination.repeat_stride, 0, kMaxRepeatStride) ||
        !check_limit(call, "srcRepeatSize", instruction.first.repeat_stride, 0, kMaxRepeatStride) ||
        !check_repeats(call, instruction.extent)) {
        return;
    }
    if (!registers().mask_counts) return elementwise(instruction, VectorOp::kCopy);
    // A repeat may be longer than 256 bytes here. All of its blocks are one block stride apart.
    for (int64_t repeat = 0; repeat < instruction.extent.repeats; ++repeat) {
        Instruction part = instruction;
        for (Operand* operand : {&part.destination, &part.first}) {
            operand->view.address += repeat * operand->repeat_stride * kBlockBytes;
            operand->repeat_stride = operand->block_stride * (kRepeatBytes / kBlockBytes);
        }
        elementwise(part, VectorOp::kCopy);
    }
}

void library_function(const Instruction& instruction, VectorOp operation) {
    const Call call = instruction.call;
    const uint32_t address = instruction.destination.view.address;
    const bool is_in_place =
        address == instruction.first.view.address ||
        (instruction.sources == Instruction::kTwo && address == instruction.second.view.address);
    const bool may_run_in_place = operation == VectorOp::kRint || operation == VectorOp::kTrunc ||
                                  operation == VectorOp::kGelu || operation == VectorOp::kFasterGelu;
    if (is_in_place && !may_run_in_place) {
        report({Kind::kHardwareLimit, Severity::kError, call.name, call.site, "write to another buffer"},
               "%s runs in place, which the vendor's library does not support", call.name);
    }
    elementwise(instruction, operation);
}

void overwrite_scratch(Call call, View scratch, uint32_t bytes) {
    bytes = bytes < kBlockBytes ? bytes : kBlockBytes;
    Footprint footprint(call);
    footprint.add(Footprint::kWrite, "sharedTmpBuffer", scratch, bytes);
    footprint.submit([=](uint8_t* ub) {
        __builtin_memset(ub + scratch.address, kScratchByte, bytes);
        leave_undefined_in_work({ub + scratch.address, bytes});
    });
}

}  // namespace devval_sim
