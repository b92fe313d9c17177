"""The CPU time and memory of checked jobs that are large or have many PEs.

The arguments choose among `memory`, `growth` and `ring`; the default is all three. They need 8 GiB.
"""

import sys
import tempfile
from pathlib import Path

from peak_memory import MEBI, Usage, measure

DEVVAL = Path(sys.executable).with_name("devval")


def run(case: str, pes: int, elements: int) -> Usage:
    """The run must pass. A small one goes first, so that no build is counted."""
    command: list[str | Path] = [DEVVAL, "run", case, "--backend=sim", "--timeout=3600"]
    with tempfile.TemporaryDirectory() as folder:
        measure([*command, "--pes=2", "--shape=8"], folder)
        usage = measure([*command, f"--pes={pes}", f"--shape={elements}"], folder)
    print(
        f"{case}, {pes} PEs x {elements:,} elements: "
        f"{usage.cpu_seconds:.1f} CPU s, {usage.peak_bytes // MEBI:,} MiB",
        flush=True,
    )
    return usage


def memory() -> None:
    run("aclgraph_allgather", 8, 5 * MEBI // 2)
    print("  target: at most 2,576 MiB")


def growth() -> None:
    fewer, more = (run("aclgraph_allgather", pes, 1024) for pes in (64, 128))
    print(f"  {more.cpu_seconds / fewer.cpu_seconds:.2f}x the CPU time (target: at most 4.5)")


def ring() -> None:
    run("ring_put_signal", 384, 128)  # One core of each PE has data.
    print("  target: under 8,192 MiB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, growth, ring)}
    for name in sys.argv[1:] or parts:
        parts[name]()
