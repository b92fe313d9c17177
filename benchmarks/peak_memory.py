"""What a command and all of its processes take, for the benchmarks that report memory."""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

MEBI = 1 << 20
_OWN_FIELDS = ("Pss_Anon:", "Pss_File:", "VmPTE:")


class Usage(NamedTuple):
    peak_bytes: int
    cpu_seconds: float


def measure(command: Sequence[str | Path], folder: str) -> Usage:
    """The memory is that of the descendants: their page tables, and their pages, each counted once."""
    peak, cpu_before = 0, _children_cpu_seconds()
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            started = time.thread_time()
            with suppress(psutil.Error):
                peak = max(peak, _bytes_of(job.children(recursive=True)))
            # A look at hundreds of processes is slow, and must not take much of a processor from them.
            time.sleep(max(0.02, 5 * (time.thread_time() - started)))
    if job.returncode:
        sys.exit(f"{command} ended with {job.returncode}")
    return Usage(peak, _children_cpu_seconds() - cpu_before)


def _bytes_of(processes: Sequence[psutil.Process]) -> int:
    """Shared memory is counted by its files. Its share for each process would jump as the others unmap it."""
    own, shared = 0, {}
    for process in processes:
        folder = Path(f"/proc/{process.pid}")
        with suppress(OSError):
            lines = ((folder / "status").read_text() + (folder / "smaps_rollup").read_text()).splitlines()
            own += sum(int(line.split()[1]) << 10 for line in lines if line.startswith(_OWN_FIELDS))
            for link in (folder / "fd").iterdir():
                if str(link.readlink()).startswith("/memfd:"):
                    status = link.stat()
                    shared[status.st_ino] = status.st_blocks * 512
    return own + sum(shared.values())


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
