// The checker's record of one read, write or wait, and of who made it.
#pragma once

#include <string>
#include <vector>

#include "base/elements.h"
#include "check/explain/recent_calls.h"
#include "check/order/event.h"
#include "check/source_location.h"

namespace devval_sim {

constexpr int64_t kNoLoop = -1;
// A PE's graphs are numbered in the order of their capture.
constexpr int kNoGraph = -1;

constexpr int lane_of(Pipe pipe) { return static_cast<int>(pipe); }
// How many slots of a clock hold the lanes of all its pipes.
constexpr int slots_of(CoreKind kind) {
    return kCoreUnits[static_cast<int>(kind)].pipes >> kLanesPerSlot ? kMaxSlots : 1;
}
constexpr Pipe pipe_of(const Stamp& stamp) { return static_cast<Pipe>(stamp.lane); }

// One number stands for a core of a launch: its index among those of its kind, plus this for a cube core.
constexpr int kFirstCubeCore = 1 << 20;
constexpr int core_number(CoreKind kind, uint32_t index) {
    return static_cast<int>(index) + (kind == CoreKind::kCube ? kFirstCubeCore : 0);
}
constexpr CoreKind kind_of_core(int core) {
    return core >= kFirstCubeCore ? CoreKind::kCube : CoreKind::kVector;
}
constexpr int index_of_core(int core) { return core % kFirstCubeCore; }
// As in "core 3" for a vector core, or "cube core 1".
std::string core_name(int core);

// One execution of a kernel or another task of a stream.
struct TaskRun : Counted {
    struct Argument {
        SharedString text;
        int64_t value;
    };

    // A signal that a core gave while its transfers between these epochs were not complete.
    struct Overtaking {
        uint32_t actor;
        SourceLocation* signal;
        uint32_t epoch;  // Of the core's own program.
        Lanes complete;
        Lanes issued;
        bool passes_engine;
    };

    SourceLocation* location = nullptr;  // Its `what` is the task's name.
    int stream = 0;
    uint64_t number = 0;  // Counts the tasks of the PE.
    uint64_t layout = 0;  // See device/tensors.h.
    bool replayed = false;
    int graph = kNoGraph;
    bool has_ended = false;
    Clock start;
    SharedVector<Argument> arguments;
    SharedVector<Overtaking> overtakings;
};

struct Access;
struct CountedWait;
struct DirtyLine;
struct StaleWait;

// A wait on a counter that an actor has made or heard of. See check/flags/counters.h.
struct KnownCount {
    Ref<CountedWait> wait;
    Clock known_otherwise;  // What the actor knows without that counter.
};

// A host, a stream or a core, and what it knows.
struct Actor {
    Clock clock;
    int core = -1;
    int64_t loop = kNoLoop;
    Ref<TaskRun> task;  // Null for the host.
    // The waits of this loop that an old signal satisfied, latest first.
    Ref<StaleWait> stale;
    std::vector<KnownCount> counts = {};  // The latest wait on each of a few counters.
    uint32_t gm_accesses = 0;
    Ref<RecentCall> recent_calls = nullptr;  // Of a core, in this launch.

    void join(const Actor& other);
};

struct Access : MemoryEvent {
    Access(const Actor& actor, AccessKind kind, SourceLocation* location);

    bool signal = false;                // A write that is meant for a waiter.
    bool cached = false;                // A load or store that goes through the scalar cache.
    uint8_t engine = 0;                 // The shmem::Engine of a transfer outside the pipes.
    bool adds = false;                  // An atomic add.
    Element element = Element::kUint8;  // Of an atomic.
    bool is_one_run = true;             // A write whose bytes have no gaps.
    bool lacks_history = false;         // A write whose old bytes were not all kept.
    // For the work of a pipe: no event makes it wait for the scalar stores to UB from this epoch on.
    uint32_t unfenced_from = kInFlight;
    uint32_t gm_accesses;  // How many the actor has made, with this one.
    int core;
    int64_t loop;
    int64_t time = 0;  // Kept only while tasks are recorded.
    SourceLocation* location;
    Ref<TaskRun> task;
    Ref<StaleWait> stale;
    Ref<RecentCall> recent_calls;

    // What a reader of this write as a flag acquires. Empty if the record stands for a loop of stores.
    Clock released;
    // A write has changed no byte outside these.
    Interval changed = kAllOffsets;
    // The read with which a copy began.
    Ref<Access> source;
    // The transfer that an engine delivers before this signal.
    Ref<Access> carried;
    // Of a cached store, which never spans two lines.
    Ref<DirtyLine> line;

    // Whether this belongs to a later operation than `other`, as far as their PEs count alike.
    bool reuses(const Access& other) const {
        return loop > other.loop || (task && other.task && task->number > other.task->number);
    }
    void make_atomic(Element type, bool is_add);

    // As in "PE 1 core 3" or "PE 0's host".
    std::string who() const;
    // As in "DataCopy by PE 1 core 3 in loop 2 (ring.cpp:12)".
    std::string describe() const;
};

// A line of a core's scalar cache, from the first store to it until its write-back. See check/scalar_cache.h.
struct DirtyLine : Counted {
    // A wait or a poll that saw one of the stores before it could know of the write-back.
    struct Sighting {
        Ref<Access> store;  // Unlinked, or the line would keep itself alive.
        Ref<Access> wait;
        Stamp seen_at;
        int pe;
        const char* address;
        uint64_t length;
    };

    // Epochs of that core.
    uint32_t last_store = 0;
    uint32_t written_back = kInFlight;
    bool lasted_to_end_of_block = false;
    // That core's at the first store, and then at the write-back. Empty if it learnt nothing in between.
    Clock clock;
    SharedVector<Sighting> sightings;
};

// A wait that passed on a signal of an earlier round. It is no fault unless a race follows.
struct StaleWait : Counted {
    // Copies without their links, or each round would keep all earlier rounds alive.
    Ref<Access> wait;
    Ref<Access> signal;
    int flag_pe = 0;
    const char* flag = nullptr;
    Expectation expectation{};
    bool is_poll = false;  // The condition is then the kernel's own, and unknown.
    uint64_t seen = 0;
    bool seen_before = false;  // The launch knew of the signal when it started.
    bool wrapped = false;
    Ref<StaleWait> earlier;
};

// A wait that passed once atomic adds had brought a counter to `needed`. See check/flags/counters.h.
struct CountedWait : Counted {
    struct Add {
        Ref<Access> add;
        double amount;
    };
    // Two conflicting accesses that only this wait orders.
    struct Reliance {
        Ref<Access> earlier;
        Ref<Access> later;
        int pe;
        const char* address;
        uint64_t length;
        double count_without;  // What the adds that do not release `earlier` bring the counter to.
    };

    Ref<Access> wait;
    int counter_pe = 0;
    const char* counter = nullptr;
    Element element = Element::kInt32;
    int direction = 1;  // -1 if the adds lower the counter. The counts and amounts are multiplied by it.
    double needed = 0;
    double count = 0;  // With all adds that could have come before the wait passed.
    double last_value = 0;
    uint64_t poll_loop = 0;  // Equal for the steps of one hand-written poll; 0 for a call.
    Clock known_after;
    SharedVector<Add> adds;
    SharedVector<Reliance> reliances;
};

// A copy of `access` that keeps nothing else alive but its task.
Ref<Access> unlinked(const Access& access);

}  // namespace devval_sim
