"""Each variant names one kernel source."""

import itertools

from devval import PE, Step


def build(pe: PE) -> Step:
    kernels = pe.kernels(pe.attrs["source"])
    (x,), (y,) = pe.inputs, pe.outputs
    inbox = pe.symmetric(x.shape, x.dtype, "inbox")
    flags = pe.symmetric(32, "int32", "flags")
    magic = pe.magic(lambda loop: loop + 1)
    calls = itertools.count(1)

    def step() -> None:
        round_number = next(calls) if pe.attrs["source"] == "frozen_round" else magic
        kernels.ring_shift(pe.stream, x, y, x.size, inbox, flags, round_number)

    return step
