#include "unit_flags.h"

#include <algorithm>

#include "state.h"

namespace devval_sim::cube {
namespace {

constexpr uint8_t kWaitsOnly = 2;
constexpr uint8_t kWaitsAndFlips = 3;
constexpr Pipe kPipeOfSide[] = {Pipe::kMatrix, Pipe::kFix};

bool is_set(const UnitFlag& flag) { return flag.flips[0] > flag.flips[1]; }

// All of L0C's flags, for a range-based loop.
struct AllUnitFlags {
    UnitFlag* begin() const { return state().unit_flags(); }
    UnitFlag* end() const { return begin() + State::unit_flag_count(); }
};

}  // namespace

bool UnitFlags::check_mode(Call call, uint8_t mode) {
    if (mode == 0 || mode == kWaitsOnly || mode == kWaitsAndFlips) return true;
    report(error(call), "%s: unitFlag is %u, but the chip takes 0, 2 or 3", call.name, mode);
    return false;
}

UnitFlags::UnitFlags(Call call, Pipe pipe, uint8_t mode, View tensor, const Pieces& pieces)
    : UnitFlags(call, pipe, mode) {
    if (mode == 0) return;
    UnitFlag* const all = state().unit_flags();
    std::vector<bool> is_used(State::unit_flag_count());
    for (uint64_t matrix = 0; matrix < pieces.axes[1].count; ++matrix) {
        for (uint64_t strip = 0; strip < pieces.axes[0].count; ++strip) {
            const uint64_t start = tensor.address - start_of(Memory::kL0C) + matrix * pieces.axes[1].stride +
                                   strip * pieces.axes[0].stride;
            const uint64_t end = std::min(divide_up(start + pieces.bytes, kUnitFlagBytes), is_used.size());
            for (uint64_t index = start / kUnitFlagBytes; index < end; ++index) {
                if (!is_used[index]) flags_.push_back(all + index);
                is_used[index] = true;
            }
        }
    }
}

void UnitFlags::wait_until(uint32_t set) const {
    for (uint32_t& waits = state().unit_flag_events.waits[side_]; waits < set; ++waits)
        wait_flag(kPipeOfSide[!side_], kPipeOfSide[side_], kImplicitEvent, call_.site, call_.name);
}

// Waits for a set that is still to come. Each open wait also includes those before it.
void UnitFlags::open_wait() const {
    const UnitFlagEvents& events = state().unit_flag_events;
    const uint32_t last = std::max(events.waits[side_], events.sets[!side_]);
    const uint32_t open_waits = last - events.sets[!side_];
    const auto is_awaited = [&](const UnitFlag* flag) {
        const uint32_t awaited = flag->awaited_flips[side_][last % kMaxFlipsAhead];
        return needed_flips(*flag) <= std::max(awaited, flag->flips[!side_]);
    };
    if (open_waits > 0 && std::all_of(flags_.begin(), flags_.end(), is_awaited)) return;
    const uint32_t next = last + (open_waits < kMaxFlipsAhead);
    for (UnitFlag& flag : AllUnitFlags()) {
        uint32_t* const awaited = flag.awaited_flips[side_];
        awaited[next % kMaxFlipsAhead] = open_waits > 0 ? awaited[last % kMaxFlipsAhead] : 0;
    }
    for (UnitFlag* flag : flags_) flag->awaited_flips[side_][next % kMaxFlipsAhead] = needed_flips(*flag);
    wait_until(next);
}

void UnitFlags::await() const {
    if (mode_ == 0) return;
    this_core().registers->use(Mode::kUnitFlags, call_);
    uint32_t latest_set = 0;
    for (const UnitFlag* flag : flags_) {
        const uint32_t needed = needed_flips(*flag);
        if (needed > flag->flips[!side_]) return open_wait();
        if (needed > 0)
            latest_set = std::max(latest_set, flag->set_after_flip[!side_][needed % kMaxFlipsAhead]);
    }
    wait_until(latest_set);
}

bool UnitFlags::ends_first_open_wait() const {
    const uint32_t wait = state().unit_flag_events.sets[side_] + 1;
    return std::all_of(AllUnitFlags().begin(), AllUnitFlags().end(), [&](const UnitFlag& flag) {
        return flag.flips[side_] >= flag.awaited_flips[!side_][wait % kMaxFlipsAhead];
    });
}

void UnitFlags::flip() const {
    if (mode_ != kWaitsAndFlips) return;
    UnitFlagEvents& events = state().unit_flag_events;
    uint32_t& sets = events.sets[side_];
    for (UnitFlag* flag : flags_)
        flag->set_after_flip[side_][++flag->flips[side_] % kMaxFlipsAhead] = sets + 1;
    const auto set = [&] {
        set_flag(kPipeOfSide[side_], kPipeOfSide[!side_], kImplicitEvent, call_.site);
        ++sets;
    };
    if (events.waits[!side_] <= sets) set();
    while (events.waits[!side_] > sets && ends_first_open_wait()) set();

    Registers& registers = *this_core().registers;
    registers.has_unit_flags_set = std::any_of(AllUnitFlags().begin(), AllUnitFlags().end(), is_set);
    if (side_ == 0 || !registers.has_unit_flags_set) registers.note_setter(Mode::kUnitFlags, call_);
}

void UnitFlags::clear_all(Call call) {
    UnitFlags set_flags(call, Pipe::kFix, kWaitsAndFlips);
    for (UnitFlag& flag : AllUnitFlags()) {
        if (is_set(flag)) set_flags.flags_.push_back(&flag);
    }
    set_flags.flip();
}

}  // namespace devval_sim::cube
