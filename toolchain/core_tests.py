"""Turns tests of the kind of core into tests at run time, where that spares a source its cube pass.

Many vector kernels only keep the cube core out, with `if ASCEND_IS_AIV` or `if ASCEND_IS_AIC { return; }`.
"""

from collections.abc import Iterator, Sequence

from devval.toolchain.compiler_pass import Preprocessed
from devval.toolchain.rewriter import Edit
from devval.toolchain.tokens import pair_brackets


def run_time_tests(source: Preprocessed) -> list[Edit] | None:
    """None if a use of `g_coreType` gives the cube core code of its own, or must stay a constant."""
    tokens = source.tokens
    words = [token.text for token in tokens]
    uses = [index for index, word in enumerate(words) if word == "g_coreType"]
    # Beside its definition and these, a system header may have a use, which cannot be rewritten.
    if source.text.count("g_coreType") > 1 + len(uses) or any(map(source.types.has_cube_branch, uses)):
        return None
    partners = pair_brackets(tokens)
    if any(index in body for body in _constexpr_bodies(words, partners) for index in uses):
        return None
    edits = []
    for index in uses:
        edits.append(Edit(tokens[index].start, tokens[index].end, "devval_sim::running_core_type()"))
        opening = index - 1 - (words[index - 1] == "::")
        if words[opening - 1] == "constexpr":
            # A further term may discard code that would not compile.
            if "&&" in words[opening : partners[opening]]:
                return None
            edits.append(Edit(tokens[opening - 1].start, tokens[opening - 1].end, ""))
    return edits


def _constexpr_bodies(words: Sequence[str], partners: dict[int, int]) -> Iterator[range]:
    for start, word in enumerate(words):
        if word in ("constexpr", "consteval") and words[start - 1] != "if":
            index = start
            while index < len(words) and words[index] not in (";", "{"):
                index = max(partners.get(index, index), index) + 1
            yield range(index, partners.get(index, index))
