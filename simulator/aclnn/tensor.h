// What a tensor or scalar handle points to.
#pragma once

#include <cstdint>
#include <vector>

#include "aclnn/acl_meta.h"
#include "devval_sim/device_abi.h"

// A strided view of device memory. Strides are in bytes.
struct aclTensor {
    uint8_t* data = nullptr;
    aclDataType type = ACL_DT_UNDEFINED;
    std::vector<int64_t> shape;
    std::vector<int64_t> strides;
    bool fits_storage = true;

    int64_t size() const;
    bool is_contiguous() const;

    // The bytes that the view covers, and no others, so that the checker sees no false overlap.
    void add_ranges(std::vector<devval_sim::Range>& ranges) const;
};

struct aclScalar {
    uint64_t bytes = 0;
    aclDataType type = ACL_DT_UNDEFINED;
};
