"""The built-in collectives are right, and draw no finding, however they are run."""

from pathlib import Path

import pytest

from support.cli import devval
from support.collectives import COLLECTIVES, MOE, config, copy_case, dtypes_of, run_clean

# Less than any slot can hold, so the data goes through the smallest staging buffer in many rounds.
NARROW = {"window_bytes": 1}


@pytest.fixture
def narrow_cases(tmp_path: Path) -> Path:
    for name in COLLECTIVES:
        copy_case(name, tmp_path / "cases", {"narrow": config(name, 2501, **NARROW)})
    return tmp_path / "cases"


@pytest.mark.parametrize("name", COLLECTIVES)
def test_every_dtype_and_tail_size(name: str, tmp_path: Path):
    configs = {dtype: config(name, 40_001, dtype) for dtype in dtypes_of(name)}
    configs["one_element"] = config(name, 1, "bfloat16")
    configs["one_past_a_grain"] = config(name, 257, "float16")
    run_clean(copy_case(name, tmp_path, configs), "--pes", 3, cwd=tmp_path, at_least=len(configs))


@pytest.mark.parametrize(
    "flags",
    [
        "--pes 1",
        "--pes 6 --loops 4",
        "--pes 3 --schedules 3",
        "--pes 2 --eager",
        "--pes 3 --loops 8 --back-to-back",
        "--pes 4 --loops 8 --no-check --skew 3",
    ],
)
def test_many_rounds_through_a_narrow_window(flags: str, narrow_cases: Path, tmp_path: Path):
    run_clean(narrow_cases, *flags.split(), cwd=tmp_path, at_least=len(COLLECTIVES))


@pytest.mark.parametrize("name", COLLECTIVES)
def test_graphs_of_different_sizes_can_share_the_buffers(name: str, tmp_path: Path):
    case = copy_case(name, tmp_path, {f"size_{size}": config(name, size) for size in (3, 2501, 40_001)})

    result = devval("run", case, "--pes", 3, "--interleave", "--back-to-back", cwd=tmp_path)

    assert result.code == 0, result.output
    assert [(len(run["checks"]["graphs"]), run["findings"]) for run in result.runs] == [(3, [])]


@pytest.mark.quick
def test_allgather_with_senders_and_receivers_beyond_the_window(tmp_path: Path):
    run_clean("aclgraph_allgather", "--pes", 3, "--shape", 1_200_001, "--seed", 1, cwd=tmp_path)


def test_allgather_with_more_rounds_than_a_magic_has_tags(tmp_path: Path):
    name = "aclgraph_allgather"
    case = copy_case(name, tmp_path, {"long": config(name, 1025 * 1024, **NARROW)})
    run_clean(case, "--pes", 2, "--loops", 2, cwd=tmp_path)


def test_allgather_on_64_pes(tmp_path: Path):
    run_clean("aclgraph_allgather", "--pes", 64, "--shape", 33, "--loops", 2, cwd=tmp_path)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_allgather_reference_rounds_as_the_kernel_over_many_loops(dtype: str, tmp_path: Path):
    run_clean(
        "aclgraph_allgather", "--pes", 2, "--shape", 300, "--dtype", dtype, "--loops", 300, cwd=tmp_path
    )


def test_moe_refuses_a_shape_that_is_no_matrix(tmp_path: Path):
    result = devval("run", MOE, "--pes", 2, "--shape", 4, 4, 4, cwd=tmp_path)
    assert result.code == 4
    assert "(token capacity, hidden size)" in result.output
