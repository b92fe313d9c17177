// Synchronisation of pipes and cores, and the scalar cache.
#pragma once

#include "ascendc/tensor.h"

namespace devval_sim {

constexpr uint8_t event_code(pipe_t from, pipe_t to) { return from << 4 | to; }

DEVVAL_SIM_API void sync_cores(bool vector_only, Site site);
DEVVAL_SIM_API void sync_cores_softly(const int32_t* counters, View staging, int32_t cores, Site site);

enum class TurnStep : uint8_t { kInitialise, kWait, kNotify };

// These check the preconditions of the calls in global_memory.h, and end the launch if it cannot go on.
DEVVAL_SIM_API int64_t index_of_block_flag(Call call, bool vector_only, int32_t block, int32_t event);
[[noreturn]] DEVVAL_SIM_API void refuse_flag_value(Call call, int32_t value);
DEVVAL_SIM_API void step_turns(Call call, TurnStep step, View staging);

}  // namespace devval_sim

namespace AscendC {

using TEventID = int8_t;

#define DEVVAL_SIM_EVENT(from, to) from##_##to = devval_sim::event_code(PIPE_##from, PIPE_##to)
#define DEVVAL_SIM_EVENTS(one, other) DEVVAL_SIM_EVENT(one, other), DEVVAL_SIM_EVENT(other, one)
enum class HardEvent : uint8_t {
    DEVVAL_SIM_EVENTS(MTE2, V),
    DEVVAL_SIM_EVENTS(MTE3, V),
    DEVVAL_SIM_EVENTS(MTE2, MTE3),
    DEVVAL_SIM_EVENTS(S, V),
    DEVVAL_SIM_EVENTS(S, MTE2),
    DEVVAL_SIM_EVENTS(S, MTE3),
    DEVVAL_SIM_EVENT(V, V),
    DEVVAL_SIM_EVENTS(MTE2, MTE1),
    DEVVAL_SIM_EVENTS(MTE3, MTE1),
    DEVVAL_SIM_EVENTS(MTE1, M),
    DEVVAL_SIM_EVENTS(MTE2, M),
    DEVVAL_SIM_EVENTS(M, FIX),
    DEVVAL_SIM_EVENTS(MTE1, FIX),
    DEVVAL_SIM_EVENTS(MTE2, FIX),
    DEVVAL_SIM_EVENT(FIX, MTE3),
    DEVVAL_SIM_EVENT(FIX, FIX),
    DEVVAL_SIM_EVENT(FIX, S),
    DEVVAL_SIM_EVENT(M, S),
    // Only the older chips have a core with both of these pipes.
    DEVVAL_SIM_EVENTS(M, V),
    DEVVAL_SIM_EVENTS(MTE1, V),
};
#undef DEVVAL_SIM_EVENTS
#undef DEVVAL_SIM_EVENT

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace devval_sim {

constexpr pipe_t source_of(AscendC::HardEvent event) { return pipe_t(static_cast<uint8_t>(event) >> 4); }
constexpr pipe_t target_of(AscendC::HardEvent event) { return pipe_t(static_cast<uint8_t>(event) & 15); }

constexpr Pipe pipe_of(pipe_t pipe) {
    switch (pipe) {
        case PIPE_S:
            return Pipe::kScalar;
        case PIPE_V:
            return Pipe::kVector;
        case PIPE_M:
            return Pipe::kMatrix;
        case PIPE_MTE1:
            return Pipe::kMte1;
        case PIPE_MTE2:
            return Pipe::kMte2;
        case PIPE_MTE3:
            return Pipe::kMte3;
        case PIPE_FIX:
            return Pipe::kFix;
        default:
            return Pipe::kAll;
    }
}

constexpr Route route_of(AscendC::HardEvent event) {
    return {pipe_of(source_of(event)), pipe_of(target_of(event))};
}

}  // namespace devval_sim

namespace AscendC {

template <HardEvent kEvent>
void SetFlag(int32_t id, Site site = Site::here()) {
    devval_sim::set_event(devval_sim::source_of(kEvent), devval_sim::target_of(kEvent), id, site);
}

template <HardEvent kEvent>
void WaitFlag(int32_t id, Site site = Site::here()) {
    devval_sim::wait_event(devval_sim::source_of(kEvent), devval_sim::target_of(kEvent), id, site);
}

template <pipe_t kPipe>
void PipeBarrier(Site site = Site::here()) {
    devval_sim::order_pipe(kPipe, site);
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
  public:
    void SetFlag(TEventID id, Site site = Site::here()) { devval_sim::set_event(kFrom, kTo, id, site); }
    void WaitFlag(TEventID id, Site site = Site::here()) { devval_sim::wait_event(kFrom, kTo, id, site); }
};

template <bool kVectorOnly = true>
void SyncAll(Site site = Site::here()) {
    devval_sim::sync_cores(kVectorOnly, site);
}

// The software form. Each workspace has 32 bytes for each block, and that in global memory starts as zeros.
template <bool kVectorOnly = true>
void SyncAll(const GlobalTensor<int32_t>& counters, const LocalTensor<int32_t>& staging, int32_t cores = 0,
             Site site = Site::here()) {
    devval_sim::sync_cores_softly(counters.GetPhyAddr(), staging.view(), cores, site);
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(int64_t id, Site site = Site::here()) {
    static_assert(kMode <= 2, "CrossCoreSetFlag: the simulator has the modes 0, 1 and 2");
    devval_sim::set_cross_core_flag({"CrossCoreSetFlag", site}, kMode, kPipe, id);
}

template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(int64_t id, Site site = Site::here()) {
    devval_sim::await_cross_core_flag({"CrossCoreWaitFlag", site}, kPipe, id);
}

// These let one kernel overlap the next inside a SuperKernel. In any other kernel the vendor's do nothing.
template <pipe_t kVectorPipe = PIPE_MTE3, pipe_t kCubePipe = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

inline void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

// The argument of the built-in ffts_cross_core_sync.
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t id) { return 1 | (mode & 3) << 4 | (id & 15) << 8; }

template <MemDsbT kScope>
void DataSyncBarrier(Site site = Site::here()) {
    devval_sim::scalar_barrier(kScope == MemDsbT::ALL || kScope == MemDsbT::DDR,
                               kScope == MemDsbT::ALL || kScope == MemDsbT::UB, site);
}

template <typename T, CacheLine kLines, DcciDst kTarget = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, Site site = Site::here()) {
    dcci(tensor.GetPhyAddr(), static_cast<int>(kLines), static_cast<int>(kTarget), site);
}

template <typename T, CacheLine kLines, DcciDst kTarget>
void DataCacheCleanAndInvalid(const LocalTensor<T>& tensor, Site site = Site::here()) {
    dcci(reinterpret_cast<const void*>(tensor.GetPhyAddr()), static_cast<int>(kLines),
         static_cast<int>(kTarget), site);
}

template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& tensor, T byte_offset, Site site = Site::here()) {
    devval_sim::preload_line(reinterpret_cast<const char*>(tensor.GetPhyAddr()) + byte_offset, site);
}

// A hint about speed, which changes no result.
inline void ICachePreLoad(int64_t) {}

}  // namespace AscendC
