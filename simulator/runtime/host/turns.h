// The checked schedule. One PE's device runs at a time, and only while no host runs code of its own, so the
// order depends on the seed alone. Whoever holds the world's lock when the turn is free decides who is next.
#pragma once

#include <cstdint>

namespace devval_sim {

// Gives out the turn if it is free and may be given, or lets finished hosts go, or opens an inquest.
// A PE that is given the turn still has to be woken: see World::turn_is_unannounced.
void offer_turn();

// Whether any device or finished host would go on if all hosts were inside.
bool is_anyone_held_up();

bool is_anyone_outside();

// What a spinning core may spend in one turn when nothing else can run.
uint64_t poll_allowance();

}  // namespace devval_sim
