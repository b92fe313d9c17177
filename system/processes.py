"""What the kernel tells us about another process."""

import os
import socket
import struct
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_UCRED = struct.Struct("iII")
# Indexes into the result of `_stat`.
_CPU_TIMES, _THREADS, _START_TIME = slice(11, 15), 17, 19
# How long a process may stay stopped when the user gives no timeout.
DEFAULT_STOP_SECONDS = 120.0


class Credentials(NamedTuple):
    pid: int
    uid: int
    gid: int


def peer_credentials(link: socket.socket) -> Credentials:
    """Those of the process at the other end of a Unix socket."""
    return Credentials(*_UCRED.unpack(link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _UCRED.size)))


def is_alive(pid: int) -> bool:
    """A zombie, which has ended but is not yet reaped, is not alive."""
    return _stat(pid)[:1] not in ([], [b"Z"])


def thread_count(pid: int) -> int:
    """0 if it cannot be seen."""
    return int(fields[_THREADS]) if (fields := _stat(pid)) else 0


def is_stopped(pid: int) -> bool:
    """By a signal or by a debugger."""
    return _stat(pid)[:1] in ([b"T"], [b"t"])


class StopTimer:
    """Measures how long a process has been stopped by a signal. One that a debugger holds does not count.

    Neither does time in which we were stopped too, as when a scheduler suspends the whole job, or a stop
    that is `excused`.
    """

    _SHORTEST_STEP, _LONGEST_STEP = 0.05, 0.5

    def __init__(self, pid: int, seconds: float | None, excused: Callable[[], bool] = lambda: False) -> None:
        self.seconds = seconds or DEFAULT_STOP_SECONDS
        self._pid = pid
        self._excused = excused
        self._stopped_for = 0.0
        self._last_look = time.monotonic()

    def expired(self) -> bool:
        """Call this several times a second."""
        if (step := time.monotonic() - self._last_look) < self._SHORTEST_STEP:
            return False
        self._last_look += step
        stopped = _stat(self._pid)[:1] == [b"T"] and not self._excused()
        self._stopped_for = self._stopped_for + min(step, self._LONGEST_STEP) if stopped else 0.0
        return self._stopped_for > self.seconds


def parent_of(pid: int) -> int:
    """0 if the process is gone."""
    return int(fields[1]) if (fields := _stat(pid)) else 0


def ancestors_of(pid: int) -> list[int]:
    """Its parent, then that one's parent, and so on."""
    chain = []
    while pid := parent_of(pid):
        chain.append(pid)
    return chain


def start_time(pid: int) -> int | None:
    """It tells a process from a later one with the same pid. `None` if the process has ended."""
    fields = _stat(pid)
    # A process whose first thread has ended looks like a zombie, but still counts other threads.
    has_ended = not fields or (fields[0] in (b"Z", b"X") and int(fields[_THREADS]) <= 1)
    return None if has_ended else int(fields[_START_TIME])


def cpu_ticks(pid: int) -> int:
    """Its own, and those of the children that it has waited for."""
    return sum(map(int, _stat(pid)[_CPU_TIMES]))


def waits_for_relatives(pid: int) -> bool:
    """Whether each thread sleeps until a child ends, or until input comes on a pipe other than ours.

    False if the kernel does not say where a thread sleeps.
    """
    try:
        threads = [entry.name for entry in os.scandir(f"/proc/{pid}/task")]
        has_our_input = Path(f"/proc/{pid}/fd/0").samefile("/proc/self/fd/0")
    except OSError:
        return False
    may_read_our_pipe = has_our_input and Path("/proc/self/fd/0").is_fifo()
    places = (b"do_wait", b"sigsuspend") + (b"pipe_read",) * (not may_read_our_pipe)
    return all(any(place in _read(pid, f"task/{each}/wchan") for place in places) for each in threads)


def children_of(parent: int) -> list[int]:
    return [pid for pid in all_pids() if _stat(pid)[1:2] == [b"%d" % parent]]


def descendants_of(ancestor: int) -> list[int]:
    """Those that are alive."""
    children: dict[int, list[int]] = {}
    for pid in all_pids():
        if (fields := _stat(pid)) and fields[0] != b"Z":
            children.setdefault(int(fields[1]), []).append(pid)
    found = children.pop(ancestor, [])
    for pid in found:
        found += children.pop(pid, [])
    return found


def command_name(pid: int) -> str:
    return _read(pid, "comm").decode(errors="replace").strip() or f"process {pid}"


def command_line(pid: int) -> list[str]:
    return [os.fsdecode(word) for word in _read(pid, "cmdline").split(b"\0")[:-1]]


def shared_mappings(pid: int) -> list[Path]:
    """The files that it has mapped to share their memory."""
    rows = (line.split(maxsplit=5) for line in _read(pid, "maps").splitlines())
    return [Path(os.fsdecode(row[5])) for row in rows if len(row) == 6 and row[1].endswith(b"s")]


def has_mapped(pid: int, file_name: str) -> bool:
    """Whether the process has loaded a library of this name. False if we may not look."""
    return b"/" + os.fsencode(file_name) in _read(pid, "maps")


def has_variable(pid: int, name: str) -> bool:
    """Whether the process was started with this environment variable."""
    return f"\0{name}=".encode() in b"\0" + _read(pid, "environ")


def variable_of(pid: int, name: str) -> str:
    """The value with which the process was started; empty if it had none."""
    _, _, rest = (b"\0" + _read(pid, "environ")).partition(f"\0{name}=".encode())
    return os.fsdecode(rest.partition(b"\0")[0])


def all_pids() -> list[int]:
    return [int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()]


def _read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def _stat(pid: int) -> list[bytes]:
    """The fields of /proc/PID/stat after the name: state, parent and so on. Empty if the process is gone."""
    return _read(pid, "stat").rpartition(b")")[2].split()
