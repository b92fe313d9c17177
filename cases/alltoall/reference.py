"""The inputs are indexed by sender, then by receiver."""

from typing import Any

from numpy.typing import NDArray


def compute_reference(inputs: NDArray[Any], pe: int) -> list[NDArray[Any]]:
    return [inputs[:, pe]]
