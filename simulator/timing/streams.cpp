#include "streams.h"

namespace devval_sim::timing {
namespace {

// The steps of a batch are read this far ahead, which bounds the model's memory however long the trace is.
constexpr size_t kStepsAhead = 64;
constexpr uint64_t kBytesAhead = 256 << 20;
// When nothing can go on, reading stops only here.
constexpr size_t kMaxStepsAhead = 16'384;

}  // namespace

bool Streams::read_step() {
    std::optional<Step> step = reader_.next_step();
    if (!step) return false;
    bytes_ += step->bytes;
    tasks_.emplace_back().step = std::move(*step);
    return true;
}

void Streams::read_ahead() {
    const auto has_room = [&] {
        return tasks_.size() < kStepsAhead && bytes_ < kBytesAhead &&
               tasks_.back().step.batch == tasks_.front().step.batch;
    };
    while ((tasks_.empty() || has_room()) && read_step()) continue;
}

bool Streams::read_further() {
    const size_t before = tasks_.size();
    while (tasks_.size() < std::min(2 * before, kMaxStepsAhead) &&
           tasks_.back().step.batch == tasks_.front().step.batch && read_step())
        continue;
    const bool has_read = tasks_.size() > before;
    if (has_read) advance();
    return has_read;
}

std::optional<int64_t> Streams::next_loop() {
    read_ahead();
    std::optional<int64_t> lowest;
    for (const Task& task : tasks_) lowest = std::min(task.step.loop, lowest.value_or(task.step.loop));
    return lowest;
}

void Streams::begin_loop(int64_t loop) {
    loop_ = loop;
    loop_start_ = hardware_.agenda.now();
    last_end_.reset();
    advance();
}

void Streams::end_loop() {
    if (last_end_) summary_.loops.push_back({shown_pe_, loop_, *last_end_ - loop_start_});
}

void Streams::abandon() {
    for (const Task& task : tasks_) summary_.unfinished += task.step.type == Step::kKernel;
    while (const std::optional<Step> step = reader_.next_step())
        summary_.unfinished += step->type == Step::kKernel;
}

void Streams::advance() {
    for (bool has_changed = true; has_changed;) {
        read_ahead();
        has_changed = false;
        std::set<int> busy_streams;
        for (auto task = tasks_.begin(); task != tasks_.end();) {
            const Step& step = task->step;
            const bool is_due = step.batch == tasks_.front().step.batch && step.loop <= loop_;
            if (!task->has_started && is_due && busy_streams.count(step.stream) == 0) start(*task);
            if (task->launch) task->launch->start_blocks();
            if (task->launch ? task->launch->has_ended() : task->has_ended) {
                end(*task);
                task = tasks_.erase(task);
                has_changed = true;
            } else {
                busy_streams.insert(step.stream);
                ++task;
            }
        }
    }
}

void Streams::start(Task& task) {
    const Step& step = task.step;
    task.has_started = true;
    task.start = hardware_.agenda.now();
    if (step.type == Step::kKernel || step.type == Step::kTransfer) {
        const bool is_drawn =
            step.type == Step::kKernel && timeline_.draws_cores_of(shown_pe_, reader_.names[step.name]);
        const LaunchContext context{hardware_, reader_.header.pe, shown_pe_, reader_.names,
                                    is_drawn ? &timeline_ : nullptr};
        task.launch.emplace(context, step, free_cores_of(step.device), [this] { advance(); });
    } else if (hardware_.counters.has_reached(step.awaited_key, step.awaited_count)) {
        task.has_ended = true;
    } else {
        hardware_.counters.await(step.awaited_key, step.awaited_count, [this, &task](uint32_t) {
            task.has_ended = true;
            advance();
        });
    }
}

void Streams::end(const Task& task) {
    const Step& step = task.step;
    const std::string& name = reader_.names[step.name];
    const Time now = hardware_.agenda.now();
    bytes_ -= step.bytes;
    if (step.raised_key != 0)
        hardware_.agenda.at(
            now, [this, key = step.raised_key] { hardware_.counters.raise(key, reader_.header.pe); });
    if (step.type == Step::kUntimed) ++summary_.untimed[name];
    if (!task.launch) return;
    last_end_ = now;
    timeline_.add(Timeline::thread_of_stream(shown_pe_, step.stream), name, task.start, now);
    if (step.type == Step::kKernel) summary_.kernel({shown_pe_, name, step.loop}).add(task.launch->figures());
}

FreeCores& Streams::free_cores_of(int device) {
    const auto [entry, is_new] = free_cores_.try_emplace(device);
    for (int kind = 0; is_new && kind < kCoreKindCount; ++kind) {
        for (uint32_t core = 0; core < hardware_.parameters.cores[kind]; ++core)
            entry->second[kind].insert(core);
    }
    return entry->second;
}

}  // namespace devval_sim::timing
