"""The macros that a kernel's source can test to learn what it is compiled for."""

from devval.profiles.architectures import ARCHITECTURES


def build_macros(arch: str) -> list[str]:
    """Those that SHMEM's build passes to bisheng."""
    return ["FFTS_CONFIG=1"] * ARCHITECTURES[arch].uses_ffts


def compiler_macros(arch: str) -> list[str]:
    """Those that bisheng defines when it compiles for a vector core."""
    for_kind = ["__DAV_VEC__", "SPLIT_CORE_VEC="]  # The second comes with the vendor's headers.
    return ["__CCE__", f"__NPU_ARCH__={arch}", *for_kind, *ARCHITECTURES[arch].compiler_macros]


def cube_pass_flags(arch: str) -> list[str]:
    """They turn those macros into the cube core's. Empty if the simulator lacks that core."""
    for_vector = [macro for macro in compiler_macros(arch) if "_VEC" in macro]
    flags = [f"-U{macro.partition('=')[0]}" for macro in for_vector]
    flags += [f"-D{macro.replace('_VEC', '_CUBE')}" for macro in for_vector]
    return flags if ARCHITECTURES[arch].has_simulated_cube_core else []


def vector_core_macros(arch: str) -> list[str]:
    return [*compiler_macros(arch), *build_macros(arch)]


def cube_core_macros(arch: str) -> list[str]:
    return [macro.replace("_VEC", "_CUBE") for macro in vector_core_macros(arch)]
