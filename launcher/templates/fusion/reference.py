"""What every variant should give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def compute_reference(x: NDArray[Any], residual: NDArray[Any]) -> list[NDArray[Any]]:
    return [np.maximum(x + residual, 0)]
