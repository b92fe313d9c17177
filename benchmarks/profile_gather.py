"""Rank 0's peak memory while 8 ranks send it over 100 MB of profiles, all of it tables that it must merge.

It runs the Ascend backend through the tests' stand-in for CANN.
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.cann import StandIn
from support.jobs import Job, launch_words
from support.probes import probe_case
from support.usage import watch_peak_megabytes

PES = 8
ROWS_PER_PE = 70_000
TARGET_MEGABYTES = 300


def main() -> None:
    for launcher in ("spawn", "mpich"):
        with tempfile.TemporaryDirectory() as folder:
            variables = StandIn(folder, private=True).variables(STAND_IN_EXTRA_ROWS=ROWS_PER_PE)
            words = [*launch_words(launcher, PES)[0], probe_case(Path(folder)), "--profiler", "--repeat", 3]
            started = time.monotonic()
            with Job(words, folder, variables) as job:
                peak = watch_peak_megabytes(job.process)
                result = job.finish()
            assert result.code == 0, result
            gathered = Path(result.run["performance"]["actual"]["profiler_collect_dir"])
            megabytes = sum(path.stat().st_size for path in gathered.rglob("*")) / 1e6
            print(
                f"{launcher}: {megabytes:.0f} MB, {PES * ROWS_PER_PE:,} tasks, "
                f"in {time.monotonic() - started:.0f} s; "
                f"the largest process peaked at {peak:.0f} MB (target: rank 0 under {TARGET_MEGABYTES} MB)"
            )


if __name__ == "__main__":
    main()
