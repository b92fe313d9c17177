"""Comparing an output with its golden.

A float passes if `abs(actual - golden) <= atol + rtol * abs(golden)`, evaluated in float64 whatever the
tensor's dtype. NaN equals NaN, and an infinity equals only itself. An integer passes within `int_atol`, and a
boolean is exact. A share of the elements may be allowed to miss, but none that was never written.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.contracts.case import Tolerance
from devval.contracts.verdicts import Mismatch, TensorVerdict, Value

Array = NDArray[Any]
Indices = NDArray[np.intp]
Wide = NDArray[np.float64]

# Up to this size, copying both sides to bytes is quicker than one call of a NumPy function.
SMALL_BYTES = 32 << 10
# Equal bits are skipped a block at a time. The rest is compared in pieces that fit a core's cache.
BLOCK_BYTES = 516 << 10
PIECE_ELEMENTS = 16 << 10


@dataclass(frozen=True, slots=True)
class Differences:
    """One piece of an output whose bits differ from the golden's. `wrong` has the mismatches' indices."""

    wrong: Indices
    max_abs_error: float
    max_rel_error: float


def compare(actual: Array, expected: Array, tolerance: Tolerance) -> TensorVerdict:
    """Check `actual` against a golden of the same shape and dtype, whose masked elements are left out."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        raise ValueError(
            f"cannot compare {actual.dtype}{list(actual.shape)} with {expected.dtype}{list(expected.shape)}"
        )
    if type(expected) is np.ndarray and (
        actual is expected or (actual.nbytes <= SMALL_BYTES and actual.tobytes() == expected.tobytes())
    ):
        return TensorVerdict(passed=True, element_count=actual.size)

    values = np.asarray(actual).reshape(-1)
    golden, mask = unmask(expected)
    unchecked = 0 if mask is None else int(np.count_nonzero(mask))
    verdict = TensorVerdict(passed=True, element_count=golden.size - unchecked, unchecked_count=unchecked)
    abs_error = rel_error = 0.0
    # The decimal digits of the ratio count, so that 0.29 of 100 elements is 29.
    may_miss = math.floor(round(tolerance.max_mismatch_ratio * verdict.element_count, 6))
    for piece in differences(values, golden, mask, tolerance):
        abs_error = max(abs_error, piece.max_abs_error)
        rel_error = max(rel_error, piece.max_rel_error)
        if piece.wrong.size:
            _add_mismatches(verdict, values, golden, piece.wrong)
            if may_miss and not _are_tolerable(values[piece.wrong], golden[piece.wrong]):
                may_miss = 0
    if 0 < verdict.mismatch_count <= may_miss:
        verdict.tolerated_count, verdict.mismatch_count = verdict.mismatch_count, 0
        verdict.passed, verdict.first_mismatch = True, None
    # JSON has no infinity, and the difference of two float64 values can overflow.
    verdict.max_abs_error = min(abs_error, sys.float_info.max)
    verdict.max_rel_error = min(rel_error, sys.float_info.max)
    return verdict


def unmask(expected: Array) -> tuple[Array, NDArray[np.bool_] | None]:
    """A golden's flat values, and its flat mask if it has one."""
    values = np.ascontiguousarray(expected).reshape(-1)
    # Importing numpy.ma takes milliseconds, and a plain array has no need of it.
    if type(expected) is np.ndarray or np.ma.getmask(expected) is np.ma.nomask:
        return values, None
    return values, np.ma.getmaskarray(expected).reshape(-1)


def bits(values: Array) -> Array:
    """The same memory as unsigned integers."""
    return values.view(f"u{values.itemsize}")


def is_float(values: Array) -> bool:
    """True for bfloat16 too, which NumPy does not count among its floats."""
    return values.dtype.kind not in "iub"


def farthest_integers(golden: Array) -> Array:
    """Each differs from its golden by half the type's range: the poison of an output that is not exact."""
    flipped: Array = bits(golden) ^ bits(golden).dtype.type(1 << (8 * golden.itemsize - 1))
    return flipped.view(golden.dtype)


def _are_tolerable(values: Array, golden: Array) -> bool:
    """Whether these mismatches are all ordinary numbers. Poison, a NaN or an infinity never is."""
    if is_float(values):
        return bool(np.isfinite(values).all() and np.isfinite(golden).all())
    if values.dtype.kind == "b":
        return bool((bits(values) <= 1).all())
    return bool((values != farthest_integers(golden)).all())


def differences(
    values: Array, golden: Array, mask: NDArray[np.bool_] | None, tolerance: Tolerance
) -> Iterator[Differences]:
    """Compare large flat arrays piece by piece, in order, skipping what is equal bit for bit."""
    value_bits, golden_bits = bits(values), bits(golden)
    block_elements = BLOCK_BYTES // values.itemsize
    scratch = None
    for start in range(0, values.size, block_elements):
        block = slice(start, start + block_elements)
        differs = value_bits[block] != golden_bits[block]
        if mask is not None:
            differs &= ~mask[block]
        count = np.count_nonzero(differs)
        if count == 0:
            continue
        if scratch is None:
            # Made once: fresh temporaries for each piece would each be faulted in again.
            scratch = np.empty((3, min(values.size, PIECE_ELEMENTS)))
        # Picking elements out costs more than comparing them, unless they are few or some must be left out.
        picked = np.flatnonzero(differs) if mask is not None or count < differs.size // 4 else None
        left, right = values[block], golden[block]
        if picked is not None:
            left, right = left[picked], right[picked]
        for offset in range(0, left.size, PIECE_ELEMENTS):
            piece = slice(offset, offset + PIECE_ELEMENTS)
            found = compare_flat(left[piece], right[piece], tolerance, scratch)
            wrong = found.wrong + offset if picked is None else picked[piece][found.wrong]
            yield Differences(wrong + start, found.max_abs_error, found.max_rel_error)


def compare_flat(
    values: Array, golden: Array, tolerance: Tolerance, scratch: Wide | None = None
) -> Differences:
    """Apply the rule to two flat arrays that are not empty. `scratch` has three rows at least as long."""
    if not is_float(values):
        return _compare_integers(values, golden, tolerance.int_atol)
    work = np.empty((3, values.size)) if scratch is None else scratch[:, : values.size]
    with np.errstate(all="ignore"):
        return _compare_floats(values, golden, tolerance, work)


def _compare_floats(values: Array, golden: Array, tolerance: Tolerance, work: Wide) -> Differences:
    error, magnitude, allowed = work
    error[:], magnitude[:] = values, golden
    np.abs(np.subtract(error, magnitude, out=error), out=error)
    np.abs(magnitude, out=magnitude)
    largest, ratio = _largest(error), _largest(np.divide(error, magnitude, out=allowed))
    # Fast path: one tolerance alone often covers a whole piece. Borderline ratios get the full rule below.
    if math.isfinite(ratio) and (largest <= tolerance.atol or ratio < tolerance.rtol * (1 - 1e-9)):
        return Differences(np.empty(0, np.intp), largest, ratio)
    np.multiply(magnitude, tolerance.rtol, out=allowed)
    allowed += tolerance.atol
    wrong = error > allowed
    if not math.isfinite(largest):
        special = np.flatnonzero(~(np.isfinite(values) & np.isfinite(golden)))
        left, right = values[special], golden[special]
        wrong[special] = (left != right) & ~(np.isnan(left) & np.isnan(right))
        error[special] = 0
        largest = _largest(error)
    if not math.isfinite(ratio):
        ratio = _largest_ratio(error, magnitude)
    return Differences(wrong.nonzero()[0], largest, ratio)


def _compare_integers(values: Array, golden: Array, allowed: int) -> Differences:
    if values.dtype.kind == "b":
        # As bytes, so that poison in a boolean output equals neither True nor False.
        values, golden, allowed = bits(values), bits(golden), 0
    # Unsigned subtraction gives the exact distance even across the whole range of int64.
    distance = bits(np.maximum(values, golden)) - bits(np.minimum(values, golden))
    error = distance.astype(np.float64)
    wrong, largest = np.flatnonzero(distance > allowed), float(error.max())
    return Differences(wrong, largest, _largest_ratio(error, np.abs(golden.astype(np.float64))))


def _largest_ratio(error: Wide, magnitude: Wide) -> float:
    """The largest relative error, which is 0 where the golden is 0 or NaN. Overwrites both arguments."""
    magnitude[~(magnitude > 0)] = np.inf
    return _largest(np.divide(error, magnitude, out=error))


def _largest(numbers: Wide) -> float:
    """NaN if any is. On a piece this small, `argmax` costs less than `max`."""
    return float(numbers[numbers.argmax()])


def _add_mismatches(verdict: TensorVerdict, values: Array, golden: Array, wrong: Indices) -> None:
    verdict.mismatch_count += wrong.size
    if is_float(values):
        with np.errstate(invalid="ignore"):
            left, right = values[wrong].astype(np.float64), golden[wrong].astype(np.float64)
        verdict.nan_mismatch_count += int(np.count_nonzero(np.isnan(left) != np.isnan(right)))
        verdict.inf_mismatch_count += int(np.count_nonzero(np.isinf(left) | np.isinf(right)))
    if verdict.passed:
        index = int(wrong[0])
        verdict.passed = False
        verdict.first_mismatch = Mismatch(
            linear_index=index, actual=element(values, index), expected=element(golden, index)
        )


def element(values: Array, index: int) -> Value:
    """One element of a flat array, as a report holds it."""
    if values.dtype.kind == "b":
        byte = int(bits(values)[index])
        return byte if byte > 1 else bool(byte)
    if not is_float(values):
        return int(values[index])
    number = float(values[index])
    return number if math.isfinite(number) else str(number)
