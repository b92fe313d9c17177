"""Calls of several steps: scaled conversions, interpolation, and copies that reorder or spill."""

import numpy as np
import pytest

from support.snippets import Snippets, assert_same_bits

snippets = Snippets()
add = snippets.add

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.integers(-300, 300, (2, 200))
TABLE = """VdeqInfo info;
    for (int i = 0; i < 16; ++i) info.vdeqScale[i] = i, info.vdeqOffset[i] = -i, info.vdeqSignMode[i] = true;
    SetDeqScale(scratch.ReinterpretCast<uint64_t>(), info);"""
BY_TABLE = add(f"{TABLE} CastDequant(out, x, n)", "int16_t", "int8_t")
BY_SCALE = add(
    """SetDeqScale(2.f, 5, false);
    CastDeq<uint8_t, int16_t, true, false, false>(out, x, 20, 1, {2, 1, 8, 8})""",
    *("int16_t", "uint8_t"),
)
ADD_DEQ = add("SetDeqScale(half(0.25)); AddDeqRelu(out, x, y, n)", "int32_t", "half")


def test_a_table_scales_each_element_of_a_block_into_its_upper_half():
    lanes = np.arange(200) % 16
    expected = np.full(13 * 32, 7)
    expected[np.arange(200) // 16 * 32 + 16 + lanes] = np.clip(X * lanes - lanes, -128, 127)

    assert_same_bits(BY_TABLE(X, out=np.full(13 * 32, 7)), expected)


def test_one_scale_follows_the_mask_and_strides_into_the_lower_half():
    expected = np.zeros(128)
    expected[[*range(16), *range(64, 68)]] = np.clip(X[:20] * 2 + 5, 0, 255)

    assert_same_bits(BY_SCALE(X), expected)


def test_a_sum_is_scaled_and_rectified():
    assert_same_bits(ADD_DEQ(X, Y), np.maximum(X + Y, 0) / 4)


FAULTS = [
    (add("CastDequant(out, x, n)", "int16_t", "int8_t"), "hardware_limit", "has not been set"),
    (
        add("SetDeqScale(1.f, 0, true); CastDequant(out, x, n)", "int16_t", "int8_t"),
        "hardware_limit",
        "another kind",
    ),
    (add(f"{TABLE} CastDequant(out, x, n)", "int16_t", "uint8_t"), "hardware_limit", "signMode"),
    (
        add(
            f"""{TABLE} CastDequant(out, scratch[1024].ReinterpretCast<int16_t>(), n);
            if (out.GetValue(16) == 1) Trap()""",
            "int16_t",
            "int8_t",
        ),
        *("uninitialized_read", "GetValue"),
    ),
    (
        add(
            "SetDeqScale(half(1)); AddDeqRelu(out, x, y, n); if (x.GetValue(199) == 1) Trap()",
            "int32_t",
            "half",
        ),
        *("uninitialized_read", "AddDeqRelu"),
    ),
    (add("DataCopy(out_gm, x, Nz2NdParamsFull(1, 2, 24, 1, 2, 32, 1))"), "hardware_limit", "dValue"),
    (add("DataCopy(out, x_gm, Nd2NzParams(2, 1, 16, 16, 16, 2, 2, 16))"), "hardware_limit", "ndNum is 1"),
]


@pytest.mark.parametrize(
    ("snippet", "kind", "words"), FAULTS, ids=lambda each: each if isinstance(each, str) else ""
)
def test_a_fault_is_reported(snippet, kind, words):
    finding = snippet.attempt(X, Y)[1].findings[0]

    assert finding.kind == kind and words in finding.message, finding


ROUNDED = add("ShiftRight(out, x, 3, 64, 3, {}, true)", "int32_t")


def test_a_shift_adds_the_last_bit_that_it_drops():
    assert_same_bits(ROUNDED(X), (X[:192] + 4) >> 3)


# Three terms for each of two rows. The weights are in `out`, from its element 1024.
INTERPOLATION = add(
    """auto weights = out[1024]; weights.SetSize(48);
    BilinearInterpolation(out, x, y, weights, 128, 3, n, 1, 256, 2, scratch)""",
    "half",
    y="uint32_t",
)


@pytest.mark.parametrize("weighs_blocks", [0, 1])
def test_interpolation_sums_weighted_blocks(weighs_blocks):
    values, blocks, weights = RANDOM.integers(0, 9, (20, 16)), RANDOM.integers(0, 20, 48), np.arange(48) % 7
    factors = weights if weighs_blocks else weights[:6].repeat(8)

    result = INTERPOLATION(values, blocks * 32, [0] * 1024 + list(weights), n=weighs_blocks, auto_sync=False)

    expected = (values[blocks] * factors[:, None]).reshape(2, 3, 128).sum(1)
    assert_same_bits(result, np.pad(expected, [(0, 0), (0, 128)]))


TO_ROWS = add("DataCopy(out_gm, x, Nz2NdParamsFull(2, 3, 32, 1, 4, 80, 40))")


def test_strips_of_columns_become_rows():
    strips = np.arange(512).reshape(2, 256)[:, :128].reshape(2, 2, 4, 16)[:, :, :3]
    rows = strips.transpose(2, 0, 1, 3).reshape(3, 2, 32)

    assert_same_bits(TO_ROWS(np.arange(512)), np.pad(rows, [(0, 0), (0, 0), (0, 8)]))


SPILL = add("""pipe.InitSpmBuffer(shared, 4096); Adds(x, x, 1, n); pipe.WriteSpmBuffer(x, n, 64);
    Duplicate(x, 0, n); pipe.ReadSpmBuffer(y, n, 64); Muls(out, y, 2, n)""")


def test_a_spilled_tensor_comes_back_with_no_event_of_the_kernels():
    assert_same_bits(SPILL(X), (X + 1) * 2)


MERGE = add("""uint16_t lengths[4] = {3, 2}, taken[4]; MrgSort(y, {x, x[8], x, x}, {lengths, true, 3, 1});
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    for (int i = 0; i < 4; ++i) out.SetValue(i, int(taken[i]))""")


def test_a_merge_that_stops_early_says_how_far_it_came():
    assert list(MERGE([9, 0, 3, 0, 1, 0, 0, 0, 8, 0, 5, 0])[:4]) == [1, 2, 0, 0]


TUPLE = add("""constexpr auto pair = Std::make_tuple(3, 0.5f); static_assert(Std::get<0>(pair) == 3);
    static_assert(Std::tuple_size<Std::tuple<int, half>>::value == 2);
    int whole; float part; Std::tie(whole, part) = pair; out.SetValue(0, whole + part)""")


def test_a_tuple_assigns_through_tie():
    assert TUPLE(X)[0] == 3.5
