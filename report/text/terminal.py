"""What a job prints while it runs and when it ends."""

import re
import time
from typing import TextIO

from devval.contracts.findings import Finding
from devval.contracts.report import Report, RunReport
from devval.report.text.estimates import estimate_lines
from devval.report.text.findings import finding_heading, finding_lines, location
from devval.report.text.grid import grid_lines
from devval.report.text.job import comparison_lines, summary_lines, timing_lines
from devval.report.text.lines import Line, indented, labelled, plain
from devval.report.text.run import detail_lines, has_failed, headline
from devval.report.text.screen import Bar, Screen

# A job that ends sooner than this shows no progress, and so does not flicker.
PROGRESS_DELAY_SECONDS = 0.3
# CI services end a job that stays silent for minutes.
HEARTBEAT_SECONDS = 30.0
# In a larger job, a run that passes gets one line only.
MAX_RUNS_WITH_GRID = 6


def describe_failure(run: RunReport) -> str:
    """All that the terminal says of one run, as plain text."""
    return plain([headline(run), *indented(detail_lines(run))])


class Terminal:
    """With `quiet`, nothing is printed at all."""

    def __init__(self, quiet: bool = False, stream: TextIO | None = None) -> None:
        self._quiet = quiet
        self._screen = Screen(stream)
        self._started = self._last_written = time.monotonic()
        self._total_runs = self._finished_runs = 0
        self._gap_due = False
        self._shown: set[tuple[str, ...]] = set()

    def note(self, text: str) -> None:
        self._write(labelled("note", text, "bold cyan"))

    def output(self, text: str) -> None:
        """Whole lines that a PE printed."""
        self._write([[(line, "")] for line in re.split(r"\r\n|\r|\n", text.removesuffix("\n")) if text])

    def progress(self, done_runs: int, total_runs: int, active: list[Bar]) -> None:
        """`active` has the label of each run under way, with its checks received and expected."""
        self._total_runs = total_runs
        now = time.monotonic()
        if self._quiet or now - self._started < PROGRESS_DELAY_SECONDS:
            return
        if self._screen.interactive:
            self._screen.show_progress(
                [(f"runs, {now - self._started:.0f} s", done_runs, total_runs), *active]
            )
        elif now - self._last_written >= HEARTBEAT_SECONDS:
            under_way = "".join(f"; {name}: {done:,}/{total:,} checks" for name, done, total in active[:3])
            self.note(f"{done_runs:,}/{total_runs:,} runs done after {now - self._started:.0f} s{under_way}")

    def run_finished(self, run: RunReport) -> None:
        if self._quiet:
            return
        self._finished_runs += 1
        details = detail_lines(run, self._show_once)
        if run.passed and run.pes > 1 and max(self._total_runs, self._finished_runs) <= MAX_RUNS_WITH_GRID:
            details += grid_lines(run.checks)
        self._write([*[[]] * self._gap_due, headline(run), *indented(details)])
        self._gap_due = has_failed(run)

    def job_finished(self, report: Report) -> None:
        self.close()
        if not self._quiet:
            self._write([*timing_lines(report), *comparison_lines(report)])
            self._write([*estimate_lines(report), *summary_lines(report)])

    def close(self) -> None:
        self._screen.end_progress()

    def _show_once(self, finding: Finding) -> list[Line]:
        """Show a finding's source only the first time: the same fault recurs in every shape and schedule."""
        locations = sorted({location(site) for site in finding.sites} - {""})
        stacks = {" ".join(map(location, site.frames)) for site in finding.sites}
        key = (finding.kind, finding.severity, *sorted(stacks))
        if locations and key in self._shown and not finding.suppressed:
            return [*finding_heading(finding), [(f"  at {', '.join(locations[:4])}, as above", "dim")]]
        self._shown.add(key)
        return finding_lines(finding)

    def _write(self, lines: list[Line]) -> None:
        if not self._quiet:
            self._screen.write(lines)
            self._last_written = time.monotonic()
