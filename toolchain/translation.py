"""One AscendC or C++ source to an object file for the CPU: choose a compiler, preprocess, compile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from devval.contracts.errors import BuildError, CapabilityError
from devval.profiles.architectures import Architecture
from devval.system.cache import KeyPart, cached
from devval.system.cache_inputs import read_depfile
from devval.toolchain.clang import Clang, chosen_clang
from devval.toolchain.compiler_pass import OBJECT, CompilerPass, Preprocessed
from devval.toolchain.cube_object import calls_cube_instructions, merge_objects
from devval.toolchain.dialect import clang_only_code, clang_only_error, with_keywords
from devval.toolchain.gxx import Gxx
from devval.toolchain.identity import toolchain_digest
from devval.toolchain.kernel_entry import KernelEntries, ProjectBuild
from devval.toolchain.line_markers import marker_name
from devval.toolchain.passes import Epilogue, Passes
from devval.toolchain.sides import Side, separate_sides

__all__ = ["OBJECT", "CubeInstructions", "Translation"]

# Builds the cube core's instruction set. It gives an object file, and the files that it was built from.
CubeInstructions = Callable[[], tuple[Path, list[Path]]]

# A source that holds any of these, itself or through a header, is compiled as device code.
_DEVICE_SIGNS = (b"__aicore__", b"aicore]", b"__global__", b"kernel_operator.h")
_DEVICE_SUFFIXES = (".asc", ".cce")


@dataclass(frozen=True, kw_only=True)
class Translation:
    """How sources are compiled. `library` holds the simulator's headers, which need no rewriting.

    Kernel code that bisheng would refuse for the arch `refuse_as` is an error.
    With the language `c++`, a source gets `device_flags` only if it has device code. `cube_flags` follow them
    in the cube pass, and are empty if the simulator lacks the arch's cube core.
    `project` is set where a project's own flags say how the card's build would be made. If that build gives a
    macro to host or device code alone, `flags` have it, and `flags_of_side` has the flags of each side that
    lacks it. With `coverage`, a source with kernel code gets gcov's counters.
    """

    compiler: Gxx
    flags: tuple[str, ...]
    include: tuple[Path, ...]
    device_flags: tuple[str, ...]
    cube_flags: tuple[str, ...]
    cube_instructions: CubeInstructions
    library: Path
    relocatable: bool
    refuse_as: Architecture | None
    coverage: bool = False
    language: Literal["asc", "c++", "c"] = "c++"
    project: ProjectBuild | None = None
    flags_of_side: Mapping[Side, tuple[str, ...]] = field(default_factory=dict)

    def compile(self, source: Path, epilogues: Mapping[str, str]) -> Path:
        """The cache entry that `build` fills. `epilogues` has the code to add for a kernel, by its name."""
        if not source.is_file():
            raise BuildError(f"no such source file: {source}")
        key: list[KeyPart] = [
            *self.compiler.identity(),
            chosen_clang(),
            *self._preprocessor_flags(),
            *self.device_flags,
            *self.cube_flags,
            *epilogues.values(),
            toolchain_digest(),
            repr((self.refuse_as, self.language, self.project, self.flags_of_side, self.coverage)),
            source,
        ]

        def build(entry: Path) -> list[Path]:
            return self.build(source, entry, lambda kernel: epilogues.get(kernel.name, ""))

        home = self.library if self.relocatable else None
        return cached("object", key, build, search=self.include, home=home)

    def build(self, source: Path, folder: Path, epilogue: Epilogue | None = None) -> list[Path]:
        """Write `OBJECT` and the source's declarations to `folder`, and return the files that were read."""
        folder = folder.absolute()
        first = self._for_both_sides(source, folder)
        if self.language == "c":
            self._pass().compile_c(first, folder)
            return first.read
        clang_only = clang_only_code(first.text, first.library)
        if clang_only is None:
            try:
                return self._translate(source, first, folder, epilogue)
            except BuildError as error:
                if (clang_only := clang_only_error(str(error))) is None:
                    raise
        try:
            with_clang = replace(self, compiler=Clang.find(self.library))
        except CapabilityError as error:
            raise CapabilityError(f"{source} has {clang_only}, which g++ refuses, and {error}") from None
        return with_clang._translate(source, with_clang._for_both_sides(source, folder), folder, epilogue)

    def preprocess(self, source: Path, folder: Path) -> tuple[bytes, list[Path]]:
        """The preprocessed text and the files that were read. It leaves a scratch file in `folder`."""
        depfile = folder / "unit.d"
        command = [*self._preprocessor_flags(), "-E", "-MD", "-MF", str(depfile)]
        # Without its flag, g++ would mark a system macro's expansion as part of a system header.
        command.append("-w" if isinstance(self.compiler, Clang) else "-ftrack-macro-expansion=0")
        if self.language == "c":
            return self.compiler.run([*command, "-x", "c", source]), read_depfile(depfile)
        command += ["-x", "c++", str(source)]
        is_asc = self.language == "asc" or source.suffix in _DEVICE_SUFFIXES
        for_device = is_asc or _has_device_code(source.read_bytes())
        output = self.compiler.run([*self.device_flags, *command] if for_device else command)
        read = read_depfile(depfile)
        if not for_device and _has_device_code(output):
            output = self.compiler.run([*self.device_flags, *command])
            read += read_depfile(depfile)
        return output, read

    def _for_both_sides(self, source: Path, folder: Path) -> Preprocessed:
        library = marker_name(self.library) + "/"

        def decoded(output: bytes) -> str:
            # Latin-1 keeps every byte as it is, whatever the source's encoding.
            return with_keywords(output.decode("latin-1"))

        output, read = self.preprocess(source, folder)
        texts: dict[Side, str] = {}
        for side, flags in self.flags_of_side.items():
            if side == "host" or _has_device_code(output):
                own, also_read = replace(self, flags=flags).preprocess(source, folder)
                texts[side] = decoded(own)
                read += also_read
        if texts and _has_device_code(output):
            return Preprocessed(separate_sides(decoded(output), texts, library), read, library)
        return Preprocessed(texts.get("host") or decoded(output), read, library)

    def _preprocessor_flags(self) -> list[str]:
        return [*self.flags, *(f"-I{folder}" for folder in self.include)]

    def _pass(self) -> CompilerPass:
        return CompilerPass(
            compiler=self.compiler, flags=self.flags, refuse_as=self.refuse_as, coverage=self.coverage
        )

    def _translate(
        self, source: Path, first: Preprocessed, folder: Path, epilogue: Epilogue | None
    ) -> list[Path]:
        # A source that uses SHMEM is built for a card as SHMEM builds its own, which leaves the FFTS address
        # to the kernel.
        uses_shmem = self.library / "include/shmem.h" in first.read
        entries = KernelEntries(
            tokens=first.tokens,
            types=first.types,
            project=self.project,
            sets_ffts=self.project.sets_ffts if self.project else not uses_shmem,
            simulates_cube_core=bool(self.cube_flags),
        )
        for_cube = replace(self, device_flags=(*self.device_flags, *self.cube_flags))
        passes = Passes(self._pass(), first, partial(for_cube._for_both_sides, source), entries, folder)
        read = passes.run(epilogue)
        if calls_cube_instructions(folder / OBJECT):
            instructions, also_read = self.cube_instructions()
            merge_objects(folder / OBJECT, instructions)
            read += also_read
        return read


def _has_device_code(text: bytes) -> bool:
    return any(sign in text for sign in _DEVICE_SIGNS)
