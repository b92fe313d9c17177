"""Fail if a job's timings are slower than an earlier job's by more than their spread.

Jobs that ran with --estimate are compared by their modelled times, of each run and of each kernel.
"""

import argparse
import json
import math
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from devval.contracts.errors import CaseError, ExitCode, UsageError
from devval.contracts.estimate import MODELLED
from devval.report.reading import read_report
from devval.report.text.lines import Line, figure, labelled, table
from devval.report.text.screen import Screen
from devval.report.timing.regression import Change, compare_timings

MIN_SAMPLES = 5

ADVICE = {
    "noisy": "a noisy run is slower, but within its spread; raise --repeat, or fail on it with --strict",
    "missing": "a missing run was timed in OLD and not in NEW; --allow-missing accepts that",
    "failed": "a failed run did not pass in NEW, so its time means nothing",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the baseline's output folder or report.json")
    parser.add_argument("new", type=Path, metavar="NEW", help="the same of the job to judge")
    parser.add_argument(
        "--threshold",
        type=percent,
        default=5.0,
        metavar="PERCENT",
        help="how much slower a median may be (default: %(default)g)",
    )
    parser.add_argument(
        "--strict", action="store_true", help="also fail a slowdown that lies within the spread"
    )
    parser.add_argument("--allow-missing", action="store_true", help="accept runs that only OLD has")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def main(args: argparse.Namespace) -> int:
    if not 0 <= args.threshold < math.inf:
        raise UsageError(f"--threshold is a percentage from 0 up, not {args.threshold:g}")
    old, new = read_report(args.old), read_report(args.new)
    for path, report in ((args.old, old), (args.new, new)):
        if not report.complete:
            raise CaseError(f"{path}: the job was cut short, so its report is incomplete")
    changes = compare_timings(old, new, args.threshold / 100)
    failing = {"regressed", "failed"} | ({"noisy"} if args.strict else set())
    if not args.allow_missing:
        failing.add("missing")
    code = ExitCode.FAILED if any(change.verdict in failing for change in changes) else ExitCode.OK
    if code == ExitCode.OK and all(change.ratio is None for change in changes):
        code = ExitCode.CAPABILITY
    if args.json:
        result = {"passed": code == ExitCode.OK, "exit_code": code, "threshold_percent": args.threshold}
        print(json.dumps(result | {"runs": [asdict(change) for change in changes]}, indent=2))
    else:
        Screen().write(_describe(changes, code, args.threshold))
    return code


def _describe(changes: list[Change], code: ExitCode, threshold: float) -> list[Line]:
    header = ("run", "old", "new", "unit", "change", "spread allows", "verdict", "timing source")
    lines = table(header, map(_row, changes), "<>><>><<")
    counts = Counter(change.verdict for change in changes)
    notes = [advice for verdict, advice in ADVICE.items() if verdict in counts]
    sampled = (change for change in changes if change.timing_source != MODELLED)
    if any(0 < min(change.old_samples, change.new_samples) < MIN_SAMPLES for change in sampled):
        notes.append(f"fewer than {MIN_SAMPLES} samples say little of the spread; raise --repeat")
    summary = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    word, style = ("PASSED", "bold green") if code == ExitCode.OK else ("FAILED", "bold red")
    if code == ExitCode.CAPABILITY:
        summary = f"nothing could be compared: {summary}"
    lines += [line for note in notes for line in labelled("note", note, "bold cyan")]
    return [*lines, [], *labelled(word, f"{summary} (threshold {threshold:g}%)", style)]


def _row(change: Change) -> list[str]:
    ratio = "-" if change.ratio is None else f"{change.ratio - 1:+.1%}"
    band = " to ".join(f"{end - 1:+.0%}" for end in change.ratio_band or ()) or "-"
    medians = figure(change.old_median), figure(change.new_median)
    return [change.run, *medians, change.unit, ratio, band, change.verdict, change.timing_source]
