"""The inputs are indexed by sender, then by receiver."""

from typing import Any

from numpy.typing import NDArray

from devval.cases import kit


def compute_reference(inputs: NDArray[Any], pe: int) -> list[NDArray[Any]]:
    return [kit.ordered_sum(inputs[:, pe])]
