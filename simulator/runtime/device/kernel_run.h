// One execution of a kernel, and the state that its blocks share.
#pragma once

#include "device/cross_core.h"
#include "device/task.h"
#include "undefined/launch_stores.h"

namespace devval_sim {

class Core;

struct KernelRun {
    KernelRun(Stream& stream, int64_t start_cycle);

    const StreamStep& step() const { return stream.steps.front(); }
    const Task& task() const { return *step().task; }
    const KernelType& type() const { return task().build.type; }
    bool is_traced() const { return step().is_traced && task().is_real_kernel(); }
    bool has_blocks_to_start() const { return started_blocks < task().blocks; }
    bool is_finished() const { return running_cores == 0 && (has_trapped || !has_blocks_to_start()); }
    uint32_t core_count(CoreKind kind) const { return task().blocks * type().cores(kind); }
    uint32_t core_count() const { return core_count(CoreKind::kVector) + core_count(CoreKind::kCube); }

    Actor actor_of(CoreKind kind, uint32_t index);
    void end_block(const Core& core);

    Stream& stream;
    uint32_t started_blocks = 0;  // The cores of one block start together.
    uint32_t running_cores = 0;
    bool has_trapped = false;
    CoreKind trapped_kind = CoreKind::kVector;
    int64_t start_time = 0;
    int64_t start_cycle;
    int64_t end_cycle;
    Actor at_end;
    LaunchStores stores;
    std::string signal_edges;  // The signals from other PEs that it waited for, as JSON for its task record.
    CrossCore cross_core;
};

}  // namespace devval_sim
