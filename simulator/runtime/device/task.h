// Streams, and the tasks that streams and graphs hold.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "check/access.h"
#include "device/notify.h"

namespace devval_sim {

// A task never changes once it is made, so a graph replays the arguments that it had at capture.
struct Task {
    enum class Type : uint8_t { kKernel, kRecordNotify, kAwaitNotify, kWork, kRecord, kWait, kReplay };

    // An HCCL call also has a task of Type::kKernel, which only waits for the other ranks.
    bool is_real_kernel() const { return type == Type::kKernel && std::string_view(kind) == "kernel"; }

    Type type;
    Origin origin;
    const char* kind = "kernel";  // Its category in the task records.
    uint32_t blocks = 1;
    std::function<void()> body = {};  // For each core of a kernel, or once for work.
    KernelBuild build = {};
    std::vector<Argument> arguments = {};
    std::vector<Range> reads = {};
    std::vector<Range> writes = {};
    bool is_runtime_copy = false;
    // A kernel or operator that the program launched, as opposed to one behind a call of the runtime or
    // SHMEM.
    bool is_user_kernel = false;
    bool writes_poison = false;
    std::shared_ptr<Notify> notify = {};
    uint64_t layout = 0;  // See device/tensors.h.
    // Called on the host each time that the task is enqueued, by itself or in a replay.
    std::function<void()> on_enqueue = {};
    Range prefetched = {nullptr, 0};  // Into L2.
};

// The point in a stream that one aclrtRecordEvent marks.
struct Marker {
    bool is_reached = false;
    int64_t time = 0;
    Clock clock;
};

struct PendingHostRead;

// One execution of a task.
struct StreamStep {
    // A program's replays of a graph also have loop numbers, which only name them in findings.
    int64_t loop_of_case() const { return graph == kNoGraph ? loop : kNoLoop; }

    std::shared_ptr<const Task> task;
    std::shared_ptr<Marker> marker = {};
    std::shared_ptr<void> replay = {};  // The graph counts as running while any step holds this pointer.
    int64_t loop = kNoLoop;
    int graph = kNoGraph;
    uint64_t number = 0;
    bool is_recorded = false;
    bool is_traced = false;
    uint64_t batch = 0;  // See device/trace_format.h.
    Clock host = {};
    std::vector<std::shared_ptr<PendingHostRead>> pending_host_reads = {};
};

struct Graph;
struct KernelRun;

struct Stream {
    Stream(int id, int device_id, uint32_t actor_number);
    ~Stream();

    int id;
    int device_id;
    uint32_t actor_number;
    Actor actor;
    // By kind and index. Each core keeps its actor from launch to launch, since the stream orders those.
    std::vector<uint32_t> core_actors[kCoreKindCount];
    std::deque<StreamStep> steps;
    std::unique_ptr<KernelRun> kernel;  // Set while the first step is a kernel that has started.

    // The status of a task that failed. The next synchronisation returns it.
    int error = 0;
    std::string error_message;
    bool stops_on_failure = false;  // Kernels and work are skipped while there is an error.

    Graph* capture = nullptr;
};

// Needs the world's lock.
Ref<TaskRun> describe_run(const Stream& stream, const StreamStep& step);

}  // namespace devval_sim
