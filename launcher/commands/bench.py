"""Time a case over a range of sizes, checking each, with the flags of hccl_test and nccl-tests.

A size is that of the larger of a PE's first input and first output, in bytes, with an optional K, M or G.
bench.json and bench.csv are written beside report.json.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from devval.contracts.errors import UsageError
from devval.contracts.plan import CaseRun
from devval.contracts.report import BenchFigures, Report, RunReport
from devval.launcher.api import run_cells
from devval.launcher.flags import add_flags, options_from
from devval.launcher.planning.catalog import find_cases
from devval.launcher.planning.cells import Cell
from devval.launcher.planning.sweep import message_bytes, parse_size, plan_sweep, sizes_between
from devval.report.saving import save
from devval.report.text.job import summary_lines
from devval.report.text.lines import Line, indented, labelled
from devval.report.text.run import detail_lines, where_it_ran
from devval.report.text.terminal import Terminal
from devval.report.timing import bandwidth

DEFAULT_FIRST, DEFAULT_LAST = 1 << 10, 1 << 20
STANDARD_OUTPUT = Path("-")
SHARED_FLAGS = (
    *("variant", "eager", "backend", "launcher", "soc_profile", "profile", "device", "gnpus", "metric"),
    *("check", "seed", "estimate", "timeout", "output_dir", "junit", "quiet"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("case", metavar="CASE", help="a built-in name or a case folder")
    add("-b", "--minbytes", metavar="SIZE", help="the first size (default: 1K)")
    add("-e", "--maxbytes", metavar="SIZE", help="the last size (default: 1M)")
    step = parser.add_mutually_exclusive_group()
    step.add_argument(
        "-f", "--stepfactor", type=float, default=2, metavar="F", help="multiply by F (default: 2)"
    )
    step.add_argument("-i", "--stepbytes", metavar="SIZE", help="or add SIZE")
    add("-d", "--datatype", "--dtype", dest="dtype", metavar="T", help="fp16, bfp16, fp32, int32, ...")
    add(
        "-n",
        "--iters",
        "--repeat",
        dest="repeat",
        type=int,
        default=20,
        metavar="N",
        help="timed (default: 20)",
    )
    add(
        "-w",
        "--warmup_iters",
        "--warmup",
        dest="warmup",
        type=int,
        default=5,
        metavar="N",
        help="(default: 5)",
    )
    add(
        "-p",
        "--npus",
        "--pes",
        dest="pes",
        type=int,
        metavar="N",
        help="PEs (default: each that the case has)",
    )
    for name in ("json", "csv"):
        text = f"also write {name.upper()} to FILE; without one, print it and send the table to stderr"
        add(f"--{name}", nargs="?", const=STANDARD_OUTPUT, type=Path, metavar="FILE", help=text)
    add_flags(parser, *SHARED_FLAGS)


def main(args: argparse.Namespace) -> int:
    if args.json == args.csv == STANDARD_OUTPUT:
        raise UsageError("only one of --json and --csv can be printed; give the other a FILE")
    args.dtype = "bfloat16" if args.dtype == "bfp16" else args.dtype
    # One run at a time, since runs that share a host would slow each other.
    options = options_from(args).model_copy(update={"jobs": 1, "loops": 1})
    if options.estimate:  # The host's times would only be mistaken for the model's.
        options = options.model_copy(update={"warmup": None, "repeat": None})
    folders = find_cases([args.case])
    if len(folders) != 1 and folders[0] != Path(args.case).resolve():
        raise UsageError(f"{args.case} holds {len(folders)} cases; name one")
    cells = plan_sweep(folders[0], _sizes(args), options)
    prints_data = STANDARD_OUTPUT in (args.json, args.csv)
    table = SweepTable(cells, options.quiet, sys.stderr if prints_data else sys.stdout)
    report = run_cells(cells, options, terminal=table)

    rows = [table.row(run) for run in report.runs]
    texts = {
        "json": json.dumps(bandwidth.as_json(rows, report.exit_code), indent=2) + "\n",
        "csv": bandwidth.as_csv(rows),
    }
    for name, text in texts.items():
        for path in filter(None, (Path(report.output_dir, f"bench.{name}"), getattr(args, name))):
            if path == STANDARD_OUTPUT:
                print(text, end="")
            else:
                save(path, text)
    return report.exit_code


class SweepTable(Terminal):
    """A row as each size finishes, in place of a run's usual line."""

    def __init__(self, cells: Sequence[Cell], quiet: bool, stream: TextIO) -> None:
        super().__init__(quiet, stream)
        self._planned = {cell.report.label: cell.run for cell in cells if isinstance(cell.run, CaseRun)}
        self._variant: str | None = None

    def row(self, run: RunReport) -> bandwidth.Row:
        planned = self._planned.get(run.label)
        if planned is None:
            return bandwidth.make_row(run, 0, None)
        return bandwidth.make_row(run, message_bytes(planned), planned.case.bandwidth)

    def run_finished(self, run: RunReport) -> None:
        heading = [] if run.variant == self._variant else self._heading(run)
        self._variant = run.variant
        row = self.row(run)
        run.bench = BenchFigures.model_validate(row, from_attributes=True)  # The job's report is saved later.
        details = detail_lines(run, self._show_once)
        for note in run.estimate.notes if run.estimate else ():
            details += labelled("note", note, "dim")
        self._write([*heading, bandwidth.row_line(row), *indented(details)])

    def job_finished(self, report: Report) -> None:
        self.close()
        self._write(summary_lines(report))

    def _heading(self, run: RunReport) -> list[Line]:
        planned = self._planned.get(run.label)
        is_modelled = planned is not None and planned.estimate
        time = "modelled time" if is_modelled else f"median {run.metric}"
        remarks = [f"{run.case_id} {run.variant} on {where_it_ran(run)}: the {time} of the slowest PE"]
        if planned and (declared := planned.case.bandwidth) and declared.per_step > 1:
            remarks.append(
                f"a step has {declared.per_step} of {declared.collective}, and its time is divided by that"
            )
        if is_modelled:
            remarks.append(
                "modelled: times and bandwidths come from a model, and were not measured on a card"
            )
        elif run.simulated:
            remarks.append("simulated: times and bandwidths are this host's, and say nothing of a card's")
        return [*([(f"# {remark}", "yellow")] for remark in remarks), bandwidth.header_line()]


def _sizes(args: argparse.Namespace) -> list[int]:
    first, last, increment = (
        None if text is None else parse_size(text, flag)
        for text, flag in ((args.minbytes, "-b"), (args.maxbytes, "-e"), (args.stepbytes, "-i"))
    )
    first = first or min(DEFAULT_FIRST, last or DEFAULT_FIRST)
    return sizes_between(first, last or max(DEFAULT_LAST, first), args.stepfactor, increment)
