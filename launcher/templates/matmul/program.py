"""The host's side: `build` runs once, and its step is captured once and replayed in every loop."""

from devval import PE, Step

# A copy to L1 holds the length of a row in 16 bits.
MAX_ROW_ELEMENTS = 65_535


def build(pe: PE) -> Step:
    m, n, k = pe.shape
    if max(n, k) > MAX_ROW_ELEMENTS:
        raise ValueError(f"N is {n:,} and K is {k:,}, but the kernel takes at most {MAX_ROW_ELEMENTS:,}")
    kernels = pe.kernels("matmul")  # matmul.cpp beside this file
    (a, b), (c,) = pe.inputs, pe.outputs

    def step() -> None:
        kernels.launch_matmul(pe.stream, pe.profile.chip.cube_cores, a, b, c, m, n, k)

    return step
