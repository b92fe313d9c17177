// The scheduler of checked runs. Only the device of the PE that has the turn runs, and only while no host
// runs its own code, so the order depends on the seed alone. There is no scheduler thread: whichever PE holds
// the world's lock when the turn is free chooses the next.
#pragma once

#include <cstdint>

namespace devval_sim {

// If the turn is free and all hosts wait, takes the next step: gives the turn to a PE, wakes the hosts whose
// waits are over, or begins a deadlock diagnosis. The caller must wake the PE (World::turn_is_unannounced).
void offer_turn();

// Whether a device, or a host whose wait is over, could go on if no host were running its own code.
bool is_anyone_held_up();

bool is_anyone_outside();

// How many polls a spinning core may make in one turn when nothing else can run.
uint64_t poll_allowance();

// How long a thread of a checked run sleeps if nothing wakes it, before it looks for timeouts and dead peers.
int64_t checked_nap();

}  // namespace devval_sim
