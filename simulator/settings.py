"""How one PE's simulator is set up. It reads the environment, so a whole program needs no edits."""

from dataclasses import dataclass, field
from pathlib import Path

from devval.contracts.kernels import CompilerSwitches
from devval.contracts.plan import Assignment, ExecRun
from devval.contracts.profile import Profile
from devval.toolchain.chip_table import FIGURES

_PREFIX = "DEVVAL_SIM_"


JOB_VARIABLE = f"{_PREFIX}JOB"

TASKS_FILE_VARIABLE = f"{_PREFIX}TASKS_FILE"
"""Names a file that gets one JSON line for each task of a whole program."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The simulator reads these at each `aclInit`.

    job: a name unique to the run, by which its PEs find each other. If it is empty, they meet at SHMEM's
        `ip_port` instead, and until then each runs alone and calls itself `pe` in its findings.
    checked: track happens-before, and run the devices in an order that `seed` repeats.
    skewed: let some PEs and cores fall far behind, and vary when transfers land.
    events_fd: where findings go as JSON lines. Outside devval and without it, they go to standard error, and
        an error among them makes the exit status 4.
    patient: no wait times out, as a debugger needs.
    meets_at_shmem: the job's PEs meet in SHMEM's init, by its `ip_port` or unique id, and not in `aclInit`.
        Each PE may then run several programs at once.
    reports_itself: each process tells the supervisor of its sessions, the group that it joins, and its end.
        `devval check` needs this, since it does not start the PEs.
    supervisor: the socket at which devval takes findings. If it is empty, the process looks for one among its
        ancestors.
    switches: kernels behave as if bisheng had built them with these.
    coverage_folder: where code that was built with counters leaves its counts.
    traces_folder: where it records its work for the timing model.
    """

    job: str
    pe: int
    n_pes: int
    profile: Profile
    checked: bool = True
    seed: int = 0
    skewed: bool = False
    events_fd: int | None = None
    patient: bool = False
    meets_at_shmem: bool = False
    reports_itself: bool = False
    supervisor: str = ""
    switches: CompilerSwitches = field(default_factory=CompilerSwitches)
    coverage_folder: Path | None = None
    traces_folder: Path | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.pe < self.n_pes:
            raise ValueError(f"PE {self.pe} is not one of {self.n_pes}")

    def environment(self, *, with_chip: bool = True) -> dict[str, str]:
        """Every variable, so that nothing of an earlier run in this process stays in force.

        Without the chip's, a program of the SDK runs on the chip that it was built for.
        """
        chip = self.profile.chip
        values: dict[str, object] = {
            "JOB": self.job,
            "PE": self.pe,
            "N_PES": self.n_pes,
            "CHECKED": int(self.checked),
            "SEED": self.seed % 2**63,
            "SKEWED": int(self.skewed),
            "EVENTS_FD": -1 if self.events_fd is None else self.events_fd,
            "PATIENT": int(self.patient),
            "MEETS_AT_SHMEM": int(self.meets_at_shmem),
            "REPORTS_ITSELF": int(self.reports_itself),
            "SUPERVISOR": self.supervisor,
            "AUTO_SYNC": int(self.switches.auto_sync),
            "AUTO_FLUSH": int(self.switches.auto_flush),
            "COVERAGE_FOLDER": self.coverage_folder or "",
            "TRACE_FOLDER": self.traces_folder or "",
        }
        if with_chip:
            soc = self.profile.soc_version or self.profile.profile
            values |= {"SOC": soc, "ARCH": chip.arch, "FAMILY": chip.family}
            values |= {name.upper(): int(getattr(chip, name)) for name in FIGURES}
        return {_PREFIX + name: str(value) for name, value in values.items()}


def settings_for(assignment: Assignment) -> Settings:
    run = assignment.run
    return Settings(
        job="" if assignment.isolated else assignment.token,
        pe=assignment.pe,
        n_pes=run.n_pes,
        profile=run.profile,
        checked=run.checked,
        switches=run.switches,
        seed=run.seed,
        skewed=run.seed != 0,
        patient=run.gdb is not None,
        meets_at_shmem=isinstance(run, ExecRun),
        supervisor=assignment.events_socket,
        coverage_folder=assignment.coverage_folder,
        traces_folder=assignment.traces_folder,
    )
