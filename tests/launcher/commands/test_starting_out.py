"""`devval new`, `list`, `schema` and `completion`."""

import json
import re
import shutil

import pytest
from jsonschema import Draft202012Validator

from devval.contracts.report import Report
from devval.launcher.cli import main
from devval.launcher.planning.catalog import builtin_cases, builtin_profiles
from support.cli import command, devval, write_case


@pytest.fixture
def printed(capsys):
    def run(*words, code=0):
        status = main(list(map(str, words)))
        output = "".join(capsys.readouterr())
        assert status == code, output
        return output

    return run


@pytest.fixture
def schema(printed):
    def load(kind):
        document = json.loads(printed("schema", kind))
        Draft202012Validator.check_schema(document)
        return Draft202012Validator(document)

    return load


@pytest.mark.parametrize("template", ["collective", "matmul", "operator", "fusion"])
def test_a_new_case_passes_at_once(tmp_path, printed, schema, template):
    folder = tmp_path / "my cases" / "算子-1"
    printed("new", folder, "--template", template)
    case = json.loads((folder / "case.json").read_text())
    Draft202012Validator(json.loads((folder / case["$schema"]).read_text())).validate(case)

    result = devval("run", folder, "--variant", "all", "--schedules", "2")

    assert result.code == 0, result
    outcomes = {
        (run["case_id"], run["stage_status"], *run["findings"], *run["warnings"]) for run in result.runs
    }
    assert outcomes == {("算子-1", "passed")}
    Report.model_validate(result.report, strict=True, extra="forbid")
    schema("report").validate(result.report)
    page = printed("report", result.output_dir).strip()
    assert page == str(result.output_dir / "report.html")
    assert '<h1 id="verdict">PASSED</h1>' in (result.output_dir / "report.html").read_text()


@pytest.mark.parametrize("line", ["aclshmem_quiet();", "aclshmem_signal_wait_until(taken"])
def test_the_collectives_exercise_draws_a_finding(tmp_path, printed, line):
    printed("new", tmp_path / "ring")
    source = tmp_path / "ring" / "ring.cpp"
    source.write_text(source.read_text().replace(line, f"// {line}"))
    result = devval("run", tmp_path / "ring", "--pes", "4", "--shape", "1024")
    assert "error[data_race]" in result.output, result
    assert re.search(r"> +\d+ \| aclshmem_putmem_nbi\(inbox", result.output)


def test_the_matmuls_exercise_draws_a_finding(tmp_path, printed):
    printed("new", tmp_path / "mine", "--template", "matmul")
    source = tmp_path / "mine" / "matmul.cpp"
    source.write_text(source.read_text().replace("PipeBarrier<PIPE_M>();", ""))
    result = devval("run", tmp_path / "mine")
    assert result.code != 0, result
    assert re.search(r"> +\d+ \| Mmad\(sums", result.output)


def test_new_overwrites_nothing(tmp_path, printed):
    (tmp_path / "program.py").write_text("mine")
    assert "already has program.py" in printed("new", tmp_path, code=2)
    assert "is not a folder" in printed("new", tmp_path / "program.py", code=2)
    assert "cannot be made" in printed("new", tmp_path / "program.py" / "ring", code=2)
    assert "cannot name a case" in printed("new", tmp_path / 'a"b', code=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("program.py", "mine")]


@pytest.mark.quick
def test_schemas_accept_what_ships_and_refuse_mistakes(schema):
    cases, profiles = schema("case"), schema("profile")
    for path in builtin_profiles().values():
        profiles.validate(json.loads(path.read_text()))
    for folder in builtin_cases().values():
        cases.validate(case := json.loads((folder / "case.json").read_text()))
    cases.validate(case | {"variants": ["fused"]})
    for mistake in ({"loops": 0}, {"inputs": [{"dtype": "flaot16"}]}, {"support_matrix": [{}]}):
        assert not cases.is_valid(case | mistake)
    assert not profiles.is_valid(case)
    assert not schema("report").is_valid(case)


@pytest.mark.quick
def test_list_shows_cases_variants_and_socs(tmp_path, printed):
    listing = json.loads(printed("list", "--json"))
    allgather = next(case for case in listing["cases"] if case["case_id"] == "aclgraph_allgather")
    assert (allgather["variants"], allgather["pes"]) == (["graph"], [2, 4, 8])
    assert "ascend950" in printed("list").rpartition("\nSoC ")[2]

    write_case(tmp_path / "good")
    write_case(tmp_path / "bad", loops=0)
    text = printed("list", tmp_path, code=4)
    assert "variants  main" in text
    assert "case.json: loops: should be greater than or equal to 1" in text


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_flags_cases_and_values(tmp_path, printed):
    (tmp_path / "completion.sh").write_text(printed("completion", "bash"))
    (tmp_path / "aclgraph_mine").mkdir()
    expected = {
        "ben": "bench",
        "run --sched": "--schedules",
        "check --sched": "--schedules",
        "run aclgraph": "aclgraph_allgather aclgraph_mine",
        "run --soc-profile ascend910b4": "ascend910b4 ascend910b4-1",
        "new --template f": "fusion",
    }
    script = """
        source completion.sh
        function=$(complete -p devval | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        for line in "$@"; do
            COMP_WORDS=(devval $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $function 2>/dev/null; echo "${COMPREPLY[*]}"
        done
        """
    result = command("bash", "-c", script, "bash", *expected, cwd=tmp_path)
    assert result.output.splitlines() == list(expected.values())
