"""Every input comes stacked over PEs. Rows beyond a token count are masked, and so go unchecked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.cases import kit


def compute_reference(
    tokens: NDArray[Any], token_counts: NDArray[Any], routes: NDArray[Any], biases: NDArray[Any], pe: int
) -> list[NDArray[Any]]:
    received = np.ma.array(np.zeros_like(tokens), mask=True)
    received_counts = np.zeros(len(tokens), np.int32)
    for sender, (count,) in enumerate(token_counts):
        rows = tokens[sender, :count][(routes[sender, :count] == pe).any(axis=1)]
        received[sender, : len(rows)] = rows
        received_counts[sender] = len(rows)

    combined = np.ma.array(np.zeros_like(tokens[pe]), mask=True)
    for index, route in enumerate(routes[pe, : token_counts[pe, 0]]):
        combined[index] = kit.ordered_sum(tokens[pe, index] + biases[route[route >= 0]])
    return [received, received_counts, combined]
