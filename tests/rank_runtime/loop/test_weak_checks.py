"""Checks that could pass a wrong output: they are made to fail it, or the run says that they are weak."""

import pytest

import devval as api
from support.cli import devval, write_case

NAN_BLIND = [
    "return not (abs(actual - expected) > 1e-3).any()",
    "assert not (abs(actual - expected) > 1e-3).any()",
    "return not np.nanmax(abs(actual - expected), initial=0) > 1e-3",
    "return not actual @ expected / (np.linalg.norm(actual) + 1e-9) / np.linalg.norm(expected) < 0.9999",
]
INPUTS = """
    import numpy as np

    def generate_inputs(shape, dtype):
        return (np.arange(shape[0]) / 64 + 1).astype(dtype)
    """


def files(step="pe.copy(y, x)", golden="x", check=None, inputs=INPUTS):
    reference = f"import numpy as np\n\ndef compute_reference(x, pe, loop):\n    return {golden}\n"
    if check:
        reference += f"\ndef check(actual, expected, pe, loop):\n    {check}\n"
    program = f"def build(pe):\n    (x,), (y, *_) = pe.inputs, pe.outputs\n    return lambda: {step}\n"
    return {"gen_input.py": inputs, "reference.py": reference, "program.py": program}


@pytest.fixture
def run(tmp_path):
    def run_case(scripts, dtype="float32", pes=1, **keys):
        case = write_case(tmp_path / "case", scripts, entry={"dtypes": [dtype]}, **keys)
        return api.run(case, backend="sim", pes=pes, output_dir=tmp_path / "out", quiet=True).runs[0]

    return run_case


@pytest.mark.parametrize("check", NAN_BLIND)
def test_a_check_that_overlooks_nan_passes_only_what_was_written(run, check):
    right = run(files(check=check))
    assert (right.exit_code, right.warnings) == (0, [])
    unwritten = run(files("None", check=check))
    assert (unwritten.exit_code, "never written" in unwritten.reason) == (5, True)
    tail = run(files("pe.copy(y[:56], x[:56])", check=check))
    assert (tail.exit_code, "8 of 64 elements are never written, from index 56" in tail.reason) == (5, True)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_such_a_check_does_not_pass_a_nan_that_the_kernel_wrote(run, dtype):
    inputs = INPUTS.replace("(np.arange(shape[0]) / 64 + 1)", "np.where(np.arange(64) == 5, np.nan, 1)")
    result = run(files(golden="np.ones_like(x)", check=NAN_BLIND[0], inputs=inputs), dtype)
    assert (result.exit_code, "1 of 64 elements are NaN" in result.reason) == (5, True)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_padding_that_the_check_does_not_look_at_may_stay_unwritten(run, dtype):
    result = run(files("pe.copy(y[:56], x[:56])", check="return (actual == expected)[:56].all()"), dtype)
    assert (result.exit_code, result.warnings) == (0, [])


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_a_check_that_accepts_anything_has_checked_nothing(run, dtype):
    assert run(files(check="return True"), dtype).error_code == "nothing_checked"


def test_an_output_that_the_check_ignores_must_still_be_written(run):
    check = "return pe == 1 or np.array_equal(actual, expected)"
    ignored = run(files(check=check), pes=2)
    assert (ignored.exit_code, ignored.precision.unchecked_count) == (0, 64)
    assert ["on PE 1: check() accepts any values" in text for text in ignored.warnings] == [True]

    unwritten = run(files("pe.rank == 1 or pe.copy(y, x)", check=check), pes=2)
    assert (unwritten.exit_code, unwritten.failure.pe) == (5, 1)


@pytest.mark.parametrize("launcher", ["spawn", "mpirun"])
def test_pythonoptimize_does_not_remove_a_checks_asserts(launcher, tmp_path):
    scripts = files(golden="x + 1", check="import helper; helper.same(actual, expected); return True")
    scripts["helper.py"] = "def same(a, b):\n    assert (a == b).all(), 'they differ'\n"
    case = write_case(tmp_path / "case", scripts)
    result = devval("run", case, "--launcher", launcher, env={"PYTHONOPTIMIZE": 1})
    assert (result.code, "they differ" in result.output) == (5, True)


@pytest.mark.parametrize(
    ("values", "check", "atol", "words"),
    [
        ("np.full(shape, 1e-4)", None, 1e-3, "all zeros would pass"),
        ("np.zeros(shape)", None, 0, "all zeros would pass"),
        (
            "np.full(shape, 1e-4)",
            "return np.allclose(actual, expected, atol=1e-3)",
            0,
            "all zeros would pass",
        ),
        ("np.full(shape, np.nan)", None, 0, "all NaN"),
        ("np.full(shape, 1e-4)", None, 1e-5, None),
        ("np.arange(64) == 63", None, 1e-3, None),
        ("np.full(shape, loop == 1)", None, 1e-3, None),
    ],
)
def test_a_check_that_could_hardly_fail_in_any_loop_is_warned_of(run, values, check, atol, words):
    inputs = f"import numpy as np\n\ndef generate_inputs(shape, loop):\n    return ({values}).astype('f')\n"
    result = run(files(check=check, inputs=inputs), pes=3, loops=3, verification={"atol": atol, "rtol": 0})
    assert result.passed
    assert ["output 0 on PE 0-2" in text and words in text for text in result.warnings] == [True] * bool(
        words
    )


def test_a_pe_whose_golden_is_wholly_masked_is_named_in_the_terminal_and_counted(tmp_path):
    case = write_case(tmp_path / "case", files(golden="np.ma.array(x, mask=pe == 2)"))
    result = devval("run", case, "--pes", 3)
    assert (result.code, result.run["precision"]["unchecked_count"]) == (0, 64)
    assert "on PE 2: its golden is wholly masked" in result.output


@pytest.mark.parametrize(
    ("shape", "sliced"),
    [(["..."], False), (["n_pes", 16], True), (["16 * n_pes"], True), ([2, "n_pes", 8], False)],
)
def test_a_mismatch_is_laid_to_a_pes_slice_only_where_the_output_has_slices(run, shape, sliced):
    dimensions = [{"...": 64, "n_pes": 4, "16 * n_pes": 64}.get(item, item) for item in shape]
    scripts = files("pe.copy(y.reshape(64)[:60], x[:60])", golden=f"x.reshape({dimensions})")
    result = run(scripts, pes=4, outputs=[{"dtype": "T", "shape": shape}])
    assert (result.exit_code, "PE 3's slice" in result.checks.first_failure.map.summary) == (5, sliced)
