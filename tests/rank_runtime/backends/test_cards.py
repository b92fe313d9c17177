"""The acceptance suite for a machine with Ascend cards: `pytest -m ascend`. Elsewhere it is skipped."""

import json

import pytest

from devval.launcher.planning.catalog import builtin_cases, load_case
from support.cann import real_cards
from support.cli import BIN, command, devval
from support.probes import probe_case
from support.skips import NotInCI

pytestmark = pytest.mark.ascend

CASES = [
    name
    for name, folder in builtin_cases().items()
    if any(entry.backend == "ascendc_real_device" for entry in load_case(folder).support_matrix)
]


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    return real_cards(tmp_path_factory.mktemp("cards"))


@pytest.fixture
def run(cards):
    def run(case, *flags, pes=2):
        if cards.count < pes:
            NotInCI.NPU.skip(f"{pes} cards")
        return devval("run", case, "--pes", pes, *flags, *cards.flags, env=cards.variables)

    return run


def test_the_machine_is_ready(cards):
    result = devval("doctor", "--backend", "ascend", "--json", env=cards.variables)

    statuses = {check["name"]: check["status"] for check in json.loads(result.output)["checks"]}
    assert result.code == 0 and statuses["SHMEM"] == statuses["msprof"] == "ok", result


@pytest.mark.parametrize("name", CASES)
def test_a_built_in_case_passes(run, name):
    result = run(name, "--variant", "all", pes=2 if load_case(builtin_cases()[name]).collective else 1)

    if all(each["reason"].startswith("unsupported SoC") for each in result.runs):
        NotInCI.NPU.skip("a chip that this case is for")
    assert result.code == 0, result
    assert not any(each["simulated"] for each in result.runs)


def test_the_main_job_passes_on_every_card_under_mpirun(cards):
    pes = max(count for count in (1, 2, 4, 8) if count <= cards.count)
    if pes == 1:
        NotInCI.NPU.skip("2 cards")
    result = command(
        BIN / "mpirun", "-n", pes, BIN / "devval-rank", "--loops", 50, *cards.flags, env=cards.variables
    )

    assert result.code == 0, result
    assert [each["checks"]["received"] for each in result.runs] == [50 * pes] * len(result.runs)


def test_one_wrong_element_is_found(run, tmp_path):
    result = run(probe_case(tmp_path, "pe.zero(pe.outputs[0][7:8])"))

    assert (result.code, result.run["checks"]["first_failure"]["linear_index"]) == (5, 7), result


@pytest.mark.parametrize("launch", [[], ["--eager"]], ids=["replay", "eager"])
def test_msprof_times_each_kernel_of_each_execution(run, tmp_path, launch):
    result = run(probe_case(tmp_path), "--metric", "device_kernel_duration", "--repeat", 10, *launch)

    assert result.code == 0, result
    actual = result.run["performance"]["actual"]
    assert (actual["timing_source"], len(actual["samples"]), actual["kernel_count"]) == ("msprof", 10, 3)
    assert [span["count"] for span in actual["shmem_spans"]] == [10, 10]


@pytest.mark.parametrize(
    ("trouble", "error_code"),
    [
        ("kernels.fault(pe.stream)", "sync_failed"),
        ("kernels.await_value(pe.stream, inbox, never)", "timeout"),
    ],
    ids=["fault", "hang"],
)
def test_the_cards_work_again_after_a_failure(run, tmp_path, trouble, error_code):
    failed = run(probe_case(tmp_path / "troubled", trouble), "--timeout", 30, "--device", 0)
    after = run(probe_case(tmp_path), "--device", 0)

    assert (failed.code, failed.run["error_code"], failed.run["failure"]["pe"]) == (4, error_code, 1), failed
    assert after.code == 0, after
