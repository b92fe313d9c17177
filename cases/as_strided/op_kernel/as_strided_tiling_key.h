#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

// The input fits UB: load it whole and gather from it.
#define AS_STRIDED_PATH_A 0
// It does not: copy in each element by itself.
#define AS_STRIDED_PATH_B 1

ASCENDC_TPL_ARGS_DECL(AsStrided, ASCENDC_TPL_UINT_DECL(kPath, ASCENDC_TPL_1_BW, ASCENDC_TPL_UI_LIST,
                                                       AS_STRIDED_PATH_A, AS_STRIDED_PATH_B));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(kPath, ASCENDC_TPL_UI_LIST, AS_STRIDED_PATH_A,
                                                          AS_STRIDED_PATH_B)));
