// AscendC on the simulator.
#pragma once

#include "ascendc/cast.h"
#include "ascendc/compare.h"
#include "ascendc/data_copy.h"
#include "ascendc/debug.h"
#include "ascendc/dequantise.h"
#include "ascendc/elementwise.h"
#include "ascendc/flexible_scalar.h"
#include "ascendc/gather.h"
#include "ascendc/global_memory.h"
#include "ascendc/group_barrier.h"
#include "ascendc/interpolation.h"
#include "ascendc/math.h"
#include "ascendc/operator_support.h"
#include "ascendc/profiling.h"
#include "ascendc/queue.h"
#include "ascendc/rearrange.h"
#include "ascendc/reduce.h"
#include "ascendc/scalar.h"
#include "ascendc/sort.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
#include "ascendc/tensor_operators.h"
#include "ascendc/tuple.h"

#if __NPU_ARCH__ == 2201
#include "ascendc/cube.h"
#include "ascendc/cube_3510.h"
#endif
