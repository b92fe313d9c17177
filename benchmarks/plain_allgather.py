"""The work of `aclgraph_allgather` with nothing but mpi4py and NumPy: the baseline of main_job.py."""

import numpy as np
from mpi4py import MPI

LENGTHS = (262_144, 524_288)
LOOPS = 3


def check_length(world: MPI.Intracomm, length: int) -> None:
    inputs = np.random.default_rng(42).integers(10, size=(world.size, length), dtype=np.int32)
    growing, constant = inputs[world.rank].copy(), inputs[world.rank].copy()
    gathered = np.empty((2, inputs.size), np.int32)
    for loop in range(LOOPS):
        growing += constant
        for source, target in zip((growing, constant), gathered, strict=True):
            world.Allgather(source, target)
        np.testing.assert_array_equal(gathered[0] + gathered[1], (loop + 3) * inputs.reshape(-1))


if __name__ == "__main__":
    for each in LENGTHS:
        check_length(MPI.COMM_WORLD, each)
