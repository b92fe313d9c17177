"""Inputs, references and limits for the cases that multiply matrices. Their shape is (M, N, K)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.cases import kit

# A copy to L1 holds the length of a row in 16 bits.
MAX_ROW_ELEMENTS = 65_535
TILES = range(16, 129, 16)

# Operands are multiples of 1 / _LEVELS, from -1 to 1. So a sum of MAX_ROW_ELEMENTS products fits the 24 bits
# of a float32, in whatever order a chip adds them, and results can be compared bit for bit.
_LEVELS = 16


def operands(shape: tuple[int, ...], pe: int, loop: int, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    """An M × K and a K × N matrix. No element is zero, so a product that is left out changes its sum."""
    if len(shape) != 3:
        raise ValueError(f"the shape is (M, N, K), so it needs three numbers, not {shape}")
    m, n, k = shape
    if max(n, k) > MAX_ROW_ELEMENTS:
        raise ValueError(f"N is {n:,} and K is {k:,}, but the kernels take at most {MAX_ROW_ELEMENTS:,}")
    levels = np.delete(np.linspace(-1, 1, 2 * _LEVELS + 1), _LEVELS).astype(dtype)
    source = kit.generator(pe, loop)
    return [levels.take(source.integers(0, len(levels), size, np.uint8)) for size in ((m, k), (k, n))]


def product(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """a × b as multiplier.h makes it: summed as float32, and rounded once."""
    result: NDArray[Any] = (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)
    return result


def element_type(dtype: np.dtype[Any]) -> int:
    if dtype.name not in ("float16", "bfloat16"):
        raise ValueError(f"these kernels multiply float16 or bfloat16, not {dtype.name}")
    return kit.element_type(dtype)


def tile(attrs: dict[str, Any]) -> int:
    """The side of a tile, in elements."""
    side = attrs["tile"]
    if type(side) is not int or side not in TILES:
        raise ValueError(f"tile is {side!r}, but must be a multiple of {TILES.step} up to {TILES[-1]}")
    return side
