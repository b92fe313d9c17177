// The one internal call of SHMEM's that the vendor's examples make.
#pragma once

#include "shmem.h"

// A barrier of the hosts alone; it completes no work of any stream.
extern "C" DEVVAL_SIM_API int32_t aclshmemi_control_barrier_all();
