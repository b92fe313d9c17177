// The element type of a buffer, as a number that the host can pass to a kernel.
#pragma once

#include "kernel_operator.h"

namespace kit {

enum ElementType : int32_t { kInt32, kFloat32, kFloat16, kBfloat16 };

}  // namespace kit
