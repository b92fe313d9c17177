// Turning a core's records, as the simulator made them, into the program that the model times.
//
// How often a core polled a flag in the simulator says nothing of the chip, so a spin must count as one
// dependency. A record is news if it changes global memory, joins other cores, or is a read that finds what
// that line of the source has not just found at that address. When a read finds a changed value, the polls of
// that address since the last news have all failed, and everything from the first of them on is dropped. A
// loop whose reads never change is no spin, and stays whole.
#pragma once

#include <vector>

#include "device/trace_format.h"

namespace devval_sim::timing {

// Drops the failed polls, and moves each counter next to its read or write: a wait before, a raise after.
void put_in_program_order(std::vector<trace::Record>& records);

}  // namespace devval_sim::timing
