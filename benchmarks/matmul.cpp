// An ordinary matmul of square half matrices: tiled for L1 and L0, with two buffers in each.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kRows = 128;
constexpr uint32_t kColumns = 256;
constexpr uint32_t kDepthInL1 = 256;
constexpr uint32_t kDepthInL0 = 64;
constexpr uint32_t kSide = 16;  // Of a fractal.

class Matmul {
  public:
    __aicore__ Matmul(__gm__ half* left, __gm__ half* right, __gm__ half* result, uint32_t size)
        : size_(size) {
        left_.SetGlobalBuffer(left);
        right_.SetGlobalBuffer(right);
        result_.SetGlobalBuffer(result);
        pipe_.InitBuffer(left_in_l1_, 2, kRows * kDepthInL1 * sizeof(half));
        pipe_.InitBuffer(right_in_l1_, 2, kDepthInL1 * kColumns * sizeof(half));
        pipe_.InitBuffer(left_in_l0_, 2, kRows * kDepthInL0 * sizeof(half));
        pipe_.InitBuffer(right_in_l0_, 2, kDepthInL0 * kColumns * sizeof(half));
        pipe_.InitBuffer(sums_, 1, kRows * kColumns * sizeof(float));
    }

    __aicore__ void compute_tile(uint32_t row, uint32_t column) {
        LocalTensor<float> sums = sums_.AllocTensor<float>();
        for (uint32_t k = 0; k < size_; k += kDepthInL1) {
            LocalTensor<half> left = fetch(left_in_l1_, left_[row * size_ + k], kRows, kDepthInL1);
            LocalTensor<half> right = fetch(right_in_l1_, right_[k * size_ + column], kDepthInL1, kColumns);
            for (uint32_t step = 0; step < kDepthInL1; step += kDepthInL0)
                multiply(sums, left[step * kRows], right[step * kSide], k + step == 0);
            left_in_l1_.FreeTensor(left);
            right_in_l1_.FreeTensor(right);
        }
        sums_.EnQue(sums);
        sums = sums_.DeQue<float>();
        Fixpipe(result_[row * size_ + column], sums, {kColumns, kRows, kRows, size_, false, F322F16});
        sums_.FreeTensor(sums);
    }

  private:
    template <typename Queue>
    __aicore__ LocalTensor<half> fetch(Queue& queue, const GlobalTensor<half>& source, uint32_t rows,
                                       uint32_t columns) {
        LocalTensor<half> tile = queue.template AllocTensor<half>();
        DataCopy(tile, source, Nd2NzParams(1, rows, columns, 0, size_, rows, 1, 0));
        queue.EnQue(tile);
        return queue.template DeQue<half>();
    }

    __aicore__ void multiply(const LocalTensor<float>& sums, const LocalTensor<half>& left,
                             const LocalTensor<half>& right, bool is_first) {
        LocalTensor<half> a = left_in_l0_.AllocTensor<half>();
        LocalTensor<half> b = right_in_l0_.AllocTensor<half>();
        for (uint32_t row = 0; row < kRows; row += kSide)
            LoadData(a[row * kDepthInL0], left[row * kSide],
                     {0, kDepthInL0 / kSide, kRows / kSide, 0, 0, false, 0});
        for (uint32_t k = 0; k < kDepthInL0; k += kSide)
            LoadData(b[k * kColumns], right[k * kSide],
                     {0, kColumns / kSide, kDepthInL1 / kSide, 0, 0, true, 0});
        left_in_l0_.EnQue(a);
        right_in_l0_.EnQue(b);
        a = left_in_l0_.DeQue<half>();
        b = right_in_l0_.DeQue<half>();
        Mmad(sums, a, b, {kRows, kColumns, kDepthInL0, 0, false, is_first});
        left_in_l0_.FreeTensor(a);
        right_in_l0_.FreeTensor(b);
    }

    TPipe pipe_;
    TQue<TPosition::A1, 1> left_in_l1_;
    TQue<TPosition::B1, 1> right_in_l1_;
    TQue<TPosition::A2, 1> left_in_l0_;
    TQue<TPosition::B2, 1> right_in_l0_;
    TQue<TPosition::CO1, 1> sums_;
    GlobalTensor<half> left_, right_, result_;
    uint32_t size_;
};

__global__ __cube__ void matmul(__gm__ half* left, __gm__ half* right, __gm__ half* result, uint32_t size) {
    Matmul tiles(left, right, result, size);
    const uint32_t tiles_across = size / kColumns;
    for (uint32_t tile = GetBlockIdx(); tile < size / kRows * tiles_across; tile += GetBlockNum())
        tiles.compute_tile(tile / tiles_across * kRows, tile % tiles_across * kColumns);
}

// `size` is a multiple of 256.
extern "C" void matmul_float16(void* left, void* right, void* result, uint32_t size) {
    constexpr uint32_t kBlocks = 20;
    matmul<<<kBlocks, nullptr, nullptr>>>(static_cast<half*>(left), static_cast<half*>(right),
                                          static_cast<half*>(result), size);
}
