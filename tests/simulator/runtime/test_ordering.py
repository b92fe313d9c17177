"""Each faulty scenario gets its finding on every schedule, and its repaired twin gets none."""

import platform
from dataclasses import dataclass

import pytest

SET, ADD = 0, 1
SDMA, ROCE, UDMA = 2, 4, 8
MEANS, LOOKS = 7, 5


@dataclass(frozen=True)
class Twin:
    name: str
    pes: int
    kind: str
    lines: str
    number: int = 0
    severity: str = "error"
    says: str = ""

    def __str__(self):
        return f"{self.name}-{self.number}"


TWINS = [
    *(Twin("ring", 3, "data_race", "pass_get", number) for number in range(0, MEANS * LOOKS, LOOKS + 1)),
    Twin("frozen_round", 2, "stale_signal", "pass_put pass_get frozen_launch", 0, says="`round` = 1"),
    Twin("frozen_round", 2, "stale_signal", "pass_put pass_get frozen_launch", 3, says="`round` = 1"),
    Twin("later_signal", 2, "data_race", "chunk_put chunk_get", SET),
    Twin("later_signal", 2, "data_race", "chunk_put chunk_get", ADD),
    Twin("counter", 4, "data_race", "count_put count_get"),
    Twin("copies_in_one_pipe", 2, "data_race", "copied_data copied_get"),
    Twin("scalar_word", 2, "data_race", "scalar_store scalar_load", 0, says="scalar cache"),
    Twin("scalar_word", 2, "data_race", "scalar_store scalar_load", 1),
    Twin("engine", 3, "data_race", "engine_signal engine_get", SDMA, says="aclshmemx_sdma_quiet"),
    Twin("engine", 3, "data_race", "engine_signal engine_get", ROCE, says="aclshmemx_roce_quiet"),
    Twin("engine", 3, "data_race", "engine_signal engine_get", UDMA, says="aclshmemx_udma_quiet"),
    Twin("udma_signal", 2, "data_race", "udma_put udma_get"),
    Twin("team_barrier", 4, "data_race", "barrier_put barrier_get"),
    Twin("lock", 2, "data_race", "locked_update"),
    Twin("adjacent_flags", 2, "shared_cache_line", "line_signal", says="64 bytes apart"),
    Twin("adjacent_blocks", 2, "shared_cache_line", "pair_signal"),
    Twin("passing_value", 2, "missed_signal", "exchange_signal exchange_wait"),
    Twin("wrapping_value", 2, "signal_overflow", "exchange_wait", says="32-bit"),
    Twin("late_clear", 2, "data_race", "late_clear exchange_signal exchange_wait", says="starves"),
    Twin("unset_flag", 2, "uninitialized_read", "exchange_wait"),
    Twin("two_streams", 2, "data_race", "exchange_signal set_launch", SET, says="event"),
    Twin("two_streams", 2, "data_race", "count_on_wait add_launch", ADD, says="event"),
    Twin("two_barriers", 2, "data_race", "stream_barrier host_barrier"),
    Twin("early_free", 2, "use_after_free", "same_put early_free"),
    Twin("pipeline", 1, "pipe_sync", "copy_in compute", 0, says="MTE2_V"),
    Twin("pipeline", 1, "pipe_sync", "copy_out", 2, says="MTE3_"),
    Twin("pipeline", 1, "pipe_sync", "compute peek", 3, says="V_S"),
    Twin("events", 1, "pipe_sync", "set_event", 21, says="second time"),
    Twin("events", 1, "pipe_sync", "set_event", 10, says="without waiting"),
    Twin("events", 1, "pipe_sync", "wait_event", 12, says="hangs"),
    Twin("events", 1, "pipe_sync", "wait_event", 112, says="hangs"),
    Twin("scalar_to_pipe", 1, "pipe_sync", "ub_store ub_copy", says="S_MTE3"),
    Twin("cores", 1, "data_race", "rotate_write rotate_read", says="SyncAll"),
    Twin("many_blocks", 1, "data_race", "block_store"),
    Twin("atomic_copies", 1, "data_race", "atomic_copy"),
    Twin("reread_word", 1, "data_race", "scale_store scale_load"),
    Twin("struct_copies", 1, "data_race", "struct_copy"),
    Twin("strided", 1, "data_race", "column_copy", says="32 bytes"),
    Twin("overrun", 1, "out_of_bounds", "words_out", says="has 8188 bytes"),
    Twin("host_pointer", 1, "out_of_bounds", "words_in", says="not device memory"),
    Twin("device_pointer", 1, "out_of_bounds", "host_store"),
    Twin("null_pointer", 1, "out_of_bounds", "wild_store"),
    Twin("unwritten_gm", 1, "uninitialized_read", "words_in"),
    Twin("unwritten_ub", 1, "uninitialized_read", "garbage_out"),
    Twin("freed_input", 1, "use_after_free", "words_in free_input"),
    Twin("early_readback", 1, "data_race", "words_out readback", says="synchronise"),
    Twin("side_stream", 1, "data_race", "words_in words_out first_launch second_launch", 0),
    Twin("side_stream", 1, "data_race", "words_in words_out first_launch second_launch", 1),
    Twin("pinned_slot", 1, "data_race", "slot_store slot_copy", 0, says="graph's node"),
    Twin("pinned_slot", 1, "data_race", "slot_copy", 1, says="graph's node"),
    Twin("pinned_result", 1, "data_race", "result_copy result_load"),
    Twin("blocking_in_capture", 1, "capture_violation", "capture_memset", says="107030"),
    Twin("no_blocks", 1, "hardware_limit", "empty_launch"),
]


@pytest.mark.parametrize("twin", TWINS, ids=str)
def test_the_fault_is_named_on_any_schedule(scenarios, twin):
    for seed in (0, 1):
        outcome = scenarios.run(twin.name, twin.pes, faulty=True, number=twin.number, seed=seed)
        matches = [
            finding
            for finding in outcome.findings
            if (finding.kind, finding.severity) == (twin.kind, twin.severity)
            and scenarios.marks(finding) >= set(twin.lines.split())
            and twin.says in finding.message + finding.hint
        ]
        assert matches, (seed, outcome.findings, outcome.outputs)


@pytest.mark.parametrize("twin", TWINS, ids=str)
def test_the_repaired_twin_is_right_and_silent(scenarios, twin):
    for seed in range(4):
        scenarios.run(twin.name, twin.pes, number=twin.number, seed=seed).assert_clean()
    scenarios.run(twin.name, twin.pes, number=twin.number, checked=False).assert_clean()


@pytest.mark.parametrize("number", range(MEANS * LOOKS))
def test_every_way_to_signal_orders_every_way_to_look(scenarios, number):
    for seed in (0, 1, 2):
        scenarios.run("ring", 3, number=number, seed=seed).assert_clean()


def test_unordered_writes_are_an_error_only_if_their_bytes_differ(scenarios):
    assert scenarios.run("same_target", 2, faulty=True).only("data_race").severity == "error"
    assert scenarios.run("same_target", 2).only("data_race").severity == "warning"


def test_a_kernel_goes_on_after_each_division_by_zero(scenarios):
    scenarios.run("division", number=7).assert_clean()
    if platform.machine() != "x86_64":
        return  # No other host traps a division.
    outcome = scenarios.run("division", number=0)
    assert [(finding.kind, finding.severity) for finding in outcome.findings] == [
        ("hardware_limit", "error")
    ] * 3
    assert scenarios.marks(outcome.findings[1]) == {"remainder"}
    assert outcome.statuses == [0]


def test_the_first_value_of_an_uninitialised_flag_is_no_wrap(scenarios):
    kinds = {finding.kind for finding in scenarios.run("stuck_on_unset_flag", 2).findings}
    assert "deadlock" in kinds and "signal_overflow" not in kinds


def test_a_finding_has_both_sides_and_counts_its_repeats(scenarios):
    outcome = scenarios.run("team_barrier", 4, faulty=True)
    race = outcome.only("data_race")
    assert outcome.statuses == [0] * 4
    assert race.count == 16
    writer, reader = sorted((race.sites[0], race.sites[-1]), key=lambda site: site.line)
    assert reader.pe == (writer.pe + 1) % 4
    assert writer.core == (reader.core + 1) % 4
    assert (writer.offset, writer.length) == (reader.offset, reader.length) == (writer.core * 8192, 8192)
    assert writer.buffer.startswith("aclshmem_align@main.cpp:")


def test_a_missing_event_also_gives_wrong_numbers_without_the_checker(scenarios):
    assert "first 5" in scenarios.run("pipeline", checked=False).outputs[0]
    assert "first 5" not in scenarios.run("pipeline", faulty=True, number=0, checked=False).outputs[0]
