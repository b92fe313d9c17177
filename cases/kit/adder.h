// Elementwise sums of GM buffers. Terms are added in order; 16-bit floats are added as float32 and rounded
// once, which also serves the chips that cannot add bfloat16.
#pragma once

#include "element_type.h"
#include "kernel_operator.h"
#include "matrix.h"
#include "shmem.h"
#include "span.h"

namespace kit {

// As terms of a sum: one symmetric address, on each PE in turn.
struct OnEveryPe {
    GM_ADDR address;

    __aicore__ inline GM_ADDR operator[](int32_t pe) const { return (GM_ADDR)aclshmem_ptr(address, pe); }
};

class Adder {
  public:
    // `longest_sum`, in bytes, is an upper bound that avoids allocating larger tiles than needed.
    __aicore__ inline Adder(AscendC::TPipe& pipe, int32_t type, int64_t longest_sum) : type_(type) {
        const bool narrow = type == kFloat16 || type == kBfloat16;
        tile_bytes_ = smaller(round_up(longest_sum, kGrainBytes), kMaxTileElements * (narrow ? 2 : 4));
        pipe.InitBuffer(terms_, 4, tile_bytes_);
        pipe.InitBuffer(sums_, 2, tile_bytes_);
        if (narrow) {
            pipe.InitBuffer(wide_term_, 2 * tile_bytes_);
            pipe.InitBuffer(wide_sum_, 2 * tile_bytes_);
        }
    }

    // target = terms[0] + ... + terms[count - 1], where each is a GM address. Stores are left in flight.
    template <typename Terms>
    __aicore__ inline void sum(GM_ADDR target, const Terms& terms, int32_t count, int64_t bytes) {
        const Span whole{0, bytes};
        for (int64_t index = 0; index < whole.chunk_count(tile_bytes_); ++index) {
            const Span tile = whole.chunk(index, tile_bytes_);
            add(terms, count, tile);
            store(target + tile.offset, one_block(tile));
        }
    }

    // The same for a matrix. In each term the rows follow each other, padded to multiples of 32 bytes.
    template <typename Terms>
    __aicore__ inline void sum_rows(const Matrix& target, const Terms& terms, int32_t count) {
        const int64_t row_bytes = target.columns * Matrix::kElementBytes;
        const int64_t gap_bytes = (target.stride - target.columns) * Matrix::kElementBytes;
        const int64_t padded_bytes = round_up(row_bytes, AscendC::ONE_BLK_SIZE);
        const int64_t tile_rows = tile_bytes_ / padded_bytes;
        for (int64_t first = 0; first < target.rows; first += tile_rows) {
            const Matrix part = target.rows_from(first, tile_rows);
            add(terms, count, {first * padded_bytes, part.rows * padded_bytes});
            store(part.address, AscendC::DataCopyExtParams(part.rows, row_bytes, 0, gap_bytes, 0));
        }
    }

  private:
    static constexpr int64_t kMaxTileElements = 4096;

    // Queues the sum of one tile of the terms.
    template <typename Terms>
    __aicore__ inline void add(const Terms& terms, int32_t count, Span tile) {
        const AscendC::LocalTensor<uint8_t> total = sums_.AllocTensor<uint8_t>();
        if (type_ == kInt32) {
            add_directly(total.ReinterpretCast<int32_t>(), terms, count, tile);
        } else if (type_ == kFloat32) {
            add_directly(total.ReinterpretCast<float>(), terms, count, tile);
        } else if (type_ == kFloat16) {
            add_widened(total.ReinterpretCast<half>(), terms, count, tile);
        } else {
            add_widened(total.ReinterpretCast<bfloat16_t>(), terms, count, tile);
        }
        sums_.EnQue(total);
    }

    template <typename T, typename Terms>
    __aicore__ inline void add_directly(const AscendC::LocalTensor<T>& total, const Terms& terms,
                                        int32_t count, Span tile) {
        const int32_t elements = tile.bytes / sizeof(T);
        AscendC::LocalTensor<T> first = load<T>(terms[0], tile);
        if (count == 1) {
            AscendC::Adds(total, first, T(0), elements);
        }
        for (int32_t index = 1; index < count; ++index) {
            AscendC::LocalTensor<T> term = load<T>(terms[index], tile);
            AscendC::Add(total, index == 1 ? first : total, term, elements);
            AscendC::PipeBarrier<PIPE_V>();
            terms_.FreeTensor(term);
        }
        terms_.FreeTensor(first);
    }

    template <typename T, typename Terms>
    __aicore__ inline void add_widened(const AscendC::LocalTensor<T>& total, const Terms& terms,
                                       int32_t count, Span tile) {
        const int32_t elements = tile.bytes / sizeof(T);
        const AscendC::LocalTensor<float> wide_term = wide_term_.Get<float>();
        const AscendC::LocalTensor<float> wide_sum = wide_sum_.Get<float>();
        for (int32_t index = 0; index < count; ++index) {
            AscendC::LocalTensor<T> term = load<T>(terms[index], tile);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(index == 0 ? wide_sum : wide_term, term, AscendC::RoundMode::CAST_NONE, elements);
            terms_.FreeTensor(term);
            if (index > 0) {
                AscendC::PipeBarrier<PIPE_V>();
                AscendC::Add(wide_sum, wide_sum, wide_term, elements);
            }
        }
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Cast(total, wide_sum, AscendC::RoundMode::CAST_RINT, elements);
    }

    template <typename T>
    __aicore__ inline AscendC::LocalTensor<T> load(GM_ADDR source, Span tile) {
        AscendC::GlobalTensor<T> global;
        global.SetGlobalBuffer((__gm__ T*)(source + tile.offset));
        const AscendC::LocalTensor<T> term = terms_.AllocTensor<T>();
        AscendC::DataCopyPad(term, global, one_block(tile), AscendC::DataCopyPadExtParams<T>());
        terms_.EnQue(term);
        return terms_.DeQue<T>();
    }

    __aicore__ inline void store(GM_ADDR target, const AscendC::DataCopyExtParams& extent) {
        AscendC::GlobalTensor<uint8_t> global;
        global.SetGlobalBuffer(target);
        AscendC::LocalTensor<uint8_t> total = sums_.DeQue<uint8_t>();
        AscendC::DataCopyPad(global, total, extent);
        sums_.FreeTensor(total);
    }

    __aicore__ static inline AscendC::DataCopyExtParams one_block(Span tile) {
        return AscendC::DataCopyExtParams(1, static_cast<uint32_t>(tile.bytes), 0, 0, 0);
    }

    AscendC::TQue<AscendC::TPosition::VECIN, 1> terms_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> sums_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> wide_term_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> wide_sum_;
    int32_t type_;
    int64_t tile_bytes_;
};

}  // namespace kit
