"""Rows far from 0, whose powers overflow or vanish unless the largest element is subtracted first."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

SEED = 42


def generate_inputs(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> list[NDArray[Any]]:
    random = np.random.default_rng(SEED)
    x = 2 * random.standard_normal(shape, np.float32) + random.uniform(-150, 150, (*shape[:-1], 1)).astype(
        np.float32
    )
    # Masked scores, as attention has them. The first of each row is kept, so that no row is all masked.
    x[..., 1:][random.random(x[..., 1:].shape, np.float32) < 0.1] = -np.inf
    return [x.astype(dtype)]
