"""One run in words: its verdict, and for a failure the cause first and the way to repeat it last."""

from collections.abc import Callable
from pathlib import Path

from devval.contracts.dtypes import is_float_dtype
from devval.contracts.findings import Finding
from devval.contracts.report import OutputTolerance, RunReport, StageStatus
from devval.contracts.verdicts import FailedCheck
from devval.report.text.findings import finding_lines
from devval.report.text.grid import grid_lines
from devval.report.text.lines import Line, counted, indented, labelled, printable_lines, ranges, short_path

MAX_FINDINGS = 10
MAX_LIMITS = 3
MAX_POLLS = 3
MAX_LOG_LINES = 30
MAX_MISMATCHES = 4
MAX_PE_STATUSES = 8

_VERDICTS: dict[StageStatus, tuple[str, str]] = {
    "passed": ("PASSED", "bold green"),
    "failed": ("FAILED", "bold red"),
    "precision_failed": ("FAILED", "bold red"),
    "required_capability_failed": ("FAILED", "bold red"),
    "skipped": ("SKIPPED", "bold yellow"),
    "not_applicable": ("NOT CHECKED", "bold yellow"),
}


def has_failed(run: RunReport) -> bool:
    return _VERDICTS[run.stage_status][0] == "FAILED"


def gravity(finding: Finding) -> tuple[bool, bool]:
    """Sorts errors before warnings, and those that are suppressed last."""
    return finding.suppressed is not None, finding.severity != "error"


def verdict(run: RunReport) -> str:
    prepared = run.stage_status == "not_applicable" and run.reason == "prepare_only"
    return "PREPARED" if prepared else _VERDICTS[run.stage_status][0]


def has_run(run: RunReport) -> bool:
    """Whether the run reached a device, real or simulated."""
    return bool(run.ranks) and run.run_parameters.get("mode") != "prepare"


def run_name(run: RunReport) -> str:
    return f"{run.case_id} {run.label}".rstrip()


def where_it_ran(run: RunReport) -> str:
    soc = run.soc_profile or run.soc
    if run.simulated:
        return f"simulated {soc}".rstrip() + ("" if run.checked or not has_run(run) else ", checker off")
    return f"{run.backend} {soc}".strip() + (", time-sliced" if run.time_sliced else "")


def headline(run: RunReport) -> Line:
    style = _VERDICTS[run.stage_status][1]
    return [(f"{verdict(run):<7}", style), (f" {run_name(run)}  ", "bold"), (key_facts(run), "dim")]


def key_facts(run: RunReport) -> str:
    facts = []
    if run.checks.expected:
        loops = run.checks.expected // max(run.pes, 1)
        passed = run.checks.received - run.checks.failed
        facts.append(f"{counted(run.pes, 'PE')} x {counted(loops, 'loop')}")
        facts.append(f"{passed:,}/{run.checks.expected:,} checks passed")
    if run.kernels_run is not None and has_run(run):
        facts.append(f"{counted(run.kernels_run, 'kernel')} ran")
    suppressed = sum(finding.suppressed is not None for finding in run.findings)
    if len(run.findings) > suppressed:
        facts.append(counted(len(run.findings) - suppressed, "finding"))
    if suppressed:
        facts.append(f"{suppressed:,} suppressed")
    if has_run(run):
        facts += [where_it_ran(run), f"{run.seconds:.2f} s"]
    elif not has_failed(run) and verdict(run) != "PREPARED":
        facts.append(run.reason)
    return ", ".join(facts)


def cause(run: RunReport) -> str:
    """Why a run did not pass, beginning with the PE to blame."""
    if run.failure is None:
        return run.reason or run.stage_status
    pe, message = run.failure.pe, run.failure.message
    if pe is None or message.startswith((f"PE {pe} ", f"PE {pe}:", f"PE {pe},", f"PE {pe}'")):
        return message
    return f"PE {pe}: {message}"


def brief_cause(run: RunReport) -> str:
    """The cause, without repeating a finding that is about to be shown in full."""
    text, pe = cause(run), run.failure.pe if run.failure else None
    for finding in run.findings:
        if finding.severity == "error" and finding.message in text:
            return f"{'' if pe is None else f'PE {pe}: '}{finding.kind}, found by the checker"
    return text


def detail_lines(run: RunReport, show: Callable[[Finding], list[Line]] = finding_lines) -> list[Line]:
    """All that follows the headline. `show` lays out one finding."""
    findings = sorted(run.findings, key=gravity)
    remarks = [line for finding in findings[:MAX_FINDINGS] for line in show(finding)]
    if len(findings) > MAX_FINDINGS:
        remarks.append([(f"and {len(findings) - MAX_FINDINGS} more findings, all in report.json", "dim")])
    for note in checker_notes(run):
        remarks += labelled("note", note, "dim")
    for warning in run.warnings:
        remarks += labelled("warning", warning, "bold yellow")
    if not has_failed(run):
        return remarks
    grid = grid_lines(run.checks) if run.checks.received else []
    return [*_cause_lines(run), *_mismatch_lines(run), *remarks, *_pe_status_lines(run), *grid, *_repeat(run)]


def origin(run: RunReport) -> list[tuple[str, str]]:
    """For a group of `devval check`: the test that started it, and the command line of the PE at fault."""
    blamed = run.failure.pe if run.failure else None
    ranks = sorted((rank for rank in run.ranks if rank.command), key=lambda rank: rank.pe != blamed)
    commands = [(f"PE {rank.pe} ran", rank.command or "") for rank in ranks[:1]]
    return [("test", run.test or "")] * bool(run.test) + commands


def checker_notes(run: RunReport) -> list[str]:
    """What the checker assumed, and where it reached a limit."""
    notes = run.checker_limits[:MAX_LIMITS]
    if len(run.checker_limits) > MAX_LIMITS:
        notes.append(f"{len(run.checker_limits) - MAX_LIMITS} more limits were reached, all in report.json")
    if not run.inferred_flags:
        return notes
    words = sum(-(-part.length // 4) for flags in run.inferred_flags for part in flags.ranges)
    polls = list(
        dict.fromkeys(
            flags.buffer + (f" ({Path(flags.file).name}:{flags.line})" if flags.file else "")
            for flags in run.inferred_flags
        )
    )
    shown = ", ".join(polls[:MAX_POLLS]) + (
        f" and {len(polls) - MAX_POLLS} more" if polls[MAX_POLLS:] else ""
    )
    return [f"took {counted(words, 'polled word')} for flags, in {shown}; report.json lists them", *notes]


def describe_mismatch(check: FailedCheck) -> str:
    graph = "" if check.graph is None else f", graph {check.graph}"
    where = f"PE {check.pe}, loop {check.loop}{graph}, output {check.tensor_index}"
    if check.linear_index is None:
        return f"{where}: {check.message}"
    values = f"{where}, index {check.linear_index}: actual {check.actual}, expected {check.expected}"
    return f"{values}; {check.message}" if check.message else values


def describe_errors(run: RunReport) -> str:
    precision = run.precision
    text = f"largest error: {precision.max_abs_error:.3g} absolute, {precision.max_rel_error:.3g} relative"
    pairs = zip(precision.outputs, run.tolerances or (), strict=False)
    wrong = {(tolerance.dtype, output.max_abs_error) for output, tolerance in pairs if not output.passed}
    is_like_rounding = wrong and wrong <= {("int8", 1), ("uint8", 1)}
    return text + '; if it is quantised, "int_atol": 1 allows for rounding' * bool(is_like_rounding)


def describe_tolerance(tolerance: OutputTolerance) -> str:
    if is_float_dtype(tolerance.dtype):
        rule = f"atol {tolerance.atol:g}, rtol {tolerance.rtol:g}"
    else:
        rule = (
            f"int_atol {tolerance.int_atol}" if tolerance.int_atol and "int" in tolerance.dtype else "exact"
        )
    ratio = tolerance.max_mismatch_ratio
    return f"{rule}, max_mismatch_ratio {ratio:g}" if ratio else rule


def first_mismatches(run: RunReport) -> list[FailedCheck]:
    """Each PE's first failed check, beginning with the run's first."""
    first = run.checks.first_failure
    by_pe: dict[int, FailedCheck] = {} if first is None else {first.pe: first}
    for check in run.checks.failures:
        known = by_pe.setdefault(check.pe, check)
        if known.map is None and check.map is not None and known.loop == check.loop:
            by_pe[check.pe] = check
    return list(by_pe.values())


def _cause_lines(run: RunReport) -> list[Line]:
    text, first = brief_cause(run), run.checks.first_failure
    # If the cause is a mismatch, `_mismatch_lines` shows it in more detail.
    lines = [] if first and text == describe_mismatch(first) else labelled("cause", text, "bold red")
    if run.failure is None or not (tail := printable_lines(run.failure.log_tail)[-MAX_LOG_LINES:]):
        return lines
    log = next((rank.log for rank in run.ranks if rank.pe == run.failure.pe and rank.log), "")
    lines.append([("end of its log", "bold"), (f" ({short_path(log)}):" if log else ":", "")])
    return lines + indented([("| ", "blue"), (line, "")] for line in tail)


def _mismatch_lines(run: RunReport) -> list[Line]:
    checks = first_mismatches(run)
    lines: list[Line] = []
    for check in checks[:MAX_MISMATCHES]:
        lines += labelled("mismatch", describe_mismatch(check), "bold red")
        if check.map is not None:
            lines += indented([[(check.map.summary, "")]])
        if check is checks[0] and run.precision.max_abs_error:
            lines += indented([[(describe_errors(run), "")]])
        if check.files and check is checks[0]:
            saved = ", ".join(Path(file).name for file in check.files)
            folder = short_path((Path(run.folder) / check.files[0]).parent)
            lines += indented([[(f"saved in {folder}: {saved}", "dim")]])
    if rest := sorted(check.pe for check in checks[MAX_MISMATCHES:]):
        lines += labelled("mismatch", f"also on PE {ranges(rest)}", "bold red")
    return lines


def _pe_status_lines(run: RunReport) -> list[Line]:
    blamed = run.failure.pe if run.failure else None
    alike: dict[str, list[int]] = {}
    for rank in sorted(run.ranks, key=lambda rank: rank.pe != blamed):
        if rank.standing:
            alike.setdefault(rank.standing.removeprefix(f"PE {rank.pe}: "), []).append(rank.pe)
    if not alike:
        return []
    lines: list[Line] = []
    for status, pes in list(alike.items())[:MAX_PE_STATUSES]:
        lines += labelled(f"PE {ranges(sorted(pes))}", status)
    if len(alike) > MAX_PE_STATUSES:
        lines.append([("the other PEs are in report.json", "dim")])
    return [[("where each PE stood:", "bold")], *indented(lines)]


def _repeat(run: RunReport) -> list[Line]:
    lines: list[Line] = []
    if run.simulated and run.checked and has_run(run):
        caveat = " (a host ran on its own clock, so it may not repeat)" if run.deterministic is False else ""
        if run.seed or (caveat and run.findings):
            lines += labelled("failing seed", f"{run.seed}{caveat}", "bold")
    for label, text in origin(run):
        lines += labelled(label, text, "bold")
    if run.rerun:
        # Never shortened, because a shortened command would run something else.
        lines.append([("rerun: ", "bold"), (run.rerun, "")])
    return lines
