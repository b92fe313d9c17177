"""A matrix entry that names an arch instead of profiles."""

import json

import pytest

from devval.contracts.options import Options
from devval.launcher.planning.catalog import builtin_cases, builtin_profiles
from devval.launcher.planning.planner import plan
from devval.launcher.planning.validation import validate_case
from devval.profiles.ascend import ascend_profiles
from support.cli import REPOSITORY, devval, write_case

TEMPLATES = sorted(path.parent for path in REPOSITORY.glob("launcher/templates/*/case.json"))


def planned(case, **options):
    return plan([case], Options(backend="sim", **options))


def by_arch(folder, arch, **entry):
    return write_case(folder / "c", entry={"soc": None, "arch": arch} | entry)


@pytest.mark.parametrize("case", [*builtin_cases().values(), *TEMPLATES], ids=lambda path: path.name)
def test_what_ships_is_planned_alike_on_every_ascend_profile_or_says_why_not(case):
    labels = [cell.report.label for cell in planned(case)]

    for soc, profile in ascend_profiles().items():
        cells = planned(case, soc_profile=soc)
        if "matmul" in case.name and profile["hardware"]["arch"] == "3510":
            assert [(cell.run, cell.report.stage_status) for cell in cells] == [(None, "not_applicable")]
            continue
        assert [cell.run and (cell.run.profile.profile, cell.report.label) for cell in cells] == [
            (soc, label) for label in labels
        ]


@pytest.mark.parametrize(
    ("soc", "arguments"),
    [
        ("ascend910b1", ["ring_put_signal", "--pes", 2]),
        ("ascend950pr_950z", ["aclgraph_allgather", "--pes", 2, "--shape", 4099, "--loops", 2]),
        ("ascend950dt_95a1", ["as_strided", "--config", "T1"]),
        ("ascend910b4-1", ["softmax", "--shape", 8, 100]),
    ],
)
def test_built_in_cases_run_on_chips_that_they_do_not_name(soc, arguments, tmp_path):
    result = devval("run", *arguments, "--backend", "sim", "--soc-profile", soc, cwd=tmp_path)

    assert result.code == 0, result
    assert {(run["soc"], run["stage_status"]) for run in result.report["runs"]} == {(soc, "passed")}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arch", "entry", "soc"),
    [
        ("2201", {}, "ascend910_9362"),
        ([3510, 2201], {}, "ascend950"),
        ("3510", {"soc": "ascend910b2"}, "ascend910b2"),
    ],
)
def test_the_simulator_takes_the_first_soc_or_else_the_first_arch(arch, entry, soc, tmp_path):
    (cell,) = planned(by_arch(tmp_path, arch, **entry))

    assert cell.run.profile.profile == soc


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arch", "options", "words"),
    [
        ("2201", {"soc_profile": "ascend950"}, "choose one of the profiles of arch 2201"),
        ("2210", {}, "support_matrix[0]: unknown arch '2210'"),
        ("sm_10", {}, "no built-in profile has the arch 'sm_10'"),
        (None, {}, 'needs "soc"'),
    ],
)
def test_a_wrong_arch_is_refused(arch, options, words, tmp_path):
    (cell,) = planned(by_arch(tmp_path, arch), **options)

    assert (cell.run, cell.report.error_code) == (None, "invalid_case")
    assert words in cell.report.reason


@pytest.mark.parametrize("name", ["3510", "ascend950"])
def test_a_case_that_is_not_for_a_chip_neither_passes_nor_is_invalid(name, tmp_path):
    case = write_case(tmp_path / "c", entry={"soc": None, "arch": "2201"}, not_applicable={name: "no cube"})

    result = devval("run", case, "--soc-profile", "ascend950")

    assert (result.code, result.run["stage_status"]) == (3, "not_applicable")
    assert "unsupported SoC ascend950: no cube" in result.output


def test_an_arch_covers_a_users_own_profile(tmp_path):
    profile = json.loads(builtin_profiles()["ascend910b1"].read_text())
    (path := tmp_path / "mine.json").write_text(json.dumps(profile | {"profile": "mine", "dtypes": ["int8"]}))
    case = by_arch(tmp_path, "2201")

    assert planned(case, profile=path)[0].report.reason == "profile dtype mismatch"
    assert validate_case(case, Options()) == ([], [])
    errors, (warning,) = validate_case(case, Options(profile=path))
    assert not errors and "on mine, a cell does not apply" in warning
