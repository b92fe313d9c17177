"""`x` holds every PE's input, stacked."""

import numpy as np
from numpy.typing import NDArray


def compute_reference(x: NDArray[np.int32], pe: int) -> list[NDArray[np.int32]]:
    return [x[pe - 1]]
