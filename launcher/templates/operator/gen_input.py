"""The operator's inputs. They are seeded, so that a failure can be repeated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def generate_inputs(shape: tuple[int, ...], dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    return [np.random.default_rng(0).normal(0, 10, shape).astype(dtype)]
