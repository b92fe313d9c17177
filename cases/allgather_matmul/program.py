"""A linear layer whose rows are split over the PEs: one kernel gathers them, and multiplies."""

from devval import PE, Step
from devval.cases import kit
from devval.cases.kit import matmul


def build(pe: PE) -> Step:
    (a, b), (c,) = pe.inputs, pe.outputs
    element_type, tile = matmul.element_type(a.dtype), matmul.tile(pe.attrs)
    kernels = pe.kernels("allgather_matmul", include=kit.HEADERS)
    m, _, k = pe.shape
    bands = min((m + tile - 1) // tile, kernels.workspace_bands())
    workspace = pe.empty((bands, pe.n_pes, min(m, tile), k), a.dtype, "workspace")

    # Interleaved graphs share the staging buffer, so all lay it out for the `a` of the largest shape.
    largest_m, _, largest_k = pe.largest_shape
    window_bytes = min(largest_m * largest_k * a.dtype.itemsize, pe.attrs["window_bytes"])
    staging = pe.symmetric(kernels.staging_bytes(pe.n_pes, window_bytes), name="staging")
    magic = pe.magic(kit.counter_magic())
    arguments = pe.ffts, a, b, c, *pe.shape, tile, element_type, workspace, staging, pe.n_pes, window_bytes

    def step() -> None:
        kernels.allgather_matmul(pe.stream, *arguments, magic)

    return step
