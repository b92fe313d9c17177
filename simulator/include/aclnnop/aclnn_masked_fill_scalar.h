#pragma once

#include "devval_sim/aclnn_operators.h"
