"""One job's record: `report.json`, the terminal, JUnit, SARIF and coverage.

The status stays failed until every run has passed.
"""

import os
import shutil
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from devval import __version__
from devval.contracts.errors import CaseError, DevvalError, ExitCode, UsageError
from devval.contracts.jsontext import to_json
from devval.contracts.options import Options
from devval.contracts.plan import TRACES_FOLDER, CaseRun
from devval.contracts.report import STATUS_OF_EXIT, Report, RunReport
from devval.launcher.job.echo import Echo
from devval.launcher.job.findings import FindingsContext
from devval.launcher.job.folders import Folders
from devval.launcher.job.results import RunResults
from devval.launcher.job.suppressions import read_rules
from devval.launcher.planning.cells import INCOMPLETE, Cell
from devval.launcher.planning.history import History
from devval.report.causes import cause_of, fail_report
from devval.report.text.terminal import Terminal
from devval.simulator.sdk.manifest import sdk_holding
from devval.system.files import write_whole
from devval.system.signals import Signals

if TYPE_CHECKING:
    from devval.launcher.job.coverage import Coverage

SAVE_SECONDS = 1.0
PROGRESS_SECONDS = 0.1
# Saving an unfinished report takes at most this share of rank 0's time.
SAVING_SHARE = 0.03


class Job:
    def __init__(self, options: Options, signals: Signals, terminal: Terminal | None = None) -> None:
        self.options = options
        self.signals = signals
        self.terminal = terminal or Terminal(quiet=options.quiet)
        self.echo = Echo(self.terminal)
        self.findings = FindingsContext()
        self.folders = Folders(options.output_dir)
        self.report = Report(reason=INCOMPLETE, devval_version=__version__, output_dir=str(self.folders.root))
        self.report.started_at = datetime.now().astimezone().isoformat(timespec="seconds")
        self._cells: list[Cell] = []
        self._finished: set[Cell] = set()
        self._error: DevvalError | None = None
        self._coverage: Coverage | None = None
        self._started = self._next_progress = self._earliest_save = time.monotonic()
        self._next_save = self._started + SAVE_SECONDS
        if self.folders.displaced:
            self.terminal.note(
                f"another job is using {options.output_dir}; this one writes to {self.folders.root}"
            )
        if options.backend == "auto" and sdk_holding(os.environ.get("ASCEND_HOME_PATH")):
            self.terminal.note(
                "ASCEND_HOME_PATH is the folder of `devval sdk`, so this runs on the simulator"
            )
        self._history = self._load_history()
        try:
            self._history.save(self.folders.root)
            self.folders.remove_last_verdict()
            for file in (options.junit, options.sarif):
                if file and file.is_file():
                    file.unlink()
            self._save()
        except OSError as error:
            self.folders.release()
            raise DevvalError(f"cannot write the report: {error}", error_code="output_write") from error

    @contextmanager
    def recording_errors(self) -> Iterator[None]:
        """Any exception inside this block aborts the job, and is written to its report."""
        try:
            yield
        except DevvalError as error:
            self.abort(error)
        except Exception:
            message = f"a fault in devval itself:\n{traceback.format_exc()}"
            self.abort(DevvalError(message, error_code="internal_error"))

    def prepare(self, *, is_simulated: bool) -> None:
        """Read what the options name, before anything runs."""
        if self.options.suppressions:
            self.findings.suppressions.rules = read_rules(self.options.suppressions)
        if self.options.coverage:
            if not is_simulated:
                raise UsageError("--coverage counts on the simulator only; add --backend sim")
            from devval.launcher.job.coverage import Coverage

            self._coverage = Coverage(self.folders.root)
        if self.options.estimate:
            if not is_simulated:
                raise UsageError("--estimate times what the simulator records; add --backend sim")
            from devval.simulator.timing.model import model_program

            model_program()  # Built now, since no PE is attended to while a run is being concluded.

    def adopt(self, cells: Sequence[Cell]) -> list[Cell]:
        """Take the plan into the report, and give the cells that have to be run."""
        gdb = self.options.gdb
        if gdb is not None and any(cell.run and gdb >= cell.run.n_pes for cell in cells):
            raise UsageError(f"--gdb: a run has no PE {gdb}; choose a lower one, or give --pes")
        self._cells = list(cells)
        self._history.add_plan(cells)
        self._history.save(self.folders.root)
        for cell in cells:
            cell.report.started_at = self.report.started_at
        self.report.runs = [cell.report for cell in cells]
        self.report.simulated = any(run.simulated for run in self.report.runs)
        self.terminal.progress(0, len(cells), [])
        for cell in cells:
            if cell.run is None:
                self.finish_cell(cell)
        return [cell for cell in cells if cell.run]

    def add_cell(self, cell: Cell) -> None:
        """A run that could not be planned ahead."""
        self._cells.append(cell)
        cell.report.started_at = self.report.started_at
        self.report.runs.append(cell.report)
        self.report.simulated |= cell.report.simulated

    def save_soon(self) -> None:
        self._next_save = self._earliest_save

    def tick(self, active: Sequence[tuple[Cell, RunResults]]) -> None:
        """Show progress and save what has been received, now and then."""
        now = time.monotonic()
        if now >= self._next_progress:
            self._next_progress = now + PROGRESS_SECONDS
            bars = [
                (cell.report.label, results.counts.received, results.counts.expected)
                for cell, results in active
            ]
            self.terminal.progress(len(self._finished), len(self._cells), bars)
        if now >= self._next_save:
            for _, results in active:
                results.publish()
            try:
                self._save()
            except OSError as error:
                self._error = DevvalError(f"cannot write the report: {error}", error_code="output_write")
            self._earliest_save = now + (time.monotonic() - now) / SAVING_SHARE
            self._next_save = max(self._earliest_save, now + SAVE_SECONDS)

    def finish_cell(self, cell: Cell) -> None:
        report = cell.report
        try:
            folder = Path(report.folder) if report.folder else self.folders.create(cell)
            write_whole(folder / "report.json", to_json(report, indent=2) + "\n")
        except OSError as error:
            if report.exit_code == ExitCode.OK:
                fail_report(
                    report, cause_of(DevvalError(f"cannot write: {error}", error_code="output_write"))
                )
        self._finished.add(cell)
        self.terminal.run_finished(report)

    def fail_cell(self, cell: Cell, error: DevvalError) -> None:
        fail_report(cell.report, cause_of(error))
        self.finish_cell(cell)

    def skip_cell(self, cell: Cell, reason: str) -> None:
        """The run keeps its failing exit code, so that a job with a skipped run does not pass."""
        cell.report.stage_status, cell.report.reason, cell.report.error_code = "skipped", reason, "not_run"
        self._finished.add(cell)

    def abort(self, error: DevvalError) -> None:
        """The job cannot go on. The first unfinished run gets the error, unless a run has it already."""
        self._error = error
        unfinished = [cell for cell in self._cells if cell not in self._finished]
        if unfinished and all(run.reason != str(error) for run in self.report.runs):
            self.fail_cell(unfinished.pop(0), error)
        for cell in unfinished:
            self.skip_cell(cell, f"not run: {error}")
            cell.report.exit_code = error.exit_code

    def finish(self) -> Report:
        report = self.report
        try:
            if compared := [cell for cell in self._cells if cell.compared]:
                self._compare_variants(compared)
            self.findings.publish(report)
            if self._coverage:
                with self.recording_errors():
                    self._coverage.publish(report, self.findings.sources)
            self._set_verdict()
            if self.options.junit:
                from devval.report.junit import write_junit

                write_junit(report, self.options.junit)
            if self.options.sarif:
                from devval.report.sarif import write_sarif

                write_sarif(report, self.options.sarif)
            self._save()
            self._history.add_report(report)
            self._history.save(self.folders.root)
        except (OSError, DevvalError) as error:
            report.exit_code = max(report.exit_code, ExitCode.FAILED)
            report.stage_status, report.reason = STATUS_OF_EXIT[report.exit_code], f"cannot write: {error}"
        if self.options.estimate:  # A PE that was killed leaves its trace behind.
            shutil.rmtree(self.folders.root / TRACES_FOLDER, ignore_errors=True)
        self.terminal.job_finished(report)
        self.folders.release()
        return report

    def _compare_variants(self, cells: Sequence[Cell]) -> None:
        from devval.launcher.job.comparisons import compare_variants

        runs = [cell.run for cell in cells if isinstance(cell.run, CaseRun) and cell.run.mode != "prepare"]
        cases = {str(run.case_dir): run.case for run in runs}
        compare_variants(self.report, [cell.report for cell in cells], cases, self.folders.root)

    def _load_history(self) -> History:
        try:
            history = History.load(self.folders.root)
        except CaseError as error:
            self.terminal.note(f"--failed will not know of earlier jobs' failures: {error}")
            return History()
        if not self.options.failed:
            history.forget_removed_cases()
        return history

    def _set_verdict(self) -> None:
        report, runs = self.report, self.report.runs
        codes = [run.exit_code for run in runs] + [self._error.exit_code if self._error else ExitCode.OK]
        codes += [ExitCode.FAILED for item in report.comparisons if item["stage_status"] == "failed"]
        report.exit_code = max(codes)
        report.stage_status = STATUS_OF_EXIT[report.exit_code]
        worst = (run.reason for run in runs if run.exit_code == report.exit_code != ExitCode.OK)
        report.reason = str(self._error or next(worst, ""))
        if report.exit_code == ExitCode.OK and not any(run.passed for run in runs):
            report.stage_status = "not_applicable"
            if any(map(_is_prepared, runs)):
                report.reason = "prepare_only"
            else:
                report.exit_code, report.reason = ExitCode.CAPABILITY, "nothing ran"
        report.complete, report.seconds = True, round(time.monotonic() - self._started, 3)

    def _save(self) -> None:
        text = to_json(self.report, indent=2 if self.report.complete else None)
        self.folders.root.mkdir(parents=True, exist_ok=True)  # A user's script may remove its build folder.
        write_whole(self.folders.root / "report.json", text + "\n")


def _is_prepared(run: RunReport) -> bool:
    return run.reason == "prepare_only"
