"""Building the model's program on first use, and running it on traces. `main.cpp` describes the program."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from devval.contracts.cost_model import CostModel
from devval.contracts.errors import DevvalError
from devval.contracts.profile import Profile
from devval.profiles.architectures import ARCHITECTURES
from devval.simulator.compiling import STANDARD, sanitizers, strictness
from devval.system import children
from devval.system.cache import KeyPart, cached
from devval.system.cache_inputs import read_depfile
from devval.toolchain.gxx import Gxx

_FOLDER = Path(__file__).resolve().parent
_HOME = _FOLDER.parent
# A fused multiply-add rounds differently, and the figures must be the same on every machine.
_FLAGS = (STANDARD, "-O2", "-fno-exceptions", "-ffp-contract=off", f"-I{_HOME}/runtime", f"-I{_HOME}/include")


class Trace(NamedTuple):
    """`pe` is the number by which the figures name the PE that wrote the file."""

    pe: int
    path: Path


# What the program prints; `figures.h` explains it. Times are in microseconds, summed over the launches.
class LaneFigures(TypedDict):
    name: str
    busy: float
    busiest: float
    bytes: int


class SpanFigures(TypedDict):
    id: int
    count: int
    total: float


class KernelFigures(TypedDict):
    pe: int
    name: str
    loop: int
    launches: int
    blocks: int
    ub_bytes: int
    duration: float
    launch: float
    peer_wait: float
    lanes: list[LaneFigures]
    spans: list[SpanFigures]


class LoopFigures(TypedDict):
    pe: int
    loop: int
    duration: float


class UntimedFigures(TypedDict):
    name: str
    count: int


class Figures(TypedDict):
    kernels: list[KernelFigures]
    loops: list[LoopFigures]
    untimed: list[UntimedFigures]
    unfinished: int
    bars_left_out: int


def model_program() -> Path:
    compiler = Gxx.find(_HOME)
    flags = [*_FLAGS, *strictness(), *sanitizers()]
    sources = sorted(_FOLDER.glob("*.cpp"))

    def build(entry: Path) -> list[Path]:
        unit = entry / "unit.cpp"
        unit.write_bytes(b"".join(b'#include "%s"\n' % os.fsencode(source) for source in sources))
        compiler.run([*flags, "-MD", "-MF", entry / "unit.d", unit, "-o", entry / "model"])
        return read_depfile(entry / "unit.d")

    key: list[KeyPart] = [*compiler.identity(), *flags, *sources]
    return cached("timing-model", key, build, home=_HOME) / "model"


def time_traces(profile: Profile, traces: Sequence[Trace], timeline: Path | None = None) -> Figures:
    """The traces of PEs that shared memory must follow each other."""
    words = [word for trace in traces for word in (str(trace.pe), trace.path)]
    done = children.run([model_program(), timeline or "", *_parameters(profile), "--", *words])
    if done.status != 0:
        cause = done.errors.strip() or f"it ended with status {done.status}"
        raise DevvalError(f"the timing model failed: {cause}", error_code="estimate")
    figures: Figures = json.loads(done.stdout.decode(errors="replace"))
    return figures


def model_digest(profile: Profile) -> str:
    """Changes with the model's code and with its figures."""
    digest = hashlib.sha256(" ".join(_parameters(profile)).encode())
    for source in sorted([*_FOLDER.glob("*.cpp"), *_FOLDER.glob("*.h")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


def _parameters(profile: Profile) -> list[str]:
    chip = profile.chip
    architecture = ARCHITECTURES.get(chip.arch)
    values = {name: getattr(profile.cost_model, name) for name in CostModel.model_fields} | {
        "vector_cores": chip.vector_cores,
        "cube_cores": chip.cube_cores,
        "l2_bytes": chip.l2_bytes,
        "scalar_line_bytes": max(chip.cache_line_bytes, 1),
        "counter_ticks_per_us": architecture.counter_ticks_per_us if architecture else 1,
    }
    return [f"{name}={float(value)!r}" for name, value in values.items()]
