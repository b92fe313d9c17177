"""What fusion and graph replay save on a GPU, at a size where launches are all the cost."""

import tempfile
from pathlib import Path

from cuda_support.workloads import announce_the_gpu, fusion

CLOCKS = {
    "device_kernel_duration": "kernels, on the GPU's clock",
    "runner_wall_clock": "launch to sync, on the host's",
}


def main() -> None:
    announce_the_gpu()
    workload = fusion(128)
    with tempfile.TemporaryDirectory() as folder:
        for metric, clock in CLOCKS.items():
            times = {
                (variant, way): workload.median(Path(folder), "--variant", variant, *flags, metric=metric)
                for variant in ("fused", "unfused")
                for way, flags in (("replay", ()), ("eager", ("--eager",)))
            }
            print(f"{workload.title}, {clock}:")
            for (variant, way), time in times.items():
                print(f"  {variant:8} {way:7} {time:7.2f} us  {time / times['fused', 'replay']:.2f}x")


if __name__ == "__main__":
    main()
