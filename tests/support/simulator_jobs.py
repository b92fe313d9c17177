"""Runs the scenarios of tests/simulator/runtime on the simulator, one process per PE and no launcher."""

import json
import os
import re
import secrets
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from devval.contracts.findings import Finding
from devval.contracts.kernels import BuildRequest
from devval.launcher.planning.catalog import load_profile
from devval.simulator.build import build_program
from devval.simulator.settings import Settings

FOLDER = Path(__file__).resolve().parents[1] / "simulator/runtime/scenarios"
PROFILE = load_profile("ascend910_9362")[0]
PATIENCE_SECONDS = 120
# So that only the scenarios about the FFTS address have to pass it to their kernels.
_WITHOUT_FFTS = {"DEVVAL_SIM_NEEDS_FFTS_ADDRESS": "0"}


@dataclass
class Outcome:
    statuses: list[int]
    outputs: list[str]
    events: list[dict]

    @property
    def findings(self):
        """Each with its largest count, in the order of first occurrence."""
        return list(
            {
                event["id"]: Finding(**event["finding"])
                for event in self.events
                if event["event"] == "finding"
            }.values()
        )

    def only(self, kind):
        [finding] = [finding for finding in self.findings if finding.kind == kind]
        return finding

    def assert_clean(self):
        assert [finding.message for finding in self.findings] == []
        assert set(self.statuses) == {0}, self.outputs


@dataclass
class RunningJob:
    processes: list[subprocess.Popen]
    logs: list[Path]
    events_file: Path

    def events(self):
        return [json.loads(line) for line in self.events_file.read_text().split("\n")[:-1]]

    def finish(self):
        statuses = [process.wait(PATIENCE_SECONDS) for process in self.processes]
        return Outcome(statuses, [log.read_text() for log in self.logs], self.events())


class Scenarios:
    def __init__(self):
        sources = tuple(sorted(FOLDER.glob("*.cpp")))
        self.program = build_program(BuildRequest(sources=sources), PROFILE)
        self._marks = {
            (source.name, number): mark[1]
            for source in FOLDER.iterdir()
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if (mark := re.search(r"// @(\w+)", line))
        }

    def marks(self, finding):
        """The names of the marked lines at which the finding has a site."""
        return {self._marks.get((Path(site.file).name, site.line)) for site in finding.sites if site.file}

    def run(self, name, pes=1, **options):
        with self.start(name, pes, **options) as job:
            return job.finish()

    @contextmanager
    def start(
        self, name, pes=1, *, faulty=False, number=0, checked=True, seed=0, job=None, port=8666, env=None
    ):
        job = secrets.token_hex(8) if job is None else job
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            running = RunningJob([], [folder / f"{pe}.log" for pe in range(pes)], folder / "events")
            events = stack.enter_context(running.events_file.open("ab")).fileno()
            for pe, log in enumerate(running.logs):
                settings = Settings(
                    job=job,
                    pe=pe,
                    n_pes=pes,
                    profile=PROFILE,
                    checked=checked,
                    seed=seed,
                    skewed=seed != 0,
                    events_fd=events,
                )
                form = "faulty" if faulty else "repaired"
                process = subprocess.Popen(
                    [self.program, name, str(pe), str(pes), form, str(number), f"tcp://127.0.0.1:{port}"],
                    env=os.environ | settings.environment() | _WITHOUT_FFTS | (env or {}),
                    stdout=stack.enter_context(log.open("wb")),
                    stderr=subprocess.STDOUT,
                    pass_fds=[events],
                )
                stack.callback(process.wait)
                stack.callback(process.kill)
                running.processes.append(process)
            yield running
