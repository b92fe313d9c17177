"""Two jobs' timings side by side, and whether the newer is slower by more than noise."""

import statistics
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from devval.contracts.errors import CapabilityError, CaseError, UsageError
from devval.contracts.estimate import MODELLED
from devval.contracts.report import Report, RunReport
from devval.report.text.estimates import kernel_name
from devval.report.text.job import measured, timing_label
from devval.report.text.lines import short_path
from devval.report.text.run import has_failed, run_name
from devval.report.timing.case_folders import match_folders
from devval.report.timing.spread import ratio_band, usable

Verdict = Literal["regressed", "improved", "unchanged", "noisy", "failed", "missing", "no_baseline"]


@dataclass(frozen=True)
class Change:
    """`ratio` is the new median over the old, and `ratio_band` what the spread of both allows it to be."""

    run: str
    verdict: Verdict
    old_median: float | None = None
    new_median: float | None = None
    ratio: float | None = None
    ratio_band: tuple[float, float] | None = None
    old_samples: int = 0
    new_samples: int = 0
    unit: str = ""
    timing_source: str = ""


@dataclass
class _Cell:
    """One cell's runs in one job. They are several where it ran on several schedules.

    If they have estimates, `samples` are their modelled times, and `kernels` those of each kernel.
    """

    first: RunReport
    where: str
    failed: bool = False
    samples: list[float] = field(default_factory=list)
    kernels: dict[str, list[float]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return run_name(self.first) + self.where

    @property
    def is_timed(self) -> bool:
        return bool(self.samples or self.kernels)


def compare_timings(old: Report, new: Report, threshold: float) -> list[Change]:
    """Medians must differ by over the fraction `threshold`, and their bands not overlap, to count."""
    old_folders, new_folders = _folders(old.runs), _folders(new.runs)
    shared_ids = {
        name for folders in (old_folders, new_folders) for name in folders if len(folders[name]) > 1
    }
    moved = {
        (name, folder): counterpart
        for name in old_folders
        for folder, counterpart in match_folders(old_folders[name], new_folders[name]).items()
    }
    before, after = _cells(old.runs, moved, shared_ids), _cells(new.runs, {}, shared_ids)
    for name, cells in (("OLD", before), ("NEW", after)):
        if not any(cell.is_timed or (cell.failed and cells is after) for cell in cells.values()):
            raise CapabilityError(
                f"{name} has no timed run that passed; run it with --estimate or --mode performance"
            )
    if not before.keys() & after.keys():
        names = [next(iter(cells.values())).name for cells in (before, after)]
        raise CapabilityError(f"the reports have no run in common: OLD has {names[0]}, NEW has {names[1]}")
    return [
        change for key in before | after for change in _changes(before.get(key), after.get(key), threshold)
    ]


def _folders(runs: Iterable[RunReport]) -> defaultdict[str, set[str]]:
    """The case folders that have each `case_id`."""
    folders = defaultdict(set)
    for run in runs:
        folders[run.case_id].add(run.case_dir)
    return folders


def _cells(
    runs: Iterable[RunReport], moved: Mapping[tuple[str, str], str], shared_ids: Container[str]
) -> dict[tuple[object, ...], _Cell]:
    """`moved` gives, for a `case_id` and its folder, the folder that the new job has for that case."""
    cells: dict[tuple[object, ...], _Cell] = {}
    for run in runs:
        folder = moved.get((run.case_id, run.case_dir), run.case_dir)
        key: tuple[object, ...] = (
            run.case_id,
            folder,
            run.variant,
            tuple(run.shape),
            run.dtype,
            run.config,
            run.pes,
            run.eager,
        )
        if run.variant == "check":  # Each group of PEs may do something else.
            key += (run.test, run.label.partition("-")[0])
        where = f" in {short_path(run.case_dir)}" if run.case_id in shared_ids else ""
        cell = cells.setdefault(key, _Cell(run, where))
        cell.failed |= has_failed(run)
        samples, kernels = _samples(run), run.estimate.slowest_kernels() if run.estimate else []
        if not run.passed or not (samples or kernels):
            continue
        if not usable(samples + [kernel.duration_us for kernel in kernels]):
            raise CaseError(f"{run_name(run)}: has a sample that is not a finite number above 0")
        if cell.is_timed:
            _require_same_clock(cell.first, run)
        else:
            cell.first = run
        cell.samples += samples
        for kernel in kernels:
            cell.kernels.setdefault(kernel_name(kernel), []).append(kernel.duration_us)
    return cells


def _samples(run: RunReport) -> list[float]:
    """A run with an estimate was simulated, so whatever else it has is only the host's time."""
    if run.estimate:
        return [] if run.estimate.duration_us is None else [run.estimate.duration_us]
    return measured(run).get("samples", [])


def _changes(old: _Cell | None, new: _Cell | None, threshold: float) -> list[Change]:
    """The run's, and then those of the modelled kernels that both jobs have."""
    if new is not None and new.failed:
        return [Change(new.name, "failed")]
    if old is None or old.failed or not old.is_timed:
        return [Change(new.name, "no_baseline")] if new is not None and new.is_timed else []
    if new is None or not new.is_timed:
        return [Change(old.name, "missing")]
    _require_same_clock(old.first, new.first)
    changes = []
    if old.samples and new.samples:
        changes.append(_change(new.name, old.samples, new.samples, new.first, threshold))
    elif old.samples or new.samples:  # Only one of the two estimates covers its whole run.
        changes.append(Change(new.name, "missing" if old.samples else "no_baseline"))
    for name in filter(old.kernels.__contains__, new.kernels):
        changes.append(
            _change(f"{new.name}: {name}", old.kernels[name], new.kernels[name], new.first, threshold)
        )
    return changes


def _change(name: str, old: list[float], new: list[float], run: RunReport, threshold: float) -> Change:
    old_median, new_median = statistics.median(old), statistics.median(new)
    ratio, band = new_median / old_median, ratio_band(new, old)
    verdict: Verdict = "unchanged"
    if ratio > 1 + threshold:
        verdict = "regressed" if band[0] > 1 else "noisy"
    elif ratio < 1 / (1 + threshold) and band[1] < 1:
        verdict = "improved"
    return Change(
        run=name,
        verdict=verdict,
        old_median=old_median,
        new_median=new_median,
        ratio=ratio,
        ratio_band=band,
        old_samples=len(old),
        new_samples=len(new),
        unit="us" if run.estimate else measured(run).get("unit", ""),
        timing_source=MODELLED if run.estimate else timing_label(run),
    )


def _require_same_clock(old: RunReport, new: RunReport) -> None:
    before, after = _clock(old), _clock(new)
    if differing := [
        f"{key} is {before[key]!r} against {after[key]!r}"
        for key in before
        if key in after and before[key] != after[key]
    ]:
        raise UsageError(
            f"{run_name(new)}: refusing to compare different timing sources: {'; '.join(differing)}"
        )


def _clock(run: RunReport) -> dict[str, object]:
    """All that decides what a sample measures."""
    timing: dict[str, object]
    if run.estimate:
        timing = {"timing_source": MODELLED, "model": run.estimate.model}
    else:
        timing = {key: measured(run).get(key) for key in ("timing_source", "metric", "unit")}
    return timing | run.model_dump(include={"simulated", "backend", "soc_profile", "time_sliced", "checked"})
