// SIGUSR2 asks where a PE stands. A fault in a kernel becomes a finding before it ends the process.
#pragma once

#include <csignal>

namespace devval_sim {

void install_signal_handlers();

// The PE waits in aclInit for the others, and has no watcher yet to say so.
inline volatile std::sig_atomic_t is_meeting = false;

// A kernel that overflows its stack leaves none for the handler.
void use_alternate_signal_stack();

}  // namespace devval_sim
