"""The result of one check."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from devval.contracts.errors import DevvalError

PROBE_SECONDS = 60


@dataclass(frozen=True)
class Diagnosis:
    """`failed` stops runs on the chosen backend; a `warning` costs only the feature that it names."""

    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    remedy: str = ""


class Fault(Exception):
    """What is wrong, and what to do about it."""

    def __init__(self, detail: str, remedy: str) -> None:
        super().__init__(detail)
        self.remedy = remedy


def examine(name: str, check: Callable[[], str], *, needed: bool) -> Diagnosis:
    """`check` says what it found, or raises. devval's own errors give their remedy after a semicolon."""
    try:
        return Diagnosis(name, "ok", check())
    except Fault as fault:
        detail, remedy = str(fault), fault.remedy
    except DevvalError as error:
        detail, _, remedy = str(error).partition("; ")
    return Diagnosis(name, "failed" if needed else "warning", detail, remedy)


def probe(command: Sequence[str], variables: Mapping[str, str] | None = None) -> tuple[int, str]:
    """Run something that may crash or hang. Gives its status and all that it printed."""
    try:
        process = subprocess.Popen(
            command,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        return 127, f"cannot start {command[0]}: {error.strerror}"
    try:
        output = process.communicate(timeout=PROBE_SECONDS)[0]
    except subprocess.TimeoutExpired:
        return 124, f"no answer in {PROBE_SECONDS} s"
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return process.returncode, output.strip()
