"""One input for each PE, uniform in [0, 10). It is uploaded once: the graph itself changes `a`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

SEED = 42


def generate_inputs(shape: tuple[int, ...], pe: int, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    # Every PE draws every PE's input, and raw bits cost a fraction of what `Generator.integers` does.
    size = math.prod(shape)
    draws = np.random.PCG64(SEED + pe).random_raw(size // 4 + 1).view(np.uint16)[:size].reshape(shape)
    if dtype == np.int32:
        values = np.multiply(draws, 10, dtype=np.int32)
        values >>= 16
        return [values]
    levels = np.linspace(0, 10, 256, endpoint=False).astype(dtype)
    return [levels.take(draws >> 8)]
