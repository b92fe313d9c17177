// SIGUSR2 asks where a PE stands. A fault in a kernel becomes a finding before it ends the process.
#pragma once

namespace devval_sim {

void install_signal_handlers();

// A kernel that overflows its stack leaves none for the handler.
void use_alternate_signal_stack();

}  // namespace devval_sim
