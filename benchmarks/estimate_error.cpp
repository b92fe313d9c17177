// Kernels that do the same work as those of asc-devkit's performance samples. estimate_error.py runs them.
// Usage: estimate_error KERNEL NUMBER...

#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kSide = 8192;

__aicore__ inline GlobalTensor<half> halves(GM_ADDR address, bool bypasses_l2 = false) {
    GlobalTensor<half> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(address));
    if (bypasses_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return tensor;
}

template <typename T = half>
__aicore__ inline LocalTensor<T> in_ub(uint32_t address, uint32_t count) {
    return LocalTensor<T>(TPosition::VECCALC, address, count);
}

// Takes `count` tiles through MTE2, the vector pipe and MTE3, in `slots` sets of buffers.
template <typename Load, typename Compute, typename Store>
__aicore__ inline void pipeline(uint32_t count, uint32_t slots, Load load, Compute compute, Store store) {
    for (uint32_t tile = 0; tile < count; ++tile) {
        const uint32_t slot = tile % slots;
        const bool is_reused = tile + slots < count;
        if (tile >= slots) WaitFlag<HardEvent::V_MTE2>(slot);
        load(tile, slot);
        SetFlag<HardEvent::MTE2_V>(slot);
        WaitFlag<HardEvent::MTE2_V>(slot);
        if (tile >= slots) WaitFlag<HardEvent::MTE3_V>(slot);
        compute(tile, slot);
        if (is_reused) SetFlag<HardEvent::V_MTE2>(slot);
        SetFlag<HardEvent::V_MTE3>(slot);
        WaitFlag<HardEvent::V_MTE3>(slot);
        store(tile, slot);
        if (is_reused) SetFlag<HardEvent::MTE3_V>(slot);
    }
}

// The inputs of each slot lie side by side, and the outputs in the last third of UB.
__global__ __vector__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tile, uint32_t slots,
                               bool bypasses_l2) {
    const uint32_t first = kSide * GetBlockIdx() / GetBlockNum() * kSide;
    const uint32_t total = kSide * (GetBlockIdx() + 1) / GetBlockNum() * kSide - first;
    const auto length = [&](uint32_t index) {
        return total - index * tile < tile ? total - index * tile : tile;
    };
    const auto input = [&](uint32_t slot, uint32_t side) {
        return in_ub((slot << 16) + side * tile * 2, tile);
    };
    const auto output = [&](uint32_t slot) { return in_ub((2 << 16) + slot * tile * 2, tile); };
    pipeline((total + tile - 1) / tile, slots,
             [&](uint32_t index, uint32_t slot) {
                 DataCopy(input(slot, 0), halves(x, bypasses_l2)[first + index * tile], length(index));
                 DataCopy(input(slot, 1), halves(y, bypasses_l2)[first + index * tile], length(index));
             },
             [&](uint32_t index, uint32_t slot) {
                 Add(output(slot), input(slot, 0), input(slot, 1), length(index));
             },
             [&](uint32_t index, uint32_t slot) {
                 DataCopy(halves(z)[first + index * tile], output(slot), length(index));
             });
}

// Turns rows into strips of 16 columns, in tiles of 144 x 128. In UB the strips lie `strip_rows` rows apart.
__global__ __vector__ void to_strips(GM_ADDR x, GM_ADDR z, uint32_t strip_rows) {
    constexpr uint32_t kRows = 144, kColumns = 128, kStrips = kColumns / 16,
                       kBands = (kSide + kRows - 1) / kRows;
    // The 48 blocks form a grid of 6 by 8, and each has 8 columns of tiles.
    const uint32_t first_band = kBands * (GetBlockIdx() / 8) / 6;
    const uint32_t bands = kBands * (GetBlockIdx() / 8 + 1) / 6 - first_band;
    const auto top = [&](uint32_t index) { return (first_band + index / 8) * kRows; };
    const auto left = [&](uint32_t index) { return (GetBlockIdx() % 8 * 8 + index % 8) * kColumns; };
    const auto rows = [&](uint32_t index) { return kSide - top(index) < kRows ? kSide - top(index) : kRows; };
    const auto input = [&](uint32_t slot) { return in_ub(slot * kRows * kColumns * 2, kRows * kColumns); };
    const auto output = [&](uint32_t slot) {
        return in_ub((2 * kRows + slot * strip_rows) * kColumns * 2, strip_rows * kColumns);
    };
    pipeline(
        bands * 8, 2,
        [&](uint32_t index, uint32_t slot) {
            DataCopy(input(slot), halves(x)[top(index) * kSide + left(index)],
                     DataCopyParams(rows(index), kStrips, (kSide - kColumns) / 16, 0));
        },
        [&](uint32_t index, uint32_t slot) {
            Copy(output(slot), input(slot), uint64_t{kColumns}, rows(index),
                 CopyRepeatParams(strip_rows, 1, 1, kStrips));
        },
        [&](uint32_t index, uint32_t slot) {
            DataCopy(halves(z)[left(index) * kSide + top(index) * 16], output(slot),
                     DataCopyParams(kStrips, rows(index), strip_rows - rows(index), kSide - rows(index)));
        });
}

struct Reading {
    enum Order : uint32_t { kOwnRows, kAllRowsInStep, kAllRowsInTurn };

    uint32_t rows;
    uint32_t columns;
    uint32_t tile_rows;
    uint32_t tile_columns;
    uint32_t parts;   // The columns are split into these,
    uint32_t passes;  // and each is read this often before the next.
    uint32_t order;   // A block that reads all rows bypasses L2.
};

// Calls `copy(tile's first element, its columns)` for each tile that this block reads.
template <typename CopyTile>
__aicore__ inline void read_tiles(GM_ADDR x, const Reading& how, CopyTile copy) {
    const GlobalTensor<half> matrix = halves(x, how.order != Reading::kOwnRows);
    const uint32_t share = how.rows / GetBlockNum();
    const uint32_t width = how.columns / how.parts;
    const uint32_t first_row = how.order == Reading::kAllRowsInStep ? 0 : GetBlockIdx() * share;
    for (uint32_t pass = 0; pass < how.parts * how.passes; ++pass) {
        for (uint32_t row = 0; row < (how.order == Reading::kOwnRows ? share : how.rows);
             row += how.tile_rows) {
            const uint64_t start =
                uint64_t{(first_row + row) % how.rows} * how.columns + pass / how.passes * width;
            for (uint32_t column = 0; column < width; column += how.tile_columns)
                copy(matrix[start + column],
                     width - column < how.tile_columns ? width - column : how.tile_columns);
        }
    }
}

__global__ __vector__ void read_to_ub(GM_ADDR x, Reading how) {
    read_tiles(x, how, [&](const GlobalTensor<half>& tile, uint32_t columns) {
        DataCopyPad(in_ub(0, how.tile_rows * how.tile_columns), tile,
                    DataCopyExtParams(how.tile_rows, columns * 2, (how.columns - columns) * 2, 0, 0),
                    DataCopyPadExtParams<half>());
    });
}

__global__ __cube__ void read_to_l1(GM_ADDR x, Reading how) {
    read_tiles(x, how, [&](const GlobalTensor<half>& tile, uint32_t columns) {
        DataCopy(LocalTensor<half>(TPosition::A1, 0, how.tile_rows * how.tile_columns), tile,
                 Nd2NzParams(1, how.tile_rows, columns, 0, how.columns, how.tile_rows, 1, 0));
    });
}

// Adds 4,096 floats a thousand times. The first source starts at 0, and has these strides.
__global__ __vector__ void add_in_ub(uint32_t second, uint32_t sum, uint32_t block_stride,
                                     uint32_t repeat_stride) {
    for (int round = 0; round < 1000; ++round) {
        Add(in_ub<float>(sum, 4096), in_ub<float>(0, 4096), in_ub<float>(second, 4096), uint64_t{64}, 64,
            BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8));
    }
}

static GM_ADDR matrix_of(size_t rows, size_t columns) {
    void* address = nullptr;
    if (aclrtMalloc(&address, rows * columns * sizeof(half), ACL_MEM_MALLOC_HUGE_FIRST) != 0) exit(1);
    return static_cast<GM_ADDR>(address);
}

int main(int count, char** arguments) {
    uint32_t n[8] = {};
    for (int index = 2; index < count && index < 10; ++index) n[index - 2] = atoi(arguments[index]);
    const auto is = [&](const char* kernel) { return count > 1 && strcmp(arguments[1], kernel) == 0; };
    const auto square = [] { return matrix_of(kSide, kSide); };
    const Reading reading{n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
    if (aclInit(nullptr) != 0 || aclrtSetDevice(0) != 0) return 1;
    if (is("add")) add<<<n[0], nullptr, nullptr>>>(square(), square(), square(), n[1], n[2], n[3]);
    if (is("to_strips")) to_strips<<<48, nullptr, nullptr>>>(square(), square(), n[0]);
    if (is("read_to_ub")) read_to_ub<<<48, nullptr, nullptr>>>(matrix_of(n[0], n[1]), reading);
    if (is("read_to_l1")) read_to_l1<<<24, nullptr, nullptr>>>(matrix_of(n[0], n[1]), reading);
    if (is("add_in_ub")) add_in_ub<<<1, nullptr, nullptr>>>(n[0], n[1], n[2], n[3]);
    return aclrtSynchronizeDevice() != 0 || aclFinalize() != 0;
}
