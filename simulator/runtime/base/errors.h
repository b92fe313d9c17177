// The calling thread's last error. fail() in device_abi.h sets it.
#pragma once

#include "devval_sim/device_abi.h"

namespace devval_sim {

// It has no destructor, since a thread's objects are destroyed before the simulator's last work at exit.
struct LastError {
    int status = 0;
    char message[1024] = "";
};

LastError& last_error();

}  // namespace devval_sim
