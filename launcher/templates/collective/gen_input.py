"""One PE's inputs. Naming `pe` and `loop` gets fresh data for each, so stale bytes cannot pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def generate_inputs(shape: tuple[int, ...], pe: int, loop: int, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    generator = np.random.default_rng([pe, loop])
    return [generator.uniform(-100, 100, shape).astype(dtype)]
