"""NVIDIA GPUs, through the driver's Python bindings and `nvcc`."""

from devval.rank_runtime.backends.cuda.backend import CudaBackend

__all__ = ["CudaBackend"]
