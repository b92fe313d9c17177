"""Runs rank 0's commands on this host's workers, and reports what becomes of them."""

import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from devval.contracts.errors import DevvalError
from devval.contracts.wire import (
    Activity,
    Command,
    Exited,
    Failed,
    GatherAddress,
    HostStatus,
    Idle,
    Probe,
    Retire,
    SendSignal,
    Start,
    Started,
    Upward,
    origin_of,
)
from devval.launcher.planning.target import Target
from devval.launcher.supervision.keeper_client import KeeperClient
from devval.launcher.supervision.worker_handle import WorkerHandle

SendFolder = Callable[[int, int, Path], None]


class Supervisor:
    """No user code runs in a supervisor's process, so it survives any crash or hang of that code."""

    def __init__(self, target: Target, timeout: float | None) -> None:
        self._keeper = KeeperClient.obtain(target.environment, timeout)
        self._preload = target.worker_modules
        self._workers: dict[tuple[int, int], WorkerHandle] = {}

    @property
    def keeper_fault(self) -> str | None:
        """Once there is one, no worker can be started or signalled, and none is reported as exited."""
        return self._keeper.fault

    def descriptors(self) -> list[int]:
        """When one of these is readable, `collect` has something to report."""
        pipes = [descriptor for worker in self._workers.values() for descriptor in worker.open_pipes]
        return pipes + [self._keeper.socket.fileno()] * (not self.keeper_fault)

    def execute(self, command: Command, gather: GatherAddress) -> Iterator[Upward]:
        worker = self._workers.get((command.pool, command.pe))
        if isinstance(command, Probe) and not command.quiet:
            self._keeper.require_running()
        match command:
            case _ if self.keeper_fault:
                pass
            case Start():
                yield from self._start(command, worker, gather)
            case Retire() if worker:
                worker.retire()
            case SendSignal() if worker:
                self._keeper.send_signal(worker.pid, command.number, group=True)
            case Probe() if worker:
                loop, activity = worker.progress.read()
                yield HostStatus(loop=loop, activity=activity, stopped=worker.is_stopped(), **worker.origin)
                if not command.quiet:  # SIGUSR1 prints Python's stack; SIGUSR2 asks the simulator's state.
                    self._keeper.send_signal(worker.pid, signal.SIGUSR1, group=False)
                    self._keeper.send_signal(worker.pid, signal.SIGUSR2, group=True)

    def collect(self, ready: set[object], ship: SendFolder | None = None) -> Iterator[Upward]:
        """What the workers have written, and who has exited. `ship` sends a folder to rank 0."""
        self._keeper.collect()
        codes, self._keeper.exits = dict(self._keeper.exits), []
        for key, worker in list(self._workers.items()):
            code = codes.get(worker.pid)
            if code is not None or ready & worker.open_pipes:
                for message in worker.read():
                    if isinstance(message, Idle):
                        _send_files(worker, ship)
                        yield worker.simulator_use()
                    yield message
            if code is not None:
                _send_files(worker, ship)
                yield worker.simulator_use()
                loop, activity = worker.progress.read()
                del self._workers[key]
                worker.close()
                yield Exited(code=code, loop=loop, activity=activity, **worker.origin)

    def close(self) -> None:
        self._keeper.close()
        while self._workers:
            _, worker = self._workers.popitem()
            _send_files(worker, None)
            worker.close()

    def _start(self, command: Start, worker: WorkerHandle | None, gather: GatherAddress) -> Iterator[Upward]:
        assignment, origin = command.assignment, origin_of(command.assignment)
        try:
            if command.ship_files:
                local_folder = Path(tempfile.mkdtemp(prefix="devval-"))
                assignment = assignment.model_copy(update={"folder": local_folder})
            worker = worker or WorkerHandle(self._keeper, assignment, gather, self._preload)
        except (DevvalError, OSError) as error:
            if not self.keeper_fault:
                yield Failed(message=str(error), error_code="never_started", **origin)
                yield Exited(code=1, loop=-1, activity=Activity.STARTING, **origin)
            return
        self._workers[command.pool, command.pe] = worker
        worker.ships_files = command.ship_files
        worker.assign(assignment)
        yield Started(pid=worker.pid, host=socket.gethostname(), **origin)


def _send_files(worker: WorkerHandle, ship: SendFolder | None) -> None:
    if worker.ships_files:
        worker.ships_files = False
        try:
            if ship:
                ship(worker.assignment.serial, worker.assignment.pe, worker.assignment.folder)
        finally:
            shutil.rmtree(worker.assignment.folder, ignore_errors=True)
