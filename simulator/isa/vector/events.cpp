// Events and barriers, checked against the chip's rules before they reach the pipes.
#include "ascendc/sync.h"
#include "core.h"

namespace devval_sim {
namespace {

// AscendC's own SetFlag and WaitFlag skip these pairs on the kind of core that lacks them.
bool is_skipped_by_library(Pipe from, Pipe to) {
    const uint32_t pair = bit_set(from, to);
    return (pair & bit_set(Pipe::kVector)) || pair == bit_set(Pipe::kMte2, Pipe::kMte1) ||
           pair == bit_set(Pipe::kMte1, Pipe::kMatrix) || pair == bit_set(Pipe::kMatrix, Pipe::kFix);
}

// Whether the running core has both pipes. It skips a call that is meant for the kernel's other kind of core.
bool check_pipes(Call call, Pipe from, Pipe to) {
    const CoreInfo& core = this_core();
    if (has(core.kind, from) && has(core.kind, to)) return true;
    const CoreKind other = other_kind(core.kind);
    if (has(other, from) && has(other, to) &&
        (core.kernel.type.cores(other) > 0 || is_skipped_by_library(from, to)))
        return false;
    report(error(Kind::kHardwareLimit, call), "%s names a pipe that a %s core does not have; it has %s",
           call.name, name_of(core.kind),
           core.kind == CoreKind::kCube ? "S, M, MTE1, MTE2, MTE3 and FIX" : "S, V, MTE2 and MTE3");
    return false;
}

bool check_event(Call call, pipe_t from, pipe_t to, int32_t id) {
    return check_pipes(call, pipe_of(from), pipe_of(to)) &&
           check_limit(call, "the event id", id, 0, kHardwareEvents - 1);
}

uint8_t& raised_events(pipe_t from, pipe_t to) {
    const Pipe source = pipe_of(from);
    const Pipe target = pipe_of(to);
    if (source == Pipe::kAll || target == Pipe::kAll) __builtin_unreachable();  // check_event refuses it.
    return registers().raised_events[static_cast<int>(source)][static_cast<int>(target)];
}

}  // namespace

void set_event(pipe_t from, pipe_t to, int32_t id, Site site) {
    const Call call{"SetFlag", site};
    if (!check_event(call, from, to, id)) return;
    check_event_is_free(call, {pipe_of(from), pipe_of(to)}, id);
    raised_events(from, to) |= 1u << id;
    set_flag(pipe_of(from), pipe_of(to), id, site);
}

void wait_event(pipe_t from, pipe_t to, int32_t id, Site site) {
    if (!check_event({"WaitFlag", site}, from, to, id)) return;
    raised_events(from, to) &= ~(1u << id);
    wait_flag(pipe_of(from), pipe_of(to), id, site);
}

void order_pipe(pipe_t pipe, Site site) {
    const Call call{"PipeBarrier", site};
    if (pipe == PIPE_S) {
        report(error(Kind::kHardwareLimit, call, "remove it: the scalar unit runs in order"),
               "PipeBarrier<PIPE_S> is a hardware error");
    } else if (pipe == PIPE_ALL || check_pipes(call, pipe_of(pipe), pipe_of(pipe))) {
        pipe_barrier(pipe_of(pipe), site);
        if (pipe == PIPE_ALL) forget_tensor_uses();
    }
}

}  // namespace devval_sim
