"""From cases and options to cells: variant × shape × dtype × PEs × schedules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

from devval.contracts.case import GATED_PAIR, GATES, SELECTED_DTYPE, Case, MatrixEntry
from devval.contracts.errors import CapabilityError, CaseError, UsageError, did_you_mean
from devval.contracts.jsonfile import unknown_keys
from devval.contracts.limits import MAX_RUNS
from devval.contracts.options import Options
from devval.contracts.plan import CaseRun
from devval.contracts.shapes import Shape
from devval.launcher.case_files import CASE_FILE
from devval.launcher.planning import applicability
from devval.launcher.planning.case_mistakes import check_tolerances, ignored_tolerances
from devval.launcher.planning.catalog import check_files, load_case
from devval.launcher.planning.cells import Cell
from devval.launcher.planning.initial_reports import (
    case_draft,
    decline,
    given_options,
    refuse,
    unplanned_draft,
)
from devval.launcher.planning.interleaving import interleaved
from devval.launcher.planning.script_imports import script_modules
from devval.launcher.planning.target import Target
from devval.variants import kind_of

DEFAULT_TIMEOUT_SECONDS = 120.0
DEFAULT_WARMUP = 10
DEFAULT_REPEAT = 20


@dataclass(frozen=True)
class Point:
    entry: MatrixEntry
    shape: Shape
    dtype: str
    config: str | None = None


def plan_cases(folders: Sequence[Path], options: Options, target: Target) -> list[Cell]:
    """A case that is invalid or does not apply gives a cell that says so, and the others still run."""
    cells: list[Cell] = []
    for folder in folders:
        case = None
        try:
            case = load_case(folder)
            cells += list(islice(CasePlanner(folder, case, options, target).cells(), MAX_RUNS + 1))
        except (CaseError, CapabilityError) as error:
            cells.append(refuse(unplanned_draft(folder, case, options, target), error))
        if len(cells) > MAX_RUNS:
            raise UsageError(f"this makes more than {MAX_RUNS:,} runs; select fewer")
    asked = given_options(options)
    for cell in cells:
        cell.asked, cell.compared = asked, options.variant == "all" or options.with_eager
    return cells


def seeds(options: Options) -> range:
    return range(options.seed, options.seed + options.schedules)


class CasePlanner:
    def __init__(self, folder: Path, case: Case, options: Options, target: Target) -> None:
        self._folder = folder
        self._case = case
        self._options = options
        self._target = target
        self._interleaves = (options.interleave or case.interleave) and options.mode != "prepare"
        self._script_modules = script_modules(folder, target.name)
        self._warnings = [f"{folder / CASE_FILE}: {text}" for text in unknown_keys(case)]

    def cells(self) -> Iterator[Cell]:
        case, options = self._case, self._options
        if (options.device or 0) < 0:
            raise CaseError(
                f"--device is {options.device}; cards count from 0", error_code="invalid_device_id"
            )
        entries = self._target.entries(case)
        variants = (
            list(case.variants) if options.variant == "all" else [options.variant or case.default_variant]
        )
        if reason := self._why_nothing_applies(entries, variants):
            yield decline(unplanned_draft(self._folder, case, options, self._target), *reason)
            return
        self._profile, self._profile_path = self._target.profile(entries[0])
        self._warnings += [f"{self._profile_path}: {text}" for text in unknown_keys(self._profile)]
        if objection := self._why_not_this_soc():
            yield decline(unplanned_draft(self._folder, case, options, self._target), objection)
            return
        entries = self._entries_for_soc(entries)
        for name in variants:
            check_files(self._folder, name, case.variants[name])
        if not (points := self._points(entries)):
            reason = f"unsupported dtype: {options.dtype}", "no config has that dtype"
            yield decline(unplanned_draft(self._folder, case, options, self._target), *reason)
        ways = [False, True] if options.with_eager else [options.eager]
        for (n_pes, group), variant, eager, seed in product(
            self._groups(points), variants, ways, seeds(options)
        ):
            cells = []
            for point in group:
                cells.append(self._cell(self._run(point, n_pes, variant, eager, seed), point.entry))
                self._warnings = []
            yield from interleaved(cells, options, self._target.backend) if self._interleaves else cells

    def _groups(self, points: list[Point]) -> list[tuple[int, list[Point]]]:
        """The points that may share a run, with its number of PEs, from the fewest PEs on."""
        groups: dict[tuple[int, object], list[Point]] = {}
        for index, point in enumerate(points):
            for n_pes in self._sizes(point.entry):
                groups.setdefault((n_pes, point.dtype if self._interleaves else index), []).append(point)
        return sorted(((n_pes, group) for (n_pes, _), group in groups.items()), key=lambda pair: pair[0])

    def _why_nothing_applies(self, entries: list[MatrixEntry], variants: list[str]) -> tuple[str, str] | None:
        case, config = self._case, self._options.config
        if not entries:
            declared = sorted({entry.backend for entry in case.support_matrix})
            return "undeclared backend/SoC", f"the case's backends: {', '.join(declared)}"
        for what, name, known in (("variant", variants[0], case.variants), ("config", config, case.configs)):
            if name is not None and name not in known:
                hint = f"the case's {what}s: {', '.join(known) or 'none'}{did_you_mean(name, known)}"
                return f"unsupported {what}: {name}", hint
        return None

    def _why_not_this_soc(self) -> str | None:
        soc, reasons = self._profile.profile, self._case.not_applicable
        reason = reasons.get(soc) or reasons.get(self._profile.chip.arch)
        return reason and f"unsupported SoC {soc}: {reason}"

    def _entries_for_soc(self, entries: list[MatrixEntry]) -> list[MatrixEntry]:
        soc = self._profile.profile
        if matching := [entry for entry in entries if entry.covers(self._profile)]:
            return matching
        socs = [name for entry in entries for name in entry.socs]
        archs = [f"the profiles of arch {arch}" for entry in entries for arch in entry.archs]
        declared = ", ".join(dict.fromkeys(socs + archs))
        where = f"{self._folder / CASE_FILE}: support_matrix"
        raise CaseError(f"{where}: no entry has the SoC {soc!r}; add it, or choose one of {declared}")

    def _points(self, entries: list[MatrixEntry]) -> list[Point]:
        options, configs = self._options, self._case.configs
        if options.config:
            config = configs[options.config]
            if options.shape or (options.dtype and config.dtype not in (None, options.dtype)):
                raise UsageError(
                    f"--config {options.config} has its own shape and dtype; drop --shape or --dtype"
                )
            return [self._point(entries, tuple(config.shape), options.config)]
        if options.shape:
            named = [name for name, config in configs.items() if tuple(config.shape) == options.shape]
            shapes = [] if named else [options.shape]
        else:
            named = list(configs)
            listed = (
                shape for entry in entries for shape in applicability.shapes_of(entry, self._dtype(entry))
            )
            covered = [config.shape for config in configs.values()]
            shapes = list(dict.fromkeys(tuple(shape) for shape in listed if shape not in covered))
            if not (shapes or named):
                raise CaseError(f"{self._folder / CASE_FILE}: support_matrix: lists no shapes; add one")
        named = [name for name in named if not options.dtype or configs[name].dtype in (None, options.dtype)]
        return [self._point(entries, shape) for shape in shapes] + [
            self._point(entries, tuple(configs[name].shape), name) for name in named
        ]

    def _point(self, entries: list[MatrixEntry], shape: Shape, config: str | None = None) -> Point:
        """Uses the first entry that lists the shape and the dtype, or else the one that matches best."""
        own_dtype = self._case.configs[config].dtype if config else None

        def fit(entry: MatrixEntry) -> tuple[bool, bool]:
            dtype = own_dtype or self._dtype(entry)
            listed = list(shape) in applicability.shapes_of(entry, dtype)
            return listed, dtype in applicability.selectable_dtypes(self._case, entry)

        entry = max(entries, key=fit)
        if not (dtype := own_dtype or self._dtype(entry)):
            where = f"{self._folder / CASE_FILE}: support_matrix"
            raise CaseError(f'{where}: a tensor has the dtype "T", so the entry needs "dtypes"')
        return Point(entry, shape, dtype, config)

    def _dtype(self, entry: MatrixEntry) -> str:
        first_input = self._case.inputs[0].dtype.replace(SELECTED_DTYPE, "")
        return self._options.dtype or next(
            iter(applicability.selectable_dtypes(self._case, entry)), first_input
        )

    def _sizes(self, entry: MatrixEntry) -> list[int]:
        return [self._options.pes] if self._options.pes else list(dict.fromkeys(entry.pes or [1]))

    def _run(self, point: Point, n_pes: int, name: str, eager: bool, seed: int) -> CaseRun:
        case, options, variant = self._case, self._options, self._case.variants[name]
        return CaseRun(
            backend=self._target.name,
            profile=self._profile,
            profile_path=self._profile_path,
            n_pes=n_pes,
            checked=options.check and self._target.backend.simulated,
            seed=seed,
            timeout=options.timeout or DEFAULT_TIMEOUT_SECONDS,
            gdb=options.gdb,
            switches=options.compiler_switches(),
            coverage=options.coverage,
            estimate=options.estimate,
            debug=options.debug,
            case_dir=self._folder,
            case=case,
            variant_name=name,
            shape=point.shape,
            dtype=point.dtype,
            config=point.config,
            attrs=case.attrs | variant.attrs | (case.configs[point.config].attrs if point.config else {}),
            variant_plan=kind_of(variant).plan(variant, point.entry),
            script_modules=self._script_modules,
            loops=options.loops or case.loops,
            mode=options.mode,
            metric=options.metric,
            eager=eager,
            skew=options.skew,
            back_to_back=options.back_to_back,
            **self._timing(point.entry),
        )

    def _timing(self, entry: MatrixEntry) -> dict[str, Any]:
        options = self._options
        by_case = (
            options.mode == "performance"
            and entry.performance == "required"
            and self._case.performance.profiler
        )
        profiled = options.profiler or options.metric == "device_kernel_duration" or by_case
        compared = (options.variant == "all" or options.with_eager) and not self._target.backend.simulated
        asked = options.mode == "performance" or options.warmup is not None or options.repeat is not None
        if not (asked or profiled or (compared and not options.interleave)):
            return {}
        warmup = DEFAULT_WARMUP if options.warmup is None else options.warmup
        return {"warmup": warmup, "repeat": options.repeat or DEFAULT_REPEAT, "profiled": profiled}

    def _cell(self, run: CaseRun, entry: MatrixEntry) -> Cell:
        options, backend = self._options, self._target.backend
        report = case_draft(run, options, backend)
        report.warnings = [*self._warnings, *ignored_tolerances(run)]
        if reason := applicability.why_not_applicable(
            run, entry, backend, comparing=options.variant == "all"
        ):
            shapes = applicability.shapes_of(entry, run.dtype)
            return decline(
                report, reason, f"the case's shapes: {shapes}" if "unsupported shape" in reason else ""
            )
        report.support_decisions = applicability.decisions(entry)
        try:
            check_tolerances(run)
            memory = applicability.check_sizes(run, run.n_pes if backend.simulated else 1)
        except CaseError as error:
            return refuse(report, error)
        return Cell(run, report, gated=self._is_gated(run), memory_bytes=memory)

    def _is_gated(self, run: CaseRun) -> bool:
        case, options = self._case, self._options
        compared = (
            options.variant == "all"
            and run.mode != "prepare"
            and run.eager == (options.eager and not options.with_eager)
        )
        has_gate = any(getattr(case.performance, gate) is not None for gate in GATES)
        return (
            compared and has_gate and run.variant_name in GATED_PAIR and set(GATED_PAIR) <= set(case.variants)
        )
