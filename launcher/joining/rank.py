"""One `devval-rank` process: rank 0 leads the job and runs the gather, and the other ranks follow it.

Every rank pays for this module's imports, so only rank 0 imports what the leader needs.
"""

import time
from collections.abc import Sequence

from devval.contracts.errors import DevvalError
from devval.contracts.options import Options
from devval.contracts.wire import GatherAddress, Joined
from devval.launcher.joining import by_hand
from devval.launcher.joining.follower import Follower
from devval.launcher.joining.guard import Guard
from devval.launcher.joining.leaving import departure
from devval.launcher.joining.mpi import JOIN_SECONDS, learn_gather, mpi_world
from devval.launcher.planning.target import Target
from devval.launcher.supervision.supervisor import Supervisor
from devval.system.hosts import host_id
from devval.system.signals import Signals

# mpirun ends every rank when one fails, and may then return at once. Rank 0 gets this long for its report.
HEAD_START_SECONDS = 1.5


def mpi_rank(
    cases: Sequence[str], options: Options, signals: Signals, guard: Guard, attach: str | None
) -> int:
    """With `attach`, the gather is at that address already, and rank 0 follows like the others."""
    if guard.launch.rank == 0 and not attach:
        from devval.launcher.joining.leader import lead_mpi

        return lead_mpi(cases, options, signals, guard)

    def check_launcher() -> None:
        if attach and by_hand.listener_uid(attach.removeprefix("ipc://@")) is None:
            raise DevvalError("devval has gone, or is on another host; there, use `mpirun devval-rank`")

    supervisor = Supervisor(Target(options), options.timeout)
    try:
        with mpi_world(guard, check_launcher) as world:
            address = GatherAddress(endpoint=attach) if attach else learn_gather(world)
    except DevvalError:
        supervisor.close()
        time.sleep(HEAD_START_SECONDS * (not attach))
        raise
    follower = Follower(supervisor, address, Joined(pe=world.rank, host_id=host_id()), by_hand=False)
    seconds = JOIN_SECONDS + guard.stop_seconds  # Rank 0 answers at once, unless it is stopped.
    return follower.follow(lambda: departure(world.rank, signals, supervisor, guard), seconds)


def hand_started_rank(cases: Sequence[str], options: Options, signals: Signals, pe: int) -> int:
    assert options.ipport and options.pes and options.gnpus
    arguments = f"N_PES {options.pes}, TYPE {options.dtype}, LOOPS {options.loops}"
    if pe == 0:
        from devval.launcher.joining.leader import lead_by_hand

        return lead_by_hand(cases, options, signals, arguments)
    device = pe % options.gnpus + (options.device or 0)
    joined = Joined(pe=pe, host_id=host_id(), device=device, arguments=arguments)
    supervisor = Supervisor(Target(options), options.timeout)
    follower = Follower(supervisor, by_hand.find_gather(options.ipport, signals), joined, by_hand=True)
    return follower.follow(lambda: departure(pe, signals, supervisor, None), by_hand.JOIN_SECONDS)
