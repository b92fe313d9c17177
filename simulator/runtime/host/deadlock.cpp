#include "host/deadlock.h"

#include <set>

#include "acl/acl_base.h"
#include "base/settings.h"
#include "check/flags/waits.h"
#include "device/device.h"
#include "host/culprit.h"
#include "host/flag_writers.h"
#include "host/turns.h"
#include "host/waiting.h"

namespace devval_sim {

struct DeadlockDiagnosis {
    bool is_open = false;
    SharedVector<bool> has_reported;
    SharedVector<StuckWait> stuck_waits;
};

namespace {

constexpr size_t kWaitsInMessage = 4;

DeadlockDiagnosis& diagnosis() { return part_of_world(world->diagnosis); }

std::string list_of_pes(const std::vector<int>& pes) {
    std::string list = pes.size() == 1 ? "PE" : "PEs";
    for (size_t index = 0; index < pes.size(); ++index) list += text("%s %d", index ? "," : "", pes[index]);
    return list;
}

WaitReport wait_report_of(Core& core) {
    WaitReport report = core.describe_wait();
    if (const auto writer = report.address ? expected_writer(report.address) : std::nullopt)
        report.awaited_pes = {*writer};
    if (!report.address && !report.awaited_pes.empty()) report.text += list_of_pes(report.awaited_pes);
    return report;
}

// A clause about the first stream that waits for a notify; empty if none does.
std::string describe_notify_wait() {
    for (const Stream& stream : device->streams) {
        const Task* task = stream.steps.empty() ? nullptr : stream.steps.front().task.get();
        if (!task || task->type != Task::Type::kAwaitNotify || task->notify->is_set()) continue;
        const std::string where = source_location_of(task->origin)->file_and_line();
        return text(", whose stream %d waits in %s%s%s for notify %u", stream.id, task->origin.what,
                    where.empty() ? "" : " at ", where.c_str(), task->notify->id);
    }
    return "";
}

WaitReport wait_report_of(const HostWait& wait) {
    if (!wait.absent_pes)
        return {wait.origin, "for its device" + describe_notify_wait(), nullptr, 0, {}, true};
    const std::vector<int> absent = wait.absent_pes();
    // An instance of SHMEM learns which PEs are its members only as they come.
    if (absent.empty())
        return {wait.origin,
                "for the other members of its instance, which must all have been in the first instance"};
    return {wait.origin, "for " + list_of_pes(absent), nullptr, 0, absent};
}

StuckWait stuck_wait_of(const Ref<Access>& waiter, const WaitReport& report) {
    StuckWait stuck;
    stuck.waiter = waiter;
    stuck.text = shared(report.text);
    stuck.awaited_pes.assign(report.awaited_pes.begin(), report.awaited_pes.end());
    stuck.is_secondary = report.awaits_own_launch;
    stuck.awaits_flag = report.address != nullptr;
    stuck.has_same_signal_as_awaited =
        stuck.awaits_flag && !report.awaited_pes.empty() &&
        has_same_signal_as(report.address, report.bytes, report.awaited_pes[0]);
    stuck.bytes = bytes_near(report.address, report.bytes);
    if (!stuck.bytes.allocation) return stuck;
    const Ref<Access> writer = last_writer(stuck.bytes);
    stuck.text += shared(!writer            ? " and nobody ever wrote it"
                         : writer->core < 0 ? " and no kernel has written it since " + writer->describe()
                                            : " and was last written by " + writer->describe());
    return stuck;
}

void record_stuck_core(Core& core) {
    const WaitReport report = wait_report_of(core);
    StuckWait stuck = stuck_wait_of(core.untracked_access(report.origin), report);
    if (core.state == Core::State::kSpinning) {
        for (const Polls::Entry* read : core.polls.spun_on()) {
            const Bytes flags = bytes_near(read->watch.address, read->watch.bytes);
            if (!flags.allocation || flags.offset < 0) continue;
            const Ref<Access> poll = core.untracked_access(read->origin);
            note_endless_spin(flags, *poll);
            explain_stuck_poll(flags, poll);
        }
    }
    for (StuckWait& earlier : diagnosis().stuck_waits) {
        const bool says_the_same = earlier.pe() == my_pe &&
                                   earlier.waiter->location == stuck.waiter->location &&
                                   earlier.text == stuck.text;
        if (says_the_same) return void(++earlier.more_cores);
    }
    diagnosis().stuck_waits.push_back(std::move(stuck));
}

std::string sentence_of(const StuckWait& stuck) {
    const std::string others = stuck.more_cores ? text(", like %d more of its cores,", stuck.more_cores) : "";
    return text("%s%s waits %s", stuck.waiter->describe().c_str(), others.c_str(), stuck.text.c_str());
}

std::string verdict_on(int culprit) {
    const PeState& state = world->pes[culprit];
    const char* fault = "it does not do what the others wait for";
    if (state.presence == Presence::kLeft)
        fault = state.exited ? "it has exited" : "it has called aclFinalize";
    if (finding_log().first_offender) fault = "its signal or transfer went astray";
    return text("PE %d is at fault: %s", reported_pe(culprit), fault);
}

// Reports hosts whose nth collective calls differ. If there are any, `culprit` becomes the single PE that
// disagrees with all the others. Failing that, it stays only if it owes a signal.
void report_divergence(std::optional<int>& culprit) {
    std::vector<const StuckWait*> calls;
    for (const StuckWait& stuck : diagnosis().stuck_waits) {
        if (stuck.collective_number != 0) calls.push_back(&stuck);
    }
    const auto differs = [&](const StuckWait* call) {
        return call->collective_number == calls[0]->collective_number &&
               call->collective != calls[0]->collective;
    };
    const auto other = std::find_if(calls.begin(), calls.end(), differs);
    if (other == calls.end()) return;
    const size_t differing = std::count_if(calls.begin(), calls.end(), differs);
    const auto& waits = diagnosis().stuck_waits;
    if (std::none_of(waits.begin(), waits.end(), [](const StuckWait& wait) { return wait.awaits_flag; }))
        culprit = std::nullopt;
    if (calls.size() > 2 && (differing == 1 || differing == calls.size() - 1))
        culprit = (differing == 1 ? *other : calls[0])->pe();
    raise(
        {Kind::kCollectiveMismatch, Severity::kError, calls[0]->waiter->location, (*other)->waiter->location},
        [&] {
            Finding finding{text("the PEs first differ at collective call number %lu: %s is %s, but %s is "
                                 "%s. Each waits for the other",
                                 calls[0]->collective_number, calls[0]->waiter->describe().c_str(),
                                 calls[0]->collective.c_str(), (*other)->waiter->describe().c_str(),
                                 (*other)->collective.c_str()),
                            {},
                            "every PE must make the same collective calls, in the same order",
                            culprit};
            for (const StuckWait* call : calls)
                finding.sides.push_back({call->waiter, {}, call->collective.c_str()});
            return finding;
        });
}

Finding deadlock_finding(const std::vector<const StuckWait*>& stuck_waits, std::optional<int> culprit) {
    Finding finding{"nothing can run", {}, "", culprit};
    if (finding.culprit) finding.message += ". " + verdict_on(*finding.culprit);
    finding.title = finding.message;
    for (size_t index = 0; index < stuck_waits.size(); ++index) {
        const StuckWait& stuck = *stuck_waits[index];
        if (index < kWaitsInMessage) finding.message += ". " + sentence_of(stuck);
        const std::string others = stuck.more_cores ? text(", like %d more cores", stuck.more_cores) : "";
        finding.sides.push_back(
            {stuck.waiter,
             stuck.bytes,
             text("%s waits %s%s", stuck.waiter->location->what.c_str(), stuck.text.c_str(), others.c_str()),
             {stuck.awaited_pes.begin(), stuck.awaited_pes.end()}});
    }
    if (stuck_waits.size() > kWaitsInMessage)
        finding.message += text(". %zu more wait", stuck_waits.size() - kWaitsInMessage);
    return finding;
}

}  // namespace

void begin_deadlock_diagnosis() {
    diagnosis().is_open = true;
    diagnosis().has_reported.assign(world->n_pes, false);
    diagnosis().stuck_waits.clear();
}

bool is_diagnosing_deadlock() { return world->diagnosis && diagnosis().is_open; }

int next_pe_to_report() {
    for (int pe = 0; pe < world->n_pes; ++pe) {
        if (world->pes[pe].presence == Presence::kInside && !diagnosis().has_reported[pe]) return pe;
    }
    return -1;
}

void report_own_waits() {
    diagnosis().has_reported[my_pe] = true;
    for (Core* core : device->cores()) {
        if (core->state == Core::State::kBlocked && core->blocker->rescue()) diagnosis().is_open = false;
    }
    if (!diagnosis().is_open) return;
    for (Core* core : device->cores()) record_stuck_core(*core);
    decide_findings();
    for (const HostWait* wait : host_waits()) {
        StuckWait stuck = stuck_wait_of(untracked_access(device->host, wait->origin), wait_report_of(*wait));
        stuck.collective_number = wait->collective_number;
        stuck.collective = shared(wait->collective);
        diagnosis().stuck_waits.push_back(std::move(stuck));
    }
}

void report_deadlock() {
    diagnosis().is_open = false;
    std::optional<int> culprit = find_culprit(diagnosis().stuck_waits);
    report_divergence(culprit);
    // List kernels that wait for a peer first, and leave out hosts that only wait for their own kernels.
    std::vector<const StuckWait*> stuck_waits;
    const auto rank = [](const StuckWait* stuck) { return 2 * stuck->is_secondary + !stuck->is_in_kernel(); };
    for (const StuckWait& stuck : diagnosis().stuck_waits) stuck_waits.push_back(&stuck);
    std::stable_sort(stuck_waits.begin(), stuck_waits.end(),
                     [&](auto* left, auto* right) { return rank(left) < rank(right); });
    while (stuck_waits.size() > 1 && rank(stuck_waits.back()) == 3) stuck_waits.pop_back();

    raise({Kind::kDeadlock, Severity::kError, stuck_waits[0]->waiter->location},
          [&] { return deadlock_finding(stuck_waits, culprit); });
    write_final_counts();
    world->end_all_waits(ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, "deadlock: " + sentence_of(*stuck_waits[0]));
}

std::string status_event() {
    WorldLock lock;
    std::string description;
    std::set<int> awaited;
    const auto add = [&](const std::string& who, const WaitReport& report) {
        awaited.insert(report.awaited_pes.begin(), report.awaited_pes.end());
        if (!description.empty() || report.awaits_own_launch) return;
        const std::string where = source_location_of(report.origin)->file_and_line();
        description = text("%s waits in %s%s%s %s", who.c_str(), report.origin.what,
                           where.empty() ? "" : " at ", where.c_str(), report.text.c_str());
    };
    const Core* running = nullptr;
    for (Core* core : device->cores()) {
        if (core->state == Core::State::kReady) running = core;
        if (core->state != Core::State::kReady) add(core_name(core->actor.core), wait_report_of(*core));
    }
    for (const HostWait* wait : host_waits()) add("the host", wait_report_of(*wait));

    const bool host_is_inside = !host_waits().empty();
    const bool is_waiting = host_is_inside && !(running && (!settings.checked || !is_anyone_outside()));
    if (!host_is_inside) {
        description = "the host runs its own code, outside the simulator";
    } else if (!is_waiting) {
        description = text("%s runs %s, last seen at %s", core_name(running->actor.core).c_str(),
                           running->kernel->task().origin.what,
                           source_location_of(running->last_origin)->file_and_line().c_str());
    } else if (description.empty()) {
        description = text("the host waits in %s", host_waits()[0]->origin.what);
    }
    for (int pe = 0; settings.checked && is_waiting && pe < world->n_pes; ++pe) {
        if (world->pes[pe].presence == Presence::kOutside && pe != my_pe) awaited.insert(pe);
    }
    awaited.erase(my_pe);
    std::string pes;
    for (const int pe : awaited) pes += text("%s%d", pes.empty() ? "" : ",", pe);
    return text("{\"event\":\"status\",\"waiting\":%s,\"text\":%s,\"awaits\":[%s]}",
                is_waiting ? "true" : "false", json_string(description).c_str(),
                is_waiting ? pes.c_str() : "");
}

}  // namespace devval_sim
