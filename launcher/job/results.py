"""The messages that rank 0 has received about one run, and the verdict that follows from it."""

from collections import defaultdict

from pydantic import ValidationError

from devval.contracts.errors import DevvalError, ExitCode
from devval.contracts.findings import Finding, InferredFlags
from devval.contracts.notes import Notes
from devval.contracts.plan import CaseRun, ExecRun
from devval.contracts.report import Decision, RunReport
from devval.contracts.tasks import Measurement
from devval.contracts.wire import (
    Check,
    FlagsInferred,
    Found,
    LimitReached,
    Measured,
    Nondeterministic,
    Note,
    PeerGone,
    Traced,
    Upward,
)
from devval.launcher.job.check_counts import CheckCounts
from devval.launcher.job.findings import FindingsContext
from devval.launcher.job.run_folder import RunFolder
from devval.launcher.job.simulator_use import SimulatorUsage
from devval.launcher.job.weak_checks import weak_check_warnings
from devval.report.causes import STANDSTILL_KINDS, Cause, Weight, cause_of, cause_of_finding, fail_report
from devval.report.text.run import describe_mismatch, gravity
from devval.report.timing.performance import describe_performance, describe_program

MAX_FINDINGS = 500


class RunResults:
    def __init__(
        self, run: CaseRun | ExecRun, report: RunReport, folder: RunFolder, context: FindingsContext
    ) -> None:
        interleaved = run if isinstance(run, CaseRun) and run.graphs else None
        self.causes: list[Cause] = []
        self.skipped: str | None = None
        self.counts = CheckCounts(run.n_pes, report.checks.expected // run.n_pes, interleaved)
        self.simulator = SimulatorUsage(report, is_expected=report.simulated and isinstance(run, ExecRun))
        self._run = run
        self._report = report
        self._folder = folder
        self._context = context
        self._findings: dict[str, Finding] = {}
        self._flags: dict[tuple[str, int, str, int], InferredFlags] = {}
        self._first_gone: int | None = None
        self._notes: dict[int, dict[str, object]] = defaultdict(dict)
        self._measurements: dict[int, Measurement] = defaultdict(Measurement)
        self._traces: list[Traced] = []

    def enter(self, message: Upward) -> None:
        match message:
            case Check():
                self.counts.add(message)
            case Found():
                self._enter_finding(message)
            case FlagsInferred(flags=flags):
                self._flags[flags.file or "", flags.line or 0, flags.buffer, flags.pe] = flags
            case LimitReached() if len(self._report.checker_limits) < MAX_FINDINGS:
                self._report.checker_limits.append(message.text)
            case Note():
                self._notes[message.pe].update(message.keys)
            case Measured():
                measurement = self._measurements[message.pe]
                measurement.wall_ms += message.wall_ms
                measurement.profiled = message.profiled or measurement.profiled
            case Traced():
                self._traces.append(message)
            case PeerGone() if self._first_gone is None:
                self._first_gone = message.culprit
            case Nondeterministic():
                self._report.deterministic = False

    def publish(self) -> None:
        """Bring the report up to date, leaving it failed as incomplete."""
        self._report.checks = self.counts.checks()
        self._report.findings = sorted(self._findings.values(), key=gravity)
        self._report.inferred_flags = [self._flags[key] for key in sorted(self._flags)]

    def conclude(self) -> None:
        report = self._report
        self._drop_consequences()
        self.publish()
        self._apply_notes()
        self.simulator.publish()
        self._set_verdict(self._first_cause())
        if report.passed:
            report.warnings += self.simulator.warnings()
        if isinstance(self._run, CaseRun) and not self.skipped:
            report.precision = self.counts.precision()
            report.warnings += weak_check_warnings(self.counts.last_verdicts, report.checks.graphs or ())
            if report.checks.first_failure and report.checks.first_failure.files:
                report.precision.artifact = str(self._folder.path / "mismatch")
        if self._run.estimate and (report.passed or self._traces):
            self._estimate()
        try:
            if isinstance(self._run, CaseRun):
                describe_performance(self._run, report, self._measurements, self._folder.path)
            else:
                describe_program(self._run, report, self._measurements, self._folder.path)
        except (DevvalError, OSError) as error:
            known = (
                error
                if isinstance(error, DevvalError)
                else DevvalError(str(error), error_code="output_write")
            )
            report.support_decisions["performance"] = Decision(result="failed", reason=str(error))
            if report.passed:
                self._set_verdict(cause_of(known, stage="profiler"))
        else:
            timing = report.performance.get("actual", {})
            if report.passed and timing.get("profiler_requested") and not timing.get("profiler_collected"):
                report.support_decisions["performance"] = Decision(result="skipped", reason="no profiler")

    def _estimate(self) -> None:
        from devval.launcher.job.estimates import estimate_run

        try:
            self._report.estimate = estimate_run(
                self._run, self._traces, self._folder.path, has_passed=self._report.passed
            )
        except DevvalError as error:
            if self._report.passed:
                self._set_verdict(cause_of(error, stage="profiler"))

    def _enter_finding(self, found: Found) -> None:
        finding, known = found.finding, self._findings.get(found.id)
        self._context.complete(finding, self._run, is_new=known is None)
        is_error = finding.severity == "error"
        if known is not None:
            if (is_error, finding.count) > (known.severity == "error", known.count):
                self._findings[found.id] = finding
        elif sum(gravity(item) == gravity(finding) for item in self._findings.values()) < MAX_FINDINGS:
            self._findings[found.id] = finding
        if (
            is_error
            and not finding.suppressed
            and all(cause.error_code != finding.kind for cause in self.causes)
        ):
            self.causes.append(cause_of_finding(finding, found.pe))

    def _drop_consequences(self) -> None:
        """Drop what only follows from something else: a program's crash after a deadlock, or a standstill."""
        if isinstance(self._run, ExecRun) and any(cause.error_code == "deadlock" for cause in self.causes):
            # The simulator reports no deadlock once a PE has died, so the deadlock came first.
            self.causes = [cause for cause in self.causes if cause.error_code != "rank_crashed"]
        failed = {cause.pe for cause in self.causes if cause.weight is Weight.OWN_FAULT} - {None}
        for key, finding in list(self._findings.items()):
            if finding.kind in STANDSTILL_KINDS and finding.culprit in failed:
                del self._findings[key]

    def _apply_notes(self) -> None:
        """Where PEs give different values for a key, the lowest PE's is used. Warnings add up."""
        report = self._report
        merged: dict[str, object] = {}
        for _, keys in sorted(self._notes.items(), reverse=True):
            merged |= keys
            report.warnings += [text for text in _parse_notes(keys).warnings if text not in report.warnings]
        if not merged:
            return
        noted = _parse_notes(merged)
        report.steps, report.first_difference = noted.steps, noted.first_difference
        report.kernel_count, report.kernel_names = noted.kernel_count, noted.kernel_names
        report.requested_abi, report.actual_abi = noted.requested_abi, noted.actual_abi
        report.abi_metadata, report.local_abi_metadata = noted.abi_metadata, noted.local_abi_metadata
        report.tiling, report.tiling_time_us = noted.tiling, noted.tiling_time_us
        report.workspace_size, report.block_dimension = noted.workspace_size, noted.block_dimension
        report.codegen, report.pypto = noted.codegen, noted.pypto
        report.__pydantic_extra__ = noted.model_extra

    def _first_cause(self) -> Cause | None:
        if self.causes:
            return min(self.causes, key=lambda cause: (cause.weight, self._is_not_first_gone(cause)))
        if unchecked := self.simulator.cause():
            return unchecked
        if self.skipped or isinstance(self._run, ExecRun):
            return None
        if wrong := self._report.checks.first_failure:
            message = describe_mismatch(wrong)
            return Cause(Weight.OWN_FAULT, wrong.pe, message, "precision_mismatch", "verification")
        if missing := self.counts.first_missing():
            message = f"PE {missing[0]} sent no check for loop {missing[1]}"
            return Cause(Weight.OWN_FAULT, missing[0], message, "missing_check", "verification")
        if not self.counts.elements_compared:
            message = "nothing was checked: every golden is masked, or check() accepts any values"
            return Cause(Weight.OWN_FAULT, None, message, "nothing_checked", "verification")
        return None

    def _is_not_first_gone(self, cause: Cause) -> bool:
        return cause.pe is None or cause.pe != self._first_gone

    def _set_verdict(self, cause: Cause | None) -> None:
        report = self._report
        if cause is None:
            report.stage, report.error_code, report.exit_code = "execution", "", ExitCode.OK
            report.stage_status = "not_applicable" if self.skipped else "passed"
            report.reason = self.skipped or ""
            if self.skipped:
                report.checks.expected, report.checks.grid = 0, []
                report.support_decisions["precision"] = Decision(result="not_applicable", reason=self.skipped)
            return
        fail_report(report, cause, "" if cause.pe is None else self._folder.tail(cause.pe))


def _parse_notes(keys: dict[str, object]) -> RunReport:
    """A report with only these notes. One of the wrong type is replaced by a warning."""
    allowed = {
        key: value
        for key, value in keys.items()
        if key in Notes.__optional_keys__ or not (key in RunReport.model_fields or hasattr(RunReport, key))
    }
    try:
        return RunReport.model_validate(allowed)
    except ValidationError as error:
        problem = error.errors()[0]
        key = problem["loc"][0]
        noted = _parse_notes({name: value for name, value in allowed.items() if name != key})
        noted.warnings.append(f"the note {key!r} is left out of the report: {problem['msg']}")
        return noted
