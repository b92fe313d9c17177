// How results are converted on their way out of L0C.
#pragma once

#include "issue.h"

namespace devval_sim::cube {

// Whether the mode takes one set of parameters for the whole result, or a table with one for each column.
constexpr bool takes_scalar(QuantMode_t mode) {
    return mode == DEQF16 || mode == QF322B8_PRE || mode == REQ8;
}
constexpr bool takes_table(QuantMode_t mode) {
    return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8;
}

// Each of these returns false after reporting a finding.
bool check_conversion(Call call, QuantMode_t mode, const Tensor& to, const Tensor& from);
bool check_scale(Call call, uint64_t parameters);

struct Quantisation {
    // Converts `count` elements of one row, of which the first is in that column.
    void convert(void* to, const void* from, uint32_t column, uint32_t count) const;

    QuantMode_t mode;
    bool is_from_integers;
    bool rectifies;
    uint64_t scalar;
    const uint64_t* table;
};

}  // namespace devval_sim::cube
