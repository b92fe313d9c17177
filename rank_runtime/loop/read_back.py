"""Copying an output back to the host after a loop."""

import numpy as np

from devval.golden.compare import bits
from devval.golden.oracle import Array
from devval.rank_runtime.api.context import RunContext
from devval.rank_runtime.api.tensors import Tensor

PIECE_BYTES = 2 << 20


class ReadBack:
    """A large output is read in pieces, and has no copy on the host while it equals its golden bit for bit.

    Either way each byte is read once, and the device's checker is asked whether it is initialised.
    """

    def __init__(self, context: RunContext, tensor: Tensor) -> None:
        self._context = context
        self._tensor = tensor
        self._copy: Array | None = None

    def read(self, golden: Array) -> Array:
        """The output's values. They may share memory with `golden`, and are valid until the next call."""
        if self._copy is not None:
            self._download(self._copy, golden)
        elif self._tensor.nbytes > PIECE_BYTES and self._has_layout_of(golden):
            self._copy = self._copy_if_different(golden)
        else:
            self._copy = np.empty(self._tensor.shape, self._tensor.dtype)
            self._download(self._copy, golden)
        return golden if self._copy is None else self._copy

    def _has_layout_of(self, golden: Array) -> bool:
        is_plain = type(golden) is np.ndarray and golden.flags.c_contiguous
        return is_plain and (golden.shape, golden.dtype) == (self._tensor.shape, self._tensor.dtype)

    def _copy_if_different(self, golden: Array) -> Array | None:
        expected = golden.reshape(-1)
        scratch = np.empty(PIECE_BYTES // expected.itemsize, expected.dtype)
        for start in range(0, expected.size, scratch.size):
            end = min(start + scratch.size, expected.size)
            piece = scratch[: end - start]
            self._download(piece, expected[start:end], start)
            if not np.array_equal(bits(piece), bits(expected[start:end])):
                copy = np.empty_like(expected)
                copy[:start], copy[start:end] = expected[:start], piece
                self._download(copy[end:], expected[end:], end)
                return copy.reshape(golden.shape)
        return None

    def _download(self, into: Array, golden: Array, first_element: int = 0) -> None:
        if into.size:
            device = self._context.device
            device.download(into, self._tensor.address + first_element * into.itemsize)
            device.check_output(self._tensor.name, into, golden, first_element)
