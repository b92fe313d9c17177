"""Builds the simulator's runtime, through the build cache."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from devval.simulator.compiling import COMMON_FLAGS, STANDARD, sanitizers, strictness
from devval.simulator.vendor_libraries import CANN_VERSION, RUNTIME_NAME
from devval.system.cache import KeyPart, cache_root, cached, files_read, find_cached
from devval.system.cache_inputs import content_digest, read_depfile
from devval.system.parallel import in_parallel
from devval.toolchain.chip_table import chip_table_folder
from devval.toolchain.gxx import Gxx
from devval.toolchain.translation import OBJECT

HOME = Path(__file__).resolve().parent
INCLUDE = HOME / "include"

_SOURCE_FOLDERS = ("runtime", "isa/vector", "aclnn")
_RUNTIME_FLAGS = (
    STANDARD,
    *COMMON_FLAGS,
    "-fopenmp-simd",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-fwrapv",
    # The runtime neither throws nor catches, and the code to clean up after an exception is slow to build.
    "-fno-exceptions",
    "-fvisibility=hidden",
    f"-I{HOME}/runtime",
    f"-I{INCLUDE}",
)

# The first run waits for this build, and most of its time goes into inlined copies of the standard
# containers. So only the loops over elements are inlined in full. clang ignores `--param`.
_FULL_INLINING = ("-O2",)
_LITTLE_INLINING = (
    "-O2",
    "--param=max-inline-insns-single=8",
    "--param=max-inline-insns-auto=8",
    "-Wno-unused-command-line-argument",
)
_RARELY_RUN = ("-Os",)

# Folders that share heavy headers are compiled as one unit. Any other is a unit by itself. In this order,
# one of two processors gets the two slowest units and the other gets the rest, so both end at about the
# same time.
_UNITS = {
    ("runtime/device", "runtime/undefined"): _LITTLE_INLINING,
    ("runtime/host", "runtime/shmem"): _LITTLE_INLINING,
    ("runtime/check/explain", "runtime/acl", "runtime/hccl"): _RARELY_RUN,
    ("runtime/base", "runtime/world", "runtime/check", "runtime/check/order", "runtime/check/flags"): (
        _LITTLE_INLINING
    ),
    ("isa/vector", "aclnn"): _FULL_INLINING,
}

# Its copies of the standard library's templates cannot clean up after an exception, so no one else gets them.
_VERSION_SCRIPT = "{ local: _ZSt*; _ZNSt*; _ZNKSt*; };"

_found: dict[tuple[object, ...], Path] = {}


def runtime_library() -> Path:
    """The shared library with the vendor's C ABI and the simulated device.

    A process looks it up once: that reads every source, and its kernels must link the one that it loaded.
    """
    settings = _settings()
    if settings not in _found or not _found[settings].exists():
        _found[settings] = _build_runtime()
    return _found[settings]


def find_runtime_library() -> None:
    """Make that one look-up now, and build nothing."""
    if entry := find_cached("runtime", _key(_runtime_sources(), _constants()), home=HOME):
        _found[_settings()] = entry / RUNTIME_NAME


def headers_digest() -> str:
    """Code that was compiled with the simulator's headers works only with a runtime of the same digest."""
    digests = "".join(content_digest(str(header)) or "" for header in sorted(INCLUDE.rglob("*.h")))
    return hashlib.sha256(digests.encode()).hexdigest()[:16]


def compile_unit(members: Sequence[Path], flags: Sequence[str], entry: Path) -> list[Path]:
    """Compile these sources as one, to `OBJECT` in a cache entry, and return the files that were read."""
    unit = entry / "unit.cpp"
    unit.write_bytes(b"".join(b'#include "%s"\n' % os.fsencode(member) for member in members))
    Gxx.find(HOME).run([*flags, "-MD", "-MF", entry / "unit.d", "-c", unit, "-o", entry / OBJECT])
    return read_depfile(entry / "unit.d")


def unit_flags(optimisation: Sequence[str] = _FULL_INLINING) -> list[str]:
    return [
        *_RUNTIME_FLAGS,
        *strictness(),
        *([*sanitizers(), "-g1", "-O0"] if sanitizers() else optimisation),
    ]


def _settings() -> tuple[object, ...]:
    return cache_root(), *Gxx.find(HOME).identity(), *strictness(), *sanitizers()


def _constants() -> str:
    """C++ that is compiled as the runtime is linked."""
    version = ".".join(map(str, CANN_VERSION))
    return (
        f'extern "C" const char devval_sim_headers[] = "{headers_digest()}";'
        f'extern "C" const char devval_sim_cann_version[] = "{version}";'
    )


def _key(sources: Sequence[Path], constants: str) -> list[KeyPart]:
    flags = [*unit_flags(), f"-I{chip_table_folder()}"]
    return [*Gxx.find(HOME).identity(), *flags, constants, Path(__file__).resolve(), *sources]


def _build_runtime() -> Path:
    compiler = Gxx.find(HOME)
    sources, constants = _runtime_sources(), _constants()
    search = (HOME / "runtime", INCLUDE)

    def cached_unit(members: list[Path], optimisation: Sequence[str]) -> Path:
        options = [*unit_flags(optimisation), f"-I{chip_table_folder()}"]
        build = partial(compile_unit, members, options)
        return cached(
            "runtime-part", [*compiler.identity(), *options, *members], build, search=search, home=HOME
        )

    def link(entry: Path) -> list[Path]:
        parts = in_parallel([partial(cached_unit, *unit) for unit in _units(sources)])
        objects = [part / OBJECT for part in parts]
        options = ["-shared", "-pthread", "-Wl,--no-undefined", "-Wl,-Bsymbolic", *sanitizers()]
        options.append("-Wl,-z,nodelete")  # Its exit and signal handlers must outlast a dlclose.
        (entry / "exports.map").write_text(_VERSION_SCRIPT)
        options += ["-Xlinker", f"--version-script={entry / 'exports.map'}"]
        # With a SONAME, a process loads one simulator even if its libraries were linked with several copies.
        options += [f"-Wl,-soname,{RUNTIME_NAME}", "-o", str(entry / RUNTIME_NAME)]
        compiler.run([*options, *objects, "-ldl", "-lgcov", "-x", "c++", "-"], text=constants.encode())
        return [path for part in parts for path in files_read(part, HOME)]

    return cached("runtime", _key(sources, constants), link, search=search, home=HOME) / RUNTIME_NAME


def _runtime_sources() -> list[Path]:
    found = []
    for top in _SOURCE_FOLDERS:
        for folder, _, names in os.walk(HOME / top):
            found += [f"{folder}/{name}" for name in names if name.endswith(".cpp")]
    return [Path(name) for name in sorted(found)]


def _units(sources: Sequence[Path]) -> Iterator[tuple[list[Path], Sequence[str]]]:
    """The sources of each unit, and how it is optimised."""
    in_folder: dict[Path, list[Path]] = {}
    for source in sources:
        in_folder.setdefault(source.parent, []).append(source)
    for folders, optimisation in _UNITS.items():
        yield [source for folder in folders for source in in_folder.pop(HOME / folder)], optimisation
    for members in in_folder.values():
        yield members, _LITTLE_INLINING
