// The LoadData that unfolds an image for a convolution (im2col), and its registers.
//
// The image lies in L1 as planes of height by width pixels. A pixel has 32 bytes of channels, or fewer in the
// last plane. The unfolded matrix has a row for each position of the filter. Along a row come the planes, and
// in each the pixels under the filter. The instruction loads a window of that matrix, which it may transpose.
#include <algorithm>

#include "moves.h"
#include "state.h"

namespace devval_sim::cube {
namespace {

// How the filter slides along the image's height or width.
struct Slide {
    // Zero or less if the filter does not fit.
    int64_t positions() const {
        const int64_t room = padding_before + size + padding_after - ((filter - 1) * dilation + 1);
        return (room + stride) / stride;
    }
    // Where one of the filter's taps lies in the image. That is outside it in the padding.
    int64_t coordinate(int64_t position, int64_t tap) const {
        return position * stride + tap * dilation - padding_before;
    }
    bool holds(int64_t coordinate) const { return 0 <= coordinate && coordinate < size; }

    int32_t size;
    int32_t padding_before;
    int32_t padding_after;
    int32_t filter;
    int32_t stride;
    int32_t dilation;
};

// The rows, or the bytes of a row, that the instruction takes: `repeats` runs, each filled up to whole
// fractals.
struct Window {
    uint32_t padded_length() const { return round_up(length, unit); }
    uint32_t total() const { return repeats * padded_length(); }

    uint32_t start;
    uint32_t length;
    uint32_t unit;
    uint32_t repeats = 1;
    uint32_t repeat_stride = 0;
};

// Some channels of one pixel, and their place in the window.
struct Patch {
    enum Kind : uint8_t { kImage, kPadding, kBeyondWindow };

    Kind kind;
    uint32_t row;
    uint32_t column_byte;
    uint32_t bytes;
    uint64_t offset;  // In L1, for kImage.
};

struct ImageLoad {
    enum Layout : uint8_t { kLeft, kLeftTransposed, kRight };

    uint64_t row_count() const { return height.positions() * width.positions(); }
    uint64_t row_bytes() const { return uint64_t{channel_bytes} * height.filter * width.filter; }

    // Visits the window's rows at one tap of the filter in one plane.
    template <typename Visit>
    void visit_rows(Patch patch, uint64_t plane_start, uint32_t pixel_bytes, uint32_t tap,
                    Visit& visit) const {
        const bool is_column_inside = patch.kind != Patch::kBeyondWindow;
        const uint32_t positions = width.positions(), tap_y = tap / width.filter, tap_x = tap % width.filter;
        const uint64_t matrix_rows = row_count();
        for (uint32_t repeat = 0; repeat < rows.repeats; ++repeat) {
            const uint64_t first = rows.start + uint64_t{repeat} * rows.repeat_stride;
            uint64_t down = first / positions, across = first % positions;
            for (uint32_t row = 0; row < rows.padded_length(); ++row, ++patch.row) {
                const int64_t y = height.coordinate(down, tap_y), x = width.coordinate(across, tap_x);
                patch.kind = !is_column_inside || row >= rows.length || first + row >= matrix_rows
                                 ? Patch::kBeyondWindow
                             : height.holds(y) && width.holds(x) ? Patch::kImage
                                                                 : Patch::kPadding;
                patch.offset = plane_start + (y * width.size + x) * pixel_bytes;
                if (boundary && patch.offset >= boundary) patch.offset %= boundary;
                visit(patch);
                if (++across == positions) across = 0, ++down;
            }
        }
    }

    template <typename Visit>
    void for_each_patch(Visit visit) const {
        const uint64_t plane_columns = uint64_t{kBlockBytes} * height.filter * width.filter;
        const uint64_t plane_bytes = uint64_t{kBlockBytes} * height.size * width.size;
        for (uint32_t done = 0, bytes = 0; done < columns.total(); done += bytes) {
            const uint32_t in_run = done % columns.padded_length();
            const uint64_t column =
                columns.start + uint64_t{done / columns.padded_length()} * columns.repeat_stride + in_run;
            bytes = kBlockBytes - done % kBlockBytes;
            if (in_run >= columns.length || column >= row_bytes()) {
                visit_rows({Patch::kBeyondWindow, 0, done, bytes, 0}, 0, 0, 0, visit);
                continue;
            }
            const uint64_t plane = column / plane_columns;
            const uint32_t pixel_bytes = std::min<uint64_t>(channel_bytes - plane * kBlockBytes, kBlockBytes);
            bytes = std::min(pixel_bytes, bytes);
            visit_rows({Patch::kImage, 0, done, bytes, 0}, image + plane * plane_bytes, pixel_bytes,
                       column % plane_columns / pixel_bytes, visit);
        }
    }

    // A transposed window has a line for each column, and groups of 16 of those.
    uint32_t line_groups() const { return divide_up(columns.total() / element_bytes, kFractalLines); }
    uint32_t blocks_per_line() const { return rows.total() * element_bytes / kBlockBytes; }

    // Where the patch's first element goes. In a transposed window, the others go on the following lines.
    uint8_t* place_of(uint32_t row, uint32_t column_byte) const {
        if (layout == kLeft) {
            const uint32_t fractal =
                row / kFractalLines * (columns.total() / kBlockBytes) + column_byte / kBlockBytes;
            return to + fractal * kFractalBytes + row % kFractalLines * kBlockBytes +
                   column_byte % kBlockBytes;
        }
        const uint32_t line = column_byte >> (element_bytes / 2), byte = row * element_bytes;
        const uint32_t fractal = line / kFractalLines * group_stride + byte / kBlockBytes * block_stride;
        return to + fractal * kFractalBytes + line % kFractalLines * kBlockBytes + byte % kBlockBytes;
    }

    template <typename Mover>
    void place(Mover mover, const Patch& patch, const uint8_t* source) const {
        uint8_t* const result = place_of(patch.row, patch.column_byte);
        layout == kLeft      ? mover.copy(result, source, patch.bytes)
        : element_bytes == 2 ? mover.template scatter<2>(result, source, patch.bytes / 2)
                             : mover.template scatter<4>(result, source, patch.bytes / 4);
    }

    template <typename Mover>
    void move(Mover mover) const {
        for_each_patch([&](const Patch& patch) {
            if (patch.kind == Patch::kImage) place(mover, patch, l1 + patch.offset);
        });
    }

    // The vendor does not say what the rest of a partly filled fractal gets.
    void spoil(const Patch& patch) const {
        uint8_t garbage[kBlockBytes];
        memset(garbage, 0xff, sizeof(garbage));
        place(ValueMover(), patch, garbage);
        const uint8_t* result = place_of(patch.row, patch.column_byte);
        leave_unspecified_in_work(
            layout == kLeft ? Range{result, patch.bytes}
                            : Range{result, element_bytes, patch.bytes / element_bytes, kBlockBytes});
    }

    void run() const {
        run_moves(*this);
        if (is_all_image) return;
        uint8_t padding[kBlockBytes];
        for (uint32_t byte = 0; byte < kBlockBytes; ++byte)
            padding[byte] = pad_value >> 8 * (byte % element_bytes);
        for_each_patch([&](const Patch& patch) {
            if (patch.kind == Patch::kPadding) place(ValueMover(), patch, padding);
            if (patch.kind == Patch::kBeyondWindow) spoil(patch);
        });
    }

    Slide height;
    Slide width;
    Window rows;
    Window columns;
    uint32_t channel_bytes;
    uint32_t element_bytes;
    uint32_t image;  // Its offset in L1.
    uint32_t boundary;
    uint32_t pad_value;
    Layout layout;
    uint32_t group_stride = 0;  // In fractals, between groups of lines of a transposed window.
    uint32_t block_stride = 0;  // In fractals, between the blocks of one of its lines.
    bool is_all_image = true;
    const uint8_t* l1 = nullptr;
    uint8_t* to = nullptr;
};

bool check_image_load(Call call, const Tensor& to, const ImageLoadFields& params) {
    constexpr int64_t kMaxStride = 63;
    if (!check_destination(call, to, {Memory::kL0A, Memory::kL0B}) ||
        !check_bits(call, "", to, {4, 8, 16, 32}) ||
        (memory_of(to) == Memory::kL0B && !check_bits(call, "of an image into L0B ", to, {16, 32})) ||
        (params.enTranspose && !check_bits(call, "with enTranspose ", to, {16, 32})))
        return false;
    const uint32_t block_channels = 8 * kBlockBytes / to.element_bits;
    const uint32_t rest = params.channelSize % block_channels;
    const uint32_t least_rest = to.element_bits == 4 ? 8 : 4;
    if (rest != 0 && (rest < least_rest || (rest & (rest - 1)))) {
        report(error(call),
               "LoadData: channelSize is %u, but for %s it must be a multiple of %u, or exceed one by a "
               "power of two from %u up",
               params.channelSize, type_name(to), block_channels, least_rest);
        return false;
    }
    return check_limit(call, "strideW", params.strideW, 1, kMaxStride) &&
           check_limit(call, "strideH", params.strideH, 1, kMaxStride) &&
           check_limit(call, "mStartPt", params.mStartPt, 0, INT16_MAX) &&
           check_multiple(call, "kStartPt", params.kStartPt, block_channels);
}

// A window may end inside a fractal only where the unfolded matrix does.
bool check_window(Call call, const ImageLoad& load, const Tensor& to, const ImageLoadFields& params) {
    if (load.height.positions() <= 0 || load.width.positions() <= 0) {
        report(error(call), "LoadData: the filter is larger than the padded image");
        return false;
    }
    const bool may_cut_rows = to.element_bits == 32 ||
                              round_up(load.rows.start + load.rows.length, kFractalLines) >= load.row_count();
    const bool may_cut_columns = load.columns.start + load.columns.padded_length() >= load.row_bytes();
    return (may_cut_rows || check_multiple(call, "mExtension", params.mExtension, kFractalLines)) &&
           (may_cut_columns ||
            check_multiple(call, "kExtension", params.kExtension, 8 * kBlockBytes / to.element_bits)) &&
           (load.boundary == 0 ||
            check_limit(call, "the source's offset in L1", load.image, 0, load.boundary - 1));
}

// Declares the bytes of the image that the window takes.
void read_image(Issue& issue, ImageLoad& load, const Tensor& from) {
    std::vector<std::pair<uint64_t, uint64_t>> spans;
    load.for_each_patch([&](const Patch& patch) {
        if (patch.kind != Patch::kImage) return void(load.is_all_image = false);
        if (spans.empty() || spans.back().second != patch.offset)
            spans.emplace_back(patch.offset, patch.offset);
        spans.back().second += patch.bytes;
    });
    std::sort(spans.begin(), spans.end());
    // What a boundary wraps round lies before the tensor.
    Tensor whole_l1 = from;
    whole_l1.view = {start_of(Memory::kL1), 0};
    for (size_t index = 0; index < spans.size();) {
        auto [begin, end] = spans[index];
        for (; index < spans.size() && spans[index].first <= end; ++index)
            end = std::max(end, spans[index].second);
        const bool is_in_tensor = begin >= load.image;
        issue.read("source", is_in_tensor ? from : whole_l1, Memory::kL1,
                   {end - begin, {}, is_in_tensor ? begin - load.image : begin});
    }
}

// Declares the fractals that the window fills.
void write_window(Issue& issue, ImageLoad& load, const Tensor& to) {
    Pieces written{uint64_t{load.rows.total()} * load.columns.total()};
    if (load.layout != ImageLoad::kLeft) {
        const bool is_right = load.layout == ImageLoad::kRight;
        load.group_stride = is_right ? 1 : load.blocks_per_line();
        load.block_stride = is_right ? load.line_groups() : 1;
        // Elements of 32 bits may fill only half of the last group of lines. The other half keeps its
        // contents.
        const uint64_t lines = load.columns.total() / load.element_bytes;
        const Pieces::Axis blocks{load.blocks_per_line(), uint64_t{load.block_stride} * kFractalBytes};
        const uint64_t group_bytes = uint64_t{load.group_stride} * kFractalBytes;
        written = {lines % kFractalLines * kBlockBytes, {blocks}, lines / kFractalLines * group_bytes};
        if (lines >= kFractalLines) {
            load.to = issue.write("destination", to, memory_of(to),
                                  {kFractalBytes, {blocks, {lines / kFractalLines, group_bytes}}});
        }
    }
    if (written.bytes > 0) load.to = issue.write("destination", to, memory_of(to), written);
}

}  // namespace

void load_image(Call call, const Tensor& to, const Tensor& from, const ImageLoadFields& params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    params.check_fields(call);
    const FeatureMap& map = state().feature_maps[params.fMatrixCtrl];
    if (!map.is_set) {
        return report(error(call, "call SetFmatrix first, with the mode that fMatrixCtrl selects"),
                      "LoadData takes the image's shape from the %s register, which the block has not set",
                      params.fMatrixCtrl ? "FMATRIX_RIGHT" : "FMATRIX_LEFT");
    }
    const auto repeat = state().has_load_repeat ? state().load_repeat : AscendC::LoadDataRepeatParam();
    const int32_t filter_height = params.filterH + 256 * params.filterSizeH;
    const int32_t filter_width = params.filterW + 256 * params.filterSizeW;
    if (!map.height || !map.width || !params.channelSize || !params.kExtension || !params.mExtension ||
        !filter_height || !filter_width || !repeat.repeatTime || !check_image_load(call, to, params) ||
        !check_extent(call, "source", from.view, 0, Memory::kL1))
        return;

    const Registers& registers = *this_core().registers;
    const auto bytes = [&](uint32_t elements) -> uint32_t {
        return divide_up(elements * to.element_bits, 8);
    };
    const auto layout = memory_of(to) == Memory::kL0B ? ImageLoad::kRight
                        : params.enTranspose          ? ImageLoad::kLeftTransposed
                                                      : ImageLoad::kLeft;
    ImageLoad load{{map.height, map.top_padding, map.bottom_padding, filter_height, params.strideH,
                    params.dilationFilterH},
                   {map.width, map.left_padding, map.right_padding, filter_width, params.strideW,
                    params.dilationFilterW},
                   {params.mStartPt, params.mExtension,
                    layout == ImageLoad::kRight ? kBlockBytes / bytes(1) : kFractalLines},
                   {bytes(params.kStartPt), bytes(params.kExtension), kBlockBytes},
                   bytes(params.channelSize),
                   bytes(1),
                   from.view.address - start_of(Memory::kL1),
                   registers.load_boundary,
                   registers.load_padding,
                   layout};
    Window& repeated = repeat.repeatMode == 0 ? load.rows : load.columns;
    repeated.repeats = repeat.repeatTime;
    repeated.repeat_stride = repeat.repeatStride * (repeat.repeatMode == 0 ? kFractalLines : kBlockBytes);
    load.l1 = this_core().ub + start_of(Memory::kL1);
    if (!check_window(call, load, to, params)) return;
    registers.use(Mode::kLoadBoundary, call);
    if (map.left_padding || map.right_padding || map.top_padding || map.bottom_padding)
        registers.use(Mode::kLoadPadding, call);

    Issue issue(call, Pipe::kMte1);
    write_window(issue, load, to);
    if (issue.is_valid()) read_image(issue, load, from);
    issue.submit(load);
}

void load_image(Call call, const Tensor& to, const Tensor& from,
                const AscendC::LoadData3DParamsV2Pro& params) {
    const auto extent = [&](int index) { return static_cast<uint16_t>(params.extConfig >> 16 * index); };
    const auto filter = [&](int index) { return static_cast<uint8_t>(params.filterConfig >> 8 * index); };
    load_image(call, to, from,
               ImageLoadFields{params,
                               {},
                               0,
                               0,
                               params.channelSize,
                               extent(0),
                               extent(1),
                               extent(2),
                               extent(3),
                               filter(0),
                               filter(1),
                               filter(2),
                               filter(3),
                               filter(4),
                               filter(5),
                               params.enTranspose,
                               params.enSmallK,
                               params.filterSizeW,
                               params.filterSizeH,
                               params.fMatrixCtrl});
}

void set_feature_map(Call call, AscendC::FmatrixMode which, int64_t height, int64_t width,
                     const uint8_t* pads) {
    if (this_core().kind != CoreKind::kCube) return;
    const bool fits =
        check_limit(call, "l1H", height, 0, INT16_MAX) && check_limit(call, "l1W", width, 0, INT16_MAX);
    state().feature_maps[static_cast<int>(which)] = {true,
                                                     static_cast<uint16_t>(fits ? height : 0),
                                                     static_cast<uint16_t>(width),
                                                     pads[0],
                                                     pads[1],
                                                     pads[2],
                                                     pads[3]};
}

void set_load_padding(Call call, uint64_t value) {
    if (this_core().kind != CoreKind::kCube) return;
    this_core().registers->load_padding = value;
    this_core().registers->note_setter(Mode::kLoadPadding, call);
}

void set_load_boundary(Call call, uint32_t boundary) {
    constexpr int64_t kLeastBoundary = 1024;
    if (this_core().kind != CoreKind::kCube) return;
    if (boundary != 0 &&
        !(check_limit(call, "a boundary other than 0", boundary, kLeastBoundary, UINT32_MAX) &&
          check_multiple(call, "the boundary", boundary, kBlockBytes)))
        return;
    this_core().registers->load_boundary = boundary;
    this_core().registers->note_setter(Mode::kLoadBoundary, call);
}

void set_load_repeat(Call call, const AscendC::LoadDataRepeatParam& params) {
    if (this_core().kind != CoreKind::kCube) return;
    params.check_fields(call);
    state().has_load_repeat = check_limit(call, "repeatMode", params.repeatMode, 0, 1);
    state().load_repeat = params;
}

}  // namespace devval_sim::cube
