"""The built-in Ascend profiles, made from the table of chips."""

from typing import Any

from devval.profiles.architectures import ARCHITECTURES
from devval.profiles.chips import CHIPS, Chip
from devval.profiles.costs import costs_of, sources_of

ASCEND_BACKEND = "ascendc_real_device"
# Further names of a profile.
_SHORT_NAMES = {"Ascend950PR_9579": ["ascend950"]}
DTYPES = "bool int8 uint8 int16 uint16 float16 bfloat16 float32 int32 uint32 float64 int64 uint64"


def ascend_profiles() -> dict[str, dict[str, Any]]:
    """The content of each profile's JSON file, by the profile's name."""
    return {
        name: _profile(name, chip)
        for chip in CHIPS
        if chip.arch in ARCHITECTURES
        for name in (chip.soc_version.lower(), *_SHORT_NAMES.get(chip.soc_version, ()))
    }


def _profile(name: str, chip: Chip) -> dict[str, Any]:
    hardware = {"cache_line_bytes": 64} | chip.hardware()
    return {
        "profile": name,
        "soc_version": chip.soc_version,
        "allowed_abi": "AutofuseLaunchV2,AutofuseLaunch",
        "dtypes": DTYPES.split(),
        "simulator_backend": "ascendc_simulator",
        "real_device_backend": ASCEND_BACKEND,
        "profiler": "optional",
        "tools": {
            "toolkit": "ASCEND_HOME_PATH",
            "profiler": "msprof",
            "sqlite": "DEVICE_VALIDATION_SQLITE_LIB_PATH",
        },
        "ascir": {"platform": chip.arch, "core_type": chip.vector_cores, "ub_size": hardware["ub_bytes"]},
        "resources": {
            "max_tiling_bytes": 64 << 20,
            "max_workspace_bytes": 4 << 30,
            "max_block_dimension": ARCHITECTURES[chip.arch].max_blocks or chip.vector_cores,
        },
        "hardware": hardware,
        "cost_model": costs_of(chip),
        "sources": {
            "soc_version, ascir, hardware": f"cann/runtime 9.1.0, platform_config, {chip.soc_version}.ini",
            **({} if chip.memory_gib else {"hardware.memory_bytes": "a default; the .ini file gives none"}),
            "hardware.cache_line_bytes": "cann/shmem, SCALAR_DATA_CACHELINE_SIZE",
            "hardware.ub_scratch_bytes and the rules": "the sources of cann/asc-devkit and cann/shmem",
            "dtypes": "cann/asc-devkit: what DataCopyPad moves between GM and UB; bool is held as uint8",
            "resources": "limits of devval's choosing",
            **sources_of(chip),
        },
    }
