// What the simulator tells a job's supervisor.
#pragma once

#include <string>

namespace devval_sim {

// Writes a JSON object to the supervisor, or `plain` to standard error if there is none.
void write_event(const std::string& json, const std::string& plain);

}  // namespace devval_sim
