"""Each instruction of the cube core against NumPy. `cube_driver.h` names the tensors that snippets see."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from devval.simulator.runtime_build import HOME, unit_flags
from support.cube import BITS, from_nz, nibbles, nz, padded, random_values, zn, zz
from support.snippets import DTYPES, Snippets, assert_same_bits

snippets = Snippets(driver="cube_driver.h")
add = snippets.add
WORDS = np.arange(8192, dtype=np.int32)


def per_block(name):
    return 256 // BITS[name]


def stored(name, values):
    return nibbles(values) if name == "int4b_t" else values


def by_type(code, *names, **types):
    return pytest.mark.parametrize("snippet", [add(code, name, **types) for name in names], ids=str)


# ---- Copies

THROUGH_L1 = add(
    "DataCopy(spare, x_gm, {3, 2, 1, 4}); sync(); DataCopy(out_gm, spare, {3, 2, 4, 0})", "int32_t"
)
ATOMIC_FROM_L1 = add("SetAtomicAdd<int32_t>(); DataCopy(out_gm, x, 64); SetAtomicNone()", "int32_t")


def test_plain_copies_into_and_out_of_l1():
    assert THROUGH_L1(WORDS)[:49].tolist() == [*WORDS[:72].reshape(3, 24)[:, :16].ravel(), 0]
    assert ATOMIC_FROM_L1(WORDS, out=[1000] * 65)[:65].tolist() == [*range(1000, 1064), 1000]


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        (add("DataCopy(bias, x[8], 32); show(bias, 128)", "int32_t"), WORDS[8:40]),
        (
            add("put(bias, y); DataCopy(bias, x, {2, 1, 1, 1}); show(bias, 192)", "int32_t"),
            [*WORDS[:16], *[0] * 16, *WORDS[24:40]],
        ),
        (
            add("DataCopy(table, x.ReinterpretCast<uint64_t>(), {2, 1, 2, 0}); show(table, 256)", "int32_t"),
            [*WORDS[:32], *WORDS[48:80]],
        ),
        (add("DataCopy(bias, x, {1, 2, 0, 0}); show(bias, 256)", "half", "float"), WORDS[:64]),
    ],
    ids=["count", "gaps", "fixpipe buffer", "half to float"],
)
def test_copies_to_the_bias_table_and_the_fixpipe_buffer(snippet, expected):
    assert_same_bits(snippet(WORDS), expected)


@by_type(
    """constexpr int rows = 48, columns = 32 / sizeof(x(0)); put(spare, y);
    DataCopy(spare, x_gm, Nd2NzParams(2, 19, 37, 1000, 41, rows, 1, 24 * columns)); show(spare, 8192)""",
    *("int8_t", "half", "float"),
)
def test_rows_become_fractals_padded_with_zeros(snippet):
    columns = per_block(snippet.x)
    source = random_values(snippet.x, 2000)
    expected = np.full((48, -(-37 // columns) * columns), 7, source.dtype)
    for matrix in range(2):
        rows = source[1000 * matrix :][: 19 * 41].reshape(19, 41)[:, :37]
        expected[24 * matrix :][:19] = padded(rows, 1, columns)
    assert_same_bits(snippet(source, np.full(8192, 7)), nz(expected, columns))


ROW_STRIDE = add("DataCopy(spare, x_gm, Nd2NzParams(1, 5, 24, 0, 30, 1, 3, 0)); show(spare, 480)", "int32_t")


def test_the_stride_between_rows_in_l1_can_exceed_that_between_strips():
    assert_same_bits(ROW_STRIDE(WORDS), WORDS[:150].reshape(5, 30)[:, :24])


@pytest.mark.parametrize(
    ("snippet", "unit"),
    [
        (add(f"put({to}, y); {call}({to}, {{2, 3, 1, 5}}); show({to}, 4096)", name), unit)
        for call, to, name, unit in [
            ("Fill", "spare", "bfloat16_t", 16),
            ("Fill", "a", "float", 128),
            ("InitConstValue", "b", "int16_t", 256),
        ]
    ],
    ids=str,
)
def test_fill(snippet, unit):
    assert_same_bits(snippet(), np.repeat([5, 5, 5, 0, 5, 5, 5, 0], unit))


# ---- Loads


@pytest.mark.parametrize(
    ("snippet", "order"),
    [
        (
            add(
                f"put({to}, y); LoadData({to}, {source}, LoadData2DParams({params})); show({to}, 2560)",
                "int32_t",
            ),
            order,
        )
        for to, source, params, order in [
            ("a", "x", "1, 3, 2, 0, 1, false, 0", [1, None, 3, None, 5]),
            ("b", "x", "4, 3, 0, 0, 0, false, 0", [4, 4, 4, None]),
            ("b", "x_gm", "2, 2, 3, 0, 2, false, 0", [2, None, None, 5]),
            ("spare", "x_gm", "6, 4, 2, 0, 0, false, 1", [6, 4, 2, 0]),
        ]
    ],
    ids=str,
)
def test_loads_of_whole_fractals(snippet, order):
    source = WORDS.reshape(-1, 128)
    assert_same_bits(snippet(source), [source[0] * 0 if index is None else source[index] for index in order])


@by_type("LoadData(b, x, LoadData2DParams(1, 2, 2, 0, 0, true, 0)); show(b, 1024)", "int16_t")
def test_a_load_transposes_each_fractal(snippet):
    source = WORDS[:1024].reshape(4, 16, 16)
    assert_same_bits(snippet(source), source[1::2].transpose(0, 2, 1))


@by_type(
    "put(b, y); LoadDataWithTranspose(b, x, {1, 2, 2, 0, 2}); show(b, 12 * 512)",
    *("int4b_t", "int8_t", "half", "float"),
)
def test_a_load_transposes_square_matrices(snippet):
    columns = per_block(snippet.x)
    side = max(columns, 16)
    squares = random_values(snippet.x, (4, side, side))
    expected = np.zeros((4, 3, 16 * columns), squares.dtype)
    for repeat, square in enumerate(squares[1::2]):
        parts = zz(square.T, columns).reshape(-1, 16 * columns)
        expected[: len(parts), repeat] = parts
    source = np.concatenate([zz(square, columns) for square in squares])
    assert_same_bits(snippet(stored(snippet.x, source)), stored(snippet.x, expected))


def planes(image, columns):
    """The image's channels in groups, of which the last may be smaller."""
    return [image[..., first : first + columns] for first in range(0, image.shape[2], columns)]


def unfolded(image, columns, size=(1, 1), stride=(1, 1), dilation=(1, 1), pads=((0, 0), (0, 0)), value=0):
    reach = [(taps - 1) * step + 1 for taps, step in zip(size, dilation, strict=True)]
    parts = []
    for plane in planes(np.pad(image, [*pads, (0, 0)], constant_values=value), columns):
        windows = np.lib.stride_tricks.sliding_window_view(plane, reach, axis=(0, 1))
        taps = windows[:: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]].transpose(0, 1, 3, 4, 2)
        parts.append(taps.reshape(taps.shape[0] * taps.shape[1], -1))
    return np.hstack(parts)


def in_l1(name, image):
    return stored(name, np.concatenate([plane.ravel() for plane in planes(image, per_block(name))]))


CONVOLUTION = """using T = decltype(x)::PrimType; constexpr int block = 32 / sizeof(T);
    const uint8_t pads[] = {{1, 2, 3, 0}};
    LoadData({to}, x, LoadData3DParamsV2<T>(pads, 9, 11, 2 * block, 4 * block, 32, 3 * block, 16,
    2, 1, 3, 2, 1, 2, {transposes}, false, 3)); show({to}, 4096)"""


@pytest.mark.parametrize(
    ("snippet", "lay_out"),
    [
        (add(CONVOLUTION.format(to=to, transposes=transposes), name), lay_out)
        for to, transposes, lay_out, names in [
            ("a", "false", zz, ("int8_t", "half", "float")),
            ("a", "true", lambda matrix, columns: zz(matrix.T, columns), ("bfloat16_t", "int32_t")),
            ("b", "false", zn, ("half", "float")),
        ]
        for name in names
    ],
    ids=lambda each: str(each)[-16:] if hasattr(each, "code") else "",
)
def test_an_image_is_unfolded_for_a_convolution(snippet, lay_out):
    columns = per_block(snippet.x)
    image = random_values(snippet.x, (9, 11, 2 * columns))
    matrix = unfolded(image, columns, (2, 3), (1, 2), (2, 1), ((3, 0), (1, 2)), 3)
    assert_same_bits(
        snippet(in_l1(snippet.x, image)), lay_out(matrix[16:48, 3 * columns : 7 * columns], columns)
    )


def packed_load(channels, columns, rows, height, width, setup="", size=1, to="a"):
    return f"""const uint8_t pads[4] = {{}}; SetFmatrix({height}, {width}, pads, FmatrixMode::FMATRIX_RIGHT);
    {setup}; LoadData({to}, x, LoadData3DParamsV2Pro({channels}, false, false, false, false, true,
    {columns} | {rows} << 16, 0x010100000101 | {size} * 0x01010000)); SetLoadDataBoundary(0); show({to}, n)"""


FEW_CHANNELS = add(packed_load(20, 80, 16, 5, 5, size=2), "half")
NIBBLE_IMAGE = add(packed_load(128, 128, 32, 1, 32), "int4b_t")
REPEATED_ROWS = add(packed_load(32, 32, 16, 1, 80, "SetLoadDataRepeat({2, 3, 0})"), "half")
REPEATED_COLUMNS = add(packed_load(80, 16, 32, 1, 32, "SetLoadDataRepeat({2, 3, 1})", to="b"), "half")
WRAPPED = add(packed_load(32, 32, 32, 1, 32, "SetLoadDataBoundary(1536)"), "half")
NARROW_FLOATS = add(packed_load(24, 24, 24, 1, 24, "put(b, y)", to="b"), "float")


def test_the_last_plane_of_an_image_may_have_few_channels():
    image = random_values("half", (5, 5, 20))
    assert_same_bits(FEW_CHANNELS(in_l1("half", image), n=2560), zz(unfolded(image, 16, (2, 2)), 16))


def test_an_image_of_int4():
    matrix = random_values("int4b_t", (32, 128))
    assert_same_bits(NIBBLE_IMAGE(nibbles(nz(matrix, 64)), n=2048), nibbles(zz(matrix, 64)))


def test_an_image_load_repeats_along_rows_or_columns():
    taken = np.arange(80) // 16 % 2 == 0
    matrix = random_values("half", (80, 32))
    assert_same_bits(REPEATED_ROWS(nz(matrix, 16), n=3072), zz(matrix[taken], 16))
    assert_same_bits(REPEATED_COLUMNS(nz(matrix.T, 16), n=3072), zn(matrix.T[:, taken], 16))


def test_an_image_load_wraps_round_at_the_boundary():
    matrix = random_values("half", (32, 32))
    expected = matrix.copy()
    expected[16:, 16:] = matrix[:16, :16]
    assert_same_bits(WRAPPED(nz(matrix, 16), n=2048), zz(expected, 16))


def test_transposed_floats_may_fill_half_a_fractal():
    matrix = random_values("float", (24, 24))
    assert_same_bits(NARROW_FLOATS(in_l1("float", matrix[None]), n=3072), zn(matrix, 8))


# ---- Mmad


def product(name, rows, columns, depth, before="", after=""):
    sums = "int32_t" if "int" in name else "float"
    code = f"""put_inputs(); MmadParams p({rows}, {columns}, {depth}, 0, false, true); {before};
        Mmad(c, a, b, p); sync(); {after}; show(c, {-(-rows // 16) * -(-columns // 16) * 1024})"""
    return add(code, name, sums)


def operands(name, rows, columns, depth):
    return random_values(name, (rows, depth), 1), random_values(name, (depth, columns), 2)


def multiplied(snippet, left, right, **options):
    block = per_block(snippet.x)
    result = snippet(stored(snippet.x, zz(left, block)), stored(snippet.x, zn(right, block)), **options)
    return from_nz(result, len(left), right.shape[1])


def exact(left, right):
    return left.astype(np.float64) @ right.astype(np.float64)


@pytest.mark.parametrize(
    ("snippet", "shape"),
    [
        (product(name, *shape), shape)
        for name, shape in [
            *((name, (30, 40, 70)) for name in ("half", "bfloat16_t", "float", "int8_t", "int4b_t")),
            ("half", (16, 16, 1000)),
            ("int8_t", (2, 16, 2040)),
        ]
    ],
    ids=lambda each: getattr(each, "x", str(each)),
)
def test_a_product_leaves_out_what_lies_beyond_k(snippet, shape):
    rows, columns, depth = shape
    left, right = operands(snippet.x, rows, columns, depth + 2)
    expected = exact(left[:, :depth], right[:depth])
    assert np.array_equal(multiplied(snippet, left, right), expected)
    assert np.array_equal(multiplied(snippet, left, right, checked=False), expected)


ALIGNED_DEPTH = product("float", 32, 16, 36, "p.kDirectionAlign = true")
ACCUMULATED = product("half", 20, 20, 20, after="p.cmatrixInitVal = false; Mmad(c, a, b, p)")
SATURATED = product(
    "int8_t",
    16,
    16,
    32,
    "p.isBias = true; Fill(spare.ReinterpretCast<int32_t>(), {1, 1024, 0, int32_t(n)}); put(c, spare)",
)
HF32 = product(
    "float", 16, 16, 8, "SetHF32Mode(n > 0); SetHF32TransMode(n == 2)", "SetHF32Mode(HF32Mode::DISABLE)"
)
FLOAT_SUM = product("float", 16, 16, 500)


def test_aligning_k_spaces_the_rows_of_float_fractals_further():
    left, right = operands("float", 32, 16, 48)
    assert np.array_equal(multiplied(ALIGNED_DEPTH, left, right), exact(left[:, :36], right[:36]))


def test_a_product_accumulates():
    left, right = operands("half", 20, 20, 20)
    assert np.array_equal(multiplied(ACCUMULATED, left, right), 2 * exact(left, right))


def test_integer_sums_saturate():
    left, right = operands("int8_t", 16, 16, 32)
    start = 2**31 - 1000
    assert np.array_equal(
        multiplied(SATURATED, left, right, n=start), np.minimum(exact(left, right) + start, 2**31 - 1)
    )


@pytest.mark.parametrize(
    ("mode", "steps"), [(0, [0.25, 0.5, 0.75, 1.5]), (1, [0, 0, 1, 2]), (2, [0, 0, 1, 1])]
)
def test_hf32_rounds_the_operands_to_11_bits(mode, steps):
    left = np.zeros((16, 8), np.float32)
    left[:4, 0] = 1 + np.array([0.25, 0.5, 0.75, 1.5]) / 2048
    result = multiplied(HF32, left, np.eye(8, 16, dtype=np.float32), n=mode)
    assert ((result[:4, 0] - 1) * 2048).tolist() == steps


def test_floats_are_summed_in_order_with_fused_multiply_adds():
    random = np.random.default_rng(0)
    left, right = (random.normal(size=shape).astype(np.float32) for shape in [(16, 500), (500, 16)])
    expected = np.zeros((16, 16), np.float32)
    for column, row in zip(left.T, right, strict=True):
        expected = (expected + exact(column[:, None], row[None])).astype(np.float32)
    assert np.array_equal(multiplied(FLOAT_SUM, left, right), expected)


def test_every_vector_instruction_set_of_this_host_gives_the_same_product(tmp_path):
    program = tmp_path / "host_vectors"
    source = Path(__file__).with_name("host_vectors.cpp")
    subprocess.run(["g++", *unit_flags(), f"-I{HOME}/isa/cube", source, "-o", program], check=True)
    portable, *others = subprocess.run([program], capture_output=True, check=True).stdout.split()
    assert others == [portable] * len(others)


BIAS = "put_inputs(); DataCopy(bias, x[4096].ReinterpretCast<float>(), 64); sync(); {}; show(c, 4096)"


@pytest.mark.parametrize(
    ("snippet", "first"),
    [
        (add(BIAS.format("Mmad(c, a, b, bias[16], {30, 20, 16, 0, false, false})"), "half", "float"), 16),
        (add(BIAS.format("Mmad(c, a, b, {30, 20, 16, 0, true, false})"), "half", "float"), 0),
    ],
    ids=["tensor", "cmatrixSource"],
)
def test_a_product_starts_from_a_bias(snippet, first):
    left, right = operands("half", 30, 20, 16)
    bias = random_values("float", 64)
    source = np.concatenate([np.resize(zz(left, 16), 4096), bias.view(np.float16)])
    result = from_nz(snippet(source, zn(right, 16)), 30, 20)
    assert np.array_equal(result, exact(left, right) + bias[first:][:20])


GEMV = add(
    "put_inputs(); Mmad(c, a, b, {1, 40, 300, 0, false, true}); sync();"
    "Fixpipe(out_gm, c, {40, 1, 16, 40, false})",
    "half",
    "float",
)
SPARSE = add(
    """put(a, x); LoadDataWithSparse(b, y, y[4096].ReinterpretCast<uint8_t>(), {1, 4, 0, 0, 0, false, 0});
    sync(); MmadWithSparse(c, a, b, {16, 32, 128, 0, false, true}); show(c, 2048)""",
    "int8_t",
    "int32_t",
)


def test_a_single_row_lies_in_l0a_as_consecutive_elements():
    left, right = operands("half", 1, 40, 300)
    assert np.array_equal(GEMV(left, zn(right, 16))[:40], exact(left, right)[0])


def test_a_sparse_product_picks_two_of_every_four_elements():
    left, weights = random_values("int8_t", (16, 128), 1), random_values("int8_t", (64, 32), 2)
    indices = np.random.default_rng(0).integers(0, 3, weights.shape)
    rows = np.arange(64)[:, None]
    dense = np.zeros((128, 32))
    np.add.at(dense, (rows // 2 * 4 + rows % 2 + indices, np.arange(32)), weights)
    source = np.zeros(8192, np.int8)
    source[512:2560] = zn(weights, 32)
    source[4096 + 128 :][:512] = (zn(indices, 32).reshape(-1, 4) @ [1, 4, 16, 64]).astype(np.int8)
    assert np.array_equal(from_nz(SPARSE(zz(left, 32), source), 16, 32), exact(left, dense))


# ---- Out of L0C


def result_copy(code, sums, out):
    """`x` goes to L0C as `sums`, and `y` holds quantisation parameters."""
    return add(f"auto sums = c.ReinterpretCast<{sums}>(); put(sums, x); {code}", sums, out, "uint64_t")


@pytest.mark.parametrize(
    ("snippet", "rectifies"),
    [
        (
            result_copy(
                f"Fixpipe(out_gm, sums, {{37, 19, 32, 40, {relu}, {mode}, 0, 2, 6, 800}})", sums, out
            ),
            relu,
        )
        for mode, sums, out in [
            ("NoQuant", "float", "float"),
            ("NoQuant", "int32_t", "int32_t"),
            ("F322F16", "float", "half"),
            ("F322BF16", "float", "bfloat16_t"),
        ]
        for relu in (0, 1)
    ],
    ids=str,
)
def test_fixpipe_writes_several_matrices_row_by_row(snippet, rectifies):
    sums = (np.random.default_rng(0).normal(size=(2, 19, 37)) * 1000).astype(DTYPES[snippet.x])
    expected = np.full((2, 20, 40), 7, DTYPES[snippet.out])
    expected[:, :19, :37] = np.maximum(sums, 0) if rectifies else sums
    assert_same_bits(snippet([nz(matrix, 16) for matrix in sums], out=np.full(1600, 7)), expected)


ONE = int(np.float32(1).view(np.uint32)) | 1 << 46


def to_strips(out, widths, rest):
    params = f"{sum(widths)}, 20, 32, 48, false, {rest}"
    return result_copy(f"Fixpipe<{out}, float, CFG_NZ>(out_gm, sums, {{{params}}})", "float", out), widths


def to_l1(code):
    code = f"auto l1 = spare.ReinterpretCast<int8_t>(); put(l1, y); {code}; show(l1, 4096)"
    return result_copy(code, "float", "int8_t"), [32, 32]


@pytest.mark.parametrize(
    ("snippet", "widths"),
    [
        to_strips("float", [16, 16], "NoQuant"),
        to_strips("float", [8, 8, 8], "NoQuant, 0, 1, 0, 0, 0, true"),
        to_strips("half", [16, 16, 16], "F322F16"),
        to_strips("int8_t", [32, 16], f"QF322B8_PRE, {ONE}"),
        to_l1(f"Fixpipe(l1, sums, {{64, 20, 32, 48, false, QF322B8_PRE, {ONE}}})"),
        to_l1(
            f"SetFixpipePreQuantFlag({ONE});"
            "DataCopy(l1, sums, {64, 20, 48, 32, QF322B8_PRE, 0, false, false})"
        ),
    ],
    ids=str,
)
def test_results_in_the_nz_layout_split_and_merge_channels(snippet, widths):
    sums = random_values("int8_t", (20, sum(widths))).astype(np.float32)
    expected = np.zeros((len(widths), 48 * 32 // DTYPES[snippet.out].itemsize))
    for index, strip in enumerate(np.hsplit(sums, np.cumsum(widths)[:-1])):
        expected[index, : strip.size] = strip.ravel()
    assert_same_bits(snippet(nz(sums, 16)), expected)


def quantised(sums, out, scales, offsets, shifts, rectifies):
    if sums.dtype == np.int32:
        sums = np.where(shifts > 0, np.clip(sums >> shifts, -32768, 32767), sums)
    scaled = sums.astype(np.float32) * (scales.view(np.uint32) & 0xFFFFE000).view(np.float32)
    scaled = np.where(sums < 0, 0, scaled) if rectifies else scaled
    if out == "half":
        return scaled.astype(np.float16)
    limits = np.iinfo(DTYPES[out])
    return np.clip(np.clip(np.rint(scaled), -256, 255) + offsets, limits.min, limits.max)


SCALAR = "Fixpipe(out_gm, sums, {{300, 3, 16, 300, n > 0, {}, int64_t(y_gm.GetValue(0))}})"
TABLE = "Fixpipe(out_gm, sums, y, {{300, 3, 16, 300, n > 0, V{}}})"
REGISTERS = """DataCopy(table, y, 256); SetFixPipeConfig(table); SetFixpipeNz2ndFlag(1, 0, 0);
    PipeBarrier<PIPE_FIX>(); DataCopy(out_gm, sums, {{256, 3, 300, 16, V{}, uint8_t(n), false, true}})"""


@pytest.mark.parametrize("rectifies", [0, 1])
@pytest.mark.parametrize(
    ("snippet", "form"),
    [
        (result_copy(form.format(mode), sums, out), form)
        for mode, sums, out in [
            ("DEQF16", "int32_t", "half"),
            ("REQ8", "int32_t", "int8_t"),
            ("QF322B8_PRE", "float", "uint8_t"),
        ]
        for form in (SCALAR, TABLE, REGISTERS)
    ],
    ids=lambda each: getattr(each, "out", None) or each[:30],
)
def test_quantisation(snippet, form, rectifies):
    random = np.random.default_rng(1)
    sums = random.integers(-40000, 40000, (3, 300)).astype(DTYPES[snippet.x])
    count = 1 if form is SCALAR else 300
    scales = random.uniform(-0.002, 0.02, count).astype(np.float32)
    offsets, shifts = random.integers(-100, 100, count), random.integers(0, 3, count)
    bits = scales.view(np.uint32) | (offsets & 511) << 37 | (snippet.out == "int8_t") << 46
    bits |= np.where(shifts > 0, (16 + shifts - 1) << 32, 0)
    result = snippet(nz(sums, 16), bits, n=rectifies)[:900].reshape(3, 300)
    columns = 256 if form is REGISTERS else 300
    expected = quantised(sums, snippet.out, scales, offsets, shifts, rectifies)
    assert np.array_equal(result[:, :columns], expected[:, :columns])


@pytest.mark.parametrize(
    ("snippet", "combine"),
    [
        (
            result_copy(
                f"SetAtomic{name}<{out}>(); Fixpipe(out_gm, sums, {{20, 5, 16, 20, false, {mode}}});"
                "SetAtomicNone()",
                "float",
                out,
            ),
            combine,
        )
        for name, out, mode, combine in [
            ("Add", "bfloat16_t", "F322BF16", np.add),
            ("Max", "float", "NoQuant", np.maximum),
        ]
    ],
    ids=["add", "max"],
)
def test_fixpipe_in_an_atomic_mode(snippet, combine):
    sums, old = random_values("float", (5, 20), 1), random_values(snippet.out, (5, 20), 2)
    assert_same_bits(snippet(nz(sums, 16), out=old), combine(sums.astype(old.dtype), old))


DUMP = add("put(c, y); DumpTensor(x[8], 1, 2); DumpTensor(c, 2, 3)", "int32_t")


def test_dumps_of_l1_and_l0c():
    output = DUMP.attempt(WORDS, -WORDS)[1].stdout
    for words in ("position=L1", "[8, 9]", "position=L0C", "[0, -1, -2]"):
        assert words in output
