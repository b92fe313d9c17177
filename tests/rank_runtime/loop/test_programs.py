"""The loop, and what it offers to a case's scripts."""

import textwrap

import pytest

import devval
from devval.rank_runtime.loop.read_back import PIECE_BYTES
from support.cli import write_case

FRESH = """
    import numpy as np

    def generate_inputs(shape, pe, loop):
        return np.full(shape, 10 * loop + pe, np.int32)
    """

LAUNCHERS = """
    #include "kernel_operator.h"

    extern "C" __global__ __aicore__ void poke_kernel(GM_ADDR target, int32_t index) {
        reinterpret_cast<__gm__ int32_t*>(target)[index] = 1;
    }

    extern "C" void poke(void* stream, uint8_t* target, int32_t index) {
        poke_kernel<<<1, nullptr, stream>>>(target, index);
    }

    extern "C" double mix(float half_of, uint8_t small, int64_t large) {
        return half_of / 2.0 + small + large;
    }
    """


@pytest.fixture(scope="module")
def launchers(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "launchers.cpp"
    path.write_text(textwrap.dedent(LAUNCHERS))
    return str(path)


@pytest.fixture
def run(tmp_path):
    def run_case(files=None, options=None, **keys):
        case = write_case(tmp_path / "case", files, **keys)
        report = devval.run(case, backend="sim", output_dir=tmp_path / "out", quiet=True, **(options or {}))
        (only,) = report.runs
        assert report.exit_code == only.exit_code
        return only

    return run_case


def program(step, setup="pass"):
    return {
        "program.py": f"""
            import numpy as np

            def build(pe):
                (x,), (y,) = pe.inputs, pe.outputs
                {setup}

                def step():
                    {step}

                return step
            """
    }


def reference(body, check=""):
    return {
        "reference.py": f"import numpy as np\n\ndef compute_reference(x, pe, loop):\n    {body}\n\n{check}\n"
    }


@pytest.mark.quick
@pytest.mark.parametrize(
    "options", [{}, {"eager": True}, {"back_to_back": True}, {"skew": 2}, {"check": False}]
)
def test_fresh_inputs_and_magics_reach_every_loop(run, options):
    files = program("pe.copy(y[1:], x[1:]); pe.copy(y[:1], magic)", "magic = pe.magic(lambda loop: -loop)")
    files |= reference("y = x[pe]; y[0] = -loop; return y") | {"gen_input.py": FRESH}
    result = run(files, options, entry={"pes": [2]}, loops=7)

    assert (result.reason, result.checks.grid) == ("", ["......."] * 2)


@pytest.mark.quick
@pytest.mark.parametrize("options", [{}, {"back_to_back": True}])
def test_an_output_that_is_written_only_once_fails_the_later_loops(run, options):
    step = "pe.copy(y, x) if not done else None; done.append(1)"
    result = run(program(step, "done = []"), options | {"eager": True}, loops=6)

    assert result.checks.grid == [".XXXXX"]
    assert result.checks.first_failure.map.never_written == 64


def test_a_golden_of_nans_is_not_met_by_the_poison(run):
    files = program("pass") | reference("return np.full(64, np.nan, np.float32)")

    assert run(files, entry={"dtypes": ["float32"]}).precision.mismatch_count == 64


def test_the_step_is_captured_once_and_timed_executions_are_checked(run):
    files = program("calls.append(1); assert len(calls) == 1; pe.copy(y, x)", "calls = []")
    result = run(files | reference("return x + (loop == 5)"), {"warmup": 2, "repeat": 3}, loops=2)

    assert (result.exit_code, result.checks.grid) == (5, [".....X."])
    assert len(result.performance["actual"]["samples"]) == 3


@pytest.mark.parametrize("entry", [{}, {"pes": [2]}])
def test_a_reference_may_work_in_place(run, entry):
    own = "x[pe]" if entry else "x"

    assert run(reference(f"x += 5; return {own} - 5"), entry=entry, loops=3).reason == ""


def test_an_inout_output_keeps_its_values(run):
    files = program(
        "pe.copy(y[1:2], y[:1]); pe.copy(y[:1], magic)", "magic = pe.magic(lambda loop: loop + 1)"
    )
    files |= reference("return np.array([loop + 1, loop], np.int32)")

    assert run(files, outputs=[{"dtype": "T", "shape": [2], "inout": True}], loops=3).passed


def test_masked_elements_are_counted_and_all_masked_fails(run):
    half = program("pe.copy(y[:24], x[:24])") | reference("return np.ma.array(x, mask=np.arange(64) >= 24)")
    result = run(half)
    assert (result.passed, result.precision.element_count, result.precision.unchecked_count) == (True, 24, 40)

    result = run(reference("return np.ma.array(x, mask=True)"))
    assert (result.exit_code, result.error_code) == (4, "nothing_checked")


@pytest.mark.parametrize(
    ("check", "offset", "code"),
    [
        ("return np.array_equal(np.sort(actual), np.sort(expected))", 0, 0),
        ("return np.array_equal(np.sort(actual), np.sort(expected))", 1, 5),
        ("np.testing.assert_array_equal(np.sort(actual), np.sort(expected))", 0, 0),
        ("np.testing.assert_array_equal(np.sort(actual), np.sort(expected))", 1, 5),
        ("np.array_equal(actual, expected)", 1, 4),
        ("return np.count_nonzero(actual != expected)", 1, 4),
    ],
)
def test_a_cases_own_check(run, check, offset, code):
    files = reference(f"return x[::-1] + {offset}", f"def check(actual, expected):\n    {check}")

    assert run(files).exit_code == code


def test_inputs_of_different_shapes_reach_the_reference_as_a_list(run):
    generator = (
        "import numpy as np\n\ndef generate_inputs(shape, pe):\n    return np.ones(pe + 1, np.int32)\n"
    )
    files = program("pe.copy(y, size)", "size = pe.constant(np.int32([x.size]))") | {
        "gen_input.py": generator
    }
    files |= reference("assert isinstance(x, list); return x[pe].sum(keepdims=True, dtype=np.int32)")
    tensors = {"inputs": [{"dtype": "T", "symmetric": True}], "outputs": [{"dtype": "T", "shape": [1]}]}

    assert run(files, entry={"pes": [3]}, **tensors).reason == ""


def test_a_second_stream_is_forked_and_joined(run):
    fork = "pe.wait(side, on=pe.stream); pe.copy(y, x, side)"
    setup = "side = pe.new_stream()"

    assert run(program(f"{fork}; pe.wait(pe.stream, on=side)", setup), loops=2).reason == ""
    assert run(program(fork, setup)).exit_code == 4


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("index", [-1, 64])
def test_a_write_beside_a_buffer_is_a_finding(run, launchers, check, index):
    files = program(f"pe.copy(y, x); k.poke(pe.stream, y, {index})", f"k = pe.kernels({launchers!r})")
    result = run(files, {"check": check})

    assert result.exit_code == 4
    site = next(finding.sites[0] for finding in result.findings if finding.kind == "out_of_bounds")
    assert (site.buffer, site.offset) == ("output_0", 4 * index)


def test_arguments_are_checked_against_the_declaration(run, launchers):
    calls = f"""
        import pytest

        def build(pe):
            k, y = pe.kernels({launchers!r}), pe.outputs[0]
            assert k.mix(3, 255, 1 << 40) == 256.5 + (1 << 40)
            for call, words in [
                (lambda: k.mix(1, 2), "takes 3 arguments, but got 2"),
                (lambda: k.mix(1, 256, 0), "argument 2 .* cannot hold 256"),
                (lambda: k.mix(1, 2, 3.5), "needs an integer"),
                (lambda: k.mix(1, 2, y), "needs a number, but got the tensor output_0"),
                (lambda: k.mix(1, 2, pe.stream), "needs a number"),
                (lambda: k.poke(pe.stream, 64, 0), "argument 2 .* needs a tensor"),
                (lambda: k.pok, "did you mean 'poke'"),
            ]:
                with pytest.raises((TypeError, AttributeError), match=words):
                    call()
            return lambda: pe.copy(y, pe.inputs[0])
        """

    assert run({"program.py": calls}).reason == ""


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (program("pe.copy(y, x)", "pe.magic(lambda loop: 2**31 - 1 + loop)"), "in loop 1, outside int32"),
        (program("pe.copy(y, x[:3])"), "256 bytes and input_0 has 12"),
        (program("pass", "pe.kernels('absent')"), "absent.cpp"),
        ({"program.py": "def build(pe): ...\n"}, "return the step function"),
        (reference("return x[:5]"), "has shape (5,), but case.json declares (64,)"),
        (reference("return x * 1.0"), "is float64"),
        (reference("return x, x"), "gave 2 outputs"),
    ],
)
def test_a_mistake_in_a_script_is_named(run, files, words):
    result = run(files, loops=2)

    assert result.exit_code == 4
    assert words in result.reason


# The last four elements of the output come from memory that nothing has written.
PADDED = program(
    "pe.copy(staged[:60], x[:60]); pe.copy(y, staged)", "staged = pe.empty(64, x.dtype, 'staged')"
)


@pytest.mark.parametrize("options", [{}, {"back_to_back": True}])
def test_uninitialised_elements_of_an_output_are_a_finding_even_if_the_check_accepts_them(run, options):
    accepts = "def check(actual, expected):\n    return True"
    result = run(PADDED | reference("return np.ma.array(x, mask=np.arange(64) > 60)", accepts), options)

    (finding,) = result.findings
    assert (result.exit_code, finding.kind) == (4, "uninitialized_read")
    assert "element 60 of" in finding.message
    assert "bytes of staged" in finding.message


# An output that is read back in pieces, of which the last is short.
PIECE = PIECE_BYTES // 4
LARGE = 4 * PIECE + 5
LARGE_SHAPE = {"shapes": [[LARGE]]}


@pytest.mark.parametrize("wrong", [0, 2 * PIECE - 1, 2 * PIECE, LARGE - 1])
def test_a_large_output_is_wrong_in_just_the_loop_and_the_elements_that_differ(run, wrong):
    golden = reference(f"y = x.copy(); y[[{wrong}, -1]] += loop == 1; return y")
    result = run(golden, entry=LARGE_SHAPE, loops=3)

    (failure,) = result.checks.failures
    count = len({wrong, LARGE - 1})
    assert (failure.loop, failure.linear_index, failure.mismatch_count) == (1, wrong, count)
    assert (failure.actual, failure.map.stale) == (wrong, count)


@pytest.mark.parametrize("first_differs", [False, True])
def test_uninitialised_elements_of_a_large_output_are_found_in_any_piece(run, first_differs):
    setup = "staged = pe.empty(x.shape, x.dtype, 'staged')"
    step = f"pe.copy(staged[:{3 * PIECE + 7}], x[:{3 * PIECE + 7}]); pe.copy(y, staged)"
    golden = reference(f"y = x.copy(); y[0] += {first_differs}; return y")
    (finding,) = run(program(step, setup) | golden, entry=LARGE_SHAPE).findings

    assert f"element {3 * PIECE + 7} of" in finding.message


@pytest.mark.parametrize("options", [{}, {"back_to_back": True}])
def test_uninitialised_elements_that_the_golden_masks_are_padding(run, options):
    result = run(PADDED | reference("return np.ma.array(x, mask=np.arange(64) >= 60)"), options)

    assert (result.exit_code, result.findings) == (0, [])


@pytest.mark.parametrize("options", [{}, {"back_to_back": True}])
def test_poison_that_is_read_is_uninitialised(run, options):
    result = run(program("pe.copy(y[:32], x[:32]); pe.copy(y[32:48], y[48:])"), options)

    (finding,) = result.findings
    assert "nothing had written in that loop" in finding.message
