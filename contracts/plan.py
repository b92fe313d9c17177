"""One run as planned, and one PE's seat in it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from devval.contracts.case import SELECTED_DTYPE, Case, TensorSpec, Variant
from devval.contracts.kernels import BuildRequest
from devval.contracts.options import Metric, Mode
from devval.contracts.profile import Profile
from devval.contracts.shapes import Shape, format_shape, resolve_shape


class Machine(BaseModel):
    """What a backend finds on this host. Where `shares_devices`, several PEs may use one device."""

    soc_name: str
    device_count: int
    shares_devices: bool = False


class RunBase(BaseModel):
    """What every kind of run has. `timeout` is in seconds, and `gdb` names the PE to debug."""

    model_config = ConfigDict(frozen=True)

    backend: str
    profile: Profile
    profile_path: Path
    n_pes: int
    checked: bool
    seed: int
    timeout: float
    gdb: int | None = None
    debug: bool = False


class CaseRun(RunBase):
    """One cell of a case: variant × shape × dtype × PEs.

    `loops` executions come first, then `warmup`, then `repeat` timed ones; all are checked. With
    `profiled`, the device's profiler covers the timed ones. `skew` is the longest delay between loops, in ms.
    """

    kind: Literal["case"] = "case"
    case_dir: Path
    case: Case
    variant_name: str
    shape: Shape
    dtype: str
    config: str | None = None
    attrs: dict[str, Any] = {}
    abi: str = ""
    loops: int = 1
    warmup: int = 0
    repeat: int = 0
    mode: Mode = "run"
    metric: Metric = "runner_wall_clock"
    profiled: bool = False
    eager: bool = False
    skew: float = 0
    back_to_back: bool = False

    @property
    def variant(self) -> Variant:
        return self.case.variants[self.variant_name]

    @property
    def executions(self) -> int:
        return self.loops + self.warmup + self.repeat

    @property
    def label(self) -> str:
        """Names this cell among those of its case."""
        point = self.config or format_shape(self.shape)
        parts = [self.variant_name, point, self.dtype, f"{self.n_pes}pe"]
        return "-".join(parts + ["eager"] * self.eager + [f"seed{self.seed}"] * bool(self.seed))

    def dtype_of(self, declared: str) -> str:
        return self.dtype if declared == SELECTED_DTYPE else declared

    def shape_of(self, spec: TensorSpec) -> Shape:
        return self.shape if spec.dynamic else resolve_shape(spec.shape, self.shape, self.n_pes, self.attrs)


class ProgramRun(RunBase):
    """A whole program with its own `main`: built from `build`, or prebuilt at `program`."""

    kind: Literal["program"] = "program"
    name: str
    build: BuildRequest | None = None
    program: Path | None = None
    arguments: tuple[str, ...] = ()
    tool: Literal["msprof", "mssanitizer"] | None = None

    @property
    def label(self) -> str:
        return "-".join(["exec", f"{self.n_pes}pe"] + [f"seed{self.seed}"] * bool(self.seed))


Run = Annotated[CaseRun | ProgramRun, Field(discriminator="kind")]


class Seat(BaseModel):
    """One PE's place in a run.

    `serial` numbers the run within the job and `token` is unique to it on any machine. `folder` is where
    this PE's files go; those of a PE on another host are sent to rank 0 afterwards. `events_fd` takes the
    simulator's JSON lines. An `isolated` PE's run spans hosts on a backend that cannot, so it has no peers.
    """

    model_config = ConfigDict(frozen=True)

    run: Run
    serial: int
    token: str
    pe: int
    device: int
    ip_port: str
    folder: Path
    output_dir: Path
    shares_device: bool = False
    isolated: bool = False
    events_fd: int | None = None
