// y = factor * x. Each core moves its share through UB, a tile at a time.
#include "kernel_operator.h"
#include "scale_tiling.h"

using namespace AscendC;

// The build defines DTYPE_X as the element type of the input named x.
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, [[maybe_unused]] GM_ADDR workspace,
                                            GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaleTilingData);
    GET_TILING_DATA(plan, tiling);

    GlobalTensor<DTYPE_X> input;
    GlobalTensor<DTYPE_X> output;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x), plan.length);
    output.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(y), plan.length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputQueue;
    TQue<TPosition::VECOUT, 1> outputQueue;
    pipe.InitBuffer(inputQueue, kBuffers, plan.tileLength * sizeof(DTYPE_X));
    pipe.InitBuffer(outputQueue, kBuffers, plan.tileLength * sizeof(DTYPE_X));

    const int64_t begin = GetBlockIdx() * plan.blockLength;
    const int64_t end = begin + plan.blockLength < plan.length ? begin + plan.blockLength : plan.length;
    for (int64_t first = begin; first < end; first += plan.tileLength) {
        const int32_t count = end - first < plan.tileLength ? end - first : plan.tileLength;
        // DataCopyPad moves exact bytes. DataCopy would drop a tail that does not fill 32.
        const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(DTYPE_X)), 0, 0, 0};

        // Copies and arithmetic run on different pipes: EnQue and DeQue are what orders them.
        LocalTensor<DTYPE_X> values = inputQueue.AllocTensor<DTYPE_X>();
        DataCopyPad(values, input[first], extent, DataCopyPadExtParams<DTYPE_X>{false, 0, 0, 0});
        inputQueue.EnQue(values);

        values = inputQueue.DeQue<DTYPE_X>();
        LocalTensor<DTYPE_X> result = outputQueue.AllocTensor<DTYPE_X>();
        Muls(result, values, static_cast<DTYPE_X>(plan.factor), count);
        outputQueue.EnQue(result);
        inputQueue.FreeTensor(values);

        result = outputQueue.DeQue<DTYPE_X>();
        DataCopyPad(output[first], result, extent);
        outputQueue.FreeTensor(result);
    }
}
