"""The interface between the rank loop and a device. Addresses, streams, events and graphs are integers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from devval.contracts.errors import CapabilityError
from devval.contracts.findings import Finding
from devval.contracts.kernels import BuildRequest, KernelLibrary
from devval.contracts.plan import Assignment, Machine
from devval.contracts.tasks import Profiled

if TYPE_CHECKING:
    from numpy.typing import NDArray

Direction = Literal["to_device", "to_host", "on_device"]

Seat = Assignment

ALIGNMENT = 512


class Device(ABC):
    """One PE's device for one run. It owns all that it hands out until `close`, and raises `DeviceError`."""

    stream: int
    ffts: int = 0
    # Whether a kernel library may leave the process after a run. If not, the next run gets a new process.
    unloads_kernels: bool = True

    @abstractmethod
    def join(self, heap_bytes: int) -> None:
        """Meet the other PEs and set up a symmetric heap of at least `heap_bytes`. Collective."""

    @abstractmethod
    def allocate(self, nbytes: int) -> int:
        """Uninitialised device memory."""

    @abstractmethod
    def allocate_symmetric(self, nbytes: int) -> int:
        """Uninitialised memory of the symmetric heap, aligned to `ALIGNMENT`. Collective."""

    @abstractmethod
    def allocate_pinned(self, nbytes: int) -> int:
        """Host memory that `copy_async` may use."""

    @abstractmethod
    def upload(self, address: int, array: "NDArray[Any]") -> None:
        """Copy a contiguous array to the device; done on return, and unordered with any stream."""

    @abstractmethod
    def download(self, array: "NDArray[Any]", address: int) -> None:
        """Fill a contiguous array from the device; done on return, and unordered with any stream."""

    @abstractmethod
    def fill(self, address: int, byte: int, nbytes: int) -> None:
        """Set every byte; done on return, and unordered with any stream."""

    @abstractmethod
    def copy_async(self, target: int, source: int, nbytes: int, direction: Direction, stream: int) -> None:
        """Enqueue a copy; a host address must be pinned."""

    @abstractmethod
    def fill_async(self, address: int, byte: int, nbytes: int, stream: int) -> None:
        """Enqueue setting every byte."""

    @abstractmethod
    def create_stream(self) -> int:
        """A further stream."""

    @abstractmethod
    def create_event(self) -> int:
        """An event that can be recorded again and again, during capture too."""

    @abstractmethod
    def record(self, event: int, stream: int) -> None:
        """Mark the work enqueued on `stream` so far."""

    @abstractmethod
    def stream_wait(self, stream: int, event: int) -> None:
        """Hold later work on `stream` until the marked work is done."""

    @abstractmethod
    def host_wait(self, event: int) -> None:
        """Block until the marked work is done."""

    @abstractmethod
    def capture(self, step: Callable[[], object]) -> int:
        """Call `step` with `self.stream` capturing in relaxed mode, and give the graph. Nothing runs."""

    @abstractmethod
    def replay(self, graph: int) -> None:
        """Enqueue the graph on `self.stream`."""

    @abstractmethod
    def synchronize(self, stream: int) -> None:
        """Block until `stream` is idle."""

    @abstractmethod
    def barrier(self) -> None:
        """Block the host until every PE has called this."""

    @abstractmethod
    def barrier_async(self, stream: int) -> None:
        """Enqueue a barrier of all PEs; it can be captured."""

    @abstractmethod
    def check_launch(self, launcher: str) -> None:
        """Raise if the launcher just called, which may return nothing, left an error behind."""

    @abstractmethod
    def start_profiling(self, folder: Path) -> None:
        """Record tasks from now on, into this PE's own empty folder."""

    @abstractmethod
    def stop_profiling(self) -> Profiled:
        """Export and parse, leaving in the folder all that rank 0 should get. A failure is in the result."""

    @abstractmethod
    def close(self, *, orderly: bool) -> None:
        """Release everything. Unless `orderly`, a peer may be dead: do nothing that waits for one."""

    def name_buffer(self, address: int, nbytes: int, name: str) -> None:  # noqa: B027
        """Give a range its name in findings, on a device that has a checker."""

    def set_loop(self, loop: int) -> None:  # noqa: B027
        """Label later work with its loop, on a device that has a checker."""

    def writing_poison(self) -> AbstractContextManager[object]:
        """Within this, copies and fills write poison, which a device's checker treats as uninitialised."""
        return nullcontext()

    def estimating(self) -> AbstractContextManager[object]:
        """What is enqueued within this is timed by the model, on a device that records a trace for it."""
        return nullcontext()

    def check_output(  # noqa: B027
        self, name: str, actual: "NDArray[Any]", golden: "NDArray[Any]", first_element: int = 0
    ) -> None:
        """`actual` has just been copied back. A checker reports what is uninitialised and not masked.

        Both arrays are the part of the output that begins at `first_element`.
        """

    def take_findings(self) -> list[Finding]:
        """Findings that the device holds and has not reported by itself; asked for after an error too."""
        return []

    def dump_graph(self, graph: int, path: Path) -> None:
        """Write a description of a captured graph."""
        raise CapabilityError("this backend cannot describe a captured graph")


class Backend(ABC):
    """A kind of device. Constructing one is cheap and loads no vendor library.

    `seat`, a name that users' backends rely on, is one PE's `Assignment`.
    """

    # The name in reports, and the names of the matrix entries that allow this backend.
    report_name: ClassVar[str]
    matrix_names: ClassVar[tuple[str, ...]]
    kernel_suffixes: ClassVar[tuple[str, ...]]
    simulated: ClassVar[bool] = False
    spans_hosts: ClassVar[bool] = True
    # Imported once before the workers are forked, so none may start a thread or touch a device.
    worker_modules: ClassVar[tuple[str, ...]] = ()

    def process_environment(self) -> dict[str, str]:
        """Variables that a rank needs when its process starts, such as `LD_LIBRARY_PATH`.

        A broken install gives none: it is for `survey` to report.
        """
        return {}

    def seat_environment(self, seat: Assignment) -> dict[str, str]:
        """Variables that are set for this PE before `open`, or before its whole program starts."""
        return {}

    def survey(self) -> Machine | None:
        """The chip and how many there are, or `CapabilityError`. Called in a process of its own.

        Never called where `simulated`: the simulator is any chip, as often as needed.
        """
        return None

    def get_ready(self, seat: Assignment) -> None:  # noqa: B027
        """Build whatever `open` needs; this time does not count towards the timeout."""

    @abstractmethod
    def build_kernels(self, request: BuildRequest, seat: Assignment) -> KernelLibrary:
        """A cached shared library, to be loaded after `open`."""

    @abstractmethod
    def build_program(self, request: BuildRequest, seat: Assignment) -> Path:
        """A cached executable."""

    @abstractmethod
    def open(self, seat: Assignment) -> Device:
        """Bind `seat.device`. A process opens one device at a time, but may serve several runs."""

    def shut_down(self) -> None:  # noqa: B027
        """Called once as the process ends, if its last run closed in order."""
