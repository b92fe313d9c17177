"""The timing model beside times from A2 cards, for kernels of our own that do the same work.

The card's times are those that the READMEs of cann/asc-devkit give for its performance samples, at commit
0da921b91. The argument, if there is one, selects rows by a regular expression.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

DEVVAL = Path(sys.executable).with_name("devval")
KERNELS = Path(__file__).resolve().with_suffix(".cpp")
TICKS_PER_US = 50

# The sample and its scenario, our kernel with its numbers, and the card's time in microseconds.
ROWS = [
    ("add_high_performance 1", "add 1 4096 1 0", 6909.6),
    ("add_high_performance 2", "add 48 4096 1 0", 306.58),
    ("add_high_performance 3", "add 48 16384 1 0", 268.5),
    ("add_high_performance 4", "add 48 16384 2 0", 264.02),
    ("add_high_performance 5", "add 48 16384 2 1", 187.68),
    ("add_high_performance 6", "add 48 16256 2 1", 184.52),
    ("data_copy UB 1", "read_to_ub 12288 12288 1 64 1 1 0", 564.84),
    ("data_copy UB 2", "read_to_ub 12288 12288 64 64 1 1 0", 233.54),
    ("data_copy UB 3", "read_to_ub 12288 12288 64 1024 1 1 0", 215.82),
    ("data_copy UB 4", "read_to_ub 12288 12287 64 1024 1 1 0", 275.3),
    ("data_copy UB 5", "read_to_ub 12288 12288 64 1024 1 4 0", 828.06),
    ("data_copy UB 6", "read_to_ub 12288 12288 64 1024 4 4 0", 365.74),
    ("data_copy UB 7", "read_to_ub 6144 512 128 64 1 1 1", 539.42),
    ("data_copy UB 8", "read_to_ub 6144 512 128 64 1 1 2", 328.88),
    ("data_copy L1 1", "read_to_l1 12288 12288 64 64 1 1 0", 300.7),
    ("data_copy L1 2", "read_to_l1 12288 12288 64 256 1 1 0", 230.24),
    ("data_copy L1 3", "read_to_l1 12288 12287 64 256 1 1 0", 438.76),
    ("data_copy L1 4", "read_to_l1 12288 12288 64 1024 1 4 0", 899.34),
    ("data_copy L1 5", "read_to_l1 12288 12288 64 1024 4 4 0", 414.96),
    ("data_copy L1 6", "read_to_l1 6144 512 256 64 1 1 1", 278.56),
    ("data_copy L1 7", "read_to_l1 6144 512 256 64 1 1 2", 221.34),
    # This sample reads the system counter around its loop, so its times are those of the vector pipe.
    ("bank_conflict_ub 1", f"add_in_ub {0x10100} {0x20000} 1 8", 2390 / TICKS_PER_US),
    ("bank_conflict_ub 2", f"add_in_ub {0x4000} {0x10000} 1 8", 4167 / TICKS_PER_US),
    ("bank_conflict_ub 3", f"add_in_ub {0x10000} {0x14100} 1 8", 4167 / TICKS_PER_US),
    ("bank_conflict_ub 4", f"add_in_ub {0x10100} {0x4000} 1 8", 2389 / TICKS_PER_US),
    ("bank_conflict_ub 5", f"add_in_ub {0x10100} {0x4020} 1 8", 3751 / TICKS_PER_US),
    ("bank_conflict_ub 6", f"add_in_ub {0x10100} {0x10100} 1 8", 2390 / TICKS_PER_US),
    ("bank_conflict_ub 7", f"add_in_ub {0x10100} {0x10100} 0 1", 3584 / TICKS_PER_US),
    ("bank_conflict_ub 8", f"add_in_ub {0x10100} {0x10100} 0 8", 2389 / TICKS_PER_US),
    # No figure of the model was fitted to these.
    ("bank_conflict_nd2nz 1", "to_strips 144", 151.42),
    ("bank_conflict_nd2nz 2", "to_strips 145", 144.0),
]


def modelled_us(arguments: str) -> float:
    flags = ["--backend", "sim", "--soc-profile", "ascend910b1", "--no-check", "--estimate", "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [DEVVAL, "exec", *flags, "--output-dir", folder, KERNELS, "--", *arguments.split()], check=True
        )
        (kernel,) = json.loads(Path(folder, "report.json").read_text())["runs"][0]["estimate"]["kernels"]
    return float(
        kernel["pipes"]["aiv_vec"]["busy_us"] if kernel["name"] == "add_in_ub" else kernel["duration_us"]
    )


def main() -> None:
    errors = []
    for name, arguments, card in ROWS:
        if re.search(sys.argv[1] if sys.argv[1:] else "", name):
            model = modelled_us(arguments)
            errors.append(abs(model / card - 1))
            print(
                f"{name:24} card {card:8.1f} us, modelled {model:8.1f} us: {model / card - 1:+6.1%}",
                flush=True,
            )
    print(f"{len(errors)} rows: median error {statistics.median(errors):.1%}, largest {max(errors):.1%}")


if __name__ == "__main__":
    main()
