"""Renews the lists of the API page from the simulator's headers. An argument names another output."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from devval.simulator.build import INCLUDE, header_folders
from devval.toolchain.gxx import Gxx
from devval.toolchain.tokens import Token, pair_brackets, tokenize

PAGE = Path(__file__).parent / "reference" / "ascendc-api.md"
MARKER = "<!-- Generated from here on. -->\n"

ELEMENTS = (
    "Int8",
    "Uint8",
    "Int16",
    "Uint16",
    "Int32",
    "Uint32",
    "Int64",
    "Uint64",
    "Half",
    "Bfloat16",
    "Float",
    "Double",
)
SHMEM_TYPE = re.compile(r"(?<=_)(?:u?int(?:8|16|32|64)|half|bfloat16|float|double|char)(?=_)")
MACRO = re.compile(r"^#define (?!DEVVAL|shmem|SHMEM_)(\w+)", re.MULTILINE)
# The C API's own header refuses the arch whose calls are listed, so its parts are named instead.
C_API = [f"c_api/{path.name}" for path in sorted(INCLUDE.glob("c_api/*.h")) if path.name != "asc_simd.h"]
HEADERS = (
    "kernel_operator.h",
    "ascendc/cube.h",
    *C_API,
    "shmem.h",
    "utils/prof/shmemi_prof.h",
    "acl/acl.h",
    "acl/acl_rt_compile.h",
    "hccl/hccl.h",
)
RULE_OF_COMPARISON = "kOrdering"


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def type_rules() -> dict[str, tuple[str, str]]:
    """For each rule, the types on arch 2201 and those that 3510 adds."""
    text = (INCLUDE / "devval_sim/type_rules.h").read_text()
    sets: dict[str, set[str]] = {}

    def members(expression: str) -> set[str]:
        names = re.findall(r"(Element::)?k(\w+)", expression)
        return set().union(*({name} if is_element else sets[name] for is_element, name in names))

    def spell(types: set[str]) -> str:
        return ", ".join(element.lower() for element in ELEMENTS if element in types)

    for name, expression in re.findall(r"TypeSet k(\w+) =([^;]*);", text):
        sets[name] = members(expression)
    return {
        name: (spell(members(older)) or "none", spell(members(newer) - members(older)))
        for name, older, newer in re.findall(r"TypeRule (k\w+)\{([^,}]*)([^}]*)\}", text)
    }


def header_texts() -> dict[Path, str]:
    """Each of the simulator's headers after preprocessing, in the order of their first use."""
    source = "".join(f'#include "{header}"\n' for header in HEADERS).encode()
    folders = [f"-I{folder}" for folder in header_folders()]
    flags = [
        "-std=c++17",
        "-E",
        "-dD",
        "-ftrack-macro-expansion=0",
        "-D__CCE_AICORE__=310",
        "-D__NPU_ARCH__=3510",
    ]
    output = Gxx.find().run([*flags, *folders, "-x", "c++", "-"], text=source).decode()
    pieces = re.split(r'^# \d+ "(.*)".*$', output, flags=re.MULTILINE)
    texts: dict[Path, str] = defaultdict(str)
    for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
        if Path(name).is_relative_to(INCLUDE):
            texts[Path(name)] += text
    return texts


def statements(tokens: list[Token]) -> Iterator[tuple[list[str], list[Token]]]:
    """Each declaration outside the simulator's own namespace: its head, and what its braces hold."""
    partners = pair_brackets(tokens)
    head: list[str] = []
    index = 0
    while index < len(tokens):
        word, end = tokens[index].text, max(partners.get(index, index), index)
        if word == "{" and ("namespace" in head or '"C"' in head[-1:]):
            if "devval_sim" not in head:
                yield from statements(tokens[index + 1 : end])
            head = []
        elif word in ("{", ";"):
            yield head, tokens[index + 1 : end]
            head = []
        elif word == "(" and head[-1:] == ["__attribute__"]:
            head.pop()
        else:
            head.append(word)
        index = end + 1


def without_template(head: list[str]) -> list[str]:
    if head[:1] != ["template"]:
        return head
    return next(
        head[at + 1 :] for at in range(2, len(head)) if head[: at + 1].count("<") == head[: at + 1].count(">")
    )


def function_name(head: list[str]) -> str | None:
    if "operator" in head:
        start = head.index("operator")
        return "".join(head[start : head.index("(", start + 1)])
    return head[head.index("(") - 1] if "(" in head and "=" not in head[: head.index("(")] else None


def describe(path: Path, text: str, rules: dict[str, tuple[str, str]]) -> Iterator[str]:
    functions: dict[str, set[str]] = defaultdict(set)
    types, classes = [], []
    for whole_head, body in statements(tokenize(text)):
        head = without_template(whole_head)
        words = [token.text for token in body]
        if head[:1] in (["class"], ["struct"], ["enum"]) and len(head) > 1 and head[1] != ":":
            if not body and ":" not in head:
                continue
            name = head[2] if head[1] == "class" else head[1]
            methods = [function_name(without_template(inner)) or "" for inner, _ in statements(body)]
            methods = [method for method in methods if method[:1].isupper() and method != name]
            classes += [f"- `{name}`: {code(methods)}"] if methods else []
            types += [] if methods else [name]
        elif not {"typedef", "static_assert"}.intersection(head) and (name := function_name(head)):
            used = [words[at + 2] for at, word in enumerate(words) if word == "rules"]
            used += [RULE_OF_COMPARISON] * ("rule_of" in words)
            functions[SHMEM_TYPE.sub("TYPE", name)].update(
                word for word in used if word in rules and word != "kAny"
            )
    is_c_api = path.parent.name == "c_api"
    if is_c_api:
        functions = {
            name: used for name, used in functions.items() if name == "asc_sync" or not name.endswith("_sync")
        }
        rules = {name: (older, "") for name, (older, _) in rules.items()}
    macros = [name for name in MACRO.findall(text) if f"#undef {name}" not in text or name == "assert"]
    if not (functions or classes):
        return
    comment = " ".join(line[3:] for line in re.match(r"(?://.*\n)*", path.read_text())[0].splitlines())
    yield f"## {path.relative_to(INCLUDE)}\n\n{re.split(r'(?<=[.]) ', comment)[0]}"
    if classes:
        yield "\n".join(classes)
    by_rule: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, used in functions.items():
        if used:
            by_rule[max((rules[rule] for rule in sorted(used)), key=lambda both: len(both[0]))].append(name)
    if by_rule:
        rows = [
            ("Calls", "Types on 2201", "Also on 3510"),
            *((code(names), *types) for types, names in by_rule.items()),
        ]
        lines = [f"| {' | '.join(row[: 2 if is_c_api else 3])} |" for row in rows]
        yield "\n".join([lines[0], "|---" * (2 if is_c_api else 3) + "|", *lines[1:]])
    plain = [name for name, used in functions.items() if not used]
    for label, names in (("Calls", plain), ("Types", types), ("Macros", macros)):
        if names:
            yield f"{label}: {code(names)}"


def main() -> None:
    rules = type_rules()
    texts = sorted(header_texts().items(), key=lambda item: (item[0].parent.name != "ascendc", item[0]))
    lists = "\n\n".join(part for path, text in texts for part in describe(path, text, rules))
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else PAGE
    output.write_text(f"{PAGE.read_text().partition(MARKER)[0]}{MARKER}\n{lists}\n")


if __name__ == "__main__":
    main()
