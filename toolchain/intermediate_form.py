"""What the rules for kernel code need to know of a compiler's intermediate form.

`gimple.py` reads g++'s, and `llvm_ir.py` reads clang's.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol


class Location(NamedTuple):
    file: str
    line: int
    column: int


class Call(NamedTuple):
    """`symbol` is mangled, except that g++ identifies a lambda and a few other functions by `uid`."""

    symbol: str
    uid: str
    arguments: list[str]


class Statement(NamedTuple):
    """A call, a conversion to one type from another, or arithmetic or a comparison on `operand_types`."""

    location: Location
    call: Call | None = None
    is_virtual_call: bool = False
    conversion: tuple[str, str] | None = None
    operand_types: tuple[str, ...] = ()


class Function(Protocol):
    @property
    def name(self) -> str:
        """It is qualified, as in `std::min<int>`."""

    @property
    def is_for_device(self) -> bool: ...

    @property
    def is_for_host(self) -> bool:
        """Whether it is declared so in words, as one for both sides is."""

    @property
    def statements(self) -> Sequence[Statement]: ...

    @property
    def end(self) -> Location | None:
        """Where it returns; for a function that never does, one of its statements."""


class Functions(Protocol):
    """Those of one source."""

    def __iter__(self) -> Iterator[Function]: ...

    def callee(self, call: Call) -> Function | None:
        """None if it is defined in another source or in a library."""


def is_constant(operand: str) -> bool:
    return operand.lstrip("-")[:1].isdigit() or operand.strip() in ("Inf", "-Inf", "+Inf", "Nan")
