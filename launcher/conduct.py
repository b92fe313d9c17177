"""Rank 0's way through a job, whoever started the other ranks."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from devval.contracts.errors import DevvalError, UsageError
from devval.contracts.options import Options
from devval.contracts.report import Report
from devval.launcher.cells import Cell
from devval.launcher.job import Job
from devval.launcher.signals import Signals
from devval.launcher.supervision.fleet import Fleet
from devval.launcher.supervision.scheduler import Scheduler
from devval.launcher.supervision.supervisor import Supervisor
from devval.launcher.target import Target
from devval.rank_runtime.gather.server import Gather
from devval.report.terminal import Terminal

Planner = Callable[[Target], Sequence[Cell]]


class Interrupted(KeyboardInterrupt):
    """A signal ended the job. Its ranks are gone and `report` is written."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def conduct(options: Options, planner: Planner, terminal: Terminal | None = None) -> Report:
    """Plan and run a job whose ranks we start ourselves."""
    with Signals() as signals:
        job = Job(options, signals, terminal)
        with recorded(job):
            target = Target(options)
            if options.launcher == "mpirun":
                _through_mpirun(job, target, adopt(job, planner(target)))
            else:
                _through_spawn(job, target, planner)
        report = job.finish()
    if signals.received:
        raise Interrupted(report)
    return report


@contextmanager
def recorded(job: Job) -> Iterator[None]:
    """Whatever goes wrong inside ends up in the job's report."""
    try:
        yield
    except DevvalError as error:
        job.abort(error)
    except Exception:
        job.abort(
            DevvalError(f"a fault in devval itself:\n{traceback.format_exc()}", error_code="internal_error")
        )


def adopt(job: Job, cells: Sequence[Cell]) -> list[Cell]:
    """The cells that have to be run."""
    gdb = job.options.gdb
    if gdb is not None and any(cell.run and gdb >= cell.run.n_pes for cell in cells):
        raise UsageError(f"--gdb: a run has no PE {gdb}; choose a lower one, or give --pes")
    return job.adopt(cells)


def _through_spawn(job: Job, target: Target, planner: Planner) -> None:
    fleet = Fleet(Gather(), Supervisor(target.environment, target.worker_modules))
    try:
        Scheduler(job, target, fleet).run(adopt(job, planner(target)))
    finally:
        fleet.dismiss(0)


def _through_mpirun(job: Job, target: Target, cells: list[Cell]) -> None:
    from devval.launcher.joining.mpirun import ranks_from_mpirun

    def size(cell: Cell) -> int:
        return cell.report.pes

    for n_pes, group in groupby(sorted(cells, key=size), key=size):
        with ranks_from_mpirun(n_pes, job, target) as fleet:
            Scheduler(job, target, fleet).run(group)
