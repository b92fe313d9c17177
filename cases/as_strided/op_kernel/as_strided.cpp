// y[i0, ..., in] = x[offset + i0 * stride0 + ... + in * striden], with x read flat.
#include "as_strided_tiling.h"
#include "as_strided_tiling_key.h"
#include "kernel_operator.h"

namespace {

using namespace AscendC;

// Walks the view in output order as a mixed-radix counter, by additions alone.
class ViewCounter {
  public:
    __aicore__ inline void Start(const AsStridedPlan& plan, GlobalTensor<uint32_t> position) {
        index_ = plan.offset;
        for (uint32_t axis = 0; axis < plan.rank; ++axis) {
            digits_[axis] = position.GetValue(axis);
            index_ += digits_[axis] * plan.stride[axis];
        }
    }

    // The input index of the current output; then moves on.
    __aicore__ inline int64_t Next(const AsStridedPlan& plan) {
        const int64_t current = index_;
        for (uint32_t axis = plan.rank; axis-- > 0;) {
            index_ += plan.stride[axis];
            if (++digits_[axis] < plan.size[axis]) {
                break;
            }
            index_ -= plan.size[axis] * plan.stride[axis];
            digits_[axis] = 0;
        }
        return current;
    }

  private:
    int64_t digits_[kMaxRank];
    int64_t index_;
};

template <typename T>
class AsStridedKernel {
  public:
    __aicore__ inline AsStridedKernel(TPipe& pipe, const AsStridedPlan& plan, GM_ADDR x, GM_ADDR y,
                                      GM_ADDR tiling)
        : pipe_(pipe), plan_(plan) {
        const uint32_t block = GetBlockIdx();
        first_ = block * plan.blockLength + (block < plan.longerBlocks ? block : plan.longerBlocks);
        length_ = plan.blockLength + (block < plan.longerBlocks ? 1 : 0);
        input_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x), plan.inputLength);
        output_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), plan.outputLength);
        table_.SetGlobalBuffer(reinterpret_cast<__gm__ uint32_t*>(tiling + sizeof(AsStridedPlan)),
                               plan.tableLength);
        if (plan.useCounter) {
            counter_.Start(plan, table_[block * plan.rank]);
        }
        pipe_.InitBuffer(outputQueue_, kBuffers, plan.tileLength * sizeof(T));
    }

    // Path A.
    __aicore__ inline void GatherFromWholeInput() {
        pipe_.InitBuffer(inputQueue_, 1, plan_.inputLength * sizeof(T));
        pipe_.InitBuffer(offsetQueue_, kBuffers, plan_.tileLength * sizeof(uint32_t));
        LocalTensor<T> input = inputQueue_.AllocTensor<T>();
        CopyIn(input, input_, plan_.inputLength);
        inputQueue_.EnQue(input);
        input = inputQueue_.DeQue<T>();
        for (uint64_t done = 0; done < length_; done += plan_.tileLength) {
            const uint32_t count = TileCount(done);
            LocalTensor<uint32_t> offsets = FetchOffsets(first_ + done, count);
            GatherOut(input, offsets, first_ + done, count);
            offsetQueue_.FreeTensor(offsets);
        }
        inputQueue_.FreeTensor(input);
    }

    // Path B. Each element lands in a UB block of its own, and a gather then packs them.
    __aicore__ inline void ReadEachElement() {
        pipe_.InitBuffer(inputQueue_, kBuffers, plan_.tileLength * kUbBlockBytes);
        pipe_.InitBuffer(slotBuffer_, plan_.tileLength * sizeof(int32_t));
        LocalTensor<int32_t> slots = slotBuffer_.Get<int32_t>();
        CreateVecIndex(slots, 0, plan_.tileLength);
        PipeBarrier<PIPE_V>();
        Muls(slots, slots, static_cast<int32_t>(kUbBlockBytes), plan_.tileLength);
        PipeBarrier<PIPE_V>();
        for (uint64_t done = 0; done < length_; done += plan_.tileLength) {
            const uint32_t count = TileCount(done);
            LocalTensor<T> spread = inputQueue_.AllocTensor<T>();
            for (uint32_t slot = 0; slot < count; ++slot) {
                const int64_t index =
                    plan_.useCounter ? counter_.Next(plan_) : table_.GetValue(first_ + done + slot);
                CopyIn(spread[slot * kSlotLength], input_[index], 1);
            }
            inputQueue_.EnQue(spread);
            spread = inputQueue_.DeQue<T>();
            GatherOut(spread, slots.ReinterpretCast<uint32_t>(), first_ + done, count);
            inputQueue_.FreeTensor(spread);
        }
    }

  private:
    static constexpr uint32_t kSlotLength = kUbBlockBytes / sizeof(T);

    template <typename Element>
    __aicore__ static inline void CopyIn(const LocalTensor<Element>& target,
                                         const GlobalTensor<Element>& source, uint32_t count) {
        const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(Element)), 0, 0, 0};
        DataCopyPad(target, source, extent, DataCopyPadExtParams<Element>{false, 0, 0, 0});
    }

    template <HardEvent kEvent>
    __aicore__ inline void Synchronize() {
        const auto event = pipe_.FetchEventID(kEvent);
        SetFlag<kEvent>(event);
        WaitFlag<kEvent>(event);
    }

    __aicore__ inline uint32_t TileCount(uint64_t done) const {
        return length_ - done < plan_.tileLength ? length_ - done : plan_.tileLength;
    }

    __aicore__ inline LocalTensor<uint32_t> FetchOffsets(uint32_t first, uint32_t count) {
        LocalTensor<uint32_t> offsets = offsetQueue_.AllocTensor<uint32_t>();
        if (plan_.useCounter) {
            // A queue orders the copy and vector pipes only, and these writes are the scalar unit's.
            Synchronize<HardEvent::V_S>();
            for (uint32_t position = 0; position < count; ++position) {
                offsets.SetValue(position, counter_.Next(plan_) * sizeof(T));
            }
            Synchronize<HardEvent::S_V>();
        } else {
            CopyIn(offsets, table_[first], count);
        }
        offsetQueue_.EnQue(offsets);
        return offsetQueue_.DeQue<uint32_t>();
    }

    __aicore__ inline void GatherOut(const LocalTensor<T>& source, const LocalTensor<uint32_t>& offsets,
                                     uint32_t first, uint32_t count) {
        LocalTensor<T> packed = outputQueue_.AllocTensor<T>();
        Gather(packed, source, offsets, 0, count);
        outputQueue_.EnQue(packed);
        packed = outputQueue_.DeQue<T>();
        DataCopyPad(output_[first], packed,
                    DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0});
        outputQueue_.FreeTensor(packed);
    }

    TPipe& pipe_;
    const AsStridedPlan& plan_;
    uint32_t first_;
    uint32_t length_;
    ViewCounter counter_;
    GlobalTensor<T> input_;
    GlobalTensor<T> output_;
    GlobalTensor<uint32_t> table_;
    TQue<TPosition::VECIN, 1> inputQueue_;
    TQue<TPosition::VECIN, 1> offsetQueue_;
    TQue<TPosition::VECOUT, 1> outputQueue_;
    TBuf<TPosition::VECCALC> slotBuffer_;
};

}  // namespace

template <uint32_t kPath>
__global__ __aicore__ void as_strided(GM_ADDR x, GM_ADDR y, [[maybe_unused]] GM_ADDR workspace,
                                      GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AsStridedTilingData);
    // The table stays in global memory: each block needs only its own part.
    GET_TILING_DATA_WITH_STRUCT(AsStridedPlan, plan, tiling);
    AscendC::TPipe pipe;
    AsStridedKernel<DTYPE_X> kernel(pipe, plan, x, y, tiling);
    if constexpr (kPath == AS_STRIDED_PATH_A) {
        kernel.GatherFromWholeInput();
    } else {
        kernel.ReadEachElement();
    }
}
