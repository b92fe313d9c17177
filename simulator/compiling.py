"""How users' code is compiled and linked for the simulator, by devval itself and by the SDK's compiler."""

import os
from collections.abc import Sequence
from pathlib import Path

from devval.profiles.architectures import ARCHITECTURES, HARDWARE
from devval.toolchain.arch_macros import compiler_macros, cube_pass_flags
from devval.toolchain.gxx import Gxx
from devval.toolchain.kernel_code import OPT_OUT
from devval.toolchain.rewriter import KEYWORD_MACROS
from devval.toolchain.translation import CubeInstructions, Translation

# The same arithmetic on every host: aarch64 would otherwise fuse a * b + c and make char unsigned.
_ARITHMETIC_FLAGS = ("-fsigned-char", "-ffp-contract=off", "-fno-math-errno")
# The checker finds a kernel's call stack by its frame pointers.
COMMON_FLAGS = ("-fPIC", "-pthread", "-fno-omit-frame-pointer", *_ARITHMETIC_FLAGS)
STANDARD = "-std=c++17"
# Calls that toolchain/instrumentation.py redirects must keep their names.
_USER_FLAGS = (*COMMON_FLAGS, "-U_FORTIFY_SOURCE", "-Wno-unknown-pragmas")
_WARNING_FLAGS = ("-Wall", "-Wextra", "-Werror")
_SANITIZER_FLAGS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=undefined")


def translation(
    *,
    library: Path,
    include: Sequence[Path],
    arch: str,
    flags: Sequence[str],
    cube_instructions: CubeInstructions,
    device_flags: Sequence[str] = (),
    debug: bool = False,
    coverage: bool = False,
) -> Translation:
    """`library` has the simulator's headers under `include/`. Our flags come after `flags`, and so win."""
    # These depend on the arch alone, as the vendor's do, so all chips of an arch share their builds.
    macros = [*KEYWORD_MACROS, *compiler_macros(arch)]
    for size in ("ub_bytes", "ub_scratch_bytes"):
        macros.append(f"DEVVAL_ARCH_{size.upper()}={HARDWARE[arch].get(size, 0)}")
    preludes = [f"-include{library}/include/ascendc/{name}" for name in ("prelude.h", "cube_pass.h")]
    opted_out = any(flag.partition("=")[0] == f"-D{OPT_OUT}" for flag in flags)
    return Translation(
        compiler=Gxx.find(library),
        flags=(*flags, *_USER_FLAGS, *(("-O0", "-g") if debug else ("-O1", "-g1"))),
        include=tuple(include),
        device_flags=(*(f"-D{macro}" for macro in macros), *preludes, *device_flags),
        cube_flags=tuple(cube_pass_flags(arch)),
        cube_instructions=cube_instructions,
        library=library,
        # A debugger opens the headers by their recorded paths, which must be this installation's.
        relocatable=not debug,
        coverage=coverage,
        # Unoptimised, g++ does not fold constant expressions, which would then be taken for calls.
        refuse_as=None if debug or opted_out else ARCHITECTURES[arch],
    )


def link_flags(runtime: Path) -> list[str]:
    """What a link needs after its objects."""
    return [str(runtime), "-Xlinker", f"-rpath={runtime.parent}", "-pthread", "-ldl"]


def strictness() -> Sequence[str]:
    return _WARNING_FLAGS if _is_set("DEVVAL_SIM_WERROR") else ()


def sanitizers() -> Sequence[str]:
    """For the runtime, and for the link of a program that loads it."""
    return _SANITIZER_FLAGS if _is_set("DEVVAL_SIM_SANITIZE") else ()


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")
