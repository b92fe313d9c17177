// The calling thread's last error. fail() in device_abi.h sets it.
#pragma once

#include <string>

#include "devval_sim/device_abi.h"

namespace devval_sim {

struct LastError {
    int status = 0;
    std::string message;
};

LastError& last_error();

}  // namespace devval_sim
