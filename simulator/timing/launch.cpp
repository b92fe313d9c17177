#include "launch.h"

namespace devval_sim::timing {

Launch::Launch(LaunchContext context, const Step& step, FreeCores& free_cores,
               std::function<void()> on_change)
    : context_(std::move(context)),
      step_(step),
      free_cores_(free_cores),
      on_change_(std::move(on_change)),
      start_(context_.hardware.agenda.now()),
      blocks_(step.type == Step::kTransfer ? 1 : step.blocks) {
    const Parameters& parameters = context_.hardware.parameters;
    figures_.launch = parameters.launch;
    uint64_t programs = step.type == Step::kTransfer;
    for (int kind = 0; step.type == Step::kKernel && kind < kCoreKindCount; ++kind) {
        const uint32_t cores = step.blocks * step.cores_per_block[kind];
        figures_.launch += parameters.core_start * std::min(cores, parameters.cores[kind]);
        programs += cores;
    }
    if (programs != step.programs.size()) give_up("a trace lacks some cores of " + context_.names[step.name]);
    context_.hardware.agenda.at(start_ + figures_.launch, [this] {
        is_ready_ = true;
        on_change_();
    });
}

bool Launch::has_cores_for_block() const {
    for (int kind = 0; step_.type == Step::kKernel && kind < kCoreKindCount; ++kind) {
        if (free_cores_[kind].size() < step_.cores_per_block[kind]) return false;
    }
    return true;
}

void Launch::start_blocks() {
    while (is_ready_ && started_blocks_ < blocks_ && has_cores_for_block()) start_block(started_blocks_++);
}

void Launch::start_block(uint32_t index) {
    const auto block = running_.emplace(running_.end());
    if (step_.type == Step::kTransfer) block->places.emplace_back(step_.programs.data(), 0);
    const Program* first_of_kind = step_.programs.data();
    for (int kind = 0; step_.type == Step::kKernel && kind < kCoreKindCount; ++kind) {
        const uint32_t count = step_.cores_per_block[kind];
        for (uint32_t core = 0; core < count; ++core) {
            const uint32_t place = free_cores_[kind].extract(free_cores_[kind].begin()).value();
            block->places.emplace_back(first_of_kind + index * count + core, place);
        }
        first_of_kind += step_.blocks * count;
    }
    block->running = block->places.size();
    for (const auto& [program, place] : block->places) {
        const auto on_end = [this, block] {
            if (--block->running == 0) end_block(block);
        };
        block->cores.emplace_back(context_, *program, place, on_end).start(context_.hardware.agenda.now());
    }
}

void Launch::end_block(std::list<Block>::iterator block) {
    auto core = block->cores.begin();
    for (const auto& [program, place] : block->places) {
        const Core::Totals& totals = (core++)->totals;
        Use& use = uses_[program->kind][place];
        use.peer_wait += totals.peer_wait.total;
        for (int lane = 0; lane < trace::kLaneCount; ++lane) {
            const char* name = name_of_lane(static_cast<CoreKind>(program->kind), lane);
            use.busy[lane] += totals.busy[lane].total;
            if (name && (lane != trace::kEngineLane || totals.bytes[lane] > 0))
                figures_.lanes[name].bytes += totals.bytes[lane];
        }
        Figures spans;
        spans.spans = totals.spans;
        spans.ub_bytes = program->ub_bytes;
        figures_.add(spans);
        if (step_.type == Step::kKernel) free_cores_[program->kind].insert(place);
    }
    running_.erase(block);
    ++ended_blocks_;
    // It may destroy this launch.
    const std::function<void()> on_change = on_change_;
    on_change();
}

Figures Launch::figures() const {
    Figures figures = figures_;
    figures.launches = 1;
    figures.blocks = blocks_;
    figures.duration = context_.hardware.agenda.now() - start_;
    for (const CoreKind kind : kCoreKinds) {
        const std::map<uint32_t, Use>& uses = uses_[static_cast<int>(kind)];
        for (const auto& [place, use] : uses) {
            figures.peer_wait = std::max(figures.peer_wait, use.peer_wait);
            for (int number = 0; number < trace::kLaneCount; ++number) {
                if (use.busy[number] == 0) continue;
                Figures::Lane& lane = figures.lanes[name_of_lane(kind, number)];
                lane.busy += use.busy[number] / uses.size();
                lane.busiest = std::max(lane.busiest, use.busy[number]);
            }
        }
    }
    return figures;
}

}  // namespace devval_sim::timing
