"""devval from Python: what `devval run` does, giving the report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from devval.contracts.options import Options
from devval.contracts.report import Report
from devval.launcher.flags import make_options
from devval.launcher.job.record import Job
from devval.launcher.planning.cells import Cell
from devval.launcher.planning.planner import CaseName, Planner, planner_for
from devval.launcher.planning.target import Target
from devval.launcher.supervision.cluster import Cluster
from devval.launcher.supervision.scheduler import Scheduler
from devval.launcher.supervision.supervisor import Supervisor
from devval.rank_runtime.gather.server import Gather
from devval.report.text.terminal import Terminal
from devval.system.signals import Signals


class Interrupted(KeyboardInterrupt):
    """A signal ended the job. Its ranks are gone and `report` is written."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def run(*cases: CaseName, **options: Any) -> Report:
    """Run built-in cases, case folders or folders of cases.

    The keywords are the flags of `devval run` (the fields of `devval.Options`): `pes=4`, `shape=(128, 130)`,
    `check=False`. A failure is in the report; only bad keywords and an unusable output folder raise.
    """
    return run_cases(cases, make_options(options))


def run_cases(cases: Sequence[CaseName], options: Options) -> Report:
    return run_job(options, planner_for(cases, options))


def run_cells(cells: Sequence[Cell], options: Options, terminal: Terminal | None = None) -> Report:
    """Run cells from `plan`. Their initial reports are left as they are, so they can be run again."""
    copies = [replace(cell, report=cell.report.model_copy(deep=True)) for cell in cells]
    return run_job(options, lambda _: copies, terminal)


def run_job(options: Options, planner: Planner, terminal: Terminal | None = None) -> Report:
    """Plan and run a job whose ranks we start ourselves."""

    def work(job: Job, target: Target) -> None:
        if options.launcher == "mpirun":
            _through_mpirun(job, target, job.adopt(planner(target)))
        else:
            _through_spawn(job, target, planner)

    return _recorded(options, terminal, work)


def run_command(argv: Sequence[str], options: Options, terminal: Terminal) -> Report:
    """Run a command that starts its own PEs. This forks, so the process must have only one thread."""
    from devval.launcher.checking.monitor import check_command
    from devval.launcher.planning.command import plan_command

    return _recorded(
        options, terminal, lambda job, target: check_command(job, plan_command(argv, options, target))
    )


def _recorded(options: Options, terminal: Terminal | None, work: Callable[[Job, Target], None]) -> Report:
    with Signals() as signals:
        job = Job(options, signals, terminal)
        with job.recording_errors():
            target = Target(options)
            job.prepare(is_simulated=target.backend.simulated)
            work(job, target)
        report = job.finish()
    if signals.received:
        raise Interrupted(report)
    return report


def _through_spawn(job: Job, target: Target, planner: Planner) -> None:
    cluster = Cluster(Gather(), Supervisor(target, job.options.timeout))
    try:
        Scheduler(job, target, cluster).run(job.adopt(planner(target)))
    finally:
        cluster.finish(0)


def _through_mpirun(job: Job, target: Target, cells: list[Cell]) -> None:
    from devval.launcher.joining.mpirun import ranks_from_mpirun

    def size(cell: Cell) -> int:
        return cell.report.pes

    for n_pes, group in groupby(sorted(cells, key=size), key=size):
        with ranks_from_mpirun(n_pes, job, target) as cluster:
            Scheduler(job, target, cluster).run(group)
