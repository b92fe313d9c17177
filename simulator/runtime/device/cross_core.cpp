#include "device/cross_core.h"

#include "base/settings.h"
#include "check/flags/counters.h"
#include "device/device.h"
#include "devval_sim/registers.h"

namespace devval_sim {
namespace {

// The flags that the vendor's library keeps for SyncAll.
constexpr uint32_t kFirstLibraryFlag = 11;
constexpr uint32_t kLastLibraryFlag = 14;
constexpr const char* kUseOtherFlags = "the library keeps flags 11 to 14 for itself: use 0 to 10";

// Waits for other cores of the launch.
template <typename IsOver, typename Describe>
void await_cores(Core& core, const Origin& origin, IsOver is_over, Describe describe) {
    class CoresBlocker final : public Blocker {
      public:
        CoresBlocker(const Origin& origin, IsOver& is_over, Describe& describe)
            : origin_(origin), is_over_(is_over), describe_(describe) {}

        bool is_over() override { return is_over_(); }
        WaitReport describe_wait() override {
            WaitReport report{origin_, describe_()};
            report.awaits_own_launch = true;
            return report;
        }

      private:
        const Origin& origin_;
        IsOver& is_over_;
        Describe& describe_;
    } blocker(origin, is_over, describe);
    core.block_on(blocker);
    core.polls.note_progress();
}

std::string describe_arrivals(uint32_t arrived, uint32_t expected) {
    return text("for the other blocks of its launch, of which %u of %u have come", arrived, expected);
}

void check_kernel_type(Core& core, Severity severity, const Origin& origin) {
    if (core.info.kernel.type.joins_cores) return;
    core.report(Kind::kHardwareLimit, severity, origin,
                text("is in a %s-only kernel, for which the chip does not start the unit that joins cores",
                     name_of(core.info.kind)),
                core.info.kind == CoreKind::kCube
                    ? "declare the kernel __mix__(1, 0), or give it KERNEL_TYPE_MIX_AIC_1_0"
                    : "declare the kernel __mix__(0, 1), or give it KERNEL_TYPE_MIX_AIV_1_0");
}

void check_ffts_address(Core& core, Severity severity, const Origin& origin) {
    if (core.info.kernel.sets_ffts || core.info.registers->has_ffts_address || !chip().needs_ffts_address)
        return;
    core.report(Kind::kHardwareLimit, severity, origin,
                "needs the address of FFTS, the unit that joins cores, and the kernel has not set it",
                "in a source that includes SHMEM the compiler does not set it: pass the host's "
                "util_get_ffts_config() to the kernel, and call util_set_ffts_config with it first");
}

// The first wait is credited with the first set. That is wrong if the second comes first, but does no harm if
// the receiver waits for both before it uses either's data.
void report_overtaking_set(Core& core, uint32_t id, const Stamp& released, const Origin& earlier,
                           const Origin& origin) {
    core.report(
        Kind::kPipeSync, Severity::kWarning, origin,
        text("may overtake the earlier set of flag %u on pipe %s, so that a wait for that set passes before "
             "the pipe's work is complete",
             id, name_of(pipe_of(released))),
        "give each pipe its own flag, or order the pipes with an event before the second set", &earlier);
}

}  // namespace

void require_resident_blocks(Core& core, const Origin& origin) {
    const KernelRun& kernel = *core.kernel;
    for (const CoreKind kind : kCoreKinds) {
        if (kernel.core_count(kind) <= chip().cores(kind)) continue;
        core.report(Kind::kHardwareLimit, Severity::kError, origin,
                    text("joins %u blocks, but only %u fit on the chip at once", kernel.task().blocks,
                         chip().cores(kind) / kernel.type().cores(kind)),
                    text("launch no more blocks than there are %s cores for", name_of(kind)).c_str());
        core.trap();
    }
    device->joining_launches.note(core, origin);
}

void CrossCore::arrive(Core& core, Pipe pipe, const Clock& clock, Round& round) {
    if (round.arrived++ == 0) round.number = round_count_++;
    if (core.trace) core.trace->raise(lane_of(pipe), round.number, trace::Record::kWithinLaunch);
    round.cycles = std::max(round.cycles, core.cycles);
    round.gathered.loop = core.actor.loop;
    round.gathered.join({clock, -1, core.actor.loop, nullptr, core.actor.stale, core.actor.counts});
    core.actor.clock.tick();
}

void CrossCore::trace_wait(Core& core, Pipe pipe, const Round& round) {
    if (core.trace)
        core.trace->await(lane_of(pipe), round.number, round.arrived, trace::Record::kWithinLaunch);
}

// ---- Flags

CrossCore::Cores CrossCore::senders_of(const Core& core, FlagMode mode) {
    const CoreInfo& info = core.info;
    if (mode == FlagMode::kAllOfOneKind) return {core_number(info.kind, 0), info.block_count};
    return {core_number(info.kind, info.block_index - info.block_index % info.cores_per_block),
            info.cores_per_block};
}

CrossCore::Cores CrossCore::receivers_of(const KernelType& type, const Cores& senders, FlagMode mode) {
    if (mode != FlagMode::kAcrossKinds) return senders;
    const uint32_t block = index_of_core(senders.first) / senders.count;
    const CoreKind kind = other_kind(kind_of_core(senders.first));
    return {core_number(kind, block * type.cores(kind)), type.cores(kind)};
}

void CrossCore::set_flag(Core& core, FlagMode mode, Pipe pipe, uint32_t id, const Origin& origin) {
    const Clock clock = core.pipes.complete(pipe);
    if (mode == FlagMode::kAllOfOneKind) require_resident_blocks(core, origin);
    check_kernel_type(core, Severity::kError, origin);
    check_ffts_address(core, Severity::kError, origin);
    if (has_library_call_ && kFirstLibraryFlag <= id && id <= kLastLibraryFlag) {
        core.report(Kind::kHardwareLimit, Severity::kWarning, origin,
                    text("uses flag %u in a kernel that calls %s", id, library_call_.what), kUseOtherFlags,
                    &library_call_);
    }
    Flag& own = flags_[{core.actor.core, id}];
    if (settings.checked && !clock.covers(own.last_released))
        report_overtaking_set(core, id, own.last_released, own.last_set, origin);
    own.last_set = origin;
    own.last_released = clock.stamp(lane_of(pipe));
    own.last_mode = mode;
    const Cores members = senders_of(core, mode);
    Senders& senders = senders_[{id, mode, members.first}];
    const uint64_t place = own.sets[static_cast<int>(mode)]++ - senders.completed;
    if (place == senders.rounds.size()) senders.rounds.emplace_back();
    arrive(core, pipe, clock, senders.rounds[place]);
    if (senders.rounds.front().arrived < members.count) return;

    const auto round = std::make_shared<const Round>(std::move(senders.rounds.front()));
    senders.rounds.pop_front();
    ++senders.completed;
    const Cores receivers = receivers_of(core.kernel->type(), members, mode);
    for (int receiver = receivers.first; receiver < receivers.first + int(receivers.count); ++receiver) {
        check_counter(core, receiver, id, mode, round->gathered.clock, origin);
        Flag& flag = flags_[{receiver, id}];
        flag.raised.emplace_back(mode, round);
        flag.last_raised_mode = mode;
    }
}

// The sets are about to raise the receiver's counter. Certain earlier waits of the receiver must happen
// before one of the sets, on every schedule.
void CrossCore::check_counter(Core& core, int receiver, uint32_t id, FlagMode mode, const Clock& sets,
                              const Origin& origin) {
    const Flag& flag = flags_[{receiver, id}];
    const uint64_t earlier = flag.waits + flag.raised.size();
    const auto follows_wait = [&](uint64_t number) {
        return number < flag.waits &&
               (!settings.checked || sets.covers(flag.recent_waits[number % std::size(flag.recent_waits)]));
    };
    if (earlier >= kCounterLimit && !follows_wait(earlier - kCounterLimit)) {
        core.report(
            Kind::kHardwareLimit, Severity::kError, origin,
            text("can raise the counter of flag %u on %s to %u, but it holds 0 to %u", id,
                 core_name(receiver).c_str(), kCounterLimit + 1, kCounterLimit),
            "wait for the flag before it has been set 16 times, or spread the sets over several flags");
    }
    if (earlier > 0 && flag.last_raised_mode != mode && !follows_wait(earlier - 1)) {
        core.report(
            Kind::kPipeSync, Severity::kError, origin,
            text("can raise flag %u on %s in mode %d before that core has waited for the flag's set in "
                 "mode %d; its wait cannot tell the two apart",
                 id, core_name(receiver).c_str(), static_cast<int>(mode),
                 static_cast<int>(flag.last_raised_mode)),
            "give each mode its own flag");
    }
}

void CrossCore::wait_flag(Core& core, Pipe pipe, uint32_t id, const Origin& origin) {
    Flag& flag = flags_[{core.actor.core, id}];
    await_cores(
        core, origin, [&] { return !flag.raised.empty(); }, [&] { return describe_senders(core, id); });
    const auto [mode, round] = std::move(flag.raised.front());
    flag.raised.pop_front();
    ++flag.waits_by_mode[static_cast<int>(mode)];
    flag.recent_waits[flag.waits++ % std::size(flag.recent_waits)] = core.actor.clock.stamp();
    core.cycles = std::max(core.cycles, round->cycles);
    trace_wait(core, pipe, *round);
    Actor gathered = round->gathered;
    if (pipe != Pipe::kScalar) {
        join_counts(core.actor, gathered);
        core.pipes.acquire(pipe, std::exchange(gathered.clock, {}), origin);
    }
    core.actor.join(gathered);
}

// What a core that waits for a flag lacks. Its wait has no mode, so its own last set must tell.
std::string CrossCore::describe_senders(const Core& core, uint32_t id) const {
    const Flag& flag = flags_.at({core.actor.core, id});
    const KernelType& type = core.kernel->type();
    const bool awaits_own_kind = flag.last_mode != FlagMode::kAcrossKinds &&
                                 flag.sets_in(flag.last_mode) > flag.waits_in(flag.last_mode);
    const FlagMode mode = awaits_own_kind                              ? flag.last_mode
                          : type.cores(other_kind(core.info.kind)) > 0 ? FlagMode::kAcrossKinds
                                                                       : FlagMode::kAllOfOneKind;
    const Cores members = receivers_of(type, senders_of(core, mode), mode);
    const auto senders = senders_.find({id, mode, members.first});
    const bool has_round = senders != senders_.end() && !senders->second.rounds.empty();
    const uint32_t arrived = has_round ? senders->second.rounds.front().arrived : 0;
    if (mode == FlagMode::kAllOfOneKind) return describe_arrivals(arrived, members.count);
    const char* kind = name_of(kind_of_core(members.first));
    if (members.count == 1) return text("for flag %u from the %s core of its block", id, kind);
    return text("for flag %u from the %s cores of its block, of which %u of %u have set it", id, kind,
                arrived, members.count);
}

// ---- Barriers

void CrossCore::join(Core& core, BlockBarrier kind, Scope scope, const Origin& origin, uint32_t members) {
    const bool has_both_kinds =
        scope == Scope::kBothKinds && core.kernel->core_count() > core.info.block_count;
    const uint32_t callers = has_both_kinds ? core.kernel->core_count() : core.info.block_count;
    if (callers == 1) return;
    require_resident_blocks(core, origin);
    if (members == 0) members = callers;
    const Barrier barrier{kind, has_both_kinds ? -1 : core_number(core.info.kind, 0)};
    const auto entry =
        barrier_rounds_.try_emplace({barrier, barrier_calls_[{barrier, core.actor.core}]++}).first;
    Round& round = entry->second;
    if (core.info.block_index < members) arrive(core, Pipe::kScalar, core.actor.clock, round);
    await_cores(
        core, origin, [&] { return round.arrived >= members; },
        [&] {
            if (!has_both_kinds) return describe_arrivals(round.arrived, members);
            return text("for the cube and vector cores of its launch, of which %u of %u have come",
                        round.arrived, members);
        });
    core.cycles = std::max(core.cycles, round.cycles);
    trace_wait(core, Pipe::kScalar, round);
    core.actor.join(round.gathered);
    if (++round.left == callers) barrier_rounds_.erase(entry);
}

void CrossCore::check_library_call(Core& core, Severity severity, const Origin& origin) {
    // The vendor's documents forbid a vector-only kernel, but its own samples call SyncAll in one.
    check_kernel_type(core, Severity::kWarning, origin);
    check_ffts_address(core, severity, origin);
    has_library_call_ = true;
    library_call_ = origin;
    const auto end = flags_.upper_bound({core.actor.core, kLastLibraryFlag});
    for (auto entry = flags_.lower_bound({core.actor.core, kFirstLibraryFlag}); entry != end; ++entry) {
        const Flag& flag = entry->second;
        if (flag.sets_in(flag.last_mode) == 0) continue;
        const bool is_pending = flag.last_mode != FlagMode::kAcrossKinds &&
                                flag.sets_in(flag.last_mode) > flag.waits_in(flag.last_mode);
        core.report(Kind::kHardwareLimit, is_pending ? Severity::kError : Severity::kWarning, origin,
                    text("may use flag %u, which the kernel has set %s", entry->first.second,
                         is_pending ? "and not yet waited for" : "too"),
                    kUseOtherFlags, &flag.last_set);
    }
}

// ---- The end of a launch

void CrossCore::end_block(Core& core) {
    const auto end = flags_.lower_bound({core.actor.core, kCrossCoreFlags});
    for (auto entry = flags_.lower_bound({core.actor.core, 0}); entry != end; ++entry) {
        const Flag& flag = entry->second;
        const auto is_left_over = [&](FlagMode mode) { return flag.sets_in(mode) > flag.waits_in(mode); };
        if (!is_left_over(FlagMode::kAllOfOneKind) && !is_left_over(FlagMode::kVectorsOfBlock)) continue;
        core.report(Kind::kPipeSync, Severity::kError, flag.last_set,
                    text("sets flag %u, and the block ends without waiting for it", entry->first.second),
                    "each block needs a CrossCoreWaitFlag for each of its sets; otherwise the counter stays "
                    "up, and the next kernel's wait passes early");
    }
    if (++ended_cores_ == core.kernel->core_count()) report_unawaited_handovers(core);
}

// The vendor's documents call this undefined. But its own fused kernels leave their last acknowledgements
// unawaited, and are launched many times in a row on cards, so it is only a warning.
void CrossCore::report_unawaited_handovers(Core& core) {
    constexpr FlagMode kMode = FlagMode::kAcrossKinds;
    const KernelType& type = core.kernel->type();
    for (const auto& entry : flags_) {
        const auto [sender, id] = entry.first;
        const Flag& flag = entry.second;
        if (flag.sets_in(kMode) == 0) continue;
        const Cores receivers = receivers_of(type, {sender, type.cores(kind_of_core(sender))}, kMode);
        for (int receiver = receivers.first; receiver < receivers.first + int(receivers.count); ++receiver) {
            const auto other = flags_.find({receiver, id});
            const uint64_t waits = other == flags_.end() ? 0 : other->second.waits_in(kMode);
            if (waits >= flag.sets_in(kMode)) continue;
            WorldLock lock;
            const Ref<Access> access = core.untracked_access(flag.last_set);
            access->core = sender;
            access->recent_calls = nullptr;
            raise({Kind::kPipeSync, Severity::kWarning, access->location}, [&, id = id] {
                return Finding{
                    text("%s sets flag %u, and %s ends without waiting for it", access->describe().c_str(),
                         id, core_name(receiver).c_str()),
                    {{access}},
                    "the vendor leaves a set without a wait undefined: wait for the last sets before "
                    "the kernel ends, or do not make them"};
            });
        }
    }
}

}  // namespace devval_sim
