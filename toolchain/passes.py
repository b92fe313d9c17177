"""The passes that one C++ source needs.

The first compiles it for the host and the vector core together. If a kernel starts a cube core, and the
source has other code for that core, a second compiles it for the cube core, and the two objects are joined.
"""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from devval.contracts.kernels import Declaration
from devval.system.parallel import in_parallel
from devval.toolchain.compiler_pass import OBJECT, CompilerPass, Preprocessed
from devval.toolchain.core_tests import run_time_tests
from devval.toolchain.cube_object import functions_from_elsewhere, join_passes, pass_flags
from devval.toolchain.declarations import save_declarations
from devval.toolchain.elf import ElfObject
from devval.toolchain.kernel_entry import KernelEntries, twin_edits
from devval.toolchain.line_markers import user_lines
from devval.toolchain.private_code import kernel_sections, make_kernel_code_private
from devval.toolchain.rewriter import Edit

# For a kernel, code to add at the end of the source that defines it.
Epilogue = Callable[[Declaration], str]


class Passes:
    """`first` is the text for the first pass. `preprocess_for_cube` makes the other in a folder."""

    def __init__(
        self,
        compiler_pass: CompilerPass,
        first: Preprocessed,
        preprocess_for_cube: Callable[[Path], Preprocessed],
        entries: KernelEntries,
        folder: Path,
    ) -> None:
        self._pass, self._first, self._entries = compiler_pass, first, entries
        self._preprocess_for_cube = preprocess_for_cube
        self._folder, self._cube_folder = folder, folder / "cube"
        self._cube: Preprocessed | None = None

    def run(self, epilogue: Epilogue | None) -> list[Path]:
        """Write `OBJECT` and the source's declarations to the folder, and return the files that were read."""
        first = self._first
        save_declarations(self._folder, first.outline.launchers)
        ending = _ending(first, epilogue) if epilogue else ""
        if not any(map(self._entries.starts_cube_core, first.types.kernels)):
            self._one_pass([], ending)
        elif not self._one_pass_for_both_kinds(ending):
            self._two_passes(ending)
        if self._cube is None:
            return list(first.read)
        shutil.rmtree(self._cube_folder)
        return [*first.read, *self._cube.read]

    def _one_pass(self, edits: list[Edit], ending: str) -> None:
        edits = [*edits, *self._entries.edits(calls_twins=False)]
        built = self._pass.compile(self._first, edits, self._folder, ending)
        if self._first.types.kernels:
            elf = ElfObject(built)
            make_kernel_code_private(elf)
            elf.save()

    def _one_pass_for_both_kinds(self, ending: str) -> bool:
        """False if the cube core needs code of its own."""
        first = self._first
        tests = run_time_tests(first)
        if tests is None or (first.types.has_core_macros and _lines(self._cube_text()) != _lines(first)):
            return False
        self._one_pass(tests, ending)
        # Only the cube pass shows whether it is the cube core that calls such a function.
        elf = ElfObject(self._folder / OBJECT)
        return not functions_from_elsewhere(elf, kernel_sections(elf), first.device_functions)

    def _two_passes(self, ending: str) -> None:
        flags = (*self._pass.flags, *pass_flags(self._pass.compiler))

        def first_pass() -> Path:
            edits = self._entries.edits(calls_twins=True)
            return replace(self._pass, flags=flags).compile(self._first, edits, self._folder, ending)

        def cube_pass() -> Path:
            source = self._cube_text()
            # What only the vector core uses is unused here, so warnings would mislead.
            quiet = replace(self._pass, flags=(*flags, "-w"), needs_host_code=False)
            return quiet.compile(source, twin_edits(source.tokens, source.types), self._cube_folder)

        first, cube = map(ElfObject, in_parallel([first_pass, cube_pass]))
        make_kernel_code_private(first)
        join_passes(first, cube, self._cube_text().device_functions)

    def _cube_text(self) -> Preprocessed:
        if self._cube is None:
            self._cube_folder.mkdir(exist_ok=True)
            self._cube = self._preprocess_for_cube(self._cube_folder)
        return self._cube


def _ending(source: Preprocessed, epilogue: Epilogue) -> str:
    ending = ""
    for name, kernel in source.outline.kernels.items():
        if code := epilogue(kernel):
            namespace = source.outline.namespace_of_kernel[name]
            ending += f"\nusing {namespace}::{name};{code}" if namespace else code
    return ending


def _lines(source: Preprocessed) -> dict[tuple[str, int], str]:
    return user_lines(source.text, source.library)
