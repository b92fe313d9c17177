"""Each rule of the cube core's instructions, broken and kept: the same code runs with a bad and a good `n`.

`cube_driver.h` names the tensors that snippets see.
"""

import pytest

from support.snippets import Snippets

snippets = Snippets(driver="cube_driver.h")
CASES = []


def rule(code, bad, good, words, *, kind="hardware_limit", severity="error", x="half", out="float", y=None):
    snippet = snippets.add(code, x, out, y)
    CASES.append(pytest.param(snippet, bad, good, kind, words, severity, id=f"{snippet.number}-{words}"))


def mmad(flag=0, is_first="true", to="c"):
    return f"Mmad({to}, a, b, MmadParams(32, 32, 16, {flag}, false, {is_first}));"


def fixpipe(flag=0, rows=32, columns=32, source="c"):
    params = f"{columns}, {rows}, 32, 32, false, NoQuant, 0, 1, 0, 0, uint8_t({flag})"
    return f"Fixpipe(out_gm, {source}, {{{params}}});"


def repeated(count, code):
    return f"for (uint32_t i = 0; i < {count}; ++i) {{ {code} }}"


INPUTS = "put_inputs();"
SUMS = "put(c, x);"
BYTES = {"x": "int8_t", "out": "int32_t"}
ONE_FRACTAL = "{0, 1, 0, 0, 0, false, 0}"
IMAGE = "LoadData3DParamsV2<half> p; p.l1H = 4; p.l1W = 8; p.channelSize = p.kExtension = p.mExtension = 32;"
SPARSE_LOAD = "LoadDataWithSparse(b, y, ({}).ReinterpretCast<uint8_t>(), {{0, 2, 0, 0, 0, false, 0}});"
SPARSE_MMAD = "sync(); MmadWithSparse(c, a, b, {32, 32, 64, 0, false, true}); sync();"


# ---- The order of Mmads, and the unit flag


def ordering(code, bad, good, words):
    rule(INPUTS + code, bad, good, words, kind="pipe_sync")


ordering(mmad() + "if (n) PipeBarrier<PIPE_M>();" + mmad(is_first="false"), 0, 1, "L0C")
ordering(repeated(2, "Mmad(c, a, b, MmadParams(32, n, 16, 0, false, i == 0));"), 79, 80, "L0C")
ordering(mmad("n") + fixpipe("n"), 0, 3, "L0C")
ordering(mmad("n") + fixpipe(3), 2, 3, "no Mmad sets")
ordering(repeated(20, mmad(3) + fixpipe("n")), 2, 3, "no Fixpipe clears")
ordering(repeated(2, mmad(3) + fixpipe(3, columns="n")), 16, 32, "no Fixpipe clears")
# A flag orders neither an Mmad that does not wait for it, nor one that comes after the Mmad that set it.
ordering(mmad(3) + fixpipe(3) + mmad("n", "false") + "sync();" + fixpipe("n"), 0, 3, "L0C")
ordering(mmad(3) + mmad("n", to="c[1024]") + fixpipe(3) + fixpipe("n", source="c[1024]"), 0, 3, "L0C")
# Either pipe's calls may come first.
ordering(fixpipe(3) + mmad("n"), 2, 3, "no Mmad sets")
ordering(3 * mmad(3) + repeated("n", fixpipe(3)), 1, 3, "no Fixpipe clears")
rule(INPUTS + mmad("n"), 1, 0, "0, 2 or 3")
# The compiler inserts no event on a cube core.
ordering("DataCopy(x_gm, y, 16); if (n) sync(); if (float(x_gm.GetValue(0)) < 0) sync();", 0, 1, "GetValue")


# ---- Uninitialised data


def garbage(code, bad, good, words, **types):
    rule(code, bad, good, words, kind="uninitialized_read", **types)


def product_of_20(left=20, right=20, k=20, block=16):
    """20 rows by 20 columns, as 32 by 32 with garbage in the rest. `left` and `right` are loaded along k."""
    count = 32 // block
    load_left = f"LoadData(a[512 * i], spare[{16 * block} * i], {{0, {count}, 2, 0, 0, false, 0}});"
    load_right = f"LoadDataWithTranspose(b[512 * i], spare[4096 + 256 * i], {{0, {count}, 2, 0, 0}});"
    return f"""DataCopy(spare, x_gm, Nd2NzParams(1, 20, {left}, 0, 64, 32, 1, 0));
        DataCopy(spare[4096], y_gm, Nd2NzParams(1, {right}, 20, 0, 64, 32, 1, 0)); sync();
        {repeated(2, load_left)} {repeated(count, load_right)} sync();
        Mmad(c, a, b, MmadParams(32, 32, {k}, 0, false, true)); sync();"""


STORE_20 = fixpipe(rows=20, columns=20)
garbage(product_of_20(k="n") + STORE_20, 21, 20, "L1")
garbage(product_of_20(left="n") + STORE_20, 16, 17, "L1")
garbage(product_of_20() + fixpipe(rows="n"), 21, 20, "L1")
# In integers, the zeros with which the left matrix is padded cancel garbage in the right one.
garbage(product_of_20(left="n", k=32, block=32) + STORE_20, 21, 20, "L1", **BYTES)
garbage(
    "put(a, x); DataCopy(spare, y_gm, 19 * 16); sync(); LoadData(b, spare, {0, 2, 1, 0, 0, false, 0});"
    f"sync(); {mmad()} sync(); {fixpipe(columns='n')}",
    *(20, 19, "L1"),
)
garbage(INPUTS + mmad(is_first="n") + "sync();" + fixpipe(), 0, 1, "L0C")
garbage(
    f"{INPUTS} if (n) put(bias, x); Mmad(c, a, b, bias, {{32, 32, 16, 0, false, false}});sync(); {fixpipe()}",
    *(0, 1, "BT"),
)
garbage(
    f"put(b, y); {IMAGE} p.l1H = 3; p.mExtension = 24; p.kExtension = 16; LoadData(a, x, p); sync();"
    f"{mmad()} sync(); {fixpipe(rows='n')}",
    *(25, 24, "beyond the window"),
)
garbage(
    "put(c, x); DataCopy(table, y, 16); SetFixPipeConfig(table);"
    "Fixpipe(out_gm, c.ReinterpretCast<int32_t>(), {n, 1, 16, 32, false, VDEQF16})",
    *(17, 16, "FB"),
    y="uint64_t",
    out="half",
)
garbage("put(a, x);" + SPARSE_LOAD.format("n ? x : spare") + SPARSE_MMAD + fixpipe(), 0, 1, "L1", **BYTES)


# ---- Bounds


def overrun(code, bad, good, words, **options):
    rule(code, bad, good, words, kind="out_of_bounds", **options)


LOAD_N = "LoadData({}, x, LoadData2DParams(0, n, 0, 0, 0, false, 0))"
overrun(LOAD_N.format("a"), 65, 64, "its buffer ends")
overrun(LOAD_N.format("LocalTensor<half>(TPosition::B2, 0, 1 << 20)"), 129, 128, "L0B ends")
overrun(LOAD_N.format("LocalTensor<half>(TPosition::B2, 0, 512)"), 3, 2, "declared", severity="warning")
overrun("LoadDataWithTranspose(a, x, LoadData2dTransposeParams(n, 2, 1, 0, 0))", 63, 62, "source")
overrun(IMAGE + "LoadData(a, x[n], p)", 15376, 15360, "source")
overrun(INPUTS + "Mmad(c, a, b, MmadParams(64, n, 16, 0, false, true))", 129, 128, "result")
overrun("DataCopy(spare, x_gm, Nd2NzParams(1, n, 16, 0, 32768, 16, 1, 0))", 3, 2, "reads")
overrun(SUMS + "Fixpipe(out_gm, c, {n, 2, 16, 16368, false})", 17, 16, "writes")
overrun("DataCopy(bias, x.ReinterpretCast<float>(), n)", 272, 256, "BT")

# ---- Alignment and positions

TO_NZ = SUMS + "Fixpipe<float, float, CFG_NZ>(out_gm[{}], c, {{{}, 16, 16, 32, false}})"
rule(f"LoadData(a[n], x, {ONE_FRACTAL})", 16, 256, "512 bytes", kind="misaligned")
rule("DataCopy(spare[n], x_gm[1], 16)", 8, 16, "L1", kind="misaligned")
rule("DataCopy(bias[n], x.ReinterpretCast<float>(), 16)", 8, 16, "64 bytes", kind="misaligned")
rule(INPUTS + mmad(to="c[n]"), 128, 256, "1024 bytes", kind="misaligned")
rule(TO_NZ.format("n", 16), 4, 8, "NZ", kind="misaligned")
rule(INPUTS + "Mmad(c, n ? a : b, b, {16, 16, 16, 0, false, true})", 0, 1, "must lie in L0A")
rule(f"LoadData(n ? a : spare, x, {ONE_FRACTAL})", 0, 1, "L0A or L0B")
rule("DataCopy(n ? spare : a, x_gm, 256)", 0, 1, "from global memory to L0A")

# ---- Ranges, types and registers

rule("LoadData2DParams p; p.repeatTimes = n; LoadData(a, x, p)", 256, 1, "repeatTimes")
rule("DataCopy(spare, x_gm, Nd2NzParams(1, n, 16, 0, 65552, 16, 1, 0))", 2, 1, "srcDValue")
rule("DataCopy(spare, x_gm, Nd2NzParams(1, 20, 32, 0, 32, n, 1, 0))", 16, 20, "twice")
rule("DataCopy(spare, x_gm, Nd2NzParams(1, 8, 32, 0, 32, n, 2, 0))", 10, 11, "twice")
rule(SUMS + "Fixpipe(out_gm, c, {32, 2, 16, n, false})", 31, 32, "twice")
rule(INPUTS + "Mmad(c, a, b, MmadParams(1, 16, n, 0, false, true))", 4096, 0, "k is 4096")
rule("if (n) Mmad(c, a, b.ReinterpretCast<bfloat16_t>(), {})", 1, 0, "half by bfloat16_t")
rule(
    INPUTS + "put(bias, x); Mmad(c, a, b, bias, MmadParams(16, 16, 16, 0, false, n))",
    *(1, 0, "ignores its bias"),
    severity="warning",
)
rule("LoadData(a, x, LoadData2DParams(0, 1, 0, 0, 0, n, 0))", 1, 0, "ifTranspose", **BYTES)
rule(INPUTS + "if (n)" + SPARSE_LOAD.format("x") + SPARSE_MMAD, 0, 1, "no indices", **BYTES)
rule(IMAGE + "p.channelSize = n; LoadData(a, x, p)", 44, 40, "channelSize")
rule(IMAGE + "p.kExtension = n; LoadData(a, x, p)", 8, 24, "kExtension")
rule(
    IMAGE + "static constexpr IsResetLoad3dConfig kKeeps{false, false};"
    "if (n) LoadData(b, x, p); LoadData<half, kKeeps>(a, x, p)",
    *(0, 1, "FMATRIX_LEFT"),
)
rule(SUMS + "Fixpipe(out_gm, c, {16, 16, 16, 16, false, QuantMode_t(n)})", 1, 0, "NoQuant")
rule(TO_NZ.format(0, "n"), 24, 32, "multiple of 16")
rule(
    SUMS
    + "if (n) SetFixpipeNz2ndFlag(1, 0, 0); DataCopy(out_gm, c, {16, 1, 16, 16, NoQuant, 0, false, true})",
    *(0, 1, "number of matrices"),
)
rule(
    SUMS + "Fixpipe(out_gm.ReinterpretCast<int8_t>(), c, {16, 16, 16, 16, false, QF322B8_PRE, n})",
    *(0x7F800000, 0x3F800000, "scale is inf"),
)

# ---- Modes that outlive a kernel

LEFT_ON = {"kind": "mode_left_on", "severity": "warning"}
rule("SetHF32Mode(true); SetHF32Mode(n)", 1, 0, "HF32", **LEFT_ON)
rule(INPUTS + mmad(3) + fixpipe(3, columns=16) + "SetFixPipeConfig(c, n);", 0, 1, "unit flag", **LEFT_ON)


@pytest.mark.parametrize(("snippet", "bad", "good", "kind", "words", "severity"), CASES)
def test_a_breach_is_found_at_its_line_and_the_repair_is_clean(snippet, bad, good, kind, words, severity):
    # Zeros would hide garbage from an integer product.
    inputs = [1] * 2048, [1] * 2048
    findings = snippet.attempt(*inputs, n=bad)[1].findings
    matching = [each for each in findings if (each.kind, each.severity) == (kind, severity)]
    assert matching and words in matching[0].message, findings
    places = {(site.file.rpartition("/")[2], site.line) for site in matching[0].sites}
    assert ("snippets.cpp", snippet.line) in places
    snippet(*inputs, n=good)


def after_first_block(leaves_on, uses, x="half"):
    code = f"if (n) InitSocState(); {INPUTS} if (GetBlockIdx() == 0) {{ {leaves_on}; }} else {{ {uses}; }}"
    return snippets.add(code, x, "float")


@pytest.mark.parametrize(
    ("snippet", "words", "is_reset"),
    [
        (after_first_block("SetHF32Mode(true)", mmad(), "float"), "HF32", False),
        (after_first_block(mmad(3), mmad(3) + fixpipe(3)), "unit flag", False),
        (after_first_block("SetLoadDataBoundary(1024)", IMAGE + "LoadData(a, x, p)"), "boundary", True),
    ],
    ids=["hf32", "unit flag", "boundary"],
)
def test_a_mode_reaches_the_next_block_on_its_core(snippet, words, is_reset):
    for resets in (False, True):
        findings = snippet.attempt(blocks=21, n=int(resets))[1].findings
        errors = [(each.kind, words in each.message) for each in findings if each.severity == "error"]
        assert errors == ([] if resets and is_reset else [("mode_left_on", True)])
