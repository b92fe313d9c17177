"""Keeping the paths that a case names inside its folder."""

from pathlib import Path

from devval.contracts.errors import CaseError


def inside(folder: Path, relative: str, what: str = "path") -> Path:
    """`folder / relative`, resolved; refused if it leaves `folder`, by `..` or by a symlink."""
    try:
        path = (folder / relative.replace("\\", "/")).resolve()
    except (OSError, ValueError, RuntimeError) as error:
        message = f"{what} {relative!r} is not a usable path: {error}"
        raise CaseError(message, error_code="invalid_artifact_path") from error
    if not path.is_relative_to(folder.resolve()):
        message = f"{what} {relative!r} leaves {folder}; keep it inside that folder"
        raise CaseError(message, error_code="invalid_artifact_path")
    return path
