"""The cube core's layouts in NumPy."""

import numpy as np

from support.snippets import DTYPES

BITS = {name: 8 * dtype.itemsize for name, dtype in DTYPES.items()} | {"int4b_t": 4}


def padded(matrix, rows, columns):
    """With zeros up to multiples of those sizes."""
    return np.pad(
        matrix, [(0, -size % unit) for size, unit in zip(matrix.shape, (rows, columns), strict=True)]
    )


def fractals(matrix, columns):
    """Indexed by the fractal's row and column, and then by the row and column inside it."""
    whole = padded(matrix, 16, columns)
    return whole.reshape(-1, 16, whole.shape[1] // columns, columns).transpose(0, 2, 1, 3)


def zz(matrix, columns):
    """Rows of fractals, as the left matrix lies in L0A."""
    return fractals(matrix, columns).ravel()


def nz(matrix, columns):
    """Columns of fractals, as a matrix lies in L1 or L0C."""
    return fractals(matrix, columns).transpose(1, 0, 2, 3).ravel()


def zn(matrix, rows):
    """Rows of transposed fractals, as the right matrix lies in L0B."""
    return nz(matrix.T, rows)


def from_nz(values, rows, columns):
    """The matrix that lies in L0C."""
    height, width = -(-rows // 16) * 16, -(-columns // 16) * 16
    strips = values[: height * width].reshape(-1, height, 16)
    return strips.transpose(1, 0, 2).reshape(height, width)[:rows, :columns]


def nibbles(values):
    """Two values in each byte, the first in its low half."""
    pairs = np.asarray(values).astype(np.uint8).reshape(-1, 2) & 15
    return pairs[:, 0] | pairs[:, 1] << 4


def random_values(name, shape, seed=0):
    """Floats have few bits, so that sums of their products are exact in any order."""
    random = np.random.default_rng(seed)
    if name == "int4b_t":
        return random.integers(-8, 8, shape).astype(np.int8)
    if DTYPES[name].kind in "iu":
        return random.integers(-128, 128, shape).astype(DTYPES[name])
    return (random.integers(-100, 100, shape) / 8).astype(DTYPES[name])
