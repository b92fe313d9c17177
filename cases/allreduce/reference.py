"""The inputs come stacked over PEs."""

from typing import Any

from numpy.typing import NDArray

from devval.cases import kit


def compute_reference(inputs: NDArray[Any]) -> list[NDArray[Any]]:
    return [kit.ordered_sum(inputs)]
