#include "tensor.h"

#include <cstring>

#include "aclnn/aclnn_base.h"

namespace {

// -1 if a dimension is negative, or the product overflows.
int64_t element_count(const int64_t* dimensions, uint64_t rank) {
    int64_t count = 1;
    for (uint64_t axis = 0; axis < rank; ++axis) {
        if (dimensions[axis] < 0 || __builtin_mul_overflow(count, dimensions[axis], &count)) {
            return -1;
        }
    }
    return count;
}

struct Axis {
    int64_t length;
    int64_t stride;
};

void add_pieces(std::vector<devval_sim::Range>& ranges, const uint8_t* start, uint64_t piece_bytes,
                const Axis* axes, size_t axis_count) {
    if (axis_count == 0) {
        ranges.push_back({start, piece_bytes});
    } else if (axis_count == 1) {
        ranges.push_back({start, piece_bytes, static_cast<uint32_t>(axes->length), axes->stride});
    } else {
        for (int64_t index = 0; index < axes->length; ++index) {
            add_pieces(ranges, start + index * axes->stride, piece_bytes, axes + 1, axis_count - 1);
        }
    }
}

}  // namespace

int64_t aclTensor::size() const { return element_count(shape.data(), shape.size()); }

bool aclTensor::is_contiguous() const {
    auto expected = static_cast<int64_t>(aclDataTypeSize(type));
    for (size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
        if (shape[axis] > 1 && strides[axis] != expected) {
            return false;
        }
    }
    return true;
}

void aclTensor::add_ranges(std::vector<devval_sim::Range>& ranges) const {
    auto piece_bytes = static_cast<int64_t>(aclDataTypeSize(type));
    std::vector<Axis> gapped;
    for (size_t axis = shape.size(); axis-- > 0;) {
        if (strides[axis] == piece_bytes) {
            piece_bytes *= shape[axis];
        } else if (shape[axis] > 1 && strides[axis] != 0) {
            gapped.insert(gapped.begin(), {shape[axis], strides[axis]});
        }
    }
    add_pieces(ranges, data, static_cast<uint64_t>(piece_bytes), gapped.data(), gapped.size());
}

aclTensor* aclCreateTensor(const int64_t* view_dims, uint64_t view_rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat, const int64_t* storage_dims,
                           uint64_t storage_rank, void* data) {
    if ((view_rank != 0 && view_dims == nullptr) || (storage_rank != 0 && storage_dims == nullptr) ||
        element_count(view_dims, view_rank) < 0) {
        devval_sim::fail(ACLNN_ERR_PARAM_INVALID,
                         "aclCreateTensor: the dimensions are null, negative or too large");
        return nullptr;
    }
    const auto element_bytes = static_cast<int64_t>(aclDataTypeSize(type));
    auto* tensor = new aclTensor;
    tensor->data = data == nullptr ? nullptr : static_cast<uint8_t*>(data) + offset * element_bytes;
    tensor->type = type;
    tensor->shape.assign(view_dims, view_dims + view_rank);
    tensor->strides.resize(view_rank);
    int64_t contiguous_stride = 1;
    int64_t first = offset;
    int64_t last = offset;
    for (size_t axis = view_rank; axis-- > 0; contiguous_stride *= view_dims[axis]) {
        const int64_t stride = strides == nullptr ? contiguous_stride : strides[axis];
        tensor->strides[axis] = stride * element_bytes;
        (stride < 0 ? first : last) += stride * (view_dims[axis] - 1);
    }
    tensor->fits_storage = storage_rank == 0 || tensor->size() == 0 ||
                           (first >= 0 && last < element_count(storage_dims, storage_rank));
    return tensor;
}

aclScalar* aclCreateScalar(void* host_value, aclDataType type) {
    const size_t bytes = aclDataTypeSize(type);
    if (host_value == nullptr || bytes == 0 || bytes > sizeof(aclScalar::bytes)) {
        devval_sim::fail(ACLNN_ERR_PARAM_INVALID,
                         "aclCreateScalar: the value is null, or its dtype is no number");
        return nullptr;
    }
    auto* scalar = new aclScalar{0, type};
    std::memcpy(&scalar->bytes, host_value, bytes);
    return scalar;
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
    delete tensor;
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar) {
    delete scalar;
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }

aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
