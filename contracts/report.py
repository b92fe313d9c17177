"""`report.json`: upstream's schema 2 for each run, and our additions."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from devval.contracts.errors import ExitCode
from devval.contracts.findings import Finding
from devval.contracts.verdicts import Mismatch, MismatchMap, TensorVerdict, Value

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


class Decision(BaseModel):
    result: Literal["passed", "failed", "skipped", "not_applicable"]
    reason: str = ""


class Precision(BaseModel):
    """Upstream's view of the comparison: the first failed check, or else PE 0's last."""

    passed: bool = False
    tensor_count: int = 0
    element_count: int = 0
    unchecked_count: int = 0
    mismatch_count: int = 0
    nan_mismatch_count: int = 0
    inf_mismatch_count: int = 0
    max_abs_error: float = 0.0
    max_rel_error: float = 0.0
    first_mismatch: Mismatch | None = None
    outputs: list[TensorVerdict] = []
    artifact: str = ""


class Rank(BaseModel):
    """`exit_code` is negative for a signal, and null for a PE that never started. `log` is a path."""

    pe: int
    pid: int | None = None
    host: str = ""
    device: int | None = None
    exit_code: int | None = None
    log: str = ""
    standing: str = ""


class FailedCheck(BaseModel):
    """One PE's mismatch in one loop. The first on each PE has a `map`, and `files` in the run's folder."""

    pe: int
    loop: int
    tensor_index: int = 0
    linear_index: int | None = None
    actual: Value | None = None
    expected: Value | None = None
    mismatch_count: int = 0
    message: str = ""
    map: MismatchMap | None = None
    files: list[str] = []


class Checks(BaseModel):
    """`grid` has a string for each PE with a character for each loop; `failures` is capped."""

    expected: int = 0
    received: int = 0
    failed: int = 0
    first_failure: FailedCheck | None = None
    failures: list[FailedCheck] = []
    grid: list[str] = []


class Failure(BaseModel):
    """The first cause. `pe` is null where no PE is to blame."""

    pe: int | None = None
    message: str
    log_tail: str = ""


class RunReport(BaseModel):
    """One run. A variant may add keys of its own, such as `codegen` or `tiling`."""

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
    options: dict[str, Any] = {}
    case_dir: str = ""
    folder: str = ""
    report_path: str = ""
    seconds: float = 0.0
    failure: Failure | None = None
    findings: list[Finding] = []
    warnings: list[str] = []
    checks: Checks = Field(default_factory=Checks)
    ranks: list[Rank] = []
    precision: Precision = Field(default_factory=Precision)
    metric: str = "runner_wall_clock"
    performance: dict[str, Any] = {}
    performance_comparison: dict[str, Any] = {"status": "not_applicable"}
    steps: list[dict[str, Any]] = []
    requested_abi: str = ""
    actual_abi: str = ""
    abi_metadata: dict[str, Any] = {}
    support_decisions: dict[str, Decision] = {}
    run_parameters: dict[str, Any] = {}
    artifact_paths: list[str] = []
    artifact: list[str] | str = []

    @property
    def passed(self) -> bool:
        return self.stage_status == "passed"


class Report(BaseModel):
    """A whole job. Until `complete`, it is failed: it may be all that a killed job leaves."""

    model_config = ConfigDict(extra="allow")

    format_version: Literal[1] = 1
    stage_status: StageStatus = "failed"
    exit_code: int = ExitCode.FAILED
    complete: bool = False
    stage: str = "execution"
    reason: str = ""
    simulated: bool = False
    devval_version: str = ""
    output_dir: str = ""
    seconds: float = 0.0
    runs: list[RunReport] = []
    comparisons: list[dict[str, Any]] = []

    @property
    def passed(self) -> bool:
        return self.stage_status == "passed"
