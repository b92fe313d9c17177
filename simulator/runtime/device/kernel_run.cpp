#include "device/kernel_run.h"

#include "base/settings.h"
#include "device/core.h"
#include "device/device.h"

namespace devval_sim {

KernelRun::KernelRun(Stream& stream, int64_t start_cycle)
    : stream(stream), start_cycle(start_cycle), end_cycle(start_cycle), at_end(stream.actor) {
    at_end.stale = nullptr;
    if (step().is_recorded) start_time = now();
}

Actor KernelRun::actor_of(CoreKind kind, uint32_t index) {
    Actor actor = stream.actor;
    actor.core = core_number(kind, index);
    if (!settings.checked) return actor;
    std::vector<uint32_t>& numbers = stream.core_actors[static_cast<int>(kind)];
    if (numbers.size() == index)
        numbers.push_back(device->new_actor_number(stream.actor.clock, slots_of(kind)));
    actor.clock = Clock(stream.actor.clock, my_pe, numbers[index], slots_of(kind));
    return actor;
}

void KernelRun::end_block(const Core& core) {
    --running_cores;
    end_cycle = std::max(end_cycle, core.cycles);
    at_end.join(core.actor);
}

}  // namespace devval_sim
