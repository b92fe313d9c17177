"""However `devval check` ends, it says why and leaves no process or shared memory behind."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from devval.system.processes import ancestors_of, is_alive
from support.checking import PAIR, check, verdict, write_steps
from support.cli import BIN, environment

# It leaves its session, ignores SIGTERM and maps a new file. Then it prints its pid.
DAEMON = """
import mmap, os, signal, sys
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    file = os.open(sys.argv[1], os.O_CREAT | os.O_RDWR)
    os.ftruncate(file, 1)
    memory = mmap.mmap(file, 1)
    print(os.getpid(), flush=True)
    signal.pause()
"""


@pytest.mark.parametrize(("step", "words"), [("pause", "runs its own code"), ("stop", "stopped by a signal")])
def test_a_timeout_names_the_pe_that_hangs(step, words):
    result = check(PAIR.format("init ring ring", f"init ring {step}"), "--timeout", 4, "--schedules", 2)

    assert (result.code, verdict(result.run)) == (4, ("timeout", 1)), result
    assert words in result.run["ranks"][1]["standing"]
    assert not any(is_alive(rank["pid"]) for rank in result.run["ranks"])


def test_a_pe_that_outlives_the_command_is_waited_for():
    result = check("(sleep 0.3; setsid env -i PE0 init overrun >/dev/null 2>&1 &) &")

    assert (result.code, verdict(result.run)) == (4, ("out_of_bounds", 0)), result


def test_the_survivors_of_a_crash_are_ended_so_that_the_command_goes_on():
    result = check(PAIR.format("init ring pause", "init ring abort") + "; PE0 init good")

    assert [verdict(run) for run in result.runs] == [("rank_crashed", 1), ("", None)], result


@pytest.mark.parametrize(
    ("victim", "number", "code"),
    [
        ("group", signal.SIGINT, "interrupted"),
        ("devval", signal.SIGTERM, "interrupted"),
        ("keeper", signal.SIGKILL, "keeper_lost"),
        ("group", signal.SIGKILL, None),
    ],
)
def test_a_signal_leaves_nothing_behind(tmp_path, victim, number, code):
    # These are the user's files. Tests that run meanwhile take a name with "devval" for a leftover of ours.
    mapped, written = (Path(f"/dev/shm/user-file-{os.getpid()}-{name}") for name in ("mapped", "written"))
    daemon = shlex.join([sys.executable, "-c", DAEMON, str(mapped)])
    script = write_steps(f"touch {written}; PE0 init good >/dev/null; {daemon}; sleep 1000")
    with subprocess.Popen(
        [BIN / "devval", "check", "--", "sh", "-c", script],
        stdout=subprocess.PIPE,
        cwd=tmp_path,
        env=environment(),
        start_new_session=True,
    ) as job:
        daemon_pid = int(job.stdout.readline())
        chain = [daemon_pid, *ancestors_of(daemon_pid)]
        targets = {"group": -job.pid, "devval": job.pid, "keeper": chain[chain.index(job.pid) - 1]}
        os.kill(targets[victim], number)
        job.stdout.read()  # It ends when the last process that has this pipe has ended.
    report = json.loads((tmp_path / "device_validation_artifacts/report.json").read_text())
    left = mapped.exists(), written.exists()
    mapped.unlink(missing_ok=True)
    written.unlink(missing_ok=True)

    assert (is_alive(daemon_pid), left) == (False, (False, True))
    assert (report["stage_status"], report["complete"]) == ("failed", code is not None)
    assert job.returncode == (4 if code else -signal.SIGKILL)
    assert (
        code is None or {"interrupted": "interrupted by", "keeper_lost": "keeper"}[code] in report["reason"]
    )
