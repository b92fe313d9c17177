"""Prepares a user's source for bisheng, so that its kernels mean the same as on the simulator."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path

from devval.contracts.errors import BuildError
from devval.contracts.kernels import Declaration
from devval.toolchain.declarations import outline
from devval.toolchain.kernel_types import CORE_TESTS, Kernel, KernelType, KernelTypes
from devval.toolchain.launch_functions import launch_function
from devval.toolchain.own_sources import SHMEM_INCLUDED, OwnSources, copy_of
from devval.toolchain.rewriter import KEYWORD_MACROS
from devval.toolchain.tokens import tokenize

_VENDOR_MACROS = {
    **CORE_TESTS,
    "ACLSHMEM_GLOBAL": "__global__ __aicore__",
    "ACLSHMEM_GLOBAL_VECTOR": f"{KernelType.MIX_AIV_1_0.value} __global__ __aicore__",
}
# Where an attribute may be added: before the specifiers that lead up to `__global__`. The other alternatives
# step over text in which that word is not used, such as the name that a `#define` defines.
_KERNEL_START = re.compile(
    r"""
      ^[ \t]*\#[ \t]*(?:define[ \t]+\w+|(?:undef|if|elif|pragma)[^\n]*)
    | //[^\n]* | /\*.*?\*/ | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'
    | (?P<start>\b(?:(?:static|inline|void|extern|__\w+__(?:\((?:[^()]|\([^()]*\))*\))?)(?:\s|\\\n)+)*?
      (?:__global__|ACLSHMEM_GLOBAL)\b)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_TAG = "devval_kernel_start_"
_HARDWARE_SYNC = re.compile(r"\b(SyncAll) (?:< [^;(]*> )?\( \)|\b(CrossCoreSetFlag|ffts_cross_core_sync)\b")
_FFTS_SETTERS = {"SetSyncBaseAddr", "set_ffts_base_addr", "util_set_ffts_config", "shmemx_set_ffts_config"}


class CardSource:
    """One source, as the compiler's pass with these `macros` sees it. `folder` takes temporary copies.

    Each place where a kernel's head starts is tagged with a number before preprocessing. That leads from a
    kernel back to the text that made it, even if that is in a header or a macro.
    """

    def __init__(self, own: OwnSources, compiler: Path, macros: Sequence[str], folder: Path) -> None:
        self._own = own
        numbers = count()
        vendor = [f"{name}={body}" for name, body in _VENDOR_MACROS.items()]
        text = own.preprocess(
            compiler,
            [*macros, *vendor, *KEYWORD_MACROS],
            folder,
            lambda text: _prefixed(text, lambda: f"{_TAG}{next(numbers)}"),
        )
        self._tokens = tokenize(text)
        self._words = [token.text for token in self._tokens]
        self._types = KernelTypes(self._tokens, own.texts_in(text))

    @property
    def includes_shmem(self) -> bool:
        return SHMEM_INCLUDED in self._words

    @property
    def has_core_macros(self) -> bool:
        """Whether the pass for the other kind of core may see other code."""
        return self._types.has_core_macros

    def call_without_ffts_address(self) -> str | None:
        """A call that synchronises cores in hardware, if the source never sets the address that it needs."""
        call = _HARDWARE_SYNC.search(" ".join(self._words))
        return call[1] or call[2] if call and _FFTS_SETTERS.isdisjoint(self._words) else None

    def arguments(self, folder: Path, launched: Sequence[str], *, reads_type_macro: bool) -> list[str | Path]:
        """The file to compile, after the flags that it needs: the source itself, or a copy under `folder`.

        The copy gives each kernel its type as an attribute, and defines `aclrtlaunch_NAME` for those of
        `launched` that the source has.
        """
        attributes = self._attributes(reads_type_macro=reads_type_macro)
        signatures = self.signatures()
        functions = "".join(launch_function(signatures[name]) for name in launched if name in signatures)
        source = self._own.source
        if not attributes and not functions:
            return [source]
        numbers = count()

        def edit(path: Path, text: str) -> str:
            return _prefixed(text, lambda: attributes.get(next(numbers), "")) + functions * (path == source)

        return [*self._own.copy(folder, edit), f"-iquote{source.parent}", copy_of(source, folder)]

    def signatures(self) -> Mapping[str, Declaration]:
        """The kernels that are not templates."""
        return outline(self._tokens).kernels

    def _attributes(self, *, reads_type_macro: bool) -> dict[int, str]:
        wanted: dict[int, dict[str, Kernel]] = defaultdict(dict)
        for kernel in self._types.kernels:
            chosen = self._types.type_of(kernel)
            declared = kernel.attribute or (kernel.macro and reads_type_macro)
            attribute = chosen.value if isinstance(chosen, KernelType) and not declared else ""
            tags = [self._words[index] for index in kernel.head if self._words[index].startswith(_TAG)]
            if tags:
                wanted[int(tags[0].removeprefix(_TAG))][attribute] = kernel
            elif attribute:
                raise self._needs_attribute(kernel, attribute)
        for kernels in wanted.values():
            if len(kernels) > 1:
                attribute = max(kernels)
                raise self._needs_attribute(kernels[attribute], attribute)
        return {tag: attribute for tag, kernels in wanted.items() for attribute in kernels if attribute}

    def _needs_attribute(self, kernel: Kernel, attribute: str) -> BuildError:
        return BuildError(
            f"{self._own.source}: error: the kernel {kernel.name} needs a type, but its `__global__` "
            f"comes from a macro that kernels of another type use too; declare it {attribute}"
        )


def _prefixed(text: str, prefix: Callable[[], str]) -> str:
    """`text` with the next prefix at each start of a kernel's head."""

    def replace(match: re.Match[str]) -> str:
        added = prefix() if match["start"] else ""
        return f"{added} {match[0]}" if added else match[0]

    return _KERNEL_START.sub(replace, text) if "__global__" in text or "ACLSHMEM_GLOBAL" in text else text
