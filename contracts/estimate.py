"""A run's `estimate`: times from the model of the chip. None of them was measured."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from devval.contracts.omissible import Omissible

MODELLED = "modelled"
# In the run's folder.
TIMELINE_FILE = "modelled_timeline.json"


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class PipeEstimate(_Part):
    """As in msprof, `busy_us` is the mean over the cores that have the pipe. `bytes` is their sum.

    `busiest_core_us` is its time on the core that used it most.
    """

    busy_us: float
    busiest_core_us: float
    bytes: int


class SpanEstimate(_Part):
    """One frame of `SHMEMI_PROF_START` and `SHMEMI_PROF_END`, over all cores and launches."""

    frame: int
    count: int
    mean_us: float


class KernelEstimate(_Part):
    """One kernel on one PE. Times and bytes are means over its `launches` that were timed.

    `launch_us` is the part of `duration_us` before its cores start. `bound_by` is the key in `pipes` that was
    busiest on any one core, and `peer_wait_us` the longest that one core waited for other PEs. `blocks` and
    `peak_ub_bytes`, which counts the bytes that one core wrote, are the largest of any launch.
    """

    name: str
    pe: int
    graph: Omissible[str] = None
    launches: int
    blocks: int
    duration_us: float
    launch_us: float
    bound_by: str
    peer_wait_us: float
    peak_ub_bytes: int
    pipes: dict[str, PipeEstimate]
    spans: Omissible[list[SpanEstimate]] = None


class Estimate(_Part):
    """`duration_us` is the slowest PE's time for one execution of a case, or for all of a program's work.

    It is null if the run failed, or not all of it could be timed. `model` is a digest of the model and its
    figures, so estimates that differ in it cannot be compared. `notes` say what was left out.
    """

    timing_source: Literal["modelled"] = "modelled"
    model: str = ""
    duration_us: float | None = None
    kernels: list[KernelEstimate] = []
    notes: list[str] = []

    def slowest_kernels(self) -> list[KernelEstimate]:
        """Each kernel of each graph once, as it ran on the PE on which it took longest."""
        slowest: dict[tuple[str, str | None], KernelEstimate] = {}
        for kernel in self.kernels:
            known = slowest.setdefault((kernel.name, kernel.graph), kernel)
            if kernel.duration_us > known.duration_us:
                slowest[kernel.name, kernel.graph] = kernel
        return list(slowest.values())
