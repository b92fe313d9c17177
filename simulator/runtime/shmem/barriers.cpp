// SHMEM: the barriers between a team's devices, and the barrier between all hosts inside each collective
// call.

#include <tuple>

#include "base/settings.h"
#include "check/explain/races.h"
#include "shmem/calls.h"

namespace devval_sim {

// Each member counts its own arrivals. A member can be at most one round ahead of another, so it is enough to
// keep the last two arrivals of each.
struct shmem::TeamBarrier {
    struct Arrival {
        Clock clock;
        Ref<Access> access;
        SharedString description;
    };
    struct Member {
        uint32_t rounds = 0;
        Arrival arrivals[2];
        Ref<Access> departure;
    };

    explicit TeamBarrier(int size) : members(size) {}

    uint32_t rounds_of(int member) const {
        return __atomic_load_n(&members[member].rounds, __ATOMIC_ACQUIRE);
    }
    uint32_t arrive(int member) { return __atomic_add_fetch(&members[member].rounds, 1, __ATOMIC_ACQ_REL); }
    Arrival& arrival(int member, uint32_t round) { return members[member].arrivals[round % 2]; }
    bool has_come(int member, uint32_t round) const {
        return static_cast<int32_t>(rounds_of(member) - round) >= 0;
    }

    // The first member that has not reached `round`; the size of the team if all have.
    int first_absent(uint32_t round, int from = 0) const {
        while (from < static_cast<int>(members.size()) && has_come(from, round)) ++from;
        return from;
    }

    // By their numbers in the world. A member that has yet to join the group is known only if every PE is
    // one.
    std::vector<int> absent_pes(uint32_t round, const shmem::Group& group, int start = 0,
                                int stride = 1) const {
        std::vector<bool> is_absent(world->n_pes, group.size() == world->n_pes);
        for (const int pe : group.members) {
            if (pe >= 0) is_absent[pe] = false;
        }
        for (int member = 0; member < static_cast<int>(members.size()); ++member) {
            const int pe = group.members[start + member * stride];
            if (pe >= 0) is_absent[pe] = !has_come(member, round);
        }
        std::vector<int> pes;
        for (int pe = 0; pe < world->n_pes; ++pe) {
            if (is_absent[pe]) pes.push_back(pe);
        }
        return pes;
    }

    // Call once all members have reached `round`. The first to leave joins their clocks for the others too.
    void acquire(uint32_t round, Clock& clock) {
        if (std::exchange(joined_round, round) != round) {
            joined = {};
            for (Member& member : members) joined.join(member.arrivals[round % 2].clock);
        }
        clock.join(joined);
    }

    SharedVector<Member> members;
    uint32_t joined_round = 0;
    Clock joined;
};

struct shmem::Collectives {
    explicit Collectives(int size) : hosts(size) {}

    TeamBarrier hosts;
    // By start, stride, size and ordinal.
    SharedMap<std::tuple<int, int, int, int>, TeamBarrier> teams;
};

namespace shmem {
namespace {

Collectives& collectives() {
    Group& group = *instance()->group;
    if (!group.collectives) group.collectives = arena_new<Collectives>(group.size());
    return *group.collectives;
}

class TeamBlocker final : public Blocker {
  public:
    TeamBlocker(const Team& team, uint32_t round, const Origin& origin)
        : group_(*instance()->group), team_(team), round_(round), origin_(origin) {}

    bool is_over() override { return (absent_ = team_.barrier->first_absent(round_, absent_)) == team_.size; }
    void watch(SharedVector<WatchedBytes>& watches) override {
        if (!is_over())
            watches.push_back(WatchedBytes::of(&team_.barrier->members[absent_].rounds, sizeof(uint32_t)));
    }
    WaitReport describe_wait() override {
        return {origin_, text("in barrier number %u of its team for ", round_), nullptr, 0,
                team_.barrier->absent_pes(round_, group_, team_.start, team_.stride)};
    }

  private:
    const Group& group_;
    Team team_;
    uint32_t round_;
    Origin origin_;
    int absent_ = 0;
};

void report_overlap(const Ref<Access>& earlier, const Ref<Access>& later) {
    raise({Kind::kDataRace, Severity::kError, earlier->location, later->location, 3}, [&] {
        return Finding{text("%s on stream %d and %s on stream %d use the barrier of one team, and nothing "
                            "orders them; it has one counter on each PE",
                            earlier->describe().c_str(), earlier->task->stream, later->describe().c_str(),
                            later->task->stream),
                       {{earlier}, {later}, launch_side(*earlier), launch_side(*later)},
                       "order the streams with an event, or give each a team of its own"};
    });
}

// The barrier between PEs. One core of each member calls it.
void meet_team(Core& core, const Team team, const Origin& origin) {
    TeamBarrier& barrier = *team.barrier;
    Clock& clock = core.actor.clock;
    Ref<Access>& departure = barrier.members[team.mype].departure;
    Ref<Access> access;
    if (settings.checked) {
        core.note_signal(origin);
        access = core.untracked_access(origin);
        if (departure && !departure->is_before(clock)) report_overlap(departure, access);
        departure = access;
        barrier.arrival(team.mype, barrier.rounds_of(team.mype) + 1).clock = clock;
        clock.tick();
    }
    const uint32_t round = barrier.arrive(team.mype);
    if (core.trace) core.trace->meet_team(&barrier, team.size);
    TeamBlocker blocker(team, round, origin);
    core.block_on(blocker);
    if (!settings.checked) return;
    barrier.acquire(round, clock);
    access->stamp = clock.stamp();
    core.actor.stale = nullptr;
}

const Team* team_for_barrier(Core& core, int index, const Origin& origin) {
    if (!find_team(index) && index != ACLSHMEM_TEAM_INVALID) {
        core.report(Kind::kUseAfterFree, Severity::kError, origin,
                    text("uses team %d, which this PE does not have", index));
    }
    return find_team(index);
}

void pass_barrier(Core& core, int index, bool completes_transfers, const Origin& origin,
                  Scope scope = Scope::kOneKind) {
    const Team* team = team_for_barrier(core, index, origin);
    if (!team) return;
    // Unlike a quiet, this leaves the scalar cache as it is.
    if (completes_transfers) core.pipes.barrier(Pipe::kAll, origin);
    core.note_signal(origin);
    core.kernel->cross_core.join(core, BlockBarrier::kShmem, scope, origin);
    if (core.actor.core == core_number(CoreKind::kVector, 0)) meet_team(core, *team, origin);
    core.kernel->cross_core.join(core, BlockBarrier::kShmem, scope, origin);
    core.actor.stale = nullptr;
}

void pass_roce_barrier(Core& core, int index, bool completes_transfers, const Origin& origin) {
    const Team* team = team_for_barrier(core, index, origin);
    if (!team || !can_use_ub(origin)) return;
    for (int member = 0; completes_transfers && member < team->size; ++member)
        core.engines.quiet(Engine::kRoce, team->world_pe(member));
    // The vendor's code drains the pipes before and after it posts its requests.
    core.pipes.barrier(Pipe::kAll, origin);
    meet_team(core, *team, origin);
}

// Returns the number by which a deadlock's waits are compared. That is 0, for none, outside instance 0, since
// PEs in different instances may well be in different calls.
uint64_t count_collective_call() {
    ++instance()->collective_calls;
    return current_id() == 0 ? instance()->collective_calls : 0;
}

void check_same_call(TeamBarrier& hosts, uint32_t round) {
    const TeamBarrier::Arrival& first = hosts.arrival(0, round);
    const Group& group = *instance()->group;
    for (int pe = 1; pe < group.size(); ++pe) {
        const TeamBarrier::Arrival& other = hosts.arrival(pe, round);
        if (other.description == first.description) continue;
        raise({Kind::kCollectiveMismatch, Severity::kError, first.access->location, other.access->location},
              [&] {
                  return Finding{text("the PEs differ at collective call number %lu: %s is %s, but %s is %s",
                                      instance()->collective_calls, first.access->describe().c_str(),
                                      first.description.c_str(), other.access->describe().c_str(),
                                      other.description.c_str()),
                                 {{first.access, {}, first.description.c_str()},
                                  {other.access, {}, other.description.c_str()}},
                                 "every PE must make the same collective calls, with the same sizes and in "
                                 "the same order"};
              });
        // Stop the job: the heaps may now be laid out differently, so any further finding would mislead.
        return world->end_all_waits(
            ACL_ERROR_RT_SUSPECT_REMOTE_ERROR,
            text("PE %d and PE %d made different collective calls", group.members[0], group.members[pe]));
    }
}

}  // namespace

TeamBarrier* barrier_of(const Team& team) {
    WorldLock lock;
    auto& teams = collectives().teams;
    return &teams.try_emplace({team.start, team.stride, team.size, team.ordinal}, team.size).first->second;
}

int meet_hosts(const HostCall& call, const std::string& description) {
    TeamBarrier* hosts = nullptr;
    uint32_t round = 0;
    const Group& group = *instance()->group;
    const int own = state()->mype;
    const uint64_t number = count_collective_call();
    {
        WorldLock lock;
        if (world->fatal_status != 0) return fail(world->fatal_status, "%s", world->fatal_reason);
        hosts = &collectives().hosts;
        round = hosts->rounds_of(own) + 1;
        hosts->arrival(own, round) = {device->host.clock, call.access(), shared(description)};
        device->host.clock.tick();
        const bool is_last =
            hosts->first_absent(round) == own && hosts->first_absent(round, own + 1) == group.size();
        if (is_last) check_same_call(*hosts, round);
        if (world->fatal_status != 0) return fail(world->fatal_status, "%s", world->fatal_reason);
        hosts->arrive(own);
        // The last arrival releases all hosts at once, so that no device runs until each has returned to a
        // wait.
        for (int member = 0; is_last && member < group.size(); ++member) {
            PeState& pe = world->pes[group.members[member]];
            if (pe.presence == Presence::kInside) pe.presence = Presence::kOutside;
        }
        if (is_last) world->ring_everyone();
    }
    const int status = wait_for({call.origin, [&] { return hosts->first_absent(round) == group.size(); },
                                 instance()->control_timeout, [&] { return hosts->absent_pes(round, group); },
                                 number, description});
    if (status == kTimedOut)
        return fail_call(call.origin, ACLSHMEM_TIMEOUT_ERROR,
                         "not every PE made this call within control_operation_timeout");
    if (status == 0 && settings.checked) hosts->acquire(round, device->host.clock);
    return status;
}

void barrier(int team, bool completes_transfers, Call call, Scope scope) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    if (running_core) {
        return on_core(origin, true, [=](Core& core) {
            if (core.kernel->core_count(CoreKind::kVector) == 0) {
                core.report(Kind::kHardwareLimit, Severity::kError, origin,
                            "is in a kernel without vector cores, and only those signal to other PEs",
                            "declare the kernel __mix__(1, 1) or __mix__(1, 2)");
                core.trap();
            }
            if (scope == Scope::kOneKind && core.info.kind == CoreKind::kCube) return;
            // SHMEM documents the preconditions of SyncAll, but calls it only in some builds.
            core.kernel->cross_core.check_library_call(core, Severity::kWarning, origin);
            pass_barrier(core, team, completes_transfers, origin, scope);
        });
    }
    const HostCall host_call(origin);
    Stream* stream =
        launch_call(host_call, nullptr, [=](Core& core) { pass_barrier(core, team, true, origin); });
    if (!stream) return;
    const uint64_t number = team == ACLSHMEM_TEAM_WORLD ? count_collective_call() : 0;
    synchronise(*stream, {origin, {}, kForever, {}, number, "a barrier"});
}

void roce_barrier(int team, bool completes_transfers, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, true, [=](Core& core) { pass_roce_barrier(core, team, completes_transfers, origin); });
}

void core_barrier(Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    const CoreCall core(origin);
    if (core->info.kind == CoreKind::kCube) return;
    core->note_signal(origin);
    core->kernel->cross_core.join(*core, BlockBarrier::kShmem, Scope::kOneKind, origin);
}

}  // namespace shmem
}  // namespace devval_sim

using namespace devval_sim;
using namespace devval_sim::shmem;

void aclshmemx_barrier_on_stream(aclshmem_team_t team, aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream,
                [=, origin = call.origin](Core& core) { pass_barrier(core, team, true, origin); });
}

void aclshmemx_barrier_all_on_stream(aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream, [origin = call.origin](Core& core) {
        pass_barrier(core, ACLSHMEM_TEAM_WORLD, true, origin);
    });
}

void aclshmemx_handle_wait(aclshmem_handle_t handle, aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream, [=, origin = call.origin](Core& core) {
        pass_roce_barrier(core, handle.team_id, true, origin);
    });
}

extern "C" DEVVAL_SIM_API int32_t aclshmemi_control_barrier_all() {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = require_instance(call)) return status;
    return meet_hosts(call, "a barrier of the hosts") == 0 ? ACLSHMEM_SUCCESS : ACLSHMEM_INNER_ERROR;
}
