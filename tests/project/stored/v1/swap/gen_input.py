import numpy as np


def generate_inputs(shape, pe, loop, dtype):
    return [(np.arange(shape[0]) + 10 * pe + loop).astype(dtype)]
