"""The build cache that every toolchain and code generator shares.

An entry is a folder. It is found by a key, and is valid while each file that its build read is unchanged
(see `cache_inputs`) and each file that it wrote still has its checksum. Its record is written last, so a
killed build leaves nothing that a later run would trust.
"""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from devval.contracts.errors import BuildError, CapabilityError
from devval.system.cache_inputs import Inputs, content_digest, portable, read_bytes
from devval.system.files import write_files

KeyPart = str | bytes | Path
Builder = Callable[[Path], Iterable[Path] | None]

RECORD = ".inputs.json"
FORMAT = "1"
DAY_SECONDS = 24 * 3600
KEEP_UNUSED_DAYS = 30
BUILD_ATTEMPTS = 3


def cache_root() -> Path:
    """`DEVVAL_CACHE_DIR`, or else the user's cache folder, or for a user with no home, a temporary one."""
    if chosen := os.environ.get("DEVVAL_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    usual = platformdirs.user_cache_path("devval")
    nearest = next(folder for folder in (usual, *usual.parents) if os.path.lexists(folder))
    return usual if os.access(nearest, os.W_OK | os.X_OK) else _private_folder() or usual


def _private_folder() -> Path | None:
    """Its name can be guessed and its contents are run, so it serves only if no one else can write to it."""
    folder = Path(tempfile.gettempdir(), f"devval-cache-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return folder
    return None


def cached(
    kind: str,
    key: Sequence[KeyPart],
    build: Builder,
    *,
    search: Sequence[Path] = (),
    home: Path | None = None,
) -> Path:
    """The folder that `build` filled for this key, building it first unless a valid one exists.

    A `Path` in `key` stands for that file's name and content. `build` gets an empty folder, which keeps its
    path, and returns any further files that it read, such as headers. `search` is the include path: a new
    file on it that would hide one of those ends the entry's validity. Paths under `home` are recorded
    relative to it, so that equal copies of that folder share their entries.
    """
    name = _key_digest(key, home)
    key_folder = cache_root() / kind / name
    if entry := _find(key_folder, home):
        return entry
    with locked(key_folder):
        if entry := _find(key_folder, home):
            return entry
        entry = _fill(key_folder, build, search, home)
        if _key_digest(key, home) != name:
            shutil.rmtree(entry)
            raise BuildError("a source file changed while it was being built; run again")
    _prune(cache_root())
    return entry


def find_cached(kind: str, key: Sequence[KeyPart], *, home: Path | None = None) -> Path | None:
    """The folder that `cached` would give at once, or None if it would have to build or wait."""
    return _find(cache_root() / kind / _key_digest(key, home), home)


def stored_files(kind: str, files: Mapping[str, str | bytes]) -> Path:
    """A folder with these files; the same one for the same contents, so that builds from it are shared."""
    key = [part for name in sorted(files) for part in (name, files[name])]
    return cached(kind, key, lambda folder: write_files(folder, files))


def files_read(entry: Path, home: Path | None = None) -> list[Path]:
    """The files that an entry depends on, for a build that uses the entry and so depends on them too."""
    record = json.loads((entry / RECORD).read_bytes())
    return Inputs(**record["inputs"]).paths(home)


def program_identity(program: str | Path) -> str:
    """A key part that changes when this executable is replaced. It starts no process."""
    path = Path(shutil.which(program) or program).resolve()
    status = path.stat()
    return f"{path}:{status.st_size}:{status.st_mtime_ns}"


def _key_digest(key: Sequence[KeyPart], home: Path | None) -> str:
    digest = hashlib.sha256(FORMAT.encode())
    for part in key:
        if isinstance(part, Path):
            content = content_digest(str(part))
            if content is None:
                raise BuildError(f"cannot read {part}: no such file, or no permission")
            part = f"{part}\0{content}"
        data = os.fsencode(portable(part, home)) if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:32]


def _last_use(entry: Path) -> float:
    try:
        return entry.stat().st_mtime
    except OSError:
        return 0.0


def _entries(key_folder: Path) -> list[Path]:
    try:
        return sorted(key_folder.iterdir(), key=_last_use, reverse=True)
    except OSError:
        return []


def _find(key_folder: Path, home: Path | None) -> Path | None:
    for entry in _entries(key_folder):
        try:
            record = json.loads((entry / RECORD).read_bytes())
            whole = (_checksum(f"{entry}/{name}") == checksum for name, checksum in record["outputs"].items())
            valid = Inputs(**record["inputs"]).unchanged(home) and all(whole)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            continue
        if valid:
            with suppress(OSError):  # A read-only cache still serves.
                os.utime(entry)
            return entry
    return None


@contextmanager
def locked(key_folder: Path) -> Iterator[None]:
    """Make a folder of the cache, and keep other processes from writing to it meanwhile."""
    from filelock import FileLock

    lock = FileLock(key_folder.with_suffix(".lock"))
    try:
        key_folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(poll_interval=0.005)
    except OSError as error:
        raise CapabilityError(
            f"cannot write to the build cache {cache_root()}: {error.strerror}; "
            "set DEVVAL_CACHE_DIR to a writable folder"
        ) from error
    try:
        yield
    finally:
        lock.release()


def _fill(key_folder: Path, build: Builder, search: Sequence[Path], home: Path | None) -> Path:
    """Build a new entry. A header saved during the build may not be what the compiler read: build again."""
    previous = None
    for _ in range(BUILD_ATTEMPTS):
        for abandoned in _entries(key_folder):
            if not (abandoned / RECORD).exists():
                shutil.rmtree(abandoned, ignore_errors=True)
        entry = key_folder / os.urandom(6).hex()
        entry.mkdir()
        started = entry.stat().st_ctime_ns
        try:
            read = [path for path in build(entry) or () if not path.is_relative_to(entry)]
            inputs = Inputs.survey(read, search, home)
            if inputs == previous or all(_is_older(path, started) for path in inputs.paths(home)):
                _commit(entry, inputs)
                return entry
        except BaseException:
            shutil.rmtree(entry, ignore_errors=True)
            raise
        previous = inputs
    raise BuildError("the headers kept changing while they were being built; run again")


def _is_older(path: Path, moment_ns: int) -> bool:
    return path.exists() and path.stat().st_ctime_ns <= moment_ns


def _commit(entry: Path, inputs: Inputs) -> None:
    files = (path for path in entry.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    outputs = {str(path.relative_to(entry)): _checksum(str(path)) for path in files}
    draft = entry / f"{RECORD}.draft"
    draft.write_text(json.dumps({"outputs": outputs, "inputs": vars(inputs)}))
    draft.replace(entry / RECORD)


def _checksum(path: str) -> str:
    """Every hit reads its outputs again, since a crash can damage a file and leave its size and times."""
    data = read_bytes(path)
    return f"{len(data)}:{zlib.crc32(data):08x}"


def _prune(root: Path) -> None:
    """At most once a day, remove the entries that nothing has used for a long time."""
    stamp = root / "last-pruned"
    now = time.time()
    if now - _last_use(stamp) < DAY_SECONDS:
        return
    with suppress(OSError):
        stamp.touch()
        for record in root.glob(f"*/*/*/{RECORD}"):
            if now - _last_use(record.parent) > KEEP_UNUSED_DAYS * DAY_SECONDS:
                shutil.rmtree(record.parent, ignore_errors=True)
