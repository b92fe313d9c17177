// The copy from rows (ND) to fractals (NZ), the copy that widens a bias, and Fill.
#include <algorithm>

#include "devval_sim/element_types.h"
#include "moves.h"

namespace devval_sim::cube {
namespace {

struct RowsToFractals {
    template <typename Mover>
    void move(Mover mover) const {
        for (uint64_t matrix = 0; matrix < written.axes[2].count; ++matrix) {
            for (uint64_t row = 0; row < written.axes[0].count; ++row) {
                const uint8_t* source = from + matrix * read.axes[1].stride + row * read.axes[0].stride;
                uint8_t* line = to + matrix * written.axes[2].stride + row * written.axes[0].stride;
                for (uint64_t done = 0; done < read.bytes;
                     done += kBlockBytes, line += written.axes[1].stride) {
                    const uint32_t bytes = std::min<uint64_t>(read.bytes - done, kBlockBytes);
                    if (bytes < kBlockBytes) memset(line, 0, kBlockBytes);
                    mover.copy(line, source + done, bytes);
                }
            }
        }
    }

    void run() const {
        // Other PEs write during an unchecked run, so this must not overtake the read of their flag.
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        run_moves(*this);
    }

    uint8_t* to;
    const uint8_t* from;
    Pieces written;  // Along rows, strips and matrices.
    Pieces read;     // Along rows and matrices.
};

struct BiasWidening {
    void run() const {
        const bool follows_undefined = reads_undefined();
        for (uint64_t burst = 0; burst < read.axes[0].count; ++burst) {
            const auto* halves = reinterpret_cast<const Half*>(from + burst * read.axes[0].stride);
            auto* floats = reinterpret_cast<float*>(to + burst * written.axes[0].stride);
            for (uint64_t index = 0; index < read.bytes / sizeof(Half); ++index) {
                if (follows_undefined)
                    derive_undefined({floats + index, sizeof(float)}, {halves + index, sizeof(Half)});
                floats[index] = halves[index];
            }
        }
    }

    uint8_t* to;
    const uint8_t* from;
    Pieces written;
    Pieces read;
};

struct Filling {
    void run() const {
        for (uint64_t repeat = 0; repeat < written.axes[0].count; ++repeat) {
            auto* words = reinterpret_cast<uint32_t*>(to + repeat * written.axes[0].stride);
            std::fill_n(words, written.bytes / sizeof(pattern), pattern);
        }
    }

    uint8_t* to;
    Pieces written;
    uint32_t pattern;
};

// The vendor's library makes this of DataCopyPad calls, and honours only some of the strides. A strip of
// floats has 16 columns there. The last strip is padded as DataCopyPad pads, not with zeros.
void copy_to_fractals_in_ub(Call call, const Tensor& to, const Tensor& from,
                            const AscendC::Nd2NzParams& params) {
    const uint32_t element_bytes = to.element_bits / 8;
    const uint32_t strip_bytes = to.element == Element::kFloat ? 2 * kBlockBytes : kBlockBytes;
    const char* condition =
        params.ndNum > 1                                       ? "ndNum is 1"
        : params.srcNdMatrixStride || params.dstNzMatrixStride ? "both matrix strides are 0"
        : params.dstNzNStride != strip_bytes / kBlockBytes     ? "dstNzNStride is 1, or 2 for float"
        : params.nValue > 255 && params.srcDValue != params.dValue
            ? "nValue is at most 255, or srcDValue is dValue"
            : nullptr;
    if (condition) {
        return report(error(call, "copy each strip with DataCopyPad"),
                      "DataCopy from ND to NZ into UB: the vendor's library does what its documentation says "
                      "only if %s",
                      condition);
    }
    const uint32_t row_bytes = params.dValue * element_bytes;
    for (uint32_t done = 0; done < row_bytes; done += strip_bytes) {
        const uint32_t bytes = std::min(row_bytes - done, strip_bytes);
        for (uint32_t row = 0; row < params.nValue; row += kMaxPieces) {
            View strip = to.view;
            strip.address += done / strip_bytes * params.dstNzC0Stride * kBlockBytes + row * strip_bytes;
            const int64_t source_stride = int64_t{params.srcDValue} * element_bytes;
            const void* source = static_cast<const uint8_t*>(from.global) + done + row * source_stride;
            copy_padded(call,
                        {Direction::kInbound, strip, source, {}, to.element, element_bytes, from.bypasses_l2},
                        {std::min<uint64_t>(params.nValue - row, kMaxPieces), bytes, source_stride - bytes,
                         (strip_bytes - bytes) / kBlockBytes},
                        {});
        }
    }
}

}  // namespace

void copy_to_fractals(Call call, const Tensor& to, const Tensor& from, AscendC::Nd2NzParams params) {
    constexpr int64_t kMaxRows = 16384;
    const bool is_to_ub = memory_of(to) == Memory::kUb;
    if (!runs_on(is_to_ub ? CoreKind::kVector : CoreKind::kCube, call)) return;
    // The parameters count an int4b_t tensor's bytes.
    const uint64_t element_bytes = divide_up(to.element_bits, 8);
    const uint64_t row_bytes = params.dValue * element_bytes;
    const uint64_t strips = divide_up(row_bytes, kBlockBytes);
    ignore_if_single(params.ndNum, params, {"srcNdMatrixStride", "dstNzMatrixStride"});
    ignore_if_single(params.nValue, params, {"srcDValue", "dstNzNStride"});
    ignore_if_single(strips, params, {"dstNzC0Stride"});
    params.check_fields(call);
    if (params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
    if (!check_bits(call, "from ND to NZ ", to, {is_to_ub ? 8 : 4, 8, 16, 32}) ||
        !check_limit(call, "ndNum", params.ndNum, 0, kMaxPieces) ||
        !check_limit(call, "nValue", params.nValue, 0, kMaxRows) ||
        (strips > 1 && !check_limit(call, "dstNzC0Stride", params.dstNzC0Stride, 1, kMaxRows)) ||
        (params.nValue > 1 && !(check_limit(call, "srcDValue", params.srcDValue, 1, UINT16_MAX) &&
                                check_limit(call, "dstNzNStride", params.dstNzNStride, 1, kMaxRows))))
        return;
    if (is_to_ub) return copy_to_fractals_in_ub(call, to, from, params);

    const Pieces written{kBlockBytes,
                         {{params.nValue, uint64_t{params.dstNzNStride} * kBlockBytes},
                          {strips, uint64_t{params.dstNzC0Stride} * kBlockBytes},
                          {params.ndNum, params.dstNzMatrixStride * element_bytes}}};
    const Pieces read{row_bytes,
                      {{params.nValue, params.srcDValue * element_bytes},
                       {params.ndNum, params.srcNdMatrixStride * element_bytes}}};
    Issue issue(call, Pipe::kMte2);
    issue.submit(RowsToFractals{issue.write("destination", to, Memory::kL1, written),
                                issue.read("source", from, Memory::kL1, read), written, read});
}

void widen_bias(Call call, const Tensor& to, const Tensor& from, const Bursts& bursts) {
    constexpr uint64_t kUnit = 64;  // Of the length, which is the source's, and of the destination's gap.
    if (!runs_on(CoreKind::kCube, call)) return;
    if (to.element != Element::kFloat || from.element != Element::kHalf) {
        return report(error(call),
                      "DataCopy does not convert %s to %s; into the bias table it converts half to float",
                      type_name(from), type_name(to));
    }
    if (bursts.count == 0 || bursts.length == 0 ||
        !check_limit(call, "blockCount", bursts.count, 0, kMaxPieces))
        return;
    const uint64_t bytes = bursts.length * kUnit;
    const Pieces written{2 * bytes, {{bursts.count, 2 * bytes + bursts.destination_gap * kUnit}}};
    const Pieces read{bytes, {{bursts.count, bytes + bursts.source_gap * kBlockBytes}}};
    Issue issue(call, Pipe::kMte1);
    issue.submit(BiasWidening{issue.write("destination", to, Memory::kBiasTable, written),
                              issue.read("source", from, Memory::kL1, read), written, read});
}

void fill(Call call, const Tensor& to, FillFields params, uint64_t value) {
    if (!runs_on(CoreKind::kCube, call)) return;
    ignore_if_single(params.repeatTimes, params, {"dstGap"});
    params.check_fields(call);
    if (!check_destination(call, to, {Memory::kL1, Memory::kL0A, Memory::kL0B}) ||
        !check_bits(call, "", to, {16, 32}) || params.repeatTimes == 0 || params.blockNum == 0 ||
        !check_limit(call, "repeatTimes", params.repeatTimes, 0, INT16_MAX) ||
        !check_limit(call, "blockNum", params.blockNum, 0, INT16_MAX) ||
        (params.repeatTimes > 1 && !check_limit(call, "dstGap", params.dstGap, 0, INT16_MAX)))
        return;
    const bool is_in_l1 = memory_of(to) == Memory::kL1;
    const uint64_t unit = is_in_l1 ? kBlockBytes : kFractalBytes;
    const Pieces written{params.blockNum * unit,
                         {{params.repeatTimes, (params.blockNum + params.dstGap) * unit}}};
    Issue issue(call, is_in_l1 ? Pipe::kMte2 : Pipe::kMte1);
    issue.submit(Filling{issue.write("destination", to, memory_of(to), written), written,
                         static_cast<uint32_t>(to.element_bits == 16 ? value | value << 16 : value)});
}

}  // namespace devval_sim::cube
