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


def names_in(symbol: str) -> Iterator[str]:
    """A mangled symbol holds each name after its length."""
    yield symbol
    for length in re.finditer(r"(?=([1-9]\d*))", symbol):
        yield symbol[length.end(1) :][: int(length[1])]


def demangled(symbol: str) -> str:
    tool = shutil.which("c++filt")
    return children.run([tool, "--no-params", symbol]).output.strip() if tool else symbol
