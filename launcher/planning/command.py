"""Planning `devval check`. Its runs are known only as the command starts them."""

import os
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from devval.contracts.errors import UsageError
from devval.contracts.options import Options
from devval.contracts.plan import COVERAGE_FOLDER, TRACES_FOLDER, CheckedRun
from devval.launcher.flags import as_arguments
from devval.launcher.planning.cases import seeds
from devval.launcher.planning.catalog import builtin_profiles, load_profile
from devval.launcher.planning.cells import Cell
from devval.launcher.planning.executable import DEFAULT_TIMEOUT_SECONDS, default_profile, sdk_variables
from devval.launcher.planning.initial_reports import command_draft, given_options
from devval.launcher.planning.target import Target
from devval.simulator.settings import Settings


def plan_command(argv: Sequence[str], options: Options, target: Target) -> list["CommandPlan"]:
    """One start of the command for each seed."""
    profile, _ = target.profile(default_profile())
    if target.backend.simulated:
        variables = sdk_variables(profile, options)
    else:
        assert target.machine is not None  # Raises if there is no card.
        variables = target.environment
    if not shutil.which(argv[0], path=variables.get("PATH")):
        is_file = Path(argv[0]).is_file()
        advice = "; start it with its interpreter, or as ./NAME once it is executable" * is_file
        raise UsageError(f"{argv[0]}: no such command{advice}")
    return [CommandPlan(argv, options, target, variables, seed) for seed in seeds(options)]


class CommandPlan:
    """With `timeout_restarts`, `timeout` limits each stretch without progress, and not the whole command."""

    def __init__(
        self, argv: Sequence[str], options: Options, target: Target, variables: dict[str, str], seed: int
    ) -> None:
        self.argv = argv
        self.seed = seed
        self.is_simulated = target.backend.simulated
        self.timeout = options.timeout or DEFAULT_TIMEOUT_SECONDS
        self.timeout_restarts = options.timeout is None and self.is_simulated
        self._options = options.model_copy(update={"seed": seed, "schedules": 1, "backend": target.name})
        self._target = target
        self._variables = variables
        self._profile, self._profile_path = target.profile(default_profile())
        self._is_chip_chosen = bool(options.soc_profile or options.profile)

    @cached_property
    def rerun(self) -> str:
        return shlex.join(["devval", "check", *as_arguments(given_options(self._options)), "--", *self.argv])

    def describe_timeout(self) -> str:
        if self.timeout_restarts:
            return f"no kernel or PE started for {self.timeout:g} s; --timeout sets a limit for the command"
        return f"the command did not end in {self.timeout:g} s (--timeout)"

    def environment(self, socket_name: str, output_dir: Path) -> dict[str, str]:
        return {**os.environ, **self._variables, **self.simulator_variables(socket_name, output_dir)}

    def simulator_variables(self, socket_name: str, output_dir: Path) -> dict[str, str]:
        if not self.is_simulated:
            return {}
        settings = Settings(
            job="",
            pe=0,
            n_pes=1,
            profile=self._profile,
            checked=self._options.check,
            seed=self.seed,
            skewed=self.seed != 0,
            meets_at_shmem=True,
            reports_itself=True,
            supervisor=socket_name,
            coverage_folder=output_dir / COVERAGE_FOLDER if self._options.coverage else None,
            traces_folder=output_dir / TRACES_FOLDER if self._options.estimate else None,
        )
        return settings.environment(with_chip=self._is_chip_chosen)

    def group_cell(self, number: int, n_pes: int, words: Sequence[str], soc: str) -> Cell:
        """`words` is the command line of the group's first PE, and `soc` the chip that it says it has."""
        profile, path = self._profile, self._profile_path
        if not self._is_chip_chosen and soc != profile.soc_version and soc.lower() in builtin_profiles():
            profile, path = load_profile(soc.lower())
        run = CheckedRun(
            backend=self._target.name,
            profile=profile,
            profile_path=path,
            n_pes=n_pes,
            checked=self._options.check and self.is_simulated,
            seed=self.seed,
            timeout=self.timeout,
            estimate=self._options.estimate,
            name=program_name(words or self.argv),
            group=number,
        )
        return Cell(run, command_draft(run, self._options, self._target.backend, self.rerun))

    def command_cell(self) -> Cell:
        """For a command in which no group was seen."""
        return self.group_cell(0, 1, self.argv, "")


def program_name(words: Sequence[str]) -> str:
    """For Python or a shell, that of the script or module."""
    name = Path(words[0]).name if words else "unknown"
    if name.startswith("python") or name in ("bash", "sh"):
        operands = (word for before, word in pairwise(words) if before not in ("-W", "-X", "-o"))
        script = next((word for word in operands if word == "-c" or not word.startswith("-")), "-c")
        return name if script == "-c" else Path(script).stem or name
    return name
