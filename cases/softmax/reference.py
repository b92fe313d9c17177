"""The softmax along the last axis, in float64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def compute_reference(x: NDArray[Any]) -> NDArray[Any]:
    wide = x.astype(np.float64)
    powers = np.exp(wide - wide.max(axis=-1, keepdims=True))
    result: NDArray[Any] = (powers / powers.sum(axis=-1, keepdims=True)).astype(x.dtype)
    return result
