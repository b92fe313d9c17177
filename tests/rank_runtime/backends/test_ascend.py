"""The real Ascend backend, run through a stand-in for CANN."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from devval.contracts.kernels import CompilerSwitches
from devval.launcher.supervision.leases import try_lease
from devval.rank_runtime.backends.acl import abi
from devval.toolchain.bisheng import Bisheng, Package
from support.cann import own_install
from support.cli import BIN, devval, write_case
from support.jobs import Job, wait_until
from support.probes import probe_case


@pytest.fixture
def run(tmp_path, cann):
    def run(*flags, last_pe="pass", pes=2, **variables):
        return devval(
            "run", probe_case(tmp_path, last_pe), "--pes", pes, *flags, env=cann.variables(**variables)
        )

    return run


def ranks_calls(cann):
    return [calls for calls in cann.calls().values() if any(name == "aclrtSetDevice" for name, _ in calls)]


def test_a_run_passes_and_keeps_the_vendors_order(run, cann):
    result = run("--loops", 3, "--device", 4)

    assert result.code == 0, result
    assert (result.run["backend"], result.run["simulated"]) == ("ascendc_real_device", False)
    assert (result.run["soc_profile"], result.run["checks"]["received"]) == ("ascend910_9362", 6)
    assert sorted(ranks_calls(cann)) == [
        [
            ("aclInit", 0),
            ("aclrtSetDevice", card),
            ("aclshmemx_init_attr", 0),
            ("aclmdlRIDestroy", 0),
            ("aclrtDestroyStream", 0),
            ("aclshmem_finalize", 0),
            ("aclrtResetDevice", card),
            ("aclFinalize", 0),
        ]
        for card in (4, 5)
    ]


def test_a_mixed_kernel_with_shmem_runs(cann):
    result = devval("run", "matmul_allreduce", "--pes", 2, "--shape", 37, 75, 21, env=cann.variables())

    assert result.code == 0, result
    assert (result.run["simulated"], result.run["checks"]["received"]) == (False, 6)


def test_a_wrong_value_is_a_mismatch(run):
    result = run(last_pe="pe.zero(pe.outputs[0][7:8])")

    assert result.code == 5, result
    assert [result.run["checks"]["first_failure"][key] for key in ("pe", "linear_index")] == [1, 7]


@pytest.mark.parametrize(
    ("flags", "variables", "error_code", "words"),
    [
        (["--soc-profile", "ascend950"], {}, "soc_mismatch", "Ascend910_9362"),
        ([], {"soc": "Ascend910_9362x"}, None, "Ascend910_9362x"),
        ([], {"cards": 1}, "too_few_devices", "this host has 1"),
        ([], {"cards": 0}, None, "no usable card"),
        ([], {"ASCEND_HOME_PATH": "/nowhere"}, None, "ASCEND_HOME_PATH is /nowhere"),
    ],
)
def test_an_unfit_machine_is_refused_before_any_device_work(run, cann, flags, variables, error_code, words):
    result = run(*flags, **variables)

    assert result.code == 3 and words in " ".join(result.output.split()), result
    assert error_code is None or result.run["error_code"] == error_code
    assert "aclrtSetDevice" not in cann.functions_called()


@own_install
def test_a_missing_symbol_is_named(run, cann):
    names = [
        name for name, signature in abi.ACL.items() if not signature.optional and "CaptureBegin" not in name
    ]
    library = cann.home / "lib64/libacl_rt.so"
    library.unlink()
    source = "".join(f'extern "C" int {name}() {{ return 0; }}' for name in names)
    subprocess.run(
        ["g++", "-x", "c++", "-shared", "-fPIC", "-", "-o", library], input=source.encode(), check=True
    )

    result = run()

    assert result.code == 3 and "aclmdlRICaptureBegin: missing from" in result.output, result


@own_install
def test_shmem_is_needed_only_by_pes_that_work_together(run, cann, tmp_path):
    shutil.rmtree(cann.shmem)
    (cann.home / "lib64/libacl_rt.so").rename(cann.home / "lib64/libascendcl.so")

    alone = devval("run", write_case(tmp_path / "alone"), env=cann.variables())
    together = run()

    assert alone.code == 0, alone
    assert together.code == 3 and "SHMEM_HOME_PATH" in together.output, together


@own_install
def test_shmem_is_taken_from_its_wheel_without_importing_it(run, cann, tmp_path, monkeypatch):
    package = tmp_path / "install/site-packages/shmem"
    shutil.move(cann.shmem / "shmem", package)
    (package / "backends").mkdir()
    (package / "lib").rename(package / "backends/910")
    (package / "__init__.py").write_text("raise ImportError('this would load torch')")
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=":")

    result = run(SHMEM_HOME_PATH=None)

    assert result.code == 0, result


def test_a_device_error_names_call_pe_and_code_and_nothing_collective_follows(run, cann):
    result = run("--loops", 2, last_pe="__import__('os').environ['STAND_IN_KERNEL_FAULT'] = '1'")

    assert (result.code, result.run["failure"]["pe"], result.run["error_code"]) == (4, 1, "sync_failed"), (
        result
    )
    message = result.run["failure"]["message"]
    assert (
        "aclrtSynchronizeStreamWithTimeout failed with ACL_ERROR_RT_" in message
        and "_EXCEPTION (5070" in message
    )
    assert not {"aclshmem_finalize", "aclrtResetDevice"} & cann.functions_called()


def test_a_hang_ends_at_the_timeout_and_frees_the_cards(cann, tmp_path):
    case = probe_case(tmp_path, "kernels.await_value(pe.stream, inbox, never)", loops=2)
    words = [BIN / "devval", "run", case, "--pes", 2, "--timeout", 3]
    with Job(words, tmp_path, cann.variables(cards=2)) as job:
        result = job.finish()

    assert (result.code, result.run["error_code"], result.run["failure"]["pe"]) == (4, "timeout", 1), result
    assert "aclshmem_finalize" not in cann.functions_called()
    assert devval("run", write_case(tmp_path / "next"), "--pes", 2, env=cann.variables(cards=2)).code == 0


def test_jobs_take_other_cards_or_wait_for_one_that_dies(cann, tmp_path):
    program = "import pathlib, time\ndef build(pe):\n    pathlib.Path('holding').touch()\n    time.sleep(500)"
    holder = [BIN / "devval", "run", write_case(tmp_path / "slow", {"program.py": program})]
    quick = [BIN / "devval", "run", write_case(tmp_path / "quick")]
    variables = cann.variables(cards=2)
    with Job(holder, tmp_path / "first", variables) as first:
        wait_until((first.folder / "holding").exists)
        with Job(quick, tmp_path / "second", variables) as second:
            assert second.finish().run["ranks"][0]["device"] == 1
        with Job([*quick, "--device", 0], tmp_path / "third", variables) as third:
            waiting = f"card 0: process {first.process.pid}"
            wait_until(lambda: any(waiting in log.read_text() for log in third.folder.glob("output-*")))
            first.process.kill()
            result = third.finish()

    assert (result.code, result.run["ranks"][0]["device"]) == (0, 0), result


def test_cards_are_leased_by_their_physical_ids_and_within_one_group_on_an_a2(run, tmp_path, monkeypatch):
    monkeypatch.setenv("DEVVAL_LEASE_DIR", str(tmp_path / "leases"))
    monkeypatch.delenv("ASCEND_RT_VISIBLE_DEVICES", raising=False)
    held = try_lease("ascend", [4, 5, 6], 3)
    container = {"cards": 6, "STAND_IN_FIRST_CARD": 4}

    results = [run(soc=soc, **container) for soc in ("Ascend910B3", "Ascend910_9362")]
    held.release()

    assert [[rank["device"] for rank in result.run["ranks"]] for result in results] == [[4, 5], [3, 4]], (
        results
    )


def test_pes_that_mte_cannot_connect_are_refused_before_they_start_shmem(run, cann):
    result = run("--device", 7, soc="Ascend910B3", cards=16)

    assert result.code == 3 and "only a group of 8 cards on one host" in result.run["failure"]["message"], (
        result
    )
    assert "aclshmemx_init_attr" not in cann.functions_called()


def test_a_kernel_library_outlives_the_callback_that_it_gave_the_profiler(cann, tmp_path):
    files = {
        "host.cpp": f"""
            #include <dlfcn.h>
            static void callback() {{}}
            extern "C" int enrol() {{
                void* profiler = dlopen("{cann.home}/lib64/libmsprofiler.so", RTLD_NOW);
                void* function = dlsym(profiler, "MsprofRegisterCallback");
                return ((int (*)(unsigned, void (*)()))function)(0, callback);
            }}""",
        "program.py": """
            def build(pe):
                assert pe.kernels("host").enrol() == 0
                return lambda: pe.copy(pe.outputs[0], pe.inputs[0])
            """,
    }

    result = devval("run", write_case(tmp_path / "enrolled", files), env=cann.variables())

    assert result.code == 0, result.run["failure"]
    assert "aclFinalize" in dict(ranks_calls(cann)[0])


def test_spans_can_be_left_uncounted_while_a_kernel_is_timed(run):
    flags = ("--metric", "device_kernel_duration", "--repeat", 3)
    counted, uncounted = (
        run(*flags, DEVVAL_SPANS=value).run["performance"]["actual"] for value in (None, "0")
    )

    assert len(counted["shmem_spans"]) == 2 and any("DEVVAL_SPANS=0" in note for note in counted["notes"])
    assert uncounted["shmem_spans"] == [] and not any("DEVVAL_SPANS" in note for note in uncounted["notes"])


def compile_commands(log):
    return [words for words in map(json.loads, log.read_text().splitlines()) if "-c" in words]


@pytest.mark.parametrize(
    ("date", "soc", "present", "absent"),
    [
        ("2026-03-27", "Ascend910B3", ["--npu-arch=dav-2201", "-DFFTS_CONFIG=1"], "-xcce"),
        (
            "2026-03-27",
            "Ascend950PR_9579",
            ["-xasc", "--npu-arch=dav-3510", "--cce-auto-sync"],
            "-DFFTS_CONFIG=1",
        ),
        ("", "Ascend910B3", ["-xcce", "--cce-aicore-arch=dav-c220", "--cce-auto-sync"], "-xasc"),
    ],
)
@own_install
def test_flags_follow_the_chip_and_the_compilers_date(run, cann, tmp_path, date, soc, present, absent):
    if "950" in soc:
        (cann.shmem / "shmem/backends").mkdir()
        (cann.shmem / "shmem/lib").rename(cann.shmem / "shmem/backends/950")
    log = tmp_path / "bisheng.log"

    result = run(soc=soc, STAND_IN_BISHENG_DATE=date, STAND_IN_BISHENG_LOG=log)

    assert result.code == 0, result
    (words,) = compile_commands(log)
    assert set(present) <= set(words) and absent not in words


@pytest.mark.parametrize(
    ("date", "auto_flush", "values"),
    [("", False, ["false"]), ("", True, ["true"]), ("2026-03-27", False, []), ("2026-03-27", True, ["true"])],
)
def test_the_compiler_inserts_flushes_only_if_the_simulator_would(monkeypatch, date, auto_flush, values):
    monkeypatch.setattr(Bisheng, "date", date)
    compiler = Bisheng(
        compiler=Path("bisheng"),
        arch="2201",
        cann=Package(Path(), (), Path()),
        switches=CompilerSwitches(auto_flush=auto_flush),
    )
    options = [word.partition("=") for word in compiler.compile_flags(with_shmem=False)]
    assert [value for name, _, value in options if name == "-cce-aicore-dcci-insert-for-scalar"] == values


def test_a_build_is_kept_until_a_header_changes(cann, tmp_path):
    files = {
        "answer.h": "constexpr int kAnswer = 1;",
        "host.cpp": '#include "answer.h"\nextern "C" int answer() { return kAnswer; }',
        "program.py": """
            def build(pe):
                assert pe.kernels("host").answer() == 1
                return lambda: pe.copy(pe.outputs[0], pe.inputs[0])
            """,
    }
    case, log = write_case(tmp_path / "cached", files), tmp_path / "bisheng.log"
    variables = cann.variables(STAND_IN_BISHENG_LOG=log)

    assert [devval("run", case, env=variables).code for _ in range(2)] == [0, 0]
    assert len(compile_commands(log)) == 1
    (case / "answer.h").write_text("#error the answer has changed")
    result = devval("run", case, env=variables)
    assert (result.code, result.run["error_code"]) == (4, "build_failed"), result
    assert "the answer has changed" in result.run["failure"]["message"]
