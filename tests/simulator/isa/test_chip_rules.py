"""Each rule of the chip, broken and kept. The same code runs twice, with a bad and a good `n`."""

import pytest

from support.snippets import ASCEND950, Snippets

snippets = Snippets()

QUEUE = (
    "TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 2, 64); auto tile = queue.AllocTensor<float>();"
)
FREE_UB = (192 - 128) * 1024
HALVES = "x.ReinterpretCast<half>()"
OFFSET = "auto offsets = y.ReinterpretCast<uint32_t>(); offsets.SetValue(0, n); PipeBarrier<PIPE_ALL>();"
# Through a plain pointer, for which the compiler inserts no event.
PEEK = "y(0) = ((__ubuf__ float*)out.GetPhyAddr())[n]"

# The code, the bad and the good value, the finding's kind, and words of its message.
RULES = [
    ("TBuf<> more; pipe.InitBuffer(more, n)", FREE_UB + 1, FREE_UB, "hardware_limit", "of the 196608 in UB"),
    (
        "TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, n, 32)",
        61,
        60,
        "hardware_limit",
        "at most 64 buffers",
    ),
    (
        "TBufPool<TPosition::VECCALC> pool; TBuf<> part; pipe.InitBufPool(pool, 64); "
        "pool.InitBuffer(part, n)",
        65,
        64,
        "hardware_limit",
        "the pool",
    ),
    (
        "TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, n, 32);"
        "for (int i = 0; i < 20; ++i) queue.FreeTensor(queue.AllocTensor<float>())",
        9,
        8,
        "hardware_limit",
        "more than its 8 events",
    ),
    ("if (n) Axpy(out.ReinterpretCast<half>(), x, 2, 8)", 1, 0, "hardware_limit", "half from float"),
    ("if (n) { TPipe second; }", 1, 0, "hardware_limit", "another TPipe"),
    (
        "TBuf<> more; pipe.InitBuffer(more, n); "
        "Select(out, scratch, x, 1, SELMODE::VSEL_TENSOR_SCALAR_MODE, 0)",
        FREE_UB,
        FREE_UB - 8192,
        "hardware_limit",
        "Select overwrites UB",
    ),
    ("Add(out, x[n], y, 8)", 4, 8, "misaligned", "source starts at UB offset 16"),
    ("DataCopy(out[n], x_gm, 8)", 1, 8, "misaligned", "destination starts"),
    ("DataCopyPad(out_gm, x[n], {1, 4, 0, 0, 0})", 1, 8, "misaligned", "source starts"),
    (
        "GlobalTensor<float> odd; odd.SetGlobalBuffer((float*)((char*)x_gm.GetPhyAddr() + n)); "
        "DataCopy(out, odd, 8)",
        2,
        4,
        "misaligned",
        "global memory",
    ),
    ("DataCopyPad(out, x_gm, {1, n, 0, 0, 0}, {})", 6, 8, "misaligned", "blockLen is 6"),
    ("Compare(scratch, x, y, CMPMODE::LT, n)", 100, 128, "misaligned", "last 36 elements"),
    (OFFSET + "Gather(out, x, offsets, 0, 1)", 6, 8, "misaligned", "offset 6"),
    (OFFSET + "Gather(out, x, offsets, 0, 1)", 32768, 32764, "out_of_bounds", "offset 32768"),
    (
        "Gather(n ? x : out, x, y.ReinterpretCast<uint32_t>(), 0, 1)",
        1,
        0,
        "hardware_limit",
        "destination is the source",
    ),
    ("Abs(out, x[8], n)", 8185, 8184, "out_of_bounds", "its buffer ends at 32768"),
    ("out(0) = x.GetValue(n)", 8192, 8191, "out_of_bounds", "GetValue"),
    (
        "Duplicate(LocalTensor<float>(TPosition::VECCALC, n, 16), 0, 16)",
        196608 - 32,
        196608 - 64,
        "out_of_bounds",
        "UB ends at 196608",
    ),
    (
        "TBuf<> part; pipe.InitBuffer(part, 64); part.GetWithOffset<float>(n, 32)",
        9,
        8,
        "out_of_bounds",
        "GetWithOffset",
    ),
    ("DataCopyPad(out_gm, x, {uint16_t(n), 0, 0, 0, 0})", 4096, 4095, "hardware_limit", "blockCount is 4096"),
    (
        "DataCopyPad(out, x_gm, {1, 4, 0, 0, 0}, {true, uint8_t(n), 0, 0})",
        9,
        8,
        "hardware_limit",
        "leftPadding is 9",
    ),
    ("Add(out, x, y, n, 1, {})", 65, 64, "hardware_limit", "the mask is 65"),
    ("Abs(out, x, int32_t(n) - 1)", 0, 1, "hardware_limit", "the count is -1"),
    ("Adds(x[n], x, 1, 256)", 8, 256, "hardware_limit", "partly overlaps"),
    (f"Cast(x, {HALVES}, RoundMode::CAST_NONE, n)", 128, 64, "hardware_limit", "partly overlaps"),
    (
        "Cast(out.ReinterpretCast<bfloat16_t>(), x, RoundMode(n), 8)",
        0,
        1,
        "hardware_limit",
        "does not take CAST_NONE",
    ),
    (
        "if (n) Cast(out.ReinterpretCast<int8_t>(), x, RoundMode::CAST_RINT, 8)",
        1,
        0,
        "hardware_limit",
        "no Cast from float to int8_t",
    ),
    (
        "if (!n) SetDeqScale(half(1)); "
        "Cast(out.ReinterpretCast<half>(), x.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 8)",
        1,
        0,
        "hardware_limit",
        "SetDeqScale",
    ),
    (
        "LocalTensor<int32_t> whole(x); Compare(scratch, whole, whole, CMPMODE(n), 64)",
        0,
        2,
        "hardware_limit",
        "Compare does not take int32_t",
    ),
    ("if (n) SetAtomicAdd<uint32_t>(); SetAtomicNone()", 1, 0, "hardware_limit", "does not take uint32_t"),
    (
        "SetFlag<HardEvent::V_S>(n); if (n < 8) WaitFlag<HardEvent::V_S>(n)",
        8,
        5,
        "hardware_limit",
        "event id is 8",
    ),
    (
        "for (uint32_t i = 0; i < n; ++i) pipe.AllocEventID<HardEvent::V_S>()",
        9,
        8,
        "hardware_limit",
        "all 8 events",
    ),
    ("pipe_barrier(pipe_t(n))", 0, 1, "hardware_limit", "PIPE_S"),
    ("if (n) SyncAll<false>(); else SyncAll<true>()", 1, 0, "deadlock", "cube cores"),
    ("if (n) pipe.Destroy(); TPipe copy = pipe; pipe.Init()", 0, 1, "hardware_limit", "live TPipe is copied"),
    (
        "TBuf<> spare; pipe.InitBuffer(spare, n); Sort<float, true>(out, x, LocalTensor<uint32_t>(y), "
        "spare.Get<float>(), 2)",
        480,
        512,
        "out_of_bounds",
        "Sort",
    ),
    (QUEUE + "while (--n) tile = queue.AllocTensor<float>()", 3, 2, "deadlock", "every buffer"),
    (
        QUEUE + "queue.EnQue(tile); if (n) queue.EnQue(queue.AllocTensor<float>())",
        1,
        0,
        "hardware_limit",
        "its depth, 1",
    ),
    (QUEUE + "if (n) queue.EnQue(tile); queue.DeQue<float>()", 0, 1, "pipe_sync", "queue is empty"),
    (QUEUE + "while (n--) queue.FreeTensor(tile)", 2, 1, "use_after_free", "already been freed"),
    (QUEUE + "queue.EnQue(n ? x : tile)", 1, 0, "pipe_sync", "does not come from this queue"),
    (
        QUEUE + "DataCopy(tile, x_gm, 16); if (n) { queue.EnQue(tile); tile = queue.DeQue<float>(); "
        "} Abs(out, tile, 16)",
        0,
        1,
        "pipe_sync",
        "Abs",
    ),
    # Only the bytes that the mask and strides name take part in a conflict.
    (
        "uint64_t even[] = {0x5555555555555555}; Abs(out, x, even, 4, {}); " + PEEK,
        254,
        255,
        "pipe_sync",
        "Abs",
    ),
    ("Abs(out, x, 64, 2, {2, 1, 16, 8}); " + PEEK, 240, 248, "pipe_sync", "Abs"),
    ("if (n) Tanh(x, x, 8); else Trunc(x, x, 8)", 1, 0, "hardware_limit", "in place"),
]
WARNINGS = [
    ("DataCopy(out, x_gm, n)", 12, 16, "misaligned", "48 bytes is rounded down to 32"),
]
CASES = [
    pytest.param(snippets.add(code), bad, good, kind, words, severity, id=f"{words}-{bad}")
    for rows, severity in ((RULES, "error"), (WARNINGS, "warning"))
    for code, bad, good, kind, words in rows
]


@pytest.mark.parametrize(("snippet", "bad", "good", "kind", "words", "severity"), CASES)
def test_a_breach_is_found_at_its_line_and_the_repair_is_clean(snippet, bad, good, kind, words, severity):
    finding = snippet.attempt(n=bad)[1].findings[0]
    assert (finding.kind, finding.severity) == (kind, severity)
    assert words in finding.message
    assert {(site.file.rpartition("/")[2], site.line) for site in finding.sites} == {
        ("snippets.cpp", snippet.line)
    }
    snippet(n=good)


ALLOCATE = CASES[0].values[0]
EVERY_BLOCK = snippets.add("SyncAll()")


def test_rules_hold_without_the_checker():
    assert [finding.kind for finding in ALLOCATE.attempt(n=FREE_UB + 1, checked=False)[1].findings] == [
        "hardware_limit"
    ]


def test_the_size_of_ub_comes_from_the_profile():
    ALLOCATE(n=(248 - 128) * 1024, chip=ASCEND950)
    assert "253952" in ALLOCATE.attempt(n=(248 - 128) * 1024 + 1, chip=ASCEND950)[1].findings[0].message


def test_the_number_of_cores_comes_from_the_profile():
    EVERY_BLOCK(blocks=41, chip=ASCEND950)
    outcome = EVERY_BLOCK.attempt(blocks=41)[1]
    assert (outcome.findings[0].kind, outcome.status) == ("hardware_limit", 1)
