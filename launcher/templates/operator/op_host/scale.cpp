// Scale's definition and tiling. `devval tiling` shows what the tiling function gives for each shape.
#include <algorithm>
#include <vector>

#include "../op_kernel/scale_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

// Shares are multiples of this, so that no two cores write to one cache line.
constexpr int64_t kGrainBytes = 512;

int64_t DivideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t grain = kGrainBytes / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    // UB holds the buffers of two queues.
    const int64_t longestTile = ubBytes / (2 * kBuffers) / kGrainBytes * grain;
    const int64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (length <= 0 || longestTile == 0) {
        return ge::GRAPH_FAILED;
    }

    ScaleTilingData* plan = context->GetTilingData<ScaleTilingData>();
    plan->length = length;
    plan->blockLength = DivideUp(length, platform.GetCoreNumAiv() * grain) * grain;
    plan->tileLength = std::min(plan->blockLength, longestTile);
    plan->factor = *context->GetAttrs()->GetFloat(0);
    context->SetBlockDim(DivideUp(length, plan->blockLength));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Scale : public OpDef {
  public:
    explicit Scale(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
        Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
        Attr("factor").AttrType(REQUIRED).Float();
        SetInferShape(InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");
    }
};

OP_ADD(Scale);

}  // namespace ops
