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
               const AscendC::LocalTensor<int32_t>& staging, Site site)
        : flag_(flags[index * kWords]), staging_(staging), site_(site) {}

    void await(int32_t value) const {
        do {
            order_pipe(PIPE_ALL, site_);
            AscendC::DataCopy(staging_, flag_, kWords, site_);
            order_pipe(PIPE_ALL, site_);
        } while (staging_.GetValue(0, site_) != value);
    }

    void set(int32_t value) const {
        order_pipe(PIPE_ALL, site_);
        for (uint32_t word = 0; word < kWords; ++word) staging_.SetValue(word, value, site_);
        order_pipe(PIPE_ALL, site_);
        AscendC::DataCopy(flag_, staging_, kWords, site_);
        order_pipe(PIPE_ALL, site_);
    }

  private:
    AscendC::GlobalTensor<int32_t> flag_;
    AscendC::LocalTensor<int32_t> staging_;
    Site site_;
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
    const devval_sim::GlobalFlag flag(flags, event * get_block_num() + block, staging, site);
    flag.await(0);
    flag.set(1);
}

template <bool kVectorOnly = true>
void IBWait(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging, int32_t block,
            int32_t event, Site site = Site::here()) {
    const devval_sim::GlobalFlag flag(flags, event * get_block_num() + block, staging, site);
    flag.await(1);
    flag.set(0);
}

// Blocks take turns in the order of their indices: a block's flag is up while it is its turn.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& flags,
                                          const LocalTensor<int32_t>& staging, Site site = Site::here()) {
    devval_sim::GlobalFlag(flags, get_block_idx(), staging, site).set(get_block_idx() == 0);
    SyncAll(site);
}

inline void WaitPreBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging,
                         Site site = Site::here()) {
    const devval_sim::GlobalFlag own(flags, get_block_idx(), staging, site);
    own.await(1);
    own.set(0);
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>& staging,
                            Site site = Site::here()) {
    devval_sim::GlobalFlag(flags, (get_block_idx() + 1) % get_block_num(), staging, site).set(1);
}

template <typename T>
T ReadGmByPassDCache(const T* address, Site site = Site::here()) {
    T value;
    devval_sim::flush_cache(address, site);
    devval_sim::scalar_load(&value, address, sizeof(T), "ReadGmByPassDCache", site);
    return value;
}

template <typename T>
void WriteGmByPassDCache(T* address, devval_sim::Exactly<T> value, Site site = Site::here()) {
    devval_sim::scalar_store(address, &value, sizeof(T), "WriteGmByPassDCache", site);
    devval_sim::flush_cache(address, site);
}

}  // namespace AscendC
