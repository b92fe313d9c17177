"""A count or stride that does not fit its field, by each way in which a kernel can give one."""

import re

import numpy as np
import pytest

from devval.simulator.build import INCLUDE
from devval.toolchain.rewriter import HARDWARE_FIELDS
from support.snippets import ASCEND950, Snippets

snippets = Snippets()
ONE = "DataCopyParams p(1, 1, 0, 0);"
OFFSETS = "y.ReinterpretCast<uint32_t>()"
STILL = "{1, 1, 0, 0}"

# The code, the largest `n` that fits, and words of the message for the next one.
LIMITS = [
    (f"Adds(out, x, 1, 64, n, {STILL})", 255, "Adds: the number of repeats is 256"),
    ("Add(out, x, y, 64, n, {1, 1, 1, 0, 0, 0})", 255, "repeats"),
    (f"Cast(out.ReinterpretCast<half>(), x, RoundMode::CAST_NONE, 64, n, {STILL})", 255, "repeats"),
    ("Brcb(out, x, n, {1, 0})", 255, "repeats"),
    (f"Copy(out, x, 64, n, {STILL})", 255, "repeats"),
    ("Copy(out, x, 64, 1, {1, 1, n, 8})", 4095, "dstRepeatSize"),
    ("Duplicate(out, 1, 64, 1, 1, n)", 255, "dstRepStride is given 256"),
    ("CreateVecIndex(out, 0, 8, 1, n, 8)", 65535, "dstBlkStride"),
    (f"Gather(out, x, {OFFSETS}, 0, 64, 1, n)", 65535, "dstRepStride"),
    ("WholeReduceSum(out, x, 64, 1, 1, 1, n)", 65535, "srcRepStride"),
    ("ReduceSum(out, x, y, 64, 1, n)", 65535, "srcRepStride"),
    ("Abs(out, x, 64, 1, UnaryRepeatParams(1, 1, 8, n))", 255, "srcRepStride"),
    ("Mul(out, x, y, 8, 1, {1, 1, n, 8, 8, 8})", 255, "src1BlkStride"),
    (
        "DataCopy(out, x_gm, {1, 1, n, 0})",
        65535,
        "DataCopy: srcStride is given 65536, but the field holds 0 to 65535",
    ),
    ("DataCopy(out, x_gm, DataCopyParams(1, 1, 0, 7 - int(n)))", 7, "dstStride is given -1"),
    ("DataCopyPad(out, x_gm, {1, 4, 0, 0, 0}, {true, n / 256 * 256, 0, 0})", 255, "leftPadding"),
    ("DataCopyPad(out_gm, x, {1, 4, 0, int64_t{n} << 16, 0})", 65535, "dstStride"),
    ("uint64_t kept; GatherMask(out, x, 1, false, 0, {1, 1, 8, n}, kept)", 255, "src1RepeatStride"),
    (ONE + "p.srcStride = n; DataCopy(out, x_gm, p)", 65535, "srcStride"),
    (ONE + "p.srcGap = n; p.dstGap = n; p.dstStride = 0; DataCopy(out, x_gm, p)", 65535, "srcGap"),
    (ONE + "p.dstStride = 2; p.dstStride *= n; DataCopy(out, x_gm, p)", 32767, "dstStride is given 65536"),
    (ONE + "auto* q = &p; q->srcStride += n; auto copy = p; DataCopy(out, x_gm, copy)", 65535, "srcStride"),
    (
        "struct { UnaryRepeatParams all[2]; } s; s.all[1].dstRepStride = n; Abs(out, x, 8, 1, s.all[1])",
        255,
        "dstRep",
    ),
]
CASES = [pytest.param(snippets.add(code), most, words, id=code[:60]) for code, most, words in LIMITS]


@pytest.mark.parametrize(("snippet", "most", "words"), CASES)
def test_the_first_value_that_does_not_fit_is_an_error_at_its_line(snippet, most, words):
    snippet(n=most)
    (finding,) = snippet.attempt(n=most + 1)[1].findings
    assert (finding.kind, finding.severity) == ("hardware_limit", "error")
    assert words in finding.message
    assert {site.line for site in finding.sites} == {snippet.line}


STILL_FINE = snippets.add(
    ONE
    + """p.srcStride = 70000 + n; if (p.srcStride != 70000 + n) p.srcStride = 0; DataCopy(y, x_gm, p);
    DataCopyParams unused(1, 70000 + n, 0, 0); uint16_t& length = p.blockLen; length = 2;
    static_assert(std::is_same_v<decltype(p.blockLen), uint16_t>);
    static constexpr DataCopyParams kFixed{1, 2, 3, 4}; static_assert(kFixed.dstStride == 4);
    struct Own { uint8_t blockLen : 3; uint8_t srcStride; LocalTensor<float> blockCount; } own{};
    own.blockLen = 5 + n; own.srcStride = own.blockLen; own.srcStride += 256 + n; own.blockCount = out;
    DataCopyParams all[2]; int at = 0; all[at++].blockLen = 3; (*all).blockLen <<= 1;
    own.blockCount.SetValue(0, own.srcStride + 10 * p.blockLen + 100 * at
    + 1000 * all[0].blockLen + 0.5f * unused.blockCount)"""
)
GATHER = snippets.add(
    """LocalTensor<uint32_t> offsets(TPosition::VECCALC, 0, 16384); Duplicate(offsets, 0u, 16384);
    LocalTensor<float> all(TPosition::VECCALC, 128 * 1024, 16384); Gather(all, out, offsets, 0, n)"""
)
COUNTED_COPY = snippets.add(
    """SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(n);
    Copy<float, false>(out, x, MASK_PLACEHOLDER, 2, {1, 3, 20, 1}); SetMaskNorm(); ResetMask()"""
)


def test_members_keep_their_types_and_other_structs_their_meaning():
    assert STILL_FINE(n=0)[0] == 6125.5


def test_the_count_of_a_gather_is_limited_where_its_repeats_wrap():
    GATHER(n=16383)
    assert "at most 16383" in GATHER.attempt(n=16384)[1].findings[0].message
    GATHER(n=16384, chip=ASCEND950)


def test_in_counter_mode_copy_moves_the_count_in_each_repeat():
    source = np.arange(1024).reshape(-1, 8)
    result = COUNTED_COPY(source, n=140)
    for repeat in range(2):
        assert result[160 * repeat :][:141].tolist() == [*source[repeat::3].ravel()[:140], 0]


def test_the_rewriter_knows_every_checked_field():
    headers = "".join(path.read_text() for path in (INCLUDE / "ascendc").glob("*.h"))
    assert set(re.findall(r'narrow_to<\w+>\(\s*"(\w+)"', headers)) == HARDWARE_FIELDS - {"srcGap"}
