"""The `device_kernel_duration` that devval reports, beside Nsight Compute's. It needs a GPU and `ncu`."""

import csv
import shutil
import statistics
import tempfile
from pathlib import Path

from cuda_support.workloads import REPEAT, Workload, announce_the_gpu, as_strided, fusion, run, softmax

TARGET = 0.1
METRIC = "gpu__time_duration.sum"
# Clocks and caches are left as they are in devval's own run.
NCU = ["ncu", "--target-processes=all", "--clock-control=none", "--cache-control=none", f"--metrics={METRIC}"]


def by_ncu(workload: Workload, folder: Path) -> float:
    """The median of the timed executions, in microseconds."""
    log = folder / "ncu.csv"
    run([*NCU, "--csv", "--print-units=base", f"--log-file={log}", *workload.command(folder)])
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    nanoseconds = [
        float(row["Metric Value"].replace(",", "")) for row in rows if row["Metric Name"] == METRIC
    ]
    return statistics.median(nanoseconds[-REPEAT:]) / 1000


def main() -> None:
    announce_the_gpu()
    if not shutil.which("ncu"):
        print("not measured: ncu was not found")
        return
    with tempfile.TemporaryDirectory() as folder:
        for workload in (fusion(3584), softmax(4096), as_strided(10_000_000), fusion(8192)):
            ours, theirs = workload.median(Path(folder)), by_ncu(workload, Path(folder))
            print(
                f"{workload.title}: {ours:.2f} us against {theirs:.2f} us, "
                f"{ours / theirs - 1:+.1%} (target: within {TARGET:.0%})"
            )


if __name__ == "__main__":
    main()
