"""The shape is (token capacity, hidden size). Counts and routes change with the PE and the loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from devval.cases import kit

NO_EXPERT = -1


def generate_inputs(
    shape: tuple[int, ...], pe: int, n_pes: int, loop: int, dtype: np.dtype[Any], attrs: dict[str, Any]
) -> list[NDArray[Any]]:
    if len(shape) != 2:
        raise ValueError(f"the shape is (token capacity, hidden size), so it needs two numbers, not {shape}")
    capacity, hidden = shape
    source = kit.generator(pe, loop)

    # Each PE is in turn partly filled, empty and full.
    token_count = (source.integers(1, capacity + 1), 0, capacity)[(pe + loop) % 3]

    # In every other loop, one expert gets no token at all.
    experts = np.arange(n_pes, dtype=np.int32)
    if loop % 2 and n_pes > 1:
        experts = np.delete(experts, loop // 2 % n_pes)
    choices = source.permuted(np.tile(experts, (capacity, 1)), axis=1)[:, : attrs["top_k"]]
    routes = np.full((capacity, attrs["top_k"]), NO_EXPERT, np.int32)
    routes[:, : choices.shape[1]] = choices
    routes[:, 1:][source.random(routes[:, 1:].shape) < 0.2] = NO_EXPERT

    tokens = kit.random_values(source, shape, dtype)
    bias = kit.random_values(source, (hidden,), dtype)
    return [tokens, np.array([token_count], np.int32), routes, bias]
