"""What `--estimate` adds to a checked run: CPU time, and memory as the loops or launches grow."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DEVVAL = Path(sys.executable).with_name("devval")
KERNELS = Path(__file__).resolve().parents[1] / "tests/simulator/timing/kernels.cpp"
ROUNDS = 3
TARGET = 2


def program(scenario: str, number: int) -> list[object]:
    return ["exec", KERNELS, "--", scenario, number, 0, 1, "-"]


JOBS = {
    "aclgraph_allgather, 8 PEs": ["run", "aclgraph_allgather", "--pes", 8, "--shape", 262144],
    "matmul_allreduce, 2 PEs": ["run", "matmul_allreduce", "--pes", 2],
    "a scalar loop over 1,000,000 words": program("words", 1_000_000),
    "1,000,000 copies of 32 bytes": program("copies", 500_000),
    "a program of 10,000 launches": program("launches", 10_000),
}


def use_of(words: list[object], *flags: str) -> tuple[float, float]:
    """The CPU seconds of all the job's processes, and the peak MiB of the largest."""
    with tempfile.TemporaryDirectory() as folder:
        command = [DEVVAL, words[0], "--backend", "sim", "--quiet", *flags, *words[1:]]
        process = subprocess.Popen(list(map(str, command)), cwd=folder)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    for name, words in JOBS.items():
        rounds = [(use_of(words)[0], use_of(words, "--estimate")[0]) for _ in range(ROUNDS)]
        plain, estimated = map(min, zip(*rounds, strict=True))
        print(
            f"{name}: {estimated:.2f} s against {plain:.2f} s, {estimated / plain:.2f}x (at most {TARGET}x)"
        )
    for launches in (10_000, 100_000):
        _, peak = use_of(program("launches", launches), "--estimate")
        print(f"{launches:,} launches: {peak:.0f} MiB in the largest process (target: flat)")


if __name__ == "__main__":
    main()
