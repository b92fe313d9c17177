// An element of a product is undefined if its starting value is, or any term of its sum. So garbage in a
// spare row or column stays there, while garbage below k reaches whole rows or columns.
#include "product.h"

namespace devval_sim::cube {
namespace {

// For each line of a factor, two sets of positions along k.
class LineSets {
  public:
    LineSets(const Factor& factor, uint32_t depth)
        : words_(divide_up(depth, 64)),
          undefined_(factor.lines * words_),
          nonzero_(undefined_),
          causes_(factor.lines) {
        const uint32_t per_block = elements_per_block(factor.format);
        // The smallest part of a block that stands for some elements, and how many.
        const uint32_t elements =
            factor.format == Format::kSparseInt8 ? 4 : divide_up(per_block, kBlockBytes);
        const uint32_t bytes = elements * kBlockBytes / per_block;
        for (uint32_t line = 0; line < factor.lines; ++line) {
            for (uint32_t first = 0; first < depth; first += per_block) {
                const uint8_t* block = factor.start + factor.offset_of(line, first / per_block);
                const bool has_undefined = is_undefined({block, kBlockBytes});
                // Zero times garbage is zero in integers. In floating point it may be NaN.
                if (!has_undefined && !is_integer(factor.format)) {
                    nonzero_[line * words_ + first / 64] = ~uint64_t{0};
                    continue;
                }
                float values[kMaxElementsPerBlock];
                factor.unpack(line, first / per_block, 1, values);
                for (uint32_t index = 0; index < per_block && first + index < depth; ++index) {
                    const Range element{block + index / elements * bytes, bytes};
                    const bool is_garbage = has_undefined && is_undefined(element);
                    if (is_garbage && !causes_[line].address) causes_[line] = element;
                    add(undefined_, line, first + index, is_garbage);
                    add(nonzero_, line, first + index,
                        is_garbage || values[index] != 0 || !is_integer(factor.format));
                }
            }
        }
    }

    // Undefined bytes of `line` that reach its sum with a line of the other factor; null if there are none.
    const Range* cause(uint32_t line, const LineSets& other, uint32_t other_line) const {
        for (size_t word = 0; causes_[line].address && word < words_; ++word) {
            if (undefined_[line * words_ + word] & other.nonzero_[other_line * words_ + word])
                return &causes_[line];
        }
        return nullptr;
    }

  private:
    void add(std::vector<uint64_t>& set, uint32_t line, uint32_t position, bool is_member) const {
        if (is_member) set[line * words_ + position / 64] |= uint64_t{1} << position % 64;
    }

    size_t words_;
    std::vector<uint64_t> undefined_;
    std::vector<uint64_t> nonzero_;  // Where garbage in the other factor would matter.
    std::vector<Range> causes_;
};

}  // namespace

void Product::follow_undefined() const {
    constexpr uint32_t kBytes = kResultRowBytes / kResultColumns;
    const LineSets rows(left, depth), columns(right, depth);
    for (uint32_t strip = 0; strip < strips(); ++strip) {
        uint8_t* const first_row = row_of_strip(strip, 0);
        if (accumulates) move_undefined(first_row, {first_row, uint64_t{left.lines} * kResultRowBytes});
        for (uint32_t row = 0; row < left.lines; ++row) {
            uint8_t* const elements = row_of_strip(strip, row);
            if (bias) move_undefined(elements, {bias + strip * kResultRowBytes, kResultRowBytes});
            const auto cause_at = [&](uint32_t index) {
                const uint32_t column = strip * kResultColumns + index;
                const Range* in_row = rows.cause(row, columns, column);
                return in_row ? in_row : columns.cause(column, rows, row);
            };
            for (uint32_t begin = 0, end = 1; begin < kResultColumns; begin = end++) {
                const Range* cause = cause_at(begin);
                if (!cause) continue;
                while (end < kResultColumns && cause_at(end)) ++end;
                derive_undefined({elements + begin * kBytes, uint64_t{end - begin} * kBytes}, *cause);
            }
        }
    }
}

}  // namespace devval_sim::cube
