"""Reads clang's account of the functions that it compiled: LLVM IR, before anything is optimised.

It is presented as `gimple.py` presents g++'s. g++ has folded constants by then and clang has not, so what g++
might have folded is left out here: the rules must not be stricter for the sources that need clang.
"""

import re
import struct
from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path

from devval.toolchain.cube_object import LAST_RESERVED_PRIORITY
from devval.toolchain.execution_spaces import Marks
from devval.toolchain.intermediate_form import Call, Location, Statement
from devval.toolchain.symbols import base_object_symbols, demangled_names

# Attributes that clang keeps with a function, and that have no effect under our flags.
MARKS = Marks(device="xray_never_instrument", host="no_profile_instrument_function")
IR_FLAGS = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names")

_NAME = r'("[^"]*"|[-\w$.]+)'
_DEFINITION = re.compile(rf"\ndefine (\w+)[^@\n]*@{_NAME}\(([^\n]*)")
_ATTRIBUTE_GROUP = re.compile(r"\nattributes (#\d+) = ([^\n]*)")
# An `invoke` goes on in a second line.
_INSTRUCTION = re.compile(r"\n  (?:(%\S+) = )?(\w+) ([^\n]*?(?:\n +to label [^\n]*?)?), !dbg !(\d+)")
_CALLED = re.compile(rf"@{_NAME}\((.*)\)")
# clang turns calls of these functions of libm into intrinsics.
_MATH_INTRINSIC = re.compile(
    r"llvm\.((?:exp|log)\d*|sin|cos|tanh?|pow|floor|ceil|round|trunc|rint)\.f(32|64)"
)
_EXPORTED = re.compile(rb"\ndefine (?:dso_local|hidden) ")
_INITIALISERS = re.compile(rb"\n@llvm\.global_ctors = [^\n]*")
_INITIALISER = re.compile(rb"(\{ i32 (\d+), [^@{]*)@" + _NAME.encode())
_ESCAPE = re.compile(r"\\([0-9A-F]{2})")
_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "fcmp")
_CONVERSIONS = ("fptrunc", "sitofp", "uitofp", "fptosi", "fptoui")


class Function:
    def __init__(self, module: "Module", symbol: str, attributes: str, body: str, *, is_inline: bool) -> None:
        self._module, self._symbol, self._body = module, symbol, body
        self.is_for_device, self.is_for_host = "xray-never" in attributes, "noprofile" in attributes
        self.is_inline = is_inline

    @cached_property
    def name(self) -> str:
        """As g++ would spell it."""
        name = re.sub(r", (?:void|0)>", ">", self._module.names[self._symbol])
        inherited = " [inherited]" * bool(re.search(r"CI[12]", self._symbol))
        return re.sub(r"\{lambda|\$_(?=\d)", "<lambda", name) + inherited

    @cached_property
    def end(self) -> Location | None:
        places = re.findall(r", !dbg !(\d+)", self._body[max(self._body.rfind("\n  ret "), 0) :])
        return self._module.location(int(places[0])) if places else None

    @cached_property
    def statements(self) -> list[Statement]:
        return list(self._statements())

    def _statements(self) -> Iterator[Statement]:
        instructions = _INSTRUCTION.findall(self._body)
        operands = {
            value for _, kind, text, _ in instructions if kind in _ARITHMETIC for value in _operands(text)
        }
        # Doubles that hold a float, and results of one operation on such, which g++ computes in float.
        widened: set[str] = set()
        results: set[str] = set()
        locate = self._module.location
        for result, kind, text, place in instructions:
            if kind in ("call", "invoke", "tail") and (call := self._call(text)):
                yield Statement(locate(int(place)), call=call)
            elif result.startswith("%vfn"):
                yield Statement(locate(int(place)), is_virtual_call=True)
            elif kind == "fpext":
                widened.add(result)
            elif kind in _ARITHMETIC and "double " in text:
                if all(value in widened or _is_float_constant(value) for value in _operands(text)):
                    results.add(result)
                else:
                    yield Statement(locate(int(place)), operand_types=("double",))
            elif kind in _CONVERSIONS:
                *_, source, value, _, target = text.split()
                if value not in widened | results and not (kind == "uitofp" and result in operands):
                    types = (
                        "unsigned" if kind == "fptoui" else target,
                        "unsigned" if kind == "uitofp" else source,
                    )
                    yield Statement(locate(int(place)), conversion=types)

    def _call(self, text: str) -> Call | None:
        called = _CALLED.search(text)
        if called is None:
            return None
        if called[1].startswith("llvm."):
            math = _MATH_INTRINSIC.fullmatch(called[1])
            return Call(math[1] + "f" * (math[2] == "32"), "", []) if math else None
        arguments = [argument.rpartition(" ")[2] for argument in called[2].split(", ")]
        call = Call(called[1].strip('"').removeprefix("\\01"), "", arguments)
        callee = self._module.callee(call)
        # A temporary that is passed by reference may hold a constant.
        has_variable = any(each.startswith("%") and not each.startswith("%ref.tmp") for each in arguments)
        may_fold = callee and callee.is_inline and not has_variable and not callee.is_for_device
        return None if may_fold else call


class Module:
    """`files` has the names that the preprocessor gave the user's files."""

    def __init__(self, text: str, files: Container[str]) -> None:
        self._files = files
        # The nodes of the debug information are numbered in order, one on each line.
        self._nodes = text[text.find("\n!0 = ") + 1 :].split("\n")
        self._file_of_scope: dict[int, str] = {}
        groups = dict(_ATTRIBUTE_GROUP.findall(text, max(text.find("\nattributes #0"), 0)))
        self._functions: dict[str, Function] = {}
        for head in _DEFINITION.finditer(text):
            symbol, group = head[2].strip('"'), re.search(r" (#\d+)", head[3])
            self._functions[symbol] = Function(
                self,
                symbol,
                groups[group[1]] if group else "",
                text[head.end() : text.index("\n}\n", head.end())],
                is_inline=head[1] in ("linkonce_odr", "available_externally"),
            )

    def __iter__(self) -> Iterator[Function]:
        return iter(self._functions.values())

    @cached_property
    def names(self) -> dict[str, str]:
        return dict(zip(self._functions, demangled_names(list(self._functions)), strict=True))

    def callee(self, call: Call) -> Function | None:
        return next(
            filter(None, map(self._functions.get, (call.symbol, *base_object_symbols(call.symbol)))), None
        )

    def location(self, node: int) -> Location:
        line, column, scope = (self._number(node, field) for field in ("line: ", "column: ", "scope: !"))
        if scope not in self._file_of_scope:
            self._file_of_scope[scope] = self._file(self._number(scope, "file: !"))
        return Location(self._file_of_scope[scope], line, column)

    def _number(self, node: int, field: str) -> int:
        match = re.search(rf"[( ]{field}(\d+)", self._nodes[node])
        return int(match[1]) if match else 0

    def _file(self, node: int) -> str:
        """clang splits an absolute path where it parts from the working directory's."""
        name, folder, *_ = (
            _ESCAPE.sub(lambda byte: chr(int(byte[1], 16)), text.replace("\\\\", "\\5C"))
            for text in [*re.findall(r'"([^"]*)"', self._nodes[node]), "", ""]
        )
        return name if name in self._files or Path(name).is_absolute() else f"{folder}/{name}"


def without_host_code(module: bytes) -> bytes:
    """For the cube pass: the optimiser then drops all that no kernel needs, instead of compiling it."""

    def emptied(entry: re.Match[bytes]) -> bytes:
        return entry[0] if int(entry[2]) <= LAST_RESERVED_PRIORITY else entry[1] + b"@devval_nothing"

    module = _INITIALISERS.sub(lambda listed: _INITIALISER.sub(emptied, listed[0]), module, count=1)
    module = _EXPORTED.sub(b"\ndefine internal ", module)
    return module + b"define internal void @devval_nothing() {\n  ret void\n}\n"


def _operands(text: str) -> list[str]:
    return [operand.rpartition(" ")[2] for operand in text.split(", ")[:2]]


def _is_float_constant(value: str) -> bool:
    try:
        number = struct.unpack(">d", bytes.fromhex(value[2:]))[0] if value[:2] == "0x" else float(value)
        return bool(struct.unpack("f", struct.pack("f", number))[0] == number)
    except (ValueError, OverflowError, struct.error):
        return False
