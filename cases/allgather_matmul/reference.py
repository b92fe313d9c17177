"""Both inputs come stacked over PEs, so `a` is already gathered."""

from typing import Any

from numpy.typing import NDArray

from devval.cases.kit import matmul


def compute_reference(a: NDArray[Any], b: NDArray[Any], pe: int) -> list[NDArray[Any]]:
    return [matmul.product(a.reshape(-1, a.shape[-1]), b[pe])]
