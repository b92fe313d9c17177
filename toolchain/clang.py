"""The second compiler, for sources that g++ refuses and bisheng does not."""

import os
import shutil
from pathlib import Path
from typing import Self

from devval.contracts.errors import CapabilityError
from devval.toolchain.gxx import Gxx

VARIABLE = "DEVVAL_CLANG"
OLDEST_VERSION = 14
HOW_TO_INSTALL = (
    f"install clang {OLDEST_VERSION} or later (`apt install clang`, `dnf install clang`), or set {VARIABLE} "
    "to the path of its clang++"
)

_NAMES = ("clang++", *(f"clang++-{version}" for version in range(30, OLDEST_VERSION - 1, -1)))


def chosen_clang() -> str:
    """Empty unless the user has named one."""
    return os.environ.get(VARIABLE, "").strip()


class Clang(Gxx):
    """clang++, which takes g++'s command line. It only compiles: g++ links what it makes."""

    @classmethod
    def find(cls, library: Path | None = None) -> Self:
        chosen = chosen_clang()
        program = next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None)
        if program is None:
            cause = f"{VARIABLE} names {chosen!r}, which was not found" if chosen else "clang++ was not found"
            raise CapabilityError(f"{cause}; {HOW_TO_INSTALL}")
        return cls((str(Path(program).absolute()),), library)
