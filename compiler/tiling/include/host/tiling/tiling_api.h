#pragma once

#include "devval_tiling/platform.h"
#include "devval_tiling/tiling_def.h"
