"""A sweep's rows: time, algorithm bandwidth and bus bandwidth, as a table, JSON and CSV."""

import csv
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

from devval.contracts.case import Bandwidth
from devval.contracts.report import RunReport
from devval.report.text.job import measured
from devval.report.text.lines import Line, figure, printable
from devval.report.timing.spread import usable

# The share of a message that crosses the busiest link, so that bus bandwidth is comparable across PE counts.
BUS_FACTORS: dict[str, Callable[[int], float]] = {
    "allgather": lambda pes: (pes - 1) / pes,
    "reduce_scatter": lambda pes: (pes - 1) / pes,
    "alltoall": lambda pes: (pes - 1) / pes,
    "allreduce": lambda pes: 2 * (pes - 1) / pes,
    "broadcast": lambda pes: 1,
    "sendrecv": lambda pes: 1,
}
MICROSECONDS = {"us": 1, "ms": 1000}
COLUMNS = "{:>12} {:>10} {:>9} {:>4} {:>11} {:>11} {:>13} {:>13}  {}"


@dataclass(frozen=True)
class Row:
    """One size. Times are of one collective, and bandwidths are in GB/s. A size that failed has neither."""

    case_id: str
    variant: str
    size_bytes: int
    count: int
    dtype: str
    pes: int
    time_us: float | None
    p95_us: float | None
    algbw_gb_s: float | None
    busbw_gb_s: float | None
    passed: bool
    checks: int
    timing_source: str
    simulated: bool
    time_sliced: bool


def make_row(run: RunReport, size_bytes: int, bandwidth: Bandwidth | None) -> Row:
    actual = measured(run)
    median = tail = algorithm = bus = None
    per_step = bandwidth.per_step if bandwidth else 1
    if run.estimate:
        median = run.estimate.duration_us / per_step if run.passed and run.estimate.duration_us else None
    elif run.passed and usable(actual.get("samples")):
        scale = MICROSECONDS[actual["unit"]] / per_step
        median, tail = actual["p50"] * scale, actual["p95"] * scale
    # PEs that take turns on one device measure its scheduler, not a link.
    if median and not run.time_sliced:
        algorithm = size_bytes / median / 1000
        bus = algorithm * BUS_FACTORS[bandwidth.collective](run.pes) if bandwidth else None
    return Row(
        case_id=run.case_id,
        variant=run.variant,
        size_bytes=size_bytes,
        count=math.prod(run.shape),
        dtype=run.dtype,
        pes=run.pes,
        time_us=median,
        p95_us=tail,
        algbw_gb_s=algorithm,
        busbw_gb_s=bus,
        passed=run.passed,
        checks=run.checks.received,
        timing_source=run.estimate.timing_source if run.estimate else actual.get("timing_source", ""),
        simulated=run.simulated,
        time_sliced=run.time_sliced,
    )


def header_line() -> Line:
    names = (
        "size (B)",
        "count",
        "dtype",
        "PEs",
        "time (us)",
        "p95 (us)",
        "algbw (GB/s)",
        "busbw (GB/s)",
        "check",
    )
    return [(COLUMNS.format(*names), "bold")]


def row_line(row: Row) -> Line:
    figures = map(figure, (row.time_us, row.p95_us, row.algbw_gb_s, row.busbw_gb_s))
    check = ("passed" if row.passed else "FAILED") + ", time-sliced" * row.time_sliced
    text = COLUMNS.format(row.size_bytes, row.count, row.dtype, row.pes, *figures, check)
    return [(text, "" if row.passed else "bold red")]


def as_json(rows: Sequence[Row], exit_code: int) -> dict[str, Any]:
    outcome = {
        "passed": exit_code == 0,
        "exit_code": exit_code,
        "simulated": any(row.simulated for row in rows),
    }
    return outcome | {"rows": [asdict(row) for row in rows]}


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
