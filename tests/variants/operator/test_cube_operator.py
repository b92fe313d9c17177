"""An operator whose tiling key chooses between a cube kernel and a mixed one."""

import shutil
from pathlib import Path

from devval.cases import kit
from support.cli import devval, write_case
from support.operators import operator_variant

PROJECT = Path(__file__).parent / "mixed_project"
SCRIPTS = {
    "gen_input.py": """
        from devval.cases.kit import matmul

        def generate_inputs(shape, loop, dtype):
            m, n, _ = shape
            return [*matmul.operands(shape, 0, loop, dtype), matmul.operands((m, 1, n), 1, loop, dtype)[0]]
        """,
    "reference.py": """
        from devval.cases.kit import matmul

        def compute_reference(x, w, residual, attrs):
            return matmul.product(x, w) + residual * attrs["adds"]
        """,
}


def matrix(rows, columns):
    return {"dtype": "float16", "shape": [f"shape[{rows}]", f"shape[{columns}]"]}


def test_each_key_starts_the_cores_of_its_type(tmp_path):
    folder = shutil.copytree(PROJECT, tmp_path / "linear")
    for header in kit.HEADERS.glob("*.h"):
        shutil.copy(header, folder / "op_kernel")
    case = write_case(
        folder,
        SCRIPTS,
        entry={"shapes": [], "dtypes": ["float16"]},
        inputs=[matrix(0, 2), matrix(2, 1), matrix(0, 1)],
        outputs=[matrix(0, 1)],
        variants={"main": operator_variant("Linear")},
        configs={
            name: {"shape": [90, 32, 70], "attrs": {"adds": adds}}
            for name, adds in (("cube", False), ("mixed", True))
        },
    )

    result = devval("run", case, "--loops", 2)

    assert result.code == 0, result
    assert [
        (run["tiling"]["tiling_key"], run["block_dimension"], run["findings"]) for run in result.runs
    ] == [(1, 3, []), (2, 3, [])]
