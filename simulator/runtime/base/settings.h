// The environment variables that simulator/settings.py writes.
#pragma once

#include <cstdint>
#include <string>

#include "devval_sim/device_abi.h"

namespace devval_sim {

struct Settings {
    std::string job;
    int pe = 0;
    int n_pes = 1;
    // The PEs of the job meet in SHMEM's init and not in aclInit, so each may run several programs at once.
    bool meets_at_shmem = false;
    // The supervisor did not start this process as a PE, and must be told what it does and how it ends.
    bool reports_itself = false;
    int devices = 64;
    bool checked = true;
    uint64_t seed = 0;
    bool skewed = false;
    int events_fd = -1;
    bool patient = false;
    CompilerSwitches switches;
    std::string tasks_file;
    std::string coverage_folder;
    std::string trace_folder;
    uint64_t trace_limit = 0;  // In bytes, for all PEs of a world together.
};

// Reads the variables again, those of chip() too.
void load_settings();

int64_t l2_bytes();

inline Settings settings;

// Before aclInit and after aclFinalize, chip() follows the environment; in between it is fixed.
inline bool chip_is_fixed = false;

}  // namespace devval_sim
