"""The collectives' inputs and references, against what their cases promise."""

import numpy as np
import pytest

from devval.cases import kit
from devval.cases.kit import matmul
from devval.contracts.dtypes import numpy_dtype
from devval.golden.scripts import load_script
from support.collectives import BUILT_IN, MOE

pytestmark = pytest.mark.quick

ALLGATHER = BUILT_IN / "aclgraph_allgather"


@pytest.mark.parametrize("dtype", ["int32", "float16", "bfloat16"])
def test_allgather_inputs_are_uniform_below_ten_and_differ_by_pe(dtype: str):
    generate = load_script(ALLGATHER / "gen_input.py").generate_inputs
    first, second = (generate((50_001,), pe, numpy_dtype(dtype))[0].astype(np.float32) for pe in (0, 1))
    counts = np.bincount(np.floor(first).astype(int))
    assert len(counts) == 10
    assert np.allclose(counts, 5000, rtol=0.1)
    assert np.mean(first == second) < 0.15


@pytest.mark.parametrize("dtype", ["int32", "float16", "bfloat16"])
def test_allgather_reference_gives_any_loop_in_any_order(dtype: str):
    reference = load_script(ALLGATHER / "reference.py").compute_reference
    b = np.linspace(0, 9.9, 200).reshape(2, 100).astype(numpy_dtype(dtype))
    a, outputs = b, []
    for _ in range(40):
        a = a + b
        outputs.append(a + b)
    for loop in (0, 1, 39, 7, 7, 0):
        assert reference(b, loop)[0].tobytes() == outputs[loop].tobytes()


def test_magics_stay_inside_int32_and_never_repeat_at_once():
    first, second = kit.counter_magic(0, of=2), kit.counter_magic(1, of=2)
    for loop in (0, 678, 679, 4086, (1 << 19) - 1, (1 << 20) - 1, 9_999_999):
        magics = [first(loop), second(loop), first(loop + 1)]
        assert all(0 < magic <= 2**31 - 1024 and magic % 1024 == 0 for magic in magics)
        assert len(set(magics)) == 3


def test_moe_inputs_have_empty_full_and_uneven_pes_and_an_idle_expert():
    generate = load_script(BUILT_IN / MOE / "gen_input.py").generate_inputs
    inputs = [generate((200, 4), pe, 4, 1, np.dtype("float32"), {"top_k": 2}) for pe in range(4)]
    counts = {int(count[0]) for _, count, _, _ in inputs}
    assert {0, 200} < counts
    routes = np.concatenate([routes for _, _, routes, _ in inputs])
    assert set(routes[:, 0]) == {1, 2, 3}
    assert set(routes[:, 1]) == {-1, 1, 2, 3}
    assert np.all(routes[:, 0] != routes[:, 1])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_matmul_sums_are_exact_in_float32_at_the_longest_k(dtype: str):
    a, b = matmul.operands((2, 2, matmul.MAX_ROW_ELEMENTS), 0, 0, numpy_dtype(dtype))
    terms = a[0].astype(np.float32) * b[:, 0].astype(np.float32)
    assert terms.all()
    for worst in (terms, abs(terms), np.append(np.full(len(terms) - 1, terms.max()), abs(terms).min())):
        assert np.array_equal(np.cumsum(worst, dtype=np.float32), np.cumsum(worst, dtype=np.float64))
