"""What the kernel should give. It sums in float32, and the tolerances of case.json allow for that."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def compute_reference(a: NDArray[Any], b: NDArray[Any]) -> list[NDArray[Any]]:
    return [(a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)]
