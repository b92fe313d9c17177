"""Runs lines of AscendC on the simulator, each in a process of its own, on NumPy arrays.

A test module declares its snippets while it is imported, so that they all build as one program.
"""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import ml_dtypes
import numpy as np

from devval.contracts.findings import Finding
from devval.contracts.kernels import BuildRequest, CompilerSwitches
from devval.launcher.planning.catalog import load_profile
from devval.simulator.build import build_program
from devval.simulator.settings import Settings
from devval.system.cache import cached

A3 = "ascend910_9362"
ASCEND950 = "ascend950"
SLICE_BYTES = 32 * 1024
DTYPES = {
    **{f"{name}{bits}_t": np.dtype(f"{name}{bits}") for name in ("int", "uint") for bits in (8, 16, 32, 64)},
    "half": np.dtype("float16"),
    "bfloat16_t": np.dtype(ml_dtypes.bfloat16),
    "float": np.dtype("float32"),
    "double": np.dtype("float64"),
}
# An array for int4b_t holds two values in each byte.
_ARRAY_DTYPES = DTYPES | {"int4b_t": np.dtype("uint8")}


def profile(name=A3):
    """A built-in profile; or `name` itself, if it is a profile already."""
    return load_profile(name)[0] if isinstance(name, str) else name


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    findings: list[Finding]


def run_program(command, *, chip=A3, checked=True, stdin=b"", **switches):
    """Run a program built for the simulator as the only PE. `switches` are those of `CompilerSwitches`."""
    with tempfile.TemporaryFile() as events:
        settings = Settings(
            job="",
            pe=0,
            n_pes=1,
            profile=profile(chip),
            checked=checked,
            events_fd=events.fileno(),
            switches=CompilerSwitches(**switches),
        )
        environment = os.environ | settings.environment()
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            env=environment,
            pass_fds=[events.fileno()],
            timeout=120,
        )
        events.seek(0)
        found = {
            event["id"]: event["finding"] for event in map(json.loads, events) if event["event"] == "finding"
        }
    findings = [Finding(**finding) for finding in found.values()]
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode(), findings)


def assert_same_bits(actual, expected):
    """Equal bit for bit, except that any NaN stands for any other."""
    expected = np.asarray(expected).astype(actual.dtype).ravel()
    actual = actual[: expected.size]
    unsigned = f"uint{8 * actual.itemsize}"
    with np.errstate(invalid="ignore"):
        differs = (actual.view(unsigned) != expected.view(unsigned)) & (
            (actual == actual) | (expected == expected)
        )
    where = np.flatnonzero(differs)[:5]
    assert not where.size, f"{differs.sum()} differ; at {where}: {actual[where]} instead of {expected[where]}"


class Snippets:
    def __init__(self, define=(), chip=A3, driver="snippet_driver.h"):
        self._define = define
        self._chip = chip
        self._lines = [f'#include "{driver}"']

    def add(self, code, x="float", out=None, y=None):
        """`code` sees the tensors `x`, `y`, `out` and `scratch`, the count `n`, and more: see `Operands`."""
        snippet = Snippet(self, len(self._lines) - 1, code, x, y or x, out or x)
        in_ub = "false" if "out_gm" in code else "true"
        self._lines.append(
            f"struct Snippet{snippet.number} : Operands<{x}, {snippet.y}, {snippet.out}> {{ "
            f"using Operands::Operands; bool run() {{ {' '.join(code.split())}; return {in_ub}; }} }};"
        )
        return snippet

    @cached_property
    def program(self):
        entries = ", ".join(
            f"[](Memory& memory, uint32_t n) {{ return Snippet{number}(memory, n).run(); }}"
            for number in range(len(self._lines) - 1)
        )
        main = (
            f"int main(int, char** argv) {{ const Snippet all[] = {{{entries}}}; return drive(all, argv); }}"
        )
        text = "\n".join([*self._lines, main, ""])

        def write(folder):
            (folder / "snippets.cpp").write_text(text)

        source = cached("test-snippets", [text], write) / "snippets.cpp"
        # Unoptimised, hundreds of snippets build several times faster.
        return build_program(
            BuildRequest(sources=(source,), include=(Path(__file__).parent,), define=self._define),
            profile(self._chip),
            debug=True,
        )


@dataclass
class Snippet:
    owner: Snippets
    number: int
    code: str
    x: str
    y: str
    out: str

    def __str__(self):
        return f"{' '.join(self.code.split())[:70]}-{self.x}-{self.out}"

    @property
    def line(self):
        return self.number + 2

    def __call__(self, *arrays, **options):
        """The result, which must come with no finding."""
        result, outcome = self.attempt(*arrays, **options)
        assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr
        return result

    def attempt(self, x=(), y=(), out=(), *, n=None, blocks=1, shared=False, **options):
        """The result and the outcome. Each array is split evenly between the blocks, and `n` is a share."""
        data = np.zeros((3 * blocks + 1, SLICE_BYTES), np.uint8)
        for index, (array, name) in enumerate(zip((x, y, out), (self.x, self.y, self.out), strict=True)):
            shares = (
                np.ascontiguousarray(array, _ARRAY_DTYPES[name])
                .reshape(blocks, np.size(array) // blocks)
                .view(np.uint8)
            )
            data[index * blocks : (index + 1) * blocks, : shares.shape[1]] = shares
        count = np.size(x) // blocks if n is None else n
        with tempfile.NamedTemporaryFile() as file:
            command = [self.owner.program, str(self.number), str(blocks), str(count), file.name]
            outcome = run_program(command, stdin=data.tobytes(), **options)
            results = np.frombuffer(file.read(), _ARRAY_DTYPES[self.out])
        assert results.size, outcome.stderr
        slices = results.reshape(3 * blocks + 1, -1)[2 * blocks :]
        if shared:
            return slices[-1], outcome
        return (slices[0] if blocks == 1 else slices[:-1, :count].ravel()), outcome
