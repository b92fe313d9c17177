#include "host/turns.h"

#include <algorithm>

#include "base/settings.h"
#include "host/deadlock.h"
#include "world/world.h"

namespace devval_sim {
namespace {

// Spinning cores count as deadlocked once they have made this many loads in total without seeing a change.
constexpr uint64_t kPollLimit = 4'000'000;
constexpr int64_t kOtherThreadsTimeout = 2 * kSecond;
// A host whose wait is over is held back for at most this many turns per PE, while other devices can run.
constexpr uint32_t kTurnsPerPeWhileHeld = 32;

bool takes_part(const PeState& state) { return state.presence != Presence::kLeft; }

bool can_run(const PeState& state) {
    const auto has_changed = [](const WatchedBytes& watch) { return watch.changed(); };
    return takes_part(state) &&
           (state.runnable || std::any_of(state.watches.begin(), state.watches.end(), has_changed));
}

bool is_held(const PeState& state) { return state.presence == Presence::kInside && state.host_finished; }

template <typename Predicate>
bool any_pe(Predicate predicate) {
    return std::any_of(world->pes, world->pes + world->n_pes, predicate);
}

// Round robin; -1 if no PE fits.
template <typename Predicate>
int next_pe(Predicate fits) {
    for (int step = 1; step <= world->n_pes; ++step) {
        const int pe = (world->last_turn + step) % world->n_pes;
        if (fits(world->pes[pe])) return pe;
    }
    return -1;
}

// Picks a PE at random, weighted by speed. Speeds differ by a factor of up to 256 and are drawn again now and
// then, so that every PE is sometimes far behind and sometimes far ahead.
int skewed_pe() {
    Random& random = world->random;
    if (world->last_turn < 0 || random.one_in(16 * world->n_pes)) {
        for (int pe = 0; pe < world->n_pes; ++pe) world->pes[pe].speed = 1u << 4 * random.below(3);
    }
    int chosen = -1;
    uint64_t total = 0;
    for (int pe = 0; pe < world->n_pes; ++pe) {
        if (!can_run(world->pes[pe])) continue;
        total += world->pes[pe].speed;
        if (random.below(total) < world->pes[pe].speed) chosen = pe;
    }
    return chosen;
}

bool give_turn(int pe, TurnPurpose turn_purpose) {
    if (pe < 0) return false;
    world->turn = world->last_turn = pe;
    world->turn_purpose = turn_purpose;
    world->turn_is_unannounced = pe != my_pe;
    if (turn_purpose != TurnPurpose::kReportWaits) world->stuck_since = 0;
    if (turn_purpose == TurnPurpose::kRun) world->fruitless_polls = 0;
    return true;
}

// Devices pause while any host runs its own code, so wake all hosts whose waits are over at the same time.
void release_hosts() {
    world->turns_while_hosts_held = 0;
    world->turn_purpose = TurnPurpose::kRun;
    for (int pe = 0; pe < world->n_pes; ++pe) {
        if (!is_held(world->pes[pe])) continue;
        world->pes[pe].presence = Presence::kOutside;
        world->pes[pe].bell.ring();
    }
}

bool give_poll_turn() {
    if (world->fruitless_polls >= kPollLimit) return false;
    return give_turn(next_pe([](const PeState& state) { return takes_part(state) && state.polling; }),
                     TurnPurpose::kPoll);
}

// Another thread of a host may yet enqueue what the others wait for.
bool may_other_threads_help() {
    if (!any_pe([](const PeState& state) { return takes_part(state) && state.has_other_threads; }))
        return false;
    if (world->stuck_since == 0) world->stuck_since = now();
    return settings.patient || now() - world->stuck_since < kOtherThreadsTimeout;
}

}  // namespace

void offer_turn() {
    if (world->turn >= 0 || world->fatal_status != 0) return;
    if (is_anyone_outside()) return;
    if (is_diagnosing_deadlock()) {
        if (!give_turn(next_pe_to_report(), TurnPurpose::kReportWaits)) report_deadlock();
        return;
    }

    const bool holds_hosts = any_pe(is_held);
    const bool is_overdue = holds_hosts && (settings.skewed ? world->random.one_in(2)
                                                            : ++world->turns_while_hosts_held >
                                                                  kTurnsPerPeWhileHeld * world->n_pes);
    if (is_overdue) return release_hosts();
    if (give_turn(settings.skewed ? skewed_pe() : next_pe(can_run), TurnPurpose::kRun)) return;
    // Alternate between spinning cores and held hosts. Otherwise a host that polls its stream in a loop would
    // starve a kernel's spin that ends by itself.
    if (holds_hosts && (world->turn_purpose == TurnPurpose::kPoll || !give_poll_turn())) release_hosts();
    if (holds_hosts || give_poll_turn()) return;

    const auto is_inside = [](const PeState& state) { return state.presence == Presence::kInside; };
    if (give_turn(next_pe([&](const PeState& state) { return is_inside(state) && state.host_may_time_out; }),
                  TurnPurpose::kTimeOut))
        return;
    if (any_pe([](const PeState& state) { return state.presence == Presence::kAway; })) return;
    if (!any_pe(is_inside) || may_other_threads_help()) return;
    begin_deadlock_diagnosis();
    give_turn(next_pe_to_report(), TurnPurpose::kReportWaits);
}

bool is_anyone_outside() {
    return any_pe([](const PeState& state) { return state.presence == Presence::kOutside; });
}

bool is_anyone_held_up() {
    return any_pe([](const PeState& state) {
        return can_run(state) || is_held(state) || (takes_part(state) && state.polling);
    });
}

uint64_t poll_allowance() { return std::clamp<uint64_t>(world->fruitless_polls / 64, 256, 16'384); }

// With hundreds of PEs, a fixed time would let the sleepers take the processors from the PE that has the
// turn.
int64_t checked_nap() { return std::max(50, world->n_pes) * kMillisecond; }

}  // namespace devval_sim
