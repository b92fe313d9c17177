// y = x × w on cube cores alone (key 1), or plus `residual` on the vector cores of a mixed kernel (key 2).
#include "../op_kernel/linear_tiling.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    LinearTiling* plan = context->GetTilingData<LinearTiling>();
    *plan = {x.GetDim(0), context->GetInputShape(1)->GetStorageShape().GetDim(1), x.GetDim(1)};
    const bool adds = *context->GetAttrs()->GetBool(0);
    const uint32_t bands = (plan->m + kBandRows - 1) / kBandRows;
    context->SetTilingKey(adds ? 2 : 1);
    context->SetBlockDim(
        adds ? platform.CalcTschBlockDim(2 * bands, platform.GetCoreNumAic(), platform.GetCoreNumAiv())
             : bands);
    context->GetWorkspaceSizes(1)[0] = adds ? platform.GetLibApiWorkSpaceSize() + 2 * plan->m * plan->n : 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Linear).Tiling(Tile);
