"""How much memory a running job's processes use."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

POLL_SECONDS = 0.1


def watch_peak_megabytes(process):
    """Wait for `process`. Gives the highest peak among its Python processes, which leaves out compilers."""
    python, peak = str(Path(sys.executable).resolve()), 0
    while process.poll() is None:
        for member in _family(process.pid):
            with suppress(psutil.Error, OSError, IndexError):
                if member.exe() == python:
                    status = Path(f"/proc/{member.pid}/status").read_text()
                    peak = max(peak, int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)
        time.sleep(POLL_SECONDS)
    return peak


def _family(pid):
    try:
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []
