"""One source of a bisheng command line to an object file, or to preprocessed text."""

import os
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

from devval.contracts.kernels import Declaration
from devval.profiles.architectures import ARCHITECTURES
from devval.simulator.compiling import STANDARD, translation
from devval.simulator.launch_headers import launch_function, table_entry
from devval.simulator.sdk.command_line import CommandLine, Language
from devval.simulator.sdk.manifest import COVERAGE_VARIABLE, Sdk
from devval.system.files import write_whole
from devval.toolchain.gxx import Gxx
from devval.toolchain.kernel_entry import ProjectBuild
from devval.toolchain.launch_functions import launch_header
from devval.toolchain.sides import Side
from devval.toolchain.translation import OBJECT, Translation

_BEFORE_17 = re.compile(r"(c|gnu)\+\+(98|03|0x|11|1y|14)")
# A copy of SHMEM's repository has these. Its library is built from the sources under `src`.
_SHMEM_SIGNS = ("include/shmem.h", "src/host/shmemi_host_common.h")
# The include folders of PyTorch, torch_npu, pybind11 and Python each have one of these.
_HOST_LIBRARY_SIGNS = (
    "ATen/ATen.h",
    "torch/all.h",
    "torch_npu/csrc/core/npu/NPUStream.h",
    "pybind11/pybind11.h",
    "Python.h",
)


class ObjectCompiler:
    """Each method returns the files that it read."""

    def __init__(self, sdk: Sdk, line: CommandLine, warn: Callable[[str], None]) -> None:
        self._sdk, self._line, self._warn = sdk, line, warn
        self._arch = line.device.arch or line.device.soc_arch or sdk.arch

    def compile(self, source: Path, language: Language, target: Path) -> list[Path]:
        if language.startswith("assembler"):
            Gxx.find().run([*self._assembler_flags(language), "-c", source, "-o", target])
            return []
        source = self._without_shmem_library(source, target.parent)
        kernels: list[Declaration] = []

        def add_launch_function(kernel: Declaration) -> str:
            kernels.append(kernel)
            return launch_function(kernel)

        headers = self._line.launch_header_folder
        epilogue = (
            add_launch_function if headers else table_entry if self._line.device.lists_kernels else None
        )
        read = self._translation(language).build(source, target.parent, epilogue)
        (target.parent / OBJECT).rename(target)
        for kernel in kernels if headers else ():
            _write_if_changed(Path(str(headers), f"aclrtlaunch_{kernel.name}.h"), launch_header(kernel))
        return read

    def preprocess(self, source: Path, language: Language, folder: Path) -> tuple[bytes, list[Path]]:
        if language.startswith("assembler"):
            return Gxx.find().run([*self._assembler_flags(language), "-E", source]), []
        return self._translation(language).preprocess(self._without_shmem_library(source, folder), folder)

    def _assembler_flags(self, language: Language) -> list[str]:
        include = [*self._line.include, *self._line.system_include]
        return [*self._line.gxx_flags, *(f"-I{folder}" for folder in include), "-x", language]

    def _without_shmem_library(self, source: Path, folder: Path) -> Path:
        """The simulator implements SHMEM itself, so an empty file replaces each source of that library."""
        for root in (parent.parent for parent in source.parents if parent.name == "src"):
            if all((root / sign).is_file() for sign in _SHMEM_SIGNS):
                self._warn(f"{source} is left out, since the simulator takes the place of SHMEM's library")
                empty = folder / source.name
                empty.touch()
                return empty
        return source

    def _translation(self, language: Language) -> Translation:
        flags = self._line.gxx_flags
        sides = {side: self._line.gxx_flags_of(side) for side in get_args(Side)}
        return replace(
            self._general_translation(language, flags),
            language="c" if language == "c" else "c++" if language == "c++" else "asc",
            project=self._project_build(language),
            flags_of_side={
                side: self._general_translation(language, own).flags
                for side, own in sides.items()
                if own != flags
            },
        )

    def _general_translation(self, language: Language, flags: list[str]) -> Translation:
        line, headers = self._line, self._sdk.simulator
        # System folders become ordinary ones, since kernel code in a system header would not be rewritten.
        own = [*line.include, *line.system_include]
        own = [folder for folder in own if not folder.resolve().is_relative_to(self._sdk.folder)]
        # PyTorch's and Python's headers have no kernel code, and reading them for some would take minutes.
        flags = [*flags, *(f"-isystem{folder}" for folder in own if _has_only_host_code(folder))]
        added = ["sdk_object.h", *["kernel_table.h"] * line.device.lists_kernels]
        return translation(
            library=headers,
            # The vendor's API comes first, so that a path to the vendor's own headers does no harm. The
            # tiling API comes last, since it has names such as log/log.h that a project may use too.
            include=(headers / "include", *own, headers / "tiling"),
            arch=self._arch,
            flags=(*self._standard(language), *flags),
            device_flags=(
                *self._object_macros(),
                *(f"-include{headers}/include/ascendc/{name}" for name in added),
            ),
            cube_instructions=_cube_instructions,
            debug=line.debug,
            coverage=os.environ.get(COVERAGE_VARIABLE, "") not in ("", "0"),
        )

    def _standard(self, language: Language) -> list[str]:
        asked = self._line.standard or ""
        if language == "c":
            return [f"-std={asked}"] if asked and "++" not in asked else []
        is_too_old = language != "c++" and _BEFORE_17.fullmatch(asked)
        return [f"-std={asked}" if "++" in asked and not is_too_old else STANDARD]

    def _project_build(self, language: Language) -> ProjectBuild:
        device, is_asc = self._line.device, language != "cce"
        infers = is_asc and device.infers_kernel_type and ARCHITECTURES[self._arch].infers_kernel_type
        return ProjectBuild(
            sets_ffts=is_asc if device.sets_ffts is None else device.sets_ffts,
            reads_type_macro=is_asc,
            infers_lone_type=infers,
            forbids_inference=not device.infers_kernel_type,
            infers_every_type=infers and device.is_ascendc_library,
            type_by_flag=device.type_by_flag,
            workspace_parameter=self._workspace_parameter(),
        )

    def _workspace_parameter(self) -> int | None:
        if not (self._line.device.is_ascendc_library and self._line.defines("HAVE_WORKSPACE", "device")):
            return None
        return -2 if self._line.defines("HAVE_TILING", "device") else -1

    def _object_macros(self) -> list[str]:
        """The values of `ObjectBuild`, which `sdk_object.h` puts in the object file."""
        device = self._line.device
        chip = ""
        if self._arch != self._sdk.arch:
            named = device.soc_version if device.soc_arch == self._arch else None
            chip = named or _default_chip(self._arch)
        switches = "".join(f"switches.{name} = {int(on)};" for name, on in asdict(device.switches).items())
        values = {
            "HEADERS": f'"{self._sdk.headers}"',
            "ARCH": f'"{self._arch}"',
            "CHIP": f'"{chip}"',
            "FLUSHES_AT_END": int(device.flushes_at_end),
            "SWITCHES": switches,
        }
        return [f"-DDEVVAL_SDK_{name}={value}" for name, value in values.items()]


def _has_only_host_code(folder: Path) -> bool:
    return any((folder / sign).is_file() for sign in _HOST_LIBRARY_SIGNS)


def _cube_instructions() -> tuple[Path, list[Path]]:
    from devval.simulator.cube_build import cube_instructions

    return cube_instructions()


def _default_chip(arch: str) -> str:
    from devval.profiles.ascend import ascend_profiles

    return str(ascend_profiles()[ARCHITECTURES[arch].default_profile]["soc_version"])


def _write_if_changed(path: Path, text: str) -> None:
    """A header that keeps its time does not make the host's code compile again."""
    if not path.is_file() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
