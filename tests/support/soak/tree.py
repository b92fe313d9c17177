"""Finding the process that has a role in a job."""

import contextlib
import os
from pathlib import Path

import psutil

from devval.system.processes import has_mapped, parent_of


class Tree:
    """The processes below `root`. Each look reads only those and the machine's new ones, so it is cheap."""

    def __init__(self, root, has_launcher):
        self._root_role = "launcher" if has_launcher else "mpirun"
        self._root = psutil.Process(root)
        self._children = {root: []}
        self._seen = set()
        self._roles = {}

    def find(self, role, pe=None):
        """The process, if it has appeared. It may have ended since."""
        return self._roles.get((role, pe))

    def all(self, role):
        return [process for (its_role, _), process in self._roles.items() if its_role == role]

    def look(self):
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208
        # In the order of their creation, even where process ids have wrapped around.
        for pid in sorted(pids - self._seen, key=lambda pid: (pid < self._root.pid, pid)):
            if (parent := parent_of(pid)) in self._children:
                with contextlib.suppress(psutil.Error):
                    self._children[parent].append(psutil.Process(pid))
                    self._children[pid] = []
        self._seen = pids
        if not _command(self._root).startswith(("unshare ", "sh ")):
            self._name(self._root, self._root_role, None)

    def has_loaded_mpi(self):
        return any(has_mapped(rank.pid, "libmpi") for rank in self.all("rank"))

    def _name(self, process, role, pe):
        self._roles[role, pe] = process
        named = {known.pid: key for key, known in self._roles.items()}
        for index, child in enumerate(self._children[process.pid]):
            if key := named.get(child.pid) or _role_of(child, role, pe, index):
                self._name(child, *key)


def _role_of(child, parents_role, parents_pe, index):
    """Its role and PE. `None` for a compiler, or for a process that has not yet started its own program."""
    if parents_role == "keeper":
        return "worker", index if parents_pe is None else parents_pe
    if parents_role == "rank":
        return "supervisor", parents_pe
    if parents_role == "supervisor":
        return "keeper", parents_pe
    command = _command(child)
    if parents_role == "launcher" and "supervision.keeper" in command:
        return "keeper", parents_pe
    program = Path(command.partition(" ")[0]).name
    if parents_role == "launcher" and program.startswith("mpirun"):
        return "mpirun", None
    if parents_role == "mpirun" and program == "hydra_pmi_proxy":
        return "proxy", None
    if parents_role in ("mpirun", "proxy"):
        with contextlib.suppress(psutil.Error, OSError):
            variables = child.environ()
            if rank := variables.get("PMI_RANK") or variables.get("OMPI_COMM_WORLD_RANK"):
                return "rank", int(rank)
    return None


def _command(process):
    with contextlib.suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""
