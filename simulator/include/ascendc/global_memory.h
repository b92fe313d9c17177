// Calls that work on global memory through other calls: filling it, and flags between blocks that live in it.
#pragma once

#include "ascendc/data_copy.h"
#include "ascendc/elementwise.h"
#include "ascendc/queue.h"

namespace devval_sim {

// A flag is one block of global memory, moved through one block of UB. The calls drain every pipe.
class GlobalFlag {
  public:
    static constexpr uint32_t kWords = kBlockBytes / sizeof(int32_t);

    GlobalFlag(const AscendC::GlobalTensor<int32_t>& flags, int64_t index,
               const AscendC::LocalTensor<int32_t>& staging, Call call)
        : flag_(flags[index * kWords]), staging_(staging), call_(call) {}

    void await(int32_t value) const {
        if (!runs_on(CoreKind::kVector, call_)) return;
        for (int32_t seen = !value; seen != value;) {
            order_pipe(PIPE_ALL, call_.site);
            AscendC::DataCopy(staging_, flag_, kWords, call_.site);
            order_pipe(PIPE_ALL, call_.site);
            seen = staging_.GetValue(0, call_.site);
            if (seen != 0 && seen != 1) refuse_flag_value(call_, seen);
        }
    }

    void set(int32_t value) const {
        order_pipe(PIPE_ALL, call_.site);
        for (uint32_t word = 0; word < kWords; ++word) staging_.SetValue(word, value, call_.site);
        order_pipe(PIPE_ALL, call_.site);
        AscendC::DataCopy(flag_, staging_, kWords, call_.site);
        order_pipe(PIPE_ALL, call_.site);
    }

  private:
    AscendC::GlobalTensor<int32_t> flag_;
    AscendC::LocalTensor<int32_t> staging_;
    Call call_;
};

}  // namespace devval_sim

namespace AscendC {

// Takes its source from the UB that no buffer has. The copies are still in flight when it returns.
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, devval_sim::Exactly<T> value,
          Site site = Site::here()) {
    LocalTensor<T> source;
    if (!PopStackBuffer<T, TPosition::LCM>(source)) devval_sim::refuse_full_ub({"Fill", site});
    const uint64_t chunk = min(count, source.GetSize());
    Duplicate(source, value, chunk, site);
    const TEventID filled = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3, site);
    SetFlag<HardEvent::V_MTE3>(filled, site);
    WaitFlag<HardEvent::V_MTE3>(filled, site);
    for (uint64_t done = 0; done < count; done += chunk) {
        const uint32_t bytes = min(chunk, count - done) * sizeof(T);
        DataCopyPad(dst[done], source, DataCopyExtParams(1, bytes, 0, 0, 0), site);
    }
    PipeBarrier<PIPE_MTE3>(site);
}

template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, devval_sim::Exactly<T> value,
                      Site site = Site::here()) {
    Fill(dst, count, value, site);
}

template <typename T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, devval_sim::Exactly<T> value = 0,
                Site site = Site::here()) {
    Fill(dst, count, value, site);
}

// One block raises a flag, and another waits for it and lowers it. The flags must start as zeros.
template <bool kVectorOnly = true>
void IBSet(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging, int32_t block,
           int32_t event, Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"IBSet", site};
    const GlobalFlag flag(flags, index_of_block_flag(call, kVectorOnly, block, event), staging, call);
    flag.await(0);
    flag.set(1);
}

template <bool kVectorOnly = true>
void IBWait(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging, int32_t block,
            int32_t event, Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"IBWait", site};
    const GlobalFlag flag(flags, index_of_block_flag(call, kVectorOnly, block, event), staging, call);
    flag.await(1);
    flag.set(0);
}

// Blocks take turns in the order of their indices: a block's flag is up while it is its turn.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& flags,
                                          const LocalTensor<int32_t>& staging, Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"InitDetermineComputeWorkspace", site};
    step_turns(call, TurnStep::kInitialise, staging.view());
    GlobalFlag(flags, devval_sim::this_core().block_index, staging, call)
        .set(devval_sim::this_core().block_index == 0);
    join_blocks_softly(call, devval_sim::this_core().block_count);
}

inline void WaitPreBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging,
                         Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"WaitPreBlock", site};
    step_turns(call, TurnStep::kWait, staging.view());
    const GlobalFlag own(flags, devval_sim::this_core().block_index, staging, call);
    own.await(1);
    own.set(0);
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging,
                            Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"NotifyNextBlock", site};
    step_turns(call, TurnStep::kNotify, staging.view());
    GlobalFlag(flags, (devval_sim::this_core().block_index + 1) % devval_sim::this_core().block_count,
               staging, call)
        .set(1);
}

template <typename T>
T ReadGmByPassDCache(const T* address, Site site = Site::here()) {
    T value;
    devval_sim::uncached_load(&value, address, sizeof(T), "ReadGmByPassDCache", site);
    return value;
}

template <typename T>
void WriteGmByPassDCache(T* address, devval_sim::Exactly<T> value, Site site = Site::here()) {
    devval_sim::uncached_store(address, &value, sizeof(T), "WriteGmByPassDCache", site);
}

}  // namespace AscendC
