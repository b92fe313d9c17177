// TPipe, and the queues and buffers that it divides local memory into.
#pragma once

#include "ascendc/data_copy.h"
#include "ascendc/sync.h"

namespace devval_sim {

// The pipes that fill and empty a buffer on its way between two positions.
constexpr Route route_between(AscendC::TPosition from, AscendC::TPosition to) {
    using AscendC::Hardware;
    const Hardware source = GetPhyType(from);
    const Hardware target = GetPhyType(to);
    if (source == Hardware::GM)
        return {Pipe::kMte2, target == Hardware::UB   ? Pipe::kVector
                             : target == Hardware::L1 ? Pipe::kMte1
                                                      : Pipe::kMatrix};
    if (source == Hardware::L1) return {Pipe::kMte1, target == Hardware::FIXBUF ? Pipe::kFix : Pipe::kMatrix};
    if (source == Hardware::L0C) return {Pipe::kMatrix, Pipe::kFix};
    return target == Hardware::GM ? Route{Pipe::kVector, Pipe::kMte3} : Route{Pipe::kMte2, Pipe::kMte3};
}

// Where the buffers of a queue between two positions lie.
constexpr AscendC::TPosition buffer_position(AscendC::TPosition from, AscendC::TPosition to) {
    return GetPhyType(to) == AscendC::Hardware::GM ? from : to;
}

// The two ends of a TQue at a position.
constexpr AscendC::TPosition queue_source(AscendC::TPosition position) {
    using AscendC::TPosition;
    const AscendC::Hardware hardware = GetPhyType(position);
    if (position == TPosition::VECIN || hardware == AscendC::Hardware::L1) return TPosition::GM;
    return hardware == AscendC::Hardware::UB || position == TPosition::CO1 ? position : TPosition::A1;
}

constexpr AscendC::TPosition queue_target(AscendC::TPosition position) {
    using AscendC::TPosition;
    return position == TPosition::VECOUT || position == TPosition::CO1 ? TPosition::GM : position;
}

DEVVAL_SIM_API UntypedTensor queue_tensor(AscendC::TPosition position, int32_t buffer);
DEVVAL_SIM_API UntypedTensor slice_buffer(Call call, AscendC::TPosition position, View buffer,
                                          uint64_t offset, uint64_t bytes);

DEVVAL_SIM_API void check_pipe_is_closed(const PipeState& pipe, Site site);
DEVVAL_SIM_API View unreserved_ub();
[[noreturn]] DEVVAL_SIM_API void refuse_full_ub(Call call);

}  // namespace devval_sim

namespace AscendC {

class TPipeBase;

// The vendor's points at a pool's record of a buffer. The simulator keeps those records itself.
using TBufHandle = uint8_t*;

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kMask = 0>
class TQueBind {
    static_assert(GetPhyType(kFrom) != Hardware::UB || GetPhyType(kTo) == Hardware::UB ||
                      GetPhyType(kTo) == Hardware::GM,
                  "the simulator has no queue from a vector core to a cube core; go through global memory");

  public:
    template <typename T>
    LocalTensor<T> AllocTensor(Site site = Site::here()) {
        return tensor<T>(devval_sim::allocate_buffer(queue_, false, site));
    }

    template <typename T>
    void AllocTensor(LocalTensor<T>& result, Site site = Site::here()) {
        result = tensor<T>(devval_sim::allocate_buffer(queue_, true, site));
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& filled, Site site = Site::here()) {
        return devval_sim::enqueue_buffer(queue_, filled.buffer_, queue_.route, site);
    }

    template <TPosition kUserFrom, TPosition kUserTo, typename T>
    bool EnQue(const LocalTensor<T>& filled, Site site = Site::here()) {
        return devval_sim::enqueue_buffer(queue_, filled.buffer_,
                                          devval_sim::route_between(kUserFrom, kUserTo), site);
    }

    template <typename T>
    LocalTensor<T> DeQue(Site site = Site::here()) {
        return tensor<T>(devval_sim::dequeue_buffer(queue_, -1, queue_.route, site));
    }

    template <TPosition kUserFrom, TPosition kUserTo, typename T>
    LocalTensor<T> DeQue(Site site = Site::here()) {
        return tensor<T>(
            devval_sim::dequeue_buffer(queue_, -1, devval_sim::route_between(kUserFrom, kUserTo), site));
    }

    template <typename T>
    void DeQue(LocalTensor<T>& filled, Site site = Site::here()) {
        static_assert(kDepth == 0, "DeQue(tensor) needs a queue of depth 0");
        devval_sim::dequeue_buffer(queue_, filled.buffer_, queue_.route, site);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& used, Site site = Site::here()) {
        devval_sim::free_buffer(queue_, used.buffer_, site);
    }

    bool VacantInQue() const { return queue_.queued < kDepth; }
    bool HasTensorInQue() const { return queue_.queued > 0; }
    int32_t GetTensorCountInQue() const { return queue_.queued; }
    bool HasIdleBuffer() const { return devval_sim::has_idle_buffer(queue_); }
    void FreeAllEvent(Site site = Site::here()) { devval_sim::await_releases(queue_, site); }

    // For a pool that is made with EXTERN_IMPL_BUFPOOL.
    void InitStartBufHandle(TBufHandle, uint8_t count, uint32_t) { queue_.buffer_count = count; }

    template <typename Pool>
    void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t bytes,
                       Site site = Site::here()) {
        devval_sim::place_queue_buffer(pool->devval_pool.own_region(), queue_, index, address, bytes, site);
    }

  private:
    friend class TPipeBase;

    template <typename T>
    static LocalTensor<T> tensor(int32_t buffer) {
        return LocalTensor<T>(devval_sim::queue_tensor(devval_sim::buffer_position(kFrom, kTo), buffer));
    }

    devval_sim::Queue queue_{devval_sim::route_between(kFrom, kTo), kDepth};
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue : public TQueBind<devval_sim::queue_source(kPosition), devval_sim::queue_target(kPosition), kDepth,
                             kMask> {};

template <TPosition kPosition = TPosition::LCM>
class TBuf {
  public:
    template <typename T>
    LocalTensor<T> Get(Site site = Site::here()) const {
        return LocalTensor<T>(
            devval_sim::slice_buffer({"Get", site}, kPosition, place_, 0, place_.end - place_.address));
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t size, Site site = Site::here()) const {
        return LocalTensor<T>(
            devval_sim::slice_buffer({"Get", site}, kPosition, place_, 0, devval_sim::bytes_of<T>(size)));
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset, Site site = Site::here()) const {
        return LocalTensor<T>(devval_sim::slice_buffer({"GetWithOffset", site}, kPosition, place_, offset,
                                                       devval_sim::bytes_of<T>(size)));
    }

    // As on the chip, a plain buffer accepts a queue's calls, and they synchronise nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(Site site = Site::here()) const {
        return Get<T>(site);
    }

    template <typename T>
    LocalTensor<T> DeQue(Site site = Site::here()) const {
        return Get<T>(site);
    }

    template <typename T>
    void EnQue(const LocalTensor<T>&) const {}

    template <typename T>
    void FreeTensor(const LocalTensor<T>&) const {}

    // For a pool that is made with EXTERN_IMPL_BUFPOOL.
    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}

    template <typename Pool>
    void InitBufHandle(Pool* pool, uint32_t, TBufHandle, uint32_t address, uint32_t bytes,
                       Site site = Site::here()) {
        place_ = devval_sim::place_buffer(pool->devval_pool.own_region(), address, bytes, site);
    }

  private:
    friend class TPipeBase;

    devval_sim::View place_{1, 1};  // No buffer starts at 1, which marks one that InitBuffer has not seen.
};

// What TPipe and TBufPool share. A TPipe has all of each local memory, and a pool a slice of one.
class TPipeBase {
  public:
    template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kMask>
    bool InitBuffer(TQueBind<kFrom, kTo, kDepth, kMask>& queue, uint8_t count, uint32_t bytes,
                    Site site = Site::here()) {
        devval_sim::init_queue(region_at(devval_sim::buffer_position(kFrom, kTo)), queue.queue_, count, bytes,
                               site);
        return true;
    }

    template <TPosition kPosition>
    bool InitBuffer(TBuf<kPosition>& buffer, uint32_t bytes, Site site = Site::here()) {
        buffer.place_ = devval_sim::init_buffer(region_at(kPosition), bytes, site);
        return true;
    }

    bool InitBufPool(TPipeBase& pool, uint32_t bytes, Site site = Site::here()) {
        return pool.take_from(region_at(pool.position_), bytes, site);
    }

    bool InitBufPool(TPipeBase& pool, uint32_t bytes, const TPipeBase& shared, Site site = Site::here()) {
        devval_sim::LocalRegion same_place = shared.regions_[index_of(pool.position_)];
        same_place.next = same_place.start;
        return pool.take_from(same_place, bytes, site);
    }

    template <typename Pool, typename = decltype(Pool::devval_pool)>
    bool InitBufPool(Pool& pool, uint32_t bytes, Site site = Site::here()) {
        return InitBufPool(pool.devval_pool, bytes, site);
    }

  protected:
    explicit TPipeBase(TPosition position = TPosition::VECCALC) : position_(position) {}

    devval_sim::LocalRegion& own_region() { return region_at(position_); }

    devval_sim::LocalRegion regions_[devval_sim::kMemoryCount];

  private:
    static constexpr int index_of(TPosition position) {
        return static_cast<int>(devval_sim::memory_of(position));
    }
    devval_sim::LocalRegion& region_at(TPosition position) { return regions_[index_of(position)]; }

    bool take_from(devval_sim::LocalRegion& region, uint32_t bytes, Site site) {
        const devval_sim::View place = devval_sim::reserve({"InitBufPool", site}, region, bytes, nullptr);
        own_region() = {place.address, place.address, place.end};
        return true;
    }

    TPosition position_;  // Of a pool.
};

// The state that EXTERN_IMPL_BUFPOOL adds to a user's pool.
template <TPosition kPosition>
struct UserPoolState : TPipeBase {
    static constexpr uint32_t kStart = devval_sim::start_of(devval_sim::memory_of(kPosition));

    UserPoolState() : TPipeBase(kPosition) {}
    using TPipeBase::own_region;

    uint8_t buffer_count = 0;
};

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool : public TPipeBase {
  public:
    TBufPool() : TPipeBase(kPosition) {}

    void Reset(Site site = Site::here()) { devval_sim::reset_region(own_region(), site); }
};

class TPipe : public TPipeBase {
  public:
    TPipe(Site site = Site::here()) : site_(site) { Init(site); }
    // CATLASS passes its destroyed TPipe by value.
    TPipe(const TPipe& other, Site site = Site::here()) : TPipeBase(other), site_(site) {
        devval_sim::check_pipe_is_closed(other.state_, site);
    }
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(site_); }

    void Init(Site site = Site::here()) { devval_sim::open_pipe(state_, regions_, this, site); }
    void Destroy(Site site = Site::here()) { devval_sim::close_pipe(state_, true, site); }
    void DestroyWithoutPipeAll(Site site = Site::here()) { devval_sim::close_pipe(state_, false, site); }

    void Reset(Site site = Site::here()) {
        DestroyWithoutPipeAll(site);
        Init(site);
    }

    template <HardEvent kEvent>
    TEventID AllocEventID(Site site = Site::here()) {
        return devval_sim::free_event(devval_sim::route_of(kEvent), true, site);
    }

    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id) {
        devval_sim::release_event(devval_sim::route_of(kEvent), id);
    }

    TEventID FetchEventID(HardEvent event, Site site = Site::here()) {
        return devval_sim::free_event(devval_sim::route_of(event), false, site);
    }

    template <HardEvent kEvent>
    TEventID FetchEventID(Site site = Site::here()) {
        return FetchEventID(kEvent, site);
    }

    // Global memory in which a kernel puts aside what does not fit UB. Offsets into it count elements.
    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t /* bytes */) {
        spill_area_ = workspace.GetPhyAddr(0);
    }

    // The copy may still be reading `tensor` when a later vector call starts.
    template <typename T>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, const DataCopyParams& params, int32_t offset = 0,
                        Site site = Site::here()) {
        order_pipes<HardEvent::V_MTE3, HardEvent::MTE2_MTE3>(site);
        DataCopy(spilled<T>(offset), tensor, params, site);
        order_pipes<HardEvent::MTE3_MTE2>(site);
    }

    template <typename T>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, const DataCopyParams& params, int32_t offset = 0,
                       Site site = Site::here()) {
        order_pipes<HardEvent::V_MTE2>(site);
        DataCopy(tensor, spilled<T>(offset), params, site);
        order_pipes<HardEvent::MTE2_V, HardEvent::MTE2_MTE3>(site);
    }

    template <typename T>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, int32_t count, int32_t offset = 0,
                        Site site = Site::here()) {
        WriteSpmBuffer(tensor, one_burst(tensor, count, site), offset, site);
        order_pipes<HardEvent::MTE3_V>(site);
    }

    template <typename T>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, int32_t count, int32_t offset = 0,
                       Site site = Site::here()) {
        ReadSpmBuffer(tensor, one_burst(tensor, count, site), offset, site);
    }

  private:
    template <HardEvent... kEvents>
    void order_pipes(Site site) {
        ((SetFlag<kEvents>(FetchEventID(kEvents, site), site),
          WaitFlag<kEvents>(FetchEventID(kEvents, site), site)),
         ...);
    }

    template <typename T>
    GlobalTensor<T> spilled(int32_t offset) const {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(static_cast<T*>(spill_area_) + offset);
        return tensor;
    }

    // A count of 0 stands for the tensor's shape.
    template <typename T>
    static DataCopyParams one_burst(const LocalTensor<T>& tensor, int64_t count, Site site) {
        const int64_t bytes = (count ? count : GetShapeSize(tensor.GetShapeInfo())) * sizeof(T);
        return {1, bytes / ONE_BLK_SIZE, 0, 0, site};
    }

    void* spill_area_ = nullptr;
    devval_sim::PipeState state_;
    Site site_;
};

}  // namespace AscendC

// Makes a class a pool that chooses its buffers' addresses itself.
#define EXTERN_IMPL_BUFPOOL(Pool, position, max_buffers)                                            \
  public:                                                                                           \
    AscendC::UserPoolState<position> devval_pool;                                                   \
    __aicore__ void Init() { devval_pool = {}; }                                                    \
    __aicore__ void Reset(devval_sim::Site site = devval_sim::Site::here()) {                       \
        devval_sim::reset_region(devval_pool.own_region(), site);                                   \
        Init();                                                                                     \
    }                                                                                               \
    __aicore__ AscendC::TBufHandle GetBufHandle(uint8_t) { return &devval_pool.buffer_count; }      \
    __aicore__ uint32_t GetCurAddr() { return devval_pool.own_region().next - devval_pool.kStart; } \
    __aicore__ void SetCurAddr(uint32_t address) {                                                  \
        devval_pool.own_region().next = devval_pool.kStart + address;                               \
    }                                                                                               \
    __aicore__ uint8_t GetCurBufSize() { return devval_pool.buffer_count; }                         \
    __aicore__ void SetCurBufSize(uint8_t count) { devval_pool.buffer_count = count; }              \
                                                                                                    \
  private:                                                                                          \
    static_assert(max_buffers > 0, "a pool needs room for a buffer")

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(devval_sim::current_pipe()); }

namespace AscendC {

using ::GetTPipePtr;

// The UB that no buffer has, as scratch. False if there is none.
template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& scratch) {
    const devval_sim::View rest = devval_sim::unreserved_ub();
    scratch = LocalTensor<T>({kPosition, rest, rest.end - rest.address});
    return rest.end > rest.address;
}

}  // namespace AscendC
