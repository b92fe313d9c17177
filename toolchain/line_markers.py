"""Which file and line each part of preprocessed text comes from."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_FIRST_MARKER = re.compile(r'# (\d+) "((?:\\.|[^"\\\n])*)"([ \d]*)')
# A pattern that starts with fixed text is found many times faster than one that also allows the text's start.
_LATER_MARKER = re.compile("\n" + _FIRST_MARKER.pattern)
# g++ escapes only a quote and a backslash in a name. clang writes other bytes in octal, too.
_ESCAPE = re.compile(r"\\([0-7]{3}|.)")


class Region(NamedTuple):
    """`text[start:end]` is a line break, then the lines of `file` from `line` on."""

    file: str
    line: int
    start: int
    end: int


def user_regions(text: str, library: str | None = None) -> Iterator[Region]:
    """All regions but those of system headers and of files under `library`."""
    current: Region | None = Region("", 1, 0, 0)
    for marker in filter(None, (_FIRST_MARKER.match(text), *_LATER_MARKER.finditer(text))):
        if current:
            yield current._replace(end=marker.start())
        line, file, flags = marker.groups()
        is_users = "3" not in flags and not (library and file.startswith(library))
        current = Region(_ESCAPE.sub(_unescaped, file), int(line), marker.end(), 0) if is_users else None
    if current:
        yield current._replace(end=len(text))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if len(escape[1]) == 3 else escape[1]


def user_lines(text: str, library: str) -> dict[tuple[str, int], str]:
    """The user's preprocessed lines, by file and number."""
    lines: dict[tuple[str, int], str] = {}
    for region in user_regions(text, library):
        for number, line in enumerate(text[region.start + 1 : region.end].split("\n"), region.line):
            if line.strip():
                lines[region.file, number] = lines.get((region.file, number), "") + line
    return lines


def line_marker(file: str, line: int) -> str:
    """Text after which the compiler takes itself to be on that line."""
    escaped = file.replace("\\", "\\\\").replace('"', '\\"')
    return f'\n# {line} "{escaped}"\n'


def marker_name(path: Path) -> str:
    """A path as it reads in text that was decoded as Latin-1."""
    return os.fsencode(path).decode("latin-1")
