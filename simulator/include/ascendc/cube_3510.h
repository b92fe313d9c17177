// Parameter structs of arch 3510's cube core. The vendor declares them on arch 2201 too, so sources for that
// arch name them in code that is never used. No call takes them.
#pragma once

#include "ascendc/cube_params.h"
#include "ascendc/tensor.h"

namespace AscendC {

struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct Dn2NzParams {
    uint16_t dnNum = 0;
    uint16_t nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0;
    uint64_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

// `Params` is deduced, so that these never compete with arch 2201's calls for a list in braces.
#define DEVVAL_SIM_REFUSED(name, Refused)                                                               \
    template <typename To, typename From, typename Params,                                              \
              std::enable_if_t<std::is_same_v<Params, Refused>, int> = 0>                               \
    void name(const To&, const From&, const Params&) {                                                  \
        static_assert(sizeof(To) == 0,                                                                  \
                      #name " with " #Refused " needs arch 3510, whose cube core the simulator lacks"); \
    }
DEVVAL_SIM_REFUSED(LoadData, LoadData2DParamsV2)
DEVVAL_SIM_REFUSED(DataCopy, Dn2NzParams)
#undef DEVVAL_SIM_REFUSED

}  // namespace AscendC
