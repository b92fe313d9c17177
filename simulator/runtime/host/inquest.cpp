#include "host/inquest.h"

#include <set>

#include "acl/acl_base.h"
#include "base/settings.h"
#include "check/doubts.h"
#include "check/flags.h"
#include "device/device.h"
#include "host/turns.h"
#include "host/waiting.h"

namespace devval_sim {

struct Inquest {
    struct Statement {
        Ref<Access> waiter;
        SharedString text;
        Bytes bytes;
        Ref<Access> last_writer;
        SharedVector<int> awaited_pes;
        // It waits only for others of its own PE, who have more to say.
        bool is_secondary = false;
        int more_cores = 0;
        uint64_t collective_number = 0;
        SharedString collective;
    };

    bool is_open = false;
    SharedVector<bool> has_testified;
    SharedVector<Statement> statements;
};

namespace {

using Statement = Inquest::Statement;

constexpr size_t kStatementsInMessage = 4;

Inquest& inquest() { return part_of_world(world->inquest); }

std::string list_of_pes(const std::vector<int>& pes) {
    std::string list = pes.size() == 1 ? "PE" : "PEs";
    for (size_t index = 0; index < pes.size(); ++index) list += text("%s %d", index ? "," : "", pes[index]);
    return list;
}

// Who would write a flag: its owner if it is read from afar, else whoever did last. Failing that, the flag
// at the same place on the other PEs may have one writer for all, or one at a fixed distance.
std::vector<int> likely_writers(const void* address) {
    const int owner = addresses.owner_of(address);
    if (owner != my_pe) return {owner};
    if (!settings.checked || !addresses.heaps.holds(address)) return {};
    const ptrdiff_t offset = static_cast<const char*>(address) - addresses.heap_of(my_pe);
    std::set<int> writers, shifted_writers;
    for (int pe = 0; pe < world->n_pes; ++pe) {
        const Bytes flag = bytes_at(pe, addresses.heap_of(pe) + offset, 1);
        const Ref<Access> write = flag.allocation ? last_writer(flag) : nullptr;
        if (!write || write->core < 0 || write->stamp.pe == pe) continue;
        if (pe == my_pe)
            return write->deed == Deed::kAtomic ? std::vector<int>() : std::vector<int>{write->stamp.pe};
        writers.insert(write->stamp.pe);
        shifted_writers.insert((write->stamp.pe - pe + my_pe + world->n_pes) % world->n_pes);
    }
    if (writers.size() == 1 && !writers.count(my_pe)) return {*writers.begin()};
    return shifted_writers.size() == 1 ? std::vector<int>{*shifted_writers.begin()} : std::vector<int>();
}

Testimony testimony_of(Core& core) {
    Testimony testimony = core.testify();
    if (testimony.address && testimony.awaited_pes.empty())
        testimony.awaited_pes = likely_writers(testimony.address);
    if (!testimony.address && !testimony.awaited_pes.empty())
        testimony.text += list_of_pes(testimony.awaited_pes);
    return testimony;
}

Testimony testimony_of(const HostWait& wait) {
    if (!wait.absent_pes) return {wait.origin, "for its device", nullptr, 0, {}, true};
    const std::vector<int> absent = wait.absent_pes();
    return {wait.origin, "for " + list_of_pes(absent), nullptr, 0, absent};
}

Statement statement_of(const Ref<Access>& waiter, const Testimony& testimony) {
    Statement statement;
    statement.waiter = waiter;
    statement.text = shared(testimony.text);
    statement.awaited_pes.assign(testimony.awaited_pes.begin(), testimony.awaited_pes.end());
    statement.is_secondary = testimony.awaits_own_launch;
    statement.bytes = bytes_near(testimony.address, testimony.bytes);
    if (!statement.bytes.allocation) return statement;
    statement.last_writer = last_writer(statement.bytes);
    const Ref<Access>& writer = statement.last_writer;
    statement.text += shared(!writer            ? " and nobody ever wrote it"
                             : writer->core < 0 ? " and no kernel has written it since " + writer->describe()
                                                : " and was last written by " + writer->describe());
    return statement;
}

void take_statement(Core& core) {
    const Testimony testimony = testimony_of(core);
    Statement statement = statement_of(core.witness(testimony.origin), testimony);
    if (core.state == Core::State::kSpinning) {
        for (const Polls::Entry* read : core.polls.spun_on()) {
            const Bytes flags = bytes_near(read->watch.address, read->watch.bytes);
            if (flags.allocation) explain_stuck_poll(flags, core.witness(read->origin));
        }
    }
    for (Statement& earlier : inquest().statements) {
        const bool says_the_same = earlier.waiter->stamp.pe == my_pe &&
                                   earlier.waiter->place == statement.waiter->place &&
                                   earlier.text == statement.text;
        if (says_the_same) return void(++earlier.more_cores);
    }
    inquest().statements.push_back(std::move(statement));
}

std::string sentence_of(const Statement& statement) {
    const std::string others =
        statement.more_cores ? text(", like %d more of its cores,", statement.more_cores) : "";
    return text("%s%s waits %s", statement.waiter->describe().c_str(), others.c_str(),
                statement.text.c_str());
}

// The PE that keeps the most others waiting, and whose own kernels wait for nobody.
std::optional<int> find_culprit() {
    if (ledger().first_offender) return ledger().first_offender;
    std::vector<int> votes(world->n_pes);
    std::vector<bool> is_stuck(world->n_pes), waits_at_all(world->n_pes);
    for (const Statement& statement : inquest().statements) {
        if (statement.is_secondary) continue;
        waits_at_all[statement.waiter->stamp.pe] = true;
        if (statement.waiter->core >= 0) is_stuck[statement.waiter->stamp.pe] = true;
    }
    // Blocks that wait for one which has returned are their own PE's fault.
    for (const Statement& statement : inquest().statements) {
        if (statement.waiter->core >= 0 && !waits_at_all[statement.waiter->stamp.pe])
            return statement.waiter->stamp.pe;
    }
    const bool has_stuck_kernel = std::count(is_stuck.begin(), is_stuck.end(), true) > 0;
    for (const Statement& statement : inquest().statements) {
        if (statement.is_secondary || (has_stuck_kernel && statement.waiter->core < 0)) continue;
        for (const int pe : statement.awaited_pes)
            votes[pe] += !is_stuck[pe] && (has_stuck_kernel || !waits_at_all[pe]);
    }
    const auto most = std::max_element(votes.begin(), votes.end());
    if (*most > 0) return most - votes.begin();
    if (world->n_pes == 1) return 0;
    if (std::count(is_stuck.begin(), is_stuck.end(), false) != 1) return std::nullopt;
    return std::find(is_stuck.begin(), is_stuck.end(), false) - is_stuck.begin();
}

std::string verdict_on(int culprit) {
    const PeState& state = world->pes[culprit];
    if (ledger().first_offender)
        return text("PE %d is at fault: its signal or transfer went astray", culprit);
    if (state.presence == Presence::kLeft) {
        return text("PE %d is at fault: it has %s", culprit, state.exited ? "exited" : "called aclFinalize");
    }
    return text("PE %d is at fault: it does not do what the others wait for", culprit);
}

// Hosts that stand in different collective calls, though each has made as many. If there are any, the
// culprit is a PE that is alone against several, or none.
void report_divergence(std::optional<int>& culprit) {
    std::vector<const Statement*> calls;
    for (const Statement& statement : inquest().statements) {
        if (statement.collective_number != 0) calls.push_back(&statement);
    }
    const auto differs = [&](const Statement* call) {
        return call->collective_number == calls[0]->collective_number &&
               call->collective != calls[0]->collective;
    };
    const auto other = std::find_if(calls.begin(), calls.end(), differs);
    if (other == calls.end()) return;
    const size_t differing = std::count_if(calls.begin(), calls.end(), differs);
    culprit = std::nullopt;
    if (calls.size() > 2 && (differing == 1 || differing == calls.size() - 1))
        culprit = (differing == 1 ? *other : calls[0])->waiter->stamp.pe;
    raise({Kind::kCollectiveMismatch, Severity::kError, calls[0]->waiter->place, (*other)->waiter->place},
          [&] {
              Finding finding{text("the PEs first differ at collective call number %lu: %s is %s, but %s is "
                                   "%s. Each waits for the other",
                                   calls[0]->collective_number, calls[0]->waiter->describe().c_str(),
                                   calls[0]->collective.c_str(), (*other)->waiter->describe().c_str(),
                                   (*other)->collective.c_str()),
                              {},
                              "every PE must make the same collective calls, in the same order",
                              culprit};
              for (const Statement* call : calls)
                  finding.sides.push_back({call->waiter, {}, call->collective.c_str()});
              return finding;
          });
}

Finding deadlock_finding(const std::vector<const Statement*>& statements, std::optional<int> culprit) {
    Finding finding{"nothing can run", {}, "", culprit};
    if (finding.culprit) finding.message += ". " + verdict_on(*finding.culprit);
    for (size_t index = 0; index < statements.size(); ++index) {
        const Statement& statement = *statements[index];
        if (index < kStatementsInMessage) finding.message += ". " + sentence_of(statement);
        const std::string others =
            statement.more_cores ? text(", like %d more cores", statement.more_cores) : "";
        finding.sides.push_back({statement.waiter, statement.bytes,
                                 text("%s waits %s%s", statement.waiter->place->what.c_str(),
                                      statement.text.c_str(), others.c_str())});
    }
    if (statements.size() > kStatementsInMessage)
        finding.message += text(". %zu more wait", statements.size() - kStatementsInMessage);
    return finding;
}

}  // namespace

void open_inquest() {
    inquest().is_open = true;
    inquest().has_testified.assign(world->n_pes, false);
    inquest().statements.clear();
}

bool is_inquest_open() { return world->inquest && inquest().is_open; }

int next_witness() {
    for (int pe = 0; pe < world->n_pes; ++pe) {
        if (world->pes[pe].presence == Presence::kInside && !inquest().has_testified[pe]) return pe;
    }
    return -1;
}

void testify() {
    inquest().has_testified[my_pe] = true;
    for (Core* core : device->cores()) {
        if (core->state == Core::State::kBlocked && core->blocker->rescue()) inquest().is_open = false;
    }
    if (!inquest().is_open) return;
    settle_all_doubts();
    for (Core* core : device->cores()) take_statement(*core);
    for (const HostWait* wait : host_waits()) {
        Statement statement = statement_of(bystander(device->host, wait->origin), testimony_of(*wait));
        statement.collective_number = wait->collective_number;
        statement.collective = shared(wait->collective);
        inquest().statements.push_back(std::move(statement));
    }
}

void conclude_inquest() {
    inquest().is_open = false;
    std::optional<int> culprit = find_culprit();
    report_divergence(culprit);
    // Kernels that wait for a peer come first. A host that waits for its own kernels adds nothing.
    std::vector<const Statement*> statements;
    const auto rank = [](const Statement* statement) {
        return 2 * statement->is_secondary + (statement->waiter->core < 0);
    };
    for (const Statement& statement : inquest().statements) statements.push_back(&statement);
    std::stable_sort(statements.begin(), statements.end(),
                     [&](auto* left, auto* right) { return rank(left) < rank(right); });
    while (statements.size() > 1 && rank(statements.back()) == 3) statements.pop_back();

    raise({Kind::kDeadlock, Severity::kError, statements[0]->waiter->place},
          [&] { return deadlock_finding(statements, culprit); });
    write_final_counts();
    world->end_all_waits(ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, "deadlock: " + sentence_of(*statements[0]));
}

std::string standing_event() {
    WorldLock lock;
    std::string description;
    std::set<int> awaited;
    const auto add = [&](const std::string& who, const Testimony& testimony) {
        awaited.insert(testimony.awaited_pes.begin(), testimony.awaited_pes.end());
        if (!description.empty() || testimony.awaits_own_launch) return;
        const std::string where = place_of(testimony.origin)->file_and_line();
        description = text("%s waits in %s%s%s %s", who.c_str(), testimony.origin.what,
                           where.empty() ? "" : " at ", where.c_str(), testimony.text.c_str());
    };
    const Core* running = nullptr;
    for (Core* core : device->cores()) {
        if (core->state == Core::State::kReady) running = core;
        if (core->state != Core::State::kReady)
            add(text("core %u", core->info.block_index), testimony_of(*core));
    }
    for (const HostWait* wait : host_waits()) add("the host", testimony_of(*wait));

    const bool is_waiting =
        !host_waits().empty() && !(running && (!settings.checked || !is_anyone_outside()));
    if (host_waits().empty()) {
        description = "the host runs its own code, outside the simulator";
    } else if (!is_waiting) {
        description = text("core %u runs %s, last seen at %s", running->info.block_index,
                           running->kernel->task().origin.what,
                           place_of(running->last_origin)->file_and_line().c_str());
    } else if (description.empty()) {
        description = text("the host waits in %s", host_waits()[0]->origin.what);
    }
    for (int pe = 0; settings.checked && is_waiting && pe < world->n_pes; ++pe) {
        if (world->pes[pe].presence == Presence::kOutside && pe != my_pe) awaited.insert(pe);
    }
    std::string pes;
    for (const int pe : awaited) pes += text("%s%d", pes.empty() ? "" : ",", pe);
    return text("{\"event\":\"standing\",\"waiting\":%s,\"text\":%s,\"awaits\":[%s]}",
                is_waiting ? "true" : "false", json_string(description).c_str(),
                is_waiting ? pes.c_str() : "");
}

}  // namespace devval_sim
