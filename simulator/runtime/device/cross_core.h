// How the cores of one launch wait for each other: by the chip's cross-core flags, and by barriers.
//
// Each core has a counter for each flag. The mode of a set names a group of senders, and their receivers.
// When every sender has set the flag once more, the counter of every receiver goes up by one. A wait has no
// mode: it blocks until the core's own counter is above zero, and takes one off.
#pragma once

#include <deque>
#include <map>

#include "device/task.h"

namespace devval_sim {

class Core;

// Each has state of its own, so a core that waits in one kind is not released by cores in another.
enum class BlockBarrier : uint8_t { kSyncAll, kSoftSyncAll, kShmem };

class CrossCore {
  public:
    // The flag is set once `pipe` has done its earlier work.
    void set_flag(Core& core, FlagMode mode, Pipe pipe, uint32_t id, const Origin& origin);
    // Only `pipe` is then ordered after the sets; the scalar unit stands for all pipes.
    void wait_flag(Core& core, Pipe pipe, uint32_t id, const Origin& origin);

    // Waits until the launch's cores in `scope` have called it, or only the first `members` of the caller's
    // kind if that is not 0. It does not drain the pipes.
    void join(Core& core, BlockBarrier barrier, Scope scope, const Origin& origin, uint32_t members = 0);

    // Reports the flags that have been set more often than they have been waited for.
    void end_block(Core& core);

    // Checks what a call needs that is made of cross-core flags, such as the hardware SyncAll.
    void check_library_call(Core& core, Severity severity, const Origin& origin);

  private:
    static constexpr uint32_t kCounterLimit = 15;

    // The n-th set of one flag by all its senders, or the n-th call of one barrier.
    struct Round {
        uint32_t arrived = 0;
        uint32_t left = 0;
        uint64_t number = 0;  // Among all rounds of the launch.
        int64_t cycles = 0;
        Actor gathered;
    };
    // The cores with these numbers.
    struct Cores {
        int first;
        uint32_t count;
    };
    // The rounds of the senders of one flag in one mode, from the oldest that is not complete.
    struct Senders {
        uint64_t completed = 0;
        std::deque<Round> rounds;
    };
    // One core's use of one flag.
    struct Flag {
        uint64_t sets[kFlagModeCount] = {};
        uint64_t waits_by_mode[kFlagModeCount] = {};
        FlagMode last_mode = FlagMode::kAllOfOneKind;  // Of the last set.
        Origin last_set;
        Stamp last_released;  // The last work of that set's pipe.

        // The counter is the number of rounds here.
        std::deque<std::pair<FlagMode, std::shared_ptr<const Round>>> raised;
        uint64_t waits = 0;
        FlagMode last_raised_mode = FlagMode::kAllOfOneKind;
        Stamp recent_waits[kCounterLimit + 1];  // By their number, modulo the size.

        uint64_t sets_in(FlagMode mode) const { return sets[static_cast<int>(mode)]; }
        uint64_t waits_in(FlagMode mode) const { return waits_by_mode[static_cast<int>(mode)]; }
    };

    static Cores senders_of(const Core& core, FlagMode mode);
    static Cores receivers_of(const KernelType& type, const Cores& senders, FlagMode mode);
    void arrive(Core& core, Pipe pipe, const Clock& clock, Round& round);
    static void trace_wait(Core& core, Pipe pipe, const Round& round);
    void check_counter(Core& core, int receiver, uint32_t id, FlagMode mode, const Clock& sets,
                       const Origin& origin);
    std::string describe_senders(const Core& core, uint32_t id) const;
    void report_unawaited_handovers(Core& core);

    std::map<std::pair<int, uint32_t>, Flag> flags_;                  // By core and id.
    std::map<std::tuple<uint32_t, FlagMode, int>, Senders> senders_;  // By id, mode and first sender.
    // A barrier is known by its kind and its first member, which is -1 for the cores of both kinds.
    using Barrier = std::pair<BlockBarrier, int>;
    std::map<std::pair<Barrier, uint64_t>, Round> barrier_rounds_;
    std::map<std::pair<Barrier, int>, uint64_t> barrier_calls_;  // By each core.
    uint64_t round_count_ = 0;
    uint32_t ended_cores_ = 0;
    bool has_library_call_ = false;
    Origin library_call_;
};

// Ends the launch if it has more blocks than the chip has cores for, since those that wait would never yield
// one. Also reports another launch that could hold the cores that this one needs.
void require_resident_blocks(Core& core, const Origin& origin);

}  // namespace devval_sim
