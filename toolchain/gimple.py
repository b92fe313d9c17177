"""Reads g++'s own account of the functions that it compiled: the dump of GIMPLE, its intermediate form.

The dump is taken after templates are instantiated and constant expressions are folded, and before anything is
inlined. Each statement is one call or one operation, with its source line.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from devval.toolchain.execution_spaces import Marks
from devval.toolchain.intermediate_form import Call, Location, Statement
from devval.toolchain.symbols import base_object_symbols

# Attributes that g++ keeps with a function, and that have no effect under our flags.
MARKS = Marks(device="no_icf", host="no_profile_instrument_function")

_HEADING = re.compile(r"^;; Function (.*) \((\S+), funcdef_no=\d+, decl_uid=(\d+),.*$", re.MULTILINE)
_LOCATION = re.compile(r"\[([^\n]*?):(\d+):(\d+)(?: discrim \d+)?\] ")
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_UID = re.compile(r"D\.\d+")
_CALL = re.compile(r"(?:.*? = )?(operator.*?|[\w$.*]+?) ?D\.(\d+) \((.*)\);(?: \[[\w ]+\])*")
_CONVERSION = re.compile(r"\S+ = \(([\w .]+)\) (\S+);")
_OPERATION = re.compile(r"(?:\S+ = |if \()(\S+) (?:[-+*/<>]|[<>=!]=) (\S+)[;)]")
_DECLARATION = re.compile(r"(?:^  |\(|, )([A-Za-z_][\w .]*) ([\w.]+)(?=[;,)])", re.MULTILINE)
_VERSION = re.compile(r"_\d+(?:\(\w+\))*$")


def dump_flag(file: Path) -> str:
    return f"-fdump-tree-ssa-lineno-asmname-uid={file}"


class Function:
    """A function's text is parsed only when it is asked about."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._head, _, self._body = text.partition("\n  <bb ")

    @property
    def is_for_device(self) -> bool:
        return self._has_attribute(MARKS.device)

    @property
    def is_for_host(self) -> bool:
        return self._has_attribute(MARKS.host)

    @cached_property
    def statements(self) -> list[Statement]:
        return [self._statement(location, text) for location, text in self._lines]

    @cached_property
    def end(self) -> Location | None:
        returns = [(location, text) for location, text in self._lines if text.startswith("return")]
        return next((location for location, _ in reversed(returns or self._lines)), None)

    def _has_attribute(self, attribute: str) -> bool:
        return attribute in self._head and any(
            line.startswith("__attribute__") and attribute in line for line in self._head.split("\n")
        )

    @cached_property
    def _lines(self) -> list[tuple[Location, str]]:
        """The statements that have a source line."""
        return [
            (
                Location(located[1], int(located[2]), int(located[3])),
                _LOCATION.sub("", _STRING.sub('""', line[located.end() :])),
            )
            for line in self._body.split("\n")
            if (located := _LOCATION.match(line, 2))
        ]

    def _statement(self, location: Location, text: str) -> Statement:
        if "OBJ_TYPE_REF" in text:
            return Statement(location, is_virtual_call=True)
        if call := _CALL.fullmatch(text):
            symbol = call[1].lstrip("*").removesuffix(".localalias")
            return Statement(location, call=Call(symbol, call[2], call[3].split(", ")))
        if conversion := _CONVERSION.fullmatch(text):
            return Statement(location, conversion=(_UID.sub("", conversion[1]), self._type_of(conversion[2])))
        operation = _OPERATION.fullmatch(text)
        return Statement(
            location, operand_types=tuple(map(self._type_of, operation.groups() if operation else ()))
        )

    def _type_of(self, operand: str) -> str:
        """As the source spells it. Empty for a constant, and where variables of one name differ in type."""
        types = self._types.get(operand) or self._types.get(_VERSION.sub("", operand), set())
        return next(iter(types)) if len(types) == 1 else ""

    @cached_property
    def _types(self) -> dict[str, set[str]]:
        types = defaultdict(set)
        for spelled, name in _DECLARATION.findall(self._head):
            types[_UID.sub("", name) or name].add(_UID.sub("", spelled))
        return types


class Dump:
    def __init__(self, text: str) -> None:
        self._by_uid: dict[str, Function] = {}
        self._by_symbol: dict[str, Function] = {}
        _, *fields = _HEADING.split(text)
        for name, symbol, uid, body in zip(*[iter(fields)] * 4, strict=True):
            self._by_uid[uid] = self._by_symbol[symbol] = Function(name, body)

    def __iter__(self) -> Iterator[Function]:
        return iter(self._by_uid.values())

    def callee(self, call: Call) -> Function | None:
        by_symbol = filter(None, map(self._by_symbol.get, (call.symbol, *base_object_symbols(call.symbol))))
        return self._by_uid.get(call.uid) or next(by_symbol, None)
