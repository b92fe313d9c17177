#include "device/joining_launches.h"

#include "base/settings.h"
#include "check/explain/races.h"
#include "device/core.h"
#include "device/kernel_run.h"

namespace devval_sim {

void JoiningLaunches::note(Core& core, const Origin& origin) {
    const KernelRun& kernel = *core.kernel;
    if (!settings.checked || kernel.task().blocks == 1 || core.info.kernel.is_batched) return;
    for (const CoreKind kind : kCoreKinds) {
        if (kernel.core_count(kind) > 0) note_cores(core, kind, origin);
    }
}

void JoiningLaunches::note_cores(Core& core, CoreKind kind, const Origin& origin) {
    const uint32_t blocks = core.kernel->core_count(kind);
    const TaskRun& task = *core.actor.task;
    auto& launches = latest_[{core.kernel->stream.device_id, kind}];
    Ref<Access>& own = launches[{blocks, task.stream}];
    if (own && own->task.get() == &task) return;
    own = unlinked(*core.untracked_access(origin));

    for (const auto& [key, wait] : launches) {
        const uint32_t other_blocks = key.first;
        const Ref<Access>& other = wait;
        if (other == own || blocks + other_blocks <= chip().cores(kind) || other->is_before(task.start))
            continue;
        raise(
            {Kind::kHardwareLimit, Severity::kError, std::min(own->location, other->location),
             std::max(own->location, other->location)},
            [&] {
                return Finding{
                    text("%s joins %u blocks on stream %d, and %s joins %u on stream %d. Nothing orders the "
                         "two launches, so each may get only a part of the chip's %u %s cores, and hang",
                         other->describe().c_str(), other_blocks, other->task->stream,
                         own->describe().c_str(), blocks, task.stream, chip().cores(kind), name_of(kind)),
                    {{other}, {own}, launch_side(*other), launch_side(*own)},
                    "declare the kernels __schedmode__(1), order the streams with an event, or launch fewer "
                    "blocks"};
            });
    }
}

}  // namespace devval_sim
