// A barrier at which one group of blocks waits for another, through counters in global memory.
#pragma once

#include "ascendc/data_copy.h"
#include "ascendc/queue.h"

namespace AscendC {

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

// The workspace starts as zeros. It has a slot for each member of the larger group, and each slot counts all
// arrivals and all finished waits. The ones that are added to these counters lie at the end of UB.
template <PipeMode kMode>
class GroupBarrier {
    static_assert(kMode == PipeMode::MTE3_MODE, "GroupBarrier has only PipeMode::MTE3_MODE");

  public:
    GroupBarrier(uint8_t* workspace, uint32_t arrivers, uint32_t waiters, Site site = Site::here())
        : ones_(TPosition::VECCALC,
                devval_sim::chip().bytes_of(devval_sim::Memory::kUb) - kMaxMembers * ONE_BLK_SIZE,
                kMaxMembers * kBlockWords),
          arrivers_(arrivers),
          waiters_(waiters) {
        counters_.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
        if (arrivers == 0 || waiters == 0 || slots() > devval_sim::this_core().block_count) {
            devval_sim::report(
                {devval_sim::Kind::kHardwareLimit, devval_sim::Severity::kError, "GroupBarrier", site},
                "%u blocks arrive and %u wait, but each group must have from 1 to %u", arrivers, waiters,
                devval_sim::this_core().block_count);
            devval_sim::trap();
        }
        for (uint32_t word = 0; word < slots() * kBlockWords; ++word)
            ones_.SetValue(word, word % kBlockWords == 0, site);
    }

    // It first waits until every waiter has left the round before.
    void Arrive(uint32_t index, Site site = Site::here()) {
        if (round_ > 0) await(index * kSlotWords + kWaitsWord, round_ * waiters_, site);
        count(0, site);
        ++round_;
        has_arrived_ = true;
    }

    void Wait(uint32_t index, Site site = Site::here()) {
        round_ += !has_arrived_;
        has_arrived_ = false;
        await(index * kSlotWords, round_ * arrivers_, site);
        count(kWaitsWord, site);
    }

    uint64_t GetWorkspaceLen() const { return slots() * kSlotWords * sizeof(int32_t); }

  private:
    static constexpr uint32_t kMaxMembers = 50;
    static constexpr uint32_t kBlockWords = ONE_BLK_SIZE / sizeof(int32_t);
    static constexpr uint32_t kSlotWords = 512 / sizeof(int32_t);
    static constexpr uint32_t kWaitsWord = 64 / sizeof(int32_t);

    uint32_t slots() const { return arrivers_ > waiters_ ? arrivers_ : waiters_; }

    void await(uint32_t word, int32_t least, Site site) const {
        do {
            dcci(counters_.GetPhyAddr(word), SINGLE_CACHE_LINE, CACHELINE_OUT, site);
        } while (counters_.GetValue(word, site) < least);
    }

    // Adds 1 to this word of every slot, after the copies that the block has already issued.
    void count(uint32_t word, Site site) const {
        const TEventID stored = GetTPipePtr()->FetchEventID(HardEvent::S_MTE3, site);
        SetFlag<HardEvent::S_MTE3>(stored, site);
        WaitFlag<HardEvent::S_MTE3>(stored, site);
        PipeBarrier<PIPE_MTE3>(site);
        set_atomic_s32(site);
        set_atomic_add(site);
        DataCopy(counters_[word], ones_, DataCopyParams(slots(), 1, 0, kSlotWords / kBlockWords - 1), site);
        set_atomic_none(site);
    }

    GlobalTensor<int32_t> counters_;
    LocalTensor<int32_t> ones_;
    uint32_t arrivers_;
    uint32_t waiters_;
    uint32_t round_ = 0;  // How many rounds this block has entered.
    bool has_arrived_ = false;
};

}  // namespace AscendC
