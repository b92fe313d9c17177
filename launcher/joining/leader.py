"""Rank 0: it plans the job, runs the gather, and commands the other ranks."""

from collections.abc import Callable, Sequence

from devval.contracts.errors import DevvalError, ExitCode, UsageError
from devval.contracts.options import Options
from devval.launcher.job.record import Job
from devval.launcher.joining import by_hand
from devval.launcher.joining.guard import Guard
from devval.launcher.joining.leaving import departure
from devval.launcher.joining.mpi import JOIN_SECONDS, announce_gather, mpi_world
from devval.launcher.planning.planner import planner_for
from devval.launcher.planning.target import Target
from devval.launcher.supervision.cluster import Cluster
from devval.launcher.supervision.departures import PeError
from devval.launcher.supervision.scheduler import Scheduler
from devval.launcher.supervision.supervisor import Supervisor
from devval.rank_runtime.gather.server import Gather
from devval.system.signals import Signals


def lead_mpi(cases: Sequence[str], options: Options, signals: Signals, guard: Guard) -> int:
    size = guard.launch.size

    def rendezvous(cluster: Cluster) -> None:
        with mpi_world(guard, signals.check) as world:
            cluster.host = announce_gather(world, cluster.gather)
        cluster.admit(range(1, world.size), JOIN_SECONDS, signals)
        if world.size != size or options.pes not in (None, size):
            raise UsageError(
                f"--pes: MPI has {world.size} ranks, but {options.pes or size} PEs were asked for"
            )

    return _lead(cases, options.model_copy(update={"pes": size}), Gather(), signals, guard, rendezvous)


def lead_by_hand(cases: Sequence[str], options: Options, signals: Signals, arguments: str) -> int:
    def rendezvous(cluster: Cluster) -> None:
        cluster.admit(range(1, options.pes or 1), by_hand.JOIN_SECONDS, signals, advice=by_hand.ADVICE)
        for pe, member in cluster.members.items():
            if member.joined.arguments != arguments:
                raise PeError(pe, f"was started with {member.joined.arguments}, but PE 0 with {arguments}")

    return _lead(cases, options, by_hand.open_gather(options.ipport or ""), signals, None, rendezvous)


def _lead(
    cases: Sequence[str],
    options: Options,
    gather: Gather,
    signals: Signals,
    guard: Guard | None,
    rendezvous: Callable[[Cluster], None],
) -> int:
    """Wait for the other ranks even if planning has failed, so that they all exit with the report's code."""
    cluster, scheduled = Cluster(gather), None
    cluster.own_departure = lambda: departure(0, signals, cluster.supervisor, guard)
    try:
        planner, job = planner_for(cases, options), Job(options, signals)
    except DevvalError as error:
        rendezvous(cluster)
        cluster.finish(error.exit_code)
        raise
    with job.recording_errors():
        target = Target(options)
        job.prepare(is_simulated=target.backend.simulated)
        cluster.supervisor = Supervisor(target, options.timeout)
        scheduled = target, job.adopt(planner(target))
    with job.recording_errors():
        rendezvous(cluster)
        if scheduled:
            Scheduler(job, scheduled[0], cluster).run(scheduled[1])
    cluster.stop_workers()
    exit_code = job.finish().exit_code
    if guard and exit_code != ExitCode.OK and not cluster.call_roll():
        guard.abort_on_exit()
    cluster.finish(exit_code)
    return exit_code
