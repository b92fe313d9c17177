"""The built-in profiles, and what a user's profile takes from them."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from devval.contracts.profile import Profile
from devval.launcher.planning.catalog import load_builtin_profiles, load_profile
from devval.profiles.chips import guess_arch
from support.cli import REPOSITORY, devval, write_case

RELEASED = REPOSITORY / "tests/project/stored/v1/profile.json"


def released(**changes):
    return json.loads(RELEASED.read_text()) | changes


@pytest.mark.quick
def test_every_chip_has_a_profile_under_its_name_in_lower_case():
    named = [each for each in load_builtin_profiles() if each.profile == each.soc_version.lower()]

    assert Counter(each.chip.family for each in named) == {
        "Ascend910B": 6,
        "Ascend910_93": 7,
        "Ascend950": 35,
    }


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "soc_version", "figures"),
    [
        ("ascend910b3", "Ascend910B3", (40, 20, 192 << 10, 64 << 30, 40, 1800, 32)),
        ("ascend950", "Ascend950PR_9579", (56, 28, 248 << 10, 128 << 30, 4096, 1650, 16)),
    ],
)
def test_released_profiles_keep_their_figures(name, soc_version, figures):
    profile, _ = load_profile(name)
    chip, costs, blocks = profile.chip, profile.cost_model, profile.resources.max_block_dimension
    sizes = chip.vector_cores, chip.cube_cores, chip.ub_bytes, chip.memory_bytes

    assert profile.soc_version == soc_version
    assert (*sizes, blocks, costs.clock_mhz, costs.copy_bytes_per_cycle) == figures


@pytest.mark.quick
def test_a_file_of_the_first_release_gains_the_later_fields_of_its_chip():
    old, _ = load_profile(None, RELEASED)
    # The file has figures of its own for these, which were guesses.
    latencies = {"copy_latency_cycles", "vector_latency_cycles", "launch_cycles"}
    own = {"sources": True, "cost_model": latencies}

    assert old.model_dump(exclude=own) == load_profile(old.profile)[0].model_dump(exclude=own)
    assert old.cost_model.model_dump(include=latencies).items() <= released()["cost_model"].items()
    assert (old.chip.l2_bytes, old.chip.l0c_bytes, old.chip.rows_need_alignment) == (
        168 << 20,
        128 << 10,
        True,
    )


@pytest.mark.quick
def test_what_a_file_says_wins_and_the_rest_follows_its_arch():
    hardware = {"arch": "3510", "vector_cores": 2, "ub_bytes": 4096, "extended_dtypes": False}
    profile = Profile.model_validate(released(hardware=hardware))
    chip = Profile.model_validate_json(profile.model_dump_json()).chip
    implied = Profile.model_validate(released(hardware=None)).chip

    assert (chip.ub_bytes, chip.extended_dtypes, chip.cube_cores) == (4096, False, 0)
    assert (chip.family, chip.l0c_bytes, chip.rows_need_alignment) == ("Ascend950", 256 << 10, False)
    assert (implied.family, implied.ub_scratch_bytes) == ("Ascend910_93", 8192)


@pytest.mark.quick
def test_the_arch_of_an_unlisted_chip_follows_from_its_name():
    names = ["Ascend950XY_1", "Ascend910B9", "Ascend910_9399", "Ascend310P7", ""]

    assert list(map(guess_arch, names)) == ["3510", "2201", "2201", "2002", "2201"]


@pytest.mark.parametrize("arch", ["2210", "2002"])
def test_an_arch_that_devval_cannot_run_is_refused(arch, tmp_path):
    path = tmp_path / "chip.json"
    path.write_text(json.dumps(released(hardware=released()["hardware"] | {"arch": arch})))
    (source := tmp_path / "main.cpp").write_text("int main() {}")

    for command in (("run", write_case(tmp_path / "c")), ("exec", source)):
        result = devval(*command, "--backend", "sim", "--profile", path, cwd=tmp_path)
        assert result.code == 4, result
        assert f"unknown arch '{arch}'" in str(result)


def test_list_gives_a_file_for_each_profile_that_a_case_runs_on():
    listed = json.loads(devval("list", "--json").output)
    socs = {soc["soc"]: soc for soc in listed["socs"]}
    (case,) = (case for case in listed["cases"] if case["case_id"] == "allreduce")

    assert (set(case["socs"]), case["archs"]) == (set(socs), ["2201", "3510"])
    profile = json.loads(Path(socs["ascend910b1"]["path"]).read_text())
    assert profile["ascir"] == {"platform": "2201", "core_type": 48, "ub_size": 196608}


@pytest.mark.quick
def test_profiles_come_back_after_the_cache_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setenv("DEVVAL_CACHE_DIR", str(tmp_path / "cache"))
    before, _ = load_profile("ascend910b1")
    shutil.rmtree(tmp_path / "cache")

    assert load_profile("ascend910b1")[0] == before
