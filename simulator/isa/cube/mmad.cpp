// Mmad's rules, and where its operands lie.
//
// The left matrix lies in L0A as rows of fractals (ZZ), and so does the right one in L0B, with each fractal
// transposed (ZN). The result lies in L0C as strips (NZ). The chip computes whole fractals along m and n, and
// leaves out what lies beyond k.
#include <algorithm>
#include <optional>

#include "product.h"

namespace devval_sim::cube {
namespace {

constexpr int64_t kMaxProductSize = 4095;
// After an Mmad with fewer whole fractals in its result, the next one may read L0C too early.
constexpr uint32_t kFractalsOfLargeProduct = 10;

std::optional<Format> format_of(Call call, const Tensor& result, const Tensor& left, const Tensor& right) {
    const auto is = [&](Element operands, Element sums) {
        return left.element == operands && right.element == operands &&
               left.element_bits == right.element_bits && result.element == sums;
    };
    if (is(Element::kHalf, Element::kFloat)) return Format::kHalf;
    if (is(Element::kBfloat16, Element::kFloat)) return Format::kBfloat16;
    if (is(Element::kInt8, Element::kInt32)) return left.element_bits == 4 ? Format::kInt4 : Format::kInt8;
    if (is(Element::kFloat, Element::kFloat)) {
        this_core().registers->use(Mode::kHf32, call);
        return !this_core().registers->has_hf32   ? Format::kFloat
               : state().hf32_ties_go_toward_zero ? Format::kHf32TiesTowardZero
                                                  : Format::kHf32TiesToEven;
    }
    report(
        error(call, "it multiplies half, bfloat16_t or float into float, and int8_t or int4b_t into int32_t"),
        "%s does not multiply %s by %s into %s", call.name, type_name(left), type_name(right),
        type_name(result));
    return std::nullopt;
}

// Declares the operand's fractals, and fills in where it starts.
void read_factor(Issue& issue, const char* role, const Tensor& tensor, Memory memory, Factor& factor,
                 uint32_t depth) {
    const Pieces pieces{uint64_t{std::min(factor.lines, kFractalLines)} * kBlockBytes,
                        {{divide_up(depth, elements_per_block(factor.format)), factor.block_stride},
                         {divide_up(factor.lines, kFractalLines), factor.group_stride}}};
    factor.start = issue.read(role, tensor, memory, pieces);
}

bool check_sparse_indices(Call call, const Product& product) {
    const uint64_t fractals =
        divide_up(product.depth, elements_per_block(Format::kSparseInt8)) * product.strips();
    const SparseIndices* indices = product.right.indices;
    if (std::all_of(indices, indices + fractals, [](const SparseIndices& each) { return each.is_loaded; }))
        return true;
    report(error(call, "load the right matrix with LoadDataWithSparse"),
           "%s uses fractals of L0B for which the block has loaded no indices", call.name);
    return false;
}

struct MmadOperands {
    const Tensor& result;
    const Tensor& left;
    const Tensor& right;
    Format left_format;
    Format right_format;
    bool starts_from_zero;
    const Tensor* bias;  // Null if a result that does not start from zero accumulates.
};

void submit_product(Call call, const MmadOperands& operands, const AscendC::MmadParams& params) {
    if (!check_limit(call, "m", params.m, 0, kMaxProductSize) ||
        !check_limit(call, "n", params.n, 0, kMaxProductSize) ||
        !check_limit(call, "k", params.k, 0, kMaxProductSize) ||
        !UnitFlags::check_mode(call, params.unitFlag) ||
        (operands.left_format == Format::kInt4 && !check_multiple(call, "k of int4b_t", params.k, 2)) ||
        params.m == 0 || params.n == 0 || params.k == 0)
        return;
    const uint32_t rows = round_up(params.m, kFractalLines), columns = round_up(params.n, kResultColumns);
    const uint32_t per_block = elements_per_block(operands.left_format);
    const uint32_t blocks = divide_up(params.kDirectionAlign ? round_up(params.k, 16) : params.k, per_block);
    Product product{{nullptr, operands.left_format, rows, blocks * kFractalBytes, kFractalBytes},
                    {nullptr, operands.right_format, columns, kFractalBytes, columns * kBlockBytes},
                    params.k,
                    nullptr,
                    rows * kResultRowBytes,
                    !operands.starts_from_zero && !operands.bias,
                    nullptr};
    // A single row (GEMV) lies in L0A as plain consecutive elements.
    const bool is_sparse = operands.right_format == Format::kSparseInt8;
    if (params.m == 1 && !is_sparse) product.left = {nullptr, operands.left_format, 1, 0, kBlockBytes};

    Issue issue(call, Pipe::kMatrix);
    const Pieces::Axis strips{product.strips(), product.strip_stride};
    const Pieces written{uint64_t{product.left.lines} * kResultRowBytes, {strips}};
    product.result = issue.write("result", operands.result, Memory::kL0C, written);
    if (product.accumulates) issue.read("result", operands.result, Memory::kL0C, written);
    read_factor(issue, "left matrix", operands.left, Memory::kL0A, product.left, params.k);
    read_factor(issue, "right matrix", operands.right, Memory::kL0B, product.right, params.k);
    if (operands.bias && !operands.starts_from_zero)
        product.bias =
            issue.read("bias", *operands.bias, Memory::kBiasTable, {strips.count * kResultRowBytes});
    if (!issue.is_valid()) return;
    if (is_sparse) {
        product.right.indices = state().sparse_indices(operands.right.view);
        if (!check_sparse_indices(call, product)) return;
    }

    const uint32_t whole_fractals = params.m / kFractalLines * (params.n / kResultColumns);
    issue.follows_earlier_work =
        std::exchange(state().was_last_product_large, whole_fractals >= kFractalsOfLargeProduct);
    issue.cost.rate = operands.right_format == Format::kFloat ? Cost::kMatrixOfFloats : Cost::kMatrix;
    issue.cost.repeats = divide_up(params.m, kFractalLines) * strips.count *
                         divide_up(params.k, elements_per_block(operands.right_format));
    const UnitFlags flags(call, Pipe::kMatrix, params.unitFlag, operands.result.view,
                          {product.strip_stride, {strips}});
    flags.await();
    issue.submit(product);
    flags.flip();
}

// Without a bias tensor, cmatrixSource takes the bias from the start of the table.
constexpr Tensor kStartOfBiasTable{Element::kFloat, 32, false, {start_of(Memory::kBiasTable), 0}, nullptr};

}  // namespace

void multiply(Call call, const Tensor& result, const Tensor& left, const Tensor& right, const Tensor* bias,
              const AscendC::MmadParams& params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    const std::optional<Format> format = format_of(call, result, left, right);
    if (!format) return;
    MmadOperands operands{result, left, right, *format, *format, params.cmatrixInitVal, bias};
    if (!bias) {
        operands.starts_from_zero &= !params.isBias;
        operands.bias = params.cmatrixSource ? &kStartOfBiasTable : nullptr;
    } else if (bias->element != result.element || *format == Format::kInt4) {
        return report(error(call, "the bias has the result's type, and int4b_t takes none"),
                      "Mmad of %s does not take a bias of %s", type_name(left), type_name(*bias));
    } else if (params.cmatrixInitVal) {
        report(
            {Kind::kHardwareLimit, Severity::kWarning, call.name, call.site, "set cmatrixInitVal to false"},
            "Mmad ignores its bias, because cmatrixInitVal starts the result from zero");
    } else if (memory_of(*bias) == Memory::kL0C) {
        // The vendor's library then adds to what the result holds, wherever the bias lies.
        operands.bias = nullptr;
    }
    submit_product(call, operands, params);
}

void multiply_sparse(Call call, const Tensor& result, const Tensor& left, const Tensor& right,
                     const AscendC::MmadParams& params) {
    if (!runs_on(CoreKind::kCube, call)) return;
    submit_product(call,
                   {result, left, right, Format::kInt8, Format::kSparseInt8, params.cmatrixInitVal,
                    params.cmatrixSource ? &kStartOfBiasTable : nullptr},
                   params);
}

void set_hf32(Call call, bool is_on) {
    if (this_core().kind != CoreKind::kCube) return;
    this_core().registers->has_hf32 = is_on;
    this_core().registers->note_setter(Mode::kHf32, call);
}

void set_hf32_ties(bool go_toward_zero) {
    if (this_core().kind == CoreKind::kCube) state().hf32_ties_go_toward_zero = go_toward_zero;
}

}  // namespace devval_sim::cube
