"""Finds what we compile in kernel code and bisheng refuses: calls of host code, and some scalar arithmetic.

Kernel code is every function that is declared `__global__` or `__aicore__`. It also includes what these call
that needs no such word: a lambda, a member that the compiler writes, and a function for both host and device.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from devval.contracts.errors import BuildError
from devval.profiles.architectures import Architecture
from devval.toolchain.diagnostics import MAX_LINES
from devval.toolchain.intermediate_form import Call, Function, Functions, Statement, is_constant
from devval.toolchain.symbols import BUILT_IN, LIBRARY_SYMBOL, STL_SYMBOL, demangled, names_in

# With this macro defined, nothing is refused.
OPT_OUT = "DEVVAL_NO_BISHENG_RULES"

_DOUBLE = "the scalar unit has no arithmetic or conversion for double; use float, and write a literal as 0.1f"
_UNSIGNED = (
    "this chip cannot convert between an unsigned integer and a floating type; go through int32_t or int64_t"
)
_HALF = "this chip has no scalar arithmetic for half or bfloat16_t; compute in float"
_BFLOAT16 = "this chip has no scalar conversion for bfloat16_t; call AscendC::ToFloat or AscendC::ToBfloat16"
_VIRTUAL = "kernel code cannot call a virtual function"
_HEAP = "kernel code cannot use new or delete, since a core has no heap"
_EXCEPTIONS = "kernel code cannot throw or catch an exception"

# SHMEM's headers declare these for the device, and its library defines them for the host alone.
_NEVER_DEFINED = {"aclshmem_sync": "aclshmem_barrier", "aclshmem_sync_all": "aclshmem_barrier_all"}
_STL_BUILT_IN = re.compile(r"std::(?:move|forward|(?:__)?addressof|as_const|integral_constant|abs|sqrt)\b")
# Without `std::`, a call of these is one of the built-in, whichever function g++ prefers.
_STL_OR_BUILT_IN = re.compile(r"std::(min|max)<")
_STL_NAME = re.compile(r"std::|__gnu_cxx::")
_SPECIAL_MEMBER = re.compile(r"(\w+)(?:<.*>)?::~?\1(?:<.*>)?$")
# SHMEM's own kernels for arch 2201 let these convert an unsigned operand to float.
_BINARY_OPERATOR = re.compile(r"[-+*/<>]|[=!]=")
_FLOAT16_MEMBER = re.compile(r"devval_sim::Float16<devval_sim::(Half|Brain)Format>::(.*)")
_FLOAT16_ARITHMETIC = re.compile(r"devval_sim::(?:Float16<[^>]*>::)?operator[-+*/]=?<")


@dataclass(frozen=True, kw_only=True)
class CompiledSource:
    """`lines` are the user's, as they were compiled. `kind_of_type` resolves the source's type aliases."""

    functions: Functions
    lines: Mapping[tuple[str, int], str]
    library: str
    device_functions: set[str]
    kind_of_type: Mapping[str, str]


def check_kernel_code(source: CompiledSource, arch: Architecture) -> None:
    """Raise an error that lists the lines that bisheng would refuse, if there are any."""
    errors = [
        f"{os.fsdecode(file.encode('latin-1'))}:{line}: error: {cause}"
        for (file, line), cause in sorted(_Search(source, arch).refusals().items())
    ]
    if errors:
        note = f"note: bisheng would refuse this; if yours does not, define {OPT_OUT}"
        raise BuildError("\n".join([*errors[:MAX_LINES], note]))


class _Search:
    def __init__(self, source: CompiledSource, arch: Architecture) -> None:
        self._source = source
        self._arch = arch
        self._functions = [each for each in source.functions if each.is_for_device and not each.is_for_host]

    def refusals(self) -> dict[tuple[str, int], str]:
        """The first cause on each line."""
        found: dict[tuple[str, int], str] = {}
        # The list grows as calls lead to further kernel code.
        for function in self._functions:
            for statement in function.statements:
                place = statement.location[:2]
                if place in self._source.lines and (cause := self._cause(statement)):
                    found.setdefault(place, cause)
        return found

    def _cause(self, statement: Statement) -> str | None:
        line = self._source.lines[statement.location[:2]]
        if statement.is_virtual_call:
            return _VIRTUAL
        if call := statement.call:
            callee = self._source.functions.callee(call)
            return self._defined_call(callee, call, line) if callee else self._external_call(call, line)
        conversion = statement.conversion
        kinds = set(map(self._kind, conversion or statement.operand_types))
        if conversion and kinds == {"unsigned", "float"} and not self._arch.scalar_converts_unsigned:
            to_float = self._kind(conversion[0]) == "float"
            return None if to_float and _may_convert_operand(statement, line) else _UNSIGNED
        # bisheng's sqrt takes a float. The one that g++ knows without a header takes a double.
        return _DOUBLE if "double" in kinds and not re.search(r"\bsqrt\b", line) else None

    def _kind(self, spelled: str) -> str:
        words = [word for word in spelled.split() if word not in ("const", "volatile", "static")]
        kind = self._source.kind_of_type.get(words[-1], "") if words else ""
        if "unsigned" in words or kind.startswith(("uint", "bool")):
            return "unsigned"
        return {"float32": "float", "float64": "double"}.get(kind, "")

    def _defined_call(self, callee: Function, call: Call, line: str) -> str | None:
        if callee.end is None:
            return None
        if callee.end.file.startswith(self._source.library):
            return self._library_call(callee.name, call)
        if _STL_NAME.match(callee.name):
            either = _STL_OR_BUILT_IN.match(callee.name)
            if _STL_BUILT_IN.match(callee.name) or (
                either and not re.search(rf"std\s*::\s*{either[1]}", line)
            ):
                return None
            return _stl(callee.name)
        if callee.end[:2] not in self._source.lines:
            return None
        if callee.is_for_device or self._needs_no_keyword(callee):
            self._functions += [callee] * (callee not in self._functions)
            return None
        return f"kernel code calls {callee.name}, which is a host function; declare it __aicore__"

    def _needs_no_keyword(self, function: Function) -> bool:
        if "<lambda" in function.name.rpartition("::operator()")[0] or function.name.endswith("::operator="):
            return True
        # The vendor's own kernels call unmarked member functions of class templates.
        if "<>::" in _without_arguments(function.name) and not _SPECIAL_MEMBER.search(function.name):
            return True
        # A constructor or destructor that the user wrote returns at its closing brace.
        assert function.end is not None
        at_end = self._source.lines[function.end[:2]][function.end.column - 1 : function.end.column]
        return at_end != "}" and (
            bool(_SPECIAL_MEMBER.search(function.name)) or "[inherited" in function.name
        )

    def _library_call(self, name: str, call: Call) -> str | None:
        if name in _NEVER_DEFINED:
            return f"SHMEM declares {name} for kernels but never defines it; call {_NEVER_DEFINED[name]}"
        is_limited = not self._arch.scalar_has_16_bit_floats
        if _FLOAT16_ARITHMETIC.match(name):
            return _HALF if is_limited else None
        member = _FLOAT16_MEMBER.fullmatch(name)
        if member is None or not member[2].startswith(("Float16<", "operator float")):
            return None
        if is_constant(call.arguments[-1]):
            return None
        source_kind = self._kind(member[2].removeprefix("Float16<").removesuffix(">"))
        if source_kind == "double":
            return _DOUBLE
        if source_kind == "unsigned" and not self._arch.scalar_converts_unsigned:
            return _UNSIGNED
        return _BFLOAT16 if member[1] == "Brain" and is_limited else None

    def _external_call(self, call: Call, line: str) -> str | None:
        symbol = call.symbol
        if symbol.startswith(("operator new", "operator delete", "_Zn", "_Zd")):
            return _HEAP
        if symbol in ("__cxa_throw", "__cxa_begin_catch"):
            return _EXCEPTIONS
        is_built_in = symbol in BUILT_IN or symbol.startswith("__") or f"__builtin_{symbol}" in line
        if is_built_in or LIBRARY_SYMBOL.match(symbol):
            return None
        if STL_SYMBOL.match(symbol):
            return _stl(demangled(symbol))
        if not self._source.device_functions.isdisjoint(names_in(symbol)):
            return None
        return f"kernel code calls {demangled(symbol)}, which is a host function"


def _may_convert_operand(conversion: Statement, line: str) -> bool:
    """g++ places an operand's conversion at the operator, and a cast at the cast.

    On a line of over 4096 characters, as a macro can make, it gives no column.
    """
    column = conversion.location.column
    return column == 0 or bool(_BINARY_OPERATOR.match(line, column - 1))


def _without_arguments(name: str) -> str:
    """`a<>::b<>` for `a<x<y>>::b<z>`."""
    while (shorter := re.sub(r"<[^<>]*>", "\0", name)) != name:
        name = shorter
    return name.replace("\0", "<>")


def _stl(name: str) -> str | None:
    """A destructor is left out, since the line that made its object is reported."""
    name = _without_arguments(name).replace("<>", "")
    return None if "::~" in name else f"kernel code calls {name}, but the STL is for the host alone"
