#include "elementwise.h"

#include "devval_sim/definedness_abi.h"
#include "elements.h"

namespace devval_sim::aclnn {
namespace {

constexpr uint64_t kWorkspaceAlignment = 512;

// Walks a tensor in the order of the output's elements. Along a broadcast axis its stride is 0.
class Cursor {
  public:
    Cursor(const aclTensor& tensor, size_t rank) : address_(tensor.data), strides_(rank, 0) {
        for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
            strides_[rank - tensor.shape.size() + axis] = tensor.shape[axis] == 1 ? 0 : tensor.strides[axis];
        }
    }

    uint8_t* address() const { return address_; }
    void move(size_t axis, int64_t steps) { address_ += steps * strides_[axis]; }

  private:
    uint8_t* address_;
    std::vector<int64_t> strides_;
};

// False after the last element.
bool advance(std::vector<int64_t>& position, const std::vector<int64_t>& shape,
             std::vector<Cursor>& cursors) {
    for (size_t axis = shape.size(); axis-- > 0;) {
        const bool wraps = position[axis] + 1 == shape[axis];
        const int64_t steps = wraps ? -position[axis] : 1;
        position[axis] += steps;
        for (Cursor& cursor : cursors) {
            cursor.move(axis, steps);
        }
        if (!wraps) {
            return true;
        }
    }
    return false;
}

template <typename Wide>
Wide load_converted(const void* address, aclDataType stored_type, aclDataType compute_type) {
    if (stored_type == compute_type) {
        return load<Wide>(address, stored_type);
    }
    if (compute_type == ACL_BOOL) {
        return load<double>(address, stored_type) != 0;
    }
    return rounded(load<Wide>(address, stored_type), compute_type);
}

template <typename Wide>
void compute(const Elementwise& work, Wide (*formula)(const Wide*)) {
    const std::vector<int64_t>& shape = work.output.shape;
    std::vector<Cursor> cursors;
    for (const aclTensor& input : work.inputs) {
        cursors.emplace_back(input, shape.size());
    }
    cursors.emplace_back(work.output, shape.size());
    Wide operands[kMaxOperands] = {};
    if (work.scalar) {
        operands[work.inputs.size()] = load<Wide>(&work.scalar->bytes, work.scalar->type);
    }
    std::vector<int64_t> position(shape.size(), 0);
    const bool follows_undefined = reads_undefined();
    do {
        for (size_t index = 0; index < work.inputs.size(); ++index) {
            if (follows_undefined) {
                derive_undefined({cursors.back().address(), aclDataTypeSize(work.output.type)},
                                 {cursors[index].address(), aclDataTypeSize(work.inputs[index].type)});
            }
            operands[index] =
                load_converted<Wide>(cursors[index].address(), work.inputs[index].type, work.compute_type);
        }
        Wide result = formula(operands);
        if (work.output.type != work.compute_type) {
            result = rounded(result, work.compute_type);
        }
        store(cursors.back().address(), work.output.type, result);
    } while (advance(position, shape, cursors));
}

}  // namespace

uint64_t Elementwise::workspace_bytes() const {
    uint64_t total = 0;
    const auto add_copy_of = [&](const aclTensor& tensor) {
        if (!tensor.is_contiguous() || (tensor.type != compute_type && tensor.type != ACL_BOOL)) {
            const uint64_t bytes = static_cast<uint64_t>(tensor.size()) * aclDataTypeSize(compute_type);
            total += round_up(bytes, kWorkspaceAlignment);
        }
    };
    for (const aclTensor& input : inputs) {
        add_copy_of(input);
    }
    add_copy_of(output);
    return output.size() == 0 ? 0 : total;
}

void Elementwise::run() const {
    if (is_real(compute_type)) {
        compute(*this, formula.of_reals);
    } else {
        compute(*this, formula.of_integers);
    }
}

}  // namespace devval_sim::aclnn
