// What the host's tiling function tells the kernel. Lengths are in elements.
#pragma once

#include <cstdint>

// With two buffers in each queue, one tile is copied while another is computed.
constexpr int32_t kBuffers = 2;

struct ScaleTilingData {
    int64_t length;
    int64_t blockLength;  // A core's share. The last core's may be shorter.
    int64_t tileLength;
    float factor;
};
