"""Fresh values on each PE in each loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.cases import kit


def generate_inputs(shape: tuple[int, ...], pe: int, loop: int, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    return [kit.random_values(kit.generator(pe, loop), shape, dtype)]
