// The host's half-precision type.
#pragma once

#include "ascendc/float16.h"

namespace op {
using fp16_t = devval_sim::Float16<devval_sim::HalfFormat, struct HostType>;
}  // namespace op
