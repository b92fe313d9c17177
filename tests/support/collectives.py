"""The built-in collective cases, and copies of them that run other sizes."""

import json
import shutil
from pathlib import Path
from typing import Any

from devval.cases import kit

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


def config(name: str, elements: int, dtype: str = "int32", **attrs: object) -> dict[str, Any]:
    """A point of about `elements` elements for the case `name`."""
    shape = [5, elements // 5 + 1] if name == MOE else [elements]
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
