"""The type of each kernel in a source: which kinds of core a launch of it starts.

The builds for the simulator and for a card both read it here, so that they agree. A kernel has the type that
it declares. One that declares none is built for vector cores alone, unless its source has code for the cube
core: then it keeps bisheng's default, one cube core and two vector cores for each block.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from devval.contracts.errors import BuildError
from devval.toolchain.tokens import Token, pair_brackets, split_commas


class KernelType(Enum):
    """The names are the vendor's, without `KERNEL_TYPE_`. Each value is the attribute that declares it."""

    AIV_ONLY = "__vector__"
    AIC_ONLY = "__cube__"
    MIX_AIV_1_0 = "[[bisheng::core_ratio(0, 1)]]"
    MIX_AIC_1_0 = "[[bisheng::core_ratio(1, 0)]]"
    MIX_AIC_1_1 = "[[bisheng::core_ratio(1, 1)]]"
    MIX_AIC_1_2 = "[[bisheng::core_ratio(1, 2)]]"

    @property
    def needs_cube_core(self) -> bool:
        return "AIC" in self.name

    @property
    def cores(self) -> tuple[int, int]:
        """The cube and vector cores of a block."""
        if not self.needs_cube_core:
            return 0, 1
        return 1, 0 if self is KernelType.AIC_ONLY else int(self.name[-1])


# Unlike AIV_ONLY, it may synchronise its cores in hardware.
DEFAULT_TYPE = KernelType.MIX_AIV_1_0

DEFAULT_MACRO = "KERNEL_TASK_TYPE_DEFAULT"
KEYED_MACRO = "KERNEL_TASK_TYPE"

# What the vendor's headers define. `g_coreType` is the kind of core that the source is being compiled for.
CORE_TESTS = {
    "ASCEND_IS_AIV": "constexpr(g_coreType == AscendC::AIV)",
    "ASCEND_IS_AIC": "constexpr(g_coreType == AscendC::AIC)",
    "ASCEND_IS_NOT_AIV": "constexpr(g_coreType != AscendC::AIV)",
    "ASCEND_IS_NOT_AIC": "constexpr(g_coreType != AscendC::AIC)",
}

_BY_WORD = {"__vector__": KernelType.AIV_ONLY, "__cube__": KernelType.AIC_ONLY}
_BY_GNU_ATTRIBUTE = {"aiv": KernelType.AIV_ONLY, "aic": KernelType.AIC_ONLY}
_BY_RATIO = {
    ("0", "1"): KernelType.MIX_AIV_1_0,
    ("1", "0"): KernelType.MIX_AIC_1_0,
    ("1", "1"): KernelType.MIX_AIC_1_1,
    ("1", "2"): KernelType.MIX_AIC_1_2,
}
_RATIO_WORDS = ("__mix__", "core_ratio")
_NOT_NAMES = {*_RATIO_WORDS, "__attribute__", "__schedmode__", "__launch_bounds__", "noexcept", "decltype"}

CUBE_MEMORY_KEYWORDS = ("__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__")
_CUBE_NAMES = {"Mmad", "Fixpipe", "MatmulType", "REGIST_MATMUL_OBJ", *CUBE_MEMORY_KEYWORDS}
_VECTOR_SIGNS = (
    "VECIN",
    "VECOUT",
    "VECCALC",
    "UB",
    "__ubuf__",
    "g_coreType",
    "MatmulType",
    "REGIST_MATMUL_OBJ",
)
_SUB_BLOCK_CALLS = (
    *("GetSubBlockIdx", "GetSubBlockNum", "GetTaskRatio", "GetTaskRation"),
    *("get_subblockid", "get_subblockdim"),
)
_CUBE_POSITIONS = {"A1", "A2", "B1", "B2", "CO1", "CO2"}
# Terms after `&&`, unless they have an operator that binds less tightly.
_FURTHER_TERMS = r"(?: && (?!.*(?:\|\||\bor\b|[?,])).*)?"
_CORE_TEST = re.compile(rf"g_coreType (==|!=) (?:(?::: )?AscendC :: )?(AI[CV]){_FURTHER_TERMS}")
_NO_WORK = {"{", "}", ";", "return"}
_DIRECTIVE = re.compile(
    r"^[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b((?:\\\r?\n|[^\n])*)", re.MULTILINE
)
_CUBE_MACRO = re.compile(r"\b(?:__DAV_\w*CUBE__|SPLIT_CORE_CUBE)\b")
_VECTOR_MACRO = re.compile(r"(!\s*(?:defined)?[\s(]*)?\b(?:__DAV_\w*VEC__|SPLIT_CORE_VEC)\b")


@dataclass(frozen=True)
class Ratio:
    """The cube and vector cores of a block, as C++ expressions, such as a template's parameters."""

    cube: str
    vector: str

    @property
    def cores(self) -> tuple[str, str]:
        return self.cube, self.vector


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """The definition of a `__global__` function. `head`, `parameters` and `body` are token indices.

    `macro` is the argument of the `KERNEL_TASK_TYPE_DEFAULT` in its body, and `schedule_mode` that of its
    `__schedmode__`, as a C++ expression.
    """

    name: str
    head: range
    parameters: range
    body: range
    attribute: KernelType | Ratio | None
    macro: KernelType | None
    schedule_mode: str


class KernelTypes:
    """The kernels among the preprocessed tokens of a user's files. `texts` are those files as written."""

    def __init__(self, tokens: Sequence[Token], texts: Sequence[str] = ()) -> None:
        self._tokens = tokens
        self._words = [token.text for token in tokens]
        self._partners = pair_brackets(tokens)
        self._cube_directive = next(filter(None, map(_cube_directive, texts)), None)
        self._texts = texts

    @cached_property
    def has_core_macros(self) -> bool:
        """Whether the files name a macro that only one kind of core has."""
        texts = (text for text in self._texts if "__DAV_" in text or "SPLIT_CORE_" in text)
        return any(_CUBE_MACRO.search(text) or _VECTOR_MACRO.search(text) for text in texts)

    @cached_property
    def kernels(self) -> list[Kernel]:
        return list(self._definitions())

    def type_of(self, kernel: Kernel) -> KernelType | Ratio:
        if declared := kernel.macro or kernel.attribute:
            return declared
        # An operator's entry is a plain function that a generated kernel calls.
        elsewhere = {self._named_type(index) for index in self._shared_with(kernel, DEFAULT_MACRO)}
        if len(elsewhere) == 1:
            return elsewhere.pop()
        return KernelType.MIX_AIC_1_2 if self.cube_code(kernel) else DEFAULT_TYPE

    def inferred_type(self, kernel: Kernel) -> KernelType | Ratio:
        """As `type_of`, for a build in which bisheng leaves out the vector cores if they have no work."""
        chosen = self.type_of(kernel)
        if chosen is not KernelType.MIX_AIC_1_2 or self.has_core_macros or self._has(kernel, DEFAULT_MACRO):
            return chosen
        return chosen if self._has(kernel, *_VECTOR_SIGNS) else KernelType.MIX_AIC_1_0

    def expects_both_kinds(self, kernel: Kernel) -> bool:
        """Whether its code shows that it was written to run on a cube core as well."""
        return self.has_core_macros or self._has(kernel, "g_coreType") or bool(self.cube_code(kernel))

    def cube_code(self, kernel: Kernel | None = None) -> str | None:
        """In words, the first sign of work for the cube core outside the other kernels."""
        signs = (*_CUBE_NAMES, *_CUBE_POSITIONS, "g_coreType", DEFAULT_MACRO, KEYED_MACRO)
        for index in self._shared_with(kernel, *signs):
            word = self._words[index]
            if word == "g_coreType":
                if self.has_cube_branch(index):
                    return "a branch for the cube core"
            elif word in _CUBE_POSITIONS:
                if self._words[index - 2] in ("TPosition", "QuePosition"):
                    return f"TPosition::{word}"
            elif word in _CUBE_NAMES:
                return word
            elif index + 1 in self._partners and "_AIC_" in self._words[self._partners[index + 1] - 1]:
                return self._words[self._partners[index + 1] - 1]
        return self._cube_directive

    def asks_for_sub_block(self, kernel: Kernel) -> bool:
        """Whether its code may tell apart, or count, the vector cores of one block."""
        return self._has(kernel, *_SUB_BLOCK_CALLS)

    def _has(self, kernel: Kernel, *words: str) -> bool:
        return any(True for _ in self._shared_with(kernel, *words))

    def _shared_with(self, kernel: Kernel | None, *words: str) -> Iterator[int]:
        """Where these words stand in this kernel, or in code that it may call."""
        others = [other.body for other in self.kernels if other is not kernel] if kernel else []
        wanted = set(words)
        for index, word in enumerate(self._words):
            if word in wanted and not any(index in body for body in others):
                yield index

    def _after(self, index: int) -> int:
        return max(self._partners.get(index, index), index) + 1

    def _word(self, index: int) -> str:
        return self._words[index] if index < len(self._words) else ""

    def _definitions(self) -> Iterator[Kernel]:
        declared: dict[str, KernelType | Ratio | None] = {}
        modes: dict[str, str] = {}
        for keyword in (index for index, word in enumerate(self._words) if word == "__global__"):
            start = end = keyword
            while start and self._words[start - 1] not in (";", "{", "}"):
                start -= 1
            name, parameters = "", range(0)
            while self._word(end) not in ("", ";", "{"):
                if self._word(end + 1) == "(" and self._words[end] not in _NOT_NAMES:
                    name = self._name_ending_at(end)
                    parameters = range(end + 2, self._after(end + 1) - 1)
                end = self._after(end)
            attribute = attribute_type(self._tokens[start:end])
            if "__schedmode__" in self._words[start:end]:
                opening = self._words.index("__schedmode__", start) + 1
                modes[name] = " ".join(self._words[opening + 1 : self._after(opening) - 1])
            if end not in self._partners:
                declared[name] = attribute
                continue
            body = range(end, self._after(end))
            macro = next((self._named_type(at) for at in body if self._words[at] == DEFAULT_MACRO), None)
            attribute = attribute or declared.get(name)
            yield Kernel(
                name=name,
                head=range(start, end),
                parameters=parameters,
                body=body,
                attribute=attribute,
                macro=macro,
                schedule_mode=modes.pop(name, "0"),
            )

    def _name_ending_at(self, index: int) -> str:
        """A function's name, without the arguments of a specialisation."""
        depth = 0
        while index and (depth or self._words[index] == ">"):
            depth += (self._words[index] == ">") - (self._words[index] == "<")
            index -= 1
        return self._words[index]

    def _named_type(self, macro: int) -> KernelType:
        return named_type(self._words[self._after(macro + 1) - 2])

    def has_cube_branch(self, index: int) -> bool:
        """Whether this use of `g_coreType` gives a cube core work that a vector core does not do.

        Only a plain test is understood, as the condition of an `if` or at the start of a chain of `&&` that
        is. Any other use may give it work.
        """
        opening = index - 1 - (self._words[index - 1] == "::")
        if "if" not in self._words[opening - 2 : opening] or self._words[opening] != "(":
            return True
        then = self._after(opening)
        test = _CORE_TEST.fullmatch(" ".join(self._words[index : then - 1]))
        if test is None:
            return True
        end = self._statement_end(then)
        if (test[1] == "==") == (test[2] == "AIC"):
            return not _NO_WORK.issuperset(self._words[then:end])
        if self._word(end) == "else":
            return not _NO_WORK.issuperset(self._words[end + 1 : self._statement_end(end + 1)])
        # If the vector core leaves here, the rest of the function is the cube core's.
        last = [word for word in self._words[then:end] if word not in ("{", "}")][-2:]
        returns = last == ["return", ";"] and self._words[end - 4 : end] != ["return", ";", "}", "}"]
        return returns and self._word(end) != "}"

    def _statement_end(self, index: int) -> int:
        while self._word(index) not in ("", ";", "{"):
            index = self._after(index)
        return self._after(index)


def named_type(name: str) -> KernelType:
    """The type that a constant such as `KERNEL_TYPE_AIV_ONLY` names."""
    known: Mapping[str, KernelType] = {f"KERNEL_TYPE_{each.name}": each for each in KernelType}
    if name not in known:
        raise BuildError(f"{name} is not a kernel type of this chip, which has {', '.join(known)}")
    return known[name]


def attribute_type(head: Sequence[Token]) -> KernelType | Ratio | None:
    """The type that the attributes in a function's head declare."""
    words = [token.text for token in head]
    partners = pair_brackets(head)
    for index, word in enumerate(words):
        if word in _BY_WORD:
            return _BY_WORD[word]
        if word in _BY_GNU_ATTRIBUTE and words[index - 3 : index] == ["__attribute__", "(", "("]:
            return _BY_GNU_ATTRIBUTE[word]
        if word in _RATIO_WORDS and index + 1 in partners:
            items = split_commas(head[index + 2 : partners[index + 1]])
            if len(items) == 2:
                cube, vector = (" ".join(token.text for token in item) for item in items)
                return _BY_RATIO.get((cube, vector)) or Ratio(cube, vector)
    return None


def _cube_directive(text: str) -> str | None:
    """The first `#if` that keeps code for the cube core alone. Preprocessed text no longer shows it."""
    vector_tests: list[str | None] = []
    for keyword, condition in _DIRECTIVE.findall(text) if "CUBE" in text or "VEC" in text else ():
        spelled = f"`#{keyword} {' '.join(condition.split())}`"
        if keyword in ("elif", "else", "endif"):
            earlier = vector_tests.pop() if vector_tests else None
            if earlier and keyword != "endif":
                return f"the `#{keyword}` of {earlier}"
            if keyword == "endif":
                continue
        cube, vector = _CUBE_MACRO.search(condition), _VECTOR_MACRO.search(condition)
        # A test of both kinds asks for the arch, not for the kind of core.
        if (cube and not vector) or (vector and not cube and bool(vector[1]) != (keyword == "ifndef")):
            return spelled
        vector_tests.append(spelled if vector and not cube else None)
    return None
