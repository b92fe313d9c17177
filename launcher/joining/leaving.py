"""Why a rank must leave its job."""

from devval.contracts.wire import Leaving, Loss
from devval.launcher.joining.guard import Guard, Trouble
from devval.launcher.supervision.supervisor import Supervisor
from devval.system.signals import Signals, signal_name


def departure(
    pe: int, signals: Signals, supervisor: Supervisor | None, guard: Guard | None
) -> Leaving | None:
    """Why this rank cannot go on, if so. A signal comes before the kill that mpirun follows it with."""
    trouble = guard.trouble() if guard else None
    if guard and trouble is Trouble.STOPPED:
        reason, loss = f"was stopped for {guard.stop_seconds:g} s (--timeout)", Loss.OWN_FAULT
    elif signals.received:
        reason, loss = f"was interrupted by {signal_name(signals.received)}", Loss.SIGNALLED
    elif trouble is Trouble.KILLED:
        reason, loss = "was lost: its devval-rank process was killed", Loss.KILLED
    elif trouble is Trouble.LAUNCHER_GONE:
        reason, loss = "has lost mpirun", Loss.SIGNALLED
    elif supervisor and supervisor.keeper_fault:
        reason, loss = f"was lost: its keeper {supervisor.keeper_fault}", Loss.OWN_FAULT
    else:
        return None
    return Leaving(pe=pe, reason=reason, loss=loss)
