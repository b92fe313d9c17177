// Setting and resetting the modes that outlive a kernel.
#include "core.h"

namespace devval_sim {

void set_atomic(Call call, Atomic operation) {
    registers().atomic = operation;
    registers().note_setter(Mode::kAtomic, call);
}

void set_atomic_element(Call call, Element element) {
    check_type(call, rules::kAtomicCopy, element);
    Registers& state = registers();
    state.has_atomic_element = true;
    state.atomic_element = element;
    state.note_setter(Mode::kAtomicElement, call);
}

void apply_atomic_mode(Call call, Copy& copy) {
    const Registers& state = registers();
    if (state.atomic == Atomic::kNone) return;
    const bool is_own_mode = !(state.inherited >> static_cast<int>(Mode::kAtomic) & 1);
    state.use(is_own_mode ? Mode::kAtomicElement : Mode::kAtomic, call);
    if (!state.has_atomic_element) {
        report(error(Kind::kHardwareLimit, call, "call SetAtomicType, or a built-in such as set_atomic_f32"),
               "%s is atomic, but the element type of atomic copies has not been set", call.name);
    }
    copy.atomic = state.atomic;
    copy.element = state.atomic_element;
}

void set_mask_mode(Call call, bool counts) {
    registers().mask_counts = counts;
    registers().note_setter(Mode::kMaskMode, call);
}

void set_mask_bits(Call call, uint64_t high, uint64_t low) {
    Registers& state = registers();
    state.masked_off[0] = ~low;
    state.masked_off[1] = ~high;
    state.note_setter(Mode::kMask, call);
}

void set_copy_loops(Call call, Direction direction, const CopyLoops* loops) {
    constexpr int64_t kMaxLoops = (1 << 21) - 1;
    const bool is_outbound = direction == Direction::kOutbound;
    const bool is_on = loops && check_limit(call, "loop1Size", loops->counts[0], 0, kMaxLoops) &&
                       check_limit(call, "loop2Size", loops->counts[1], 0, kMaxLoops);
    Registers& state = registers();
    state.has_copy_loops[is_outbound] = is_on;
    if (is_on) state.copy_loops[is_outbound] = *loops;
    state.note_setter(is_outbound ? Mode::kOutboundLoops : Mode::kInboundLoops, call);
}

void reset_modes() {
    Modes& modes = registers();
    Modes reset{};
    reset.has_hf32 = modes.has_hf32;
    reset.has_unit_flags_set = modes.has_unit_flags_set;
    for (int mode = 0; mode < kModeCount; ++mode) {
        if (kModesThatInitSocStateKeeps >> mode & 1) reset.setters[mode] = modes.setters[mode];
    }
    modes = reset;
    registers().inherited &= kModesThatInitSocStateKeeps;
}

}  // namespace devval_sim
