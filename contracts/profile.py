"""A SoC profile: everything that differs between chips, as data."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from devval.contracts.dtypes import DtypeName
from devval.contracts.jsonfile import FileModel

Name = Annotated[str, Field(min_length=1)]


class Ascir(FileModel):
    """The arguments of Autofuse's `set_platform`; `core_type` is the number of vector cores."""

    platform: Name
    core_type: NonNegativeInt
    ub_size: NonNegativeInt

    @field_validator("platform", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if type(value) is int else value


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
    """The chip as the simulator and the toolchains see it."""

    arch: Name
    vector_cores: PositiveInt
    cube_cores: NonNegativeInt = 0
    ub_bytes: PositiveInt
    cache_line_bytes: NonNegativeInt = 64
    memory_bytes: PositiveInt = 64 << 30


class CostModel(FileModel):
    """Rough rates of one core, for estimates that are always labelled as such."""

    clock_mhz: float = Field(1800, gt=0)
    copy_bytes_per_cycle: float = Field(32, gt=0)
    vector_bytes_per_cycle: float = Field(256, gt=0)
    copy_latency_cycles: float = Field(500, ge=0)
    vector_latency_cycles: float = Field(20, ge=0)
    launch_cycles: float = Field(2000, ge=0)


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
    cost_model: CostModel = CostModel()
    sources: dict[str, str] = {}

    @field_validator("allowed_abi")
    @classmethod
    def _no_empty_abi(cls, value: str) -> str:
        if not all(item.strip() for item in value.split(",")):
            raise ValueError("holds an empty item; write names separated by commas")
        return value

    @property
    def abis(self) -> list[str]:
        return [item.strip() for item in self.allowed_abi.split(",")]

    @property
    def chip(self) -> Hardware:
        """`hardware`, or for an upstream profile what its `ascir` section implies."""
        return self.hardware or Hardware(
            arch=self.ascir.platform,
            vector_cores=max(self.ascir.core_type, 1),
            ub_bytes=self.ascir.ub_size or 192 * 1024,
        )
