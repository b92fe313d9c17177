"""What the built-in collectives share. A copy of one of them finds this package wherever it is moved."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

HEADERS = Path(__file__).parent

_ELEMENT_TYPES = ("int32", "float32", "float16", "bfloat16")
_TAGS_PER_MAGIC = 1024
_COUNTER_PERIOD = 1 << 20


def element_type(dtype: np.dtype[Any]) -> int:
    """The `ElementType` of adder.h that stands for `dtype`."""
    if dtype.name not in _ELEMENT_TYPES:
        raise ValueError(f"these kernels add {', '.join(_ELEMENT_TYPES)}, not {dtype.name}")
    return _ELEMENT_TYPES.index(dtype.name)


def counter_magic(index: int = 0, of: int = 1) -> Callable[[int], int]:
    """For `pe.magic`: counter × 1024 for collective `index` of those that a loop runs on one buffer.

    The kernels only need a magic to differ from the one before, so the counter starts over inside int32.
    """
    return lambda loop: (1 + (loop * of + index) % _COUNTER_PERIOD) * _TAGS_PER_MAGIC
