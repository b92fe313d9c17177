// The test copies the built-in cases' headers beside this file.
#include "kernel_operator.h"
#include "linear_tiling.h"
#include "multiplier.h"

using namespace AscendC;
using kit::Matrix;

constexpr uint16_t kProductReady = 0;

__aicore__ inline void multiply_band(TPipe& pipe, GM_ADDR x, GM_ADDR w, GM_ADDR product,
                                     const LinearTiling& plan) {
    const int64_t first = GetBlockIdx() * kBandRows;
    kit::Multiplier multiplier(pipe, kit::kFloat16, kBandRows);
    multiplier.multiply(Matrix::dense(x, plan.m, plan.k).rows_from(first, kBandRows),
                        Matrix::dense(w, plan.k, plan.n));
    multiplier.store(Matrix::dense(product, plan.m, plan.n).rows_from(first, kBandRows));
    multiplier.release();
}

__aicore__ inline void add_half_band(TPipe& pipe, GM_ADDR product, GM_ADDR residual, GM_ADDR y,
                                     const LinearTiling& plan) {
    const auto mine = [&](GM_ADDR matrix) {
        return Matrix::dense(matrix, plan.m, plan.n).rows_from(GetBlockIdx() * kBandRows / 2, kBandRows / 2);
    };
    const int32_t count = mine(y).rows * plan.n;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2 * count * sizeof(half));
    const LocalTensor<half> sums = buffer.Get<half>();
    DataCopy(sums, mine(product).tensor<half>(), count);
    DataCopy(sums[count], mine(residual).tensor<half>(), count);
    PipeBarrier<PIPE_ALL>();
    Add(sums, sums, sums[count], count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(mine(y).tensor<half>(), sums, count);
}

extern "C" __global__ __aicore__ void linear(GM_ADDR x, GM_ADDR w, GM_ADDR residual, GM_ADDR y,
                                             GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(LinearTiling);
    GET_TILING_DATA(plan, tiling);
    TPipe pipe;
    if (TILING_KEY_IS(1)) {
        KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIC_ONLY);
        multiply_band(pipe, x, w, y, plan);
    } else if (TILING_KEY_IS(2)) {
        if ASCEND_IS_AIC {
            multiply_band(pipe, x, w, workspace, plan);
            CrossCoreSetFlag<2, PIPE_FIX>(kProductReady);
        } else {
            CrossCoreWaitFlag(kProductReady);
            add_half_band(pipe, workspace, residual, y, plan);
        }
    }
}
