// Examples include this for the FFTS address, which util_get_ffts_config gives.
#pragma once

#include "acl/acl.h"
