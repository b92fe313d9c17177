"""Leaving no process behind: children that die with their parent, and a parent that adopts orphans."""

import ctypes
import os
import signal
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from typing import NoReturn

from devval.system.processes import children_of, descendants_of, is_stopped

_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_SET_CHILD_SUBREAPER = 1, 15, 36
_LOOK_WITHOUT_REAPING = os.WEXITED | os.WNOHANG | os.WNOWAIT
# Looked up now, since the loader takes a lock that a child may inherit locked from another thread.
_prctl = ctypes.CDLL(None).prctl


def signal_on_parent_death(number: int) -> None:
    """Have the kernel send us this signal when the thread that started this process ends."""
    _prctl(_PR_SET_PDEATHSIG, int(number), 0, 0, 0)


def set_process_name(name: str) -> None:
    """The name by which `top` lists this process, and `pkill` finds it."""
    _prctl(_PR_SET_NAME, os.fsencode(name), 0, 0, 0)


def die_with_parent() -> Callable[[], None]:
    """Call this before a fork, and the function that it returns in the child."""
    parent = os.getpid()

    def in_child() -> None:
        signal_on_parent_death(signal.SIGKILL)
        if os.getppid() != parent:  # It died before the request was made.
            os._exit(1)

    return in_child


def fork(on_parent_death: int = signal.SIGKILL, *, own_session: bool = True) -> int:
    """As `os.fork`, but the child gets this signal when the calling thread ends."""
    parent = os.getpid()
    if (pid := os.fork()) == 0:
        if own_session:
            os.setsid()
        signal_on_parent_death(on_parent_death)
        if os.getppid() != parent:  # It died before the request was made.
            signal.raise_signal(on_parent_death)
    return pid


def wait_for(pid: int) -> int:
    """Reap a child from `fork`. Its exit status is negative for a signal."""
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def exit_now(code: int, *, c_handlers: bool) -> NoReturn:
    """Skip Python's shutdown. With `c_handlers`, the exit handlers of C libraries still run."""
    if c_handlers:
        ctypes.PyDLL(None).exit(int(code))
    os._exit(code)


def send_signal(pid: int, number: int, *, group: bool = False) -> None:
    """Signal a child, or the process group that it leads. It is no error if that has ended."""
    with suppress(OSError):
        (os.killpg if group else os.kill)(pid, number)


def resume_with_descendants(child: int) -> None:
    """Continue any of them that is stopped."""
    for pid in (child, *descendants_of(child)):
        if is_stopped(pid):
            send_signal(pid, signal.SIGCONT)


def adopt_orphans() -> None:
    """From now on a descendant whose parent ends becomes our child, even one in another session."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap(leaders: Container[int]) -> Iterator[tuple[int, int]]:
    """Reap all children that have ended. For those in `leaders`, kill the group and give pid and status."""
    with suppress(ChildProcessError):
        while ended := os.waitid(os.P_ALL, 0, _LOOK_WITHOUT_REAPING):
            if (pid := ended.si_pid) in leaders:
                # Kill before reaping: until then, no other process group can have this number.
                send_signal(pid, signal.SIGKILL, group=True)
                yield pid, wait_for(pid)
            else:
                os.waitpid(pid, 0)


def reap_until(pid: int) -> int:
    """Reap children as they end, until this one has. Returns its status, negative for a signal."""
    while (ended := os.wait())[0] != pid:
        continue
    return os.waitstatus_to_exitcode(ended[1])


def has_live_children() -> bool:
    """Reaps those that have ended."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            continue
        return True
    return False


def kill_descendants() -> None:
    """Kill and reap children until none is left. After `adopt_orphans`, that reaches every descendant."""
    with suppress(ChildProcessError):
        while True:
            os.waitid(os.P_ALL, 0, _LOOK_WITHOUT_REAPING)  # Raises once there is no child.
            for pid in children_of(os.getpid()):
                send_signal(pid, signal.SIGKILL)
            os.wait()
