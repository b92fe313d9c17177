"""Rank 0's event loop: it packs runs onto what is free, and sees each through."""

import contextlib
import secrets
import signal
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, islice

from devval.contracts.errors import DevvalError
from devval.contracts.plan import CaseRun, ProgramRun, Seat
from devval.contracts.report import Rank
from devval.contracts.wire import FromPe, Output, Signal, Start, Started
from devval.launcher.cells import Cell
from devval.launcher.job import Job
from devval.launcher.joining.hosts import free_ip_port
from devval.launcher.supervision.fleet import Fleet, PeError
from devval.launcher.supervision.ledger import cause_of
from devval.launcher.supervision.placement import Place, Placement, started_pes
from devval.launcher.supervision.run_folder import RunFolder
from devval.launcher.supervision.watch import Phase, Watch
from devval.launcher.target import Target

TICK_SECONDS = 0.05
LOOK_AHEAD = 32
LONG_BUILD_SECONDS = 8.0


@dataclass
class Active:
    cell: Cell
    run: CaseRun | ProgramRun
    crew: int
    place: Place
    folder: RunFolder
    watch: Watch
    started: float = field(default_factory=time.monotonic)


class Scheduler:
    def __init__(self, job: Job, target: Target, fleet: Fleet) -> None:
        options = job.options
        self._job = job
        self._fleet = fleet
        self._placement = Placement(target, options, fleet)
        one_at_a_time = fleet.members or options.ipport or options.gdb is not None
        self._most_at_once = 1 if one_at_a_time else options.jobs
        self._serials = count()
        self._waiting: deque[Cell] = deque()
        self._active: dict[int, Active] = {}
        self._said_waiting = self._said_building = False

    def run(self, cells: Iterable[Cell]) -> None:
        """Returns when each cell has its verdict. Raises where the job as a whole cannot go on."""
        self._waiting += cells
        while self._waiting or self._active:
            stop = self._reason_to_stop()
            if stop and not self._active:
                raise stop
            if not stop:
                self._start_what_fits()
            self._listen()
            for serial, active in list(self._active.items()):
                self._advance(serial, active, stop)
            self._job.tick([(active.cell, active.watch.ledger) for active in self._active.values()])

    def _reason_to_stop(self) -> DevvalError | None:
        if self._job.options.gdb is not None and self._job.signals.take(signal.SIGINT):
            for active in self._active.values():  # Ctrl-C is the debugger's
                self._fleet.send(Signal(crew=active.crew, pe=self._job.options.gdb, number=signal.SIGINT))
        lost = (PeError(pe, reason) for pe, reason in self._fleet.lost.items())
        return self._job.signals.interruption() or next(lost, None)

    def _start_what_fits(self) -> None:
        for cell in list(islice(self._waiting, LOOK_AHEAD)):
            assert cell.run is not None
            if len(self._active) == self._most_at_once:
                return
            try:
                if place := self._placement.take(cell.run):
                    self._start(cell, place)
                elif not self._active and not self._said_waiting:
                    self._said_waiting = True
                    self._job.terminal.note(self._placement.describe_wait(cell.run))
            except DevvalError as error:
                self._waiting.remove(cell)
                self._job.fail_cell(cell, error)

    def _start(self, cell: Cell, place: Place, crew: int | None = None) -> None:
        run, report, serial = cell.run, cell.report, next(self._serials)
        assert run is not None
        pes = started_pes(run)
        try:
            folder = RunFolder(self._job.folders.create(cell), pes)
        except OSError as error:
            self._placement.release(place)
            raise DevvalError(
                f"cannot create the run's folder: {error}", error_code="output_write"
            ) from error
        self._waiting.remove(cell)
        self._said_waiting = False
        report.ranks = [Rank(pe=pe, device=place.devices[pe], log=str(folder.log_path(pe))) for pe in pes]
        report.time_sliced = place.shared
        crew = serial if crew is None else crew
        watch = Watch(run, report, folder, crew, self._fleet)
        self._active[serial] = Active(cell, run, crew, place, folder, watch)
        seat = Seat(
            run=run,
            serial=serial,
            token=secrets.token_hex(12),
            pe=0,
            device=0,
            ip_port=self._job.options.ipport or free_ip_port(self._fleet.host),
            folder=folder.path,
            output_dir=self._job.folders.root,
            shares_device=place.shared,
            isolated=self._placement.isolates(run),
        )
        for pe in pes:
            own = seat.model_copy(update={"pe": pe, "device": place.devices[pe]})
            self._fleet.send(Start(crew=crew, pe=pe, seat=own, ship_files=self._fleet.is_elsewhere(pe)))

    def _listen(self) -> None:
        for received in self._fleet.poll(TICK_SECONDS):
            message = received.message
            if isinstance(message, FromPe) and (active := self._active.get(message.serial)):
                active.watch.hear(message, received.payload)
                if isinstance(message, Output) and isinstance(active.run, ProgramRun):
                    self._job.echo.stream(message.pe, message.text)
                elif isinstance(message, Started):
                    self._job.save_soon()

    def _advance(self, serial: int, active: Active, stop: DevvalError | None) -> None:
        watch = active.watch
        for pe, reason in self._fleet.lost.items():
            watch.lose(pe, reason)
        if stop and cause_of(stop) not in watch.ledger.causes:
            watch.fail(cause_of(stop))
        watch.advance()
        if watch.building_seconds() > LONG_BUILD_SECONDS and not self._said_building:
            self._said_building = True
            self._job.terminal.note("still compiling or exporting; builds are cached for later runs")
        if watch.phase is Phase.IDLE:
            if successor := self._successor(active):
                for rank in active.cell.report.ranks:
                    rank.exit_code = 0
                self._conclude(serial, active)
                self._start(successor, active.place, active.crew)
            else:
                watch.retire()
        elif watch.phase is Phase.OVER:
            self._placement.release(active.place)
            self._conclude(serial, active)
            if watch.cut_short:
                self._drop_siblings(active)

    def _successor(self, active: Active) -> Cell | None:
        """A run that these workers may take over: of the same case and size, after one that was clean."""
        ledger, cores = active.watch.ledger, self._placement.cores_for
        if not active.watch.reusable or ledger.causes or ledger.tally.failed:
            return None
        for cell in islice(self._waiting, LOOK_AHEAD):
            same_size = cell.run and (cell.run.n_pes, cores(cell.run)) == (
                active.run.n_pes,
                active.place.cores,
            )
            if same_size and cell.report.case_dir == active.cell.report.case_dir:
                return cell
        return None

    def _conclude(self, serial: int, active: Active) -> None:
        del self._active[serial]
        report = active.cell.report
        active.watch.ledger.conclude()
        report.seconds = round(time.monotonic() - active.started, 4)
        with contextlib.suppress(OSError):
            report.artifact = report.artifact_paths = active.folder.names()
        self._job.echo.flush()
        self._job.finish_cell(active.cell)
        if isinstance(active.run, CaseRun):
            self._job.echo.tails(report, active.folder)

    def _drop_siblings(self, ended: Active) -> None:
        """Whoever kills a rank means the job, and a variant that hangs would hang again for each shape."""
        report = ended.cell.report
        reason = f"not run to its end, since {report.label} hung or was killed"

        def is_sibling(cell: Cell) -> bool:
            return (cell.report.case_dir, cell.report.variant) == (report.case_dir, report.variant)

        for cell in list(filter(is_sibling, self._waiting)):
            self._waiting.remove(cell)
            self._job.skip_cell(cell, reason)
        for active in self._active.values():
            if is_sibling(active.cell):
                active.watch.fail(cause_of(DevvalError(reason, error_code="interrupted")))
