"""What a worker tells rank 0 during one run."""

import shutil
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from devval.contracts.findings import Finding
from devval.contracts.notes import Notes
from devval.contracts.plan import Assignment
from devval.contracts.tasks import Profiled
from devval.contracts.verdicts import FailedCheck, TensorVerdict
from devval.contracts.wire import (
    Activity,
    Building,
    Check,
    Flushed,
    Found,
    Measured,
    Note,
    Started,
    origin_of,
)
from devval.rank_runtime.gather.link import Link
from devval.rank_runtime.gather.progress import Progress

SAMPLES_PER_MESSAGE = 10_000


class Reporter:
    def __init__(self, assignment: Assignment, link: Link, progress: Progress) -> None:
        self._link = link
        self._progress = progress
        self._origin = origin_of(assignment)
        self._assignment = assignment
        self._builds = 0
        self._loop = -1

    def enter(self, activity: Activity, loop: int | None = None) -> None:
        """Record what this PE is doing, so that a hang or a crash can be reported with it."""
        self._loop = self._loop if loop is None else loop
        self._progress.write(self._loop, activity)

    @contextmanager
    def building(self) -> Iterator[None]:
        self._builds += 1
        self._link.send(Building(active=True, **self._origin))
        try:
            yield
        finally:
            self._builds -= 1
            self._link.send(Building(active=self._builds > 0, **self._origin))

    def started(self, pid: int) -> None:
        """From now on the report gives this process as the PE's."""
        self._link.send(Started(pid=pid, host=socket.gethostname(), **self._origin))

    def note(self, keys: Notes) -> None:
        self._link.send(Note(keys=dict(keys), **self._origin))

    def check(self, loop: int, outputs: list[TensorVerdict], failure: FailedCheck | None) -> None:
        self._link.send(Check(loop=loop, outputs=outputs, failure=failure, **self._origin))

    def found(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._link.send(Found(id=f"{finding.kind} {finding.message}", finding=finding, **self._origin))

    def samples(self, wall_ms: Sequence[float]) -> None:
        for start in range(0, len(wall_ms), SAMPLES_PER_MESSAGE):
            self._link.send(
                Measured(wall_ms=list(wall_ms[start : start + SAMPLES_PER_MESSAGE]), **self._origin)
            )

    @contextmanager
    def profile_folder(self) -> Iterator[Path]:
        """A folder for this PE's profiler output. Its files are sent to rank 0 at the end."""
        serial, pe = self._assignment.serial, self._assignment.pe
        folder = self._assignment.folder / f".collect-pe{pe}"
        folder.mkdir(mode=0o750)
        yield folder
        self._link.send_folder(serial, pe, folder, f"profile/pe{pe}")
        shutil.rmtree(folder, ignore_errors=True)

    def profiled(self, result: Profiled) -> None:
        self._link.send(Measured(profiled=result, **self._origin))

    def flush(self, skipped: str | None = None) -> None:
        self._link.send(Flushed(skipped=skipped, **self._origin))
