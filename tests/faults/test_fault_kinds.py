"""Each faulty kernel draws a finding of the right kind at the right lines, and its repaired twin draws none.

The frozen epoch, the signal that overtakes its data and the reuse before a read are in test_tutorial.py.
"""

from pathlib import Path

import pytest

from support.scenarios import expect_finding, expect_silence, run_scenarios

ERRORS = {
    "host_overtakes_replay": ("data_race", "host_writes_round graph_reads_round"),
    "host_overtakes_pinned_slot": ("data_race", "host_writes_slot"),
    "early_readback": ("data_race", "early_readback graph_reads_round"),
    "missed_value": ("missed_signal", "overwriting_signal missing_wait"),
    "reset_erases_signal": ("data_race", "reset erased_signal"),
    "epoch_wrap": ("signal_overflow", "wrapping_set"),
    "counter_wrap": ("signal_overflow", "wrapping_add"),
    "two_streams_one_flag": ("data_race missed_signal", "contested_signal"),
    "wrong_target": ("out_of_bounds", "stray_signal"),
    "shared_cache_line": ("shared_cache_line", "first_in_line second_in_line"),
    "adjacent_counters": ("shared_cache_line", "plain_store_in_line"),
    "divergent_collectives": ("collective_mismatch", "early_barrier allocation"),
    "unequal_allocations": ("collective_mismatch", "unequal_allocation"),
    "circular_wait": ("deadlock", "circular_wait"),
    "put_past_allocation": ("out_of_bounds", "overrunning_put"),
    "load_past_allocation": ("out_of_bounds", "overrunning_load"),
    "misaligned_tile": ("misaligned", "misaligned_copy"),
    "uncleared_accumulator": ("uninitialized_read", "adds_garbage"),
    "freed_under_graph": ("use_after_free", "graph_reads_round early_free"),
    "compute_overtakes_copy": ("pipe_sync", "copy_in early_compute"),
    "scalar_overtakes_copy": ("pipe_sync", "copy_for_scalar early_scalar_read"),
    "tile_refilled_early": ("pipe_sync", "refill copy_out"),
    "scratch_under_tile": ("pipe_sync", "fills_scratch put_through_scratch"),
    "two_puts_one_scratch": ("pipe_sync", "first_put second_put"),
    "event_left_raised": ("pipe_sync", "lone_set"),
    "cores_not_joined": ("data_race", "first_core_writes second_core_reads"),
    "sync_in_capture": ("capture_violation", "sync_in_capture"),
    "failed_assertion": ("assertion", "assertion"),
    "too_many_blocks": ("hardware_limit", "crowded_sync"),
}

WARNINGS = {
    "identical_writes": ("data_race", "identical_write"),
    "uninitialised_flag": ("uninitialized_read", "uninitialised_poll"),
}


@pytest.mark.parametrize("scenario", ERRORS)
def test_fault_is_an_error(scenario: str, tmp_path: Path):
    expect_finding(run_scenarios(scenario, flaw="fault", cwd=tmp_path), *ERRORS[scenario])


@pytest.mark.parametrize("scenario", WARNINGS)
def test_fault_is_a_warning(scenario: str, tmp_path: Path):
    expect_finding(run_scenarios(scenario, flaw="fault", cwd=tmp_path), *WARNINGS[scenario], "warning")


def test_stuck_teardown_blames_the_pe_that_left(tmp_path: Path):
    result = run_scenarios("stuck_teardown", flaw="fault", cwd=tmp_path)
    assert result.code == 4
    assert result.run["failure"]["pe"] == 1
    assert "cannot open the checkpoint" in result.run["failure"]["log_tail"]
    assert result.run["ranks"][1]["exit_code"] == 7


def test_deadlock_blames_the_pe_that_never_launched(tmp_path: Path):
    result = run_scenarios("skipped_launch", flaw="fault", cwd=tmp_path)
    assert expect_finding(result, "deadlock", "")["culprit"] == 1


@pytest.mark.parametrize("pes", [2, 3])
def test_repaired_twins_draw_nothing(pes: int, tmp_path: Path):
    twins = (*ERRORS, *WARNINGS, "stuck_teardown", "skipped_launch")
    expect_silence(run_scenarios(*twins, flaw="none", cwd=tmp_path, pes=pes, flags=("--schedules", 4)))
