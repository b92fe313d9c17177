"""One worker as its supervisor sees it: its pipes, turned into messages for rank 0."""

import codecs
import contextlib
import json
import os
import re
import socket
from collections.abc import Iterator, Sequence

from devval.contracts.plan import CaseRun, Seat
from devval.contracts.wire import UPWARD, Failed, GatherAddress, Output, Stage, Upward
from devval.launcher.supervision.keeper_client import KeeperClient
from devval.rank_runtime.position import Position, create_page
from devval.rank_runtime.programs import module_name

READ_BYTES = 1 << 16
READS_PER_TURN = 16  # no less than a pipe holds, and little enough that a flood starves no other PE


class Child:
    def __init__(
        self, keeper: KeeperClient, seat: Seat, gather: GatherAddress, preload: Sequence[str]
    ) -> None:
        self.seat = seat
        self.ships_files = False
        self._control, their_control = socket.socketpair()
        (self._events, their_events), (self._output, their_output) = os.pipe(), os.pipe()
        page = create_page()
        self.position = Position(page)
        self.open_pipes = {self._events, self._output}
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._partial_event = b""
        terminal = seat.run.gdb == seat.pe
        request = {
            "gather": gather.model_dump(),
            "terminal": terminal,
            "preload": [*preload, *_slow_imports(seat)],
        }
        theirs = [their_control.detach(), their_events, page, their_output]
        try:
            self.pid = keeper.fork(request, theirs)
        except BaseException:
            self.close()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        for descriptor in self.open_pipes:
            os.set_blocking(descriptor, False)

    def assign(self, seat: Seat) -> None:
        self.seat = seat
        self.position.write(-1, Stage.STARTING)
        with contextlib.suppress(ConnectionError):  # its death is reported by the keeper
            self._control.sendall(seat.model_dump_json().encode() + b"\n")

    def retire(self) -> None:
        self._control.close()

    def read(self) -> Iterator[Upward]:
        """Events are read first but given last, so that output written before an event precedes it."""
        *lines, self._partial_event = (self._partial_event + b"".join(self._chunks(self._events))).split(
            b"\n"
        )
        for chunk in self._chunks(self._output):
            yield Output(serial=self.seat.serial, pe=self.seat.pe, text=self._decoder.decode(chunk))
        yield from map(self._as_message, filter(None, lines))

    def close(self) -> None:
        self._control.close()
        self.position.close()
        os.close(self._events)
        os.close(self._output)

    def _chunks(self, descriptor: int) -> Iterator[bytes]:
        with contextlib.suppress(BlockingIOError):
            for _ in range(READS_PER_TURN):
                if not (chunk := os.read(descriptor, READ_BYTES)):
                    self.open_pipes.discard(descriptor)
                    return
                yield chunk

    def _as_message(self, line: bytes) -> Upward:
        """The worker writes messages; the simulator writes the same with `event` for `kind`."""
        about = {"serial": self.seat.serial, "pe": self.seat.pe}
        text = line.decode(errors="replace")
        if self.seat.isolated and text.startswith('{"event"'):  # a simulator with no peers calls itself PE 0
            text = re.sub(r'(PE |"pe":|"culprit":)0\b', rf"\g<1>{self.seat.pe}", text)
        try:
            fields = json.loads(text)
            return UPWARD.validate_python({"kind": fields.get("event"), **fields, **about})
        except (ValueError, AttributeError):
            # It may have been a finding, so it must not be dropped.
            message = f"wrote an event that cannot be read: {text[:2000]}"
            return Failed(
                serial=self.seat.serial, pe=self.seat.pe, message=message, error_code="invalid_json"
            )


def _slow_imports(seat: Seat) -> list[str]:
    """What only some runs need. The keeper imports it once, rather than each worker for itself."""
    run = seat.run
    if not isinstance(run, CaseRun):
        return []
    dtypes = {run.dtype, *(spec.dtype for spec in run.case.inputs + run.case.outputs)}
    return [module_name(run.variant.kind)] + ["ml_dtypes"] * ("bfloat16" in dtypes)
