"""Carries `__aicore__` and `__host__` into the compiler's intermediate form, to mark kernel code there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from devval.toolchain.rewriter import Edit
from devval.toolchain.tokens import Token, pair_brackets


class Marks(NamedTuple):
    """The attributes that stand for those keywords."""

    device: str
    host: str


_FOR_DEVICE = {"__aicore__", "__global__", "__vector__", "__cube__", "__mix__", "__host_aicore__"}
_FOR_HOST = {"__host__", "__host_aicore__"}
_KEYWORDS = _FOR_DEVICE | _FOR_HOST
# After a lambda's parameters, not every g++ takes an attribute. A lambda needs none to count as kernel code.
_REST_OF_LAMBDA = ("{", "->", "mutable", "noexcept")


def space_attributes(tokens: Sequence[Token], marks: Marks) -> Iterator[Edit]:
    partners = pair_brackets(tokens)
    for index, token in enumerate(tokens[:-1]):
        if token.text in _KEYWORDS and not _is_in_lambda(tokens, index):
            attributes = [marks.host] * (token.text in _FOR_HOST) + [marks.device] * (
                token.text in _FOR_DEVICE
            )
            yield attribute_edit(tokens, partners, index, ", ".join(attributes))


def attribute_edit(
    tokens: Sequence[Token], partners: Mapping[int, int], keyword: int, attributes: str
) -> Edit:
    """Adds GNU attributes at a keyword in a function's head, or after the `[[...]]` that g++ wants first."""
    position, following = tokens[keyword].start, keyword + 1
    while following + 1 < len(tokens):
        word = tokens[following].text
        if word == "[" and following in partners:
            following = partners[following]
            position = tokens[following].end
        elif word not in _KEYWORDS:
            break
        following += 1
    return Edit(position, position, f" __attribute__(({attributes})) ")


def device_function_names(tokens: Sequence[Token]) -> set[str]:
    """The unqualified names of the functions that are declared as kernel code, whether defined or not."""
    partners = pair_brackets(tokens)
    names = set()
    for start in (index for index, token in enumerate(tokens) if token.text in _FOR_DEVICE):
        index, depth, name = start, 0, ""
        while index < len(tokens) and tokens[index].text not in (";", "{"):
            token = tokens[index]
            depth += (token.text == "<") - (token.text == ">")
            if token.text == "(":
                names.add(name)
            elif token.kind == "name" and depth <= 0:
                name = token.text
            index = max(partners.get(index, index), index) + 1
    return names


def device_function_bodies(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Where each definition of kernel code starts and ends in the text."""
    partners = pair_brackets(tokens)
    for start, token in enumerate(tokens):
        index = start if token.text in _FOR_DEVICE else len(tokens)
        while index < len(tokens) and tokens[index].text != ";":
            opener, index = index, max(partners.get(index, index), index) + 1
            # A brace that is followed by one of these only ends an initialiser of a constructor.
            if tokens[opener].text == "{" and (index == len(tokens) or tokens[index].text not in (",", "{")):
                yield token.start, tokens[index - 1].end
                break


def _is_in_lambda(tokens: Sequence[Token], index: int) -> bool:
    return tokens[index + 1].text in _REST_OF_LAMBDA
