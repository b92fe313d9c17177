// When nothing can run, each PE in turn says what it waits for, and the last one reports the deadlock.
#pragma once

#include <string>

namespace devval_sim {

void open_inquest();
bool is_inquest_open();
// A PE that has not testified; -1 if there is none.
int next_witness();
// Closes the inquest instead if one of this PE's waits has only missed its signal and can go on.
void testify();
// Reports the deadlock, and ends every wait.
void conclude_inquest();

// Where this PE stands, as an event for the supervisor. Needs a SessionLock.
std::string standing_event();

}  // namespace devval_sim
