"""out[i0, ..., in] = in[offset + i0 * stride0 + ... + in * striden], with the input read flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def compute_reference(x: NDArray[Any], attrs: dict[str, Any]) -> NDArray[Any]:
    indices = np.array(attrs.get("input_storage_offset", 0))
    for size, stride in zip(attrs["input_size"], attrs["input_stride"], strict=True):
        indices = np.add.outer(indices, np.arange(size) * stride)
    if indices.min() < 0:  # NumPy would count from the end.
        raise IndexError(f"index {indices.min()} is outside the input")
    return np.asarray(x.reshape(-1)[indices])
