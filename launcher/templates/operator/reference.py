"""What the operator should give. `attrs` are those of case.json."""

from typing import Any

from numpy.typing import NDArray


def compute_reference(x: NDArray[Any], attrs: dict[str, Any]) -> list[NDArray[Any]]:
    return [x * x.dtype.type(attrs["factor"])]
