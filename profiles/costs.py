"""The figures of the timing model, each with its source. `contracts/cost_model.py` says what they mean."""

from collections.abc import Mapping
from typing import NamedTuple

from devval.profiles.architectures import HARDWARE
from devval.profiles.chips import Chip


class Figures(NamedTuple):
    source: str
    values: Mapping[str, float]


_FITTED = "fitted to the A2 times of cann/asc-devkit's samples"

_SHARED = (
    Figures(
        "cann/asc-devkit: the tables of theoretical performance for A2 and A3",
        {
            "vector_bytes_per_cycle": 256,
            "transcendentals_per_cycle": 32,
            "gathered_per_cycle": 5,
            "sorted_per_cycle": 2,
            "reduction_repeat_cycles": 7,
            "block_gather_repeat_cycles": 3,
            "fractal_cycles": 1,
            "float_fractal_cycles": 2,
            "to_l0a_bytes_per_cycle": 256,
            "to_l0b_bytes_per_cycle": 128,
            "to_l1_bytes_per_cycle": 128,
            "to_table_bytes_per_cycle": 32,
        },
    ),
    Figures(
        "cann/asc-devkit: the guides to bank conflicts and to aligned copies on A2",
        {"ub_bank_groups": 16, "ub_bank_span_bytes": 64 << 10, "l2_line_bytes": 512},
    ),
    Figures(
        "msopmodeling 1.0.9: its bandwidths of one core of a 910B1",
        {
            "l2_to_ub_bytes_per_cycle": 74,
            "l2_to_l1_bytes_per_cycle": 119,
            "from_ub_bytes_per_cycle": 102,
            "from_cube_bytes_per_cycle": 38,
        },
    ),
    Figures(
        "msopmodeling 1.0.9: from its measured times of small Add and Cast kernels on 1 to 48 cores",
        {"launch_cycles": 1300, "core_start_cycles": 200},
    ),
    Figures(
        f"{_FITTED} data_copy and add_high_performance",
        {
            "call_cycles": 2,
            "scalar_access_cycles": 11.3,
            "copy_issue_cycles": 20.6,
            "copy_latency_cycles": 330,
            "l2_latency_cycles": 215,
            "hbm_to_ub_bytes_per_cycle": 43,
            "hbm_to_l1_bytes_per_cycle": 63,
            "l2_gb_s": 5500,
            "same_line_cycles": 0.32,
            "same_line_window_cycles": 4000,
        },
    ),
    Figures(f"{_FITTED} bank_conflict_ub", {"vector_latency_cycles": 23, "read_write_conflict_cycles": 0.8}),
    Figures("cann/shmem: its notes on the hardware", {"link_gb_s": 196, "port_gb_s": 196, "roce_gb_s": 25}),
    Figures(
        "guesses, held against no measurement",
        {
            "library_repeat_cycles": 20,
            "cube_latency_cycles": 23,
            "core_sync_cycles": 400,
            "scalar_cache_bytes": 16 << 10,
            "link_latency_us": 1,
            "engine_latency_us": 2,
        },
    ),
)

_OF_FAMILY = {
    "Ascend910B": (Figures("cann/shmem: its notes on the hardware", {"link_gb_s": 28}),),
    "Ascend950": (
        Figures(
            "cann/asc-devkit: the table of cube performance and the guide to bank conflicts for the 950",
            {
                "to_l0b_bytes_per_cycle": 256,
                "float_fractal_cycles": 8,
                "ub_bank_span_bytes": HARDWARE["3510"]["ub_bytes"],
            },
        ),
        Figures("those of A3, for want of any for the 950", {"link_gb_s": 196, "port_gb_s": 196}),
    ),
}

# HBM's bandwidth over the product of a platform file's `ddr_rate`, frequency and vector cores.
_HBM_FACTORS = {
    "2201": Figures(f"{_FITTED} for a 910B1, and scaled by this chip's ddr_rate and cores", {"factor": 0.52}),
    "3510": Figures(
        "the .ini file's ddr_rate, frequency and cores, as on a 950PR's 1.6 TB/s", {"factor": 0.95}
    ),
}


def figures_of(chip: Chip) -> list[Figures]:
    """Where two give one figure, the later counts."""
    hbm = _HBM_FACTORS.get(chip.arch, _HBM_FACTORS["2201"])
    nominal_gb_s = chip.copy_bytes_per_cycle * chip.clock_mhz * max(chip.vector_cores, 1) / 1000
    own = {"clock_mhz": chip.clock_mhz, "copy_bytes_per_cycle": chip.copy_bytes_per_cycle}
    return [
        Figures("the .ini file's frequency and ddr_rate", own),
        Figures(hbm.source, {"hbm_gb_s": round(nominal_gb_s * hbm.values["factor"])}),
        *_SHARED,
        *_OF_FAMILY.get(chip.family, ()),
    ]


def costs_of(chip: Chip) -> dict[str, float]:
    """The `cost_model` section of this chip's profile."""
    return {name: value for figures in figures_of(chip) for name, value in figures.values.items()}


def sources_of(chip: Chip) -> dict[str, str]:
    """Its part of the profile's `sources`."""
    source_of = {name: figures.source for figures in figures_of(chip) for name in figures.values}
    names: dict[str, list[str]] = {}
    for name, source in source_of.items():
        names.setdefault(source, []).append(name)
    return {f"cost_model.{', '.join(keys)}": source for source, keys in names.items()}
