"""The inputs come stacked over PEs, which is what every PE should end with."""

from typing import Any

from numpy.typing import NDArray


def compute_reference(inputs: NDArray[Any]) -> list[NDArray[Any]]:
    return [inputs]
