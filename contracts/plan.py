"""One run as planned, and each PE's part in it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from devval.contracts.case import SELECTED_DTYPE, Case, TensorSpec, Variant
from devval.contracts.interleaving import replay_order
from devval.contracts.kernels import BuildRequest, CompilerSwitches
from devval.contracts.options import Metric, Mode
from devval.contracts.profile import Profile
from devval.contracts.shapes import Shape, format_shape, resolve_shape

# In the output folder: where the simulator leaves its counts until the job has merged them.
COVERAGE_FOLDER = ".coverage"
# And where it leaves its traces until they have been timed.
TRACES_FOLDER = ".traces"


class Machine(BaseModel):
    """What a backend finds on this host. Where `shares_devices`, several PEs may use one device.

    A device's number is this process's own. `logical_ids` are the driver's numbers for the devices, which a
    container may change, and `physical_ids` the host's. Each is empty if the backend cannot tell.
    """

    soc_name: str
    device_count: int
    shares_devices: bool = False
    logical_ids: tuple[int, ...] = ()
    physical_ids: tuple[int, ...] = ()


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
    switches: CompilerSwitches = CompilerSwitches()
    coverage: bool = False
    estimate: bool = False


class VariantPlan(BaseModel):
    """What a variant's kind asks of the harness.

    abi: the Autofuse launch function that the variant wants, if it has one.
    intermediate_dtypes: those of tensors that it makes itself, which the support matrix must allow too.
    kernel_count: the kernels in one execution, reported unless the worker or a profiler counts them.
    source_folder: where `pe.kernels` and `pe.tiling` look for sources, relative to the case's folder.
    raw_inputs: an input only needs the declared size in bytes, since upstream passes it as a raw file.
    raw_files: PE 0 leaves upstream's `input_N.bin` and `output_N.bin` in the run's folder.
    may_change_inputs: overwriting an input is no failure.
    worker_modules: imported once before the workers are forked.
    """

    model_config = ConfigDict(frozen=True)

    abi: str = ""
    intermediate_dtypes: tuple[str, ...] = ()
    kernel_count: int = 1
    source_folder: Path = Path()
    raw_inputs: bool = False
    raw_files: bool = False
    may_change_inputs: bool = False
    worker_modules: tuple[str, ...] = ()


class GraphPlan(BaseModel):
    """What differs between the graphs of an interleaved run."""

    model_config = ConfigDict(frozen=True)

    shape: Shape
    config: str | None
    attrs: dict[str, Any]
    variant_plan: VariantPlan

    @property
    def name(self) -> str:
        return self.config or format_shape(self.shape)


class CaseRun(RunBase):
    """One cell of a case: variant × shape × dtype × PEs.

    `loops` executions come first, then `warmup`, then `repeat` timed ones; all are checked. With
    `profiled`, the device's profiler covers the timed ones. `skew` is the longest delay between loops, in ms.
    `script_modules` are imported ahead of `gen_input.py` and `reference.py`.

    An interleaved run has `graphs`, the largest first, and replays each `loops` times. Its own shape is the
    first one's, and it is never timed.
    """

    kind: Literal["case"] = "case"
    case_dir: Path
    case: Case
    variant_name: str
    shape: Shape
    dtype: str
    config: str | None = None
    attrs: dict[str, Any] = {}
    variant_plan: VariantPlan = VariantPlan()
    script_modules: tuple[str, ...] = ()
    loops: int = 1
    warmup: int = 0
    repeat: int = 0
    mode: Mode = "run"
    metric: Metric = "runner_wall_clock"
    profiled: bool = False
    eager: bool = False
    skew: float = 0
    back_to_back: bool = False
    graphs: tuple[GraphPlan, ...] = ()

    @property
    def variant(self) -> Variant:
        return self.case.variants[self.variant_name]

    @property
    def executions(self) -> int:
        return self.loops * max(len(self.graphs), 1) + self.warmup + self.repeat

    def graph_runs(self) -> list["CaseRun"]:
        """Each graph as a run of its own."""
        return [self.model_copy(update={**dict(graph), "graphs": ()}) for graph in self.graphs] or [self]

    def graph_of(self, loop: int) -> int:
        return _order(len(self.graphs), self.loops, self.seed)[loop] if self.graphs else 0

    def graph_name(self, loop: int | None) -> str | None:
        """`None` unless the run is interleaved and has that loop."""
        is_known = self.graphs and loop is not None and 0 <= loop < self.executions
        return self.graphs[self.graph_of(loop or 0)].name if is_known else None

    def loops_of(self, graph: int) -> Sequence[int]:
        """The loops in which a graph is executed, in order."""
        loops = range(self.executions)
        return [loop for loop in loops if self.graph_of(loop) == graph] if self.graphs else loops

    @property
    def label(self) -> str:
        """Names this cell among those of its case."""
        point = f"{len(self.graphs)}graphs" if self.graphs else self.config or format_shape(self.shape)
        parts = [self.variant_name, point, self.dtype, f"{self.n_pes}pe"]
        return "-".join(parts + ["eager"] * self.eager + [f"seed{self.seed}"] * bool(self.seed))

    def dtype_of(self, declared: str) -> str:
        return self.dtype if declared == SELECTED_DTYPE else declared

    def shape_of(self, spec: TensorSpec) -> Shape:
        return self.shape if spec.dynamic else resolve_shape(spec.shape, self.shape, self.n_pes, self.attrs)

    def has_slice_for_each_pe(self, output: TensorSpec) -> bool:
        """Whether the output is made of equal parts, one from each PE, as an allgather's or alltoall's is."""
        if self.case.bandwidth and self.case.bandwidth.collective == "alltoall":
            return True
        try:
            doubled = self.model_copy(update={"n_pes": 2 * self.n_pes}).shape_of(output)
        except ValueError:
            return False
        pairs = list(
            dropwhile(lambda pair: pair == (1, 1), zip(self.shape_of(output), doubled, strict=False))
        )
        return bool(pairs) and pairs[0][1] == 2 * pairs[0][0]


_order = lru_cache(maxsize=16)(replay_order)


class ExecRun(RunBase):
    """A whole program with its own `main`: built from `build`, or prebuilt at `program`.

    A script may need an `interpreter` to start it, and `variables` that lead it to the SDK.
    """

    kind: Literal["program"] = "program"
    name: str
    build: BuildRequest | None = None
    program: Path | None = None
    interpreter: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    arguments: tuple[str, ...] = ()
    tool: Literal["msprof", "mssanitizer"] | None = None

    @property
    def label(self) -> str:
        return "-".join(["exec", f"{self.n_pes}pe"] + [f"seed{self.seed}"] * bool(self.seed))


class CheckedRun(ExecRun):
    """The PEs that the command of `devval check` started as its nth `group`; with 0, the command itself."""

    group: int

    @property
    def label(self) -> str:
        name = [f"group{self.group}", f"{self.n_pes}pe"] if self.group else ["command"]
        return "-".join(name + [f"seed{self.seed}"] * bool(self.seed))


Run = Annotated[CaseRun | ExecRun, Field(discriminator="kind")]


class Assignment(BaseModel):
    """What one PE is told of its run.

    `serial` numbers the run within the job and `token` is unique to it on any machine. `folder` is where
    this PE's files go; those of a PE on another host are sent to rank 0 afterwards. An `isolated` PE has no
    peers: its run spans hosts, or groups of cards, and the backend or the chip cannot. The supervisor takes
    events as JSON lines: the worker's on `events_fd`, and the simulator's, from any process, at the socket
    named `events_socket`.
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
    events_socket: str = ""

    @property
    def coverage_folder(self) -> Path | None:
        return self.output_dir / COVERAGE_FOLDER if self.run.coverage else None

    @property
    def traces_folder(self) -> Path | None:
        return self.output_dir / TRACES_FOLDER if self.run.estimate else None


# The name by which backends written for release 0.1 import it.
Seat = Assignment
