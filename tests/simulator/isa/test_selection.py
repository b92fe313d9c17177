"""Comparing, selecting, gathering, rearranging and sorting, against NumPy."""

import operator

import numpy as np
import pytest

from support.snippets import ASCEND950, DTYPES, Snippets, assert_same_bits

snippets = Snippets()
random = np.random.default_rng(7)

COUNT = 1280
X, Y = random.choice([-1, -0.0, 0, 1, 2, np.inf, np.nan], (2, COUNT))
BITS = random.integers(0, 2, COUNT).astype(bool)
RAMP = np.arange(2048)


def packed(bits):
    return np.packbits(bits, bitorder="little")


COMPARISONS = [
    (snippets.add(f"{call}, CMPMODE::{mode}, n)", name, "uint8_t"), getattr(operator, mode.lower()), right)
    for mode in ("LT", "GT", "EQ", "LE", "GE", "NE")
    for name, call, right in (("half", "Compare(out, x, y", Y), ("float", "CompareScalar(out, x, 1", 1))
] + [
    (snippets.add("Compare(out, x, y, CMPMODE::LT, 1, n / 64, {})", "float", "uint8_t"), operator.lt, Y),
    (snippets.add("x.SetSize(n); out = x >= y", "float", "uint8_t"), operator.ge, Y),
]


@pytest.mark.parametrize(("snippet", "holds", "right"), COMPARISONS, ids=[str(row[0]) for row in COMPARISONS])
def test_compare_gives_one_bit_for_each_element(snippet, holds, right):
    assert_same_bits(snippet(X, Y), [*packed(holds(X, right)), 0])


SELECTIONS = [
    ("Select(out, y, x, x[2048], SELMODE::VSEL_TENSOR_TENSOR_MODE, n)", BITS, RAMP[:COUNT] + 2048),
    ("Select(out, y, x, 7, SELMODE::VSEL_TENSOR_SCALAR_MODE, n)", BITS, 7),
    (
        "Select(out, y, x, x[2048], SELMODE::VSEL_CMPMASK_SPR, n)",
        np.resize(BITS[:64], COUNT),
        RAMP[:COUNT] + 2048,
    ),
    (
        "Select(out, y, x, x[2048], SELMODE::VSEL_TENSOR_TENSOR_MODE, 64, n / 64, {1, 1, 1, 8, 8, 0})",
        BITS,
        RAMP[:COUNT] % 64 + 2048,
    ),
    (
        "SetCmpMask(y); Select<float, SELMODE::VSEL_CMPMASK_SPR>(out, x, x[2048], n / 64, {})",
        np.resize(BITS[:64], COUNT),
        RAMP[:COUNT] + 2048,
    ),
    ("SetCmpMask(x[8]); Select(out, y, x, n / 64, {})", BITS, 8),
]
SELECTIONS = [(snippets.add(code, y="uint8_t"), bits, other) for code, bits, other in SELECTIONS]


@pytest.mark.parametrize(("snippet", "bits", "other"), SELECTIONS, ids=[str(row[0]) for row in SELECTIONS])
def test_select(snippet, bits, other):
    assert_same_bits(snippet(np.arange(4096), packed(BITS), n=COUNT), np.where(bits, RAMP[:COUNT], other))


def test_select_keeps_the_bits_of_a_nan():
    nans = (0x7F800001 + np.arange(4096, dtype=np.uint32)).view(np.float32)
    result = SELECTIONS[0][0](nans, packed(BITS), n=COUNT)[:COUNT]
    assert (result.view(np.uint32) == np.where(BITS, nans[:COUNT], nans[2048:][:COUNT]).view(np.uint32)).all()


THROUGH_REGISTER = snippets.add("Compare(x, y, CMPMODE::GT, 100, {}); GetCmpMask(out)", "half", "uint8_t")


def test_compare_into_the_register():
    assert_same_bits(THROUGH_REGISTER(X, Y), packed((X > Y)[:128] & (RAMP[:128] < 100)))


ORDER = random.permutation(2048)[:320]
BLOCK = RAMP[:256].reshape(16, 16)
LISTS = """LocalTensor<{0}> to[16], from[16];
    for (int i = 0; i < 16; ++i) {{ to[i] = out[{1}]; from[i] = x[{2}]; }}"""

# The code, its element type, what `y` holds, and the result where `x` holds 0, 1, 2 and so on.
MOVES = [
    ("Gather(out, x, y, 0, 301)", "float", ORDER * 4, ORDER[:301]),
    ("Gather(out, x, y, 6, 301)", "half", ORDER % 2000 * 2, ORDER[:301] % 2000 + 3),
    ("Gather(out, x, y, 0, 10, 2, 2)", "int32_t", ORDER * 4, [*ORDER[:10], *[0] * 6, *ORDER[64:74]]),
    ("Gatherb(out, x, y, 2, {})", "uint32_t", ORDER % 256 * 32, ORDER[:16, None] % 256 * 8 + RAMP[:8]),
    (
        "uint64_t kept; GatherMask(out, x, 2, false, 0, {1, 3, 8, 0}, kept); out(96) = kept",
        "float",
        (),
        [*RAMP[1:192:2], 96],
    ),
    (
        "uint64_t kept; GatherMask(out, x, 5, true, 10, {1, 2, 4, 0}, kept); out(4) = kept",
        "float",
        (),
        [2, 6, 34, 38, 4],
    ),
    (
        "uint64_t kept; GatherMask(out, x, y, true, 300, {1, 1, 8, 8}, kept)",
        "int32_t",
        packed(BITS).view(np.uint32),
        RAMP[:300][BITS[:300]],
    ),
    ("Brcb(out, x, 3, {1, 8})", "half", (), RAMP[:24].repeat(16)),
    ("Brcb(out, x, 2, {2, 1})", "float", (), RAMP[:16].reshape(2, 8).T.repeat(8)),
    (
        "uint32_t to[] = {5, 7}, from[] = {5, 1}; Broadcast<float, 2, 1>(out, x, to, from)",
        "float",
        (),
        RAMP[:5].repeat(7),
    ),
    (
        "uint32_t to[] = {3, 16}, from[] = {1, 16}; Broadcast<half, 2, 0>(out, x, to, from, scratch)",
        "half",
        (),
        np.tile(RAMP[:16], 3),
    ),
    ("Transpose(out, x)", "half", (), BLOCK.T),
    ("Transpose(x, x); DataCopy(out, x, 256)", "int16_t", (), BLOCK.T),
    (
        "Transpose(out, x, scratch, {2, 3, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})",
        "float",
        (),
        RAMP[:192].reshape(2, 3, 32).transpose(0, 2, 1),
    ),
    (
        "Transpose(out, x, scratch, {2, 3, 4, 8, TransposeType::TRANSPOSE_NHWC2NCHW})",
        "float",
        (),
        RAMP[:192].reshape(2, 32, 3).transpose(0, 2, 1),
    ),
    (
        LISTS.format("half", "16 * i", "32 * i") + "TransDataTo5HD(to, from, {false, false, 2, 16, 1})",
        "half",
        (),
        RAMP[:512].reshape(16, 32).T,
    ),
    (
        LISTS.format("float", "8 * i", "8 * i") + "TransDataTo5HD(to, from, {})",
        "float",
        (),
        RAMP[:128].reshape(16, 8).T,
    ),
    ("Copy(out, x, 64, 2, {1, 0, 8, 1})", "float", (), RAMP[:16].reshape(2, 1, 8).repeat(8, axis=1)),
    ("CreateVecIndex(out, -5, 700)", "int32_t", (), RAMP[:700] - 5),
    ("CreateVecIndex(out, 0.5, 128, 2, 1, 8)", "half", (), RAMP[:256] + 0.5),
    ("Arange(out, 3, -0.25, 600)", "float", (), 3 - 0.25 * RAMP[:600]),
]
FIRST = "static constexpr BinaryConfig first{0};"
MOVES_ON_950 = [
    ("Subs(out, 100, x, 50)", "float", (), 100 - RAMP[:50]),
    ("Subs(out, x, x[9], 50)", "half", (), RAMP[:50] - 9),
    (FIRST + "Subs<BinaryDefaultType, true, first>(out, x[9], x, 50)", "float", (), 9 - RAMP[:50]),
    ("ShiftLeft(out, x, y, 20)", "int32_t", RAMP[:20], RAMP[:20] << RAMP[:20]),
    (
        FIRST + "Compares<float, uint8_t, true, first>(scratch, x[9], x, CMPMODE::LT, 64);"
        "Select<float, uint8_t, first>(out, scratch, x[3], x, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)",
        "float",
        (),
        np.where(RAMP[:64] > 9, 3, RAMP[:64]),
    ),
    ("Scatter(out, x, y, 0, 320)", "float", np.argsort(ORDER) * 4, np.argsort(np.argsort(ORDER))),
    ("Interleave(out, out[64], x, x[64], 64)", "half", (), RAMP[:128].reshape(2, 64).T),
    ("DeInterleave(out, out[64], x, 128)", "float", (), RAMP[:128].reshape(64, 2).T),
]


@pytest.mark.parametrize(
    ("snippet", "y", "expected", "options"),
    [
        pytest.param(snippets.add(code, name, y="uint32_t"), y, expected, options, id=code[-60:])
        for rows, options in ((MOVES, {}), (MOVES_ON_950, {"chip": ASCEND950}))
        for code, name, y, expected in rows
    ],
)
def test_moves(snippet, y, expected, options):
    assert_same_bits(snippet(RAMP, y, **options), [*np.ravel(expected), 0])


SORTS = [
    snippets.add(
        f"""LocalTensor<{name}> runs(scratch); Sort32(runs, x, y, 4);
        const uint16_t lengths[] = {{32, 32, 32, 32}};
        const uint32_t step = GetSortOffset<{name}>(32);
        MrgSort(out, {{runs, runs[step], runs[2 * step], runs[3 * step]}}, {{lengths, false, 15, 1}})""",
        name,
        y="uint32_t",
    )
    for name in ("half", "float")
]


@pytest.mark.parametrize("snippet", SORTS, ids=["half", "float"])
def test_sorting_is_descending_and_stable(snippet):
    scores = np.random.default_rng(1).integers(-20, 20, 128).astype(DTYPES[snippet.x])
    records = snippet(scores, RAMP[:128]).reshape(-1, 8 // scores.itemsize)[:128]
    order = np.argsort(-scores, kind="stable")
    assert records[:, 0].tolist() == scores[order].tolist()
    assert records.view(np.uint32)[:, 1].tolist() == order.tolist()


# The scores come first in the result, and the indices from its middle on.
LIBRARY_SORTS = {
    (name, is_full): snippets.add(
        f"""LocalTensor<{name}> scores, sorted(scratch), spare(scratch[16384]);
        Concat(scores, x, spare, n / 32);
        Sort<{name}, {str(is_full).lower()}>(sorted, scores, y, spare, n / 32); PipeBarrier<PIPE_V>();
        Extract(out, LocalTensor<uint32_t>(out)[4096], sorted, n / 32)""",
        name,
        y="uint32_t",
    )
    for name, is_full in (("half", True), ("float", True), ("float", False))
}


@pytest.mark.parametrize(
    ("name", "is_full", "runs"),
    [("half", True, 7), ("float", False, 3), *(("float", True, runs) for runs in (1, 5, 18, 63))],
)
def test_sort_orders_all_scores_or_each_run_and_extract_splits_the_records(name, is_full, runs):
    scores = np.random.default_rng(runs).integers(-90, 90, 32 * runs).astype(DTYPES[name])
    result = LIBRARY_SORTS[name, is_full](scores, RAMP[: scores.size], auto_sync=False)
    order = np.lexsort((-scores, RAMP[: scores.size] // (scores.size if is_full else 32)))
    assert result[: scores.size].tolist() == scores[order].tolist()
    assert result.view(np.uint32)[4096:][: scores.size].tolist() == order.tolist()


MERGE_UNTIL_EXHAUSTED = snippets.add(
    """const uint16_t lengths[] = {4, 4, 0, 0}; uint32_t taken[4];
    MrgSort<float, true>(out, {x, y, x, x}, lengths, taken, 3, 1);
    out(64) = (int32_t)taken[0]; out(65) = (int32_t)taken[1]"""
)


def test_a_merge_that_stops_at_an_exhausted_list_says_what_it_took():
    result = MERGE_UNTIL_EXHAUSTED([9, 0, 8, 0, 6, 0, 5, 0], [7, 0, 4, 0, 3, 0, 2, 0])
    assert result[:12:2].tolist() == [9, 8, 7, 6, 5, 0]
    assert result[64:66].tolist() == [4, 1]


PLACED_BY_HAND = snippets.add(
    """LocalTensor<float> part; part.InitBuffer((uint32_t)x.GetPhyAddr(8), 4);
    Adds(out, part, 1.0f, part.GetSize())"""
)


def test_a_tensor_s_init_buffer_takes_a_byte_offset_and_a_count():
    assert PLACED_BY_HAND(RAMP[:16])[:5].tolist() == [9, 10, 11, 12, 0]


COPY_NIBBLES = snippets.add(
    """LocalTensor<int4b_t> nibbles(out);
    DataCopyPad(nibbles[64], x_gm.ReinterpretCast<int4b_t>()[6],
                {1, 10 * SizeOfBits<int4b_t>::value / 8, 0, 0, 0}, {false, 0, 0, 0})""",
    "uint8_t",
)


def test_offsets_into_tensors_of_int4_count_half_bytes():
    assert COPY_NIBBLES(RAMP[:16])[31:37].tolist() == [0, 3, 4, 5, 6, 7]
