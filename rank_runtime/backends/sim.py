"""The simulator as a backend: the ACL device over our own library, with its checker and task records."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devval.contracts.errors import CapabilityError
from devval.contracts.kernels import BuildRequest, KernelLibrary
from devval.contracts.plan import Assignment
from devval.contracts.tasks import SIMULATED_KIND, SIMULATOR_CLOCK, Profiled, Role, Signal, Task, write_tasks
from devval.rank_runtime.backends.acl import abi
from devval.rank_runtime.backends.acl.binding import Binding, load_library
from devval.rank_runtime.backends.acl.device import AclDevice
from devval.rank_runtime.backends.acl.spans import span_environment
from devval.rank_runtime.backends.base import Backend, Device
from devval.simulator.control import Control
from devval.simulator.settings import settings_for

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ROLES: dict[str, Role] = {"kernel": "kernel", "graph": "replay"}


class SimBackend(Backend):
    report_name = "ascendc_simulator"
    matrix_names = ("ascendc_simulator", "ascendc_real_device")
    kernel_suffixes = (".cpp", ".asc", ".cc")
    simulated = True
    spans_hosts = False
    worker_modules = ("devval.simulator.preload",)

    def seat_environment(self, assignment: Assignment) -> dict[str, str]:
        return settings_for(assignment).environment() | span_environment(assignment)

    def get_ready(self, assignment: Assignment) -> None:
        _library_path()

    def build_kernels(self, request: BuildRequest, assignment: Assignment) -> KernelLibrary:
        from devval.simulator.build import build_kernels

        return build_kernels(request, assignment.run.profile, **_build_options(assignment))

    def build_program(self, request: BuildRequest, assignment: Assignment) -> Path:
        from devval.simulator.build import build_program

        return build_program(request, assignment.run.profile, **_build_options(assignment))

    def open(self, assignment: Assignment) -> Device:
        library, acl = _runtime()
        os.environ.update(self.seat_environment(assignment))
        acl.pe = assignment.pe
        acl.call("aclInit", None)
        try:
            return SimDevice(library, acl, assignment)
        except BaseException:
            acl.value("aclFinalize")
            raise


class SimDevice(AclDevice):
    """Each run is a whole aclInit to aclFinalize, which leaves the library as freshly loaded."""

    def __init__(self, library: ctypes.CDLL, acl: Binding, assignment: Assignment) -> None:
        self._library = library
        self._control = Control(library)
        self._control.trace(False)
        super().__init__(acl, assignment)

    def join(self, heap_bytes: int) -> None:
        if self.assignment.isolated:
            raise CapabilityError(
                "the simulator keeps every PE's heap in one machine's memory, so it cannot run SHMEM across "
                "hosts; start all ranks on one host, or use cards"
            )
        super().join(heap_bytes)

    def name_buffer(self, address: int, nbytes: int, name: str) -> None:
        self._control.name_buffer(address, nbytes, name)

    def set_loop(self, loop: int) -> None:
        self._control.set_loop(loop)

    @contextmanager
    def writing_poison(self) -> Iterator[None]:
        self._control.write_poison(True)
        try:
            yield
        finally:
            self._control.write_poison(False)

    @contextmanager
    def estimating(self) -> Iterator[None]:
        self._control.trace(True)
        try:
            yield
        finally:
            self._control.trace(False)

    def check_output(
        self, name: str, actual: "NDArray[Any]", golden: "NDArray[Any]", first_element: int = 0
    ) -> None:
        import numpy as np

        mask = np.ascontiguousarray(np.ma.getmaskarray(golden)) if np.ma.is_masked(golden) else None
        unchecked = None if mask is None else mask.ctypes.data
        self._control.check_output(
            name, actual.ctypes.data, actual.nbytes, actual.itemsize, unchecked, first_element
        )

    def operator_libraries(self) -> Sequence[ctypes.CDLL]:
        return [self._library]

    def _bind_shmem(self) -> None:
        self.acl.bind([self._library], abi.SHMEM)

    def _start_recording(self, folder: Path) -> None:
        self._control.record_tasks(True)

    def _stop_recording(self, folder: Path) -> Profiled:
        records = self._control.take_tasks()
        self._control.record_tasks(False)
        return save_records(records, folder)

    def _release(self) -> None:
        super()._release()
        self.acl.call("aclFinalize")

    def _abandon(self) -> None:
        # After a failure this never blocks, and it is what flushes the checker's last findings.
        self.acl.value("aclFinalize")


def save_records(records: Iterable[Mapping[str, Any]], folder: Path) -> Profiled:
    """Leave the simulator's task records in `folder`, as any profiler's tasks are."""
    write_tasks(folder, map(_as_task, records))
    return Profiled(timing_source=SIMULATOR_CLOCK)


def _as_task(record: Mapping[str, Any]) -> Task:
    return Task(
        name=record["name"],
        kind=SIMULATED_KIND + record["kind"],
        role=_ROLES.get(record["kind"], "other"),
        duration_us=(record["end_ns"] - record["start_ns"]) / 1000,
        start_ns=record["start_ns"],
        stream=record["stream"],
        task_id=record["task_id"],
        blocks=record["blocks"] or None,
        loop=record["loop"],
        signals=tuple(Signal(**signal) for signal in record.get("signals", ())),
    )


def _build_options(assignment: Assignment) -> dict[str, bool]:
    return {"debug": assignment.run.gdb is not None, "coverage": assignment.run.coverage}


@cache
def _library_path() -> Path:
    from devval.simulator.runtime_build import runtime_library

    return runtime_library()


@cache
def _runtime() -> tuple[ctypes.CDLL, Binding]:
    library, acl = load_library(_library_path()), Binding()
    acl.bind([library], abi.ACL)
    return library, acl
