// One PE's chip: its streams, and the cores that run their kernels. It has no thread: work happens in run().
#pragma once

#include <atomic>
#include <list>

#include "device/core.h"
#include "device/devices_in_use.h"
#include "device/inherited_modes.h"
#include "device/joining_launches.h"
#include "device/kernel_run.h"
#include "undefined/host_shadow.h"

namespace devval_sim {

class Device {
  public:
    Device();
    ~Device();

    Stream& create_stream();
    // It gets its id with its first task, so that a library's idle stream leaves no gap in the program's ids.
    Stream& create_unnumbered_stream();
    // Drops whatever the stream has not done.
    void destroy_stream(Stream& stream);
    void abort_stream(Stream& stream);
    void enqueue(Stream& stream, StreamStep step);
    Notify& create_notify();
    void destroy_notify(const void* notify);

    // Runs for a while. Returns false if nothing could run.
    bool run();
    // Lets each spinning core poll for `cost`. Returns the total spent, or 0 if any of them made progress.
    uint64_t run_spinning_cores(uint64_t cost);
    bool can_run();
    bool has_work() const;
    const std::vector<Core*>& cores() const { return cores_; }

    // Call when the host has synchronised with work: everything in `clock` now happens before its next step.
    void host_learns(const Clock& clock);
    // Call when the host has written device memory, since a blocked core may be waiting for that write.
    void note_host_write();
    // Call when a core has done something that lets a stream go on, or start more cores.
    void note_streams_may_advance() { streams_may_advance_ = true; }
    // Gives the host and every stream a new clock, after entering a new world. The streams must be idle.
    void restart_clocks();
    // A vector clock index for a new actor. It reuses that of a finished actor whose end `origin` covers.
    uint32_t new_actor_number(const Clock& origin, int slots = 1);
    InheritedModes& modes_of(CoreKind kind) { return modes[static_cast<int>(kind)]; }

    DevicesInUse in_use;
    std::list<Stream> streams;
    std::list<std::shared_ptr<Notify>> notifies;
    Actor host;
    WriteBudget write_budget;  // Of the host and the streams, from one synchronisation to the next.
    InheritedModes modes[kCoreKindCount];
    JoiningLaunches joining_launches;
    std::vector<Unquieted> unquieted;
    // Whether a host's plain access could race with anything; the hooks read it without a lock.
    static inline std::atomic<bool> may_race_with_host{false};

    // Set while the body of a task of Type::kWork runs.
    struct RunningWork {
        Stream& stream;
        DataFlow& flow;
    };
    std::optional<RunningWork> running_work;

    bool is_recording = false;
    bool is_tracing = false;
    bool host_writes_poison = false;
    HostShadow host_shadow;
    std::string records;  // JSON lines.

  private:
    bool can_start_block(const KernelRun& kernel) const;
    bool advance(Stream& stream);
    bool can_advance(const Stream& stream) const;
    void begin_step(Stream& stream);
    void end_step(Stream& stream, int64_t start_time, const std::string& signal_edges = "");
    void do_work(Stream& stream);
    bool advance_kernel(Stream& stream);
    void stop_cores_of(const KernelRun& kernel);
    Core* next_core();
    void resume(Core& core);

    std::vector<Core*> cores_;
    size_t cursor_ = 0;
    Random random_;
    int stream_count_ = 0;
    uint32_t notify_count_ = 0;
    uint64_t step_count_ = 0;
    uint64_t batch_ = 0;
    int64_t cycles_ = 0;
    uint32_t actor_count_ = 0;
    std::vector<Stamp> retired_actors_[kMaxSlots];  // By the number of their slots, less one.
    bool streams_may_advance_ = false;
};

inline Device* device = nullptr;

// Reports all findings that were waiting for more evidence. Call when the kernels have ended, or never will.
void decide_findings();

}  // namespace devval_sim
