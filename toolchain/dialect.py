"""What bisheng, which is a clang, accepts and g++ does not."""

import re

from devval.toolchain.line_markers import user_regions

# `[aicore]` and `[host, aicore]`. What follows tells them from a subscript and from a lambda's capture.
_SPACES = re.compile(r"\[ *(?:host *, *aicore|aicore(?: *, *host)?) *\](?=\s*(?:[A-Za-z_~]|::|\[\[))")
_LITERAL = r"""R"(?P<fence>\w*)\((?s:.*?)\)(?P=fence)"|"(?:\\.|[^"\\\n])*"|'(?:\\[^'\n]*|\\'|[^'\\\n])'"""
_SCOPE_WORD = re.compile(
    r"""[{};]|(?P<specialisation>\btemplate\s*<\s*>)|(?P<namespace>\bnamespace\b|\bextern\s*"[C+]+"(?=\s*\{))|"""
    + _LITERAL
)

# g++'s messages for such code. The first is also looked for beforehand, which saves a compilation.
_SPECIALISATION_IN_CLASS = "an explicit specialisation inside a class"
_REFUSED_BY_GXX = {
    "explicit specialization in non-namespace scope": _SPECIALISATION_IN_CLASS,
    "changes meaning of": "a member that has the name of a type which its class has used",
    "non-trivial designated initializers": "designated initialisers as in C",
    "designator order for field": "designated initialisers out of order",
}


def with_keywords(text: str) -> str:
    """Preprocessed text with `__aicore__` for `[aicore]`, and `__host_aicore__` for `[host, aicore]`."""

    def keyword(match: re.Match[str]) -> str:
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        if '"' in re.sub(_LITERAL, "", before):  # It is inside a string.
            return match[0]
        return " __host_aicore__ " if "host" in match[0] else " __aicore__ "

    return _SPACES.sub(keyword, text)


def clang_only_code(text: str, library: str) -> str | None:
    """In words, something in preprocessed text that only clang compiles."""
    # For each open brace, whether it is a namespace's or that of an `extern "C"`.
    scopes = [True]
    opens_namespace = False
    for region in user_regions(text, library):
        for match in _SCOPE_WORD.finditer(text, region.start, region.end):
            if match["specialisation"] and not scopes[-1]:
                return _SPECIALISATION_IN_CLASS
            if match[0] == "{":
                scopes.append(opens_namespace)
            elif match[0] == "}" and len(scopes) > 1:
                scopes.pop()
            opens_namespace = bool(match["namespace"]) or (opens_namespace and match[0] not in "{};")
    return None


def clang_only_error(output: str) -> str | None:
    """The same, judging by what g++ said of the source."""
    return next((code for message, code in _REFUSED_BY_GXX.items() if message in output), None)
