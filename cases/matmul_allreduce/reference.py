"""Both inputs come stacked over PEs. Each PE's product is rounded before the products are summed."""

from typing import Any

from numpy.typing import NDArray

from devval.cases import kit
from devval.cases.kit import matmul


def compute_reference(a: NDArray[Any], b: NDArray[Any]) -> list[NDArray[Any]]:
    return [kit.ordered_sum(matmul.product(a, b))]
