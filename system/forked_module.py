"""Running a module in a fork of this process, which spares it the imports that have been made so far."""

import gc
import os
import signal
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from devval.system import lifetime
from devval.system.children import KILL_SECONDS

_POLL_SECONDS = 0.002


class ForkedModule:
    """Like a `Child` that runs `python_module` in a session of its own. Only one thread may be running.

    The child calls the module's `main`. Of our descriptors it has the standard streams and `keep`. It gets
    SIGCONT when we end.
    """

    def __init__(self, name: str, *arguments: str, variables: Mapping[str, str], keep: int) -> None:
        self._status: int | None = None
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        # A collection would copy every shared page, and in the child it might close a descriptor again.
        gc.freeze()
        # Our handlers must not take a signal that is meant for the child.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self.pid = lifetime.fork(on_parent_death=signal.SIGCONT)
            if self.pid == 0:
                _drop_signal_handlers()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        if self.pid == 0:
            _become_module(name, arguments, variables, keep)

    def wait(self) -> int:
        """The exit status, negative for a signal."""
        while self._status is None:
            self.ends_within(1)
        return self._status

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._has_ended():
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def send_signal(self, number: int) -> None:
        if not self._has_ended():
            lifetime.send_signal(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self.ends_within(KILL_SECONDS)

    def _has_ended(self) -> bool:
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG)
                self._status = os.waitstatus_to_exitcode(status) if pid else None
            except ChildProcessError:  # SIGCHLD is ignored, so the kernel has discarded the status.
                self._status = 0
        return self._status is not None


def _drop_signal_handlers() -> None:
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)


def _become_module(name: str, arguments: Sequence[str], variables: Mapping[str, str], keep: int) -> NoReturn:
    try:
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor > 2 and descriptor != keep:
                with suppress(OSError):  # One of them was the listing's own.
                    os.close(descriptor)
        if not sys.flags.safe_path:
            del sys.path[0]
        lifetime.set_process_name(Path(sys.executable).name)
        os.environ.update(variables)
        sys.argv = [name, *arguments]
        import_module(name).main()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
