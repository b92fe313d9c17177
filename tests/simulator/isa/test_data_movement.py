"""Copies, queues, buffers, flags between blocks, and printing."""

import numpy as np
import pytest

from support.snippets import ASCEND950, Snippets, assert_same_bits, profile

snippets = Snippets()

RAMP = np.arange(1, 2049)
FENCE = "PipeBarrier<PIPE_ALL>();"

COPIES = [
    ("DataCopy(out, x_gm[3], 16)", "float", RAMP[3:19]),
    ("DataCopy(out, x_gm, {2, 1, 2, 1})", "float", [*RAMP[:8], *[0] * 8, *RAMP[24:32]]),
    ("DataCopy(out_gm[1], x, {2, 1, 1, 0})", "float", [0, *RAMP[:8], *RAMP[16:24]]),
    ("DataCopy(out, x[16], 32)", "half", RAMP[16:48]),
    (
        "DataCopy(out, x_gm, Nd2NzParams(1, 2, 12, 0, 20, 3, 1, 0))",
        "int32_t",
        [*RAMP[:8], *RAMP[20:28], *[0] * 8, *RAMP[8:12], *[9] * 4, *RAMP[28:32], *[29] * 4],
    ),
    (
        "DataCopy(out, x_gm, Nd2NzParams(1, 2, 32, 0, 32, 4, 2, 0))",
        "float",
        [*RAMP[:16], *RAMP[32:48], *RAMP[16:32], *RAMP[48:64]],
    ),
    ("DataCopyPad(out, x_gm[2], {1, 12, 0, 0, 0}, {})", "float", [3, 4, 5, 3, 3, 3, 3, 3]),
    (
        "DataCopyPad(out, x_gm, {2, 8, 4, 1, 0}, {true, 1, 2, -1})",
        "int32_t",
        [-1, 1, 2, *[-1] * 5, *[0] * 8, -1, 4, 5, *[-1] * 5],
    ),
    ("DataCopyPad(out, x_gm, DataCopyParams(1, 6, 0, 0), {true, 0, 1, 9})", "int16_t", [1, 2, 3, *[9] * 13]),
    ("SetPadValue(7); DataCopyPad(out, x_gm, {1, 4, 0, 0, 0}, {false, 0, 7, 0})", "int32_t", [1, *[7] * 7]),
    ("DataCopyPad(out_gm, x, {2, 12, 1, 4, 0})", "float", [1, 2, 3, 0, 17, 18, 19]),
    ("DataCopyPad(out_gm[1], x, {1, 3, 0, 0, 0})", "uint8_t", [0, 1, 2, 3]),
    (
        "SliceInfo from[] = {{2, 22, 5, 1, 30}, {1, 3, 1, 1, 4}};"
        "SliceInfo to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}};"
        "DataCopy(out, x_gm, to, from, 2)",
        "float",
        RAMP[:120].reshape(4, 30)[1::2, np.r_[2:10, 15:23]].ravel(),
    ),
    ("Fill(out_gm[1], 5000, 2.5)", "float", [0, *[2.5] * 5000]),
    (
        "out_gm.SetValue(1, x_gm.GetValue(4) + x(1)); out_gm(2) = ReadGmByPassDCache(x_gm.GetPhyAddr(8))",
        "int32_t",
        [0, 7, 9],
    ),
    ("DataCopy(out, LocalTensor<float>(TPosition::VECIN, 64, 8), 8)", "float", RAMP[16:24]),
    (
        "LocalTensor<float> placed; placed.address_.bufferAddr = x[8].GetPhyAddr(); DataCopy(out, placed, 8)",
        "float",
        RAMP[8:16],
    ),
    ("out(0) = *(__ubuf__ float*)8; out(1) = ((__ubuf__ float*)x.GetPhyAddr())[5]", "float", [3, 6]),
]

PIPELINE = """TQue<TPosition::VECIN, 2> inbound; TQue<TPosition::VECOUT, 1> outbound;
    pipe.InitBuffer(inbound, 2, 256); pipe.InitBuffer(outbound, 2, 256);
    for (uint32_t at = 0; at < 2048 + 64; at += 64) {
        if (at < 2048) { auto in = inbound.AllocTensor<float>(); DataCopy(in, x_gm[at], 64);
        inbound.EnQue(in); }
        if (at == 0) continue;
        auto in = inbound.DeQue<float>(); auto result = outbound.AllocTensor<float>();
        Muls(result, in, 2, 64); outbound.EnQue(result); inbound.FreeTensor(in);
        result = outbound.DeQue<float>(); DataCopy(out_gm[at - 64], result, 64); outbound.FreeTensor(result);
    }"""
THROUGH = """for (uint32_t at = 0; at < 2048; at += 64) {
        auto tile = queue.AllocTensor<float>(); DataCopy(tile, x_gm[at], 64); queue.EnQue(tile);
        tile = queue.DeQue<float>(); DataCopy(out_gm[at], tile, 64); queue.FreeTensor(tile);
    }"""
BOUND = "TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;"
QUEUES = [
    (PIPELINE, "float", 2 * RAMP),
    (BOUND + "pipe.InitBuffer(queue, 2, 256);" + THROUGH, "float", RAMP),
    (
        BOUND
        + "for (int i = 0; i < 40; ++i) {"
        + FENCE
        + "pipe.Reset(); pipe.InitBuffer(queue, 2, 90000);"
        + THROUGH
        + "}",
        "float",
        RAMP,
    ),
    (
        BOUND
        + "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, 512); for (int i = 0; i < 2; ++i) {"
        "pool.InitBuffer(queue, 2, 256);" + THROUGH + "pool.Reset();" + FENCE + "}",
        "float",
        RAMP,
    ),
    (
        """TQue<TPosition::VECIN, 2> queue; pipe.InitBuffer(queue, 2, 20);
        auto first = queue.AllocTensor<float>();
        first.SetUserTag(9); queue.EnQue(first); out(0) = queue.GetTensorCountInQue();
        out(1) = queue.HasIdleBuffer();
        out(2) = queue.VacantInQue(); out(3) = first.GetSize(); out(4) = queue.DeQue<float>().GetUserTag();
        out(5) = queue.HasTensorInQue() + 4""",
        "float",
        [1, 1, 1, 8, 9, 4],
    ),
    (
        """out(0) = GetTPipePtr()->AllocEventID<HardEvent::V_S>() + 1;
        out(1) = pipe.FetchEventID(HardEvent::V_S) + 1;
        out(2) = pipe.FetchEventID(HardEvent::S_V) + 1; pipe.ReleaseEventID<HardEvent::V_S>(0);
        out(3) = pipe.FetchEventID<HardEvent::V_S>() + 1""",
        "float",
        [1, 2, 1, 1],
    ),
]


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        pytest.param(snippets.add(code, name), expected, id=" ".join(code.split())[:90])
        for code, name, expected in COPIES + QUEUES
    ],
)
@pytest.mark.parametrize("checked", [True, False], ids=["checked", "unchecked"])
def test_data_arrives(snippet, expected, checked):
    assert_same_bits(
        snippet(RAMP.astype(np.uint8) if snippet.x == "uint8_t" else RAMP, checked=checked), [*expected, 0]
    )


LOOPED = Snippets(chip=ASCEND950).add(
    """SetLoopModePara({2, 2, 100, 32, 400, 64}, DataCopyMVType::OUT_TO_UB);
    DataCopyPad<float, PaddingMode::Compact>(out, x_gm, {3, 8, 4, 0, 0}, {true, 0, 0, -1});
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB); DataCopy(out[32], x_gm, 8)"""
)


FILLED = snippets.add("DataCopyPad(out, x_gm, {1, 24, 0, 0, 0}, {true, 0, 0, -1})")


def test_only_the_950_fills_with_the_value_when_no_padding_is_asked_for():
    assert [FILLED(RAMP)[7], FILLED(RAMP, chip=ASCEND950)[7]] == [1, -1]
    older = profile()
    ruled = older.model_copy(
        update={"hardware": older.chip.model_copy(update={"pad_value_fills_block": True})}
    )
    assert FILLED(RAMP, chip=ruled)[7] == -1


def test_the_950_copies_compactly_and_in_loops():
    rows = [[*RAMP[start + np.r_[0, 1, 3, 4, 6, 7]], -1, -1] for start in (0, 25, 100, 125)]
    assert_same_bits(LOOPED(RAMP, chip=ASCEND950), [*np.ravel(rows), *RAMP[:8], 0])


SHARES = np.random.default_rng(2).integers(1, 20, (6, 32))
ACROSS_BLOCKS = [
    *(
        (f"SetAtomicAdd<{name}>(); DataCopy(shared, x, 32); SetAtomicNone()", name, SHARES.sum(0))
        for name in ("int8_t", "half", "bfloat16_t", "float")
    ),
    (
        "SetAtomicMax<int32_t>(); DataCopyPad(shared, x, {1, 20, 0, 0, 0}); DisableDmaAtomic()",
        "int32_t",
        SHARES.max(0)[:5],
    ),
    (
        "DataCopy(shared[32 * block_idx], x, 32); SyncAll(); "
        "DataCopy(y, shared[32 * ((block_idx + 1) % 6)], 32); SyncAll();"
        "DataCopy(shared[32 * block_idx], y, 32)",
        "float",
        np.roll(SHARES, -1, 0),
    ),
    (
        """if (block_idx > 0) IBWait(shared[64], y, block_idx - 1, 0);
        DataCopy(y, shared, 32);"""
        + FENCE
        + "Add(y, y, x, 32);"
        + FENCE
        + "DataCopy(shared, y, 32);"
        "if (block_idx < 5) IBSet(shared[64], y, block_idx, 0)",
        "int32_t",
        SHARES.sum(0),
    ),
    (
        "InitDetermineComputeWorkspace(shared[64], y); for (int round = 0; round < 2; "
        "++round) { WaitPreBlock(shared[64], y);"
        "DataCopy(shared, x, 32); NotifyNextBlock(shared[64], y); }",
        "int32_t",
        SHARES[-1],
    ),
]


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        pytest.param(snippets.add(code, name), expected, id=code[:40])
        for code, name, expected in ACROSS_BLOCKS
    ],
)
def test_blocks_work_together(snippet, expected):
    assert_same_bits(snippet(SHARES, blocks=6, shared=True), [*np.ravel(expected), 0])


PRINTING = snippets.add(
    r"""AscendC::printf("%d %5.1f %s %x %u%%\n", int64_t{-5000000000}, x.GetValue(1), "text", -1, block_idx);
    ::printf("plain\n"); const uint32_t shape[] = {2, 2}; DumpTensor(x, 7, 4, ShapeInfo(2, shape));
    DumpTensor(x_gm, 8, 1); asc_dump(x_gm.GetPhyAddr(1), 9, 1)""",
    "half",
)
ASSERTING = snippets.add('assert(n < 3, "n is %d", n); out(0) = 1')


def test_printing_is_prefixed_and_follows_the_arguments_types():
    lines = PRINTING.attempt([0.5, 2, 3, 4])[1].stdout.splitlines()
    assert all(line.startswith("[PE 0") for line in lines)
    assert [line.split("] ", 1)[1] for line in lines] == [
        "-5000000000   2.0 text ffffffff 0%",
        "plain",
        "DumpTensor: desc=7, data_type=half, position=UB, dump_size=4",
        "[0.5, 2]",
        "[3, 4]",
        "DumpTensor: desc=8, data_type=half, position=GM, dump_size=1",
        "[0.5]",
        "DumpTensor: desc=9, data_type=half, position=GM, dump_size=1",
        "[2]",
    ]


def test_a_failed_assertion_is_a_finding_and_ends_the_launch():
    assert ASSERTING(n=2)[0] == 1
    outcome = ASSERTING.attempt(n=3)[1]
    (finding,) = outcome.findings
    assert (finding.kind, finding.sites[0].line, outcome.status) == ("assertion", ASSERTING.line, 1)
    assert "n < 3: n is 3" in finding.message
