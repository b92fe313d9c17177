"""Inputs differ by PE and by loop, so stale data cannot pass for fresh."""

import numpy as np
from numpy.typing import NDArray


def generate_inputs(shape: tuple[int, ...], pe: int, loop: int) -> list[NDArray[np.int32]]:
    return [np.random.default_rng([pe, loop]).integers(1, 1000, shape, dtype=np.int32)]
