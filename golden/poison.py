"""Choosing what an output holds before a loop, so that an element that nobody writes cannot pass."""

import numpy as np
from numpy.typing import NDArray

from devval.contracts.case import Tolerance
from devval.golden.compare import Array, bits, farthest_integers, is_float, unmask

# Repeated, this byte is a NaN in every float format.
NAN_BYTE = 0xFF
# Repeated, this one is large and finite in every float format.
FINITE_BYTE = 0x7B
# Patterns that integer results seldom hold, unlike 0 and -1.
INTEGER_BYTES = (0xA5, 0x5A, 0xCD)

_INFINITY_BITS = {"float16": 0x7C00, "bfloat16": 0x7F80}


def choose_poison(expected: Array, tolerance: Tolerance) -> int | Array:
    """A byte to fill the output with, or else a whole array: each element fails against `expected`.

    No tolerance lets NaN match a number, and a case's `int_atol` is less than half its type's range.
    """
    golden, mask = unmask(expected)
    if golden.dtype.kind in "iu" and (tolerance.int_atol or tolerance.max_mismatch_ratio):
        return farthest_integers(golden).reshape(expected.shape)
    if is_float(golden):
        if not _has_nan(golden):
            return NAN_BYTE
        usual, other = NAN_BYTE, FINITE_BYTE
        with np.errstate(invalid="ignore"):
            clashes = _checked(np.isnan(golden), mask)
        if not clashes.any():
            return usual
    else:
        for usual in INTEGER_BYTES:
            pattern = repeated(usual, golden.itemsize)
            if bits(golden).max(initial=0) < pattern:  # This needs no array of the golden's length.
                return usual
            clashes = _checked(bits(golden) == pattern, mask)
            if not clashes.any():
                return usual
        other = INTEGER_BYTES[0]
    poison = np.full_like(bits(golden), repeated(usual, golden.itemsize))
    poison[clashes] = repeated(other, golden.itemsize)
    return poison.view(golden.dtype).reshape(expected.shape)


def poison_array(poison: int | Array, like: Array) -> Array:
    """What an output of the shape and dtype of `like` holds once it is poisoned."""
    if isinstance(poison, int):
        return np.full(like.nbytes, poison, np.uint8).view(like.dtype).reshape(like.shape)
    return poison


def repeated(byte: int, item_bytes: int) -> int:
    """The bits of an element that is filled with `byte`."""
    return int.from_bytes(bytes([byte]) * item_bytes)


def _checked(found: NDArray[np.bool_], mask: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
    return found if mask is None else found & ~mask


def _has_nan(golden: Array) -> bool:
    if golden.size == 0:
        return False
    if golden.itemsize > 2:
        return bool(np.isnan(golden.max()))
    # NumPy's 16-bit float arithmetic is slow. A NaN's bits lie above those of the infinity of its sign.
    infinity = _INFINITY_BITS[golden.dtype.name]
    return bool(golden.view(np.int16).max() > infinity or golden.view(np.uint16).max() > infinity | 0x8000)
