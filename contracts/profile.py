"""A SoC profile: everything that differs between chips, as data."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationInfo, field_validator

from devval.contracts.cost_model import CostModel
from devval.contracts.dtypes import DtypeName
from devval.contracts.errors import CapabilityError
from devval.contracts.jsonfile import FileModel
from devval.profiles.architectures import ARCHITECTURES, HARDWARE, Architecture
from devval.profiles.chips import similar_chip
from devval.profiles.costs import costs_of

Name = Annotated[str, Field(min_length=1)]
Arch = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


def architecture(arch: str) -> Architecture:
    if arch not in ARCHITECTURES:
        raise CapabilityError(f"unknown arch {arch!r}; devval runs AscendC on {' and '.join(ARCHITECTURES)}")
    return ARCHITECTURES[arch]


class Ascir(FileModel):
    """The arguments of Autofuse's `set_platform`; `core_type` is the number of vector cores."""

    platform: Arch
    core_type: NonNegativeInt
    ub_size: NonNegativeInt


class Resources(FileModel):
    """Limits on one run; 0 means none."""

    max_tiling_bytes: NonNegativeInt = 0
    max_workspace_bytes: NonNegativeInt = 0
    max_block_dimension: NonNegativeInt = 0
    max_shape_elements: NonNegativeInt = 0


class Tools(FileModel):
    """`toolkit` names a variable, `profiler` a program or its path, `sqlite` a variable or a path."""

    toolkit: str = "ASCEND_HOME_PATH"
    profiler: str = "msprof"
    sqlite: str = "DEVICE_VALIDATION_SQLITE_LIB_PATH"


class Hardware(FileModel):
    """The chip as the simulator and the toolchains see it.

    A field from `family` on that a file leaves out has the value of the most similar built-in chip.
    """

    arch: Name
    vector_cores: PositiveInt
    cube_cores: NonNegativeInt = 0
    ub_bytes: PositiveInt
    cache_line_bytes: NonNegativeInt = 64
    memory_bytes: PositiveInt = 64 << 30

    family: str = ""  # The vendor's `Short_SoC_version`.
    separate_cores: bool = True  # Cube and vector units are cores of their own, not halves of one AI core.
    l2_bytes: NonNegativeInt = 0
    vector_register_bytes: NonNegativeInt = 0
    ub_scratch_bytes: NonNegativeInt = 0  # The end of UB, which calls such as Select overwrite.
    # The memories of one cube core.
    l1_bytes: NonNegativeInt = 0
    l0a_bytes: NonNegativeInt = 0
    l0b_bytes: NonNegativeInt = 0
    l0c_bytes: NonNegativeInt = 0
    bias_table_bytes: NonNegativeInt = 0
    fixpipe_buffer_bytes: NonNegativeInt = 0

    # Rules that differ between chips.
    compare_needs_whole_repeats: bool = False  # A comparison into UB ignores the mask.
    extended_dtypes: bool = False  # Vector calls and Cast take the further types that came with arch 3510.
    mte_atomics_only_add: bool = False  # SHMEM's atomics by MTE can only add, and cannot fetch.
    pad_value_fills_block: bool = False  # DataCopyPad uses its pad value even with no left or right padding.
    queue_buffers_hold_events: bool = False  # So at most 8 buffers of a position can be in use.
    reduce_fills_masked_groups: bool = False  # A group that is masked off gets the identity.
    reduce_needs_scratch: bool = False  # ReduceSum, ReduceMax and ReduceMin use the scratch tensor.
    rows_need_alignment: bool = False  # In a 2-D Broadcast or reduction, rows are multiples of 32 bytes.
    flushes_for_atomics: bool = False  # A flush of the scalar cache with CACHELINE_ATOMIC has an effect.
    flag_waits_stall_one_pipe: bool = False  # CrossCoreWaitFlag orders only the pipe that it names.
    gather_repeats_wrap: bool = False  # Gather's count form keeps its number of repeats in 8 bits.
    needs_ffts_address: bool = False  # Cross-core flags work only once a kernel has that address.
    vector_calls_need_barriers: bool = False  # The hardware does not order dependent vector calls.

    # New fields go last, since a stored tiling library has those before them in this order.
    mte_group_cards: NonNegativeInt = 0  # MTE reaches only its group of cards, on one host. 0 is no limit.
    fixpipe_reservable_bytes: NonNegativeInt = 0  # What InitBuffer may reserve there; more than copies reach.

    def completed(self, soc_version: str) -> "Hardware":
        similar = similar_chip(soc_version, self.arch)
        kept = {"cube_cores", "memory_bytes", *self.model_fields_set}
        inherited = similar.hardware() if similar else {}
        return self.model_copy(update={name: inherited[name] for name in inherited.keys() - kept})


class Profile(FileModel):
    """A superset of upstream's profile. `sources` says where each figure comes from."""

    profile: Name
    soc_version: str = ""
    soc_aliases: list[str] = []
    allowed_abi: Name
    dtypes: list[DtypeName] = Field(min_length=1)
    real_device_backend: Name
    simulator_backend: str = ""
    ascir: Ascir
    resources: Resources = Resources()
    max_shape_elements: NonNegativeInt | None = None
    profiler: Literal["optional", "required", "unsupported"] = "unsupported"
    tools: Tools = Tools()
    hardware: Hardware | None = None
    cost_model: CostModel = Field(default_factory=CostModel, validate_default=True)
    sources: dict[str, str] = {}

    @field_validator("allowed_abi")
    @classmethod
    def _no_empty_abi(cls, value: str) -> str:
        if not all(item.strip() for item in value.split(",")):
            raise ValueError("holds an empty item; write names separated by commas")
        return value

    @field_validator("hardware")
    @classmethod
    def _completed(cls, value: Hardware | None, info: ValidationInfo) -> Hardware | None:
        return value and value.completed(info.data.get("soc_version") or info.data.get("profile", ""))

    @field_validator("cost_model")
    @classmethod
    def _with_inherited_costs(cls, value: CostModel, info: ValidationInfo) -> CostModel:
        hardware, ascir = info.data.get("hardware"), info.data.get("ascir")
        arch = hardware.arch if hardware else ascir.platform if ascir else ""
        similar = similar_chip(info.data.get("soc_version") or info.data.get("profile", ""), arch)
        inherited = costs_of(similar) if similar else {}
        return value.model_copy(
            update={name: inherited[name] for name in inherited.keys() - value.model_fields_set}
        )

    @property
    def abis(self) -> list[str]:
        return [item.strip() for item in self.allowed_abi.split(",")]

    @property
    def chip(self) -> Hardware:
        """`hardware`, or for an upstream profile what its `ascir` section implies."""
        return self.hardware or Hardware(
            arch=self.ascir.platform,
            vector_cores=max(self.ascir.core_type, 1),
            ub_bytes=self.ascir.ub_size or HARDWARE["2201"]["ub_bytes"],
        ).completed(self.soc_version or self.profile)
