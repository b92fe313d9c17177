"""`--estimate` on each command, and what its reports are good for."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from devval.contracts.kernels import BuildRequest
from devval.launcher.planning.catalog import load_profile
from devval.simulator.build import build_program
from support.browser import chromium, complaints, settle
from support.cli import devval, write_case
from support.estimates import CHIP, SOURCE, kernels_of, passed_scenario, run_scenario
from support.reports import HOSTILE

ALLGATHER = ("aclgraph_allgather", "--pes", 2)


def verdicts(old, new):
    result = devval("compare", old.output_dir, new.output_dir, "--json")
    return result.code, [(run["verdict"], run["timing_source"]) for run in json.loads(result.output)["runs"]]


def test_compare_fails_a_kernel_that_is_cut_from_16_cores_to_1():
    wide, narrow = passed_scenario("blocks", 16), passed_scenario("blocks", 1)

    assert verdicts(wide, narrow) == (4, [("regressed", "modelled")] * 2)
    assert verdicts(narrow, wide) == (0, [("improved", "modelled")] * 2)
    assert verdicts(wide, run_scenario("blocks", 16)) == (0, [("unchanged", "modelled")] * 2)


def test_compare_refuses_to_mix_modelled_times_with_the_hosts():
    flags = (*ALLGATHER, "--shape", 1024, "--repeat", 2)
    modelled, timed = devval("run", *flags, "--estimate"), devval("run", *flags)
    result = devval("compare", modelled.output_dir, timed.output_dir)

    assert result.code == 2 and "timing_source is 'modelled' against" in result.output, result
    assert "estimate" not in timed.run


def test_a_seed_gives_the_same_figures_however_many_loops_run():
    few, many = (
        devval("run", *ALLGATHER, "--shape", 4096, "--seed", 5, "--loops", loops, "--estimate")
        for loops in (4, 9)
    )
    estimate = few.run["estimate"]

    assert (few.code, estimate) == (0, many.run["estimate"]), few
    assert {kernel["pe"] for kernel in estimate["kernels"]} == {0, 1} and estimate["notes"] == []
    for pe in (0, 1):
        kernels = kernels_of(few.run, pe).values()
        in_kernels = sum(kernel["duration_us"] * kernel["launches"] / 3 for kernel in kernels)
        assert 0.5 * estimate["duration_us"] < in_kernels <= estimate["duration_us"] + 0.01
    assert "modelled (us)" in few.output and "Nothing was measured on a card" in few.output
    assert not (few.output_dir / ".traces").exists()


def test_shmems_spans_get_modelled_times_under_mpirun():
    flags = ("--shape", 4096, "--profiler", "--repeat", 1, "--warmup", 0, "--launcher", "mpirun")
    result = devval("run", *ALLGATHER, *flags, "--estimate")
    kernel = kernels_of(result.run, 1)["allgather_kernel"]

    assert len(kernel["spans"]) == 2, result
    assert all(0 < span["mean_us"] < kernel["duration_us"] - kernel["launch_us"] for span in kernel["spans"])


def test_a_programs_time_includes_every_replay_of_its_graph():
    run = passed_scenario("replays", 5).run
    kernel = kernels_of(run)["pause_here"]

    assert (kernel["launches"], run["estimate"]["duration_us"]) == (
        5,
        pytest.approx(5 * kernel["duration_us"], abs=0.01),
    )


def test_a_pe_that_sees_a_later_loops_signal_is_still_timed(tmp_path):
    kernel = """
        #include "kernel_operator.h"
        #include "shmem.h"
        __global__ __mix__(0, 1) void follow(__gm__ int32_t* flag, __gm__ int32_t* round) {
            if (aclshmem_my_pe() == 0) return aclshmemx_signal_op(flag, *round, ACLSHMEM_SIGNAL_SET, 1);
            while (*(volatile __gm__ int32_t*)flag < 3) dcci(flag, SINGLE_CACHE_LINE);
        }
        extern "C" void launch(void* stream, int32_t* flag, int32_t* round) {
            follow<<<1, nullptr, stream>>>(flag, round);
        }
        """
    program = """
        def build(pe):
            kernels, flag, round = pe.kernels("follow"), pe.symmetric(64), pe.magic(lambda loop: loop + 1)

            def step():
                kernels.launch(pe.stream, flag, round)
                pe.copy(pe.outputs[0], pe.inputs[0])

            return step
        """
    files = {"follow.cpp": kernel, "program.py": program}
    result = devval("run", write_case(tmp_path / "follow", files, entry={"pes": [2]}, loops=3), "--estimate")

    assert result.code == 0 and result.run["estimate"]["notes"] == [], result
    assert kernels_of(result.run, 1)["follow"]["launches"] == 3


def test_interleaved_graphs_are_timed_apart():
    result = devval("run", *ALLGATHER, "--interleave", "--loops", 1, "--estimate")

    graphs = {kernel["graph"] for kernel in result.run["estimate"]["kernels"]}
    assert graphs == set(result.run["checks"]["graphs"]), result


def test_check_times_the_groups_that_a_command_starts():
    program = build_program(BuildRequest(sources=(SOURCE,)), load_profile(CHIP)[0])
    script = 'for pe in 0 1; do "$0" peers 0 $pe 2 tcp://127.0.0.1:8766 & done; wait; "$0" blocks 1 0 1 -'
    result = devval("check", "--estimate", "--soc-profile", CHIP, "--", "bash", "-c", script, program)

    assert result.code == 0 and "modelled (us)" in result.output, result
    pair, single = sorted(result.runs, key=lambda run: -run["pes"])
    assert kernels_of(pair, 1)["wait_by_call"]["peer_wait_us"] == pytest.approx(202, abs=4)
    assert single["estimate"] == passed_scenario("blocks", 1).run["estimate"]


def test_bench_gives_modelled_bandwidth_below_the_links():
    flags = ("-b", "64K", "-e", "4M", "-f", 64, "-p", 2, "--soc-profile", CHIP, "--no-check")
    result = devval("bench", "aclgraph_allgather", *flags, "--estimate")
    small, large = json.loads((result.output_dir / "bench.json").read_text())["rows"]

    assert result.code == 0 and "# modelled" in result.output and "this host's" not in result.output, result
    assert (large["timing_source"], large["p95_us"]) == ("modelled", None)
    assert large["time_us"] == pytest.approx(result.runs[1]["estimate"]["duration_us"] / 2)
    assert small["busbw_gb_s"] < large["busbw_gb_s"] < 28


def test_the_timeline_has_a_lane_for_each_pipe_of_each_core():
    run = passed_scenario("blocks", 16).run
    events = json.loads(Path(run["folder"], "modelled_timeline.json").read_text())["traceEvents"]
    threads = {event["args"]["name"]: event["tid"] for event in events if event["name"] == "thread_name"}

    def bars(lane):
        return [event for event in events if event["ph"] == "X" and event["tid"] == threads[lane]]

    lanes = {
        f"vector core {core} aiv_{pipe}" for core in range(16) for pipe in ("scalar", "mte2", "vec", "mte3")
    }
    assert set(threads) - lanes == {name for name in threads if name.startswith("stream")} and lanes < set(
        threads
    )
    for lane in lanes:
        assert all(one["ts"] + one["dur"] <= other["ts"] + 1e-9 for one, other in pairwise(bars(lane)))
    computing = [bar for core in range(16) for bar in bars(f"vector core {core} aiv_vec")]
    busy = kernels_of(run)["two_buffers"]["pipes"]["aiv_vec"]["busy_us"]
    assert sum(bar["dur"] for bar in computing) / 16 == pytest.approx(busy, abs=0.01)
    assert all(bar["name"].startswith("Exp (kernels.cpp:") for bar in computing)


def test_the_page_draws_the_timeline_and_keeps_names_as_text():
    result = run_scenario("blocks", 2)
    result.run["estimate"]["kernels"][0]["name"] = HOSTILE
    (result.output_dir / "report.json").write_text(json.dumps(result.report))
    assert devval("report", result.output_dir).code == 0

    with chromium() as browser:
        browser.get((result.output_dir / "report.html").as_uri())
        browser.execute_script("document.querySelector('.run').open = true")
        settle(browser)
        assert browser.find_elements("css selector", ".modelled-timeline canvas")
        assert "<img src=x" in browser.find_element("css selector", "table.estimate").text
        assert complaints(browser) == []


def test_a_trace_that_is_cut_says_so_and_gives_no_total():
    whole = passed_scenario("launches", 200)
    cut = run_scenario("launches", 200, env={"DEVVAL_SIM_TRACE_LIMIT": 4000})
    estimate = cut.run["estimate"]

    assert kernels_of(whole.run)["pause_here"]["launches"] == 200
    assert 0 < kernels_of(cut.run)["pause_here"]["launches"] < 200
    assert estimate["duration_us"] is None and "reached its limit" in cut.output, cut
    assert verdicts(whole, cut) == (4, [("missing", ""), ("unchanged", "modelled")])
    assert verdicts(cut, cut) == (0, [("unchanged", "modelled")])


def test_a_deadlock_keeps_its_verdict_and_the_kernels_before_it():
    result = run_scenario("peers", 1)

    assert (result.code, result.run["error_code"]) == (4, "deadlock"), result
    assert "wait_for_ever" not in kernels_of(result.run) and result.run["estimate"]["duration_us"] is None


def test_operators_without_instructions_are_named():
    result = devval("run", "isinf_maskedfill_fusion", "--variant", "unfused_aclnn", "--estimate")

    assert "without instructions: aclnn" in result.output, result
    assert {run["estimate"]["duration_us"] for run in result.runs if "estimate" in run} == {None}
