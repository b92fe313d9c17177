// The CUDA twin of as_strided.cpp. It takes the view from the same tiling function, and needs no table:
// a thread finds its place in the input with one multiplication for each axis.
#include "as_strided_tiling.h"

namespace {

constexpr uint32_t kThreads = 512;

// From this many outputs on, the GPU is full, and each thread keeps several loads in flight instead.
constexpr uint32_t kLargeLength = 1 << 19;
constexpr uint32_t kInFlight = 4;

// Tiling keeps every index below 2^32, so sums may wrap on the way, and a negative stride needs no care.
struct View {
    uint32_t length;
    uint32_t offset;
    uint32_t outer_stride;
    uint32_t inner_axes;
    // The axes inside the outermost one, innermost first. `inverse` is 2^64 / `size`, rounded up.
    struct {
        uint64_t inverse;
        uint32_t size;
        uint32_t stride;
    } axes[kMaxRank - 1];
};

template <bool kOneAxis>
__device__ inline uint32_t source_of(const View& view, uint32_t position) {
    uint32_t source = view.offset;
    for (uint32_t axis = 0; !kOneAxis && axis < view.inner_axes; ++axis) {
        const auto outer = static_cast<uint32_t>(__umul64hi(position, view.axes[axis].inverse));
        source += (position - outer * view.axes[axis].size) * view.axes[axis].stride;
        position = outer;
    }
    return source + position * view.outer_stride;
}

template <typename Word, bool kOneAxis, uint32_t kEach>
__global__ void __launch_bounds__(kThreads)
    as_strided_kernel(const Word* __restrict__ input, Word* __restrict__ output,
                      const __grid_constant__ View view) {
    const uint32_t first = blockIdx.x * (kThreads * kEach) + threadIdx.x;
    Word held[kEach];
#pragma unroll
    for (uint32_t step = 0; step < kEach; ++step) {
        held[step] = input[source_of<kOneAxis>(view, min(first + step * kThreads, view.length - 1))];
    }
#pragma unroll
    for (uint32_t step = 0; step < kEach; ++step) {
        if (first + step * kThreads < view.length) {
            output[first + step * kThreads] = held[step];
        }
    }
}

// The view in words of `group` elements.
View view_of(const AsStridedPlan& plan, int64_t group) {
    View view{static_cast<uint32_t>(plan.outputLength / group),
              static_cast<uint32_t>(plan.offset / group),
              0,
              0,
              {}};
    for (uint32_t axis = plan.rank; axis-- > 0;) {
        const bool innermost = axis + 1 == plan.rank;
        const auto size = static_cast<uint32_t>(innermost ? plan.size[axis] / group : plan.size[axis]);
        const auto stride = static_cast<uint32_t>(innermost ? plan.stride[axis] : plan.stride[axis] / group);
        if (axis == 0) {
            view.outer_stride = stride;
        } else if (size > 1) {
            view.axes[view.inner_axes++] = {UINT64_MAX / size + 1, size, stride};
        }
    }
    return view;
}

// Whether the view is made of whole, aligned runs of `group` neighbouring elements.
bool comes_in_groups(const AsStridedPlan& plan, int64_t group) {
    const uint32_t innermost = plan.rank - 1;
    bool whole = plan.stride[innermost] == 1 && plan.size[innermost] % group == 0 && plan.offset % group == 0;
    for (uint32_t axis = 0; axis < innermost; ++axis) {
        whole = whole && plan.stride[axis] % group == 0;
    }
    return whole;
}

template <typename Word, uint32_t kEach>
void launch(cudaStream_t stream, const uint8_t* input, uint8_t* output, const View& view) {
    const auto kernel =
        view.inner_axes == 0 ? as_strided_kernel<Word, true, kEach> : as_strided_kernel<Word, false, kEach>;
    kernel<<<(view.length - 1) / (kThreads * kEach) + 1, kThreads, 0, stream>>>(
        reinterpret_cast<const Word*>(input), reinterpret_cast<Word*>(output), view);
}

}  // namespace

// The block count and the path that tiling chose are Ascend's; the grid here follows from the length alone.
template <int kPath>
void as_strided(uint32_t /*blocks*/, cudaStream_t stream, uint8_t* x, uint8_t* y, uint8_t* /*workspace*/,
                uint8_t* /*tiling*/, const void* host_tiling) {
    constexpr int64_t kGroup = sizeof(uint4) / sizeof(DTYPE_X);
    const auto& plan = *static_cast<const AsStridedPlan*>(host_tiling);
    const bool aligned =
        (reinterpret_cast<uintptr_t>(x) | reinterpret_cast<uintptr_t>(y)) % sizeof(uint4) == 0;
    if (aligned && comes_in_groups(plan, kGroup)) {
        launch<uint4, 1>(stream, x, y, view_of(plan, kGroup));
    } else if (plan.outputLength < kLargeLength) {
        launch<DTYPE_X, 1>(stream, x, y, view_of(plan, 1));
    } else {
        launch<DTYPE_X, kInFlight>(stream, x, y, view_of(plan, 1));
    }
}
