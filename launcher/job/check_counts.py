"""Rank 0's count of one run's checks: a byte for each PE and loop, and a capped list of failures."""

from devval.contracts.plan import CaseRun
from devval.contracts.report import FAILED, MISSING, PASSED, Checks, Precision
from devval.contracts.verdicts import FailedCheck, TensorVerdict
from devval.contracts.wire import Check

MAX_FAILURES = 100

_PASSED, _FAILED, _MISSING = map(ord, (PASSED, FAILED, MISSING))


class CheckCounts:
    """`interleaved` is the run, if it has several graphs."""

    def __init__(self, n_pes: int, loops: int, interleaved: CaseRun | None = None) -> None:
        self._interleaved = interleaved
        self.expected = n_pes * loops
        self.received = 0
        self.failed = 0
        self.elements_compared = 0
        self._grid = [bytearray([_MISSING]) * loops for _ in range(n_pes)]
        self._failures: list[FailedCheck] = []
        self._first_failed: Check | None = None
        # By PE and graph.
        self.last_verdicts: dict[tuple[int, int], list[TensorVerdict]] = {}

    def add(self, check: Check) -> None:
        """A check that comes twice counts once, and a failure is never overwritten."""
        row = self._grid[check.pe]
        if check.loop >= len(row) or row[check.loop] == _FAILED:
            return
        self.received += row[check.loop] == _MISSING
        self.elements_compared += sum(verdict.element_count for verdict in check.outputs)
        run = self._interleaved
        self.last_verdicts[check.pe, run.graph_of(check.loop) if run else 0] = check.outputs
        if check.failure is None and all(verdict.passed for verdict in check.outputs):
            row[check.loop] = _PASSED
            return
        first_of_its_pe = _FAILED not in row
        row[check.loop] = _FAILED
        self.failed += 1
        if first_of_its_pe or len(self._failures) < MAX_FAILURES:
            self._failures.append(check.failure or FailedCheck(pe=check.pe, loop=check.loop))
            self._failures[-1].graph = run.graph_name(check.loop) if run else None
        first = self._first_failed
        if first is None or (check.loop, check.pe) < (first.loop, first.pe):
            self._first_failed = check

    def first_missing(self) -> tuple[int, int] | None:
        """The PE and loop of a check that never came."""
        return next(((pe, row.index(_MISSING)) for pe, row in enumerate(self._grid) if _MISSING in row), None)

    def checks(self) -> Checks:
        failures = sorted(self._failures, key=lambda failure: (failure.loop, failure.pe))
        run = self._interleaved
        return Checks(
            expected=self.expected,
            received=self.received,
            failed=self.failed,
            first_failure=failures[0] if failures else None,
            failures=failures,
            grid=[row.decode() for row in self._grid],
            graphs=[graph.name for graph in run.graphs] if run else None,
            graph_of_loop=list(map(run.graph_of, range(run.executions))) if run else None,
        )

    def precision(self) -> Precision:
        outputs = self._first_failed.outputs if self._first_failed else self.last_verdicts.get((0, 0), [])
        unchecked = (
            sum(verdict.unchecked_count for verdict in verdicts) for verdicts in self.last_verdicts.values()
        )
        return Precision(
            passed=self.received == self.expected and not self.failed and self.elements_compared > 0,
            tensor_count=len(outputs),
            element_count=sum(verdict.element_count for verdict in outputs),
            unchecked_count=max(unchecked, default=0),
            mismatch_count=sum(verdict.mismatch_count for verdict in outputs),
            tolerated_count=sum(verdict.tolerated_count for verdict in outputs),
            nan_mismatch_count=sum(verdict.nan_mismatch_count for verdict in outputs),
            inf_mismatch_count=sum(verdict.inf_mismatch_count for verdict in outputs),
            max_abs_error=max((verdict.max_abs_error for verdict in outputs), default=0.0),
            max_rel_error=max((verdict.max_rel_error for verdict in outputs), default=0.0),
            first_mismatch=next(
                (verdict.first_mismatch for verdict in outputs if verdict.first_mismatch), None
            ),
            outputs=outputs,
        )
