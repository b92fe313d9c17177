// DataCopy and DataCopyPad: their units, limits and padding.
#include "core.h"

namespace devval_sim {
namespace {

constexpr int64_t kMaxPaddedBytes = (1 << 21) - 1;
constexpr uint64_t kArbitraryPadding = 0xfdfdfdfdfdfdfdfd;

// `piece` has its sizes and strides in bytes; the addresses come from `transfer`.
void submit_once(Call call, const Transfer& transfer, Copy piece, uint32_t alignment) {
    if (piece.bytes == 0 || piece.count == 0) return;
    const bool is_outbound = transfer.direction == Direction::kOutbound;
    const uint64_t padded = piece.bytes + piece.padding.left_bytes + piece.padding.right_bytes;
    const auto span = [&](int64_t stride) {
        return (piece.count - 1) * static_cast<uint64_t>(stride) + padded;
    };
    const uint64_t local_bytes = span(is_outbound ? piece.source_stride : piece.destination_stride);
    const char* role = is_outbound ? "source" : "destination";
    if (!check_aligned(call, role, transfer.local, alignment) ||
        !check_extent(call, role, transfer.local, local_bytes))
        return;
    const Pipe pipe = is_outbound                                 ? Pipe::kMte3
                      : transfer.direction == Direction::kInbound ? Pipe::kMte2
                                                                  : Pipe::kVector;
    uint8_t* const ub = this_core().ub;
    synchronise_operand(pipe, ub + transfer.local.address, local_bytes, !is_outbound, call.site);
    if (transfer.global) {
        const uint64_t reach =
            (piece.count - 1) * (is_outbound ? piece.destination_stride : piece.source_stride);
        synchronise_operand(pipe, transfer.global, reach + piece.bytes, is_outbound, call.site);
    }
    if (is_outbound) {
        piece.destination = const_cast<void*>(transfer.global);
        piece.source = ub + transfer.local.address;
        apply_atomic_mode(call, piece);
    } else if (transfer.direction == Direction::kInbound) {
        piece.destination = ub + transfer.local.address;
        piece.source = transfer.global;
    } else {
        const View source = transfer.local_source;
        if (!check_operand(call, "source", source, span(piece.source_stride))) return;
        synchronise_operand(pipe, ub + source.address, span(piece.source_stride), false, call.site);
        piece.destination = ub + transfer.local.address;
        piece.source = ub + source.address;
    }
    piece.bypasses_l2 = transfer.bypasses_l2;
    copy(pipe, piece, call.name, call.site);
}

void submit_copy(Call call, const Transfer& transfer, const Copy& piece, uint32_t alignment = kBlockBytes) {
    const bool is_outbound = transfer.direction == Direction::kOutbound;
    if (transfer.direction == Direction::kLocal || !registers().has_copy_loops[is_outbound])
        return submit_once(call, transfer, piece, alignment);
    registers().use(is_outbound ? Mode::kOutboundLoops : Mode::kInboundLoops, call);
    const CopyLoops& loops = registers().copy_loops[is_outbound];
    const uint64_t* local_strides = is_outbound ? loops.source_strides : loops.destination_strides;
    const uint64_t* global_strides = is_outbound ? loops.destination_strides : loops.source_strides;
    for (uint32_t outer = 0; outer < loops.counts[1]; ++outer) {
        for (uint32_t inner = 0; inner < loops.counts[0]; ++inner) {
            Transfer part = transfer;
            part.local.address += inner * local_strides[0] + outer * local_strides[1];
            part.global = static_cast<const uint8_t*>(transfer.global) + inner * global_strides[0] +
                          outer * global_strides[1];
            submit_once(call, part, piece, alignment);
        }
    }
}

bool is_on_cube_core(const Transfer& transfer) {
    return memory_at(transfer.local.address) != Memory::kUb ||
           memory_at(transfer.local_source.address) != Memory::kUb;
}

// What DataCopy's length and its destination's gap count, which is also the destination's alignment.
uint32_t length_unit(const Transfer& transfer) {
    const Memory memory = memory_at(transfer.local.address);
    return memory == Memory::kBiasTable ? 64 : memory == Memory::kFixpipeBuffer ? 128 : kBlockBytes;
}

// The pipe that makes a cube core's plain copy; kAll, after a finding, if the chip has no such path.
Pipe cube_pipe_of(Call call, const Transfer& transfer) {
    const Memory local = memory_at(transfer.local.address);
    const Memory source = memory_at(transfer.local_source.address);
    const bool is_local = transfer.direction == Direction::kLocal;
    const bool is_outbound = transfer.direction == Direction::kOutbound;
    if (!is_local && local == Memory::kL1) return is_outbound ? Pipe::kMte3 : Pipe::kMte2;
    if (source == Memory::kL1 && local == Memory::kBiasTable) return Pipe::kMte1;
    if (source == Memory::kL1 && local == Memory::kFixpipeBuffer) return Pipe::kFix;
    const char* hint = is_local && source == Memory::kUb && local == Memory::kL1
                           ? "only the high-level Matmul class does that, through global memory"
                           : "LoadData fills L0A and L0B, and Fixpipe empties L0C";
    report(error(Kind::kHardwareLimit, call, hint), "%s in this form does not copy from %s to %s", call.name,
           is_local      ? name_of(source)
           : is_outbound ? name_of(local)
                         : "global memory",
           is_outbound ? "global memory" : name_of(local));
    return Pipe::kAll;
}

void submit_on_cube_core(Call call, const Transfer& transfer, Copy piece) {
    if (!runs_on(CoreKind::kCube, call) || piece.bytes == 0 || piece.count == 0) return;
    const Pipe pipe = cube_pipe_of(call, transfer);
    if (pipe == Pipe::kAll) return;
    const auto span = [&](int64_t stride) { return (piece.count - 1) * stride + piece.bytes; };
    const auto is_valid = [&](const char* role, View view, int64_t stride, uint32_t alignment) {
        return check_aligned(call, role, view, alignment) &&
               check_extent(call, role, view, span(stride), memory_at(view.address));
    };
    uint8_t* const base = this_core().ub;
    if (pipe == Pipe::kMte3) {
        if (!is_valid("source", transfer.local, piece.source_stride, kBlockBytes)) return;
        piece.source = base + transfer.local.address;
        piece.destination = const_cast<void*>(transfer.global);
        apply_atomic_mode(call, piece);
    } else {
        if (!is_valid("destination", transfer.local, piece.destination_stride, length_unit(transfer)) ||
            (pipe != Pipe::kMte2 &&
             !is_valid("source", transfer.local_source, piece.source_stride, kBlockBytes)))
            return;
        piece.source = pipe == Pipe::kMte2 ? transfer.global : base + transfer.local_source.address;
        piece.destination = base + transfer.local.address;
    }
    // The vendor's Fixpipe refills the fixpipe buffer with no barrier after the copy that read it.
    if (pipe == Pipe::kFix) pipe_barrier(pipe, call.site);
    copy(pipe, piece, call.name, call.site);
}

bool check_global_alignment(Call call, const Transfer& transfer) {
    if (reinterpret_cast<uintptr_t>(transfer.global) % size_of(transfer.element) == 0) return true;
    Report finding = error(Kind::kMisaligned, call, "DataCopyPad takes any address");
    finding.address = transfer.global;
    report(finding, "DataCopy: the address in global memory is no multiple of the element's %u bytes",
           size_of(transfer.element));
    return false;
}

bool check_padding(Call call, const Transfer& transfer, PadRequest pad) {
    const int64_t most =
        transfer.direction == Direction::kOutbound ? 0 : kBlockBytes / transfer.element_bytes;
    const bool value_fits = transfer.element_bytes < 8 || !pad.has_value ||
                            check_limit(call, "the padding value of a 64-bit type", pad.value, 0, 0);
    return value_fits && check_limit(call, "leftPadding", pad.left, 0, most) &&
           check_limit(call, "rightPadding", pad.right, 0, most);
}

uint64_t padding_value(PadRequest pad) {
    return pad.has_value ? pad.value : registers().has_pad_value ? registers().pad_value : kArbitraryPadding;
}

bool is_arbitrary(PadRequest pad) { return !pad.has_value && !registers().has_pad_value; }

// The last piece is a separate copy, since only it is padded. It need not start on a 32-byte boundary.
void copy_compactly(Call call, const Transfer& transfer, const Bursts& bursts, PadRequest pad) {
    if (bursts.count == 0 || !check_aligned(call, "tensor", transfer.local)) return;
    const bool is_outbound = transfer.direction == Direction::kOutbound;
    const int64_t global_stride = bursts.length + (is_outbound ? bursts.destination_gap : bursts.source_gap);
    Copy pieces{nullptr, nullptr, bursts.length, static_cast<uint32_t>(bursts.count - 1)};
    pieces.source_stride = is_outbound ? bursts.length : global_stride;
    pieces.destination_stride = is_outbound ? global_stride : bursts.length;
    submit_copy(call, transfer, pieces, 1);

    Transfer rest = transfer;
    rest.local.address += pieces.count * bursts.length;
    rest.global = static_cast<const uint8_t*>(transfer.global) + pieces.count * global_stride;
    Copy last{nullptr, nullptr, bursts.length};
    const uint64_t total = bursts.count * bursts.length;
    if (!is_outbound) {
        last.padding = {
            0,
            static_cast<uint16_t>(round_up(total + pad.right * transfer.element_bytes, kBlockBytes) - total),
            static_cast<uint8_t>(size_of(transfer.element)),
            false,
            padding_value(pad),
            is_arbitrary(pad)};
    }
    submit_copy(call, rest, last, 1);
}

// The bursts that a slice selects, in order.
struct SlicedTensor {
    uint64_t burst(uint32_t axis) const {
        return axis ? 1 : uint64_t{axes[0].burst} * kBlockBytes / element_bytes;
    }

    uint64_t count(uint32_t axis) const {
        const Slice& slice = axes[axis];
        if (slice.last < slice.first || slice.last >= slice.size || burst(axis) == 0) return 0;
        return (uint64_t{slice.last} - slice.first + 1 + slice.gap) / (burst(axis) + slice.gap);
    }

    uint64_t total() const {
        uint64_t product = 1;
        for (uint32_t axis = 0; axis < rank; ++axis) product *= count(axis);
        return product;
    }

    uint64_t byte_offset(uint64_t index) const {
        uint64_t offset = 0;
        uint64_t stride = element_bytes;
        for (uint32_t axis = 0; axis < rank; stride *= axes[axis].size, index /= count(axis), ++axis) {
            // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): `index` is below total(), so no count is zero.
            offset += (axes[axis].first + index % count(axis) * (burst(axis) + axes[axis].gap)) * stride;
        }
        return offset;
    }

    const Slice* axes;
    uint32_t rank;
    uint32_t element_bytes;
};

}  // namespace

void copy_contiguous(Call call, const Transfer& transfer, uint64_t bytes) {
    const uint32_t unit = length_unit(transfer);
    if (bytes % unit) {
        report({Kind::kMisaligned, Severity::kWarning, call.name, call.site,
                is_on_cube_core(transfer) ? "round the count up" : "DataCopyPad copies any length"},
               "%s of %lu bytes is rounded down to %lu, a multiple of %u", call.name, bytes,
               bytes - bytes % unit, unit);
    }
    copy_blocks(call, transfer, {1, bytes / unit, 0, 0});
}

void copy_blocks(Call call, const Transfer& transfer, const Bursts& bursts) {
    if (!check_limit(call, "blockCount", bursts.count, 0, kMaxPieces)) return;
    const uint32_t unit = length_unit(transfer);
    Copy piece{nullptr, nullptr, bursts.length * unit, static_cast<uint32_t>(bursts.count)};
    piece.source_stride = piece.bytes + bursts.source_gap * kBlockBytes;
    piece.destination_stride = piece.bytes + bursts.destination_gap * unit;
    if (is_on_cube_core(transfer)) return submit_on_cube_core(call, transfer, piece);
    if (check_global_alignment(call, transfer)) submit_copy(call, transfer, piece);
}

void copy_padded(Call call, const Transfer& transfer, const Bursts& bursts, PadRequest pad) {
    if (!check_limit(call, "blockCount", bursts.count, 0, kMaxPieces) ||
        !check_limit(call, "blockLen", bursts.length, 0, kMaxPaddedBytes) ||
        !check_padding(call, transfer, pad)) {
        return;
    }
    if (bursts.length % transfer.element_bytes) {
        report(error(Kind::kMisaligned, call, "blockLen counts bytes, not elements"),
               "DataCopyPad: blockLen is %lu, which is no multiple of the element's %u bytes", bursts.length,
               transfer.element_bytes);
        return;
    }
    Copy piece{nullptr, nullptr, bursts.length, static_cast<uint32_t>(bursts.count)};
    if (pad.is_compact) return copy_compactly(call, transfer, bursts, pad);
    const uint64_t left = pad.left * transfer.element_bytes;
    const uint64_t in_ub = round_up(left + bursts.length + pad.right * transfer.element_bytes, kBlockBytes);
    if (transfer.direction == Direction::kOutbound) {
        piece.source_stride = in_ub + bursts.source_gap * kBlockBytes;
        piece.destination_stride = bursts.length + bursts.destination_gap;
    } else {
        piece.source_stride = bursts.length + bursts.source_gap;
        piece.destination_stride = in_ub + bursts.destination_gap * kBlockBytes;
        piece.padding.left_bytes = left;
        piece.padding.right_bytes = in_ub - left - bursts.length;
        piece.padding.element_bytes = size_of(transfer.element);
        piece.padding.repeat_first_element =
            pad.left == 0 && pad.right == 0 && !(pad.has_value && chip().pad_value_fills_block);
        piece.padding.value = padding_value(pad);
        piece.padding.is_arbitrary = !piece.padding.repeat_first_element && is_arbitrary(pad);
    }
    submit_copy(call, transfer, piece);
}

void copy_slices(Call call, const Transfer& transfer, const Slice* destination, const Slice* source,
                 uint32_t rank) {
    if (!check_limit(call, "dimValue", rank, 1, kMaxRank) || !check_extent(call, "tensor", transfer.local, 0))
        return;
    const bool is_inbound = transfer.direction == Direction::kInbound;
    const SlicedTensor local{is_inbound ? destination : source, rank, transfer.element_bytes};
    const SlicedTensor global{is_inbound ? source : destination, rank, transfer.element_bytes};
    if (local.total() == 0 || local.total() != global.total() || local.burst(0) != global.burst(0)) {
        report(
            error(Kind::kHardwareLimit, call, "both must lie inside their shapes and select the same bursts"),
            "DataCopy: the slice of UB has %lu bursts of %lu elements, and that of global memory %lu of %lu",
            local.total(), local.burst(0), global.total(), global.burst(0));
        return;
    }
    for (uint64_t index = 0; index < local.total(); ++index) {
        Transfer part = transfer;
        part.local.address += local.byte_offset(index);
        part.global = static_cast<const uint8_t*>(transfer.global) + global.byte_offset(index);
        copy_blocks(call, part, {1, source[0].burst, 0, 0});
    }
}

void copy_out_of_fractals(Call call, const Transfer& transfer, const Fractals& fractals) {
    constexpr uint32_t kStripColumns = 16;
    if (!check_type(call, {rules::kMove.on_2201}, transfer.element) ||
        !check_limit(call, "ndNum", fractals.matrices, 0, kMaxPieces) ||
        !check_limit(call, "nValue", fractals.rows, 1, 8192) ||
        !check_limit(call, "dValue", fractals.columns, 1, 8192) ||
        !check_limit(call, "dValue % 16", fractals.columns % kStripColumns, 0, 0) ||
        !check_limit(call, "srcNStride", fractals.source_strip_stride, 0, 4096) ||
        !check_limit(call, "dstDStride", fractals.destination_row_stride,
                     fractals.rows > 1 ? kStripColumns : 1, UINT16_MAX) ||
        (fractals.matrices > 1 &&
         !check_limit(call, "srcNdMatrixStride", fractals.source_matrix_stride, 1, 512))) {
        return;
    }
    const uint32_t bytes = transfer.element_bytes;
    const uint32_t strip_row_bytes = kStripColumns * bytes;
    for (uint32_t matrix = 0; matrix < fractals.matrices; ++matrix) {
        for (uint32_t strip = 0; strip < fractals.columns / kStripColumns; ++strip) {
            Transfer part = transfer;
            part.local.address += (matrix * fractals.source_matrix_stride * kStripColumns +
                                   strip * fractals.source_strip_stride) *
                                  strip_row_bytes;
            part.global = static_cast<const uint8_t*>(transfer.global) +
                          uint64_t{matrix} * fractals.destination_matrix_stride * bytes +
                          strip * strip_row_bytes;
            Copy rows{nullptr, nullptr, strip_row_bytes, fractals.rows};
            rows.source_stride = strip_row_bytes;
            rows.destination_stride = fractals.destination_row_stride * bytes;
            submit_copy(call, part, rows);
        }
    }
}

void set_pad_value(uint64_t value) {
    registers().has_pad_value = true;
    registers().pad_value = value;
}

}  // namespace devval_sim
