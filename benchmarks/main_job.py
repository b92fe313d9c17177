"""The whole 8-PE `aclgraph_allgather` job, beside the same work as a plain mpi4py script."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
ROUNDS = 5
PLAIN = "plain mpi4py script"
DEVVAL = [BIN / "devval", "run", "aclgraph_allgather", "--pes", "8", "--backend", "sim"]
MPIRUN = [BIN / "mpirun", "-n", "8"]
# Each command with its target, as a multiple of the plain script's time.
COMMANDS = {
    PLAIN: ([*MPIRUN, sys.executable, Path(__file__).resolve().with_name("plain_allgather.py")], None),
    "starting 8 MPI ranks": (
        [*MPIRUN, sys.executable, "-c", "import numpy, zmq, pydantic, mpi4py.MPI"],
        None,
    ),
    "devval --no-check": ([*DEVVAL, "--no-check"], 0.55),
    "devval, checked": (DEVVAL, 0.75),
    "devval-rank, checked": ([*MPIRUN, BIN / "devval-rank", "--backend", "sim"], 1.3),
}


def main() -> None:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(1 + ROUNDS):
            for name, (command, _) in COMMANDS.items():
                started = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(samples[1:]) for name, samples in times.items()}  # the first is cold
    for name, (_, target) in COMMANDS.items():
        goal = f"  (target: at most {target})" if target else ""
        print(f"{name:22} {medians[name]:6.2f} s  {medians[name] / medians[PLAIN]:5.2f}x{goal}")


if __name__ == "__main__":
    main()
