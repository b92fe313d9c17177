// c = a × b, where a is m × k and b is k × n. Each cube core makes tiles of c, and the data of each goes
//
//     GM ──DataCopy──► L1 ──LoadData──► L0A, L0B ──Mmad──► L0C ──Fixpipe──► GM
//
// The four calls run on four pipes at once. A queue at each memory orders the pipes on its two sides.
// Inside the core a matrix is stored as fractals: squares of 16 × 16 elements, each of them contiguous.
//
// Delete the PipeBarrier, and run the case again to see what the checker says.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int64_t kTile = 64;  // The side of a tile, in elements. The last tile in each direction is shorter.
constexpr int64_t kSide = 16;  // The side of a fractal.
constexpr int64_t kFractal = kSide * kSide;

__aicore__ inline int64_t divide_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }

__aicore__ inline int64_t padded(int64_t length) { return divide_up(length, kSide) * kSide; }

__aicore__ inline int64_t tile_length(int64_t remaining) { return remaining < kTile ? remaining : kTile; }

// One of the two operands, on its way from GM through L1 to L0.
template <TPosition kL1, TPosition kL0>
struct Operand {
    // With two buffers in a queue, one is filled while the other is read.
    __aicore__ inline Operand(TPipe& pipe, GM_ADDR address, int64_t row_length) : stride(row_length) {
        matrix.SetGlobalBuffer((__gm__ half*)address);
        pipe.InitBuffer(l1, 2, kTile * kTile * sizeof(half));
        pipe.InitBuffer(l0, 2, kTile * kTile * sizeof(half));
    }

    // Brings the tile that starts at (row, column) to L0. The caller frees it.
    __aicore__ inline LocalTensor<half> load(int64_t row, int64_t column, int64_t rows, int64_t columns) {
        // Mmad reads a left matrix of one row as a plain vector, which fits one fractal.
        const bool is_vector = kL0 == TPosition::A2 && rows == 1;

        // In L1 the fractals lie column by column. The vendor calls this layout NZ.
        Nd2NzParams copy;
        copy.ndNum = 1;
        copy.nValue = rows;
        copy.dValue = columns;
        copy.srcDValue = stride;
        copy.dstNzC0Stride = is_vector ? 1 : padded(rows);
        copy.dstNzNStride = 1;
        LocalTensor<half> in_l1 = l1.template AllocTensor<half>();
        DataCopy(in_l1, matrix[row * stride + column], copy);
        l1.EnQue(in_l1);

        // In L0 they lie row by row, and L0B wants each of them transposed.
        const int64_t down = divide_up(rows, kSide);
        const int64_t across = is_vector ? 1 : divide_up(columns, kSide);
        LoadData2DParams one_row;
        one_row.repeatTimes = across;
        one_row.srcStride = down;
        one_row.ifTranspose = kL0 == TPosition::B2;
        in_l1 = l1.template DeQue<half>();
        LocalTensor<half> in_l0 = l0.template AllocTensor<half>();
        for (int64_t index = 0; index < down; ++index) {
            LoadData(in_l0[index * across * kFractal], in_l1[index * kFractal], one_row);
        }
        l1.FreeTensor(in_l1);
        l0.EnQue(in_l0);
        return l0.template DeQue<half>();
    }

    GlobalTensor<half> matrix;
    int64_t stride;
    TQue<kL1, 1> l1;
    TQue<kL0, 1> l0;
};

extern "C" __global__ __cube__ void matmul_kernel(GM_ADDR a, GM_ADDR b, GM_ADDR c, int64_t m, int64_t n,
                                                  int64_t k) {
    TPipe pipe;
    Operand<TPosition::A1, TPosition::A2> left(pipe, a, k);
    Operand<TPosition::B1, TPosition::B2> right(pipe, b, n);
    TQue<TPosition::CO1, 1> l0c;
    pipe.InitBuffer(l0c, 2, kTile * kTile * sizeof(float));
    GlobalTensor<float> result;
    result.SetGlobalBuffer((__gm__ float*)c);

    const int64_t tiles_across = divide_up(n, kTile);
    for (int64_t tile = GetBlockIdx(); tile < divide_up(m, kTile) * tiles_across; tile += GetBlockNum()) {
        const int64_t row = tile / tiles_across * kTile;
        const int64_t column = tile % tiles_across * kTile;
        MmadParams sizes;
        sizes.m = tile_length(m - row);
        sizes.n = tile_length(n - column);

        LocalTensor<float> sums = l0c.AllocTensor<float>();
        for (int64_t done = 0; done < k; done += kTile) {
            sizes.k = tile_length(k - done);
            sizes.cmatrixInitVal = done == 0;  // Later steps add to what is there.
            LocalTensor<half> a_tile = left.load(row, done, sizes.m, sizes.k);
            LocalTensor<half> b_tile = right.load(done, column, sizes.k, sizes.n);
            Mmad(sums, a_tile, b_tile, sizes);
            PipeBarrier<PIPE_M>();  // With a small tile, the next Mmad would not wait for these sums.
            left.l0.FreeTensor(a_tile);
            right.l0.FreeTensor(b_tile);
        }
        l0c.EnQue(sums);

        sums = l0c.DeQue<float>();
        const FixpipeParamsV220 layout(sizes.n, sizes.m, padded(sizes.m), n, /* ReLU */ false);
        Fixpipe(result[row * n + column], sums, layout);
        l0c.FreeTensor(sums);
    }
}

// program.py calls this by name. Its arguments are checked against this declaration.
extern "C" void launch_matmul(void* stream, uint32_t blocks, uint8_t* a, uint8_t* b, uint8_t* c, int64_t m,
                              int64_t n, int64_t k) {
    matmul_kernel<<<blocks, nullptr, stream>>>(a, b, c, m, n, k);
}
