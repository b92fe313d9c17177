"""How each compiler is made to call the runtime on every plain load and store, and in place of some of libc.

The compilers' sanitizers insert those calls, but the sanitizers' own libraries are never linked:
`simulator/runtime/host/hooks.cpp` defines what is called.
"""

from collections.abc import Mapping
from typing import NamedTuple

from devval.toolchain.clang import OLDEST_VERSION, Clang
from devval.toolchain.gxx import Gxx


class Instrumentation(NamedTuple):
    """`flags` are for compiling preprocessed text, and `last_lines` end that text."""

    flags: tuple[str, ...]
    last_lines: str


_WRAPPED = (
    *("memcpy", "memmove", "memset", "memcmp", "write", "fwrite", "printf"),
    "_ZNSo5writeEPKcl",  # std::ostream::write
    *("__assert_fail", "_exit", "_Exit", "quick_exit"),
)
_WRAPPERS = {name: f"__wrap_{name}" for name in _WRAPPED}

_COMMON_FLAGS = (
    # Kernels count on wrapping counters, on punned pointers and on spins that stay in the code.
    *("-fwrapv", "-fno-strict-aliasing", "-fno-finite-loops"),
    # Calls that are redirected must keep their names.
    *(f"-fno-builtin-{name}" for name in ("printf", "memcpy", "memmove", "memset")),
    "-fno-semantic-interposition",
    "-ffunction-sections",
)

_GXX_FLAGS = (
    "-fsanitize=thread",
    "--param=tsan-instrument-func-entry-exit=0",
    # Two kernel libraries in one process may use one name for different things.
    "-fno-gnu-unique",
    *("-Wno-attributes", "-Wno-tsan", "-Wno-prio-ctor-dtor", "-fmax-errors=5"),
)

# clang's ThreadSanitizer skips accesses of odd sizes, wide vectors, and structs that are passed by value. Its
# AddressSanitizer for kernels skips none, and with these options does nothing but call a function for each.
_ASAN_OPTIONS = ("instrumentation-with-call-threshold=0", "opt=0", "stack=0", "globals=0")
_CLANG_FLAGS = (
    "-fsanitize=kernel-address",
    *(word for option in _ASAN_OPTIONS for word in ("-mllvm", f"-asan-{option}")),
    *("-fno-builtin-memcmp", "-fno-builtin-bcmp"),
    # Call stacks need every frame, and each function's full name in a form that any addr2line reads.
    *("-fno-optimize-sibling-calls", "-mno-omit-leaf-frame-pointer"),
    *("-fdebug-info-for-profiling", "-fdebug-default-version=4"),
    f"-fclang-abi-compat={OLDEST_VERSION}",  # Later ones mangle names in ways that c++filt may not know.
    "-fno-addrsig",  # Its table of symbols would not survive `ld -r`.
    *("-w", "-ferror-limit=5"),
)
_CLANG_HOOKS = {
    f"__asan_{access}{size}_noabort": f"__tsan_{hook}{'_range' if size == 'N' else size}"
    for access, hook in (("load", "read"), ("store", "write"))
    for size in (1, 2, 4, 8, 16, "N")
} | {"__asan_handle_no_return": "__tsan_func_exit"}


def instrumentation(compiler: Gxx) -> Instrumentation:
    if isinstance(compiler, Clang):
        return Instrumentation((*_COMMON_FLAGS, *_CLANG_FLAGS), _redirections(_WRAPPERS | _CLANG_HOOKS))
    return Instrumentation((*_COMMON_FLAGS, *_GXX_FLAGS), _redirections(_WRAPPERS))


def _redirections(targets: Mapping[str, str]) -> str:
    """The assembler redirects the calls, so an object needs no flags from its linker."""
    return "".join(f'\n__asm__(".set {name}, {target}");' for name, target in targets.items()) + "\n"
