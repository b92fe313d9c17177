"""The result of comparing one output with its golden."""

from typing import Literal

from pydantic import BaseModel

from devval.contracts.omissible import Omissible

# Values that are not finite are the strings "nan", "inf" and "-inf".
Value = bool | int | float | str
Weakness = Literal["masked", "ignored", "all_nan", "zeros_pass"]


class Mismatch(BaseModel):
    linear_index: int
    actual: Value
    expected: Value


class MismatchCounts(BaseModel):
    """`element_count` elements were compared; `unchecked_count` more were masked in the golden.

    `tolerated_count` elements missed, but were few enough for `max_mismatch_ratio`.
    """

    passed: bool = False
    element_count: int = 0
    unchecked_count: int = 0
    mismatch_count: int = 0
    tolerated_count: int = 0
    nan_mismatch_count: int = 0
    inf_mismatch_count: int = 0
    max_abs_error: float = 0.0
    max_rel_error: float = 0.0
    first_mismatch: Mismatch | None = None
    # Set if this PE's check of this output could hardly have failed, in this loop and in every earlier one.
    weakness: Weakness | None = None


class TensorVerdict(MismatchCounts):
    """With `by_own_check`, the case's `check` has judged, and no error was measured."""

    tensor_index: int = 0
    by_own_check: bool = False


class MismatchMap(BaseModel):
    """Where in one output the mismatches lie.

    `buckets` counts them in equal parts of the flat output, and `by_slice` in each PE's share of it (empty
    where the output has no part for each PE). `never_written` still hold the poison, `stale` equal the
    previous loop's golden, and `summary` says all this in a sentence.
    """

    tensor_index: int = 0
    element_count: int
    first_index: int
    last_index: int
    buckets: list[int]
    by_slice: list[int] = []
    never_written: int = 0
    stale: int = 0
    summary: str = ""


class FailedCheck(BaseModel):
    """One PE's mismatch in one loop. The first on each PE has a `map`, and `files` in the run's folder."""

    pe: int
    loop: int
    graph: Omissible[str] = None
    tensor_index: int = 0
    linear_index: int | None = None
    actual: Value | None = None
    expected: Value | None = None
    mismatch_count: int = 0
    message: str = ""
    map: MismatchMap | None = None
    files: list[str] = []
