"""The memory that a run is expected to take, and what follows from it."""

import textwrap
from pathlib import Path

import pytest

import devval as api
from devval.launcher.flags import make_options
from devval.launcher.planning.planner import plan
from devval.system.memory import cgroup_limits
from support.cli import devval, write_case

RECORDS_ITS_PEAK = """
    import resource

    def compute_reference(inputs, pe, n_pes):
        print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10, flush=True)
        return inputs[(pe - 1) % n_pes]
    """
RECORDS_WHEN_IT_RAN = """
    import time
    from pathlib import Path

    def build(pe):
        with Path(__file__).with_name("events").open("a") as events:
            events.write("(")
            events.flush()
            time.sleep(1)
            events.write(")")
        return lambda: pe.copy(pe.outputs[0], pe.inputs[0])
    """


def test_the_pes_of_the_ring_take_no_more_than_the_estimate(tmp_path):
    assert devval("new", "ring", "-t", "collective", cwd=tmp_path).code == 0
    (tmp_path / "ring/reference.py").write_text(textwrap.dedent(RECORDS_ITS_PEAK))
    options = {"pes": 8, "shape": (2 << 20,), "loops": 4, "backend": "sim"}
    (cell,) = plan([tmp_path / "ring"], make_options(options))

    (run,) = api.run(tmp_path / "ring", output_dir=tmp_path / "out", quiet=True, **options).runs
    peaks = [int(Path(rank.log).read_text().split("peak")[-1]) for rank in run.ranks]
    assert run.passed
    # Each PE's peak counts the one copy of everyone's inputs that all eight share.
    shared_bytes = 8 * (2 << 20) * 4
    assert cell.memory_bytes / 2 < sum(peaks) - 7 * shared_bytes < cell.memory_bytes


def test_runs_that_do_not_fit_together_take_turns_and_one_that_cannot_fit_is_refused(tmp_path, monkeypatch):
    case = write_case(tmp_path / "case", {"program.py": RECORDS_WHEN_IT_RAN}, entry={"shapes": [[8], [16]]})
    each = max(cell.memory_bytes for cell in plan([case], make_options({"backend": "sim"})))

    def run(memory):
        for module in ("planning.applicability", "supervision.scheduler"):
            monkeypatch.setattr(f"devval.launcher.{module}.usable_memory", lambda: memory)
        return api.run(case, backend="sim", output_dir=tmp_path / "out", quiet=True)

    assert (run(each).passed, (case / "events").read_text()) == (True, "()()")
    assert [run.error_code for run in run(each // 2).runs] == ["size_limit"] * 2


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/jobs/7\n", {"jobs/7/memory.max": "max\n", "jobs/memory.max": "1024\n"}),
        ("0::/seen/from/outside\n", {"memory.max": "1024\n"}),
        ("3:cpu:/other\n2:memory:/jobs\n", {"memory/jobs/memory.limit_in_bytes": "1024\n"}),
    ],
)
def test_a_containers_or_batch_jobs_limit_is_found(tmp_path, memberships, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_limits(memberships, tmp_path) == [1024]
