// The host's bfloat16 type.
#pragma once

#include "ascendc/float16.h"

namespace op {
using bfloat16 = devval_sim::Float16<devval_sim::BrainFormat, struct HostType>;
}  // namespace op
