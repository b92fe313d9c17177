"""A linear layer whose K is split over the PEs: one kernel multiplies, and sums the PEs' products."""

from devval import PE, Step
from devval.cases import kit
from devval.cases.kit import matmul


def build(pe: PE) -> Step:
    (a, b), (c,) = pe.inputs, pe.outputs
    element_type, tile = matmul.element_type(a.dtype), matmul.tile(pe.attrs)
    kernels = pe.kernels("matmul_allreduce", include=kit.HEADERS)
    staging = pe.symmetric(kernels.staging_bytes(pe.n_pes, tile), name="staging")
    magic = pe.magic(kit.counter_magic())
    ffts = pe.ffts

    def step() -> None:
        kernels.matmul_allreduce(
            pe.stream, ffts, a, b, c, *pe.shape, tile, element_type, staging, pe.n_pes, magic
        )

    return step
