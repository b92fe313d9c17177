"""The memory that planning expects a simulated run to take, against the peak that its processes reach."""

import subprocess
import sys
import tempfile
from pathlib import Path

from peak_memory import MEBI, measure

from devval.launcher.flags import as_arguments, make_options
from devval.launcher.planning.planner import plan

DEVVAL = Path(sys.executable).with_name("devval")
RUNS = [
    ("collective", {"pes": 8, "shape": [5 * MEBI]}),
    ("collective", {"pes": 2, "shape": [8 * MEBI]}),
    ("collective", {"pes": 4, "shape": [2 * MEBI], "back_to_back": True}),
    ("operator", {"shape": [16 * MEBI], "dtype": "float32"}),
    ("allreduce", {"pes": 8, "shape": [MEBI]}),
    ("aclgraph_allgather", {"pes": 8, "shape": [MEBI]}),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for template in ("collective", "operator"):
            subprocess.run(
                [DEVVAL, "new", template, "-t", template], cwd=folder, check=True, capture_output=True
            )
        for name, given in RUNS:
            case = Path(folder, name) if Path(folder, name).exists() else name
            options = given | {"loops": 6, "backend": "sim"}
            estimate = plan([case], make_options(options))[0].memory_bytes
            peak = measure([DEVVAL, "run", case, *as_arguments(options)], folder).peak_bytes
            print(
                f"{name:19} {' '.join(as_arguments(given)):44} estimate {estimate // MEBI:5} MiB, "
                f"peak {peak // MEBI:5} MiB: {estimate / peak:.2f}x"
            )


if __name__ == "__main__":
    main()
