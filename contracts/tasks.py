"""What profilers record, and what a PE measured."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from devval.contracts.errors import DevvalError

TASKS_FILE = "tasks.jsonl"
MAX_TASK_LINE_BYTES = 16 << 20

# The `timing_source` of the simulator's records: when the host ran each task, which says nothing of a chip.
SIMULATOR_CLOCK = "simulator_host_clock"
SIMULATED_KIND = "simulated_"  # Starts the `kind` of each of them, so that the file says so by itself.
EXPORT_FAILED = "profiler_export_failed"
EXPORT_UNAVAILABLE = "profiler_export_unavailable"

Role = Literal["kernel", "replay", "other"]
Finite = Annotated[float, Field(allow_inf_nan=False)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Signal:
    """A signal that a task waited for: who sent it and when, and when the wait saw it."""

    pe: int
    stream: int
    sent_ns: int
    seen_ns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One thing that a device did.

    `kind` is the profiler's own word for it, and `name` is empty where it gave none. The role `replay` marks
    the start of a graph's execution. `counters` holds pipe ratios (`vector`, `scalar`, `mte2`, ...) and
    `icache_miss_rate`, as fractions.
    """

    name: str
    kind: str = ""
    role: Role = "kernel"
    duration_us: Finite
    start_ns: int | None = None
    device: int | None = None
    stream: int | None = None
    task_id: int | None = None
    blocks: int | None = None
    loop: int | None = None
    counters: dict[str, Finite] = field(default_factory=dict)
    signals: tuple[Signal, ...] = ()


class Span(BaseModel):
    """One block's totals for one frame of `SHMEMI_PROF_START` and `SHMEMI_PROF_END`."""

    block: int
    frame: int
    count: int
    cycles: int
    mean_us: float


class Profiled(BaseModel):
    """How one PE's profiling ended; its files, the parsed tasks among them, travel beside this.

    `harness_barriers` of the recorded kernels are devval's own barriers, one before each timed execution.
    """

    timing_source: str
    error_code: str = ""
    message: str = ""
    harness_barriers: int = 0
    spans: list[Span] = []


class Measurement(BaseModel):
    """One PE's timed executions: launch plus synchronise on the host's clock, and its profile if any."""

    wall_ms: list[float] = []
    profiled: Profiled | None = None


def write_tasks(folder: Path, tasks: Iterable[Task]) -> None:
    """Save one task a line, in order of start, so that rank 0 can stream them."""
    draft = folder / f"{TASKS_FILE}.draft"
    with draft.open("wb") as file:
        for task in sorted(tasks, key=lambda task: task.start_ns or 0):
            file.write(_adapter().dump_json(task, exclude_defaults=True) + b"\n")
    draft.replace(folder / TASKS_FILE)


def read_tasks(folder: Path) -> Iterator[Task]:
    path = folder / TASKS_FILE
    validate = _adapter().validate_json
    try:
        with path.open("rb") as file:
            while line := file.readline(MAX_TASK_LINE_BYTES):
                yield validate(line)
    except OSError as error:
        raise DevvalError(f"{path}: {error.strerror}", error_code=EXPORT_FAILED, stage="profiler") from error
    except ValidationError as error:
        raise DevvalError(f"{path}: is damaged", error_code=EXPORT_FAILED, stage="profiler") from error


@cache
def _adapter() -> TypeAdapter[Task]:
    return TypeAdapter(Task)
