"""Data that looks like a flag must still race, and a flag that looks like data must not."""

from pathlib import Path

import pytest

from support.scenarios import expect_finding, expect_silence, run_scenarios

FAULTS = {
    "one_word": ("no_wait", "data_race", "word_put word_get"),
    "word_read_in_a_loop": ("no_wait", "data_race", "word_put looped_get"),
    "one_helper_for_both": ("no_wait", "data_race", "word_put shared_load"),
    "plain_stores": ("no_quiet", "data_race", "plain_store words_get"),
    "impatient_poll": ("fault", "data_race stale_signal", "words_put words_get"),
    "cleared_flag": ("fault", "stale_signal", "words_put words_get"),
    "wide_flag": ("frozen_round", "stale_signal", "words_put words_get"),
    "two_neighbours": ("fault", "data_race", "words_put words_get"),
    "remote_wait": ("no_ack", "data_race", "staging_put pulling_get"),
    "atomic_reduction": ("fault", "data_race", "clearing atomic_copy"),
    "interleaved_blocks": ("fault", "data_race", "strided_copy"),
    "source_changed_early": ("no_quiet", "pipe_sync", "pending_put source_store"),
    "relayed_news": ("fault", "data_race", "put_to_all words_get"),
}


@pytest.mark.parametrize("pes", [2, 4])
def test_correct_forms_are_clean(pes: int, tmp_path: Path):
    expect_silence(run_scenarios(*FAULTS, flaw="none", cwd=tmp_path, pes=pes, flags=("--schedules", 4)))


@pytest.mark.parametrize("scenario", FAULTS)
def test_fault_is_found(scenario: str, tmp_path: Path):
    flaw, kinds, marks = FAULTS[scenario]
    expect_finding(run_scenarios(scenario, flaw=flaw, cwd=tmp_path), kinds, marks)
