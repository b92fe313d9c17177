// The copy out of L0C, and Fixpipe, which the vendor's library makes of that copy and its registers.
#include <string.h>

#include <algorithm>

#include "quantisation.h"
#include "state.h"

namespace devval_sim::cube {
namespace {

constexpr uint32_t kScaleTableUnit = 128;

struct ResultCopy {
    // Where the destination has an element. In the NZ layout its last strip may be narrower than the others.
    uint64_t offset_of(uint32_t row, uint32_t column) const {
        if (strip_columns == 0) return row * destination_stride + column * element_bytes;
        const uint32_t first = column / strip_columns * strip_columns;
        const uint32_t width = std::min(columns - first, strip_columns);
        return column / strip_columns * destination_stride + (row * width + column - first) * element_bytes;
    }

    void follow_undefined(uint8_t* result, const uint8_t* sums, uint32_t column, uint32_t count) const {
        const auto derive = [&](const void* operands, uint32_t bytes) {
            const auto* first = static_cast<const uint8_t*>(operands);
            if (!is_undefined({first, uint64_t{count} * bytes})) return;
            for (uint32_t index = 0; index < count; ++index)
                derive_undefined({result + index * element_bytes, element_bytes},
                                 {first + index * bytes, bytes});
        };
        derive(sums, sizeof(float));
        if (quantisation.table) derive(quantisation.table + column, sizeof(uint64_t));
    }

    void copy_row(uint32_t matrix, uint32_t row, bool follows_undefined) const {
        const uint32_t step = strip_columns == kResultColumns / 2 ? strip_columns : kResultColumns;
        for (uint32_t column = 0; column < columns; column += step) {
            const uint32_t count = std::min(columns - column, step);
            const uint8_t* sums = from + matrix * read.axes[1].stride +
                                  column / kResultColumns * read.axes[0].stride + row * kResultRowBytes +
                                  column % kResultColumns * sizeof(float);
            uint8_t* result = to + matrix * destination_matrix_stride + offset_of(row, column);
            if (follows_undefined) follow_undefined(result, sums, column, count);
            alignas(float) uint8_t converted[kResultRowBytes];
            quantisation.convert(converted, sums, column, count);
            if (atomic == Atomic::kNone) {
                memcpy(result, converted, size_t{count} * element_bytes);
            } else {
                combine_into(result, converted, uint64_t{count} * element_bytes, atomic, atomic_element);
            }
        }
    }

    void run() const {
        const bool follows_undefined = reads_undefined();
        for (uint32_t matrix = 0; matrix < read.axes[1].count; ++matrix) {
            for (uint32_t row = 0; row < rows; ++row) copy_row(matrix, row, follows_undefined);
        }
    }

    uint32_t rows;
    uint32_t columns;
    uint32_t element_bytes;
    uint32_t strip_columns;       // Of the destination; 0 if it is row-major.
    uint64_t destination_stride;  // Between its strips or rows.
    uint64_t destination_matrix_stride;
    Pieces read;  // Along strips and matrices.
    Quantisation quantisation;
    const uint8_t* from = nullptr;
    uint8_t* to = nullptr;
    Atomic atomic = Atomic::kNone;
    Element atomic_element = Element::kUint8;
};

bool check_register(Call call, bool is_set, const char* what, const char* hint) {
    if (!is_set) report(error(call, hint), "%s needs %s, which the block has not set", call.name, what);
    return is_set;
}

bool check_result_registers(Call call, const AscendC::DataCopyCO12DstParams& params) {
    const State& registers = state();
    return (!params.nz2ndEn || check_register(call, registers.has_result_matrices, "the number of matrices",
                                              "call SetFixpipeNz2ndFlag first")) &&
           (!takes_table(params.quantPre) ||
            check_register(
                call, registers.has_scale_table, "a table of quantisation parameters",
                "give Fixpipe the table, or copy it to the fixpipe buffer and call SetFixPipeConfig")) &&
           (!takes_scalar(params.quantPre) ||
            (check_register(call, registers.has_scalar_scale, "a quantisation parameter",
                            "call SetFixpipePreQuantFlag first") &&
             check_scale(call, registers.scalar_scale)));
}

bool check_result_layout(Call call, const Tensor& to, const AscendC::DataCopyCO12DstParams& params) {
    constexpr int64_t kMaxColumns = 4095, kMaxRowMajorRows = 8192;
    if (params.channelSplit && (to.element != Element::kFloat || params.nz2ndEn || params.unitFlag)) {
        report(error(call), "%s splits channels only of float, in the NZ layout, and without the unit flag",
               call.name);
        return false;
    }
    if (to.is_global && !params.nz2ndEn && reinterpret_cast<uintptr_t>(to.global) % kBlockBytes) {
        report({Kind::kMisaligned, Severity::kError, call.name, call.site, "", to.global},
               "%s: a destination in the NZ layout must start at a multiple of 32 bytes", call.name);
        return false;
    }
    return check_limit(call, "nSize", params.nSize, 0, kMaxColumns) &&
           check_limit(call, "dstStride", params.dstStride, 1, UINT32_MAX) &&
           check_limit(call, "reluPre", params.reluPre, 0, 1) &&
           UnitFlags::check_mode(call, params.unitFlag) &&
           (params.nz2ndEn
                ? check_limit(call, "mSize", params.mSize, 0, kMaxRowMajorRows)
                : check_multiple(call, "nSize", params.nSize, kResultColumns >> params.channelSplit));
}

// Declares the destination, and fills in where it starts.
void write_result(Issue& issue, ResultCopy& copy, const Tensor& to) {
    const auto write = [&](const Pieces& pieces) {
        copy.to = issue.write("destination", to, Memory::kL1, pieces);
    };
    if (copy.strip_columns == 0) {
        return write({uint64_t{copy.columns} * copy.element_bytes,
                      {{copy.rows, copy.destination_stride},
                       {copy.read.axes[1].count, copy.destination_matrix_stride}}});
    }
    const uint64_t column_bytes = uint64_t{copy.rows} * copy.element_bytes;
    const uint64_t strips = copy.columns / copy.strip_columns, rest = copy.columns % copy.strip_columns;
    if (strips > 0) write({copy.strip_columns * column_bytes, {{strips, copy.destination_stride}}});
    if (rest > 0) write({rest * column_bytes, {}, strips * copy.destination_stride});
}

// The fixpipe buffer holds the parameters of 256 columns. For more, the library goes 128 columns at a time.
void copy_result_with_table(Call call, const Tensor& to, const Tensor& from, const Tensor& scales,
                            const AscendC::DataCopyCO12DstParams& whole) {
    constexpr uint32_t kTableColumns = 256;
    const uint32_t step = whole.nSize <= kTableColumns ? kTableColumns : kTableColumns / 2;
    const auto advanced = [](Tensor tensor, uint64_t bytes) {
        if (tensor.is_global) tensor.global = static_cast<const uint8_t*>(tensor.global) + bytes;
        tensor.view.address += bytes;
        return tensor;
    };
    for (uint64_t column = 0; column < whole.nSize; column += step) {
        AscendC::DataCopyCO12DstParams part = whole;
        part.nSize = std::min<uint64_t>(whole.nSize - column, step);
        const View table{start_of(Memory::kFixpipeBuffer), 0};
        copy_blocks(call,
                    {Direction::kLocal, table, nullptr, advanced(scales, column * sizeof(uint64_t)).view,
                     Element::kUint64, sizeof(uint64_t)},
                    {1, divide_up(part.nSize * sizeof(uint64_t), kScaleTableUnit), 0, 0});
        set_scale_table(call, table, false);
        pipe_barrier(Pipe::kFix, call.site);
        const uint64_t strip = column / kResultColumns;
        copy_result(call,
                    advanced(to, whole.nz2ndEn ? column * to.element_bits / 8
                                               : strip * whole.dstStride * kBlockBytes),
                    advanced(from, strip * whole.srcStride * kResultRowBytes), part);
    }
}

}  // namespace

void copy_result(Call call, const Tensor& to, const Tensor& from, AscendC::DataCopyCO12DstParams params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    if (!to.is_global) params.nz2ndEn = params.channelSplit = false;
    const uint64_t strips = divide_up(params.nSize, kResultColumns);
    ignore_if_single(strips, params, {"srcStride"});
    params.check_fields(call);
    if (params.nSize == 0 || params.mSize == 0 || !check_conversion(call, params.quantPre, to, from) ||
        !check_result_layout(call, to, params) || !check_result_registers(call, params))
        return;
    const ResultMatrices matrices = params.nz2ndEn ? state().result_matrices : ResultMatrices{1, 0, 0};
    if (matrices.count == 0) return;

    // A strip in the NZ layout has rows of 32 bytes, except that 32-bit elements are split only on request.
    const uint32_t element_bytes = to.element_bits / 8;
    const uint32_t strip_columns =
        element_bytes == 4 && !params.channelSplit ? kResultColumns : kBlockBytes / element_bytes;
    ResultCopy copy{params.mSize,
                    params.nSize,
                    element_bytes,
                    params.nz2ndEn ? 0 : strip_columns,
                    uint64_t{params.dstStride} * (params.nz2ndEn ? element_bytes : kBlockBytes),
                    uint64_t{matrices.destination_stride} * element_bytes,
                    {uint64_t{params.mSize} * kResultRowBytes,
                     {{strips, uint64_t{params.srcStride} * kResultRowBytes},
                      {matrices.count, uint64_t{matrices.source_stride} * kResultFractalBytes}}},
                    {params.quantPre, from.element == Element::kInt32, params.reluPre != 0,
                     state().scalar_scale, nullptr}};
    Issue issue(call, Pipe::kFix);
    copy.from = issue.read("source", from, Memory::kL0C, copy.read, kResultRowBytes);
    if (takes_table(params.quantPre)) {
        const Tensor table{Element::kUint64, 64, false, state().scale_table, nullptr};
        copy.quantisation.table = reinterpret_cast<const uint64_t*>(
            issue.read("table of quantisation parameters", table, Memory::kFixpipeBuffer,
                       {params.nSize * sizeof(uint64_t)}));
    }
    write_result(issue, copy, to);
    if (!issue.is_valid()) return;
    if (to.is_global) {
        Copy mode{};
        apply_atomic_mode(call, mode);
        issue.atomic = copy.atomic = mode.atomic;
        issue.element = copy.atomic_element = mode.element;
    }

    Pieces fractals = copy.read;
    fractals.bytes = round_up(fractals.bytes, kResultFractalBytes);
    const UnitFlags flags(call, Pipe::kFix, params.unitFlag, from.view, fractals);
    flags.await();
    issue.submit(copy);
    flags.flip();
}

void fixpipe(Call call, const Tensor& to, const Tensor& from, const Tensor* scales,
             AscendC::FixpipeParamsV220 params, bool is_row_major) {
    if (!runs_on(CoreKind::kCube, call)) return;
    is_row_major &= to.is_global;
    ignore_if_single(is_row_major ? params.ndNum : 1, params, {"srcNdStride", "dstNdStride"});
    ignore_if_single(divide_up(params.nSize, kResultColumns), params, {"srcStride"});
    params.check_fields(call);
    AscendC::DataCopyCO12DstParams copy(params.nSize, params.mSize, params.dstStride, params.srcStride,
                                        params.quantPre, params.reluEn, params.isChannelSplit, is_row_major);
    copy.unitFlag = params.unitFlag;
    if (is_row_major) set_result_matrices(call, params.ndNum, params.srcNdStride, params.dstNdStride);
    if (scales && takes_table(params.quantPre)) return copy_result_with_table(call, to, from, *scales, copy);
    if (scales) {
        return report(error(call, "set quantPre to VDEQF16, VQF322B8_PRE or VREQ8, or leave the table out"),
                      "Fixpipe is given a table of quantisation parameters that its mode does not take, and "
                      "so copies nothing");
    }
    if (takes_scalar(params.quantPre)) set_scalar_scale(params.deqScalar);
    if (to.is_global) pipe_barrier(Pipe::kFix, call.site);
    copy_result(call, to, from, copy);
}

void set_result_matrices(Call call, int64_t count, int64_t source_stride, int64_t destination_stride) {
    constexpr int64_t kMaxSourceStride = 512;
    if (this_core().kind != CoreKind::kCube) return;
    const bool fits = check_limit(call, "ndNum", count, 0, UINT16_MAX) &&
                      (count <= 1 || (check_limit(call, "srcNdStride", source_stride, 0, kMaxSourceStride) &&
                                      check_limit(call, "dstNdStride", destination_stride, 0, UINT16_MAX)));
    state().has_result_matrices = true;
    state().result_matrices = {static_cast<uint16_t>(fits ? count : 0), static_cast<uint16_t>(source_stride),
                               static_cast<uint16_t>(destination_stride)};
}

void set_scalar_scale(uint64_t parameters) {
    if (this_core().kind != CoreKind::kCube) return;
    state().has_scalar_scale = true;
    state().scalar_scale = parameters;
}

void set_scale_table(Call call, View table, bool clears_unit_flags) {
    if (this_core().kind != CoreKind::kCube) return;
    state().has_scale_table = true;
    state().scale_table = table;
    if (clears_unit_flags) UnitFlags::clear_all(call);
}

}  // namespace devval_sim::cube
