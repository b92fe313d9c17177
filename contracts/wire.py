"""The messages between ranks and rank 0. Each is one JSON frame; a `FileChunk` has a raw frame after it."""

from enum import IntEnum
from typing import Annotated, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter

from devval.contracts.errors import ExitCode
from devval.contracts.findings import Finding, InferredFlags
from devval.contracts.limits import MAX_PES
from devval.contracts.plan import Assignment
from devval.contracts.tasks import Profiled
from devval.contracts.verdicts import FailedCheck, TensorVerdict

MAX_MESSAGE_BYTES = 4 << 20
CHUNK_BYTES = 256 << 10
MAX_FILE_BYTES = 64 << 30


class Activity(IntEnum):
    """What a PE is doing, in the order in which a run goes through them."""

    STARTING = 0
    GENERATING_INPUTS = 1
    OPENING_THE_DEVICE = 2
    ALLOCATING = 3
    RUNNING_BUILD = 4
    WAITING_FOR_ALL_PES_TO_START = 5
    COMPUTING_THE_REFERENCE = 6
    WRITING_INPUTS = 7
    ENQUEUING_THE_STEP = 8
    WAITING_FOR_THE_DEVICE = 9
    COMPARING = 10
    EXPORTING_THE_PROFILE = 11
    TEARING_DOWN = 12
    RUNNING_THE_PROGRAM = 13


class GatherAddress(BaseModel):
    """Where rank 0 listens. A TCP `endpoint` needs the job's `secret`, from which CURVE's keys derive."""

    endpoint: str
    secret: str = ""


class FromPe(BaseModel):
    """A message about one PE in the run numbered `serial`."""

    serial: NonNegativeInt
    pe: NonNegativeInt


class Origin(TypedDict):
    """The fields of `FromPe`, as keyword arguments."""

    serial: int
    pe: int


def origin_of(assignment: Assignment) -> Origin:
    return Origin(serial=assignment.serial, pe=assignment.pe)


class Check(FromPe):
    kind: Literal["check"] = "check"
    loop: NonNegativeInt
    outputs: list[TensorVerdict]
    failure: FailedCheck | None = None


class Note(FromPe):
    """Keys for the run's report: those of `Notes`, or a user's own. Rank 0 checks their types."""

    kind: Literal["note"] = "note"
    keys: dict[str, object]


class Building(FromPe):
    kind: Literal["building"] = "building"
    active: bool


class Found(FromPe):
    """Findings with the same `id` are repeats of one fault."""

    kind: Literal["finding"] = "finding"
    id: str
    finding: Finding


class FlagsInferred(FromPe):
    """Replaces an earlier message about the same buffer and line."""

    kind: Literal["flags"] = "flags"
    flags: InferredFlags


class LimitReached(FromPe):
    """A limit of the checker may have changed a verdict."""

    kind: Literal["limit"] = "limit"
    text: str


class Measured(FromPe):
    """Further wall-clock samples, or how profiling ended."""

    kind: Literal["measured"] = "measured"
    wall_ms: list[float] = []
    profiled: Profiled | None = None


class FileChunk(FromPe):
    """`name` is relative to the run's folder."""

    kind: Literal["chunk"] = "chunk"
    name: str = Field(min_length=1, max_length=1024)
    offset: int = Field(ge=0, le=MAX_FILE_BYTES)


class Flushed(FromPe):
    """The worker's last message of a run. `skipped` is why nothing was compared, where that is so."""

    kind: Literal["flushed"] = "flushed"
    skipped: str | None = None


class Failed(FromPe):
    """`secondary` marks an error that another PE's failure could have caused."""

    kind: Literal["failed"] = "failed"
    message: str
    error_code: str
    stage: str = "execution"
    exit_code: Literal[2, 3, 4, 5] = ExitCode.FAILED.value
    secondary: bool = False


class Idle(FromPe):
    """The worker has torn its run down. If `reusable`, the run left nothing behind in the process."""

    kind: Literal["idle"] = "idle"
    reusable: bool


class Nondeterministic(FromPe):
    kind: Literal["nondeterministic"] = "nondeterministic"


class PeerGone(FromPe):
    """The simulator is about to fail the other PEs' calls because `culprit` has died or left."""

    kind: Literal["gone"] = "gone"
    culprit: NonNegativeInt


class Joining(FromPe):
    """A program has begun to wait for all other PEs in `call`, such as SHMEM's init. They meet at `place`."""

    kind: Literal["joining"] = "joining"
    call: str
    place: str
    as_pe: NonNegativeInt
    n_pes: int = Field(ge=1, le=MAX_PES)


class SessionBegun(FromPe):
    """Under `devval check`, a process has started ACL on the chip `soc`, after `kernels_run` kernels.

    `test` is its `PYTEST_CURRENT_TEST`.
    """

    kind: Literal["session"] = "session"
    soc: str
    checked: bool
    test: str
    kernels_run: int


class Traced(FromPe):
    """A process has completed a trace. The traces of PEs that shared memory have the same `world`.

    With `is_cut`, it ends early because it reached its limit. `error` says why it could not be written.
    """

    kind: Literal["traced"] = "traced"
    file: str
    world: str
    is_cut: bool
    error: str


class SimulatorUse(FromPe):
    """Totals over all processes of one PE, sent as its run ends. If all went well, the last two are 0."""

    kind: Literal["simulator_use"] = "simulator_use"
    reached: bool
    kernels_run: int
    open_sessions: int
    undelivered_events: int


class DeviceStatus(FromPe):
    """The simulator's answer to a `Probe`."""

    kind: Literal["status"] = "status"
    waiting: bool
    text: str = ""
    awaits: list[int] = []


class HostStatus(FromPe):
    """The supervisor's answer to a `Probe`. `loop` is -1 before the first."""

    kind: Literal["host_status"] = "host_status"
    loop: int
    activity: Activity
    stopped: bool


class Started(FromPe):
    """Sent for the worker, and again for the program if the worker runs one as its child."""

    kind: Literal["started"] = "started"
    pid: int
    host: str


class Output(FromPe):
    kind: Literal["output"] = "output"
    text: str


class Exited(FromPe):
    """`code` is negative for a signal. All that the worker wrote to its supervisor comes before this."""

    kind: Literal["exited"] = "exited"
    code: int
    loop: int
    activity: Activity


class Joined(BaseModel):
    """A supervisor's first message. Ranks with one `host_id` share sockets and files."""

    kind: Literal["joined"] = "joined"
    pe: NonNegativeInt
    host_id: str
    device: int | None = None
    arguments: str = ""


class Loss(IntEnum):
    """How a rank was lost. mpirun inflicts the first two on every rank when it ends a job."""

    SIGNALLED = 0
    KILLED = 1
    OWN_FAULT = 2


class Leaving(BaseModel):
    """A rank cannot go on, though rank 0 has not told it to stop. `reason` follows the PE's name."""

    kind: Literal["leaving"] = "leaving"
    pe: NonNegativeInt
    reason: str
    loss: Loss


class Present(BaseModel):
    """A supervisor's answer to a `RollCall`. If its rank cannot go on, `Leaving` comes before this."""

    kind: Literal["present"] = "present"
    pe: NonNegativeInt


class ToWorker(BaseModel):
    """A command for one PE of a pool: the set of workers that serves one run after another."""

    pool: int
    pe: int


class Start(ToWorker):
    """With `ship_files`, the PE is on another host: its files are sent to rank 0."""

    kind: Literal["start"] = "start"
    assignment: Assignment
    ship_files: bool = False


class Retire(ToWorker):
    kind: Literal["retire"] = "retire"


class Probe(ToWorker):
    """Asks what the worker is doing. With `quiet`, the worker itself is sent no signal."""

    kind: Literal["probe"] = "probe"
    quiet: bool = False


class SendSignal(ToWorker):
    kind: Literal["signal"] = "signal"
    number: int


class Ping(BaseModel):
    kind: Literal["ping"] = "ping"


class RollCall(BaseModel):
    kind: Literal["roll_call"] = "roll_call"


class Finish(BaseModel):
    """The report is written: exit with its code."""

    kind: Literal["finish"] = "finish"
    exit_code: int
    reason: str = ""


Upward = (
    Check
    | Note
    | Building
    | Found
    | FlagsInferred
    | LimitReached
    | Measured
    | FileChunk
    | Flushed
    | Failed
    | Idle
    | Nondeterministic
    | PeerGone
    | Joining
    | SessionBegun
    | Traced
    | SimulatorUse
    | DeviceStatus
    | HostStatus
    | Started
    | Output
    | Exited
    | Joined
    | Leaving
    | Present
)
Command = Start | Retire | Probe | SendSignal
Downward = Command | Ping | RollCall | Finish

# Each is built on first use, since most processes need at most one.
_BY_KIND, _DEFERRED = Field(discriminator="kind"), ConfigDict(defer_build=True)
UPWARD: TypeAdapter[Upward] = TypeAdapter(Annotated[Upward, _BY_KIND], config=_DEFERRED)
DOWNWARD: TypeAdapter[Downward] = TypeAdapter(Annotated[Downward, _BY_KIND], config=_DEFERRED)
