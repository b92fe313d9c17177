"""What a user may ask of a job: the flags of `devval run`, as one model."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, field_validator

from devval.contracts.dtypes import ALIASES, known_dtype
from devval.contracts.kernels import CompilerSwitches
from devval.contracts.limits import MAX_LOOPS, MAX_PES, MAX_RANK

Mode = Literal["prepare", "functional", "run", "performance"]
Metric = Literal["runner_wall_clock", "device_kernel_duration"]
OnOff = Literal["on", "off"]

DEFAULT_OUTPUT_DIR = Path("device_validation_artifacts")


def split_ip_port(url: str) -> tuple[str, int]:
    """The host and port of a SHMEM address."""
    match = re.fullmatch(r"tcp://([\w.-]+):(\d{1,5})|tcp6://\[([\da-fA-F:.]+)\]:(\d{1,5})", url, re.ASCII)
    if not match or len(url) >= 64 or not 1025 <= int(match[2] or match[4]) <= 65535:
        raise ValueError(
            f"{url!r} is not tcp://HOST:PORT or tcp6://[ADDRESS]:PORT with a port from 1025 to 65535"
        )
    return match[1] or match[3], int(match[2] or match[4])


class Options(BaseModel):
    """Each field is the flag of the same name; `None` leaves the choice to the case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pes: int | None = Field(None, ge=1, le=MAX_PES)
    loops: int | None = Field(None, ge=1, le=MAX_LOOPS)
    variant: str | None = None
    shape: Annotated[tuple[PositiveInt, ...], Field(min_length=1, max_length=MAX_RANK)] | None = None
    dtype: str | None = None
    config: str | None = None
    eager: bool = False
    with_eager: bool = False
    backend: str = "auto"
    launcher: Literal["spawn", "mpirun"] = "spawn"
    soc_profile: str | None = None
    profile: Path | None = None
    device: int | None = None
    gnpus: PositiveInt | None = None
    ipport: str | None = None
    mode: Mode = "run"
    warmup: int | None = Field(None, ge=0, le=MAX_LOOPS)
    repeat: int | None = Field(None, ge=1, le=MAX_LOOPS)
    metric: Metric = "runner_wall_clock"
    profiler: bool = False
    check: bool = True
    auto_sync: OnOff = "on"
    auto_flush: OnOff = "off"
    seed: NonNegativeInt = Field(0, lt=1 << 63)
    schedules: int = Field(1, ge=1, le=10_000)
    skew: float = Field(0, ge=0, le=60_000)
    back_to_back: bool = False
    interleave: bool = False
    suppressions: Path | None = None
    coverage: bool = False
    estimate: bool = False
    timeout: float | None = Field(None, gt=0, le=1_000_000)
    debug: bool = False
    gdb: NonNegativeInt | None = None
    jobs: PositiveInt | None = None
    failed: bool = False
    output_dir: Path = DEFAULT_OUTPUT_DIR
    junit: Path | None = None
    sarif: Path | None = None
    quiet: bool = False

    def compiler_switches(self) -> CompilerSwitches:
        return CompilerSwitches(auto_sync=self.auto_sync == "on", auto_flush=self.auto_flush == "on")

    @field_validator("dtype")
    @classmethod
    def _canonical_dtype(cls, name: str | None) -> str | None:
        return None if name is None else known_dtype(ALIASES.get(name, name))

    @field_validator("suppressions")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        """A run's `rerun` command must work from any folder."""
        return path and path.absolute()

    @field_validator("ipport")
    @classmethod
    def _shmem_address(cls, url: str | None) -> str | None:
        if url is not None:
            split_ip_port(url)
        return url
