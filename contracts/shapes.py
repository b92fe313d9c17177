"""Declared tensor shapes: integers, `"..."`, and arithmetic over `n_pes`, `shape[i]` and attributes."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from devval.contracts.errors import did_you_mean

Shape = tuple[int, ...]

MAX_EXPRESSION_LENGTH = 200

_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., int]] = {"min": min, "max": max, "len": len, "sum": sum}


def format_shape(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def resolve_shape(
    declared: Sequence[int | str], selected: Sequence[int], n_pes: int, attrs: Mapping[str, Any]
) -> Shape:
    """The concrete shape. Raises `ValueError`, which quotes the dimension at fault."""
    names = {**attrs, "n_pes": n_pes, "shape": list(selected)}
    result: list[int] = []
    for dimension in declared:
        if dimension == "...":
            result += selected
        elif isinstance(dimension, int):
            result.append(dimension)
        else:
            result += _dimensions(dimension, names)
    return tuple(result)


def _dimensions(text: str, names: Mapping[str, Any]) -> list[int]:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise ValueError(f"a dimension is longer than {MAX_EXPRESSION_LENGTH} characters")
    try:
        value = _evaluate(ast.parse(text.strip(), mode="eval").body, names)
    except (SyntaxError, ArithmeticError, IndexError, TypeError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise ValueError(f"dimension {text!r}: {cause}") from error
    values = value if isinstance(value, list) else [value]
    if not all(type(item) is int and item > 0 for item in values):
        raise ValueError(f"dimension {text!r} gives {value!r}, but dimensions are integers above 0")
    return values


def _evaluate(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.Name(id=name):
            if name not in names:
                raise ValueError(f"{name!r} is not n_pes, shape or an attribute{did_you_mean(name, names)}")
            return names[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_integer(operand, names)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            quotient, remainder = divmod(_integer(left, names), _integer(right, names))
            if remainder:
                raise ValueError("the division leaves a remainder; write // to round down")
            return quotient
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_integer(left, names), _integer(right, names))
        case ast.Subscript(value=value, slice=ast.Slice(lower=lower, upper=upper, step=None)):
            start, stop = (None if end is None else _integer(end, names) for end in (lower, upper))
            return _evaluate(value, names)[start:stop]
        case ast.Subscript(value=value, slice=index):
            items, position = _evaluate(value, names), _integer(index, names)
            if isinstance(items, list) and not -len(items) <= position < len(items):
                raise ValueError(f"{ast.unparse(value)} is {items}, which has no item {position}")
            return items[position]
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*(_evaluate(argument, names) for argument in args))
    raise ValueError(f"only + - * / // %, indexing and {', '.join(_FUNCTIONS)} are allowed")


def _integer(node: ast.expr, names: Mapping[str, Any]) -> int:
    value = _evaluate(node, names)
    if type(value) is not int:
        raise ValueError(f"{ast.unparse(node)} is {value!r}, not an integer")
    return value
