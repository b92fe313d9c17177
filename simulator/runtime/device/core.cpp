#include "device/core.h"

#include <unistd.h>

#include <cstdio>

#include "base/settings.h"
#include "device/device.h"

namespace devval_sim {
namespace {

constexpr int kStepsPerSlice = 20'000;
constexpr size_t kMaxOvertakings = 512;

Core& calling_core(const Origin& origin) {
    if (!running_core) die("%s works only in a kernel, but the host called it", origin.what);
    return *running_core;
}

}  // namespace

Ref<Access> untracked_access(const Actor& actor, const Origin& origin) {
    Ref<Access> access = Ref<Access>::make(actor, AccessKind::kRead, source_location_of(origin));
    access->stamp.pe = my_pe;
    return access;
}

Core::Core() : registers_(std::make_unique<Registers>()) {
    info.registers = registers_.get();
    info.ub = reinterpret_cast<uint8_t*>(local.base());
}

Core::~Core() = default;

void Core::start(KernelRun& run, CoreKind kind, uint32_t index, Random* skew) {
    kernel = &run;
    skew_ = skew;
    local.start(kind);
    info.ub_bytes = local.size_of(Memory::kUb);
    info.kind = kind;
    info.block_index = index;
    info.block_count = run.core_count(kind);
    info.cores_per_block = run.type().cores(kind);
    shmem_instance = 0;
    info.system_workspace = nullptr;
    info.kernel = run.task().build;
    *registers_ = {};
    extra_registers.clear();
    block_locals_.reset();
    device->modes_of(kind).take(*registers_);
    actor = run.actor_of(kind, index);
    const int lanes = slots_of(kind) * kLanesPerSlot;
    pipes.start(skew && skew->one_in(2) ? skew->below(1 << lanes) : 0);
    polls.note_progress();
    slowness = skew && skew->one_in(4) ? 16 : 1;
    has_touched_local = is_in_runtime = false;
    cycles = run.start_cycle;
    last_origin = run.task().origin;
    if (run.is_traced()) trace = std::make_unique<CoreTrace>(*this);
    state = State::kReady;
    fiber_.start(run_block, this);
}

void Core::run_block(void* argument) {
    Core& core = *static_cast<Core*>(argument);
    core.kernel->task().body();
    core.is_in_runtime = true;
    core.scalar.settle();
    core.maybe_pause();
    core.pipes.finish(core.kernel->task().origin);
    core.kernel->cross_core.end_block(core);
    core.engines.deliver();
    if (core.trace) core.trace->save();
    core.suspend(State::kDone);
}

void Core::resume() {
    steps_left_ = skew_ ? 1 + skew_->below(kStepsPerSlice / 8) : kStepsPerSlice;
    if (state == State::kSpinning) polls.allow(0);
    state = State::kReady;
    running_core = this;
    block_locals_.enter();
    fiber_.resume();
    block_locals_.leave();
    running_core = nullptr;
}

bool Core::can_run() {
    if (state == State::kBlocked) return blocker->is_over();
    return state == State::kReady || (state == State::kSpinning && polls.has_news());
}

void Core::poll_on(uint64_t cost) {
    polls.allow(cost);
    state = State::kReady;
}

void Core::retire() {
    if (!unfinished_line_.empty()) print("\n");
    scalar.reset();
    trace.reset();
    undefined_loads.report_all();
    handouts.reset();
    origins.reset();
    poll_classifier.finish();
    write_budget.reset();
    pipes.reset();
    engines.reset();
    // A block that was cut short had no chance to reset its modes, so they are not held against it.
    if (state == State::kDone && !kernel->has_trapped) device->modes_of(info.kind).put_back(*registers_);
    kernel->end_block(*this);
    actor = {};
    local.reset();
    blocker = nullptr;
    kernel = nullptr;
    state = State::kDone;
}

WaitReport Core::describe_wait() {
    if (state == State::kBlocked) return blocker->describe_wait();
    const std::vector<const Polls::Entry*> reads = polls.spun_on();
    if (reads.empty()) return {last_origin, "in a loop"};
    const WatchedBytes& watch = reads[0]->watch;
    const bool is_wide = watch.bytes == 8;
    const uint64_t value = load_bits(watch.address, is_wide ? 8 : std::min(watch.bytes, 4u));
    return {reads[0]->origin,
            text("in a loop that polls %s, which stays %s%s", describe_address(watch.address).c_str(),
                 value_text(is_wide ? Element::kInt64 : Element::kInt32, value).c_str(),
                 reads.size() > 1 ? text(", and %zu more", reads.size() - 1).c_str() : ""),
            watch.address, watch.bytes};
}

void Core::suspend(State next) {
    state = next;
    fiber_.suspend();
}

// On the chip, pipes and engines keep running while the scalar unit waits. A peer may need their transfers.
void Core::release_transfers() {
    pipes.run_all();
    engines.deliver();
}

void Core::block_on(Blocker& next) {
    if (!next.is_over()) {
        // This wait may never end, because of a branch on one of these values.
        undefined_loads.report_all();
        maybe_pause();
        release_transfers();
        blocker = &next;
        while (!next.is_over()) suspend(State::kBlocked);
        blocker = nullptr;
        polls.note_progress();
    }
    if (settings.checked) ++my_state().passed_waits[{source_location_of(last_origin), actor.core}];
}

void Core::give_way() {
    release_transfers();
    suspend(polls.is_spinning() ? State::kSpinning : State::kReady);
}

void Core::maybe_pause() {
    if (skew_ && skew_->one_in(2)) suspend(State::kReady);
}

void Core::trap() {
    is_in_runtime = true;
    kernel->has_trapped = true;
    kernel->trapped_kind = info.kind;
    for (;;) suspend(State::kDone);
}

void Core::note_signal(const Origin& origin) {
    if (!settings.checked) return;
    TaskRun::Overtaking signal{actor.clock.stamp().actor, source_location_of(origin),
                               actor.clock.stamp().epoch, {},
                               pipes.issued_epochs(),     engines.has_incomplete()};
    for (int lane = 1; lane < kPipeCount; ++lane) signal.complete[lane] = actor.clock.stamp(lane).epoch;
    SharedVector<TaskRun::Overtaking>& signals = actor.task->overtakings;
    if ((signal.complete != signal.issued || signal.passes_engine) && signals.size() < kMaxOvertakings)
        signals.push_back(signal);
}

void Core::print(std::string_view text) {
    unfinished_line_ += text;
    std::string lines;
    for (size_t end; (end = unfinished_line_.find('\n')) != std::string::npos;
         unfinished_line_.erase(0, end + 1)) {
        lines += devval_sim::text("[PE %d %s] ", reported_pe(my_pe), core_name(actor.core).c_str()) +
                 unfinished_line_.substr(0, end + 1);
    }
    if (lines.empty()) return;
    fflush(stdout);
    write_whole(STDOUT_FILENO, lines);
}

bool Core::is_recorded() const { return kernel->step().is_recorded; }

Ref<Access> Core::untracked_access(const Origin& origin) {
    Ref<Access> access = devval_sim::untracked_access(actor, origin);
    if (!access->task) access->task = describe_run(kernel->stream, kernel->step());
    return access;
}

void Core::report(Kind kind, Severity severity, const Origin& origin, const std::string& fault,
                  const char* hint, const Origin* earlier, const Range& range) {
    WorldLock lock;
    const Ref<Access> access = untracked_access(origin);
    raise({kind, severity, access->location, earlier ? source_location_of(*earlier) : nullptr}, [&] {
        Finding finding{access->describe() + " " + fault, {{access, bytes_of(range)}}, hint};
        if (earlier) finding.sides.insert(finding.sides.begin(), {untracked_access(*earlier)});
        return finding;
    });
}

Bytes Core::bytes_of(const Range& range) const {
    return local.is_near(range.address) ? local.bytes_of(range) : bytes_near(range.address, range.bytes);
}

CoreCall::CoreCall(const Origin& origin) : core_(calling_core(origin)), was_in_runtime_(core_.is_in_runtime) {
    if (was_in_runtime_) return;
    core_.is_in_runtime = true;
    core_.last_origin = origin;
    core_.scalar.settle();
    core_.checkpoint();
}

}  // namespace devval_sim
