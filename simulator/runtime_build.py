"""Builds the simulator's runtime, through the build cache."""

import hashlib
import os
from functools import partial
from pathlib import Path

from devval.simulator.compiling import COMMON_FLAGS, STANDARD, sanitizers, strictness
from devval.simulator.vendor_libraries import CANN_VERSION, RUNTIME_NAME
from devval.system.cache import KeyPart, cache_root, cached, files_read
from devval.system.cache_inputs import content_digest, read_depfile
from devval.system.parallel import in_parallel
from devval.toolchain.chip_table import chip_table_folder
from devval.toolchain.gxx import Gxx
from devval.toolchain.translation import OBJECT

HOME = Path(__file__).resolve().parent
INCLUDE = HOME / "include"

_SOURCE_FOLDERS = ("runtime", "isa/vector", "aclnn")
_VECTORISING_FLAGS = ("-O2", "-fopenmp-simd", "-fno-trapping-math", "-fno-strict-aliasing", "-fwrapv")
_RUNTIME_FLAGS = (
    STANDARD,
    *COMMON_FLAGS,
    *_VECTORISING_FLAGS,
    "-fvisibility=hidden",
    f"-I{HOME}/runtime",
    f"-I{INCLUDE}",
)

_found: dict[tuple[object, ...], Path] = {}


def runtime_library() -> Path:
    """The shared library with the vendor's C ABI and the simulated device.

    A process looks it up once: that reads every source, and its kernels must link the one that it loaded.
    """
    settings = (cache_root(), *Gxx.find(HOME).identity(), *strictness(), *sanitizers())
    if settings not in _found or not _found[settings].exists():
        _found[settings] = _build_runtime()
    return _found[settings]


def headers_digest() -> str:
    """Code that was compiled with the simulator's headers works only with a runtime of the same digest."""
    digests = "".join(content_digest(str(header)) or "" for header in sorted(INCLUDE.rglob("*.h")))
    return hashlib.sha256(digests.encode()).hexdigest()[:16]


def _build_runtime() -> Path:
    compiler = Gxx.find(HOME)
    flags = [*_RUNTIME_FLAGS, f"-I{chip_table_folder()}", *strictness()]
    flags += [*sanitizers(), "-g1", "-O0"] if sanitizers() else []
    sources = _runtime_sources()
    search = (HOME / "runtime", INCLUDE)
    constants = f'extern "C" const char devval_sim_headers[] = "{headers_digest()}";'
    version = ".".join(map(str, CANN_VERSION))
    constants += f'extern "C" const char devval_sim_cann_version[] = "{version}";'

    # The files of one folder share heavy headers, so each folder is compiled as one unit.
    def compile_folder(folder: Path) -> Path:
        members = [source for source in sources if source.parent == folder]

        def build(entry: Path) -> list[Path]:
            unit = entry / "unit.cpp"
            unit.write_bytes(b"".join(b'#include "%s"\n' % os.fsencode(member) for member in members))
            compiler.run([*flags, "-MD", "-MF", entry / "unit.d", "-c", unit, "-o", entry / OBJECT])
            return read_depfile(entry / "unit.d")

        return cached(
            "runtime-part", [*compiler.identity(), *flags, *members], build, search=search, home=HOME
        )

    def link(entry: Path) -> list[Path]:
        folders = dict.fromkeys(source.parent for source in sources)
        parts = in_parallel([partial(compile_folder, folder) for folder in folders])
        objects = [part / OBJECT for part in parts]
        options = ["-shared", "-pthread", "-Wl,--no-undefined", "-Wl,-Bsymbolic", *sanitizers()]
        options.append("-Wl,-z,nodelete")  # Its exit and signal handlers must outlast a dlclose.
        # With a SONAME, a process loads one simulator even if its libraries were linked with several copies.
        options += [f"-Wl,-soname,{RUNTIME_NAME}", "-o", str(entry / RUNTIME_NAME)]
        compiler.run([*options, *objects, "-ldl", "-lgcov", "-x", "c++", "-"], text=constants.encode())
        return [path for part in parts for path in files_read(part, HOME)]

    key: list[KeyPart] = [*compiler.identity(), *flags, constants, Path(__file__).resolve(), *sources]
    return cached("runtime", key, link, search=search, home=HOME) / RUNTIME_NAME


def _runtime_sources() -> list[Path]:
    found = []
    for top in _SOURCE_FOLDERS:
        for folder, _, names in os.walk(HOME / top):
            found += [f"{folder}/{name}" for name in names if name.endswith(".cpp")]
    return [Path(name) for name in sorted(found)]
