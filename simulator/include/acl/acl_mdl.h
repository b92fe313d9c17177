// Graph capture and replay are declared with the rest of the runtime.
#pragma once

#include "acl/acl_rt.h"
