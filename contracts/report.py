"""`report.json`: upstream's schema 2 for each run, and our additions."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from devval.contracts.comparison import Comparison, ShapeComparison, SpeedComparison
from devval.contracts.errors import ExitCode
from devval.contracts.estimate import Estimate
from devval.contracts.findings import Finding, InferredFlags, SuppressionRule
from devval.contracts.notes import (
    AbiMetadata,
    Codegen,
    FirstDifference,
    PyptoReport,
    StepReport,
    TilingReport,
)
from devval.contracts.omissible import Omissible
from devval.contracts.performance import Performance
from devval.contracts.verdicts import FailedCheck, MismatchCounts, TensorVerdict

StageStatus = Literal[
    "passed", "failed", "precision_failed", "required_capability_failed", "skipped", "not_applicable"
]

STATUS_OF_EXIT: dict[int, StageStatus] = {
    ExitCode.OK: "passed",
    ExitCode.USAGE: "failed",
    ExitCode.CAPABILITY: "required_capability_failed",
    ExitCode.FAILED: "failed",
    ExitCode.MISMATCH: "precision_failed",
}

# The characters of `Checks.grid`.
PASSED, FAILED, MISSING = ".", "X", "?"

# The flags of a run that differ from their defaults, under the names that `Options` gives them.
GivenOptions = dict[str, bool | int | float | str | list[int] | None]


class Decision(BaseModel):
    result: Literal["passed", "failed", "skipped", "not_applicable"]
    reason: str = ""


class Precision(MismatchCounts):
    """Totals over the outputs of one check: the first that failed, or else PE 0's last."""

    tensor_count: int = 0
    outputs: list[TensorVerdict] = []
    artifact: str = ""


class OutputTolerance(BaseModel):
    """What one output was held to. A case's own `check` replaces it."""

    dtype: str
    atol: float
    rtol: float
    int_atol: int
    max_mismatch_ratio: float


class BenchFigures(BaseModel):
    """A run's row of `devval bench`: the time of one collective, and bandwidths in GB/s."""

    size_bytes: int
    time_us: float | None = None
    algbw_gb_s: float | None = None
    busbw_gb_s: float | None = None


class Rank(BaseModel):
    """`exit_code` is negative for a signal, and null for a PE that never started. `log` is a path.

    After a failure, `standing` says what the PE was doing. For `kernels_run`, see `RunReport`. Under
    `devval check`, `command` is its command line, and `exit_code` is null too if it could not record its end.
    """

    pe: int
    pid: int | None = None
    host: str = ""
    device: int | None = None
    exit_code: int | None = None
    log: str = ""
    standing: str = ""
    kernels_run: Omissible[int] = None
    command: Omissible[str] = None


class Checks(BaseModel):
    """`grid` has a string for each PE with a character for each loop; `failures` is capped.

    In an interleaved run, `graph_of_loop` has each loop's index into `graphs`, which has their names.
    """

    expected: int = 0
    received: int = 0
    failed: int = 0
    first_failure: FailedCheck | None = None
    failures: list[FailedCheck] = []
    grid: list[str] = []
    graphs: Omissible[list[str]] = None
    graph_of_loop: Omissible[list[int]] = None


class Failure(BaseModel):
    """The first cause. `pe` is null where no PE is to blame."""

    pe: int | None = None
    message: str
    log_tail: str = ""


class RunParameters(TypedDict, total=False):
    """Upstream's record of the command line. A case that gave no run has only the shape and the mode."""

    selected_shape: list[int]
    profile: str
    device: int
    warmup: int
    repeat: int
    mode: str
    profiler_requested: bool
    variant: str
    metric: str


class RunReport(BaseModel):
    """One run.

    `kernels_run` counts the user's kernels and operators that began to run, on all PEs and in all loops. It
    is left out where the backend does not count them. `test` names the pytest test that started a group of
    `devval check`.
    """

    # Every key that devval writes is declared; `extra` keeps those that a user's own program notes.
    model_config = ConfigDict(extra="allow")

    schema_version: Literal[2] = 2
    case_id: str = "unknown"
    case: str = "unknown"
    label: str = ""
    stage_status: StageStatus = "failed"
    exit_code: int = ExitCode.FAILED
    stage: str = "preflight"
    reason: str = ""
    error_code: str = ""
    backend: str = ""
    simulated: bool = False
    soc_profile: str = ""
    soc: str = ""
    profile: str = ""
    variant: str = ""
    step: int = -1
    shape: list[int] = []
    dtype: str = ""
    config: str | None = None
    pes: int = 1
    loops: int = 0
    seed: int = 0
    eager: bool = False
    checked: bool = False
    deterministic: bool | None = None
    time_sliced: bool = False
    rerun: str = ""
    options: GivenOptions = {}
    case_dir: str = ""
    folder: str = ""
    report_path: str = ""
    started_at: str = ""
    seconds: float = 0.0
    kernels_run: Omissible[int] = None
    test: Omissible[str] = None
    failure: Failure | None = None
    findings: list[Finding] = []
    inferred_flags: list[InferredFlags] = []
    checker_limits: list[str] = []
    warnings: list[str] = []
    checks: Checks = Field(default_factory=Checks)
    ranks: list[Rank] = []
    precision: Precision = Field(default_factory=Precision)
    tolerances: Omissible[list[OutputTolerance]] = None
    bench: Omissible[BenchFigures] = None
    estimate: Omissible[Estimate] = None
    metric: str = "runner_wall_clock"
    performance: Performance = {}
    performance_comparison: SpeedComparison = {"status": "not_applicable"}
    steps: list[StepReport] = []
    requested_abi: str = ""
    actual_abi: str = ""
    abi_metadata: AbiMetadata = {}
    support_decisions: dict[str, Decision] = {}
    run_parameters: RunParameters = {}
    artifact_paths: list[str] = []
    artifact: list[str] | str = []

    # From the kinds of variant that have them; see `Notes`.
    kernel_count: Omissible[int] = None
    kernel_names: Omissible[list[str]] = None
    tiling_time_us: Omissible[float] = None
    workspace_size: Omissible[int] = None
    block_dimension: Omissible[int] = None
    codegen: Omissible[Codegen] = None
    local_abi_metadata: Omissible[AbiMetadata] = None
    first_difference: Omissible[FirstDifference] = None
    tiling: Omissible[TilingReport] = None
    pypto: Omissible[PyptoReport] = None

    # Upstream's further keys in a job that compares runs.
    returncode: Omissible[int] = None
    execution_exit_code: Omissible[int] = None
    artifact_root: Omissible[str] = None

    @property
    def passed(self) -> bool:
        return self.stage_status == "passed"


class CommandReport(BaseModel):
    """One start of the command of `devval check`. Its groups are the runs with the same `seed`.

    `exit_code` is negative for a signal, and null if devval ended it. `failure` is empty if it succeeded.
    """

    arguments: list[str]
    seed: int = 0
    exit_code: int | None = None
    failure: str = ""
    warnings: list[str] = []
    notes: list[str] = []
    seconds: float = 0.0
    rerun: str = ""


class FileCoverage(BaseModel):
    """How many lines of kernel code a file has, and the text of those that no PE ran, by number."""

    file: str
    lines: int
    not_run: dict[str, str] = {}


class Report(BaseModel):
    """A whole job. Its status is failed until it is `complete`, so that a killed job never leaves a pass."""

    format_version: Literal[1] = 1
    stage_status: StageStatus = "failed"
    exit_code: int = ExitCode.FAILED
    complete: bool = False
    stage: str = "execution"
    reason: str = ""
    simulated: bool = False
    devval_version: str = ""
    output_dir: str = ""
    started_at: str = ""
    seconds: float = 0.0
    runs: list[RunReport] = []
    comparisons: list[Comparison] = []
    warnings: list[str] = []
    suppressions: Omissible[list[SuppressionRule]] = None
    coverage: Omissible[list[FileCoverage]] = None
    commands: Omissible[list[CommandReport]] = None
    host_policy: Omissible[str] = None
    shapes: Omissible[list[ShapeComparison]] = None

    @property
    def passed(self) -> bool:
        return self.stage_status == "passed"
