"""run.sh. CI also runs it once from nothing, which needs a package index."""

import subprocess
import sys

import pytest

from support.cli import BIN, REPOSITORY, command
from support.jobs import Job, free_ipport

SCRIPT = REPOSITORY / "run.sh"


@pytest.fixture
def set_up(tmp_path):
    """This environment, passed off as the one that run.sh made."""
    (tmp_path / "venv").mkdir()
    (tmp_path / "venv/bin").symlink_to(BIN)
    stamped = f"{REPOSITORY}\n".encode() + b"".join(
        (REPOSITORY / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")
    )
    (tmp_path / "venv/installed").write_bytes(subprocess.check_output(["cksum"], input=stamped))
    return {"DEVVAL_VENV": tmp_path / "venv", "PYTHON": f"{sys.executable}-must-not-be-needed"}


@pytest.mark.parametrize(
    "words",
    [
        "-pes",
        "-pes 0",
        "-pes four",
        "-pes -type int",
        "-gnpus -1",
        "-fnpu 1.5",
        "-fpe 2",
        "-type double",
        "-tool gdb",
        "-ipport 127.0.0.1:8766",
        "-ipport tcp://127.0.0.1:80",
        "-ranks 2",
    ],
)
def test_a_bad_or_missing_value_exits_2_and_names_the_flag(words):
    result = command(SCRIPT, *words.split())

    assert result.code == 2
    assert words.split()[0] in result.output


def test_the_defaults_and_their_notes(set_up):
    result = command(SCRIPT, "-fnpu", 3, env=set_up)

    assert result.code == 0, result
    assert "-gnpus lowered from 8" in result.output and result.output.count("msprof") == 1
    assert [[rank["device"] for rank in run["ranks"]] for run in result.runs] == [[3, 4], [3, 4]]


def test_two_halves_of_a_job_meet(set_up, tmp_path):
    words = [SCRIPT, "-pes", 3, "-gnpus", 2, "-ipport", free_ipport(), "-fpe"]
    with Job([*words, 2], tmp_path, set_up) as second, Job([*words, 0], tmp_path, set_up) as first:
        results = [first.finish(), second.finish()]

    assert [result.code for result in results] == [0, 0], results
    assert [run["checks"]["grid"] for run in results[0].runs] == [["..."] * 3] * 2
