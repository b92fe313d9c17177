"""One simulated allGather of 2 MiB per PE, beside MPICH's `Allgather` between as many processes."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import devval.cases

BIN = Path(sys.executable).parent
CASES = Path(devval.cases.__file__).resolve().parent
SOURCES = [
    Path(__file__).resolve().with_name("allgather_driver.cpp"),
    CASES / "aclgraph_allgather/allgather.cpp",
]
BYTES = 2 << 20
WARM_UP, LOOPS, ROUNDS = 5, 100, 3
TARGET = 1.5


def simulate(pes: int, nbytes: int, warm_up: int, loops: int, *flags: str) -> list[dict[str, float]]:
    """What each PE's driver measured. The run fails on a wrong result or a finding."""
    arguments = ["{pe}", "{n_pes}", "{ipport}", *map(str, (nbytes, warm_up, loops))]
    options = [f"--pes={pes}", "--backend=sim", "--timeout=3600", f"-I{CASES}/kit", *flags]
    with tempfile.TemporaryDirectory() as folder:
        command = [BIN / "devval", "exec", *options, *SOURCES, "--", *arguments]
        output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def simulated_seconds(pes: int, *flags: str) -> float:
    return max(result["seconds"] for result in simulate(pes, BYTES, WARM_UP, LOOPS, *flags))


def mpich_seconds(ranks: int) -> float:
    command = [BIN / "mpirun", "-n", str(ranks), sys.executable, __file__, "--as-mpi-rank"]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def mpi_rank() -> None:
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    mine, gathered = bytearray([world.rank + 1]) * BYTES, bytearray(world.size * BYTES)
    for loops in (WARM_UP, LOOPS):
        started = time.perf_counter()
        for _ in range(loops):
            world.Allgather(mine, gathered)
        world.Barrier()
    slowest = world.reduce((time.perf_counter() - started) / LOOPS, MPI.MAX)
    if world.rank == 0:
        print(slowest)


def main() -> None:
    for pes in (2, 4, 8):
        rounds = [
            (mpich_seconds(pes), simulated_seconds(pes, "--no-check"), simulated_seconds(pes))
            for _ in range(ROUNDS)
        ]
        mpich, unchecked, checked = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{pes} PEs: MPICH {mpich * 1e3:.2f} ms; "
            f"--no-check {unchecked * 1e3:.2f} ms, {unchecked / mpich:.2f}x (target: at most {TARGET}); "
            f"checked {checked * 1e3:.2f} ms, {checked / mpich:.2f}x"
        )


if __name__ == "__main__":
    mpi_rank() if "--as-mpi-rank" in sys.argv else main()
