"""Ascend cards, through CANN and SHMEM."""

from devval.rank_runtime.backends.ascend.backend import AscendBackend

__all__ = ["AscendBackend"]
