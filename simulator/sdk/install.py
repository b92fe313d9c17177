"""Writing an SDK's folder, and keeping it equal to what this devval would write.

Build folders and programs record the SDK's path. So unlike a cache entry, the folder keeps its path when
devval is upgraded, and its files are replaced in place.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from devval.contracts.errors import CapabilityError, UsageError
from devval.profiles.ascend import ascend_profiles
from devval.simulator.runtime_build import HOME, headers_digest
from devval.simulator.sdk.layout import Entry, Executable, Link, entries
from devval.simulator.sdk.manifest import MANIFEST, Sdk, installation_digest
from devval.system.cache import cache_root, locked


def install_sdk(profile: str, folder: Path | None = None) -> Sdk:
    """The SDK for a built-in profile's chip. By default it lies in the build cache."""
    known = ascend_profiles().get(profile)
    if known is None:
        raise UsageError(f"{profile} is not an Ascend chip that the simulator has; see `devval list`")
    sdk = Sdk(
        folder=folder or _usual_folder(profile),
        profile=profile,
        arch=known["hardware"]["arch"],
        headers=headers_digest(),
        installation=installation_digest(),
    )
    if separator := next((each for each in ":;" if each in str(sdk.folder)), None):
        raise CapabilityError(
            f"the SDK cannot lie in {sdk.folder}, since search paths are split at {separator!r}; "
            "set DEVVAL_CACHE_DIR to a folder without one"
        )
    # The manifest comes last, so that an update that was interrupted is made again.
    wanted = entries(sdk, known["soc_version"]) | {MANIFEST: sdk.manifest().encode()}
    if not all(_is_in_place(sdk.folder / name, entry) for name, entry in wanted.items()):
        with locked(sdk.folder):
            try:
                _update(sdk.folder, wanted)
            except OSError as error:
                raise CapabilityError(f"cannot write the SDK in {sdk.folder}: {error}") from error
    return sdk


def _usual_folder(profile: str) -> Path:
    """Each installation of devval has its own, since the SDK's compiler runs that installation."""
    owner = hashlib.sha256(os.fsencode(f"{sys.prefix}\0{HOME}")).hexdigest()[:8]
    return cache_root().resolve() / "sdk" / f"{profile}-{owner}"


def _is_in_place(path: Path, entry: Entry) -> bool:
    try:
        if isinstance(entry, Link):
            return str(path.readlink()) == entry.target
        if isinstance(entry, Executable):
            return path.read_bytes() == entry.content and os.access(path, os.X_OK)
        return path.read_bytes() == entry
    except OSError:
        return False


def _update(folder: Path, wanted: Mapping[str, Entry]) -> None:
    """Unchanged files keep their times, and each other one is replaced in one step, so builds can go on."""
    for parent, subfolders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*subfolders, *names)):
            if str(path.relative_to(folder)) not in wanted and (path.is_symlink() or path.is_file()):
                path.unlink()
    for name, entry in wanted.items():
        if not _is_in_place(folder / name, entry):
            _write(folder / name, entry)


def _write(path: Path, entry: Entry) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    if isinstance(entry, Link):
        draft.symlink_to(entry.target)
    else:
        draft.write_bytes(entry.content if isinstance(entry, Executable) else entry)
        draft.chmod(0o755 if isinstance(entry, Executable) else 0o644)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    draft.replace(path)
