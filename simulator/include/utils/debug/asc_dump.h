// A part of AscendC under its own name. Here every part brings the whole.
#pragma once

#include "kernel_operator.h"
