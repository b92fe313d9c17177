"""`devval graph` and `run --debug`."""

import json
import re
from itertools import combinations, pairwise
from pathlib import Path

import pytest

from devval.launcher.planning.catalog import builtin_profiles
from support.cli import devval
from support.fusion import fusion_case, handwritten_case

TENSOR, TILE, EXECUTE, BLOCK = range(4)


def functions(path, stage):
    return [item for item in json.loads(path.read_text())["functions"] if item["graphtype"] == stage]


def tasks(folder):
    return [
        event
        for event in json.loads((folder / "merged_swimlane.json").read_text())["traceEvents"]
        if event["ph"] == "X"
    ]


@pytest.fixture(scope="module")
def dump():
    result = devval("graph", "softmax", "--shape", 50, 60_000)
    assert result.code == 0 and str(result.output_dir / "graph.html") in result.output, result
    return result.output_dir


def test_each_pass_starts_from_what_the_one_before_left(dump):
    passes = sorted(dump.glob("Pass_*"))
    assert {"ConstantFolding", "ExpandFunction", "AllocateBuffers", "InsertSync"} <= {
        path.name[8:] for path in passes
    }
    for earlier, later in pairwise(passes):
        after, before = sorted(earlier.glob("After_*.json")), sorted(later.glob("Before_*.json"))
        assert after and [path.read_text() for path in after] == [path.read_text() for path in before]


def test_the_page_names_its_shape_and_offers_a_pass_that_only_places_buffers(dump):
    page = (dump / "graph.html").read_text()
    assert "shape 50x60000" in page and re.search(r'"moment":"After \d+ AllocateBuffers"', page)


def test_the_program_has_four_stages_and_every_call_has_its_block(dump):
    program = dump / "program.json"
    assert [len(functions(program, stage)) for stage in (TENSOR, TILE, EXECUTE)] == [1, 1, 1]
    calls = functions(program, EXECUTE)[0]["operations"]
    assert {call["calleehash"] for call in calls} == {block["hash"] for block in functions(program, BLOCK)}
    assert {call["opcode"] for call in calls} == {"CALL"} and len(calls) == len(tasks(dump))


def test_blocks_have_syncs_and_their_operands_lie_apart_in_ub(dump):
    blocks = functions(dump / "program.json", BLOCK)
    assert {"COPY_IN", "SYNC_SRC", "SYNC_DST", "COPY_OUT"} <= {
        item["opcode"] for block in blocks for item in block["operations"]
    }
    for block in blocks:
        spans = {
            item["magic"]: item["mem_range"] for item in block["tensors"] if item["mem_type"]["asis"] == 0
        }
        assert all(0 <= start < end <= 184 * 1024 for start, end in spans.values())
        for item in block["operations"]:
            for a, b in combinations({*item["ioperands"], *item["ooperands"]} & set(spans), 2):
                assert spans[a][1] <= spans[b][0] or spans[b][1] <= spans[a][0]


def test_the_swimlane_is_an_estimate_from_the_profile(dump, tmp_path):
    assert "estimate" in json.loads((dump / "merged_swimlane.json").read_text())["otherData"]["label"]
    events = sorted(tasks(dump), key=lambda event: (event["tid"], event["ts"]))
    assert len({event["tid"] for event in events}) == 40
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in pairwise(events) if a["tid"] == b["tid"])
    profile = json.loads(builtin_profiles()["ascend910_9362"].read_text())
    for rate in ("clock_mhz", "hbm_gb_s", "l2_gb_s"):
        profile["cost_model"][rate] /= 2
    (tmp_path / "slow.json").write_text(json.dumps(profile))
    slow = devval("graph", "softmax", "--shape", 50, 60_000, "--profile", tmp_path / "slow.json").output_dir
    assert [event["dur"] for event in tasks(slow)] == pytest.approx(
        [2 * event["dur"] for event in tasks(dump)], abs=1e-4
    )


def test_a_dump_folder_is_drawn_again(dump, tmp_path):
    result = devval("graph", dump, "-o", tmp_path / "page.html")
    assert result.code == 0 and (tmp_path / "page.html").read_text() == (dump / "graph.html").read_text(), (
        result
    )


def test_a_chain_has_a_dump_for_each_step():
    result = devval("graph", "isinf_maskedfill_fusion", "--variant", "unfused")
    assert len(list(result.output_dir.glob("step_*/program.json"))) == 3, result


def test_debug_dumps_beside_the_run(tmp_path):
    result = devval("run", fusion_case(tmp_path / "case"), "--debug")
    assert result.code == 0, result
    folder = Path(result.run["folder"])
    assert "NEG" in {item["opcode"] for item in functions(folder / "program.json", TENSOR)[0]["operations"]}
    assert tasks(folder) and "autofuse_under_test" in (folder / "graph.html").read_text()


def test_what_has_no_graph_is_refused(tmp_path):
    result = devval("graph", tmp_path)
    assert result.code == 4 and "no dump" in result.output, result
    result = devval("graph", handwritten_case(tmp_path / "case"))
    assert result.code == 2 and "no graph to lower" in result.output, result
