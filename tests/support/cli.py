"""Running devval as a user does, and writing small cases for it."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]


@dataclass
class Result:
    code: int
    output: str
    output_dir: Path

    @cached_property
    def report(self):
        return json.loads((self.output_dir / "report.json").read_text())

    @property
    def runs(self):
        return self.report["runs"]

    @property
    def run(self):
        (only,) = self.runs
        return only

    def __repr__(self):
        return f"exit {self.code}:\n{self.output}"


def environment(extra=None):
    """This process's, without whatever would choose a backend or look like a launcher."""
    kept = {name: value for name, value in os.environ.items() if name != "ASCEND_HOME_PATH"}
    merged = kept | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | (extra or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


def command(*words, cwd=None, env=None, timeout=500, stdin=None):
    """Run any command, by default in a new empty folder. In `env`, None removes a variable."""
    words = list(map(str, words))
    cwd = Path(cwd or tempfile.mkdtemp(prefix="run-", dir=os.environ.get("DEVVAL_TEST_SCRATCH")))
    done = subprocess.run(
        words,
        cwd=cwd,
        env=environment(env),
        input=stdin or "",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=timeout,
    )
    folder = (
        words[words.index("--output-dir") + 1] if "--output-dir" in words else "device_validation_artifacts"
    )
    return Result(done.returncode, done.stdout, cwd / folder)


def devval(*arguments, **keywords):
    return command(BIN / "devval", *arguments, **keywords)


def write_case(folder, files=None, *, entry=None, **keys):
    """A program case whose output is its input; `files`, `entry` and `keys` replace parts of it."""
    folder = Path(folder)
    needs = dict.fromkeys(("compile", "functional", "precision"), "required") | {"performance": "optional"}
    matrix = {
        "backend": "ascendc_real_device",
        "soc": "ascend910_9362",
        "dtypes": ["int32"],
        "shapes": [[64]],
    }
    case = {
        "schema_version": 1,
        "case_id": folder.name,
        "inputs": [{"dtype": "T", "shape": ["..."]}],
        "outputs": [{"dtype": "T", "shape": ["..."]}],
        "verification": {"atol": 0, "rtol": 0},
        "support_matrix": [matrix | needs | (entry or {})],
        "variants": {"main": {"program": "program.py"}},
    } | keys
    collective = "pes" in case["support_matrix"][0]
    defaults = {
        "case.json": json.dumps(case, indent=2),
        "gen_input.py": """
            import numpy as np

            def generate_inputs(shape, pe, dtype):
                return [(np.arange(np.prod(shape)).reshape(shape) + 100 * pe).astype(dtype)]
            """,
        "reference.py": f"""
            def compute_reference(x, pe):
                return {"x[pe]" if collective else "x"}
            """,
        "program.py": """
            def build(pe):
                return lambda: pe.copy(pe.outputs[0], pe.inputs[0])
            """,
    }
    for name, text in (defaults | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder
