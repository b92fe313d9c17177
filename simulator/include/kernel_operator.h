// AscendC for a vector core, on the simulator.
#pragma once

#include "ascendc/cast.h"
#include "ascendc/compare.h"
#include "ascendc/data_copy.h"
#include "ascendc/debug.h"
#include "ascendc/elementwise.h"
#include "ascendc/gather.h"
#include "ascendc/math.h"
#include "ascendc/operator_support.h"
#include "ascendc/queue.h"
#include "ascendc/rearrange.h"
#include "ascendc/reduce.h"
#include "ascendc/scalar.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
