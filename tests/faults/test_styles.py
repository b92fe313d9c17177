"""The checker judges ordering, not idiom: one exchange in many styles, right and subtly wrong."""

from pathlib import Path

import pytest

from support.scenarios import expect_finding, expect_silence, run_scenarios

FLAWS = {
    "set_and_wait": "no_quiet no_wait no_ack early_ack frozen_round",
    "add_and_wait": "no_ack frozen_round",
    "atomic_add_and_wait": "early_ack",
    "store_and_test": "no_quiet no_ack",
    "poll_by_load": "early_ack frozen_round",
    "poll_by_get": "no_quiet no_ack",
    "copy_and_poll": "no_ack frozen_round",
    "plain_pointers": "no_quiet early_ack",
    "double_buffer": "low_threshold",
    "counted_quarters": "low_threshold",
    "signal_from_another_core": "fault",
    "device_barriers": "no_ack no_wait",
    "rdma_put": "no_quiet",
    "stream_barriers": "no_ack",
    "host_barriers": "no_quiet",
    "forked_stream": "no_quiet",
    "stream_signals": "frozen_round",
    "team_barriers": "fault",
}

PUT_OF = {"counted_quarters": "quarter_put", "rdma_put": "rdma_put"}


@pytest.mark.parametrize("pes", [2, 5])
def test_every_style_is_clean(pes: int, tmp_path: Path):
    expect_silence(run_scenarios(*FLAWS, flaw="none", cwd=tmp_path, pes=pes, flags=("--schedules", 4)))


@pytest.mark.parametrize(
    ("style", "flaw"), [(style, flaw) for style in FLAWS for flaw in FLAWS[style].split()]
)
def test_flaw_is_found_between_put_and_get(style: str, flaw: str, tmp_path: Path):
    result = run_scenarios(style, flaw=flaw, cwd=tmp_path)
    # With no graph there are no loops to count, so an old signal cannot be called stale.
    kind = "stale_signal" if flaw == "frozen_round" and style != "stream_signals" else "data_race"
    expect_finding(result, kind, f"{PUT_OF.get(style, 'put')} get")
