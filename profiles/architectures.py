"""What all Ascend chips of one architecture (the vendor's `NpuArch`) have in common."""

from typing import Any, NamedTuple

_KIB = 1024
_CUBE_INPUTS = {"l0a_bytes": 64 * _KIB, "l0b_bytes": 64 * _KIB}
_COMBINED_CORES = _CUBE_INPUTS | {"separate_cores": False, "l1_bytes": 1024 * _KIB}

# Keys of a profile's `hardware`; `contracts/profile.py` explains each. A rule that is left out is off.
HARDWARE: dict[str, dict[str, Any]] = {
    "2201": {
        **_CUBE_INPUTS,
        "ub_bytes": 192 * _KIB,
        "ub_scratch_bytes": 8 * _KIB,
        "l1_bytes": 512 * _KIB,
        "l0c_bytes": 128 * _KIB,
        "bias_table_bytes": 1 * _KIB,
        "fixpipe_buffer_bytes": 2 * _KIB,
        "fixpipe_reservable_bytes": 7 * _KIB,
        "compare_needs_whole_repeats": True,
        "gather_repeats_wrap": True,
        "mte_atomics_only_add": True,
        "needs_ffts_address": True,
        "queue_buffers_hold_events": True,
        "reduce_needs_scratch": True,
        "rows_need_alignment": True,
        "vector_calls_need_barriers": True,
    },
    "3510": {
        **_CUBE_INPUTS,
        "ub_bytes": 248 * _KIB,
        "l1_bytes": 512 * _KIB,
        "l0c_bytes": 256 * _KIB,
        "bias_table_bytes": 4 * _KIB,
        "fixpipe_buffer_bytes": 4 * _KIB,
        "fixpipe_reservable_bytes": 16 * _KIB,
        "vector_register_bytes": 256,
        "extended_dtypes": True,
        "flag_waits_stall_one_pipe": True,
        "flushes_for_atomics": True,
        "pad_value_fills_block": True,
        "reduce_fills_masked_groups": True,
    },
    "1001": _COMBINED_CORES | {"ub_bytes": 256 * _KIB, "l0c_bytes": 256 * _KIB},
    "2002": _COMBINED_CORES | {"ub_bytes": 256 * _KIB, "l0c_bytes": 256 * _KIB},
    "3002": _COMBINED_CORES | {"ub_bytes": 248 * _KIB, "l0c_bytes": 128 * _KIB},
}


class Architecture(NamedTuple):
    """How the vendor's tools treat an architecture that devval runs kernels on."""

    default_profile: str  # Simulated when a case names only the arch.
    compiler_macros: tuple[str, ...]  # What bisheng defines for a vector core.
    old_bisheng_name: str  # The value of `--cce-aicore-arch`.
    uses_ffts: bool  # A kernel needs the address of FFTS, the unit that synchronises cores.
    scalar_converts_unsigned: bool  # bisheng compiles a cast between an unsigned integer and a floating type.
    scalar_has_16_bit_floats: bool  # It compiles scalar arithmetic on half, and casts of bfloat16_t.
    infers_kernel_type: bool  # bisheng can tell the type of a source's only kernel from its code.
    has_simulated_cube_core: bool
    sanitizer_since: str  # An older bisheng adds no checks for mssanitizer.
    shmem_family: str  # Which of the builds in SHMEM's wheel it needs.
    counter_ticks_per_us: int  # The system counter's rate.
    max_blocks: int | None  # In one launch; None is one for each vector core.
    autofuse_has_newer_ops: bool


ARCHITECTURES = {
    "2201": Architecture(
        default_profile="ascend910_9362",
        compiler_macros=("__CCE_AICORE__=220", "__DAV_C220_VEC__"),
        old_bisheng_name="dav-c220",
        uses_ffts=True,
        scalar_converts_unsigned=False,
        scalar_has_16_bit_floats=False,
        infers_kernel_type=True,
        has_simulated_cube_core=True,
        sanitizer_since="",
        shmem_family="910",
        counter_ticks_per_us=50,
        max_blocks=None,
        autofuse_has_newer_ops=False,
    ),
    "3510": Architecture(
        default_profile="ascend950",
        compiler_macros=("__CCE_AICORE__=310", "__DAV_C310__", "__DAV_C310_VEC__"),
        old_bisheng_name="dav-c310",
        uses_ffts=False,
        scalar_converts_unsigned=True,
        scalar_has_16_bit_floats=True,
        infers_kernel_type=False,
        has_simulated_cube_core=False,
        sanitizer_since="2026-07-01",
        shmem_family="950",
        counter_ticks_per_us=1000,
        max_blocks=4096,
        autofuse_has_newer_ops=True,
    ),
}

# For a program that has no case to choose its chip.
DEFAULT_PROFILE = ARCHITECTURES["2201"].default_profile
