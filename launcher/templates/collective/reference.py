"""What PE `pe` should end with. Each input arrives stacked over PEs: `inputs[2]` is PE 2's."""

from typing import Any

from numpy.typing import NDArray


def compute_reference(inputs: NDArray[Any], pe: int, n_pes: int) -> list[NDArray[Any]]:
    return [inputs[(pe - 1) % n_pes]]
