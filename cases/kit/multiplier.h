// Matrix multiplication on one cube core, a tile of the result at a time.
//
//     GM ──MTE2──► L1 ──MTE1──► L0A, L0B ──M──► L0C ──FIX──► GM
//
// Each memory has two buffers, so that the pipe on its left fills one while the pipe on its right reads the
// other. One event says that a buffer is filled, and another that it is free again.
//
// Inside the core a matrix is stored as fractals: squares of 16 × 16 elements, each of them contiguous.
#pragma once

#include "element_type.h"
#include "kernel_operator.h"
#include "matrix.h"

namespace kit {

constexpr int64_t kFractalSide = 16;

class Multiplier {
  public:
    // `tile` is a multiple of 16. With 128, the two buffers fill L0A, L0B and L0C.
    __aicore__ inline Multiplier(AscendC::TPipe& pipe, int32_t type, int64_t tile)
        : type_(type), tile_(tile) {
        pipe.InitBuffer(a1_, kBuffers * tile * tile * sizeof(half));
        pipe.InitBuffer(b1_, kBuffers * tile * tile * sizeof(half));
        pipe.InitBuffer(a2_, kBuffers * tile * tile * sizeof(half));
        pipe.InitBuffer(b2_, kBuffers * tile * tile * sizeof(half));
        pipe.InitBuffer(sums_, kBuffers * tile * tile * sizeof(float));
        for (int64_t use = 0; use < kBuffers; ++use) {
            AscendC::SetFlag<kL1Free>(event(use));
            AscendC::SetFlag<kL0Free>(event(use));
            AscendC::SetFlag<kSumsFree>(event(use));
        }
    }

    // An event left set would be inherited by the core's next kernel.
    __aicore__ inline ~Multiplier() {
        for (int64_t use = 0; use < kBuffers; ++use) {
            AscendC::WaitFlag<kL1Free>(event(use));
            AscendC::WaitFlag<kL0Free>(event(use));
            AscendC::WaitFlag<kSumsFree>(event(use));
        }
    }

    // Leaves a × b in L0C, as float32, for `store` and then `release`. The product must fit one tile.
    __aicore__ inline void multiply(const Matrix& a, const Matrix& b) {
        padded_rows_ = padded(a.rows);
        AscendC::WaitFlag<kSumsFree>(event(products_));
        for (int64_t done = 0; done < a.columns; done += tile_, ++steps_) {
            step(a.columns_from(done, tile_), b.rows_from(done, tile_), done == 0);
        }
        AscendC::SetFlag<kSumsFilled>(event(products_));
        AscendC::WaitFlag<kSumsFilled>(event(products_));
    }

    // Fills `target` with the product's rows from `first_row` on, rounded once. The copy is left in flight
    // on FIX. Columns beyond the product's, up to a multiple of 16, are zeros.
    __aicore__ inline void store(const Matrix& target, int64_t first_row = 0) {
        const AscendC::LocalTensor<float> rows = buffer<float>(sums_, products_)[first_row * kFractalSide];
        AscendC::FixpipeParamsV220 params(target.columns, target.rows, padded_rows_, target.stride, false);
        if (type_ == kBfloat16) {
            params.quantPre = QuantMode_t::F322BF16;
            AscendC::Fixpipe(target.tensor<bfloat16_t>(), rows, params);
        } else {
            params.quantPre = QuantMode_t::F322F16;
            AscendC::Fixpipe(target.tensor<half>(), rows, params);
        }
    }

    __aicore__ inline void release() {
        AscendC::SetFlag<kSumsFree>(event(products_));
        ++products_;
    }

  private:
    static constexpr int64_t kBuffers = 2;
    static constexpr int64_t kFractalElements = kFractalSide * kFractalSide;

    static constexpr AscendC::HardEvent kL1Filled = AscendC::HardEvent::MTE2_MTE1;
    static constexpr AscendC::HardEvent kL1Free = AscendC::HardEvent::MTE1_MTE2;
    static constexpr AscendC::HardEvent kL0Filled = AscendC::HardEvent::MTE1_M;
    static constexpr AscendC::HardEvent kL0Free = AscendC::HardEvent::M_MTE1;
    static constexpr AscendC::HardEvent kSumsFilled = AscendC::HardEvent::M_FIX;
    static constexpr AscendC::HardEvent kSumsFree = AscendC::HardEvent::FIX_M;

    // A TPipe keeps events 0 to 2 from M to MTE1 for itself.
    __aicore__ static inline AscendC::TEventID event(int64_t use) {
        return use % kBuffers == 0 ? EVENT_ID3 : EVENT_ID4;
    }

    __aicore__ static inline int64_t fractals(int64_t length) { return divide_up(length, kFractalSide); }

    __aicore__ static inline int64_t padded(int64_t length) { return round_up(length, kFractalSide); }

    template <typename T, AscendC::TPosition kPosition>
    __aicore__ inline AscendC::LocalTensor<T> buffer(AscendC::TBuf<kPosition>& pair, int64_t use) const {
        return pair.template Get<T>()[use % kBuffers * tile_ * tile_];
    }

    // Adds the product of one tile of each operand to the sums, or with `is_first` starts them.
    __aicore__ inline void step(const Matrix& a, const Matrix& b, bool is_first) {
        const AscendC::TEventID id = event(steps_);
        AscendC::WaitFlag<kL1Free>(id);
        copy_to_l1(buffer<half>(a1_, steps_), a, a.rows == 1 ? 1 : padded(a.rows));
        copy_to_l1(buffer<half>(b1_, steps_), b, padded(b.rows));
        AscendC::SetFlag<kL1Filled>(id);

        AscendC::WaitFlag<kL1Filled>(id);
        AscendC::WaitFlag<kL0Free>(id);
        load_left(a);
        load_right(b);
        AscendC::SetFlag<kL1Free>(id);
        AscendC::SetFlag<kL0Filled>(id);

        // Mmad ignores what lies beyond its m and k, so those tails need no zeros.
        AscendC::MmadParams params;
        params.m = a.rows;
        params.n = padded(b.columns);
        params.k = a.columns;
        params.cmatrixInitVal = is_first;
        AscendC::WaitFlag<kL0Filled>(id);
        if (type_ == kBfloat16) {
            accumulate<bfloat16_t>(params);
        } else {
            accumulate<half>(params);
        }
        AscendC::SetFlag<kL0Free>(id);
    }

    // L1 gets strips of 16 columns, each `strip_rows` high. The copy pads the last strip's rows with zeros.
    // Copies and loads only move bits, so `half` stands for both types.
    __aicore__ static inline void copy_to_l1(const AscendC::LocalTensor<half>& target, const Matrix& source,
                                             int64_t strip_rows) {
        AscendC::Nd2NzParams params;
        params.ndNum = 1;
        params.nValue = source.rows;
        params.dValue = source.columns;
        params.srcDValue = source.stride;
        params.dstNzC0Stride = strip_rows;
        params.dstNzNStride = 1;
        AscendC::DataCopy(target, source.tensor<half>(), params);
    }

    // L0A takes the fractals row by row. But Mmad reads a matrix of one row as a plain vector, which strips
    // that are one row high already are.
    __aicore__ inline void load_left(const Matrix& a) {
        load_by_rows(buffer<half>(a2_, steps_), buffer<half>(a1_, steps_), fractals(a.rows),
                     a.rows == 1 ? 1 : fractals(a.columns), false);
    }

    // L0B takes them row by row too, each one transposed.
    __aicore__ inline void load_right(const Matrix& b) {
        load_by_rows(buffer<half>(b2_, steps_), buffer<half>(b1_, steps_), fractals(b.rows),
                     fractals(b.columns), true);
    }

    // `rows` and `columns` count fractals.
    __aicore__ static inline void load_by_rows(const AscendC::LocalTensor<half>& target,
                                               const AscendC::LocalTensor<half>& strips, int64_t rows,
                                               int64_t columns, bool transposes) {
        AscendC::LoadData2DParams params;
        params.repeatTimes = columns;
        params.srcStride = rows;
        params.ifTranspose = transposes;
        for (int64_t row = 0; row < rows; ++row) {
            AscendC::LoadData(target[row * columns * kFractalElements], strips[row * kFractalElements],
                              params);
        }
    }

    template <typename T>
    __aicore__ inline void accumulate(const AscendC::MmadParams& params) {
        AscendC::Mmad(buffer<float>(sums_, products_), buffer<T>(a2_, steps_), buffer<T>(b2_, steps_),
                      params);
        // The hardware makes the next Mmad wait for these sums only if they are 10 fractals or more.
        if ((params.m / kFractalSide) * (params.n / kFractalSide) < 10) {
            AscendC::PipeBarrier<PIPE_M>();
        }
    }

    AscendC::TBuf<AscendC::TPosition::A1> a1_;
    AscendC::TBuf<AscendC::TPosition::B1> b1_;
    AscendC::TBuf<AscendC::TPosition::A2> a2_;
    AscendC::TBuf<AscendC::TPosition::B2> b2_;
    AscendC::TBuf<AscendC::TPosition::CO1> sums_;
    int32_t type_;
    int64_t tile_;
    int64_t padded_rows_ = 0;  // Of the last product.
    int64_t steps_ = 0;
    int64_t products_ = 0;
};

}  // namespace kit
