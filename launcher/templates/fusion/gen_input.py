"""x and the residual. About half of their sums are negative, so both sides of the relu are tried."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def generate_inputs(shape: tuple[int, ...]) -> list[NDArray[Any]]:
    generator = np.random.default_rng(0)
    return [generator.normal(0, 4, shape).astype(np.float16) for _ in range(2)]
