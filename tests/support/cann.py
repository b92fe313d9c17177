"""A stand-in for a CANN install: the simulator under the vendor's library names, with the vendor's tools.

The real backend runs through it unchanged. A pass here is still not a pass on a card.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from devval.compiler.toolchain.cache import cached
from devval.contracts.errors import CapabilityError
from devval.launcher.catalog import load_profile
from devval.launcher.doctor.ascend import builtin_profile_of
from devval.launcher.doctor.chip import ask_chip
from devval.launcher.doctor.draft import draft_profile, nearest_profile
from devval.rank_runtime.backends.ascend.install import find_cann
from devval.simulator.build import INCLUDE, runtime_library
from devval.simulator.settings import Settings

SOURCES = Path(__file__).parent / "stand_in"
CANN_LIBRARIES = ("libacl_rt.so", "libmsprofiler.so", "libnnopbase.so", "libopapi.so")
SHMEM_LIBRARIES = ("libshmem_utils.so", "aclshmem_bootstrap_config_store.so", "libshmem.so")
TOOLS = {"bisheng": "compiler/ccec_compiler/bin", "msprof": "tools/profiler/bin", "mssanitizer": "bin"}


@cache
def _library():
    def build(folder):
        flags = ["-std=c++17", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
        subprocess.run(
            ["g++", *flags, source, simulator, "-ldl", "-o", folder / "libstand_in.so"], check=True
        )

    source, simulator = SOURCES / "libraries.cpp", runtime_library()
    return cached("stand-in", [source, str(simulator)], build) / "libstand_in.so"


class StandIn:
    """An install under `folder`, which a test may damage. `variables` puts it to use."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.home = self.folder / "install/cann"
        self.shmem = self.folder / "install/shmem"
        self._link(self.home / "lib64", CANN_LIBRARIES)
        self._link(self.shmem / "shmem/lib", SHMEM_LIBRARIES)
        (self.home / "version.cfg").write_text("Version=9.1.0\n")
        # Empty headers under the vendor's names: the compiler's stand-in only looks for them.
        for header in INCLUDE.rglob("*.h"):
            name = header.relative_to(INCLUDE)
            root = self.shmem / "shmem" if "shmem" in str(name) else self.home
            (root / "include" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "include" / name).touch()
        for tool in TOOLS:
            self.tool(tool).parent.mkdir(parents=True, exist_ok=True)
            script = shlex.join([sys.executable, str(SOURCES / f"{tool}.py")])
            self.tool(tool).write_text(f'#!/bin/sh\nexec {script} "$@"\n')
            self.tool(tool).chmod(0o755)

    def tool(self, name):
        return self.home / TOOLS[name] / name

    def variables(self, *, cards=8, soc="Ascend910_9362", **more):
        profile, _ = load_profile("ascend910_9362")
        settings = Settings(job="", pe=0, n_pes=1, profile=profile, checked=False).environment()
        chip = {name: value for name, value in settings.items() if not name.endswith(("_JOB", "_PE", "_PES"))}
        return chip | {
            "ASCEND_HOME_PATH": str(self.home),
            "SHMEM_HOME_PATH": str(self.shmem),
            "ASCEND_RT_VISIBLE_DEVICES": None,
            "DEVVAL_LEASE_DIR": str(self.folder / "leases"),
            "DEVVAL_SIM_SOC": soc,
            "STAND_IN_CARDS": str(cards),
            "STAND_IN_CALLS": str(self.folder / "calls"),
            **more,
        }

    def calls(self):
        """For each process, the noted calls in order, as (function, argument)."""
        by_process = defaultdict(list)
        path = self.folder / "calls"
        for line in path.read_text().splitlines() if path.exists() else ():
            pid, function, argument = line.split()
            by_process[int(pid)].append((function, int(argument)))
        return by_process

    def functions_called(self):
        return {function for calls in self.calls().values() for function, _ in calls}

    @staticmethod
    def _link(folder, names):
        folder.mkdir(parents=True)
        folder.chmod(0o755)
        for name in names:
            (folder / name).symlink_to(_library())


@dataclass(frozen=True)
class Cards:
    """This machine's real cards. `profile` is a drafted one where no built-in profile is the chip's."""

    count: int
    profile: Path | None

    @property
    def flags(self):
        return ["--backend", "ascend", *(["--profile", self.profile] if self.profile else [])]

    @property
    def variables(self):
        return {"ASCEND_HOME_PATH": str(find_cann().home)}


def real_cards(folder, least=1):
    """Skips the test where CANN is not installed. Where it is, a card that does not answer is a failure."""
    try:
        find_cann()
    except CapabilityError as error:
        if os.environ.get("ASCEND_HOME_PATH"):
            raise
        pytest.skip(str(error))
    chip = ask_chip()
    assert not chip.problem, chip.problem
    if chip.card_count < least:
        pytest.skip(f"needs {least} cards, and there are {chip.card_count}")
    if builtin_profile_of(chip.soc_name):
        return Cards(chip.card_count, None)
    drafted = Path(folder) / "drafted_profile.json"
    drafted.write_text(json.dumps(draft_profile(chip, nearest_profile(chip).profile)))
    return Cards(chip.card_count, drafted)
