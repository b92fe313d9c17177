"""A supervisor's handle on its keeper process."""

import contextlib
import json
import os
import resource
import select
import signal
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from devval.contracts.errors import DevvalError
from devval.system import children
from devval.system.forked_module import ForkedModule
from devval.system.processes import StopTimer, is_stopped, thread_count
from devval.system.signals import signal_name

EXIT_SECONDS = 10
POLL_SECONDS = 0.1
_KEEPER = "devval.launcher.supervision.keeper"
# PYTHONOPTIMIZE would remove the asserts with which a case checks its outputs.
_VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "PYTHONOPTIMIZE": ""}


class KeeperClient:
    """`exits` collects each worker's pid and exit code as the keeper reports them.

    `fault` says what has become of a keeper that can no longer serve, such as "was killed by SIGKILL".
    """

    _early: ClassVar["KeeperClient | None"] = None

    @classmethod
    @contextlib.contextmanager
    def started_early(cls, *, forked: bool = False) -> Iterator[None]:
        """Start a keeper now, so that its imports overlap with the command's own.

        If `forked`, it is a copy of this process where that is safe, and need not repeat the imports so far.
        """
        early = cls._early = cls({}, forked=forked and _can_become_keeper())
        try:
            yield
        finally:
            cls._early = None
            early.close()

    @classmethod
    def obtain(cls, environment: Mapping[str, str], timeout: float | None) -> "KeeperClient":
        """Reuse the early keeper, unless the backend needs variables that must be set at process start."""
        early, cls._early = cls._early, None
        if early and environment:
            early.close()
        keeper = early if early and not environment else cls(environment)
        keeper._timer = StopTimer(keeper._process.pid, timeout)
        return keeper

    def __init__(self, environment: Mapping[str, str], *, forked: bool = False) -> None:
        self.exits: list[tuple[int, int]] = []
        self.fault: str | None = None
        self._has_forked = False
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._process: children.Child | ForkedModule
        variables, descriptor = {**environment, **_VARIABLES}, theirs.fileno()
        with theirs:
            if forked:
                self._process = ForkedModule(_KEEPER, str(descriptor), variables=variables, keep=descriptor)
            else:
                self._process = children.Child(
                    children.python_module(_KEEPER, str(descriptor)),
                    stdin=None,  # A worker under gdb reads the terminal.
                    env={**os.environ, **variables},
                    pass_fds=[descriptor],
                    own_session=True,
                )
        self._timer = StopTimer(self._process.pid, None)

    def fork(self, request: Mapping[str, Any], descriptors: Sequence[int]) -> int:
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self.socket, [json.dumps(request).encode()], descriptors)
        self._has_forked = True
        while not self.fault:
            select.select([self.socket], [], [], POLL_SECONDS)
            if "forked" in (reply := self._receive() or {}):
                if reply["forked"] is None:
                    raise DevvalError(f"could not be started: {reply['error']}", error_code="never_started")
                return int(reply["forked"])
        raise DevvalError(f"could not be started: the keeper {self.fault}", error_code="never_started")

    def send_signal(self, pid: int, number: int, *, group: bool) -> None:
        """The keeper sends it, since only the parent knows that `pid` has not been reused."""
        with contextlib.suppress(ConnectionError):
            self.socket.send(json.dumps({"signal": number, "pid": pid, "group": group}).encode())

    def collect(self) -> None:
        while not self.fault and self._receive():
            pass

    def require_running(self) -> None:
        """A run has timed out, so a keeper that is stopped gets no more time."""
        if not self.fault and is_stopped(self._process.pid):
            self.fault = "was stopped until the run timed out"

    def close(self) -> None:
        """Returns once every worker, and all that they started, is gone."""
        self.socket.close()
        for _ in range(int(EXIT_SECONDS / POLL_SECONDS) if self._has_forked else 0):
            self._process.send_signal(signal.SIGCONT)
            if self._process.ends_within(POLL_SECONDS):
                break
        if not self._process.ends_within(0):
            self._process.kill()

    def _receive(self) -> dict[str, Any] | None:
        """The keeper's next message, if there is one."""
        try:
            data = self.socket.recv(1 << 16, socket.MSG_DONTWAIT)
        except ConnectionError:
            data = b""
        except BlockingIOError:
            if self._timer.expired():
                self.fault = f"was stopped for {self._timer.seconds:g} s (--timeout)"
            return None
        if not data:
            status = self._process.wait() if self._process.ends_within(EXIT_SECONDS) else 0
            self.fault = f"was killed by {signal_name(-status)}" if status < 0 else "has exited"
            return None
        reply: dict[str, Any] = json.loads(data)
        if "exited" in reply:
            self.exits.append((reply["exited"], reply["code"]))
        return reply


def _can_become_keeper() -> bool:
    """A fork needs a single thread, and is too late for `_VARIABLES` if Python or NumPy has read others."""
    return thread_count(os.getpid()) == 1 and not sys.flags.optimize and "numpy" not in sys.modules
