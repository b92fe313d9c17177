"""What a build read, recorded so that a later run can tell without a compiler whether it would differ."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HOME_MARK = "\0home"

# Only a package manager writes here, so size and time identify a file, and hundreds need not be read.
SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/usr/lib64/")

# A file can change twice within one tick of its timestamp, so only older ones are remembered by it.
SETTLED_NS = 2_000_000_000

# These match wherever a directive could be: after a BOM or a comment, and in text that is no directive at
# all. A match too many only adds a file to watch, while one too few would let an old build be used.
_GAP = rb"(?:[ \t\f\v]|/\*(?s:.*?)\*/)*+"
_DIRECTIVE = rb"(?:#|%:)" + _GAP + rb"(include_next|include|import)\b" + _GAP
_INCLUDED_HEADER = re.compile(_DIRECTIVE + rb'([<"])([^>"\r\n]+)')
_INCLUDED_MACRO = re.compile(_DIRECTIVE + rb"\w")
_PROBED_HEADER = re.compile(rb"__has_include\w*" + _GAP + rb"\(" + _GAP + rb'[<"]([^>"\r\n]+)')
_CONTINUATION = re.compile(rb"\\[ \t]*(?:\r\n?|\n)")
_digests: dict[tuple[int, int, int, int], str] = {}


def portable(text: str, home: Path | None) -> str:
    """`text` with the folder `home` replaced by a mark."""
    return text.replace(f"{home}/", f"{HOME_MARK}/") if home else text


def read_bytes(path: str) -> bytes:
    """For a small file, `Path.read_bytes` takes several times as long."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.readall()


def content_digest(path: str) -> str | None:
    """A hash of the file's bytes, or None if it cannot be read."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a warm hit checks hundreds of files)
        identity = (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
        if digest := _digests.get(identity):
            return digest
        digest = hashlib.sha256(read_bytes(path)).hexdigest()[:32]
    except OSError:
        return None
    if time.time_ns() - status.st_ctime_ns > SETTLED_NS:
        _digests[identity] = digest
    return digest


def read_depfile(path: Path) -> list[Path]:
    """The prerequisites in a Makefile rule, as `-MD -MF` writes it."""
    rule = os.fsdecode(path.read_bytes()).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ #\t]|\S)+", re.split(r":\s", rule, maxsplit=1)[-1])
    return [Path(re.sub(r"\\([ #\t])", r"\1", word).replace("$$", "$")).absolute() for word in words]


@dataclass
class Inputs:
    """The files that were read, with their fingerprints, and those whose absence mattered."""

    files: dict[str, str | None]
    absent: list[str]

    @classmethod
    def survey(cls, read: Iterable[Path], search: Sequence[Path], home: Path | None) -> "Inputs":
        paths = {str(path) for path in read}
        missing = set()
        for shadow in _shadowing_paths(paths, search):
            if os.path.isfile(shadow):  # noqa: PTH113 (never raises)
                paths.add(str(shadow))
            else:
                missing.add(str(_first_missing(shadow)))
        return cls(
            files={portable(path, home): _fingerprint(path) for path in sorted(paths)},
            absent=sorted(portable(path, home) for path in missing if not os.access(path, os.F_OK)),
        )

    def paths(self, home: Path | None) -> list[Path]:
        return [Path(name.replace(HOME_MARK, str(home))) for name in self.files]

    def unchanged(self, home: Path | None) -> bool:
        here = str(home)
        return all(
            _fingerprint(path.replace(HOME_MARK, here)) == fingerprint
            for path, fingerprint in self.files.items()
        ) and not any(os.access(path.replace(HOME_MARK, here), os.F_OK) for path in self.absent)


def _fingerprint(path: str) -> str | None:
    if not path.startswith(SYSTEM_FOLDERS):
        return content_digest(path)
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def _shadowing_paths(paths: set[str], search: Sequence[Path]) -> set[Path]:
    """Where a new file would change what an `#include` or `__has_include` finds.

    A quoted name is sought beside the including file first, then along the search path.
    """
    if not search:
        return set()
    own = [Path(path) for path in paths if not path.startswith(SYSTEM_FOLDERS)]
    shadowing: set[Path] = set()
    for path in own:
        text = _CONTINUATION.sub(b"", path.read_bytes())
        for directive, opening, name in _INCLUDED_HEADER.findall(text):
            for folder in [path.parent, *search] if opening == b'"' else search:
                candidate = folder / os.fsdecode(name)
                if directive != b"include_next" and os.path.isfile(candidate):  # noqa: PTH113 (never raises)
                    break
                shadowing.add(candidate)
        for name in _PROBED_HEADER.findall(text):
            shadowing.update(folder / os.fsdecode(name) for folder in [path.parent, *search])
        if _INCLUDED_MACRO.search(text):
            # The name comes from a macro, so it may be that of any file that was read.
            names = {other.relative_to(top) for other in own for top in search if other.is_relative_to(top)}
            shadowing.update(folder / name for name in names for folder in [path.parent, *search])
    return shadowing


def _first_missing(path: Path) -> Path:
    """The outermost part of `path` that does not exist; many such paths share it."""
    while not os.access(path.parent, os.F_OK):
        path = path.parent
    return path
