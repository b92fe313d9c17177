"""A cube core's pipes, queues and memories, and how it works with the vector cores and with peers."""

import pytest

STEPS = ["fetch load", "load multiply", "multiply store"]
EVENTS = ["MTE2_MTE1", "MTE1_M", "M_FIX", "MTE1_MTE2", "M_MTE1", "FIX_M"]
MEMORIES = ["L1", "L0A", "L0B", "L0C", "BT", "FB"]

# The scenario and its number, the finding, the lines at which it points, and words of its message or hint.
FAULTS = [
    *(("cube_events", at, "error pipe_sync", STEPS[at % 3], f"::{name}>") for at, name in enumerate(EVENTS)),
    *(("cube_queues", at, "error pipe_sync", lines, f"::{EVENTS[at]}>") for at, lines in enumerate(STEPS)),
    ("events_of_a_cube_pipe", 0, "error pipe_sync", "sets", "M_MTE1 a second time"),
    *(
        ("cube_memories", at, "error hardware_limit", "takes", f"in {name} ")
        for at, name in enumerate(MEMORIES)
    ),
    ("cube_call_without_cube_core", 0, "error hardware_limit", "multiply", "needs a cube core"),
    ("vector_call_on_l1", 0, "error hardware_limit", "duplicates", "lies in L1, but must lie in UB"),
    ("hand_over", 0, "error data_race", "store takes_tile", "CrossCoreSetFlag<2, PIPE_FIX>"),
    ("hand_over", 1, "error data_race", "store takes_tile", "the same block"),
    ("hand_over", 2, "error data_race", "store takes_tile", "CrossCoreSetFlag<2, PIPE_MTE2>"),
    ("hand_over", 3, "error data_race", "store takes_tile", "CrossCoreSetFlag<2, PIPE_MTE2>"),
    ("hand_over", 4, "error deadlock", "awaits_taken", "1 of 2 have set it"),
    ("hand_over", 5, "warning pipe_sync", "acknowledges", "ends without waiting"),
    ("hand_over", 6, "error data_race", "puts receives", "still in flight"),
    *(("join_both_kinds", pair, "error data_race", "store takes_tile", "cube core") for pair in range(3)),
    ("join_both_kinds", 3, "error deadlock", "joins", "6 of 9 have come"),
    ("vector_cores_of_a_block", 0, "error data_race", "puts receives", ""),
    ("flag_counter", 0, "error hardware_limit", "sets", "holds 0 to 15"),
    ("one_flag_in_two_modes", 0, "error pipe_sync", "", "cannot tell the two apart"),
    ("one_flag_on_two_pipes", 0, "warning pipe_sync", "sets", "on pipe FIX"),
    ("more_blocks_than_cube_cores", 0, "error hardware_limit", "joins", "fit on the chip"),
    ("mode_left_on_a_cube_core", 0, "error mode_left_on", "left_on store", "the atomic mode"),
]
# Only these have different repairs for different numbers.
REPAIRS = sorted({(name, number if name == "join_both_kinds" else 0) for name, number, *_ in FAULTS})


@pytest.mark.parametrize(("name", "number", "verdict", "lines", "words"), FAULTS)
def test_the_fault_is_named_on_any_schedule(scenarios, name, number, verdict, lines, words):
    for seed in (0, 1):
        findings = scenarios.run(name, 2, faulty=True, number=number, seed=seed).findings
        assert [
            finding
            for finding in findings
            if f"{finding.severity} {finding.kind}" == verdict
            and scenarios.marks(finding) >= set(lines.split())
            and words in f"{finding.message} {finding.hint}"
        ], findings


@pytest.mark.parametrize(("name", "number"), [*REPAIRS, ("cube_kernel_beside_vector_kernel", 0)])
def test_the_repair_is_silent_and_right(scenarios, name, number):
    for seed in range(4):
        scenarios.run(name, 2, number=number, seed=seed).assert_clean()
    scenarios.run(name, 2, number=number, checked=False).assert_clean()


def test_a_finding_tells_the_kinds_of_core_apart(scenarios):
    sites = scenarios.run("hand_over", 2, faulty=True, number=0).findings[0].sites
    assert {(site.core_word, site.action.split()[0]) for site in sites} == {
        ("cube core", "Fixpipe"),
        ("core", "DataCopy"),
    }


@pytest.mark.parametrize("vector_cores", [0, 1, 2])
def test_each_kind_of_core_runs_its_own_code_with_its_own_indices(scenarios, vector_cores):
    outcome = scenarios.run("indices", number=vector_cores)
    outcome.assert_clean()
    cubes = [f"[PE 0 cube core {index}] AIC {index} of 2, part 0 of 1" for index in range(2)]
    vectors = [
        f"[PE 0 core {index}] AIV {index} of 2, part {index % vector_cores} of {vector_cores}"
        for index in range(2 * vector_cores)
    ]
    assert sorted(outcome.outputs[0].splitlines()) == sorted(cubes + vectors)
