"""devval from Python: what `devval run` does, giving the report."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from devval.contracts.errors import UsageError
from devval.contracts.options import Options
from devval.contracts.report import Report
from devval.launcher.catalog import find_cases
from devval.launcher.cells import Cell
from devval.launcher.conduct import Planner, conduct
from devval.launcher.flags import make_options
from devval.launcher.planning import plan_cases
from devval.launcher.rerun import failed_runs, plan_again
from devval.launcher.target import Target
from devval.report.terminal import Terminal

CaseName = str | os.PathLike[str]


def run(*cases: CaseName, **options: Any) -> Report:
    """Run built-in cases, case folders or folders of cases.

    The keywords are the flags of `devval run` (the fields of `devval.Options`): `pes=4`, `shape=(128, 130)`,
    `check=False`. A failure is in the report; only bad keywords and an unusable output folder raise.
    """
    return run_cases(cases, make_options(options))


def run_cases(cases: Sequence[CaseName], options: Options) -> Report:
    return conduct(options, planner_for(cases, options))


def plan(cases: Iterable[CaseName], options: Options) -> list[Cell]:
    """The cells that `run` would make, none of them run."""
    return plan_cases(find_cases(cases), options, Target(options))


def run_cells(cells: Sequence[Cell], options: Options, terminal: Terminal | None = None) -> Report:
    """Run cells from `plan`. Their drafts are left as they are, so they can be run again."""
    copies = [Cell(cell.run, cell.report.model_copy(deep=True)) for cell in cells]
    return conduct(options, lambda _: copies, terminal)


def planner_for(cases: Sequence[CaseName], options: Options) -> Planner:
    """With `failed`, this reads the last report at once, before the new job replaces it."""
    if options.failed:
        failed = failed_runs(Path(options.output_dir), find_cases(cases))
        return lambda target: plan_again(failed, options, target)
    if not cases:
        raise UsageError(
            "name a case: a built-in one (see `devval list`), a case folder, or a folder of cases"
        )
    return lambda target: plan_cases(find_cases(cases), options, target)
