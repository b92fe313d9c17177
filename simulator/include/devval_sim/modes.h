// The modes of a core that a kernel sets, and that stay set for the next kernel on that core.
#pragma once

#include "devval_sim/device_abi.h"

namespace devval_sim {

// The atomic mode and its element type apply to every later copy from the core to global memory.
DEVVAL_SIM_API void set_atomic(Call call, Atomic operation);
DEVVAL_SIM_API void set_atomic_element(Call call, Element element);

// In counter mode the low word of the mask is a number of elements. In normal mode each bit enables one.
DEVVAL_SIM_API void set_mask_mode(Call call, bool counts);
DEVVAL_SIM_API void set_mask_bits(Call call, uint64_t high, uint64_t low);

// Puts modes in their default state, as InitSocState and TPipe do.
DEVVAL_SIM_API void reset_modes();

}  // namespace devval_sim
