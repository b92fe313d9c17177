"""One pass over a preprocessed source: rewrite it, compile it, and check its kernel code."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from devval.profiles.architectures import Architecture
from devval.toolchain import gimple, llvm_ir
from devval.toolchain.clang import Clang
from devval.toolchain.coverage import coverage_epilogue, coverage_flags
from devval.toolchain.declarations import Outline, outline
from devval.toolchain.execution_spaces import device_function_names, space_attributes
from devval.toolchain.gxx import Gxx
from devval.toolchain.instrumentation import instrumentation
from devval.toolchain.intermediate_form import Functions
from devval.toolchain.kernel_code import CompiledSource, check_kernel_code
from devval.toolchain.kernel_types import KernelTypes
from devval.toolchain.line_markers import user_lines, user_regions
from devval.toolchain.rewriter import Edit, rewrite, user_tokens
from devval.toolchain.tokens import Token

OBJECT = "unit.o"


@dataclass(frozen=True)
class Preprocessed:
    """Text that was decoded as Latin-1, and the files that it was made from.

    Its tokens are the user's: they leave out system headers, and the files whose names start with `library`.
    """

    text: str
    read: list[Path]
    library: str

    @cached_property
    def tokens(self) -> list[Token]:
        return user_tokens(self.text, self.library)

    @cached_property
    def outline(self) -> Outline:
        return outline(self.tokens)

    @cached_property
    def device_functions(self) -> set[str]:
        return device_function_names(self.tokens)

    @cached_property
    def types(self) -> KernelTypes:
        names = {region.file for region in user_regions(self.text, self.library)}
        paths = (Path(os.fsdecode(name.encode("latin-1"))) for name in sorted(names))
        return KernelTypes(self.tokens, [path.read_text("latin-1") for path in paths if path.is_file()])


@dataclass(frozen=True, kw_only=True)
class CompilerPass:
    """Each method writes `OBJECT` to `folder`. `Translation` explains most fields.

    Without `needs_host_code`, the object may lack all that no kernel needs.
    """

    compiler: Gxx
    flags: Sequence[str]
    refuse_as: Architecture | None
    coverage: bool
    needs_host_code: bool = True

    def compile_c(self, source: Preprocessed, folder: Path) -> None:
        self._run(source.text, "cpp-output", "-pipe", "-c", "-o", folder / OBJECT)

    def compile(self, source: Preprocessed, edits: Iterable[Edit], folder: Path, ending: str = "") -> Path:
        """`edits` are made beside the rewriter's own, and `ending` is code for the end of the source."""
        is_clang = isinstance(self.compiler, Clang)
        marks = llvm_ir.MARKS if is_clang else gimple.MARKS
        attributes = list(space_attributes(source.tokens, marks)) if self.refuse_as else []
        text = rewrite(source.text, source.tokens, [*edits, *attributes]) + ending
        lines = user_lines(text, source.library) if attributes else {}
        is_counted = self.coverage and bool(source.device_functions)
        if is_counted:
            text += coverage_epilogue(
                source.text, source.tokens, source.library, folder, has_counters=not is_clang
            )
        if is_clang:
            functions = self._with_clang(text, folder, {file for file, _ in lines})
        else:
            flags = coverage_flags(folder) if is_counted else ["-pipe"]
            functions = self._with_gxx(text, folder, flags, lists_functions=bool(attributes))
        if self.refuse_as and attributes:
            compiled = CompiledSource(
                functions=functions,
                lines=lines,
                library=source.library,
                device_functions=source.device_functions,
                kind_of_type=source.outline.kind_of_type,
            )
            check_kernel_code(compiled, self.refuse_as)
        return folder / OBJECT

    def _with_gxx(self, text: str, folder: Path, flags: list[str], *, lists_functions: bool) -> Functions:
        dump = folder / "unit.gimple"
        flags = [*flags, *[gimple.dump_flag(dump)] * lists_functions]
        self._run(text, "c++-cpp-output", *flags, "-c", "-o", folder / OBJECT)
        # g++ writes no dump if the source needs none of its functions.
        functions = gimple.Dump(dump.read_text(encoding="latin-1") if dump.exists() else "")
        dump.unlink(missing_ok=True)
        return functions

    def _with_clang(self, text: str, folder: Path, files: set[str]) -> Functions:
        module = self._run(text, "c++-cpp-output", *llvm_ir.IR_FLAGS, "-o", "-")
        needed = module if self.needs_host_code else llvm_ir.without_host_code(module)
        flags = [*self.flags, *instrumentation(self.compiler).flags]
        self.compiler.run([*flags, "-c", "-x", "ir", "-", "-o", folder / OBJECT], text=needed)
        return llvm_ir.Module(module.decode("latin-1"), files)

    def _run(self, text: str, language: str, *flags: str | Path) -> bytes:
        added = instrumentation(self.compiler)
        options = [*self.flags, *added.flags, *flags, "-x", language, "-"]
        return self.compiler.run(options, text=(text + added.last_lines).encode("latin-1"))
