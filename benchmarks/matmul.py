"""A simulated float16 matmul of 2048 cubed, without and with the checker, beside NumPy's in float32."""

import ctypes
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from vector_add import DEVICE_TO_HOST, HOST_TO_DEVICE, best_seconds, call

from devval.contracts.kernels import BuildRequest
from devval.launcher.planning.catalog import load_profile
from devval.simulator.build import build_kernels, runtime_library
from devval.simulator.settings import Settings

SIZE = 2048
TARGETS = {"unchecked": 4, "checked": 8}


def measure(mode: str) -> None:
    profile, _ = load_profile("ascend910_9362")
    os.environ.update(
        Settings(job="", pe=0, n_pes=1, profile=profile, checked=mode == "checked").environment()
    )
    request = BuildRequest(sources=(Path(__file__).resolve().with_suffix(".cpp"),))
    kernels = ctypes.CDLL(str(build_kernels(request, profile).path))
    acl = ctypes.CDLL(str(runtime_library()))
    call(acl, "aclInit", None)
    call(acl, "aclrtSetDevice", 0)

    left, right, actual = np.random.default_rng(0).uniform(-1, 1, (3, SIZE, SIZE)).astype(np.float16)
    size = ctypes.c_size_t(left.nbytes)
    buffers = [ctypes.c_void_p() for _ in range(3)]
    for buffer, values in zip(buffers, (left, right, actual), strict=True):
        call(acl, "aclrtMalloc", ctypes.byref(buffer), size, 0)
        call(acl, "aclrtMemcpy", buffer, size, values.ctypes, size, HOST_TO_DEVICE)

    def simulate() -> None:
        kernels.matmul_float16(*buffers, SIZE)
        call(acl, "aclrtSynchronizeDevice")

    expected = np.zeros((SIZE, SIZE), np.float32)
    seconds = best_seconds(simulate)
    baseline = best_seconds(
        partial(np.matmul, left.astype(np.float32), right.astype(np.float32), out=expected)
    )
    call(acl, "aclrtMemcpy", actual.ctypes, size, buffers[2], size, DEVICE_TO_HOST)
    call(acl, "aclFinalize")
    assert np.allclose(actual, expected, rtol=1e-3, atol=1e-3)
    print(
        f"{mode}: {seconds * 1e3:.0f} ms against {baseline * 1e3:.0f} ms, "
        f"{seconds / baseline:.2f}x (target at most {TARGETS[mode]}x)"
    )


def main() -> None:
    # The simulator and NumPy's BLAS both read their settings once, so each mode needs a process.
    one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    for mode in TARGETS:
        subprocess.run([sys.executable, __file__, mode], env=os.environ | one_thread, check=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if len(sys.argv) > 1 else main()
