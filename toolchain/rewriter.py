"""Turns preprocessed AscendC into standard C++, with every token left on its line.

Three things need more than a macro: the `<<<>>>` launch, a `__BLOCK_LOCAL__` variable, and the cast of an
integer to a `__ubuf__` pointer, which on the chip is an offset into the core's own UB. Three more are marked
so that they can be checked: an assignment to a count or stride of a parameter struct, a function that is not
inlined, and `__builtin_memcpy` with its relatives. The helpers named here come with `ascendc/prelude.h`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from devval.toolchain.kernel_types import CUBE_MEMORY_KEYWORDS, DEFAULT_MACRO, KEYED_MACRO
from devval.toolchain.line_markers import user_regions
from devval.toolchain.tokens import Token, pair_brackets, split_commas, tokenize

# Preprocessing keeps these, since they mark kernel code and UB pointers. They mean nothing to g++.
KEYWORDS = (
    *("__global__", "__aicore__", "__host__", "__host_aicore__", "__BLOCK_LOCAL__"),
    *("__vector__", "__cube__", "__gm__", "__ubuf__"),
    *CUBE_MEMORY_KEYWORDS,
)
_KEYWORDS_WITH_ARGUMENTS = ("__mix__", "__schedmode__", DEFAULT_MACRO, KEYED_MACRO)
# They expand to themselves. As macros, they keep a header's `#ifndef __aicore__` from defining them away.
KEYWORD_MACROS = tuple(f"{word}={word}" for word in (*KEYWORDS, "__mix__", "__schedmode__"))

_KEYWORD = re.compile("|".join(KEYWORDS))
_PREFIX_OPERATORS = {"*", "&", "+", "-", "!", "~", "++", "--", "sizeof", "alignof"}
_TYPE_WORDS = {"int", "long", "short", "char", "unsigned", "signed", "bool", "float", "double", "const"}
_AFTER_VARIABLE = {";", ",", "=", "{", "["}
_STATEMENT_WORDS = {"return", "else", "do", "case"}
# The members of AscendC's parameter structs that are counts or strides.
HARDWARE_FIELDS = frozenset(
    {"blockCount", "blockLen", "srcStride", "dstStride", "srcGap", "dstGap", "leftPadding", "rightPadding"}
    | {f"{operand}{unit}Stride" for operand in ("dst", "src", "src0", "src1") for unit in ("Blk", "Rep")}
    | {"dstRepeatSize", "srcRepeatSize", "repeatTimes", "nSize", "cSize", "hSize", "wSize"}
    | {"src0BlockStride", "src0RepeatStride", "src1RepeatStride"}
    | {"ndNum", "nValue", "dValue", "srcNdMatrixStride", "srcNStride", "dstDStride", "dstNdMatrixStride"}
    | {"srcDValue", "dstNzC0Stride", "dstNzNStride", "dstNzMatrixStride", "startIndex", "dstFracGap"}
    | {"l1H", "l1W", "channelSize", "kExtension", "mExtension", "kStartPt", "mStartPt", "blockNum"}
    | {"repeatStride", "repeatTime", "mSize", "srcNdStride", "dstNdStride"}
)


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces `text[start:end]` of the source."""

    start: int
    end: int
    text: str


def user_tokens(text: str, library: str | None = None) -> list[Token]:
    """The tokens of preprocessed text, without those of system headers and of files under `library`."""
    return [token for each in user_regions(text, library) for token in tokenize(text, each.start, each.end)]


def rewrite(text: str, tokens: Sequence[Token] | None = None, further: Iterable[Edit] = ()) -> str:
    """Standard C++ for `text`. Only `tokens` are searched for launches and casts; by default, all are."""
    tokens = tokenize(text) if tokens is None else tokens
    source = _Source(tokens)
    edits = [*source.launches(), *source.ub_casts(), *source.kernel_types(), *further]
    if "struct FieldAssignment" in text:  # Only device code has the prelude.
        edits += [*source.field_assignments(), *source.uninlined_functions(), *source.ub_arrays()]
        edits += [*source.block_locals(), *source.memory_builtins()]
    # An edit that replaces a literal by itself keeps `_drop_keywords` out of it.
    edits += [
        Edit(token.start, token.end, token.text)
        for token in tokens
        if token.kind == "literal" and _KEYWORD.search(token.text)
    ]
    pieces = []
    position = 0
    for edit in sorted(edits):
        if edit.start >= position:
            pieces += [_drop_keywords(text[position : edit.start]), edit.text]
            position = edit.end
    return "".join([*pieces, _drop_keywords(text[position:])])


def _drop_keywords(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        neighbours = text[max(match.start() - 1, 0) : match.start()] + text[match.end() : match.end() + 1]
        return match.group() if re.search(r"[\w/]", neighbours) else " " * len(match.group())

    return _KEYWORD.sub(blank, text)


def _spell(tokens: Sequence[Token]) -> str:
    """The tokens on one line, spaced as they were."""
    kept = [token for token in tokens if token.text not in KEYWORDS]
    gaps = [""] + ["" if left.end == right.start else " " for left, right in pairwise(kept)]
    return "".join(gap + token.text for gap, token in zip(gaps, kept, strict=False))


def quote(text: str) -> str:
    """`text` as a string literal."""
    return json.dumps(text, ensure_ascii=False)


class _Source:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.partners = pair_brackets(tokens)

    def word(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def is_name(self, index: int) -> bool:
        return 0 <= index < len(self.tokens) and self.tokens[index].kind == "name"

    def after(self, index: int) -> int:
        """The index past this token, or past the group that it opens."""
        return max(self.partners.get(index, index), index) + 1

    def before(self, index: int) -> int:
        return min(self.partners.get(index, index), index) - 1

    def insert(self, index: int, text: str) -> Edit:
        return Edit(self.tokens[index].start, self.tokens[index].start, text)

    def replace(self, index: int, text: str) -> Edit:
        return Edit(self.tokens[index].start, self.tokens[index].end, text)

    def closing_angle(self, index: int) -> int | None:
        """The `>` that closes the `<` at `index`, if this can be a template's argument list."""
        depth = 0
        while self.word(index) not in ("", ";", ")", "]", "}", "&&", "||"):
            depth += (self.word(index) == "<") - (self.word(index) == ">")
            if depth == 0:
                return index
            index = self.after(index)
        return None

    def kernel_types(self) -> Iterator[Edit]:
        """Remove the declarations of a kernel's type that take arguments."""
        for index, token in enumerate(self.tokens):
            if token.text in _KEYWORDS_WITH_ARGUMENTS and self.word(index + 1) == "(":
                yield from (self.replace(at, "") for at in range(index, self.after(index + 1)))

    def launches(self) -> Iterator[Edit]:
        for opening, token in enumerate(self.tokens):
            if token.text != "<<<" or self.word(opening - 1) == "operator":
                continue
            first, closing = self._callee_start(opening), self._launch_end(opening)
            if first is None or closing is None:
                continue  # The compiler reports it, at the user's line.
            callee = _spell(self.tokens[first:opening])
            arguments = split_commas(self.tokens[closing + 4 : self.after(closing + 3) - 1])
            texts = ' "\\0" '.join(quote(_spell(argument)) for argument in arguments) or '""'
            call = f"{callee}(devval_arguments...)"
            probe = f"devval_probe({callee})"
            yield from (self.replace(index, "") for index in range(first, opening))
            yield self.replace(
                opening,
                f" ::devval_sim::prepare_launch({{{quote(callee)}, {texts}, {len(arguments)}}}, "
                f"[=](auto devval_probe) -> decltype({probe}) {{ return {probe}; }}, "
                f"[=](const auto&... devval_arguments) -> decltype({call}) {{ {call}; }}, ",
            )
            yield from (self.replace(closing + offset, text) for offset, text in enumerate((")", "", "")))

    def _callee_start(self, opening: int) -> int | None:
        index = opening - 1
        while True:
            while self.word(index) == "]":
                index = self.before(index)
            if self.word(index) == ")":
                return self.partners.get(index)
            depth = 0
            while self.word(index) == ">" or depth:
                if self.word(index) in ("", ";", "{", "("):
                    return None
                depth += (self.word(index) == ">") - (self.word(index) == "<")
                index = self.before(index)
            if not self.is_name(index):
                return None
            index -= self.word(index - 1) == "template"
            if self.word(index - 1) not in ("::", ".", "->"):
                return index
            scope = index - 2
            if self.word(scope) in _STATEMENT_WORDS or not (
                self.is_name(scope) or self.word(scope) in (">", "]")
            ):
                return index - 1
            index = scope

    def _launch_end(self, opening: int) -> int | None:
        index = opening + 1
        while self.word(index) not in ("", ";", "<<<"):
            if [self.word(index + offset) for offset in range(4)] == [">", ">", ">", "("]:
                return index
            index = self.after(index)
        return None

    def field_assignments(self) -> Iterator[Edit]:
        """Pass the value of `object.blockLen = value`, and of `+=` and the like, through `assigning`."""
        for index, token in enumerate(self.tokens):
            if token.text not in HARDWARE_FIELDS or self.word(index - 1) not in (".", "->"):
                continue
            operation = self.word(index + 1)
            equals = index + 1 + (operation in ("+", "-", "*", "<<"))
            first = self._callee_start(index - 1)
            if self.word(equals) != "=" or self.word(equals + 1) == "{" or first is None:
                continue
            owner = self.tokens[first : index - 1]
            # The object is evaluated twice, so it must have no side effects.
            if not self.is_name(first) or any(part.text in ("(", "++", "--") for part in owner):
                continue
            member = _spell(self.tokens[first : index + 1])
            arguments = (
                f"*{_spell(owner)}" if self.word(index - 1) == "->" else _spell(owner),
                quote(token.text),
                f"'{operation[0]}'",
                "0" if operation == "=" else member,
            )
            yield self.replace(
                equals, f"= ::devval_sim::assigning<decltype({member})>({', '.join(arguments)}) ="
            )

    def uninlined_functions(self) -> Iterator[Edit]:
        """Begin the body of each function that has the attribute `noinline` with an `UninlinedCall`."""
        for index, token in enumerate(self.tokens):
            if token.text == "__attribute__" or (token.text == "[" and self.word(index + 1) == "["):
                attribute = self.tokens[index : self.after(index + (token.text != "["))]
                if any(part.text in ("noinline", "__noinline__") for part in attribute):
                    yield from self._mark_body(index)

    def _mark_body(self, index: int) -> Iterator[Edit]:
        head = []
        while self.word(index - 1) not in ("", ";", "{", "}", "("):
            index = self.before(index - 1) + 1
        # A brace after a member's name starts its initialiser, not the body.
        while self.word(index) not in ("", ";") and (
            self.word(index) != "{" or (self.is_name(index - 1) and self.word(index - 2) in (":", ","))
        ):
            head.append(self.word(index))
            index = self.after(index)
        if self.word(index) == "{" and "constexpr" not in head and "__global__" not in head:
            yield self.replace(index, "{ const ::devval_sim::UninlinedCall devval_uninlined_call;")

    def ub_arrays(self) -> Iterator[Edit]:
        """Put each local `__ubuf__ T name[N];` in UB. Without this it would lie on the stack."""
        for index in (at for at, token in enumerate(self.tokens) if token.text == "__ubuf__"):
            bracket = index
            while self.is_name(bracket) or self.word(bracket) == "::":
                bracket += 1
            end = bracket
            while self.word(end) == "[":
                end = self.after(end)
            starts_statement = self.word(index - 1) in (";", "{", "}")
            if starts_statement and end > bracket > index + 2 and self.word(end) == ";":
                name = self.word(bracket - 1)
                yield self.replace(index, f"static char devval_declaration_{name};")
                yield self.replace(bracket - 1, f"(&{name})")
                place = f"::devval_sim::ub_array(&devval_declaration_{name}, sizeof({name}))"
                yield self.replace(end, f" = *static_cast<decltype(&{name})>({place});")

    def memory_builtins(self) -> Iterator[Edit]:
        """Call the library's function instead. g++ would expand the built-in, and not instrument that."""
        for index, token in enumerate(self.tokens):
            if token.text in ("__builtin_memcpy", "__builtin_memmove", "__builtin_memset"):
                yield self.replace(index, token.text.replace("__builtin_", " ::devval_sim::library_"))

    def block_locals(self) -> Iterator[Edit]:
        """Follow the declaration of `__BLOCK_LOCAL__` variables by a function that registers them."""
        for index in (at for at, token in enumerate(self.tokens) if token.text == "__BLOCK_LOCAL__"):
            names, end = self._declared_names(index)
            if self.word(end) == ";" and "extern" not in (self.word(index - 1), self.word(index + 1)):
                calls = "".join(f"::devval_sim::add_block_local(&{name}, sizeof({name})); " for name in names)
                # With this priority it is kept in the cube pass's object too.
                head = f"__attribute__((constructor(100))) static void devval_block_local_{index}()"
                yield self.replace(end, f"; {head} {{ {calls}}}")

    def _declared_names(self, index: int) -> tuple[list[str], int]:
        """Those of the variables that are declared from here on, and the index of the semicolon."""
        names = []
        in_initialiser = False
        while (word := self.word(index)) not in ("", ";"):
            if word == "__attribute__":
                index += 1
            elif word == "<" and not in_initialiser:
                index = self.closing_angle(index) or index
            elif self.is_name(index) and not in_initialiser:
                following = self.after(index + 2) if self.word(index + 1) == "__attribute__" else index + 1
                names += [word] * (self.word(following) in _AFTER_VARIABLE)
            in_initialiser = word == "=" or (in_initialiser and word != ",")
            index = self.after(index)
        return names, index

    def ub_casts(self) -> Iterator[Edit]:
        """Pass the operand of each cast to a UB pointer through `ub_operand`, which only changes integers."""
        for index in self._ub_types():
            cast = self._cast_around(index)
            if cast is None:
                continue
            first, last, start, end = cast
            target = _spell(self.tokens[first : last + 1])
            yield self.insert(start, f" ::devval_sim::ub_operand<{target}>(")
            yield Edit(self.tokens[end - 1].end, self.tokens[end - 1].end, "\t)")

    def _ub_types(self) -> Iterator[int]:
        """Each `__ubuf__`, and each use of an alias that holds one where the alias is in scope."""
        scopes: list[dict[str, bool]] = [{}]
        anywhere: set[str] = set()
        for index, token in enumerate(self.tokens):
            if token.text == "{":
                scopes.append({})
            elif token.text == "}" and len(scopes) > 1:
                scopes.pop()
            elif token.text == "typedef" or (token.text == "using" and self.word(index + 2) == "="):
                end = index
                while self.word(end) not in ("", ";"):
                    end = self.after(end)
                name = self.word(end - 1 if token.text == "typedef" else index + 1)
                words = {self.word(at) for at in range(index, end)} - {name}
                scopes[-1][name] = "__ubuf__" in words or not words.isdisjoint(anywhere)
                if scopes[-1][name]:
                    anywhere.add(name)
            elif token.text == "__ubuf__":
                yield index
            elif token.text in anywhere:
                meanings = [scope[token.text] for scope in scopes if token.text in scope]
                if self.word(index - 1) == "::" or not meanings or meanings[-1]:
                    yield index

    def _cast_around(self, index: int) -> tuple[int, int, int, int] | None:
        """If the type named at `index` is a cast's: its first and last token, and the operand's bounds."""
        first = last = index
        while self.word(first - 1) == "::" or (self.is_name(first - 1) and self.word(first - 1) != "return"):
            first -= 1
        if self.word(index + 1) == "(" and self.word(index) != "__ubuf__" and self.word(index + 2) != ")":
            is_expression = self.word(first - 1) in ("=", "(", ",", "return", "*", "+", "?", ":")
            return (first, index, index + 2, self.after(index + 1) - 1) if is_expression else None
        while self.is_name(last + 1) or self.word(last + 1) in ("::", "*", "<", "("):
            if self.word(last + 1) == "<":
                last = self.closing_angle(last + 1) or len(self.tokens)
            elif self.word(last + 1) == "(" and self.word(last) != "decltype":
                return None
            else:
                last = self.after(last + 1) - 1
        around = (self.word(first - 2), self.word(first - 1), self.word(last + 1), self.word(last + 2))
        if around == ("reinterpret_cast", "<", ">", "(") and self.after(last + 2) > last + 4:
            return first, last, last + 3, self.after(last + 2) - 1
        is_call = self.is_name(first - 2) and around[0] not in _STATEMENT_WORDS
        is_declaration = self.is_name(last) and last != index and self.word(last) not in ("const", "volatile")
        if around[1:3] != ("(", ")") or is_call or is_declaration or around[0] == "]":
            return None
        end = self._operand_end(last + 2)
        return None if end is None else (first, last, last + 2, end)

    def _operand_end(self, index: int) -> int | None:
        """The index past the cast-expression that starts at `index`."""
        while self.word(index) in _PREFIX_OPERATORS or self._is_cast(index):
            index = self.after(index)
        index += self.word(index) == "::"
        if self.word(index) in ("", "const", "noexcept", "override") or (
            self.tokens[index].kind == "operator" and self.word(index) != "("
        ):
            return None
        index = self.after(index)
        while True:
            word = self.word(index)
            if word in ("(", "[", "++", "--") or (word == "{" and self.is_name(index - 1)):
                index = self.after(index)
            elif word in (".", "->", "::") and self.is_name(index + 1):
                index += 3 if self.word(index + 1) == "template" and self.is_name(index + 2) else 2
            elif word == "<" and self.is_name(index - 1) and (closing := self._template_end(index)):
                index = closing + 1
            else:
                return index

    def _template_end(self, index: int) -> int | None:
        """As `closing_angle`, where what follows shows that `a < b > c` is no comparison."""
        closing = self.closing_angle(index)
        follows = closing is not None and self.word(closing + 1) in ("(", "::", "{", ";", ")", ",")
        return closing if follows else None

    def _is_cast(self, index: int) -> bool:
        """Whether the parentheses at `index` hold a type, judged by their end and by what follows them."""
        if self.word(index) != "(" or index not in self.partners:
            return False
        following = self.after(index)
        if following < len(self.tokens) and self.tokens[following].kind != "operator":
            return True
        last = self.word(following - 2)
        is_type = last == "*" or last in _TYPE_WORDS or last.endswith("_t")
        starts_operand = self.word(following) in _PREFIX_OPERATORS or self.word(following) in ("(", "::")
        return self.word(following) in ("!", "~") or (
            is_type and starts_operand and self.word(index - 1) != "sizeof"
        )
