"""CANN's compiler, with flags that follow SHMEM's own build."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from devval.contracts.errors import BuildError, CapabilityError
from devval.contracts.kernels import BuildRequest, CompilerSwitches, Declaration, KernelLibrary
from devval.contracts.profile import architecture
from devval.system import children
from devval.system.cache import cached, program_identity, stored_files
from devval.system.cache_inputs import read_depfile
from devval.toolchain.arch_macros import build_macros, cube_core_macros, vector_core_macros
from devval.toolchain.card_source import CardSource
from devval.toolchain.declarations import load_declarations, parse_declarations, save_declarations
from devval.toolchain.diagnostics import MAX_LINES, refuse_wide_encoding
from devval.toolchain.identity import toolchain_digest
from devval.toolchain.launch_functions import launch_header, launched_by_name
from devval.toolchain.own_sources import OwnSources

# Compilers from this date on take AscendC as a language of its own, with other flags.
ASC_SINCE = "2026-03-27"

_OLD_BACKEND_OPTIONS = (
    "stack-size=0x8000",
    "function-stack-size=0x8000",
    "record-overflow=true",
    "addr-transform",
)
_COMMON_FLAGS = ("-O2", "-std=c++17", "-fPIC", "-Xhost-start", "-ftrapv", "-Xhost-end")
_COMMON_MACROS = ("L2_CACHE_HINT", "TILING_KEY_VAR", "_GLIBCXX_USE_CXX11_ABI=1")
_CANN_LIBRARIES = (
    "runtime",
    "acl_rt",
    "ascendcl",
    "tiling_api",
    "platform",
    "c_sec",
    "nnopbase",
    "unified_dlog",
)
_OPERATOR_LIBRARIES = ("opapi", "opapi_math")
_SYSTEM_LIBRARIES = ("-lstdc++", "-lm", "-ldl", "-lpthread")


@dataclass(frozen=True)
class Package:
    """An installed package to build against."""

    root: Path
    include: tuple[Path, ...]
    lib: Path

    def link_flags(self, names: Iterable[str]) -> list[str]:
        """The linker flags for these libraries, leaving out any that this release lacks."""
        present = [name for name in names if any(self.lib.glob(f"lib{name}.[sa]*"))]
        return [f"-L{self.lib}", "-Xlinker", f"-rpath={self.lib}", *(f"-l{name}" for name in present)]


@dataclass(frozen=True, kw_only=True)
class Bisheng:
    """`arch` is the profile's, such as `2201`."""

    compiler: Path
    arch: str
    cann: Package
    shmem: Package | None = None
    switches: CompilerSwitches = field(default_factory=CompilerSwitches)
    debug: bool = False
    sanitize: bool = False

    @cached_property
    def date(self) -> str:
        return compiler_date(self.compiler)

    def build_kernels(self, request: BuildRequest) -> KernelLibrary:
        folder = self._build(request, "libkernels.so", shared=True)
        return KernelLibrary(folder / "libkernels.so", load_declarations(folder))

    def build_program(self, request: BuildRequest) -> Path:
        name = request.sources[0].stem if request.sources else ""
        return self._build(request, name, shared=False) / name

    def compile_flags(self, *, with_shmem: bool) -> list[str]:
        if self.date >= ASC_SINCE:
            flags = ["-xasc", f"--npu-arch=dav-{self.arch}", "--cce-auto-infer-kernel-type=false"]
            # SHMEM's kernels set the FFTS address themselves. Other kernels count on the compiler for it.
            flags += ["--cce-auto-set-ffts=false"] * (with_shmem and architecture(self.arch).uses_ffts)
        else:
            flags = ["-xcce", *self._old_arch_flags()]
            flags += [word for option in _OLD_BACKEND_OPTIONS for word in ("-mllvm", f"-cce-aicore-{option}")]
        flags.append("--cce-auto-sync" if self.switches.auto_sync else "--cce-auto-sync=off")
        # `-xasc` turns these flushes off by itself, so SHMEM's build names the option only for `-xcce`.
        if self.switches.auto_flush or self.date < ASC_SINCE:
            flags += ["-mllvm", f"-cce-aicore-dcci-insert-for-scalar={str(self.switches.auto_flush).lower()}"]
        flags += [f"-D{macro}" for macro in build_macros(self.arch)]
        return [*flags, *_COMMON_FLAGS, *self._diagnostic_flags()]

    def _old_arch_flags(self) -> list[str]:
        if self.date >= ASC_SINCE:
            return []
        return [f"--cce-aicore-arch={architecture(self.arch).old_bisheng_name}"]

    def _diagnostic_flags(self) -> list[str]:
        if self.sanitize and self.date < (since := architecture(self.arch).sanitizer_since):
            raise CapabilityError(
                f"mssanitizer would check nothing: this chip needs a bisheng of {since} "
                f"or later, and {self.compiler} is of {self.date or 'no date'}"
            )
        return ["-g", "--cce-enable-sanitizer"] if self.sanitize else ["-g"] * self.debug

    def _build(self, request: BuildRequest, name: str, *, shared: bool) -> Path:
        if not request.sources:
            raise BuildError("there is no source file to build")
        sources = list(dict.fromkeys(request.sources))
        search = [*request.include, *(self.shmem.include if self.shmem else ()), *self.cann.include]
        overridden = {macro.partition("=")[0] for macro in request.define}
        macros = [macro for macro in _COMMON_MACROS if macro.partition("=")[0] not in overridden]
        macros += request.define
        options = [*(f"-D{macro}" for macro in macros), *(f"-I{path}" for path in search)]

        libraries = request.libraries.link_flags()

        def build(folder: Path) -> list[Path]:
            shmem = self.shmem.include if self.shmem else ()
            units = [OwnSources(source, request.include, self.cann.root, shmem) for source in sources]
            objects = [folder / f"{index}.o" for index in range(len(units))]
            read = self._compile(dict(zip(objects, units, strict=True)), macros, options)
            self._run([*objects, "-o", folder / name, *libraries, *self._link_flags(read, shared=shared)])
            launchers: dict[str, Declaration] = {}
            # Preprocessed, so that launchers made by macros are found too.
            for unit in units if shared else ():
                launchers |= parse_declarations(unit.preprocess(self.compiler, macros, folder / "host"))
            save_declarations(folder, launchers)
            # CANN's thousands of headers change only with its compiler, which is in the key.
            unchanging = (self.cann.root.resolve(), folder.resolve())
            read += [path for unit in units for path in unit.texts]
            return [path for path in read if not any(map(path.resolve().is_relative_to, unchanging))]

        identity = [program_identity(self.compiler), toolchain_digest(), repr(self), name, str(shared)]
        files = [*sources, *request.libraries.files()]
        return cached("bisheng", [*identity, *options, *libraries, *files], build, search=request.include)

    def _compile(
        self, units: Mapping[Path, OwnSources], macros: Sequence[str], options: Sequence[str]
    ) -> list[Path]:
        """Compile each unit to its object file, and return the files that were read."""
        on_device = [*macros, *vector_core_macros(self.arch)]
        sources = {
            target: CardSource(unit, self.compiler, on_device, target.with_suffix(".tagged"))
            for target, unit in units.items()
        }
        launched = launched_by_name(text for unit in units.values() for text in unit.texts.values())
        headers = {
            f"aclrtlaunch_{name}.h": launch_header(kernel)
            for source in sources.values()
            for name, kernel in source.signatures().items()
            if name in launched
        }
        generated = [f"-I{stored_files('card-launch-headers', headers)}"] if headers else []
        is_asc = self.date >= ASC_SINCE
        read = []
        for target, source in sources.items():
            if architecture(self.arch).uses_ffts and not is_asc:
                self._require_ffts_address(source, units[target], macros, target.with_suffix(".cube"))
            # `-xcce` defines KERNEL_TASK_TYPE_DEFAULT as nothing.
            *search, file = source.arguments(target.with_suffix(".typed"), launched, reads_type_macro=is_asc)
            flags = [*self.compile_flags(with_shmem=source.includes_shmem), *search, *options, *generated]
            self._run([*flags, "-MD", "-MF", target.with_suffix(".d"), "-c", file, "-o", target])
            read += read_depfile(target.with_suffix(".d"))
        return read

    def _require_ffts_address(
        self, vector_pass: CardSource, unit: OwnSources, macros: Sequence[str], folder: Path
    ) -> None:
        """Each kind of core needs the address for itself, and `#if` may give each its own code."""
        call = vector_pass.call_without_ffts_address()
        if call is None and vector_pass.has_core_macros:
            cube_pass = CardSource(unit, self.compiler, [*macros, *cube_core_macros(self.arch)], folder)
            call = cube_pass.call_without_ffts_address()
        if call:
            raise BuildError(
                f"{unit.source}: error: {call} needs the FFTS address, which a bisheng from before "
                f"{ASC_SINCE} does not set; give the kernel the result of rtGetC2cCtrlAddr and call "
                "SetSyncBaseAddr with it, or use a later CANN"
            )

    def _link_flags(self, read: Sequence[Path], *, shared: bool) -> list[str]:
        flags = ["-shared"] if shared else []
        flags += ["--cce-fatobj-link", *self._old_arch_flags(), *self._diagnostic_flags()]
        if self.shmem and any(path.is_relative_to(folder) for path in read for folder in self.shmem.include):
            # libshmem has no RPATH, so it finds libshmem_utils only if that is loaded beside it.
            shmem = self.shmem.link_flags(["shmem", "shmem_utils"])
            flags += ["-Wl,--no-as-needed", *shmem, "-Wl,--as-needed"]
        operators = _OPERATOR_LIBRARIES if any("aclnnop" in path.parts for path in read) else ()
        return [*flags, *self.cann.link_flags([*operators, *_CANN_LIBRARIES]), *_SYSTEM_LIBRARIES]

    def _run(self, arguments: Sequence[str | Path]) -> None:
        result = children.run([self.compiler, *arguments], stderr=children.STDOUT)
        if result.status:
            refuse_wide_encoding(result.output)
            lines = result.output.strip().splitlines()
            if self.shmem is None and "shmem" in result.output:
                lines.insert(0, "SHMEM was not found: source its set_env.sh, or install the cann-shmem wheel")
            raise BuildError("\n".join([f"bisheng failed with {result.status}:", *lines[:MAX_LINES]]))


def compiler_date(compiler: Path) -> str:
    """The date that `bisheng -v` prints, as YYYY-MM-DD. With none it is empty, which counts as old."""
    match = re.search(r"\d{4}-\d\d-\d\d", children.run([compiler, "-v"], stderr=children.STDOUT).output)
    return match[0] if match else ""
