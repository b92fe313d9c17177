#include "device/device.h"

#include "acl/acl_base.h"
#include "base/settings.h"
#include "base/supervisor.h"
#include "device/pending_host_reads.h"
#include "device/trace_file.h"

namespace devval_sim {
namespace {

constexpr int kSlicesPerRun = 256;
// A core that works between its polls never blocks, and its peers must still get their turn.
constexpr uint64_t kStepsPerRun = 100'000;

// Finished cores are kept for reuse, because making one costs several system calls and page faults.
auto& spare_cores = *new std::vector<Core*>;

Core* take_core() {
    if (spare_cores.empty()) return new Core;
    Core* core = spare_cores.back();
    spare_cores.pop_back();
    return core;
}

}  // namespace

Stream::Stream(int id, int device_id, uint32_t actor_number)
    : id(id), device_id(device_id), actor_number(actor_number) {}

Stream::~Stream() = default;

Ref<TaskRun> describe_run(const Stream& stream, const StreamStep& step) {
    Ref<TaskRun> run = Ref<TaskRun>::make();
    run->location = source_location_of(step.task->origin);
    run->stream = stream.id;
    run->number = step.number;
    run->layout = step.task->layout;
    run->replayed = step.replay != nullptr;
    run->graph = step.graph;
    if (!run->replayed) return run;
    for (const Argument& argument : step.task->arguments)
        run->arguments.push_back({argument.text, argument.value});
    return run;
}

void decide_findings() {
    if (device) {
        for (Core* core : device->cores()) core->poll_classifier.finish();
    }
    decide_all_findings();
}

Device::Device() { restart_clocks(); }

Device::~Device() {
    for (Stream& stream : streams) abort_stream(stream);
    may_race_with_host = false;
}

void Device::restart_clocks() {
    random_ = Random(settings.seed * 0x10001 + my_pe);
    actor_count_ = 0;
    for (auto& retired : retired_actors_) retired.clear();
    unquieted.clear();
    host_shadow.clear();
    for (const auto& notify : notifies) notify->forget_order();
    joining_launches = {};
    if (settings.checked) host.clock = Clock({}, my_pe, actor_count_++);
    for (Stream& stream : streams) {
        stream.actor_number = actor_count_++;
        stream.actor = {};
        for (auto& numbers : stream.core_actors) numbers.clear();
    }
}

uint32_t Device::new_actor_number(const Clock& origin, int slots) {
    std::vector<Stamp>& retired = retired_actors_[slots - 1];
    const auto is_over = [&](const Stamp& end) { return origin.covers(end); };
    const auto reused = std::find_if(retired.begin(), retired.end(), is_over);
    if (reused == retired.end()) return std::exchange(actor_count_, actor_count_ + slots);
    const uint32_t number = reused->actor;
    retired.erase(reused);
    return number;
}

Stream& Device::create_stream() {
    Stream& stream = create_unnumbered_stream();
    stream.id = stream_count_++;
    return stream;
}

Stream& Device::create_unnumbered_stream() {
    return streams.emplace_back(-1, in_use.current_id(), new_actor_number(host.clock));
}

Notify& Device::create_notify() { return *notifies.emplace_back(std::make_shared<Notify>(notify_count_++)); }

void Device::destroy_notify(const void* notify) {
    notifies.remove_if([&](const auto& other) { return other.get() == notify; });
}

void Device::destroy_stream(Stream& stream) {
    abort_stream(stream);
    if (!stream.actor.clock.empty()) {
        retired_actors_[0].push_back(stream.actor.clock.stamp());
        for (const CoreKind kind : kCoreKinds) {
            for (const uint32_t number : stream.core_actors[static_cast<int>(kind)])
                retired_actors_[slots_of(kind) - 1].push_back(stream.actor.clock.stamp_of(my_pe, number));
        }
    }
    streams.remove_if([&](const Stream& other) { return &other == &stream; });
}

void Device::abort_stream(Stream& stream) {
    if (stream.kernel) {
        stop_cores_of(*stream.kernel);
        stream.actor.join(stream.kernel->at_end);
        stream.kernel.reset();
    }
    for (const StreamStep& step : stream.steps) {
        if (step.task->type == Task::Type::kRecord) step.marker->is_reached = true;
    }
    stream.steps.clear();
    streams_may_advance_ = true;
}

void Device::enqueue(Stream& stream, StreamStep step) {
    if (stream.id < 0) stream.id = stream_count_++;
    if (step.task->on_enqueue) step.task->on_enqueue();
    step.number = step_count_++;
    step.is_recorded = is_recording;
    step.is_traced = is_tracing;
    step.batch = batch_;
    if (settings.checked) {
        step.host = host.clock;
        host.clock.tick();
        begin_pending_host_reads(stream, step);
        my_state().runnable = true;
        may_race_with_host = true;
    }
    stream.steps.push_back(std::move(step));
    streams_may_advance_ = true;
}

void Device::host_learns(const Clock& clock) {
    if (!has_work()) ++batch_;
    if (!settings.checked) return;
    host.clock.join(clock);
    end_completed_host_reads(host.clock);
    decide_finished_findings();
    write_budget.reset();
    may_race_with_host = std::any_of(streams.begin(), streams.end(), [&](const Stream& stream) {
        return !stream.steps.empty() || !host.clock.covers(stream.actor.clock.stamp());
    });
}

void Device::note_host_write() {
    if (settings.checked && !cores_.empty()) my_state().runnable = true;
}

// ---- Streams

bool Device::has_work() const {
    return std::any_of(streams.begin(), streams.end(),
                       [](const Stream& stream) { return !stream.steps.empty(); });
}

bool Device::can_start_block(const KernelRun& kernel) const {
    if (kernel.has_trapped || !kernel.has_blocks_to_start()) return false;
    for (const CoreKind kind : kCoreKinds) {
        const uint32_t needed = kernel.type().cores(kind);
        if (needed == 0 || cores_.size() + needed <= chip().cores(kind)) continue;
        const auto competes = [&](const Core* core) {
            return core->info.kind == kind && core->kernel->stream.device_id == kernel.stream.device_id;
        };
        if (std::count_if(cores_.begin(), cores_.end(), competes) + needed > chip().cores(kind)) return false;
    }
    return true;
}

bool Device::can_advance(const Stream& stream) const {
    if (stream.steps.empty()) return false;
    if (const KernelRun* kernel = stream.kernel.get())
        return kernel->is_finished() || kernel->has_trapped || can_start_block(*kernel);
    const StreamStep& step = stream.steps.front();
    if (step.task->type == Task::Type::kAwaitNotify) return step.task->notify->is_set();
    return step.task->type != Task::Type::kWait || step.marker->is_reached;
}

bool Device::advance(Stream& stream) {
    if (!can_advance(stream)) return false;
    if (stream.kernel) return advance_kernel(stream);
    begin_step(stream);
    const StreamStep& step = stream.steps.front();
    const int64_t start_time = step.is_recorded ? now() : 0;
    if (stream.error != 0 && stream.stops_on_failure && step.task->type <= Task::Type::kWork) {
        end_step(stream, start_time);
        return true;
    }
    if (step.task->is_user_kernel) ++pe_counters().kernels_run;
    switch (step.task->type) {
        case Task::Type::kKernel:
            stream.kernel = std::make_unique<KernelRun>(stream, cycles_);
            return true;
        case Task::Type::kRecordNotify:
            step.task->notify->record(stream.actor.clock, stream.actor, step.task->origin);
            break;
        case Task::Type::kAwaitNotify:
            step.task->notify->consume(stream.actor, step.task->origin);
            break;
        case Task::Type::kWork:
            do_work(stream);
            break;
        case Task::Type::kRecord:
            *step.marker = {true, now(), stream.actor.clock};
            break;
        case Task::Type::kWait:
            stream.actor.clock.join(step.marker->clock);
            break;
        case Task::Type::kReplay:
            break;
    }
    end_step(stream, start_time);
    return true;
}

void Device::begin_step(Stream& stream) {
    const StreamStep& step = stream.steps.front();
    Actor& actor = stream.actor;
    actor.loop = step.loop;
    if (!settings.checked) return;
    if (actor.clock.empty()) actor.clock = Clock(step.host, my_pe, stream.actor_number);
    actor.clock.join(step.host);
    actor.clock.tick();
    if (step.task->type > Task::Type::kWork) return;
    actor.task = describe_run(stream, step);
    actor.task->start = actor.clock;
}

void Device::end_step(Stream& stream, int64_t start_time, const std::string& signal_edges) {
    const StreamStep& step = stream.steps.front();
    const Task& task = *step.task;
    if (step.is_recorded && task.type != Task::Type::kRecord && task.type != Task::Type::kWait) {
        records += text(
            "{\"name\":%s,\"kind\":\"%s\",\"stream\":%d,\"task_id\":%lu,\"blocks\":%u,\"start_ns\":%ld,"
            "\"end_ns\":%ld,\"loop\":%s,\"signals\":[%s]}\n",
            json_string(task.origin.what).c_str(), task.kind, stream.id, step.number, task.blocks, start_time,
            now(), step.loop == kNoLoop ? "null" : std::to_string(step.loop).c_str(), signal_edges.c_str());
    }
    if (step.is_traced && stream.error == 0) trace::save_step(stream);
    if (stream.actor.task) stream.actor.task->has_ended = true;
    stream.steps.pop_front();
}

void Device::do_work(Stream& stream) {
    const StreamStep& step = stream.steps.front();
    stamp_pending_host_reads(step, stream.actor.clock.stamp());
    Operation operation(stream.actor, step.task->origin);
    operation.may_touch_guards = step.task->is_runtime_copy;
    if (!step.task->is_runtime_copy) operation.device_id = stream.device_id;
    operation.flow.writes_poison = step.task->writes_poison;
    bool is_admitted = true;
    for (const Range& range : step.task->reads) is_admitted &= operation.read(range);
    for (const Range& range : step.task->writes) is_admitted &= operation.write(range);
    const Task& task = *step.task;
    if (is_admitted && task.is_runtime_copy && !task.reads.empty())
        operation.flow.copy(
            {const_cast<void*>(task.writes[0].address), task.reads[0].address, task.reads[0].bytes});
    if (is_admitted) {
        const WorkShadow shadow(operation.flow, nullptr, task.reads, task.writes);
        running_work.emplace(RunningWork{stream, operation.flow});
        task.body();
        running_work.reset();
    }
    operation.finish();
}

bool Device::advance_kernel(Stream& stream) {
    KernelRun& kernel = *stream.kernel;
    if (kernel.has_trapped) {
        stop_cores_of(kernel);
        stream.error = kernel.trapped_kind == CoreKind::kCube ? ACL_ERROR_RT_AICORE_EXCEPTION
                                                              : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
        stream.error_message = text("kernel %s stopped with an exception", kernel.task().origin.what);
    }
    if (kernel.is_finished()) {
        if (settings.checked) ++my_state().finished_launches[stream.actor.task->location];
        if (!kernel.has_trapped) kernel.stores.report();
        stream.actor = kernel.at_end;
        // Without loop numbers we cannot tell when an old signal stops explaining races, so forget it here.
        if (stream.actor.loop == kNoLoop) stream.actor.stale = nullptr;
        cycles_ = std::max(cycles_, kernel.end_cycle);
        const std::unique_ptr<KernelRun> finished = std::move(stream.kernel);
        end_step(stream, finished->start_time, finished->signal_edges);
        return true;
    }
    // A launch that has begun gets its cores before a later one, as on the chip.
    for (const Stream& other : streams) {
        const KernelRun* rival = other.device_id == stream.device_id ? other.kernel.get() : nullptr;
        if (kernel.started_blocks == 0 && rival && rival->started_blocks > 0 && can_start_block(*rival))
            return false;
    }
    for (; can_start_block(kernel); ++kernel.started_blocks) {
        for (const CoreKind kind : kCoreKinds) {
            const uint32_t count = kernel.type().cores(kind);
            for (uint32_t sub_block = 0; sub_block < count; ++sub_block) {
                ++kernel.running_cores;
                cores_.push_back(take_core());
                cores_.back()->start(kernel, kind, kernel.started_blocks * count + sub_block,
                                     settings.skewed ? &random_ : nullptr);
            }
        }
    }
    return true;
}

// ---- Cores

void Device::stop_cores_of(const KernelRun& kernel) {
    const auto stop = [&](Core* core) {
        if (core->kernel != &kernel) return false;
        core->retire();
        spare_cores.push_back(core);
        return true;
    };
    cores_.erase(std::remove_if(cores_.begin(), cores_.end(), stop), cores_.end());
}

Core* Device::next_core() {
    if (settings.skewed && !cores_.empty()) cursor_ = random_.below(cores_.size());
    Core* slow = nullptr;
    for (size_t tried = 0; tried < cores_.size(); ++tried) {
        if (cursor_ >= cores_.size()) cursor_ = 0;
        Core* core = cores_[cursor_++];
        if (!core->can_run()) continue;
        if (core->slowness == 1 || random_.one_in(core->slowness)) return core;
        slow = core;
    }
    return slow;
}

void Device::resume(Core& core) {
    core.resume();
    if (core.state != Core::State::kDone) return;
    const auto position = std::find(cores_.begin(), cores_.end(), &core);
    if (static_cast<size_t>(position - cores_.begin()) < cursor_) --cursor_;
    cores_.erase(position);
    core.retire();
    spare_cores.push_back(&core);
    streams_may_advance_ = true;
}

bool Device::can_run() {
    return std::any_of(streams.begin(), streams.end(),
                       [&](const Stream& stream) { return can_advance(stream); }) ||
           std::any_of(cores_.begin(), cores_.end(), [](Core* core) { return core->can_run(); });
}

bool Device::run() {
    bool has_run = false;
    const int slices = settings.skewed ? 1 + random_.below(4 * cores_.size() + 4) : kSlicesPerRun;
    uint64_t steps = 0;
    for (int slice = 0; slice < slices && steps < kStepsPerRun; ++slice) {
        if (std::exchange(streams_may_advance_, false)) {
            for (Stream& stream : streams) {
                // In a skewed schedule, streams skip rounds at random, so that some fall behind.
                const bool sits_out = settings.skewed && can_advance(stream) && random_.one_in(2);
                if (sits_out || advance(stream)) streams_may_advance_ = has_run = true;
            }
            if (streams_may_advance_ && !(settings.skewed && random_.one_in(2))) continue;
        }
        Core* core = next_core();
        if (!core && !streams_may_advance_) break;
        has_run = true;
        if (!core) continue;
        const uint64_t before = core->steps;
        resume(*core);
        steps += core->steps - before;
    }
    return has_run;
}

uint64_t Device::run_spinning_cores(uint64_t cost) {
    uint64_t spent = 0;
    bool got_further = false;
    for (Core* core : std::vector<Core*>(cores_)) {
        if (core->state != Core::State::kSpinning) continue;
        const uint64_t streak = core->polls.streak();
        core->poll_on(cost);
        // Stop when a time slice uses none of the polling allowance: the core has then left its loop.
        for (uint64_t left = cost + 1;
             core->state == Core::State::kReady && core->polls.allowance() < left;) {
            left = core->polls.allowance();
            resume(*core);
        }
        got_further |= core->state != Core::State::kSpinning || core->polls.streak() != streak;
        spent += cost;
    }
    return got_further ? 0 : spent;
}

}  // namespace devval_sim
