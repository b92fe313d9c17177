"""The host's side: `build` runs once on each PE, and its step is captured once and replayed in every loop."""

from devval import PE, Step

# A signal writes back a whole cache line, so each flag has one to itself.
FLAG_BYTES = 64


def build(pe: PE) -> Step:
    kernels = pe.kernels("ring")  # ring.cpp beside this file
    (x,), (y,) = pe.inputs, pe.outputs
    inbox = pe.symmetric(x.nbytes, name="inbox")
    arrived = pe.symmetric(FLAG_BYTES, name="arrived")
    taken = pe.symmetric(FLAG_BYTES, name="taken")
    # Capture freezes arguments, so the round must reach the kernel through device memory.
    round_number = pe.magic(lambda loop: loop + 1, name="round")

    def step() -> None:
        kernels.ring_shift(pe.stream, x, y, x.nbytes, inbox, arrived, taken, round_number)

    return step
