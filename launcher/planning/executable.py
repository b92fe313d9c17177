"""Planning `devval exec`."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from devval.contracts.errors import UsageError
from devval.contracts.kernels import BuildRequest, Libraries
from devval.contracts.options import Options
from devval.contracts.plan import ExecRun
from devval.contracts.profile import Profile
from devval.launcher.planning.cases import seeds
from devval.launcher.planning.catalog import default_soc
from devval.launcher.planning.cells import Cell
from devval.launcher.planning.initial_reports import program_draft
from devval.launcher.planning.target import Target
from devval.profiles.architectures import DEFAULT_PROFILE
from devval.profiles.ascend import ascend_profiles
from devval.simulator.sdk.manifest import active_sdk

DEFAULT_TIMEOUT_SECONDS = 600.0
SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".asc", ".cce", ".cu"}
# For a script with no `#!` line. The first that is on PATH is used.
INTERPRETERS = {".py": ("python3", "python", sys.executable), ".sh": ("bash", "sh")}


@dataclass(frozen=True)
class Executable:
    files: Sequence[Path]
    include: Sequence[Path]
    define: Sequence[str]
    arguments: Sequence[str]
    tool: Literal["msprof", "mssanitizer"] | None
    libraries: Libraries

    def plan(self, options: Options, target: Target) -> list[Cell]:
        if (options.device or 0) < 0:
            raise UsageError(f"--device is {options.device}; cards count from 0")
        build = self._build_request()
        profile, profile_path = target.profile(default_profile())
        is_script = not build and _is_script(self.files[0])
        variables = sdk_variables(profile, options) if is_script and target.backend.simulated else {}
        runs = (
            ExecRun(
                backend=target.name,
                profile=profile,
                profile_path=profile_path,
                n_pes=options.pes or 1,
                checked=options.check and target.backend.simulated,
                seed=seed,
                timeout=options.timeout or DEFAULT_TIMEOUT_SECONDS,
                gdb=options.gdb,
                switches=options.compiler_switches(),
                coverage=options.coverage,
                estimate=options.estimate,
                name=self.files[0].stem,
                build=build,
                program=None if build else self.files[0].absolute(),
                interpreter=_interpreter(self.files[0]) if is_script else (),
                variables=variables,
                arguments=tuple(self.arguments),
                tool=self.tool or ("msprof" if options.profiler else None),
            )
            for seed in seeds(options)
        )
        return [Cell(run, program_draft(run, options, target.backend)) for run in runs]

    def _build_request(self) -> BuildRequest | None:
        """`None` for a prebuilt program."""
        for path in self.files:
            if not path.is_file():
                raise UsageError(f"{path}: no such file (the program's own arguments go after --)")
        for flag, folders in (("-I", self.include), ("-L", self.libraries.folders)):
            if missing := next((folder for folder in folders if not folder.is_dir()), None):
                raise UsageError(f"{flag} {missing}: no such folder")
        if "" in self.libraries.names:
            raise UsageError("-l needs the name of a library")
        if all(path.suffix in SOURCE_SUFFIXES for path in self.files):
            return BuildRequest(
                sources=tuple(path.resolve() for path in self.files),
                include=tuple(folder.resolve() for folder in self.include),
                define=tuple(self.define),
                libraries=self.libraries,
            )
        if len(self.files) > 1 or not (os.access(self.files[0], os.X_OK) or _is_script(self.files[0])):
            suffixes = " ".join(sorted(SOURCE_SUFFIXES))
            raise UsageError(f"give sources ({suffixes}), or one executable program or script")
        if self.libraries.names or self.libraries.folders:
            raise UsageError(f"-l and -L are for building sources, and {self.files[0]} is already a program")
        return None


def default_profile() -> str:
    sdk = active_sdk()
    return sdk.profile if sdk else DEFAULT_PROFILE


def sdk_variables(profile: Profile, options: Options) -> dict[str, str]:
    """What the `set_env.sh` of this chip's SDK would set. A profile of the user's gets its arch's SDK."""
    from devval.simulator.sdk.install import install_sdk
    from devval.simulator.sdk.manifest import COVERAGE_VARIABLE

    name = profile.profile if profile.profile in ascend_profiles() else default_soc(profile.chip.arch)
    return install_sdk(name).environment(os.environ) | ({COVERAGE_VARIABLE: "1"} if options.coverage else {})


def _first_line(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.readline(4096)
    except OSError:  # A program may be executable and not readable.
        return b""


def _is_script(path: Path) -> bool:
    return path.suffix in INTERPRETERS or _first_line(path).startswith(b"#!")


def _interpreter(script: Path) -> tuple[str, ...]:
    """The words before the script's path. As in the kernel, a `#!` line has at most one argument."""
    line = _first_line(script)
    if line.startswith(b"#!") and (words := os.fsdecode(line[2:]).strip().split(maxsplit=1)):
        candidates: Sequence[str] = words[:1]
    else:
        candidates, words = INTERPRETERS.get(script.suffix, ("sh",)), []
    if (program := next(filter(None, map(shutil.which, candidates)), None)) is None:
        raise UsageError(f"{script}: its interpreter, {candidates[0]}, is not installed")
    return (program, *words[1:])
