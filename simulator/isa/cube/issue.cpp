#include "issue.h"

#include <algorithm>
#include <string>

namespace devval_sim::cube {
namespace {

using Axis = Pieces::Axis;

// By Memory.
constexpr uint32_t kUsualAlignments[kMemoryCount] = {
    kBlockBytes, kBlockBytes, kFractalBytes, kFractalBytes, kResultFractalBytes, 64, 128};

// The same pieces with the axes in order of their strides, and those of one piece last.
Pieces sorted(Pieces pieces) {
    const auto comes_first = [](const Axis& left, const Axis& right) {
        return left.count > 1 && (right.count == 1 || left.stride < right.stride);
    };
    for (const int first : {0, 1, 0}) {
        if (comes_first(pieces.axes[first + 1], pieces.axes[first]))
            std::swap(pieces.axes[first], pieces.axes[first + 1]);
    }
    return pieces;
}

// The same bytes in fewer pieces, which is less work for the checker.
Pieces joined(Pieces pieces) {
    pieces = sorted(pieces);
    for (Axis& axis : pieces.axes) {
        if (axis.stride > pieces.bytes) break;
        pieces.bytes += (axis.count - 1) * axis.stride;
        axis = {};
    }
    return sorted(pieces);
}

// The vendor's own samples declare tensors without their last fractals' padding, and run. So if the kernel
// placed the tensor itself, whatever lies behind it may well be free, and an overrun is only a warning.
bool check_reach(Call call, const char* role, const Tensor& tensor, uint64_t bytes, Memory memory) {
    const View view = tensor.view;
    if (!tensor.is_placed_by_hand) return check_extent(call, role, view, bytes, memory);
    if (!check_extent(call, role, {view.address, 0}, bytes, memory)) return false;
    if (view.end != 0 && view.address + bytes > view.end) {
        report({Kind::kOutOfBounds, Severity::kWarning, call.name, call.site,
                "declare the tensor with whole fractals, and place the next one behind those",
                this_core().ub + view.address, bytes},
               "%s: the %s covers %lu bytes from %s offset %u, but its tensor is declared to end at %u",
               call.name, role, bytes, name_of(memory), view.address - start_of(memory),
               view.end - start_of(memory));
    }
    return true;
}

// Calls `visit(offset)` for each position along the last two axes.
template <typename Visit>
void for_each_outer(const Pieces& pieces, Visit visit) {
    for (uint64_t outer = 0; outer < pieces.axes[2].count; ++outer) {
        for (uint64_t middle = 0; middle < pieces.axes[1].count; ++middle)
            visit(pieces.offset + outer * pieces.axes[2].stride + middle * pieces.axes[1].stride);
    }
}

}  // namespace

const char* type_name(const Tensor& tensor) {
    return tensor.element_bits == 4 ? "int4b_t" : name_of(tensor.element);
}

bool check_bits(Call call, const char* use, const Tensor& tensor, std::initializer_list<int> element_bits) {
    if (std::count(element_bits.begin(), element_bits.end(), tensor.element_bits)) return true;
    report(error(call), "%s %sdoes not take %s", call.name, use, type_name(tensor));
    return false;
}

bool check_destination(Call call, const Tensor& local, std::initializer_list<Memory> memories) {
    if (std::count(memories.begin(), memories.end(), memory_of(local))) return true;
    std::string allowed;
    for (const Memory memory : memories)
        allowed.append(allowed.empty() ? "" : " or ").append(name_of(memory));
    report(error(call, "check the tensor's TPosition"), "%s: the destination lies in %s, but must lie in %s",
           call.name, name_of(memory_of(local)), allowed.c_str());
    return false;
}

bool check_multiple(Call call, const char* parameter, uint64_t value, uint64_t unit) {
    if (value % unit == 0) return true;
    report(error(call), "%s: %s is %lu, but must be a multiple of %lu", call.name, parameter, value, unit);
    return false;
}

uint64_t Pieces::reach() const {
    uint64_t end = offset + bytes;
    for (const Axis& axis : axes) end += (axis.count - 1) * axis.stride;
    return end;
}

bool Pieces::overlap() const {
    const Pieces ordered = sorted(*this);
    uint64_t inner_bytes = bytes;
    bool is_nested = true;
    for (const Axis& axis : ordered.axes) {
        is_nested &= axis.count == 1 || axis.stride >= inner_bytes;
        inner_bytes += (axis.count - 1) * axis.stride;
    }
    if (is_nested) return false;
    if (axes[0].count * axes[1].count * axes[2].count * bytes > inner_bytes) return true;

    // The axes interleave, so only the pieces themselves can tell.
    std::vector<uint64_t> starts;
    for_each_outer(ordered, [&](uint64_t start) {
        for (uint64_t inner = 0; inner < ordered.axes[0].count; ++inner)
            starts.push_back(start + inner * ordered.axes[0].stride);
    });
    std::sort(starts.begin(), starts.end());
    const auto is_too_close = [&](uint64_t start, uint64_t next) { return next - start < bytes; };
    return std::adjacent_find(starts.begin(), starts.end(), is_too_close) != starts.end();
}

uint8_t* Issue::add(std::vector<Range>& ranges, const char* role, const Tensor& tensor, Memory memory,
                    const Pieces& pieces, uint32_t alignment) {
    uint8_t* start = this_core().ub + tensor.view.address;
    if (tensor.is_global) {
        start = static_cast<uint8_t*>(resolve_alias(tensor.global, pieces.reach()));
        bypasses_l2_ = tensor.bypasses_l2;
    } else {
        is_valid_ = is_valid_ && check_reach(call_, role, tensor, pieces.reach(), memory) &&
                    check_aligned(call_, role, tensor.view,
                                  alignment ? alignment : kUsualAlignments[static_cast<int>(memory)]);
    }
    if (!is_valid_) return start;
    const Pieces runs = joined(pieces);
    for_each_outer(runs, [&](uint64_t offset) {
        ranges.push_back({start + offset, runs.bytes, static_cast<uint32_t>(runs.axes[0].count),
                          static_cast<int64_t>(runs.axes[0].stride)});
    });
    return start;
}

const uint8_t* Issue::read(const char* role, const Tensor& tensor, Memory memory, const Pieces& pieces,
                           uint32_t alignment) {
    return add(reads_, role, tensor, memory, pieces, alignment);
}

uint8_t* Issue::write(const char* role, const Tensor& tensor, Memory memory, const Pieces& pieces) {
    uint8_t* start = add(writes_, role, tensor, memory, pieces, 0);
    if (is_valid_ && pieces.overlap()) {
        report(error(call_, "check the destination's strides"),
               "%s writes some bytes of its %s twice, and the chip does not say which value stays",
               call_.name, role);
    }
    return start;
}

void Issue::submit(void (*run)(const void*), const void* closure, uint32_t closure_bytes) {
    if (!is_valid_) return;
    Work work{run,
              closure,
              closure_bytes,
              reads_.data(),
              static_cast<uint32_t>(reads_.size()),
              writes_.data(),
              static_cast<uint32_t>(writes_.size())};
    work.follows_earlier_work = follows_earlier_work;
    work.atomic = atomic;
    work.element = element;
    work.bypasses_l2 = bypasses_l2_;
    work.cost = cost;
    issue(pipe_, work, call_.name, call_.site);
}

}  // namespace devval_sim::cube
