"""Take out or change each synchronising call of the built-in kernels in turn: the checker must notice.

A mutant counts as caught only by a finding, never by wrong numbers. MUTANT_SEED picks the schedule.
"""

import os
from collections import defaultdict
from pathlib import Path

import pytest

from support.cli import devval
from support.collectives import COLLECTIVES, MATMULS
from support.mutants import CONTROL, MUTANTS, Mutant, mutated_case, point

SEED = os.environ.get("MUTANT_SEED", "0")

# These labels and their reasons are model-labelled. The test holds each to silence and right results.
VECTOR_AFTER_VECTOR = "the compiler orders one vector instruction after another in default builds"
HARMLESS = {
    **{f"adder.h: AscendC::PipeBarrier<PIPE_V>() #{number}": VECTOR_AFTER_VECTOR for number in (1, 2, 3, 4)},
    "allreduce.cpp: sums.claim() #1": "a peer publishes its next terms only after it acknowledges the sums",
}

CASE_FOR_HEADER = {
    "adder.h": "allreduce",
    "mover.h": "aclgraph_allgather",
    "multiplier.h": "matmul_allreduce",
    "rows.h": "alltoall",
    "staging.h": "reduce_scatter",
}


def home(mutant: Mutant) -> str:
    return CASE_FOR_HEADER.get(mutant.path.name, mutant.path.parent.name)


def test_every_label_names_a_mutant():
    assert set(HARMLESS) <= {mutant.name for mutant in MUTANTS}
    assert {home(mutant) for mutant in MUTANTS} == {*COLLECTIVES, *MATMULS}


@pytest.mark.parametrize("name", [*COLLECTIVES, *MATMULS])
def test_each_mutant_is_caught_or_harmless(name: str, tmp_path: Path):
    mutants = {mutant.number: mutant for mutant in MUTANTS if home(mutant) == name}
    dtype, pes = ("float16", 2) if name in MATMULS else ("int32", 3)
    points = {f"{number}_{dtype}": point(name, number, dtype) for number in (CONTROL, *mutants)}
    for number, mutant in mutants.items():
        if mutant.path.name == "adder.h":
            points[f"{number}_float16"] = point(name, number, "float16")
    case = mutated_case(name, tmp_path, points)

    result = devval("run", case, "--pes", pes, "--variant", "all", "--seed", SEED, cwd=tmp_path)

    runs = defaultdict(list)
    for run in result.runs:
        runs[int(run["config"].split("_")[0])].append(run)
    assert set(runs) == {CONTROL, *mutants}, result.output
    wrong = []
    for number, group in runs.items():
        label = mutants[number].name if number != CONTROL else "the control"
        if number == CONTROL or label in HARMLESS:
            if not all(run["stage_status"] == "passed" and not run["findings"] for run in group):
                wrong.append(f"{label} should be clean")
        elif not any(finding["severity"] == "error" for run in group for finding in run["findings"]):
            wrong.append(f"{label} was not caught")
    assert not wrong
