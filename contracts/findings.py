"""What the checker found."""

from typing import Annotated, Literal

from pydantic import BaseModel, PositiveInt, StringConstraints

from devval.contracts.omissible import Omissible

FindingKind = Literal[
    "data_race",
    "stale_signal",
    "missed_signal",
    "signal_overflow",
    "deadlock",
    "collective_mismatch",
    "out_of_bounds",
    "misaligned",
    "uninitialized_read",
    "use_after_free",
    "shared_cache_line",
    "pipe_sync",
    "capture_violation",
    "hardware_limit",
    "assertion",
    "mode_left_on",
]


# For each file, the text of some of its lines, by their numbers.
Excerpts = dict[str, dict[str, str]]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Frame(BaseModel):
    """A line of a call stack. Inlined calls have frames of their own."""

    file: str
    line: int
    function: str = ""


class RecentCall(BaseModel):
    """A signal, a wait or a transfer. `peer` is the PE whose memory it reached, or whose signal it took.

    It is null for a loop over several PEs.
    """

    action: str
    file: str | None = None
    line: int | None = None
    peer: int | None = None


class Site(BaseModel):
    """One side of a finding. `core` is null for the host or a stream; `action` says what happened there.

    `core` counts the launch's vector cores, or with `core_kind` its cube cores. `graph` is set where a PE has
    several graphs. `stack` begins at `file` and `line`, and goes on with the callers. `recent_calls` are the
    core's last ones in that launch, oldest first. In a deadlock, it `awaits` these PEs.
    """

    pe: int
    core: int | None = None
    core_kind: Omissible[Literal["cube"]] = None
    loop: int | None = None
    buffer: str | None = None
    offset: int | None = None
    length: int | None = None
    file: str | None = None
    line: int | None = None
    action: str = ""
    graph: Omissible[str] = None
    stack: list[Frame] = []
    recent_calls: list[RecentCall] = []
    awaits: list[int] = []

    @property
    def core_word(self) -> str:
        return f"{self.core_kind} core" if self.core_kind else "core"

    @property
    def frames(self) -> list[Frame]:
        """The stack, or else as much of it as `file` and `line` tell."""
        return self.stack or ([Frame(file=self.file, line=self.line or 0)] if self.file else [])


class SuppressionRule(BaseModel):
    """A table of `--suppressions`. `source` says which, and `matches` counts the findings that it matched."""

    kind: str
    file: _Text
    reason: _Text
    line: PositiveInt | None = None
    function: _Text | None = None
    source: str = ""
    matches: int = 0


class Suppression(BaseModel):
    """Why a finding does not count. `source` names the rule, or the line with the comment."""

    reason: str
    source: str
    is_comment: bool


class Finding(BaseModel):
    """A fault, with its repeats folded into `count`. `culprit` is the PE at fault, where one is.

    `message` stands by itself. Beside the sites, the short `title` and the `notes` say the same. `unordered`
    has the indices of the two sites of a race. `excerpts` are from the sources as they were in the run.
    """

    kind: FindingKind
    severity: Literal["error", "warning"]
    message: str
    sites: list[Site] = []
    hint: str = ""
    count: int = 1
    culprit: int | None = None
    title: str = ""
    notes: list[str] = []
    unordered: list[int] = []
    suppressed: Omissible[Suppression] = None
    excerpts: Omissible[Excerpts] = None


class ByteRange(BaseModel):
    offset: int
    length: int


class InferredFlags(BaseModel):
    """Bytes of a buffer on `pe` that the checker took for flags, because `file` polls them at `line`.

    Reads of such bytes are not reported as races. Words that a SHMEM wait or test names are not listed.
    """

    pe: int
    buffer: str
    file: str | None = None
    line: int | None = None
    ranges: list[ByteRange]
