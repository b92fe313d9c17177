"""A compiler's or linker's output, arranged so that the user's own file and line come first."""

import json
import re
from contextlib import suppress
from pathlib import Path

from devval.contracts.errors import BuildError

MAX_LINES = 60

_LOCATED = re.compile(r"^(?P<file>[^\n:]+):(?P<line>\d+):(?:\d+:)? *(?P<text>.*)$", re.MULTILINE)
# g++ and bisheng begin a diagnostic with `file:line:`, and nvcc with `file(line):`.
_NAMED_FILE = re.compile(r"^([^\n:]+?)(?::\d+|\(\d+\)):", re.MULTILINE)
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_GXX_CALL, _CLANG_CALL = "required from", "note: in instantiation of"
_UNDEFINED = re.compile(r"^(?:.*/ld\S*: )?(?:(.+?:\d+): )?.*undefined reference to [`'](.+)'$", re.MULTILINE)
_SUPPORTED = "docs/reference/ascendc-api.md lists what the simulator has"
_MISSING = (
    (r"'(\w+)'(?: is not a member of| in namespace) '(AscendC[\w:]*)'", "the simulator has no {1}::{0}"),
    (r"'(AscendC::\w+)' has not been declared", "the simulator has no {0}"),
    (r"'(?:\w+ )*(AscendC::\w+).*' has no member named '(\w+)'", "the simulator's {0} has no {1}"),
    (
        r"'((?:[A-Z]|acl|shmem|asc_|__)\w*)' (?:was not declared|does not name a type|has not been declared)",
        "if {0} is part of AscendC, SHMEM or ACL, the simulator lacks it",
    ),
    # The same in clang's words.
    (r"named '(\w+)' in namespace '(AscendC[\w:]*)'", "the simulator has no {1}::{0}"),
    (r"no member named '(\w+)' in '(AscendC::\w+)", "the simulator's {1} has no {0}"),
    (
        r"(?:undeclared identifier|unknown type name|no template named) '((?:[A-Z]|acl|shmem|asc_|__)\w*)'",
        "if {0} is part of AscendC, SHMEM or ACL, the simulator lacks it",
    ),
    (r"^(\S+\.h\w*): No such file", "if {0} is your own header, add its folder to the include path"),
)


def explain(output: str, library: Path | None = None) -> str:
    """A headline, a note where an API is missing, then the output itself. `library` holds our headers."""
    summary = _compile_summary(output, library) or _link_summary(output)
    return "\n".join([*summary, *([""] if summary else []), *first_lines(output)])


def refuse_wide_encoding(output: str) -> None:
    """Raise if a compiler's `output` is about a file in UTF-16 or UTF-32, which it reads as noise."""
    for name in dict.fromkeys(_NAMED_FILE.findall(output)):
        with suppress(OSError, ValueError), Path(name).open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
            if not encoding.startswith("utf-8"):
                raise BuildError(
                    f"{name}: error: the file is in {encoding[:6].upper()}, which compilers do not read; "
                    "save it as UTF-8"
                )


def first_lines(output: str) -> list[str]:
    lines = output.strip().splitlines()
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"... and {len(lines) - MAX_LINES} more lines"]
    return lines


def _compile_summary(output: str, library: Path | None) -> list[str]:
    """An error inside a template is placed at the user's innermost call that led to it.

    g++ lists those calls before the error, and clang after it.
    """
    user_place = first_error = None
    for located in _LOCATED.finditer(output):
        place = f"{located['file']}:{located['line']}"
        path = Path(located["file"])
        is_users = not (library and path.is_relative_to(library)) and not path.is_relative_to("/usr")
        if error := _ERROR.match(located["text"]):
            if first_error:
                break
            first_error = place, error[1]
            user_place = place if is_users else user_place
        elif is_users and located["text"].startswith(_CLANG_CALL if first_error else _GXX_CALL):
            user_place = user_place or place
    if first_error is None:
        return []
    return [f"{user_place or first_error[0]}: error: {first_error[1]}", *_missing_api(first_error[1])]


def _missing_api(message: str) -> list[str]:
    for pattern, note in _MISSING:
        if match := re.search(pattern, message):
            return [f"note: {note.format(*match.groups())}; {_SUPPORTED}"]
    return []


def _link_summary(output: str) -> list[str]:
    places = {symbol: place for place, symbol in reversed(_UNDEFINED.findall(output))}
    if "main" in places:
        return ["error: the sources define no main()"]
    return [
        f"{place}{': ' if place else ''}error: {symbol} is not defined by the sources or the simulator"
        for symbol, place in reversed(places.items())
    ]
