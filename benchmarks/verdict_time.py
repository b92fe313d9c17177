"""How long a user waits: the first run with an empty cache, and from saving a kernel to its verdict.

An argument names the `devval` command of another installation, such as an earlier release, to compare with.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from devval.toolchain.gxx import Gxx

DEVVAL = Path(sys.executable).with_name("devval")
ROUNDS = 5
UNCHANGED = "unchanged rerun"
PLAIN_SOURCE = """
#include <iostream>
int main() { std::cout << "hello\\n"; }
"""


def seconds(command: list[str | Path], folder: Path) -> float:
    environment = os.environ | {"DEVVAL_CACHE_DIR": str(folder / "cache")}
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def times_of(devval: Path) -> dict[str, float]:
    find_cases = [devval.with_name("python"), "-P", "-c", "import devval.cases as c; print(c.__path__[0])"]
    cases = Path(subprocess.run(find_cases, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        case = Path(shutil.copytree(cases / "aclgraph_allgather", folder / "aclgraph_allgather"))
        kernel = case / "allgather.cpp"
        original = kernel.read_text()
        (folder / "plain.cpp").write_text(PLAIN_SOURCE)
        run: list[str | Path] = [devval, "run", case, "--backend", "sim"]
        compile_plain: list[str | Path] = [*Gxx.find().command, "-O2", "plain.cpp"]

        first = seconds([*run, "--pes", "4"], folder)  # What `./run.sh -pes 4` runs.
        edited, unchanged, plain = [], [], []
        for edit in range(ROUNDS):
            # New code, not a comment, so that no cache can answer for it.
            kernel.write_text(f'{original}\nextern "C" int edit_number() {{ return {edit}; }}\n')
            edited.append(seconds([*run, "--pes", "2"], folder))
            unchanged.append(seconds([*run, "--pes", "2"], folder))
            plain.append(seconds(compile_plain, folder))

    return {
        "first run, empty cache": first,
        "edit to verdict": statistics.median(edited),
        UNCHANGED: statistics.median(unchanged),
        "g++ on hello world": statistics.median(plain),
    }


def main() -> None:
    times = times_of(DEVVAL)
    others = times_of(Path(sys.argv[1]).absolute()) if sys.argv[1:] else {}
    for name, took in times.items():
        beside = f"; {took / others[name]:.2f}x the other's {others[name]:.2f} s" if others else ""
        print(f"{name:23} {took:6.2f} s  {took / times[UNCHANGED]:6.2f}x the {UNCHANGED}{beside}")


if __name__ == "__main__":
    main()
