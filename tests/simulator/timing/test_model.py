"""The model's times, against what the profile's figures give by hand."""

import json

import pytest
from pytest import approx

from devval.contracts.estimate import KernelEstimate
from devval.launcher.planning.catalog import load_profile
from devval.report.text.estimates import describe_bound
from support.estimates import CHIP, kernels_of, passed_scenario, run_scenario

PROFILE, PROFILE_FILE = load_profile(CHIP)
COSTS = PROFILE.cost_model
MIB = 1 << 20


def microseconds(cycles):
    return cycles / COSTS.clock_mhz


def busy(kernel, pipe):
    return kernel["pipes"][pipe]["busy_us"]


def after_launch(kernel):
    return kernel["duration_us"] - kernel["launch_us"]


@pytest.fixture(scope="module")
def alone():
    return kernels_of(passed_scenario("alone", 0, "--no-check").run)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("read_alone", microseconds(MIB / COSTS.hbm_to_ub_bytes_per_cycle)),
        ("read_short_rows", microseconds(4 * MIB / COSTS.hbm_to_ub_bytes_per_cycle)),
        ("read_prefetched", microseconds(MIB / COSTS.l2_to_ub_bytes_per_cycle)),
        ("read_together", 48 * MIB / COSTS.hbm_gb_s / 1000),
        ("read_again", 48 * MIB / COSTS.l2_gb_s / 1000),
        ("read_past_l2", 48 * MIB / COSTS.hbm_gb_s / 1000),
        # Each row has two lines of its own, and pays for a third.
        ("read_unaligned", 3 * 48 * MIB / COSTS.hbm_gb_s / 1000),
    ],
)
def test_a_read_takes_as_long_as_its_slowest_part_needs(alone, name, expected):
    kernel = alone[name]

    assert after_launch(kernel) == approx(expected, rel=0.06)
    assert (kernel["bound_by"], kernel["pipes"]["aiv_mte2"]["bytes"]) == ("aiv_mte2", kernel["blocks"] * MIB)
    assert kernel["peak_ub_bytes"] == 32 << 10


def test_the_bounding_pipes_share_is_that_of_its_busiest_core(alone):
    kernel, reading = alone["read_on_first_core"], busy(alone["read_alone"], "aiv_mte2")
    pipe = kernel["pipes"]["aiv_mte2"]

    assert (pipe["busiest_core_us"], pipe["busy_us"]) == approx((reading, reading / 4), rel=0.01)
    assert describe_bound(KernelEstimate(**kernel)) == f"aiv_mte2 {reading / kernel['duration_us']:.0%}"


def test_a_cube_core_reads_from_l2_unless_it_is_told_not_to(alone):
    times = [busy(alone[f"read_to_l1<{hint}>"], "aic_mte2") for hint in ("false", "true")]
    rates = COSTS.l2_to_l1_bytes_per_cycle, COSTS.hbm_to_l1_bytes_per_cycle

    assert times == approx([microseconds(MIB / rate) for rate in rates], rel=0.04)


def test_cores_that_read_the_same_lines_past_l2_hold_each_other_up(alone):
    loss = microseconds(47 * MIB / COSTS.l2_line_bytes * COSTS.same_line_cycles)

    assert alone["read_one_place"]["duration_us"] - alone["read_past_l2"]["duration_us"] == approx(
        loss, rel=0.1
    )


def test_output_stays_in_l2_if_the_input_bypasses_it(alone):
    one_way = 48 * MIB / COSTS.hbm_gb_s / 1000
    times = [after_launch(alone[f"copy_through<{hint}>"]) for hint in ("false", "true")]

    assert times == approx([2 * one_way, one_way], rel=0.06)


@pytest.mark.parametrize(
    ("name", "cycles"), [("add_apart", 128), ("add_in_one_group", 256), ("exponentials", 512)]
)
def test_a_vector_instruction_takes_its_repeats_and_their_bank_conflicts(alone, name, cycles):
    expected = microseconds(100 * (cycles + COSTS.vector_latency_cycles))

    assert (busy(alone[name], "aiv_vec"), alone[name]["bound_by"]) == (approx(expected, rel=0.01), "aiv_vec")


def test_pipes_overlap_only_as_far_as_their_buffers_allow(alone):
    one, two = alone["one_buffer"], alone["two_buffers"]

    assert after_launch(one) > busy(one, "aiv_mte2") + busy(one, "aiv_vec") * 0.99
    assert after_launch(two) == approx(busy(two, "aiv_mte2"), rel=0.05)
    assert (one["peak_ub_bytes"], two["peak_ub_bytes"]) == (64 << 10, 128 << 10)
    assert two["pipes"]["aiv_mte3"]["bytes"] == 2 * MIB


def test_the_scalar_unit_stalls_only_for_lines_that_its_cache_lacks():
    (kernel,) = kernels_of(passed_scenario("words", 1024).run).values()
    # 4 KiB each way are 64 lines of its cache, and 8 of L2. Only a read has to wait for HBM.
    stalls = 8 * COSTS.copy_latency_cycles + (128 - 8) * COSTS.l2_latency_cycles
    expected = microseconds(stalls + (2048 - 128) * COSTS.scalar_access_cycles)

    assert (after_launch(kernel), kernel["bound_by"]) == (approx(expected, rel=0.01), "aiv_scalar")


def test_a_short_copy_takes_the_latency_of_its_memory():
    (kernel,) = kernels_of(passed_scenario("copies", 160).run).values()
    latencies = 10 * COSTS.copy_latency_cycles + (320 - 10) * COSTS.l2_latency_cycles

    assert after_launch(kernel) == approx(microseconds(latencies), rel=0.05)


def test_vector_cores_wait_for_the_cube_cores_flag(alone):
    kernel, product = alone["multiply_then_pause"], microseconds(100 * 8**3)

    assert busy(kernel, "aic_mac") == approx(product, rel=0.01)
    assert after_launch(kernel) == approx(product + 100, abs=1)
    assert kernel["peer_wait_us"] == 0


@pytest.mark.parametrize("name", ["pause_in_waves", "pause_in_turn"])
def test_blocks_wait_for_a_free_core_and_for_each_other(alone, name):
    assert after_launch(alone[name]) == approx(200, abs=1)


def test_a_launch_costs_more_for_each_core_that_it_starts(alone):
    launches = [alone[name]["launch_us"] for name in ("read_alone", "pause_in_waves")]
    cycles = [COSTS.launch_cycles + cores * COSTS.core_start_cycles for cores in (1, 48)]

    assert launches == approx(list(map(microseconds, cycles)), abs=0.001)


@pytest.mark.parametrize(("order", "expected"), [(0, 100), (1, 200), (2, 200)], ids=["none", "event", "host"])
def test_streams_overlap_unless_something_orders_them(order, expected):
    assert passed_scenario("streams", order).run["estimate"]["duration_us"] == approx(expected, abs=3)


@pytest.mark.parametrize("flags", [("--schedules", 4), ("--no-check",)], ids=["checked", "unchecked"])
def test_a_wait_lasts_until_the_write_that_it_needed_whatever_the_schedule(flags):
    for run in passed_scenario("peers", 0, *flags).runs:
        sender, waiter = kernels_of(run), kernels_of(run, 1)
        for name in (
            "wait_by_call",
            "wait_by_loads",
            "wait_by_copies",
            "wait_in_barrier",
            "wait_for_second_of_ten",
        ):
            kernel = waiter[name]
            assert (kernel["peer_wait_us"], after_launch(kernel)) == approx((202, 202), abs=4), name
            assert sum(pipe["busy_us"] for pipe in kernel["pipes"].values()) < 1, name
            assert sender[name]["peer_wait_us"] < 2, name
        assert run["estimate"]["notes"] == []


def test_a_put_is_as_fast_as_the_profiles_link(tmp_path):
    profile = json.loads(PROFILE_FILE.read_text())
    profile["cost_model"] = {"link_gb_s": 7}
    (tmp_path / "slow.json").write_text(json.dumps(profile))
    usual = passed_scenario("peers", 0, "--no-check").run
    slow = run_scenario("peers", 0, "--no-check", "--profile", tmp_path / "slow.json").run

    times = [after_launch(kernels_of(run)["put_to_peer"]) for run in (usual, slow)]
    assert times == approx([4 * MIB / 28e3, 4 * MIB / 7e3], rel=0.03)
    assert usual["estimate"]["model"] != slow["estimate"]["model"]


@pytest.mark.parametrize("waits_first", [0, 1])
def test_an_engine_works_beside_its_core_until_the_quiet(waits_first):
    kernel = kernels_of(passed_scenario("engine", waits_first).run)["put_by_engine"]
    transfer = 4 * MIB / 28e3

    assert after_launch(kernel) == approx(transfer + 100 * waits_first, abs=8)
    assert (kernel["bound_by"], kernel["pipes"]["engines"]["bytes"]) == ("engines", 4 * MIB)


def test_figures_that_give_no_time_fail_the_run(tmp_path):
    profile = json.loads(PROFILE_FILE.read_text()) | {"cost_model": {"hbm_gb_s": 1e-320}}
    (tmp_path / "stuck.json").write_text(json.dumps(profile))
    result = run_scenario("blocks", 1, "--profile", tmp_path / "stuck.json")

    assert (result.code, result.run["error_code"]) == (4, "estimate") and "cost_model" in result.output, (
        result
    )


@pytest.mark.quick
def test_every_figure_of_a_profile_has_its_source():
    names = [
        name for key in PROFILE.sources if key.startswith("cost_model.") for name in key[11:].split(", ")
    ]

    assert sorted(names) == sorted(type(COSTS).model_fields)
