"""What a mangled C++ symbol says about the function that it names."""

import re
import shutil
from collections.abc import Iterator

from devval.system import children

# bisheng has these as built-ins. g++ turns some calls of printf into puts or putchar.
BUILT_IN = {
    "abs",
    "labs",
    "llabs",
    "sqrt",
    "sqrtf",
    "printf",
    "puts",
    "putchar",
    "memcpy",
    "memmove",
    "memset",
}
STL_SYMBOL = re.compile(r"_ZN?K?S[tsaodib]")
LIBRARY_SYMBOL = re.compile(r"_ZNK?(?:10devval_sim|7AscendC)")
_COMPLETE_OBJECT = re.compile(r"(?<=[CD])1|(?<=CI)1")


def names_in(symbol: str) -> Iterator[str]:
    """A mangled symbol holds each name after its length."""
    yield symbol
    for length in re.finditer(r"(?=([1-9]\d*))", symbol) if symbol.startswith("_Z") else ():
        yield symbol[length.end(1) :][: int(length[1])]


def base_object_symbols(symbol: str) -> Iterator[str]:
    """A constructor or destructor of the complete object may be an alias of one of these."""
    return (f"{symbol[: at.start()]}2{symbol[at.end() :]}" for at in _COMPLETE_OBJECT.finditer(symbol))


def demangled(symbol: str) -> str:
    return demangled_names([symbol])[0]


def demangled_names(symbols: list[str]) -> list[str]:
    """Without their parameters. By default c++filt gives up on symbols of over 1,024 characters."""
    tool = shutil.which("c++filt")
    if tool is None:
        return symbols
    lines = "".join(f"{symbol}\n" for symbol in symbols).encode("latin-1")
    return (
        children.run([tool, "--no-params", "--no-recurse-limit"], stdin=lines)
        .stdout.decode("latin-1")
        .split("\n")[:-1]
    )
