// The calls by which blocks wait for each other, checked against their documented preconditions.
#include "ascendc/sync.h"
#include "core.h"

namespace devval_sim {
namespace {

constexpr const char* kZeroTheWorkspace = "fill gmWorkspace with zeros before the launch";

bool check_flag_id(Call call, int64_t id) {
    return check_limit(call, "the flag id", id, 0, kCrossCoreFlags - 1);
}

bool check_flag_pipe(Call call, pipe_t pipe) {
    const CoreKind kind = this_core().kind;
    if (pipe != PIPE_S && has(kind, pipe_of(pipe))) return true;
    report(error(Kind::kHardwareLimit, call, "name the pipe whose work the other cores need"),
           "%s takes %s on a %s core", call.name,
           kind == CoreKind::kCube ? "PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3 or PIPE_FIX"
                                   : "PIPE_V, PIPE_MTE2 or PIPE_MTE3",
           name_of(kind));
    return false;
}

bool has_both_kinds() {
    const KernelType& type = this_core().kernel.type;
    return type.cube_cores > 0 && type.vector_cores > 0;
}

bool check_flag_mode(Call call, uint32_t mode) {
    if (!check_limit(call, "the mode", mode, 0, kFlagModeCount - 1)) return false;
    const auto chosen = static_cast<FlagMode>(mode);
    if (chosen != FlagMode::kAllOfOneKind && !has_both_kinds()) {
        report(
            error(Kind::kHardwareLimit, call, "use mode 0, which joins all cores of one kind"),
            "%s: mode %u needs a kernel that has cube cores and vector cores, __mix__(1, 1) or __mix__(1, 2)",
            call.name, mode);
        return false;
    }
    if (chosen != FlagMode::kVectorsOfBlock || this_core().kind == CoreKind::kVector) return true;
    report(error(Kind::kHardwareLimit, call, "put the call under `if ASCEND_IS_AIV`, or use mode 2"),
           "%s: mode 1 joins the vector cores of a block, so a cube core cannot use it", call.name);
    return false;
}

}  // namespace

void sync_cores(bool vector_only, Site site) {
    if (!vector_only && !has_both_kinds()) {
        const CoreKind kind = this_core().kind;
        report(
            error(Kind::kDeadlock, {"SyncAll", site}, "use SyncAll<true>, which joins the cores of one kind"),
            "SyncAll<false> waits for %s cores, which a %s kernel never starts", name_of(other_kind(kind)),
            name_of(kind));
        trap();
    }
    sync_all(vector_only ? Scope::kOneKind : Scope::kBothKinds, site);
}

// On the chip each block counts its calls in its own 32 bytes of `counters`, and polls those of all blocks.
// Here the runtime joins the blocks, which then read the counters once and leave them as they were.
void sync_cores_softly(const int32_t* counters, View staging, int32_t cores, Site site) {
    const Call call{"SyncAll", site};
    const CoreInfo& core = this_core();
    if (!runs_on(CoreKind::kVector, call)) return;
    if (!check_limit(call, "the number of cores", cores, 0, core.block_count)) trap();
    const uint32_t members = cores ? cores : core.block_count;
    join_blocks_softly(call, members);
    if (!check_operand(call, "ubWorkspace", staging, members * kBlockBytes)) return;
    const auto* words = reinterpret_cast<const int32_t*>(core.ub + staging.address);
    copy(Pipe::kMte2, {core.ub + staging.address, counters, members * kBlockBytes}, call.name, site);
    pipe_barrier(Pipe::kAll, site);
    for (uint32_t block = 0; block < members; ++block) {
        const int32_t counter = words[block * kBlockBytes / sizeof(int32_t)];
        if (counter == 0) continue;
        return report(error(Kind::kUninitializedRead, call, kZeroTheWorkspace),
                      "SyncAll: the counter of block %u in gmWorkspace starts as %d instead of 0", block,
                      counter);
    }
}

void set_cross_core_flag(Call call, uint32_t mode, pipe_t pipe, int64_t id) {
    if (!check_flag_mode(call, mode) || !check_flag_id(call, id)) trap();
    cross_core_arrive(call, static_cast<FlagMode>(mode),
                      check_flag_pipe(call, pipe) ? pipe_of(pipe) : Pipe::kAll, id);
}

void await_cross_core_flag(Call call, pipe_t pipe, int64_t id) {
    if (!check_flag_id(call, id)) trap();
    const bool stalls_one_pipe =
        chip().flag_waits_stall_one_pipe && pipe != PIPE_S && check_flag_pipe(call, pipe);
    cross_core_await(call, stalls_one_pipe ? pipe_of(pipe) : Pipe::kScalar, id);
}

int64_t index_of_block_flag(Call call, bool vector_only, int32_t block, int32_t event) {
    const int64_t blocks = get_block_num() * (vector_only ? 1 : 2);
    if (!runs_on(CoreKind::kVector, call)) return 0;
    require_resident_blocks(call);
    if (!check_limit(call, "blockIdx", block, 0, blocks - 1) ||
        !check_limit(call, "eventID", event, 0, INT32_MAX))
        trap();
    return event * blocks + block;
}

void refuse_flag_value(Call call, int32_t value) {
    report(error(Kind::kUninitializedRead, call, kZeroTheWorkspace),
           "%s: the flag in gmWorkspace is %d, so the chip would wait for ever for 0 or 1", call.name, value);
    trap();
}

void step_turns(Call call, TurnStep step, View staging) {
    using Turn = Registers::Turn;
    if (!runs_on(CoreKind::kVector, call)) return;
    Turn& turn = registers().turn;
    require_resident_blocks(call);
    check_operand(call, "ubWorkspace", staging, (this_core().block_count + 1) * kBlockBytes);
    if (step != TurnStep::kInitialise && turn != (step == TurnStep::kWait ? Turn::kAwaited : Turn::kTaken)) {
        const char* missing = turn == Turn::kUninitialised ? "InitDetermineComputeWorkspace"
                              : step == TurnStep::kWait    ? "NotifyNextBlock"
                                                           : "WaitPreBlock";
        report(error(Kind::kPipeSync, call,
                     "each block calls InitDetermineComputeWorkspace once, then WaitPreBlock and "
                     "NotifyNextBlock in turn"),
               "%s comes with no %s before it", call.name, missing);
        trap();
    }
    turn = step == TurnStep::kWait ? Turn::kTaken : Turn::kAwaited;
}

void set_ffts_address(uint64_t address) { registers().has_ffts_address = address != 0; }

}  // namespace devval_sim
