"""Peak memory of rank 0 and of a worker, after few loops and after many."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

DEVVAL = Path(sys.executable).with_name("devval")
LOOPS = (10_000, 100_000)


def peak_mib(pid: int) -> float:
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) / 1024


def peaks(loops: int) -> tuple[float, float]:
    command = [DEVVAL, "run", "aclgraph_allgather", "--pes", "2", "--shape", "64", "--no-check", "--quiet"]
    gather = worker = 0.0
    with (
        tempfile.TemporaryDirectory() as folder,
        psutil.Popen([*command, f"--loops={loops}"], cwd=folder) as job,
    ):
        while job.poll() is None:
            with contextlib.suppress(psutil.Error, OSError, KeyError):
                gather = max(gather, peak_mib(job.pid))
                workers = [child for keeper in job.children() for child in keeper.children()]
                worker = max([worker, *(peak_mib(child.pid) for child in workers)])
            time.sleep(0.05)
        if job.returncode:
            raise subprocess.CalledProcessError(job.returncode, command)
    return gather, worker


def main() -> None:
    peaks(1)  # fills the build cache
    few, many = map(peaks, LOOPS)
    for name, before, after in zip(("rank 0", "a worker"), few, many, strict=True):
        growth = (after - before) * (1 << 20) / (LOOPS[1] - LOOPS[0])
        print(
            f"{name:9} {before:6.1f} MiB at {LOOPS[0]:,} loops, {after:6.1f} MiB at {LOOPS[1]:,}: "
            f"{after / before:.2f}x, {growth:.0f} bytes a loop  (target: only the grid of verdicts grows)"
        )


if __name__ == "__main__":
    main()
