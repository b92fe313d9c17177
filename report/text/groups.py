"""What `devval check` prints. The command has the terminal while it runs, so the runs come at the end."""

from collections.abc import Hashable, Sequence
from typing import TextIO

from devval.contracts.report import Report, RunReport
from devval.report.text.estimates import estimate_lines
from devval.report.text.findings import location
from devval.report.text.job import commands_failed_alone, summary_lines
from devval.report.text.lines import Line, counted, indented, labelled
from devval.report.text.run import brief_cause, gravity, has_failed, run_name, where_it_ran
from devval.report.text.screen import Bar
from devval.report.text.terminal import MAX_RUNS_WITH_GRID, Terminal

MAX_EARLY_NOTES = 3
MAX_KINDS_OF_RUN = 10
MAX_NAMED_RUNS = 5


class GroupsTerminal(Terminal):
    def __init__(self, quiet: bool = False, stream: TextIO | None = None) -> None:
        super().__init__(quiet, stream)
        self._failures = 0

    def progress(self, done_runs: int, total_runs: int, active: list[Bar]) -> None:
        """A progress view would overwrite the command's output."""

    def run_finished(self, run: RunReport) -> None:
        """The first failures get a line at once, since the command may go on for long."""
        self._failures += has_failed(run)
        if has_failed(run) and self._failures <= MAX_EARLY_NOTES and any(rank.command for rank in run.ranks):
            cause = brief_cause(run).partition("\n")[0]
            self._write(labelled("devval", f"{run_name(run)} failed: {cause}", "bold red"))

    def job_finished(self, report: Report) -> None:
        self._write([[]] * bool(report.runs))
        if len(report.runs) <= MAX_RUNS_WITH_GRID:
            kinds = [[run] for run in report.runs]
        else:
            kinds = _sorted_into_kinds(report.runs)
        for is_failure in (False, True):
            chosen = [runs for runs in kinds if has_failed(runs[0]) == is_failure]
            for runs in chosen[:MAX_KINDS_OF_RUN]:
                self._show_alike(runs)
            if rest := sum(map(len, chosen[MAX_KINDS_OF_RUN:])):
                word = "failed" if is_failure else "passed"
                self._write([[(f"and {counted(rest, 'more run')} {word}, all in report.json", "dim")]])
        self._write(estimate_lines(report))
        self._write([*_command_lines(report), *summary_lines(report, list_failures=False)])

    def _show_alike(self, runs: Sequence[RunReport]) -> None:
        first = runs[0]
        if runs[1:] and first.passed and not (first.findings or first.warnings or first.checker_limits):
            kernels = sum(run.kernels_run or 0 for run in runs)
            facts = f"{counted(len(runs), 'run')} of {counted(first.pes, 'PE')}, "
            facts += f"{counted(kernels, 'kernel')} ran, {where_it_ran(first)}"
            self._write([[("PASSED ", "bold green"), (f" {first.case_id}  ", "bold"), (facts, "dim")]])
            return
        super().run_finished(first)
        if others := [run.test or run.label for run in runs[1:]]:
            names = ", ".join(others[:MAX_NAMED_RUNS]) + ", ..." * (len(others) > MAX_NAMED_RUNS)
            self._write(indented(labelled(f"{counted(len(others), 'more run')} like this", names, "bold")))


def _sorted_into_kinds(runs: Sequence[RunReport]) -> list[list[RunReport]]:
    """Runs of one program that ended alike are of one kind. Those with something to show come first."""
    kinds: dict[Hashable, list[RunReport]] = {}
    for run in runs:
        faults = {(each.kind, gravity(each), frozenset(map(location, each.sites))) for each in run.findings}
        remarks = frozenset(faults), tuple(run.warnings), bool(run.checker_limits)
        size = None if has_failed(run) else (run.pes, run.soc_profile)
        kinds.setdefault((run.case_id, run.error_code, size, remarks), []).append(run)
    return sorted(kinds.values(), key=lambda kind: not (kind[0].findings or kind[0].warnings))


def _command_lines(report: Report) -> list[Line]:
    """How the command itself ended, where no run has said so."""
    commands = report.commands or []
    warnings = dict.fromkeys(warning for command in commands for warning in command.warnings)
    lines = [line for warning in warnings for line in labelled("warning", warning, "bold yellow")]
    notes = dict.fromkeys(note for command in commands for note in command.notes)
    lines += [line for note in notes for line in labelled("note", note, "dim")]
    for command in commands_failed_alone(report)[:MAX_NAMED_RUNS] if commands[1:] else ():
        lines += labelled(f"seed {command.seed}", command.failure, "bold red")
        lines += indented([[("rerun: ", "bold"), (command.rerun, "")]])
    # With no failed run, the summary itself gives the command's failure as the cause.
    reasons = [run.reason for run in report.runs if has_failed(run)]
    if reasons and len(commands) == 1 and not any(commands[0].failure in reason for reason in reasons):
        lines += labelled("also", commands[0].failure, "bold red")
    return lines
