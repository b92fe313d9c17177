"""The built-in cases that fuse a matmul with a collective are right, and draw no finding."""

from pathlib import Path

import pytest

from support.cli import devval
from support.collectives import MATMULS, copy_case, matmul_config, run_clean

pytestmark = pytest.mark.parametrize("name", MATMULS)


def test_every_kind_of_tail(name: str, tmp_path: Path):
    configs = {
        "one_element": matmul_config((1, 1, 1), "bfloat16"),
        "one_past_a_tile": matmul_config((129, 129, 129), "float16"),
        "whole_tiles": matmul_config((128, 128, 256), "bfloat16"),
        "one_row": matmul_config((1, 40, 300), "float16"),
        "uneven_turns": matmul_config((300, 41, 77), "bfloat16", tile=32),
    }
    run_clean(copy_case(name, tmp_path, configs), "--pes", 2, cwd=tmp_path, at_least=len(configs))


@pytest.mark.parametrize(
    "flags", ["--pes 1 --eager", "--pes 3 --schedules 2 --back-to-back", "--pes 8 --loops 2"]
)
def test_every_buffer_is_used_many_times(name: str, flags: str, tmp_path: Path):
    case = copy_case(name, tmp_path, {"narrow": matmul_config(tile=16, window_bytes=1)})
    run_clean(case, *flags.split(), cwd=tmp_path)


def test_graphs_share_the_buffers_though_none_is_largest_in_every_way(name: str, tmp_path: Path):
    shapes = [(200, 40, 20), (3, 5, 700), (17, 90, 33)]
    case = copy_case(name, tmp_path, {f"m_{shape[0]}": matmul_config(shape, tile=32) for shape in shapes})

    result = devval("run", case, "--pes", 3, "--interleave", "--back-to-back", cwd=tmp_path)

    assert result.code == 0, result.output
    assert [(len(run["checks"]["graphs"]), run["findings"]) for run in result.runs] == [(3, [])]


def test_what_the_kernels_cannot_take_is_refused(name: str, tmp_path: Path):
    refused = {
        "shape is [8, 8], which has no item 2": matmul_config((8, 8)),
        "the shape is (M, N, K)": matmul_config((8, 8, 8, 8)),
        "take at most 65,535": matmul_config((1, 1, 65_536)),
        "must be a multiple of 16 up to 128": matmul_config(tile=144),
        "float16 or bfloat16, not float32": matmul_config(dtype="float32"),
    }
    case = copy_case(name, tmp_path, {f"c{index}": each for index, each in enumerate(refused.values())})

    result = devval("run", case, "--pes", 1, cwd=tmp_path)

    assert result.code == 4
    reasons = {run["config"]: run["reason"] for run in result.runs}
    for index, words in enumerate(refused):
        assert words in reasons[f"c{index}"]
