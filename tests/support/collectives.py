"""The built-in collective cases, and copies of them that run other sizes."""

import json
import shutil
from pathlib import Path
from typing import Any

from devval.cases import kit
from support.cli import devval

BUILT_IN = kit.HEADERS.resolve().parent
MOE = "moe_dispatch_combine"
COLLECTIVES = (
    "aclgraph_allgather",
    "allreduce",
    "reduce_scatter",
    "alltoall",
    "broadcast",
    "ring_put_signal",
    MOE,
)
MATMULS = ("matmul_allreduce", "allgather_matmul")


def config(name: str, elements: int, dtype: str = "int32", **attrs: object) -> dict[str, Any]:
    """A point of about `elements` elements for the case `name`."""
    shape = [5, elements // 5 + 1] if name == MOE else [elements]
    return {"shape": shape, "dtype": dtype, "attrs": attrs}


def matmul_config(
    shape: tuple[int, ...] = (145, 18, 21), dtype: str = "float16", **attrs: object
) -> dict[str, Any]:
    """With tiles of 16, the default shape has three tails, and a block uses each of its buffers again."""
    return {"shape": shape, "dtype": dtype, "attrs": attrs}


def dtypes_of(name: str) -> list[str]:
    return json.loads((BUILT_IN / name / "case.json").read_text())["support_matrix"][0]["dtypes"]


def copy_case(name: str, parent: Path, configs: dict[str, dict[str, Any]]) -> Path:
    """A copy that declares only `configs`. Its sources are links, so it shares the original's build."""
    folder = parent / name
    shutil.copytree(BUILT_IN / name, folder, ignore=shutil.ignore_patterns("*.cpp", "__pycache__"))
    for source in (BUILT_IN / name).glob("*.cpp"):
        (folder / source.name).symlink_to(source)
    case = json.loads((folder / "case.json").read_text())
    entry = case["support_matrix"][0] | {"shapes": [], "shapes_by_dtype": {}}
    (folder / "case.json").write_text(json.dumps(case | {"configs": configs, "support_matrix": [entry]}))
    return folder


def run_clean(case: Path | str, *flags: object, cwd: Path, at_least: int = 1) -> None:
    result = devval("run", case, "--variant", "all", *flags, cwd=cwd)
    assert result.code == 0, result.output
    assert len(result.runs) >= at_least
    for run in result.runs:
        assert run["stage_status"] == "passed"
        assert run["findings"] == []
        assert run["checks"]["received"] >= run["pes"] * run["loops"] > 0
