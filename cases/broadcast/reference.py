"""The inputs come stacked over PEs; a negative root counts from the last."""

from typing import Any

from numpy.typing import NDArray


def compute_reference(inputs: NDArray[Any], attrs: dict[str, Any]) -> list[NDArray[Any]]:
    return [inputs[attrs["root"]]]
