"""Start a case or a torch project from a template: a small one that passes at once."""

import argparse
import json
import re
import shlex
import shutil
from pathlib import Path

from devval.contracts.errors import ExitCode, UsageError
from devval.report.text.screen import Screen

TEMPLATES = Path(__file__).parents[1] / "templates"
TORCH_STEPS = (
    'source "$(devval sdk)/set_env.sh"',
    "cmake -B build && cmake --build build",
    "devval check -- torchrun --nproc-per-node 2 test_ring.py",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="NAME", help="the folder to make; its name is the case's"
    )
    parser.add_argument(
        "-t",
        "--template",
        choices=["collective", "matmul", "operator", "fusion", "torch"],
        default="collective",
        help="a SHMEM kernel on several PEs (the default), a kernel for cube cores, an operator with tiling, "
        "an Autofuse graph, or a CMake project with a torch_npu test",
    )


def main(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    name = folder.resolve().name
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"{name!r} cannot name a case: use letters, digits, '_', '-' and '.'")
    files = _files(args.template, name)
    try:
        _write(folder, files)
    except OSError as error:
        raise UsageError(f"{folder}: cannot be made: {error.strerror}") from error
    # A bare name might be a built-in case's too.
    path = str(folder) if folder.is_absolute() or folder.parts[:1] in ((), ("..",)) else f"./{folder}"
    is_case = "case.json" in files
    steps = [f"devval run {shlex.quote(path)}"] if is_case else [f"cd {shlex.quote(path)}", *TORCH_STEPS]
    Screen().write(
        [
            [
                (f"Made the {args.template} {'case' if is_case else 'project'} {name}: ", "bold"),
                (", ".join(files), ""),
            ],
            *(
                [("Run it with: " if index == 0 else "  then: ", ""), (step, "bold")]
                for index, step in enumerate(steps)
            ),
        ]
    )
    return ExitCode.OK


def _files(template: str, name: str) -> dict[str, str]:
    from devval.contracts.schemas import schema_text

    source = TEMPLATES / template
    paths = sorted(path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {str(path.relative_to(source)): path.read_text(encoding="utf-8") for path in paths}
    if "case.json" not in files:
        return files
    case_id = json.dumps(name, ensure_ascii=False)
    files["case.json"] = files["case.json"].replace(f'"case_id": "{template}"', f'"case_id": {case_id}')
    return files | {"case.schema.json": schema_text("case")}


def _write(folder: Path, files: dict[str, str]) -> None:
    """All of the files or none, and never over one that exists."""
    existed = folder.exists()
    if existed and not folder.is_dir():
        raise UsageError(f"{folder} exists and is not a folder; choose another name")
    tops = dict.fromkeys(folder / Path(name).parts[0] for name in files)
    if taken := [top.name for top in tops if top.exists() or top.is_symlink()]:
        raise UsageError(f"{folder} already has {', '.join(taken)}; choose another name")
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError:
        for made in tops if existed else [folder]:
            if made.is_dir():
                shutil.rmtree(made, ignore_errors=True)
            elif made.exists():
                made.unlink()
        raise
