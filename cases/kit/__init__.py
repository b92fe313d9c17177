"""What the built-in collectives share. A copy of one of them finds this package wherever it is moved."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval import PE, Tensor

HEADERS = Path(__file__).parent

_SEED = 42
_ELEMENT_TYPES = ("int32", "float32", "float16", "bfloat16")
_TAGS_PER_MAGIC = 1024
_COUNTER_PERIOD = 1 << 20


def element_type(dtype: np.dtype[Any]) -> int:
    """The `ElementType` of element_type.h that stands for `dtype`."""
    if dtype.name not in _ELEMENT_TYPES:
        raise ValueError(f"these kernels add {', '.join(_ELEMENT_TYPES)}, not {dtype.name}")
    return _ELEMENT_TYPES.index(dtype.name)


def counter_magic(index: int = 0, of: int = 1) -> Callable[[int], int]:
    """For `pe.magic`: counter × 1024 for collective `index` of those that a loop runs on one buffer.

    The kernels only need a magic to differ from the one before, so the counter starts over inside int32.
    """
    return lambda loop: (1 + (loop * of + index) % _COUNTER_PERIOD) * _TAGS_PER_MAGIC


def largest_bytes(pe: PE, tensor: Tensor) -> int:
    """The size that `tensor`, which grows with the shape, has in the largest graph of the run.

    Interleaved graphs share their symmetric buffers, so all must lay them out for this size.
    """
    return tensor.nbytes * math.prod(pe.largest_shape) // math.prod(pe.shape)


def generator(pe: int, loop: int) -> np.random.Generator:
    """Fresh data on each PE and in each loop, so that neither a wrong peer nor stale bytes can pass."""
    return np.random.default_rng([_SEED, pe, loop])


def random_values(source: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Integers of any size, whose sums wrap; or floats in [-4, 4), whose sums round."""
    if dtype == np.int32:
        return source.integers(-(1 << 31), 1 << 31, shape, dtype=np.int32)
    values = source.random(shape, dtype=np.float32)
    values -= 0.5
    values *= 8
    return values.astype(dtype, copy=False)


def ordered_sum(terms: NDArray[Any]) -> NDArray[Any]:
    """The sum over the first axis as adder.h makes it: in order, floats as float32, rounded once."""
    total = terms[0].astype(np.int32 if terms.dtype == np.int32 else np.float32)
    for term in terms[1:]:
        total += term.astype(total.dtype, copy=False)
    result: NDArray[Any] = total.astype(terms.dtype, copy=False)
    return result
