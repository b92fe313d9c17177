"""Reading users' JSON files into models."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from devval.contracts.errors import CaseError, did_you_mean

MAX_FILE_BYTES = 4 << 20

Model = TypeVar("Model", bound=BaseModel)


class FileModel(BaseModel):
    """Part of a file that people write: types are strict, and unknown keys are kept for a warning."""

    model_config = ConfigDict(strict=True, extra="allow", frozen=True, allow_inf_nan=False)


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or UTF-32 with or without a BOM, or GBK."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8" or data.startswith(codecs.BOM_UTF8):
            raise
        return data.decode("gb18030")


def read_json(path: Path, max_bytes: int = MAX_FILE_BYTES) -> Any:
    try:
        if path.exists() and not path.is_file():
            raise CaseError(f"{path}: is not a regular file")
        if (size := path.stat().st_size) > max_bytes:
            raise CaseError(f"{path}: {size:,} bytes is over the limit of {max_bytes:,}")
        text = decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        return json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except OSError as error:
        raise CaseError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CaseError(f"{path}: byte {error.start} is not text; save the file as UTF-8") from error
    except json.JSONDecodeError as error:
        raise CaseError(_explain_syntax(path, error)) from error
    except RecursionError as error:
        raise CaseError(f"{path}: is nested too deeply") from error
    except ValueError as error:
        raise CaseError(f"{path}: {error}") from error


def read_model(path: Path, model: type[Model], max_bytes: int = MAX_FILE_BYTES) -> Model:
    """Read `path` as `model`; an error names the file and each field at fault."""
    data = read_json(path, max_bytes)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise CaseError("\n".join(f"{path}: {line}" for line in _explain_fields(error))) from error


def unknown_keys(value: object) -> Iterator[str]:
    """One warning for each key under `value` that its model does not define."""
    for where, model in _models_under(value):
        for key in model.model_extra or {}:
            if not key.startswith(("$", "_")):
                hint = did_you_mean(key, type(model).model_fields)
                yield f"{join_key(where, key)}: unknown key, ignored{hint}"


def unknown_items(value: object) -> Iterator[tuple[str, str, object]]:
    """The place, name and value of each such key."""
    for where, model in _models_under(value):
        for key, item in (model.model_extra or {}).items():
            yield where, key, item


def _models_under(value: object, where: str = "") -> Iterator[tuple[str, BaseModel]]:
    if isinstance(value, BaseModel):
        yield where, value
        for name in type(value).model_fields:
            yield from _models_under(getattr(value, name), join_key(where, name))
    elif isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _models_under(item, join_key(where, part))


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} stands twice in one object; keep one")
        result[key] = value
    return result


def _explain_syntax(path: Path, error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    line, cause = error.lineno, f"{error.msg} (column {error.colno})"
    if not error.doc.strip():
        cause = "the file is empty"
    elif rest.startswith(("//", "/*", "#")):
        cause = 'JSON has no comments; remove this one, or make it a key that starts with "_"'
    elif "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        line, cause = before.count("\n") + 1, "JSON allows no trailing comma; remove it"
    elif rest.startswith(("'", "\u201c", "\u201d")):
        cause = 'JSON strings need straight double quotes (")'
    return f"{path}: line {line}: {cause}"


def _explain_fields(error: ValidationError) -> Iterator[str]:
    for problem in error.errors(include_url=False)[:20]:
        where = ""
        for part in problem["loc"]:
            where = join_key(where, part)
        value = problem["input"]
        if problem["type"] == "missing":
            near = did_you_mean(str(problem["loc"][-1]), value if isinstance(value, dict) else ())
            hint = near.replace("did you mean", "is it misspelt as")
            cause = f"is required; add it{hint}"
        elif problem["type"] == "value_error":
            cause = problem["msg"].removeprefix("Value error, ")
        elif problem["type"] == "model_type":
            cause = f"should be an object, not {json.dumps(value)[:60]}"
        else:
            choices = str(problem.get("ctx", {}).get("expected", "")).split("'")[1::2]
            hint = did_you_mean(value, choices) if isinstance(value, str) else ""
            cause = f"{problem['msg'].removeprefix('Input ')}, not {json.dumps(value)[:60]}{hint}"
        yield f"{where}: {cause}" if where else cause


def join_key(where: str, part: str | int) -> str:
    if isinstance(part, int):
        return f"{where}[{part}]"
    return f"{where}.{part}" if where else part
