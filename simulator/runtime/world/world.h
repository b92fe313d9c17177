// The world: the state that all PEs of a job keep in shared memory. It has a lock, an entry for each PE, and
// the arena that holds everything else.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "base/arena.h"
#include "base/system.h"

namespace devval_sim {

struct Assumptions;
struct FindingLog;
struct SuspectedRaces;
struct DelayedLines;
struct Memories;
struct ShmemGroups;
struct DeadlockDiagnosis;
struct HcclRounds;
class SourceLocation;
struct UndefinedSources;
namespace trace {
class WriteLog;
}

// Bytes on which a blocked core waits. The hash lets any PE test for a change without waking the waiting PE.
struct WatchedBytes {
    const void* address;
    uint32_t bytes;
    uint64_t hash;

    static WatchedBytes of(const void* address, uint32_t bytes) {
        return {address, bytes, hash_bytes(address, bytes)};
    }
    bool changed() const { return hash_bytes(address, bytes) != hash; }
};

// Where a PE's host program is.
enum class Presence : uint8_t {
    kOutside,  // The host runs its own code. In a checked run, all devices pause meanwhile.
    kInside,   // The host waits in the simulator.
    kAway,     // The host has run its own code for so long that the devices run without waiting for it.
    kLeft,
};

struct PeState {
    // A robust mutex that the PE holds while it takes part, so that peers get EOWNERDEAD if its process dies.
    pthread_mutex_t alive;
    Bell bell;
    Presence presence = Presence::kOutside;
    bool exited = false;  // It left by ending its process, without aclFinalize.

    // What the PE could do if it got the turn (see host/turns.h), as it published after its last turn.
    bool runnable = false;
    bool polling = false;
    bool host_finished = false;
    bool host_may_time_out = false;
    bool has_other_threads = false;
    SharedVector<WatchedBytes> watches;
    uint32_t speed = 1;

    // How far the PE has got, in a checked run: for each launch in the source how often it has finished, and
    // for each blocking call and block index how often it has returned. A deadlock is blamed by comparing
    // these.
    SharedMap<const SourceLocation*, uint64_t> finished_launches;
    SharedMap<std::pair<const SourceLocation*, int>, uint64_t> passed_waits;
};

// What a PE is asked to do with its turn.
enum class TurnPurpose : uint8_t { kRun, kPoll, kTimeOut, kReportWaits };

struct World {
    World(int n_pes, uint64_t seed, char* arena_end);

    Arena arena;
    pthread_mutex_t lock;
    std::atomic<uint32_t> lock_waiters{0};
    int lock_holder = 0;
    int n_pes;
    PeState* pes;

    // Once set, every wait of every PE fails with this status and reason.
    std::atomic<int> fatal_status{0};
    char fatal_reason[256] = "";

    // In an unchecked run, PEs whose devices cannot run sleep on this until another PE makes progress.
    Bell progress;

    // The scheduler's state, for checked runs. `turn` is the PE whose device may run; -1 if there is none.
    int turn = -1;
    bool turn_is_unannounced = false;  // The chosen PE has yet to be woken, which is done after unlocking.
    int last_turn = -1;
    TurnPurpose turn_purpose = TurnPurpose::kRun;
    Random random;
    uint32_t turns_while_hosts_held = 0;
    uint64_t fruitless_polls = 0;
    int64_t stuck_since = 0;
    bool deterministic = true;

    FindingLog* finding_log = nullptr;
    SuspectedRaces* suspected_races = nullptr;
    DelayedLines* delayed_lines = nullptr;
    Assumptions* assumptions = nullptr;
    Memories* memories = nullptr;
    ShmemGroups* shmem_groups = nullptr;
    HcclRounds* hccl_rounds = nullptr;
    DeadlockDiagnosis* diagnosis = nullptr;
    UndefinedSources* undefined_sources = nullptr;

    // For `--estimate`: see device/trace_file.h.
    trace::WriteLog* write_log = nullptr;
    std::atomic<uint64_t> trace_number{0};  // Tells this world's traces from those of other worlds.
    std::atomic<uint64_t> traced_bytes{0};

    void end_all_waits(int status, const std::string& reason);
    // Ends all waits because `pe` has died or exited. The supervisor is told first, so that it blames this PE
    // and not one of the others, whose processes may end sooner.
    void abandon(int pe, const std::string& reason);
    void ring_everyone();
    // In a forked child's copy of a private world, they may belong to threads that the child does not have.
    void renew_locks();
};

inline World* world = nullptr;
inline int my_pe = 0;

inline PeState& my_state() { return world->pes[my_pe]; }

// The number by which messages and findings name the world's PE `pe`. The two differ only when a PE of a job
// that spans hosts runs without peers: it is PE 0 of its own world, but the user knows it by its rank.
int reported_pe(int pe);

// The part of the world that `slot` points to, made on first use.
template <typename T>
T& part_of_world(T*& slot) {
    if (!slot) slot = arena_new<T>();
    return *slot;
}

// Holds the world's lock, and may be nested. Take the process's own lock (SessionLock) before this one.
class WorldLock {
  public:
    WorldLock() { acquire(); }
    ~WorldLock() { release(); }
    WorldLock(const WorldLock&) = delete;
    WorldLock& operator=(const WorldLock&) = delete;

    static void acquire();
    static void release();
    static inline int depth = 0;
};

}  // namespace devval_sim
