"""Runs rank 0's commands on this host's workers, and reports what becomes of them."""

import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from devval.contracts.errors import DevvalError
from devval.contracts.wire import (
    Command,
    Exited,
    Failed,
    GatherAddress,
    HostStanding,
    Idle,
    Probe,
    Retire,
    Signal,
    Stage,
    Start,
    Started,
    Upward,
)
from devval.launcher.supervision.child import Child
from devval.launcher.supervision.keeper import process_status
from devval.launcher.supervision.keeper_client import KeeperClient

Ship = Callable[[int, int, Path], None]


class Supervisor:
    """No user code runs in a supervisor's process, so it outlives whatever that code does."""

    def __init__(self, environment: Mapping[str, str], preload: Sequence[str]) -> None:
        self._keeper = KeeperClient.obtain(environment)
        self._preload = preload
        self._children: dict[tuple[int, int], Child] = {}

    def descriptors(self) -> list[int]:
        """Those to wait on before `news`."""
        pipes = [descriptor for child in self._children.values() for descriptor in child.open_pipes]
        return pipes + [self._keeper.socket.fileno()] * self._keeper.alive

    def obey(self, command: Command, gather: GatherAddress) -> Iterator[Upward]:
        child = self._children.get((command.crew, command.pe))
        match command:
            case Start():
                yield from self._start(command, child, gather)
            case Retire() if child:
                child.retire()
            case Signal() if child:
                self._keeper.signal(child.pid, command.number, group=True)
            case Probe() if child:
                loop, stage = child.position.read()
                stopped = process_status(child.pid)[:1] in (["T"], ["t"])
                yield HostStanding(
                    serial=child.seat.serial, pe=command.pe, loop=loop, stage=stage, stopped=stopped
                )
                if not command.quiet:
                    self._keeper.signal(child.pid, signal.SIGUSR1, group=False)
                    self._keeper.signal(child.pid, signal.SIGUSR2, group=True)

    def news(self, ready: set[int], ship: Ship | None = None) -> Iterator[Upward]:
        """What the workers have written, and who has exited. `ship` sends a folder to rank 0."""
        self._keeper.collect()
        codes, self._keeper.exits = dict(self._keeper.exits), []
        for key, child in list(self._children.items()):
            # The kernel kills the workers of a keeper that dies.
            code = codes.get(child.pid, None if self._keeper.alive else -signal.SIGKILL)
            if code is not None or ready & child.open_pipes:
                for message in child.read():
                    if isinstance(message, Idle):
                        _send_files(child, ship)
                    yield message
            if code is not None:
                _send_files(child, ship)
                loop, stage = child.position.read()
                del self._children[key]
                child.close()
                yield Exited(serial=child.seat.serial, pe=child.seat.pe, code=code, loop=loop, stage=stage)

    def close(self) -> None:
        self._keeper.close()
        while self._children:
            _, child = self._children.popitem()
            _send_files(child, None)
            child.close()

    def _start(self, command: Start, child: Child | None, gather: GatherAddress) -> Iterator[Upward]:
        seat = command.seat
        try:
            if command.ship_files:
                seat = seat.model_copy(update={"folder": Path(tempfile.mkdtemp(prefix="devval-"))})
            child = child or Child(self._keeper, seat, gather, self._preload)
        except (DevvalError, OSError) as error:
            yield Failed(serial=seat.serial, pe=seat.pe, message=str(error), error_code="never_started")
            yield Exited(serial=seat.serial, pe=seat.pe, code=1, loop=-1, stage=Stage.STARTING)
            return
        self._children[command.crew, command.pe] = child
        child.ships_files = command.ship_files
        child.assign(seat)
        yield Started(serial=seat.serial, pe=seat.pe, pid=child.pid, host=socket.gethostname())


def _send_files(child: Child, ship: Ship | None) -> None:
    if child.ships_files:
        child.ships_files = False
        try:
            if ship:
                ship(child.seat.serial, child.seat.pe, child.seat.folder)
        finally:
            shutil.rmtree(child.seat.folder, ignore_errors=True)
