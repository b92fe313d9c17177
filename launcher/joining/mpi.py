"""All that a job uses MPI for: telling each rank its number and the gather's address."""

import json
import math
import os
import secrets
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from devval.contracts.errors import CapabilityError, DevvalError
from devval.contracts.wire import GatherAddress
from devval.launcher.joining.guard import POLL_SECONDS, Guard, Trouble
from devval.launcher.joining.launch import Launch
from devval.launcher.joining.mpi_files import pmi_socket
from devval.launcher.supervision.departures import PeError
from devval.rank_runtime.gather.server import Gather
from devval.system.hosts import host_id, interfaces, reachable_address
from devval.system.processes import peer_credentials

ONE_HOST_SECONDS = 15.0
MANY_HOSTS_SECONDS = 120.0
# How long rank 0 and another rank wait for each other at the gather, once MPI has brought them together.
JOIN_SECONDS = 30.0


class World:
    """MPI's `COMM_WORLD`, through the guard. MPI would wait for a missing rank for ever; these calls raise.

    Each rank binds an abstract socket with its number, so on one host a free name shows which is missing.
    """

    def __init__(self, guard: Guard, check: Callable[[], None], presence: socket.socket) -> None:
        self._guard, self._launch, self._check = guard, guard.launch, check
        self._prefix = f"\0devval-{_job_name(self._launch)}-"
        self._seconds = (
            ONE_HOST_SECONDS + self._launch.size / 2 if self._launch.one_host else MANY_HOSTS_SECONDS
        )
        self._deadline, self._extended = math.inf, False
        self._try_bind(self._launch.rank, presence)
        check()
        self.call("load")
        # Rank 0 times out first, since it writes the report.
        self._deadline = time.monotonic() + self._seconds + 3 * (self._launch.rank > 0)
        guard.mpi_files = self.call("name_files")
        self.rank, self.size = map(int, self.call("init"))

    def call(self, name: str, *arguments: object) -> Any:
        """The result of this method of `MpiCalls`."""
        link, line = self._guard.mpi_link, b""
        with suppress(ConnectionError):
            link.sendall(json.dumps([name, *arguments]).encode() + b"\n")
            while self._wait_for(link) and (data := link.recv(1 << 16)):
                if (line := line + data).endswith(b"\n"):
                    return _result_of(json.loads(line))
        raise DevvalError("mpirun or a rank was killed before the ranks had met", error_code="interrupted")

    def _wait_for(self, link: socket.socket) -> bool:
        """Returns false if mpirun has gone."""
        while not select.select([link], [], [], POLL_SECONDS)[0]:
            self._check()
            if self._guard.trouble() is Trouble.LAUNCHER_GONE:
                return False
            if time.monotonic() > self._deadline:
                self._give_up_or_extend()
        return True

    def _give_up_or_extend(self) -> None:
        """If every rank is there, one may be stopped. Wait once more, until its partner has continued it."""
        launch = self._launch
        absent = next(filter(self._is_absent, range(launch.size)), None) if launch.one_host else None
        waited = f"MPI did not bring all {launch.size} ranks together in {self._seconds:g} s"
        if absent is not None:
            raise PeError(absent, f"never started: {waited}")
        if self._extended or not launch.one_host:
            raise DevvalError(waited)
        self._extended = True
        self._seconds += self._guard.stop_seconds
        self._deadline += self._guard.stop_seconds

    def _is_absent(self, rank: int) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return self._try_bind(rank, probe)

    def _try_bind(self, rank: int, holder: socket.socket) -> bool:
        with suppress(OSError):
            holder.bind(f"{self._prefix}{rank}")
            return True
        return False


@contextmanager
def mpi_world(guard: Guard, check: Callable[[], None] = lambda: None) -> Iterator[World]:
    """MPI is finalized on the way out. `check` is called while MPI waits, and may raise."""
    with socket.socket(socket.AF_UNIX) as presence:
        yield (world := World(guard, check, presence))
        world.call("finalize")


def announce_gather(world: World, gather: Gather) -> str:
    """On rank 0: tell the others where the gather is. Gives this host's address as they see it."""
    hosts = world.call("allgather", host_id())
    host, addresses = "127.0.0.1", dict.fromkeys(hosts, gather.local)
    if len(addresses) > 1:
        found = dict(zip(hosts, world.call("allgather", interfaces()), strict=True))
        host = socket.gethostbyname(reachable_address(found.pop(host_id()), list(found.values())))
        secret = secrets.token_hex(32)
        remote = GatherAddress(endpoint=f"tcp://{host}:{gather.listen_tcp(host, secret)}", secret=secret)
        addresses |= dict.fromkeys(found, remote)
    world.call("allgather", {name: address.model_dump() for name, address in addresses.items()})
    return host


def learn_gather(world: World) -> GatherAddress:
    """On every other rank: the counterpart of `announce_gather`."""
    if len(set(world.call("allgather", host_id()))) > 1:
        world.call("allgather", interfaces())
    return GatherAddress.model_validate(world.call("allgather", None)[0][host_id()])


def _result_of(reply: dict[str, Any]) -> Any:
    if "lacking" in reply:
        raise CapabilityError(reply["lacking"], error_code=reply["error_code"])
    if "failed" in reply:
        raise DevvalError(reply["failed"])
    return reply["result"]


def _job_name(launch: Launch) -> str:
    """The same for the ranks of one job on one host."""
    with suppress(KeyError, ValueError, OSError), pmi_socket() as pmi:
        return str(peer_credentials(pmi).pid)
    return os.environ.get("PMIX_NAMESPACE", str(launch.daemon))[-60:]
