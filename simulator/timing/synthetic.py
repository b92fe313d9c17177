"""Timing vector kernels that have not run, from a description of their instructions.

The description is written as a trace, so the same model times it. `runtime/device/trace_format.h` has the
layout, and `include/devval_sim/cost.h` the rates.
"""

import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from devval.contracts.profile import Profile
from devval.simulator.timing.model import KernelFigures, Trace, time_traces

REPEAT_BYTES = 256

_LANES = {"S": 0, "V": 1, "MTE2": 2, "MTE3": 3}
_HEADER, _NAME, _PROGRAM, _STEP = range(4)
_RECORD = struct.Struct("=BBxBxxxx32s")


class Rate(IntEnum):
    BASIC = 1
    TRANSCENDENTAL = 3


class _Type(IntEnum):
    COMPUTE = 0
    READ = 2
    WRITE = 3
    LOCAL_ACCESSES = 5
    SET = 7
    WAIT = 8
    BARRIER = 9
    SPAN_START = 13
    SPAN_END = 14


class Program:
    """What one vector core does. Pipes are named as in the vendor's events, such as `MTE2`."""

    def __init__(self) -> None:
        self.records = bytearray()

    def copy(self, pipe: str, address: int, row_bytes: int, rows: int, stride: int) -> None:
        """From global memory on MTE2, and to it on MTE3."""
        kind = _Type.READ if pipe == "MTE2" else _Type.WRITE
        self._add(kind, pipe, struct.pack("=QQqI", address, row_bytes, stride, rows))

    def compute(self, rate: Rate, elements: int, element_bytes: int) -> None:
        """A vector instruction with no bank conflicts."""
        lanes = REPEAT_BYTES // element_bytes
        self._add(_Type.COMPUTE, "V", struct.pack("=BxHI", rate, lanes, -(-elements // lanes)))

    def access_ub(self, count: int) -> None:
        """Loads and stores of the scalar unit."""
        self._add(_Type.LOCAL_ACCESSES, "S", struct.pack("=Q", count))

    def wait(self, pipe: str, awaited: str) -> None:
        """`pipe` waits for the earlier work of `awaited`."""
        self._add(_Type.SET, awaited, other_pipe=pipe)
        self._add(_Type.WAIT, pipe, other_pipe=awaited)

    @contextmanager
    def span(self, number: int) -> Iterator[None]:
        """The figures give the time from the start of this until all its instructions are complete."""
        self._add(_Type.SPAN_START, "S", struct.pack("=Q", number))
        yield
        self._add(_Type.BARRIER, "S")
        self._add(_Type.SPAN_END, "S", struct.pack("=Q", number))

    def _add(self, kind: _Type, pipe: str, operands: bytes = b"", other_pipe: str = "S") -> None:
        self.records += _RECORD.pack(kind, _LANES[pipe], _LANES[other_pipe], operands)


def time_kernels(profile: Profile, kernels: Sequence[Sequence[Program]]) -> list[KernelFigures]:
    """Each kernel has a program for each of its cores. They run one after the other."""
    chunks = [(_HEADER, struct.pack("=QII", 1, 0, 1))]
    for number, programs in enumerate(kernels):
        chunks.append((_NAME, f'"{number}"'.encode()))
        for core, program in enumerate(programs):
            chunks.append((_PROGRAM, struct.pack("=QQII", number, 0, 0, core) + program.records))
        # All else is 0: a kernel on the first stream, with no cube core.
        chunks.append((_STEP, struct.pack("=Q48xIHB9x", number, len(programs), number, 1)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace")
        path.write_bytes(b"".join(struct.pack("=QQ", kind, len(data)) + data for kind, data in chunks))
        return time_traces(profile, [Trace(0, path)])["kernels"]
