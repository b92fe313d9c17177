"""What a harness can tell the simulator, and ask of it, beyond the vendor's API."""

import ctypes
import json
from typing import Any


class Control:
    """The `devval_sim_*` functions of a loaded runtime. Use them between `aclInit` and `aclFinalize`."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        library.devval_sim_set_loop.argtypes = [ctypes.c_int64]
        library.devval_sim_set_loop.restype = None
        library.devval_sim_name_buffer.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p]
        library.devval_sim_name_buffer.restype = ctypes.c_int
        library.devval_sim_write_poison.argtypes = [ctypes.c_int]
        library.devval_sim_write_poison.restype = None
        library.devval_sim_check_output.argtypes = [
            ctypes.c_char_p,
            ctypes.c_void_p,
            ctypes.c_size_t,
            ctypes.c_uint32,
            ctypes.c_void_p,
            ctypes.c_uint64,
        ]
        library.devval_sim_check_output.restype = None
        library.devval_sim_record_tasks.argtypes = [ctypes.c_int]
        library.devval_sim_record_tasks.restype = None
        library.devval_sim_trace.argtypes = [ctypes.c_int]
        library.devval_sim_trace.restype = None
        library.devval_sim_take_tasks.argtypes = []
        library.devval_sim_take_tasks.restype = ctypes.c_char_p

    def set_loop(self, loop: int) -> None:
        """Label all that the host does or enqueues from now on."""
        self._library.devval_sim_set_loop(loop)

    def name_buffer(self, address: int, nbytes: int, name: str) -> None:
        """Name a range inside an allocation. Kernels may then touch only its named ranges."""
        if self._library.devval_sim_name_buffer(address, nbytes, name.encode()):
            raise ValueError(f"buffer {name!r} ({nbytes} bytes at {address:#x}) is not inside an allocation")

    def write_poison(self, on: bool) -> None:
        """While this is on, what the host's copies and fills write counts as uninitialised."""
        self._library.devval_sim_write_poison(on)

    def check_output(
        self, name: str, address: int, nbytes: int, itemsize: int, unchecked: int | None, first_element: int
    ) -> None:
        """Report uninitialised elements in a part of an output that has been copied to `address`.

        `unchecked` is the address of one bool for each element, which is true for those to leave out.
        """
        self._library.devval_sim_check_output(
            name.encode(), address, nbytes, itemsize, unchecked, first_element
        )

    def record_tasks(self, on: bool) -> None:
        """Start or stop keeping a record of each task that is enqueued."""
        self._library.devval_sim_record_tasks(on)

    def trace(self, on: bool) -> None:
        """Whether the tasks that are enqueued from now on go into the trace, if there is a folder for one."""
        self._library.devval_sim_trace(on)

    def take_tasks(self) -> list[dict[str, Any]]:
        """The records of the tasks that have ended since the last call. Their times are host time."""
        return [json.loads(line) for line in self._library.devval_sim_take_tasks().splitlines()]
