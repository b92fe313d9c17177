#include "host/waiting.h"

#include <sched.h>

#include "base/settings.h"
#include "device/device.h"
#include "host/deadlock.h"
#include "host/posix_signals.h"
#include "host/session.h"
#include "host/turns.h"

namespace devval_sim {
namespace {

// A timeout this short is taken for part of the program's logic, not for a guard against a hang. Real time
// means nothing in a checked run, so there it expires when nothing else can happen.
constexpr int64_t kShortTimeout = kSecond;
constexpr int64_t kShortTimeoutInRealTime = 5 * kSecond;

// In an unchecked run, a PE that cannot run first yields this many times, and then sleeps. Yielding is cheap,
// and lets the other PEs run when there are more PEs than processors.
constexpr int kYieldingRounds = 200;
constexpr int64_t kFreeNap = kMillisecond;
constexpr uint64_t kFreePollCost = 256;

auto& waits = *new std::vector<HostWait*>;

// Keeps a wait in `waits` while its thread is in it.
class Registration {
  public:
    explicit Registration(HostWait& wait) : wait_(wait) {
        waits.push_back(&wait);
        host_is_waiting = true;
        ++host_wait_count;
    }
    ~Registration() {
        waits.erase(std::find(waits.begin(), waits.end(), &wait_));
        host_is_waiting = !waits.empty();
    }

  private:
    HostWait& wait_;
};

bool is_any_wait_over() {
    return std::any_of(waits.begin(), waits.end(), [](const HostWait* wait) { return wait->is_over(); });
}

void publish_readiness() {
    PeState& state = my_state();
    state.runnable = device->can_run();
    state.polling = false;
    state.watches.clear();
    for (Core* core : device->cores()) {
        if (core->state == Core::State::kBlocked) core->blocker->watch(state.watches);
        if (core->state != Core::State::kSpinning) continue;
        state.polling = true;
        for (const Polls::Entry* read : core->polls.spun_on()) {
            if (addresses.heaps.holds(read->watch.address)) state.watches.push_back(read->watch);
        }
    }
    state.host_finished = is_any_wait_over();
    state.host_may_time_out =
        std::any_of(waits.begin(), waits.end(), [](const HostWait* wait) { return wait->may_expire_early; });
}

void take_turn() {
    use_alternate_signal_stack();
    switch (world->turn_purpose) {
        case TurnPurpose::kRun:
            device->run();
            break;
        case TurnPurpose::kPoll: {
            const uint64_t spent = device->run_spinning_cores(poll_allowance());
            world->fruitless_polls = spent ? world->fruitless_polls + spent : 0;
            break;
        }
        case TurnPurpose::kTimeOut:
            for (HostWait* wait : waits) wait->has_expired |= wait->may_expire_early;
            break;
        case TurnPurpose::kReportWaits:
            report_own_waits();
            break;
    }
    publish_readiness();
    world->turn = -1;
}

void let_others_lock() {
    if (!SessionLock::is_wanted()) return;
    const SessionUnlock unlock;
    sched_yield();
}

void step_inside() {
    publish_readiness();
    my_state().presence = Presence::kInside;
    world->fruitless_polls = 0;
}

void wait_in_turn(HostWait& wait, int64_t deadline) {
    PeState& state = my_state();
    step_inside();
    while (world->fatal_status == 0) {
        if (state.presence != Presence::kInside && world->turn != my_pe) {
            if (wait.is_over()) break;
            if (!is_any_wait_over()) step_inside();
        }
        if (deadline != kForever && now() > deadline && world->turn != my_pe && !is_diagnosing_deadlock())
            break;
        run_in_turn();
    }
    state.presence = Presence::kOutside;
    state.host_finished = false;
    if (waits.size() > 1) state.bell.ring();
}

int outcome_of_failure() {
    WorldLock lock;
    decide_findings();
    return fail(world->fatal_status, "%s", world->fatal_reason);
}

}  // namespace

void run_in_turn() {
    offer_turn();
    if (world->turn == my_pe) {
        take_turn();
        return let_others_lock();
    }
    if (world->fatal_status != 0 || (my_state().presence == Presence::kOutside && waits.size() <= 1)) return;
    Bell& bell = my_state().bell;
    const uint32_t count = bell.count();
    Bell* next = world->turn >= 0 ? &world->pes[world->turn].bell : nullptr;
    const bool wakes_next = std::exchange(world->turn_is_unannounced, false);
    const SessionUnlock unlock;
    // Wake the next PE only after unlocking, or it would wake up just to wait for the lock.
    if (next && wakes_next) next->ring();
    bell.sleep(count, checked_nap());
}

void run_freely(int& idle_rounds) {
    use_alternate_signal_stack();
    Bell& progress = world->progress;
    const uint32_t count = progress.count();
    if (device->run()) {
        idle_rounds = 0;
        if (world->n_pes > 1) progress.ring();
        return let_others_lock();
    }
    // What looks like a spin may be a bounded loop, so let it run on: the longer the idle time, the further.
    const bool is_spinning =
        std::any_of(device->cores().begin(), device->cores().end(),
                    [](const Core* core) { return core->state == Core::State::kSpinning; });
    if (is_spinning && (world->n_pes == 1 || idle_rounds % 16 == 15 || idle_rounds > kYieldingRounds)) {
        if (device->run_spinning_cores(idle_rounds > kYieldingRounds ? 16 * kFreePollCost : kFreePollCost) ==
            0)
            idle_rounds = 0;
    }
    const SessionUnlock unlock;
    if (++idle_rounds <= kYieldingRounds) {
        sched_yield();
    } else {
        progress.sleep(count, kFreeNap);
    }
}

int wait_for(HostWait wait) {
    if (wait.is_done()) return 0;
    const int64_t start = now();
    const int64_t timeout = settings.patient ? kForever : wait.timeout;
    wait.may_expire_early =
        settings.checked && !has_harness && timeout != kForever && timeout <= kShortTimeout;
    const int64_t deadline =
        timeout == kForever ? kForever : start + (wait.may_expire_early ? kShortTimeoutInRealTime : timeout);
    {
        const Registration registration(wait);
        if (settings.checked) wait_in_turn(wait, deadline);
        for (int idle_rounds = 0; !settings.checked && !wait.is_done() && world->fatal_status == 0;) {
            if (deadline != kForever && now() > deadline) break;
            run_freely(idle_rounds);
        }
    }
    if (wait.is_done()) return 0;
    if (world->fatal_status != 0) return outcome_of_failure();
    const SessionUnlock unlock;
    sleep_for(start + timeout - now());
    return kTimedOut;
}

int let_devices_run(const Origin& origin) {
    HostWait wait{origin, [] { return true; }};
    const Registration registration(wait);
    int idle_rounds = 15;
    settings.checked ? wait_in_turn(wait, kForever) : run_freely(idle_rounds);
    return world->fatal_status == 0 ? 0 : outcome_of_failure();
}

const std::vector<HostWait*>& host_waits() { return waits; }

}  // namespace devval_sim
