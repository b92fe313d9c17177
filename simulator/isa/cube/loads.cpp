// The loads of whole fractals into L0A and L0B: as they are, transposed, and with the indices of a sparse
// matrix.
#include "moves.h"
#include "state.h"

namespace devval_sim::cube {
namespace {

// Loads units of the source: single fractals, or the square matrices that one, two or four fractals make up.
struct FractalLoad {
    // A square's fractals lie side by side if its elements have 32 bits, and otherwise below each other.
    // That holds for both the source and the result.
    template <typename Mover>
    void transpose(Mover mover, uint8_t* result, const uint8_t* square) const {
        const auto line = [&](uint32_t index) { return square + index * kBlockBytes; };
        if (transposed_bits == 16) {
            for (uint32_t row = 0; row < 16; ++row)
                mover.template scatter<2>(result + 2 * row, line(row), 16);
        } else if (transposed_bits == 32) {
            for (uint32_t index = 0; index < 32; ++index) {
                const uint32_t row = index % 16, first_column = index / 16 * 8;
                mover.template scatter<4>(
                    result + row / 8 * fractal_stride + first_column * kBlockBytes + 4 * (row % 8),
                    line(index), 8);
            }
        } else if (transposed_bits == 8) {
            for (uint32_t row = 0; row < 32; ++row) {
                mover.template scatter<1>(result + row, line(row), 16);
                mover.template scatter<1>(result + fractal_stride + row, line(row) + 16, 16);
            }
        } else {
            for (uint32_t column = 0; column < 64; ++column) {
                uint8_t* const bytes = result + column / 16 * fractal_stride + column % 16 * kBlockBytes;
                for (uint32_t row = 0; row < 64; row += 2)
                    mover.pair_nibbles(bytes + row / 2, line(row) + column / 2, line(row + 1) + column / 2,
                                       column % 2);
            }
        }
    }

    template <typename Mover>
    void move(Mover mover) const {
        for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
            uint8_t* const result = to + repeat * destination_stride;
            const uint8_t* const source = from + repeat * source_stride;
            transposed_bits ? transpose(mover, result, source) : mover.copy(result, source, kFractalBytes);
        }
    }

    void run() const { run_moves(*this); }

    uint8_t* to;
    const uint8_t* from;
    uint32_t repeats;
    uint64_t destination_stride;
    int64_t source_stride;
    uint32_t transposed_bits;  // Of an element; 0 if the load does not transpose.
    uint64_t fractal_stride;   // Between the fractals of one transposed square.
};

struct SparseLoad {
    void run() const {
        const bool follows_undefined = reads_undefined();
        if (follows_undefined) move_undefined(to, {weights, uint64_t{fractals} * kFractalBytes});
        memcpy(to, weights, uint64_t{fractals} * kFractalBytes);
        constexpr uint32_t kIndexBytes = sizeof(SparseIndices::bits);
        for (uint32_t fractal = 0; fractal < fractals; ++fractal)
            memcpy(loaded_indices[fractal].bits, indices + fractal * kIndexBytes, kIndexBytes);
        // The checker does not know the buffer of indices, so the four weights of a byte stand in for it.
        for (uint32_t byte = 0; follows_undefined && byte < fractals * kIndexBytes; ++byte)
            derive_undefined({to + 4 * byte, 4}, {indices + byte, 1});
    }

    uint8_t* to;
    const uint8_t* weights;
    const uint8_t* indices;
    SparseIndices* loaded_indices;
    uint32_t fractals;
};

}  // namespace

void load_fractals(Call call, const Tensor& to, const Tensor& from, AscendC::LoadData2DParams params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    ignore_if_single(params.repeatTimes, params, {"srcStride", "dstGap"});
    params.check_fields(call);
    // The vendor's library ignores ifTranspose for int4b_t and from global memory.
    const bool transposes = params.ifTranspose && !from.is_global && to.element_bits != 4;
    if (params.ifTranspose && !transposes) {
        report({Kind::kHardwareLimit, Severity::kWarning, call.name, call.site},
               "LoadData ignores ifTranspose %s", from.is_global ? "from global memory" : "for int4b_t");
    }
    const bool is_allowed = from.is_global
                                ? check_destination(call, to, {Memory::kL1, Memory::kL0A, Memory::kL0B}) &&
                                      check_bits(call, "from global memory ", to, {8, 16, 32})
                                : check_destination(call, to, {Memory::kL0A, Memory::kL0B}) &&
                                      check_bits(call, "", to, {4, 8, 16, 32});
    if (!is_allowed || (transposes && !check_bits(call, "with ifTranspose ", to, {16})) ||
        params.repeatTimes == 0)
        return;
    // Only a load into L1 can step backwards.
    const bool descends = params.addrMode != 0 && memory_of(to) == Memory::kL1;
    const uint32_t steps_back = descends ? (params.repeatTimes - 1) * params.srcStride : 0;
    if (!check_limit(call, "startIndex", params.startIndex, steps_back, UINT16_MAX)) return;

    const int64_t source_stride = int64_t{params.srcStride} * kFractalBytes;
    const uint64_t destination_stride = (params.dstGap + uint64_t{1}) * kFractalBytes;
    const Pieces read{kFractalBytes,
                      {{params.repeatTimes, static_cast<uint64_t>(source_stride)}},
                      uint64_t{params.startIndex - steps_back} * kFractalBytes};
    Issue issue(call, from.is_global ? Pipe::kMte2 : Pipe::kMte1);
    issue.submit(FractalLoad{
        issue.write("destination", to, memory_of(to),
                    {kFractalBytes, {{params.repeatTimes, destination_stride}}}),
        issue.read("source", from, Memory::kL1, read) + uint64_t{params.startIndex} * kFractalBytes,
        params.repeatTimes, destination_stride, descends ? -source_stride : source_stride,
        transposes ? 16u : 0, 0});
}

// The vendor's library ignores addrMode here.
void load_transposed(Call call, const Tensor& to, const Tensor& from,
                     AscendC::LoadData2dTransposeParams params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    const uint32_t fractals = to.element_bits == 16 ? 1 : to.element_bits == 4 ? 4 : 2;
    ignore_if_single(params.repeatTimes, params, {"srcStride", "dstGap"});
    ignore_if_single(fractals, params, {"dstFracGap"});
    params.check_fields(call);
    if (!check_destination(call, to, {Memory::kL0A, Memory::kL0B}) ||
        !check_bits(call, "", to, {4, 8, 16, 32}) ||
        (memory_of(to) == Memory::kL0A && !check_bits(call, "into L0A ", to, {8, 16, 32})) ||
        params.repeatTimes == 0)
        return;
    const uint64_t square_bytes = uint64_t{fractals} * kFractalBytes;
    const Pieces read{square_bytes,
                      {{params.repeatTimes, params.srcStride * square_bytes}},
                      params.startIndex * square_bytes};
    const Pieces written{kFractalBytes,
                         {{params.repeatTimes, (params.dstGap + uint64_t{1}) * kFractalBytes},
                          {fractals, (params.dstFracGap + uint64_t{1}) * kFractalBytes}}};
    Issue issue(call, Pipe::kMte1);
    issue.submit(FractalLoad{issue.write("destination", to, memory_of(to), written),
                             issue.read("source", from, Memory::kL1, read) + read.offset, params.repeatTimes,
                             written.axes[0].stride, static_cast<int64_t>(read.axes[0].stride),
                             to.element_bits, written.axes[1].stride});
}

void load_sparse(Call call, const Tensor& to, const Tensor& from, const Tensor& indices,
                 const AscendC::LoadData2DParams& params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    params.check_fields(call);
    if (params.repeatTimes == 0) return;
    Issue issue(call, Pipe::kMte1);
    const auto read = [&](const char* role, const Tensor& tensor, uint64_t unit) {
        const Pieces pieces{params.repeatTimes * unit, {}, params.startIndex * unit};
        return issue.read(role, tensor, Memory::kL1, pieces) + pieces.offset;
    };
    SparseLoad load{
        issue.write("destination", to, Memory::kL0B, {uint64_t{params.repeatTimes} * kFractalBytes}),
        read("source", from, kFractalBytes), read("index matrix", indices, sizeof(SparseIndices::bits)),
        nullptr, params.repeatTimes};
    if (!issue.is_valid()) return;
    load.loaded_indices = state().sparse_indices(to.view);
    for (uint32_t fractal = 0; fractal < load.fractals; ++fractal)
        load.loaded_indices[fractal].is_loaded = true;
    issue.submit(load);
}

}  // namespace devval_sim::cube
