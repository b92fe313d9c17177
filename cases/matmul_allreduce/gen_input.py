"""The shape is (M, N, K). Both matrices are fresh on each PE in each loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.cases.kit import matmul


def generate_inputs(shape: tuple[int, ...], pe: int, loop: int, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    return matmul.operands(shape, pe, loop, dtype)
