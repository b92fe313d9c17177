#pragma once

#include <cstdint>

// One block makes this many rows of the result. N is no larger.
constexpr int64_t kBandRows = 32;

struct LinearTiling {
    int64_t m;
    int64_t n;
    int64_t k;
};
