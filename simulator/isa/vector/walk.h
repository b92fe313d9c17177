// Which bytes a vector instruction touches, given its mask, repeats and strides.
#pragma once

#include <initializer_list>

#include "core.h"

namespace devval_sim {

// An operand placed in UB, with its strides in bytes.
struct Layout {
    uint32_t address;
    uint32_t block_stride;
    uint32_t repeat_stride;
    Element element;
    uint8_t element_bytes;

    uint64_t offset(uint32_t repeat, uint32_t lane) const {
        const uint32_t byte = lane * element_bytes;
        return uint64_t{repeat} * repeat_stride + uint64_t{byte / kBlockBytes} * block_stride +
               byte % kBlockBytes;
    }
};

// Elements that are computed together: one repeat, or several where every operand is contiguous.
struct Step {
    uint32_t repeat;
    uint32_t count;
};

constexpr uint32_t kMaxStepElements = 512;

// Room for one step's elements of any type.
struct alignas(64) StepBuffer {
    uint8_t bytes[kMaxStepElements * sizeof(uint64_t)];

    void fill(uint64_t bits, uint32_t element_bytes, uint32_t count);
};

// The two common widths get a move of known size, which needs no call.
inline void move_element(uint8_t* to, const uint8_t* from, uint32_t bytes) {
    if (bytes == 4) {
        __builtin_memmove(to, from, 4);
    } else if (bytes == 2) {
        __builtin_memmove(to, from, 2);
    } else {
        __builtin_memmove(to, from, bytes);
    }
}

// The elements that an instruction visits, once its Extent is combined with the mask registers. A lane is an
// element's position within its repeat.
struct Walk {
    // Also updates the mask registers as the chip's call does. False if there is nothing to do.
    bool resolve(Call call, const Extent& extent, uint32_t widest_element_bytes);
    // The same for an instruction whose operands have the type of its first source, after checking that type.
    bool resolve(const Instruction& instruction);

    Layout layout(const Operand& operand) const;
    bool is_contiguous(const Layout& layout) const;
    uint32_t lanes_in(uint32_t repeat) const { return repeat + 1 == repeats ? last_lanes : active_lanes; }
    bool is_active(uint32_t lane) const { return !has_gaps || (bits[lane / 64] >> lane % 64 & 1); }
    uint64_t span(const Layout& layout) const;
    uint64_t total_lanes() const { return uint64_t{repeats - 1} * lanes + last_lanes; }

    // Steps of several repeats are allowed only if every layout that they touch is contiguous.
    template <typename Visit>
    void for_each_step(bool contiguous, Visit visit) const {
        const uint32_t batch = contiguous ? kMaxStepElements / lanes : 1;
        for (uint32_t repeat = 0; repeat < repeats; repeat += batch) {
            const uint32_t last = repeat + batch < repeats ? repeat + batch - 1 : repeats - 1;
            visit(Step{repeat, (last - repeat) * lanes + lanes_in(last)});
        }
    }

    // Returns the step's elements as a contiguous array: in UB if they already are one, and else in `spare`.
    const uint8_t* load(const uint8_t* ub, const Layout& layout, Step step, StepBuffer& spare) const;
    const void* load_as(Element lane, const uint8_t* ub, const Layout& layout, Step step,
                        StepBuffer& spare) const;
    void store(uint8_t* ub, const Layout& layout, Step step, const void* values) const;

    uint64_t bits[2];
    uint32_t repeats;
    uint16_t lanes;         // The number of lanes in a full repeat.
    uint16_t active_lanes;  // The number up to and including the last lane that the mask enables.
    uint16_t last_lanes;    // The same for the last repeat.
    bool has_gaps;
    bool ignores_strides;
};

// Reports a number of repeats that does not fit the instruction.
bool check_repeats(Call call, const Extent& extent);

// Reports a destination that overwrites a part of the source which the chip has yet to read. The chip reads
// one repeat ahead of its writes.
bool check_overlap(Call call, const Walk& walk, const Layout& destination, const Layout& source);

// An instruction's scalar, which is given or else read from UB when the work runs.
struct ScalarSource {
    uint64_t read(const uint8_t* ub) const {
        uint64_t value = bits;
        __builtin_memcpy(&value, ub + address, bytes_in_ub);
        return value;
    }
    OriginId origin(const ShadowBytes& shadow) const { return shadow.origin_of(address, bytes_in_ub); }

    uint64_t bits;
    uint32_t address;
    uint32_t bytes_in_ub;
};

// The exact bytes that an instruction reads and writes. It checks them, and then queues the work.
class Footprint {
  public:
    explicit Footprint(Call call, Cost::Rate rate = Cost::kBasic) : call_(call), ub_(this_core().ub) {
        cost_.rate = rate;
    }

    enum Access : uint8_t { kRead, kWrite };

    Layout add(Access access, const char* role, const Walk& walk, const Operand& operand);
    void add(Access access, const char* role, View view, uint64_t bytes, uint32_t count = 1,
             uint64_t stride = 0, uint32_t alignment = kBlockBytes);

    ScalarSource add_scalar(const Instruction& instruction);

    bool is_valid() const { return is_valid_; }

    // `work` is called on the vector pipe with the start of UB, unless an operand broke a rule.
    template <typename Closure>
    bool submit(const Closure& work) {
        static_assert(sizeof(Closure) <= kMaxClosureBytes && __is_trivially_copyable(Closure));
        if (is_valid_)
            submit([](const void* closure) { (*static_cast<const Closure*>(closure))(this_core().ub); },
                   &work, sizeof(work));
        return is_valid_;
    }

    // For work that only moves bytes, whatever their values. Running it on the shadow moves their
    // definedness.
    template <typename Closure>
    bool submit_move(const Closure& move) {
        return submit([move](uint8_t* ub) {
            const ShadowBytes shadow = shadow_in_work(ub);
            for (uint8_t* memory : {ub, shadow.bits, shadow.origins}) {
                if (memory) move(memory);
            }
        });
    }

  private:
    // Enough for the worst mask, which enables every other lane, on each of four operands.
    static constexpr uint32_t kCapacity = 4 * 72;

    void add_to_cost(Access access, const Walk& walk, const Layout& layout);
    void record(Access access, uint64_t address, uint64_t bytes, uint32_t count, uint64_t stride);
    void record_runs(Access access, const Walk& walk, const Layout& layout, uint32_t first_repeat,
                     uint32_t repeats, uint32_t lanes);
    void submit(void (*run)(const void*), const void* closure, uint32_t closure_bytes);

    Call call_;
    const uint8_t* ub_;
    bool is_valid_ = true;
    Cost cost_ = {};
    int cost_operands_ = 0;
    uint64_t longest_operand_bytes_ = 0;  // Of those that are given without a Walk.
    uint32_t counts_[2] = {};
    union Ranges {
        Ranges() {}  // Left uninitialised: most instructions use three.
        Range list[2][kCapacity];
    } ranges_;
};

}  // namespace devval_sim
