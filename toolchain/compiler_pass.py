"""One pass over a preprocessed source: rewrite it, compile it, and check its kernel code."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from devval.profiles.architectures import Architecture
from devval.toolchain.clang import Clang
from devval.toolchain.coverage import coverage_epilogue, coverage_flags
from devval.toolchain.declarations import Outline, outline
from devval.toolchain.execution_spaces import device_function_names, space_attributes
from devval.toolchain.gimple import Dump, dump_flag
from devval.toolchain.gxx import Gxx
from devval.toolchain.instrumentation import instrumentation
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
    """Each method writes `OBJECT` to `folder`. `Translation` explains the fields."""

    compiler: Gxx
    flags: Sequence[str]
    refuse_as: Architecture | None
    coverage: bool

    def compile_c(self, source: Preprocessed, folder: Path) -> None:
        self._compile(source.text, "cpp-output", folder, "-pipe")

    def compile(self, source: Preprocessed, edits: Iterable[Edit], folder: Path, ending: str = "") -> Path:
        """`edits` are made beside the rewriter's own, and `ending` is code for the end of the source."""
        is_gxx = not isinstance(self.compiler, Clang)
        attributes = list(space_attributes(source.tokens)) if self.refuse_as and is_gxx else []
        text = rewrite(source.text, source.tokens, [*edits, *attributes]) + ending
        dump = folder / "unit.gimple"
        flags = [dump_flag(dump)] * bool(attributes)
        if self.coverage and source.device_functions:
            counted = text + coverage_epilogue(
                source.text, source.tokens, source.library, folder, has_counters=is_gxx
            )
            self._compile(counted, "c++-cpp-output", folder, *flags, *coverage_flags(folder) * is_gxx)
        else:
            self._compile(text, "c++-cpp-output", folder, *flags, "-pipe")
        # g++ writes no dump if the source needs none of its functions.
        if self.refuse_as and dump.exists():
            compiled = CompiledSource(
                dump=Dump(dump.read_text(encoding="latin-1")),
                lines=user_lines(text, source.library),
                library=source.library,
                device_functions=source.device_functions,
                kind_of_type=source.outline.kind_of_type,
            )
            dump.unlink()
            check_kernel_code(compiled, self.refuse_as)
        return folder / OBJECT

    def _compile(self, text: str, language: str, folder: Path, *flags: str) -> None:
        added = instrumentation(self.compiler)
        options = [*self.flags, *added.flags, *flags, "-c", "-x", language, "-", "-o", str(folder / OBJECT)]
        self.compiler.run(options, text=(text + added.last_lines).encode("latin-1"))
