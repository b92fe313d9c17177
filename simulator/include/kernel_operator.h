// AscendC for a vector core, on the simulator.
#pragma once

#include "ascendc/cast.h"
#include "ascendc/data_copy.h"
#include "ascendc/debug.h"
#include "ascendc/elementwise.h"
#include "ascendc/operator_support.h"
#include "ascendc/queue.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
