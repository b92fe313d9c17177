"""The names of a kernel's parameters, for the statements that are added to its body."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from devval.toolchain.rewriter import KEYWORDS, Edit
from devval.toolchain.tokens import Token, pair_brackets, split_commas

_QUALIFIERS = {
    *("const", "volatile", "__restrict", "__restrict__", "struct", "class", "union", "enum", "typename"),
    *KEYWORDS,
}
_TYPE_WORDS = {"signed", "unsigned", "char", "short", "int", "long", "double"}
_TYPE_OPERATORS = ("decltype", "typeof", "__typeof__")


class KernelParameter(NamedTuple):
    """If the source gives it no name, `naming` does."""

    name: str
    is_pack: bool
    naming: Edit | None


def kernel_parameters(tokens: Sequence[Token]) -> list[KernelParameter]:
    """`tokens` are those between the parentheses."""
    if [token.text for token in tokens] == ["void"]:
        return []
    return [_parameter(item, f"devval_{index}_unnamed") for index, item in enumerate(split_commas(tokens))]


def _parameter(item: Sequence[Token], spare_name: str) -> KernelParameter:
    tokens = list(_up_to_name(item))
    last = tokens[-1]
    words = [token.text for token in tokens[:-1] if token.text not in _QUALIFIERS]
    is_pack = any(token.text == "..." for token in tokens)
    if last.kind == "name" and last.text not in _QUALIFIERS | _TYPE_WORDS and words and words[-1] != "::":
        return KernelParameter(last.text, is_pack, None)
    return KernelParameter(spare_name, is_pack, Edit(last.end, last.end, f" {spare_name} "))


def _up_to_name(item: Sequence[Token]) -> Iterator[Token]:
    """The tokens as far as the place of the name, without attributes and the arguments of templates."""
    partners = pair_brackets(item)
    index = depth = 0
    while index < len(item):
        word, following = item[index].text, item[min(index + 1, len(item) - 1)].text
        depth += (word == "<") - (word == ">")
        if depth or (word, following) == ("[", "["):
            index = max(partners.get(index, index), index)
        elif word == "__attribute__" or word in _TYPE_OPERATORS:
            index = partners.get(index + 1, index)
            if word in _TYPE_OPERATORS:
                yield item[index]
        elif word in ("=", "[", ")") and index:
            return
        else:
            yield item[index]
        index += 1
