// Ops::Base: the arithmetic, platform and shape helpers of the vendor's operator libraries.
#pragma once

#include "devval_tiling/op_log.h"
#include "devval_tiling/platform.h"

namespace Ops::Base {

// A divisor of 0 gives the dividend, and an alignment of 0 gives 0.
template <typename T>
T FloorDiv(T dividend, T divisor) {
    return divisor == 0 ? dividend : dividend / divisor;
}

template <typename T>
T CeilDiv(T dividend, T divisor) {
    if (divisor == 0) {
        return dividend;
    }
    return dividend / divisor + (dividend % divisor != 0 && (dividend > 0) == (divisor > 0));
}

template <typename T>
T FloorAlign(T value, T alignment) {
    return FloorDiv(value, alignment) * alignment;
}

template <typename T>
T CeilAlign(T value, T alignment) {
    return CeilDiv(value, alignment) * alignment;
}

template <typename Context>
uint32_t GetUbBlockSize(Context*) {
    return 32;
}

template <typename Context>
uint32_t GetAivCoreNum(Context* context) {
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
}

template <typename Context>
uint32_t GetUbSize(Context* context) {
    uint64_t bytes = 0;
    platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
        .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return static_cast<uint32_t>(bytes);
}

template <typename Context>
uint32_t GetVRegSize(Context* context) {
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetVecRegLen();
}

template <typename Context>
bool IsRegbaseSocVersion(Context* context) {
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape kOneElement{1};
    return shape.IsScalar() ? kOneElement : shape;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(0));
    for (size_t index = 0; context->GetOutputShape(index) != nullptr; ++index) {
        *context->GetOutputShape(index) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

// Broadcasts the first `input_count` inputs against each other, as NumPy does.
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t input_count = 2) {
    std::vector<int64_t> from_last;
    for (size_t index = 0; index < input_count; ++index) {
        const gert::Shape* shape = context->GetInputShape(index);
        OP_CHECK_NULL_WITH_CONTEXT(context, shape);
        from_last.resize(std::max(from_last.size(), shape->GetDimNum()), 1);
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
            const int64_t length = (*shape)[shape->GetDimNum() - 1 - axis];
            OP_LOGE_IF(length != 1 && from_last[axis] != 1 && length != from_last[axis], ge::GRAPH_FAILED,
                       context, "input %zu of shape %s cannot be broadcast", index, ToString(*shape).c_str());
            from_last[axis] = length != 1 ? length : from_last[axis];
        }
    }
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, output);
    output->SetScalar();
    std::for_each(from_last.rbegin(), from_last.rend(),
                  [output](int64_t length) { output->AppendDim(length); });
    return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
