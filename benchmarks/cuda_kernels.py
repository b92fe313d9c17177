"""devval's CUDA kernels beside PyTorch's, by the GPU's clock. It needs a GPU and `torch`."""

import os
import statistics
import tempfile
from pathlib import Path

from cuda_support.workloads import announce_the_gpu, as_strided, fusion, softmax

ROUNDS = 2
# Each workload with its rival, and whether it is meant to be no slower.
CONTESTS = (
    (fusion(8192), "torch.compile", True),
    (as_strided(100_000), "torch.as_strided", True),
    (as_strided(10_000_000), "torch.as_strided", True),
    (softmax(4096), "torch.softmax", False),
)


def main() -> None:
    announce_the_gpu()
    os.environ["CUDA_MODULE_LOADING"] = "LAZY"  # Loading all of PyTorch's kernels would take longest.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for workload, rival, has_target in CONTESTS:
            rounds = [
                (workload.median(folder), workload.median(folder, "--variant", "torch"))
                for _ in range(ROUNDS)
            ]
            sides = list(zip(*rounds, strict=True))
            ours, theirs = map(statistics.mean, sides)
            noise = max(max(side) / min(side) - 1 for side in sides)
            print(
                f"{workload.title}: {ours:.2f} us against {theirs:.2f} us for {rival}, {ours / theirs:.3f}x, "
                f"noise {noise:.1%}{' (target: at most 1x, within the noise)' if has_target else ''}"
            )


if __name__ == "__main__":
    main()
