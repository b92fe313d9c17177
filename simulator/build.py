"""Builds users' kernels and programs against the simulator's runtime. Everything is cached."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from devval.contracts.errors import BuildError
from devval.contracts.kernels import BuildRequest, KernelLibrary
from devval.contracts.profile import Profile, architecture
from devval.simulator.compiling import STANDARD, link_flags, sanitizers, strictness, translation
from devval.simulator.cube_build import cube_instructions
from devval.simulator.launch_headers import entry_point, header_folder
from devval.simulator.runtime_build import HOME, INCLUDE, runtime_library
from devval.simulator.vendor_headers import vendor_header_folder
from devval.simulator.vendor_libraries import CANN_LIBRARIES, SHMEM_LIBRARIES
from devval.system.cache import KeyPart, cache_root, cached
from devval.system.parallel import in_parallel
from devval.toolchain.arch_macros import build_macros
from devval.toolchain.declarations import load_declarations
from devval.toolchain.launch_functions import launched_by_name
from devval.toolchain.tiling_headers import include_folders
from devval.toolchain.translation import OBJECT

_header_folders: dict[Path, tuple[Path, ...]] = {}


def header_folders() -> tuple[Path, ...]:
    """The include path that gives a user's source the vendor's API. A process looks it up once."""
    folders = _header_folders.get(cache_root())
    if folders is None or not all(folder.exists() for folder in folders):
        folders = _header_folders[cache_root()] = *vendor_api_folders(), *include_folders()
    return folders


def vendor_api_folders() -> tuple[Path, ...]:
    """The part of that path with AscendC, ACL and SHMEM. The rest is the tiling API."""
    return INCLUDE, vendor_header_folder()


def build_kernels(
    request: BuildRequest, profile: Profile, *, debug: bool = False, coverage: bool = False
) -> KernelLibrary:
    """A shared library of the sources' kernels and launchers. One build serves checked and unchecked runs."""
    path, units = _build(
        request, profile, "libkernels.so", ["-shared", "-Wl,-Bsymbolic"], debug=debug, coverage=coverage
    )
    launchers = {}
    for unit in units:
        launchers.update(load_declarations(unit))
    return KernelLibrary(path, launchers)


def build_program(
    request: BuildRequest, profile: Profile, *, debug: bool = False, coverage: bool = False
) -> Path:
    """An executable, from sources that have a `main`."""
    name = request.sources[0].stem if request.sources else ""
    return _build(request, profile, name, ["-pie", *sanitizers()], debug=debug, coverage=coverage)[0]


def _build(
    request: BuildRequest,
    profile: Profile,
    name: str,
    kind_flags: Sequence[str],
    *,
    debug: bool,
    coverage: bool,
) -> tuple[Path, list[Path]]:
    if not request.sources:
        raise BuildError("there is no source file to build")
    arch = profile.chip.arch
    architecture(arch)  # Refuses an arch that is not simulated.
    named = launched_by_name(source.read_text("latin-1") for source in request.sources if source.is_file())
    objects = translation(
        library=HOME,
        # Ours come first, so that a path to the vendor's headers does no harm.
        include=(*header_folders(), *([header_folder(named)] if named else []), *request.include),
        arch=arch,
        flags=(STANDARD, *strictness(), *(f"-D{macro}" for macro in request.define)),
        device_flags=[f"-D{macro}" for macro in build_macros(arch)],
        cube_instructions=cube_instructions,
        debug=debug,
        coverage=coverage,
    )
    epilogues = {kernel: entry_point(kernel) for kernel in named}
    jobs = [partial(objects.compile, source, epilogues) for source in dict.fromkeys(request.sources)]
    runtime, *units = in_parallel([runtime_library, *jobs])
    # The runtime stands in for the vendor's libraries, even if a folder on the link's path has the real ones.
    libraries = request.libraries.without(CANN_LIBRARIES + SHMEM_LIBRARIES)
    arguments = [
        *kind_flags,
        "-Wl,--no-undefined",
        *(str(unit / OBJECT) for unit in units),
        # The loader must find this runtime, even if LD_LIBRARY_PATH has an SDK's copy. A search path cannot
        # hold a colon, so the first one is relative: it leaves out the cache's own path.
        "-Wl,--disable-new-dtags",
        f"-Wl,-rpath=$ORIGIN/../../../{'/'.join(runtime.parts[-4:-1])}",
        *link_flags(runtime),
        *libraries.link_flags(),
    ]

    def link(entry: Path) -> list[Path]:
        read = objects.compiler.run([*arguments, "-Wl,--trace", "-o", entry / name])
        return [Path(os.fsdecode(line)) for line in read.splitlines()] if libraries.names else []

    key: list[KeyPart] = [*objects.compiler.identity(), name, *arguments, *libraries.files()]
    return cached("linked", key, link) / name, units
