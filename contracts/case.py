"""`case.json`: upstream's device_validation format, and what we add to it."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from devval.contracts.dtypes import DtypeName, known_dtype
from devval.contracts.errors import did_you_mean
from devval.contracts.jsonfile import FileModel
from devval.contracts.limits import MAX_HEAP_BYTES, MAX_LOOPS, MAX_PES, MAX_RANK
from devval.contracts.profile import Arch, Profile
from devval.profiles.architectures import ARCHITECTURES

SELECTED_DTYPE = "T"
# For each key that makes a variant one of a kind, the kind's folder under `variants/`.
VARIANT_KINDS = {"program": "program", "operator": "operator", "pypto": "pypto", "steps": "fusion.chain"}
DEFAULT_VARIANT_KIND = "fusion"
# The gates under `performance`, and the pair of variants that they are about. Other pairs are never gated.
GATED_PAIR = ("fused", "unfused")
GATES = ("min_speedup", "max_regression_ratio", "kernel_reduction_required")
CAPABILITIES = ("compile", "functional", "precision", "performance")


def _dtype_or_selected(name: str) -> str:
    return name if name == SELECTED_DTYPE else known_dtype(name)


def _dimension(value: object) -> object:
    if not isinstance(value, str) and (type(value) is not int or value <= 0):
        raise ValueError(f'should be an integer above 0, "..." or an expression, not {value!r}')
    return value


Name = Annotated[str, Field(min_length=1)]
TensorDtype = Annotated[str, AfterValidator(_dtype_or_selected)]
FixedShape = Annotated[list[PositiveInt], Field(min_length=1, max_length=MAX_RANK)]
Dimension = Annotated[int | str, BeforeValidator(_dimension)]
Fraction = Annotated[float, Field(ge=0, le=1)]
MismatchRatio = Annotated[float, Field(ge=0, le=0.5)]
Need = Literal["required", "optional", "unsupported"]


class TensorSpec(FileModel):
    """An input or output. With `dynamic`, or with no `shape`, it has the selected shape."""

    dtype: TensorDtype
    shape: list[Dimension] = Field(["..."], min_length=1, max_length=MAX_RANK)
    dynamic: bool = False
    name: Name | None = None
    symmetric: bool = False
    inout: bool = False


class Tolerance(FileModel):
    """A float passes if `abs(actual - golden) <= atol + rtol * abs(golden)`, an integer within `int_atol`.

    An output passes if at most `max_mismatch_ratio` of its elements do not.
    """

    atol: Fraction
    rtol: Fraction
    int_atol: NonNegativeInt = 0
    max_mismatch_ratio: MismatchRatio = 0


class ToleranceOverride(FileModel):
    atol: Fraction | None = None
    rtol: Fraction | None = None
    int_atol: NonNegativeInt | None = None
    max_mismatch_ratio: MismatchRatio | None = None


class Verification(Tolerance):
    """`outputs` (in order) overrides `by_dtype`, which overrides the tolerances beside them."""

    functional: bool = True
    precision: bool = True
    by_dtype: dict[DtypeName, ToleranceOverride] = {}
    outputs: list[ToleranceOverride | None] = []

    @field_validator("outputs", mode="before")
    @classmethod
    def _by_index(cls, value: object) -> object:
        if isinstance(value, dict) and all(key.isdecimal() and len(key) < 4 for key in value):
            return [value.get(str(index)) for index in range(max(map(int, value), default=-1) + 1)]
        return value

    def tolerance(self, index: int, dtype: str) -> Tolerance:
        chosen: dict[str, Any] = {}
        for level in (self, self.by_dtype.get(dtype), *self.outputs[index : index + 1]):
            if level is not None:
                chosen |= level.model_dump(include=set(Tolerance.model_fields), exclude_none=True)
        return Tolerance(**chosen)


class PerformanceSpec(FileModel):
    """Echoed in the report. The last three gate `fused` against `unfused`."""

    required: bool = False
    profiler: bool = False
    metric: str = "latency_ms"
    warmup_count: NonNegativeInt = 0
    kernel_count: NonNegativeInt = 1
    profiler_available: bool = False
    tiling_time_us: float = 0
    workspace_size: NonNegativeInt = 0
    block_dimension: NonNegativeInt = 0
    min_speedup: PositiveFloat | None = None
    max_regression_ratio: PositiveFloat | None = None
    kernel_reduction_required: PositiveFloat | None = None


class MatrixEntry(FileModel):
    """What may run on one backend: on the profiles that `soc` names, and on every profile of an `arch`.

    `shapes_by_dtype` adds shapes for one dtype; `any_shape` lets `--shape` go beyond those listed.
    """

    backend: Name
    soc: Name | Annotated[list[Name], Field(min_length=1)] | None = None
    arch: Arch | Annotated[list[Arch], Field(min_length=1)] | None = None
    case_id: str | None = None
    compile: Need = "unsupported"
    functional: Need = "unsupported"
    precision: Need = "unsupported"
    performance: Need = "unsupported"
    shapes: list[FixedShape] = []
    shapes_by_dtype: dict[DtypeName, list[FixedShape]] = {}
    any_shape: bool = False
    dtypes: list[DtypeName] = []
    input_dtypes: list[TensorDtype] | None = None
    output_dtypes: list[TensorDtype] | None = None
    allowed_abi: str | None = None
    abi: str | None = None
    variants: list[str] | None = None
    pes: Annotated[list[Annotated[int, Field(ge=1, le=MAX_PES)]], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _names_known_chips(self) -> Self:
        if not (self.soc or self.arch):
            raise ValueError('needs "soc" (names of profiles) or "arch" (such as "2201"); add one')
        for arch in self.archs:
            if arch not in ARCHITECTURES and not re.fullmatch(r"sm_\d+[a-z]?", arch):
                raise ValueError(f"unknown arch {arch!r} (known: {', '.join(ARCHITECTURES)}, sm_NN)")
        return self

    @property
    def socs(self) -> list[str]:
        return [self.soc] if isinstance(self.soc, str) else self.soc or []

    @property
    def archs(self) -> list[str]:
        return [self.arch] if isinstance(self.arch, str) else self.arch or []

    def covers(self, profile: Profile) -> bool:
        return profile.profile in self.socs or profile.chip.arch in self.archs


class StepTensor(FileModel):
    """Upstream's integer `shape` is a placeholder for the selected shape; one with an expression counts."""

    file: Name
    dtype: TensorDtype
    shape: list[Dimension] = ["..."]


class Step(FileModel):
    """One step of a chain: a code generator `script`, or an `aclnn` operator."""

    name: str | None = None
    script: Name | None = None
    aclnn: Name | None = None
    graph: str | None = None
    kernel_names: list[Name] | None = None
    inputs: list[Literal["$previous"] | StepTensor] = Field(min_length=1)
    outputs: list[StepTensor] = Field(min_length=1)

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.script or self.aclnn):
            raise ValueError('a step needs "script" or "aclnn"')
        return self


class OperatorSpec(FileModel):
    """An operator's type, and its host and kernel sources: each a file, a folder or a list of them."""

    type: Name
    host: Name | list[Name]
    kernel: Name | list[Name]
    include: list[Name] = []
    define: list[Name] = []


class Variant(FileModel):
    """One way to compute the case's outputs."""

    program: Name | None = None
    operator: OperatorSpec | None = None
    pypto: Name | None = None
    steps: list[Step] = []
    codegen_entry: Name = "input_ascir.py"
    graph: str | None = None
    kernel_names: Annotated[list[Name], Field(min_length=1)] | None = None
    abi: str | None = None
    attrs: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = [key for key in VARIANT_KINDS if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"has both {given[0]!r} and {given[1]!r}; make two variants")
        if self.steps and "$previous" in self.steps[0].inputs:
            raise ValueError('steps[0] has no step before it, so it cannot take "$previous"')
        return self

    @property
    def kind(self) -> str:
        given = (kind for key, kind in VARIANT_KINDS.items() if getattr(self, key))
        return next(given, DEFAULT_VARIANT_KIND)


class Config(FileModel):
    """A named point to run: a shape, and optionally a dtype and attributes."""

    shape: FixedShape
    dtype: DtypeName | None = None
    attrs: dict[str, Any] = {}


class Export(FileModel):
    """A further layout that `--mode prepare` writes under the output folder.

    Names may hold `{shape}`, `{n_pes}`, `{dtype}` and `{pe}`. `gathered` names files that hold one input
    of every PE, in PE order.
    """

    folder: Name
    inputs: list[Name] = []
    gathered: list[Name] = []
    outputs: list[Name] = []


class Bandwidth(FileModel):
    """How `devval bench` turns a time into algorithm and bus bandwidth."""

    collective: Literal["allgather", "allreduce", "reduce_scatter", "alltoall", "broadcast", "sendrecv"]
    per_step: PositiveInt = 1


class Case(FileModel):
    """A whole `case.json`. `not_applicable` gives, for an arch or a profile, why the case is not for it."""

    schema_version: Literal[1]
    case_id: Name
    description: str = ""
    graph_name: str = ""
    inputs: list[TensorSpec] = Field(min_length=1)
    outputs: list[TensorSpec] = Field(min_length=1)
    verification: Verification
    performance: PerformanceSpec = PerformanceSpec()
    support_matrix: list[MatrixEntry] = Field(min_length=1)
    not_applicable: dict[Name, Name] = {}
    variants: dict[Name, Variant] = Field({"fused": Variant()}, min_length=1)
    loops: int = Field(1, ge=1, le=MAX_LOOPS)
    interleave: bool = False
    heap_bytes: int = Field(1 << 30, ge=1, le=MAX_HEAP_BYTES)
    attrs: dict[str, Any] = {}
    configs: dict[Name, Config] = {}
    export: Export | None = None
    bandwidth: Bandwidth | None = None

    @field_validator("variants", mode="before")
    @classmethod
    def _names_only(cls, value: object) -> object:
        if isinstance(value, list) and all(isinstance(name, str) for name in value):
            return {name: {} for name in value or ["fused"]}
        return value

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(self.verification.outputs) > len(self.outputs):
            raise ValueError("verification.outputs: has more entries than there are outputs")
        for index, entry in enumerate(self.support_matrix):
            where = f"support_matrix[{index}]"
            if entry.case_id not in (None, self.case_id):
                raise ValueError(f"{where}.case_id: is {entry.case_id!r}; make it {self.case_id!r}")
            for name in entry.variants or ():
                if name not in self.variants:
                    hint = did_you_mean(name, self.variants)
                    raise ValueError(f"{where}.variants: {name!r} is not a declared variant{hint}")
        return self

    @property
    def collective(self) -> bool:
        """Whether PEs work together; if not, each PE runs the whole case by itself."""
        return any(entry.pes is not None for entry in self.support_matrix)

    @property
    def default_variant(self) -> str:
        return "fused" if "fused" in self.variants else next(iter(self.variants))
