// One vector or cube core, running its part of one block of a kernel on a fiber.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fiber.h"
#include "device/block_locals.h"
#include "device/core_trace.h"
#include "device/engines.h"
#include "device/local_memory.h"
#include "device/pipes.h"
#include "device/polls.h"
#include "device/scalar_unit.h"
#include "undefined/handouts.h"
#include "undefined/scalar_loads.h"
#include "undefined/work_shadow.h"

namespace devval_sim {

struct KernelRun;

// A description of one wait, for a deadlock finding or a status request.
struct WaitReport {
    Origin origin;
    std::string text;  // As in "for flags+64 on PE 1 == 2, which is 1".
    const void* address = nullptr;
    uint32_t bytes = 0;
    std::vector<int> awaited_pes = {};
    bool awaits_own_launch = false;
};

// The condition that a blocked core waits for.
class Blocker {
  public:
    virtual bool is_over() = 0;
    // Adds the bytes that another PE would have to change to end the wait.
    virtual void watch(SharedVector<WatchedBytes>&) {}
    virtual WaitReport describe_wait() = 0;
    // Called in a deadlock. Reports a signal that the wait has missed, and returns true if it can then go on.
    virtual bool rescue() { return false; }

  protected:
    ~Blocker() = default;
};

// An access that only names its actor and source line in a finding, and is not checked for races. Works in
// unchecked runs too. Needs the world's lock.
Ref<Access> untracked_access(const Actor& actor, const Origin& origin);

class Core {
  public:
    enum class State : uint8_t { kReady, kBlocked, kSpinning, kDone };

    Core();
    ~Core();

    // ---- For the device

    void start(KernelRun& kernel, CoreKind kind, uint32_t index, Random* skew);
    void resume();
    bool can_run();
    // Lets a spinning core poll for `cost` more, although the memory that it polls has not changed.
    void poll_on(uint64_t cost);
    void retire();
    WaitReport describe_wait();

    // ---- For the code on its fiber

    void block_on(Blocker& blocker);
    // Yields to other cores if this one is spinning, or has used up its time slice.
    void checkpoint() {
        ++steps;
        if (polls.is_spinning() || --steps_left_ <= 0) give_way();
    }
    // In a skewed schedule, sometimes yields without completing the transfers that are in flight.
    void maybe_pause();
    void give_way();
    [[noreturn]] void trap();
    // Records which transfers are incomplete when a signal is sent, so that a later race can be explained.
    void note_signal(const Origin& origin);
    void print(std::string_view text);

    Ref<Access> untracked_access(const Origin& origin);
    // `fault` continues a sentence that starts with the call and the core.
    void report(Kind kind, Severity severity, const Origin& origin, const std::string& fault,
                const char* hint = "", const Origin* earlier = nullptr, const Range& range = {nullptr, 0});

    char* ub() const { return local.base(); }
    bool holds_on_stack(const void* address) const { return fiber_.holds(address); }
    Bytes bytes_of(const Range& range) const;
    bool is_recorded() const;

    CoreInfo info{};
    State state = State::kDone;
    KernelRun* kernel = nullptr;
    Blocker* blocker = nullptr;
    Actor actor;
    LocalMemory local;
    ScalarUnit scalar{*this};
    Pipes pipes{*this};
    Engines engines{*this};
    Polls polls;
    PollClassifier poll_classifier;
    WriteBudget write_budget;
    ScalarLoads undefined_loads;
    Handouts handouts;
    OriginTable origins;
    std::vector<uint64_t> extra_registers;
    uint64_t steps = 0;  // Counts its loads, stores and calls.
    // Set while the fiber runs the runtime's code, so that the load and store hooks ignore its accesses.
    bool is_in_runtime = false;
    bool has_touched_local = false;
    uint64_t shmem_instance = 0;  // The id that the block last gave to aclshmemx_instance_ctx_set.
    uint32_t slowness = 1;
    int64_t cycles = 0;                // See system_cycle.
    std::unique_ptr<CoreTrace> trace;  // Null unless the launch is traced.
    Origin last_origin;

  private:
    static void run_block(void* core);
    void suspend(State next);
    void release_transfers();

    std::unique_ptr<Registers> registers_;
    Fiber fiber_;
    BlockLocals block_locals_;
    Random* skew_ = nullptr;
    int steps_left_ = 0;
    std::string unfinished_line_;
};

// The core whose fiber this thread is running. Read it once, on entry: a fiber may resume on another thread.
inline thread_local Core* running_core __attribute__((tls_model("initial-exec"))) = nullptr;

// Lives for the length of one call from a kernel into the runtime. The core may yield when it is constructed.
class CoreCall {
  public:
    explicit CoreCall(const Origin& origin);
    ~CoreCall() { core_.is_in_runtime = was_in_runtime_; }
    CoreCall(const CoreCall&) = delete;
    CoreCall& operator=(const CoreCall&) = delete;

    Core* operator->() const { return &core_; }
    Core& operator*() const { return core_; }

  private:
    Core& core_;
    bool was_in_runtime_;
};

}  // namespace devval_sim
