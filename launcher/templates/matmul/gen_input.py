"""The two matrices. They are seeded, so that a failure can be repeated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def generate_inputs(shape: tuple[int, ...]) -> list[NDArray[Any]]:
    if len(shape) != 3:
        raise ValueError(f"the shape is (M, N, K), so it needs three numbers, not {shape}")
    m, n, k = shape
    generator = np.random.default_rng(0)
    return [generator.uniform(-1, 1, size).astype(np.float16) for size in ((m, k), (k, n))]
