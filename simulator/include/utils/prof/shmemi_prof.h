// Spans that aclshmemx_get_prof reports. As on the chip, they cost nothing except on SHMEM_CYCLE_PROF_PE.
#pragma once

#include "devval_sim/shmem_abi.h"

#define SHMEMI_PROF_START(id)                                                \
    {                                                                        \
        devval_sim::shmem::profile_span(id, true, devval_sim::Site::here()); \
    }
#define SHMEMI_PROF_END(id)                                                   \
    {                                                                         \
        devval_sim::shmem::profile_span(id, false, devval_sim::Site::here()); \
    }
