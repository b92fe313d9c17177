"""Where x is infinite or the mask is set, take value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def compute_reference(x: NDArray[Any], mask: NDArray[Any], value: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.logical_or(np.isinf(x), mask), value, x)
