"""Every file of an SDK, by its path there. The paths are those at which projects look in CANN and SHMEM."""

import os
import platform
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devval.simulator.build import header_folders, vendor_api_folders
from devval.simulator.pytorch.build import LOADER_NAME, loader_library
from devval.simulator.runtime_build import runtime_library
from devval.simulator.sdk.manifest import CMAKE_FOLDER, FOLDER_VARIABLES, SEARCH_VARIABLES, Sdk
from devval.simulator.vendor_libraries import (
    CANN_ARCHIVES,
    CANN_LIBRARIES,
    CANN_VERSION,
    RUNTIME_NAME,
    SHMEM_LIBRARIES,
    TORCH_LIBRARIES,
)
from devval.system import children

# The runtime reads its default chip from this file beside it; see runtime/base/sdk.h.
CHIP_FILE = "devval_sim.chip"

_NATIVE = f"{platform.machine()}-linux"
_VERSION_FILES = (
    "version.info",
    *(f"{package}/version.info" for package in ("compiler", "opp", "runtime", "toolkit", "shmem")),
    *(f"share/info/{package}/version.info" for package in ("asc-devkit", "runtime")),
)
_OTHER_NAMES = {
    "set_env.sh": ("bin/setenv.bash",),
    "bin": (
        *(f"{parent}/ccec_compiler/bin" for parent in ("compiler", "tools", _NATIVE)),
        *("compiler/bin", "tools/bisheng_compiler/bin", f"{_NATIVE}/bin"),
    ),
    "bin/bisheng": ("bin/ccec",),
    "bin/msprof": ("bin/msopprof",),
    "include": ("compiler/tikcpp/tikcfw", "runtime/include", "shmem/include", f"{_NATIVE}/include"),
    "lib64": ("runtime/lib64", f"{_NATIVE}/lib64", f"{_NATIVE}/devlib"),
    "compiler/tikcpp": ("tools/tikcpp", f"{_NATIVE}/tikcpp"),
}

_SET_ENV = """\
# Source this file to build and run with devval's simulator in place of CANN and SHMEM.
_devval_sdk={folder}
# bash knows where this file is now, even if the folder has been moved.
if [ -n "${{BASH_SOURCE:-}}" ]; then
    _devval_sdk=$(dirname -- "$(readlink -f -- "$BASH_SOURCE")")
fi
{exports}
unset _devval_sdk
"""
_PREPEND = """\
case "${{{name}:-}}:" in
    "{path}:"*) export {name} ;;
    *) export {name}="{path}${{{name}:+:${name}}}" ;;
esac"""
# ccache keeps an object for as long as the compiler's file is unchanged, so the file names the installation.
_PROGRAM = """\
#!/bin/sh
# {purpose}, from the installation {installation}.
exec {command} "$0" "$@"
"""
# Projects' run scripts often start each PE through CANN's profiler.
_PROFILER = """\
#!/bin/bash
# devval's stand-in for msprof. It runs the application, and records nothing.
[ "${1:-}" = op ] && shift
application=()
while [[ ${1:-} == --* ]]; do
    case $1 in
        --application=*) read -ra application <<< "${1#*=}" ;;
        --application) shift && read -ra application <<< "${1:-}" ;;
    esac
    shift
done
[ ${#application[@]} -eq 0 ] && application=("$@")
if [ ${#application[@]} -eq 0 ]; then
    echo "msprof: error: devval's stand-in can only run an application, and none is named" >&2
    exit 2
fi
echo "msprof: devval's stand-in runs ${application[0]} on the simulator, and records no profile" >&2
exec "${application[@]}"
"""


class Link(NamedTuple):
    """A symbolic link. Its target is relative, so that the SDK can be moved."""

    target: str


class Executable(NamedTuple):
    content: bytes


Entry = bytes | Link | Executable


def entries(sdk: Sdk, soc_version: str) -> dict[str, Entry]:
    cmake = Path(__file__).with_name("cmake")
    found: dict[str, Entry] = {
        "set_env.sh": os.fsencode(_set_env(sdk.folder)),
        "bin/bisheng": _program(sdk, "devval.simulator.sdk.driver", "devval's stand-in for bisheng"),
        "bin/msprof": Executable(_PROFILER.encode()),
        f"lib64/{CHIP_FILE}": f"{soc_version}\n".encode(),
        **{f"{CMAKE_FOLDER}/{name}": content for name, content in _files_under(cmake)},
        **dict(_libraries()),
        **dict(_torch_files(sdk)),
        **dict(_headers()),
        **dict(_version_files()),
    }
    return found | {name: _link(name, target) for target, names in _OTHER_NAMES.items() for name in names}


def _program(sdk: Sdk, module: str, purpose: str) -> Executable:
    command = shlex.join(children.python_module(module))
    return Executable(
        os.fsencode(_PROGRAM.format(purpose=purpose, installation=sdk.installation, command=command))
    )


def _link(name: str, target: str) -> Link:
    return Link(os.path.relpath(f"/{target}", Path("/", name).parent))


def _set_env(folder: Path) -> str:
    def path(place: str) -> str:
        return f"$_devval_sdk/{place}".rstrip("/")

    exports = [f'export {name}="{path(place)}"' for name, place in FOLDER_VARIABLES.items()]
    exports += [_PREPEND.format(name=name, path=path(place)) for name, place in SEARCH_VARIABLES.items()]
    return _SET_ENV.format(folder=shlex.quote(str(folder)), exports="\n".join(exports))


def _libraries() -> Iterator[tuple[str, Entry]]:
    runtime = f"lib64/{RUNTIME_NAME}"
    yield runtime, Executable(runtime_library().read_bytes())
    # lib64 has SHMEM's names too, so that one folder on LD_LIBRARY_PATH serves for all.
    for folder, libraries in (("lib64", CANN_LIBRARIES + SHMEM_LIBRARIES), ("shmem/lib", SHMEM_LIBRARIES)):
        for name in (f"{folder}/lib{library}.so" for library in libraries):
            yield name, _link(name, runtime)
    yield f"shmem/lib/{RUNTIME_NAME}", _link(f"shmem/lib/{RUNTIME_NAME}", runtime)
    for library in CANN_ARCHIVES:
        yield f"lib64/lib{library}.a", f"/* A linker script. */\nINPUT({RUNTIME_NAME})\n".encode()


def _torch_files(sdk: Sdk) -> Iterator[tuple[str, Entry]]:
    loader = f"lib64/{LOADER_NAME}"
    yield loader, Executable(loader_library(runtime_library()).read_bytes())
    for name in (f"lib64/lib{library}.so" for library in TORCH_LIBRARIES):
        yield name, _link(name, loader)
    # pytorch/loader/loader.cpp runs it.
    yield (
        "libexec/torch-bridge",
        _program(sdk, "devval.simulator.sdk.torch_bridge", "Builds the bridge to PyTorch"),
    )


def _headers() -> Iterator[tuple[str, Entry]]:
    """The driver searches `simulator/include` before a project's folders, and `simulator/tiling` after."""
    first = vendor_api_folders()
    # Of two headers with one name the later is kept, so this goes against the include path's order.
    for folder in reversed(header_folders()):
        for name, content in _files_under(folder):
            path = f"simulator/{'include' if folder in first else 'tiling'}/{name}"
            yield path, content
            yield f"include/{name}", _link(f"include/{name}", path)


def _version_files() -> Iterator[tuple[str, Entry]]:
    major, minor, patch = CANN_VERSION
    version = f"{major}.{minor}.{patch}"
    for name in _VERSION_FILES:
        yield name, f"Version={version}\nversion_dir=cann\n".encode()
    install = f"package_name=Ascend-cann-toolkit\nversion={version}\narch={platform.machine()}\nos=linux\n"
    yield f"{_NATIVE}/ascend_toolkit_install.info", install.encode()
    for package in ("asc_devkit", "cann"):
        values = {"VERSION_STR": f'"{version}"', "MAJOR": major, "MINOR": minor, "PATCH": patch}
        values["VERSION_NUM"] = major * 10_000_000 + minor * 100_000 + patch * 1000
        text = "".join(f"#define {package.upper()}_{name} {value}\n" for name, value in values.items())
        name = f"version/{package}_version.h"
        yield f"simulator/include/{name}", f"#pragma once\n{text}".encode()
        yield f"include/{name}", _link(f"include/{name}", f"simulator/include/{name}")


def _files_under(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            yield str(path.relative_to(folder)), path.read_bytes()
