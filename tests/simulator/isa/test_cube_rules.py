"""Each rule of the cube core's instructions, broken and kept. The same code runs with a bad and a good `n`."""

import pytest

from support.snippets import Snippets

snippets = Snippets(driver="cube_driver.h")


def event(route):
    return f"SetFlag<HardEvent::{route}>(0); WaitFlag<HardEvent::{route}>(0);"


def mmad(size=32, flag=0, is_first="true", to="c"):
    return f"Mmad({to}, a, b, MmadParams({size}, {size}, 16, {flag}, false, {is_first}));"


def fixpipe(flag=0, columns=32, source="c"):
    return (
        f"Fixpipe(out_gm, {source}, {{{columns}, 32, 32, 32, false, NoQuant, 0, 1, 0, 0, uint8_t({flag})}});"
    )


def loaded(name, left, right, depth=20):
    """Loads 20 rows and columns, of which the left has `left` elements along k, and the right `right`."""
    block = 32 if name == "int8_t" else 16
    return f"""DataCopy(spare, x_gm, Nd2NzParams(1, 20, {left}, 0, 64, 32, 1, 0));
        DataCopy(spare[4096], y_gm, Nd2NzParams(1, {right}, 20, 0, 64, 32, 1, 0)); sync();
        for (int i = 0; i < 2; ++i) LoadData(a[512 * i], spare[{16 * block} * i], {{0, 32 / {block}, 2, 0, 0, false, 0}});
        for (int i = 0; i < 32 / {block}; ++i)
            LoadDataWithTranspose(b[512 * i], spare[4096 + 256 * i], {{0, 32 / {block}, 2, 0, 0}});
        sync(); Mmad(c, a, b, MmadParams(32, 32, {depth}, 0, false, true)); sync();"""


INPUTS = "put_inputs();"
SUMS = "put(c, x);"
STORE = "Fixpipe(out_gm, c, {20, 20, 32, 20, false})"
IMAGE = "LoadData3DParamsV2<half> p; p.l1H = 4; p.l1W = 8; p.channelSize = p.kExtension = p.mExtension = 32;"
LIMIT, UNDEFINED = "hardware_limit", "uninitialized_read"
BYTES = {"x": "int8_t", "out": "int32_t"}

# The code, the bad and the good value, the finding's kind, words of its message, and optionally the types.
RULES = [
    # Between two Mmads.
    (INPUTS + mmad() + "if (n) PipeBarrier<PIPE_M>();" + mmad(is_first="false"), 0, 1, "pipe_sync", "L0C"),
    (INPUTS + "for (bool first : {true, false}) Mmad(c, a, b, MmadParams(32, n, 16, 0, false, first))", 79, 80, "pipe_sync", "L0C"),
    # The unit flag.
    (INPUTS + mmad(flag="n") + fixpipe("n"), 0, 3, "pipe_sync", "L0C"),
    (INPUTS + mmad(flag="n") + fixpipe(3), 2, 3, "pipe_sync", "no Mmad sets"),
    (INPUTS + "for (int i = 0; i < 3; ++i) {" + mmad(flag=3) + fixpipe("n") + "}", 2, 3, "pipe_sync", "no Fixpipe clears"),
    (INPUTS + "for (int i = 0; i < 2; ++i) {" + mmad(flag=3) + fixpipe(3, "n") + "}", 16, 32, "pipe_sync", "no Fixpipe clears"),
    (INPUTS + mmad(flag=3) + fixpipe(3) + mmad(flag="n", is_first="false") + event("M_FIX") + fixpipe("n"), 0, 3, "pipe_sync", "L0C"),
    # The pipes run ahead of each other, so the order of the calls does not matter.
    (INPUTS + fixpipe(3) + mmad(flag="n"), 2, 3, "pipe_sync", "no Mmad sets"),
    (INPUTS + 3 * mmad(flag=3) + "for (uint32_t i = 0; i < n; ++i)" + fixpipe(3), 1, 3, "pipe_sync", "no Fixpipe clears"),
    # A flag orders only the Mmad that set it.
    (INPUTS + mmad(flag=3) + mmad(flag="n", to="c[1024]") + fixpipe(3) + fixpipe("n", source="c[1024]"), 0, 3, "pipe_sync", "L0C"),
    (INPUTS + mmad(flag=3) + fixpipe(3, 16) + "SetFixPipeConfig(c, n);", 0, 1, "mode_left_on", "unit flag"),
    (INPUTS + mmad(flag="n"), 1, 0, LIMIT, "0, 2 or 3"),
    # Uninitialised data. Spare rows and columns hold garbage in each of these.
    (loaded("half", 20, 20, "n") + STORE, 21, 20, UNDEFINED, "L1"),
    (loaded("half", "n", 20) + STORE, 16, 17, UNDEFINED, "L1"),
    (loaded("half", 20, 20) + "Fixpipe(out_gm, c, {32, n, 32, 32, false})", 21, 20, UNDEFINED, "L1"),
    (loaded("int8_t", 20, 20, 32).replace("x_gm, Nd2NzParams(1, 20, 20", "x_gm, Nd2NzParams(1, 20, n") + STORE, 21, 20, UNDEFINED, "L1", BYTES),
    ("put(a, x); DataCopy(spare, y_gm, 19 * 16); sync(); LoadData(b, spare, {0, 2, 1, 0, 0, false, 0}); sync();" + mmad() + "sync(); Fixpipe(out_gm, c, {n, 32, 32, 32, false})", 20, 19, UNDEFINED, "L1"),
    (INPUTS + mmad(is_first="n") + "sync();" + fixpipe(), 0, 1, UNDEFINED, "L0C"),
    (INPUTS + "if (n) put(bias, x); Mmad(c, a, b, bias, {32, 32, 16, 0, false, false}); sync();" + fixpipe(), 0, 1, UNDEFINED, "BT"),
    ("put(b, y);" + IMAGE + "p.l1H = 3; p.mExtension = 24; p.kExtension = 16; LoadData(a, x, p); sync();" + mmad() + "sync(); Fixpipe(out_gm, c, {32, n, 32, 32, false})", 25, 24, UNDEFINED, "beyond the window"),
    ("put(c, x); DataCopy(table, y, 16); SetFixPipeConfig(table); Fixpipe(out_gm, c.ReinterpretCast<int32_t>(), {n, 1, 16, 32, false, VDEQF16})", 17, 16, UNDEFINED, "FB", {"x": "half", "y": "uint64_t", "out": "half"}),
    ("put(a, x); LoadDataWithSparse(b, y, (n ? x : spare).ReinterpretCast<uint8_t>(), {0, 2, 0, 0, 0, false, 0}); sync(); MmadWithSparse(c, a, b, {32, 32, 64, 0, false, true}); sync();" + fixpipe(), 0, 1, UNDEFINED, "L1", BYTES),
    # Bounds.
    ("LoadData(a, x, LoadData2DParams(0, n, 0, 0, 0, false, 0))", 65, 64, "out_of_bounds", "its buffer ends"),
    ("LoadData(at<half>(TPosition::B2, 0, 1 << 20), x, LoadData2DParams(0, n, 0, 0, 0, false, 0))", 129, 128, "out_of_bounds", "L0B ends"),
    ("LoadDataWithTranspose(a, x, LoadData2dTransposeParams(n, 2, 1, 0, 0))", 63, 62, "out_of_bounds", "source"),
    (IMAGE + "LoadData(a, x[n], p)", 15376, 15360, "out_of_bounds", "source"),
    (INPUTS + "Mmad(c, a, b, MmadParams(64, n, 16, 0, false, true))", 129, 128, "out_of_bounds", "result"),
    ("DataCopy(spare, x_gm, Nd2NzParams(1, n, 16, 0, 32768, 16, 1, 0))", 3, 2, "out_of_bounds", "reads"),
    (SUMS + "Fixpipe(out_gm, c, {n, 2, 16, 16368, false})", 17, 16, "out_of_bounds", "writes"),
    ("DataCopy(bias, x.ReinterpretCast<float>(), n)", 272, 256, "out_of_bounds", "BT"),
    # Alignment and positions.
    ("LoadData(a[n], x, {0, 1, 0, 0, 0, false, 0})", 16, 256, "misaligned", "512 bytes"),
    ("DataCopy(spare[n], x_gm[1], 16)", 8, 16, "misaligned", "L1"),
    ("DataCopy(bias[n], x.ReinterpretCast<float>(), 16)", 8, 16, "misaligned", "64 bytes"),
    (INPUTS + mmad(to="c[n]"), 128, 256, "misaligned", "1024 bytes"),
    (SUMS + "Fixpipe<float, float, CFG_NZ>(out_gm[n], c, {16, 16, 16, 32, false})", 4, 8, "misaligned", "NZ"),
    (INPUTS + "Mmad(c, n ? a : b, b, {16, 16, 16, 0, false, true})", 0, 1, LIMIT, "must lie in L0A"),
    ("LoadData(n ? a : spare, x, {0, 1, 0, 0, 0, false, 0})", 0, 1, LIMIT, "L0A or L0B"),
    ("DataCopy(n ? spare : a, x_gm, 256)", 0, 1, LIMIT, "from global memory to L0A"),
    # Ranges and types.
    ("LoadData2DParams p; p.repeatTimes = n; LoadData(a, x, p)", 256, 1, LIMIT, "repeatTimes"),
    ("Nd2NzParams p(1, n, 16, 0, 16, 16, 1, 0); p.srcDValue += 65536; DataCopy(spare, x_gm, p)", 2, 1, LIMIT, "srcDValue"),
    ("DataCopy(spare, x_gm, Nd2NzParams(1, 20, 32, 0, 32, n, 1, 0))", 16, 20, LIMIT, "twice"),
    ("DataCopy(spare, x_gm, Nd2NzParams(1, 8, 32, 0, 32, n, 2, 0))", 10, 11, LIMIT, "twice"),
    (SUMS + "Fixpipe(out_gm, c, {32, 2, 16, n, false})", 31, 32, LIMIT, "twice"),
    (INPUTS + "Mmad(c, a, b, MmadParams(1, 16, n, 0, false, true))", 4096, 0, LIMIT, "k is 4096"),
    (INPUTS + "if (n) Mmad(c, a, b.ReinterpretCast<bfloat16_t>(), {16, 16, 16, 0, false, true})", 1, 0, LIMIT, "half by bfloat16_t"),
    (INPUTS + "put(bias, x); Mmad(c, a, b, bias, MmadParams(16, 16, 16, 0, false, n))", 1, 0, LIMIT, "ignores its bias"),
    ("LoadData(a, x, LoadData2DParams(0, 1, 0, 0, 0, n, 0))", 1, 0, LIMIT, "ifTranspose", BYTES),
    ("put_inputs(); if (n) LoadDataWithSparse(b, y, x.ReinterpretCast<uint8_t>(), {0, 1, 0, 0, 0, false, 0}); sync(); MmadWithSparse(c, a, b, {16, 16, 64, 0, false, true})", 0, 1, LIMIT, "no indices", BYTES),
    (IMAGE + "p.channelSize = n; LoadData(a, x, p)", 44, 40, LIMIT, "channelSize"),
    (IMAGE + "p.kExtension = n; LoadData(a, x, p)", 8, 24, LIMIT, "kExtension"),
    (IMAGE + "static constexpr IsResetLoad3dConfig kKeeps{false, false}; if (n) LoadData(b, x, p); LoadData<half, kKeeps>(a, x, p)", 0, 1, LIMIT, "FMATRIX_LEFT"),
    (SUMS + "Fixpipe(out_gm, c, {16, 16, 16, 16, false, QuantMode_t(n)})", 1, 0, LIMIT, "NoQuant"),
    (SUMS + "Fixpipe<float, float, CFG_NZ>(out_gm, c, {n, 16, 16, 32, false})", 24, 32, LIMIT, "multiple of 16"),
    (SUMS + "if (n) SetFixpipeNz2ndFlag(1, 0, 0); DataCopy(out_gm, c, {16, 16, 16, 16, NoQuant, 0, false, true})", 0, 1, LIMIT, "number of matrices"),
    (SUMS + "Fixpipe(out_gm.ReinterpretCast<int8_t>(), c, {16, 16, 16, 16, false, QF322B8_PRE, n})", 0x7F800000, 0x3F800000, LIMIT, "scale is inf"),
    ("SetHF32Mode(true); SetHF32Mode(n)", 1, 0, "mode_left_on", "HF32"),
]  # fmt: skip
WARNINGS = ("mode_left_on", "ignores its bias")


def case(code, bad, good, kind, words, types=None):
    snippet = snippets.add(code, **(types or {"x": "half", "out": "float"}))
    severity = "warning" if kind in WARNINGS or words in WARNINGS else "error"
    return pytest.param(snippet, bad, good, kind, words, severity, id=f"{snippet.number}-{kind}-{words}")


@pytest.mark.parametrize(
    ("snippet", "bad", "good", "kind", "words", "severity"), [case(*rule) for rule in RULES]
)
def test_a_breach_is_found_at_its_line_and_the_repair_is_clean(snippet, bad, good, kind, words, severity):
    # Zeros would hide garbage from an integer product.
    inputs = [1] * 2048, [int(snippet.y != "uint64_t")] * 2048
    findings = snippet.attempt(*inputs, n=bad)[1].findings
    matching = [
        each for each in findings if (each.kind, each.severity) == (kind, severity) and words in each.message
    ]
    assert matching, findings
    assert any(site.file.endswith("snippets.cpp") and site.line == snippet.line for site in matching[0].sites)
    snippet(*inputs, n=good)


@pytest.mark.parametrize(
    ("snippet", "words", "is_reset"),
    [
        (
            snippets.add(
                f"if (n) InitSocState(); {INPUTS} if (GetBlockIdx() == 0) {{ {leaves_on}; }} else {{ {uses}; }}",
                name,
                "float",
            ),
            words,
            is_reset,
        )
        for leaves_on, uses, name, words, is_reset in [
            ("SetHF32Mode(true)", mmad(), "float", "HF32", False),
            (mmad(flag=3), mmad(flag=3) + fixpipe(3), "half", "unit flag", False),
            ("SetLoadDataBoundary(1024)", IMAGE + "LoadData(a, x, p)", "half", "boundary", True),
        ]
    ],
    ids=["hf32", "unit flag", "boundary"],
)
def test_a_mode_reaches_the_next_block_on_its_core(snippet, words, is_reset):
    for resets in (False, True):
        findings = snippet.attempt(blocks=21, n=int(resets))[1].findings
        errors = [each for each in findings if each.severity == "error"]
        expected = [] if resets and is_reset else [("mode_left_on", True)]
        assert [(each.kind, words in each.message) for each in errors] == expected
