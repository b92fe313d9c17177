// Row-major matrices of 16-bit floats in GM, and their tiles.
#pragma once

#include "kernel_operator.h"
#include "span.h"

namespace kit {

// The product of an m × k matrix and a k × n matrix, made from square tiles with `tile` elements on a side.
struct MatmulSizes {
    int64_t m;
    int64_t n;
    int64_t k;
    int64_t tile;
};

// A whole matrix, or a rectangle of one.
struct Matrix {
    static constexpr int64_t kElementBytes = 2;

    GM_ADDR address;
    int64_t rows;
    int64_t columns;
    int64_t stride;  // Elements from one row to the next.

    __aicore__ static inline Matrix dense(GM_ADDR address, int64_t rows, int64_t columns) {
        return {address, rows, columns, columns};
    }

    // At most `count` rows, from `first` on.
    __aicore__ inline Matrix rows_from(int64_t first, int64_t count) const {
        return {address + first * stride * kElementBytes, smaller(count, rows - first), columns, stride};
    }

    __aicore__ inline Matrix columns_from(int64_t first, int64_t count) const {
        return {address + first * kElementBytes, rows, smaller(count, columns - first), stride};
    }

    template <typename T>
    __aicore__ inline AscendC::GlobalTensor<T> tensor() const {
        AscendC::GlobalTensor<T> global;
        global.SetGlobalBuffer((__gm__ T*)address);
        return global;
    }
};

}  // namespace kit
