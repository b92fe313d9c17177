// c = the sum over all PEs of a × b. A cube core writes each tile of its PE's product straight into the
// staging buffer. While it multiplies the next, its vector cores sum that tile from every PE, half each.
#include "adder.h"
#include "mixed.h"
#include "multiplier.h"

namespace {

struct Problem {
    GM_ADDR a;
    GM_ADDR b;
    GM_ADDR c;
    kit::MatmulSizes sizes;
    int32_t element_type;
    GM_ADDR staging;
    kit::Layout layout;
    GM_ADDR magic;

    __aicore__ inline int64_t tiles_across() const { return kit::divide_up(sizes.n, sizes.tile); }

    __aicore__ inline int64_t turns() const {
        return kit::turn_count(kit::divide_up(sizes.m, sizes.tile) * tiles_across());
    }

    // The rows of `matrix` that the tile of this turn has.
    __aicore__ inline kit::Matrix rows_of(const kit::Matrix& matrix, int64_t turn) const {
        return matrix.rows_from(kit::item_of(turn) / tiles_across() * sizes.tile, sizes.tile);
    }

    __aicore__ inline kit::Matrix columns_of(const kit::Matrix& matrix, int64_t turn) const {
        return matrix.columns_from(kit::item_of(turn) % tiles_across() * sizes.tile, sizes.tile);
    }

    __aicore__ inline kit::Slots slots_of(int64_t vector_core) const {
        return kit::Slots(staging, layout, magic, kit::block_index() * kit::kVectorsPerBlock + vector_core);
    }
};

// The rows of a tile that one vector core sums. The second gets none of a tile that has one row.
__aicore__ inline int64_t rows_per_vector(int64_t tile_rows) {
    return kit::divide_up(tile_rows, kit::kVectorsPerBlock);
}

// On a cube core. Staged rows are padded to whole fractals, so each starts on a 32-byte boundary in UB.
__aicore__ inline void multiply_tiles(const Problem& problem, AscendC::TPipe& pipe) {
    const kit::MatmulSizes& sizes = problem.sizes;
    const kit::Slots lanes[] = {problem.slots_of(0), problem.slots_of(1)};
    kit::Multiplier multiplier(pipe, problem.element_type, sizes.tile);
    for (int64_t turn = 0; turn < problem.turns(); ++turn) {
        const kit::Matrix a = problem.rows_of(kit::Matrix::dense(problem.a, sizes.m, sizes.k), turn);
        const kit::Matrix b = problem.columns_of(kit::Matrix::dense(problem.b, sizes.k, sizes.n), turn);
        multiplier.multiply(a, b);

        const int64_t share = rows_per_vector(a.rows);
        const int64_t columns = kit::round_up(b.columns, kit::kFractalSide);
        AscendC::CrossCoreWaitFlag(kit::free_flag(turn));
        for (int64_t first = 0; first < a.rows; first += share) {
            GM_ADDR piece = lanes[first / share].slot(turn).piece();
            multiplier.store(kit::Matrix::dense(piece, kit::smaller(share, a.rows - first), columns), first);
        }
        AscendC::CrossCoreSetFlag<kit::kWithinBlock, PIPE_FIX>(kit::filled_flag(turn));
        multiplier.release();
    }
}

// Gives the cube core the slot of `turn`, once every PE has read what it last held.
__aicore__ inline void offer(const Problem& problem, const kit::Slots& slots, int64_t turn) {
    if (turn < problem.turns()) {
        const kit::Slot slot = slots.slot(turn);
        slot.claim();
        AscendC::CrossCoreSetFlag<kit::kWithinBlock, PIPE_MTE2>(kit::free_flag(turn));
    }
}

// On a vector core.
__aicore__ inline void sum_tiles(const Problem& problem, AscendC::TPipe& pipe) {
    const kit::Matrix c = kit::Matrix::dense(problem.c, problem.sizes.m, problem.sizes.n);
    const kit::Slots slots = problem.slots_of(AscendC::GetSubBlockIdx());
    kit::Adder adder(pipe, problem.element_type, problem.layout.piece_bytes);
    for (int64_t turn = 0; turn < kit::kBlockBuffers; ++turn) {
        offer(problem, slots, turn);
    }
    for (int64_t turn = 0; turn < problem.turns(); ++turn) {
        const kit::Matrix tile = problem.columns_of(problem.rows_of(c, turn), turn);
        const int64_t share = rows_per_vector(tile.rows);
        const kit::Matrix mine = tile.rows_from(AscendC::GetSubBlockIdx() * share, share);
        const kit::Slot slot = slots.slot(turn);
        AscendC::CrossCoreWaitFlag(kit::filled_flag(turn));
        slot.publish();
        slot.await_all();
        adder.sum_rows(mine, kit::OnEveryPe{slot.piece()}, aclshmem_n_pes());
        slot.acknowledge_all();
        offer(problem, slots, turn + kit::kBlockBuffers);
    }
}

// A piece holds half a tile. No size of a matrix matters, so graphs of any shapes can share the buffer.
kit::Layout layout_for(int32_t n_pes, int64_t tile) {
    const int64_t tile_bytes = tile * tile * kit::Matrix::kElementBytes;
    return kit::plan_layout(n_pes, kit::kMixedBlocks * kit::kBlockBuffers * tile_bytes, kit::kBlockBuffers);
}

}  // namespace

extern "C" [[bisheng::core_ratio(1, 2)]] __global__ __aicore__ void matmul_allreduce_kernel(
    uint64_t ffts, GM_ADDR a, GM_ADDR b, GM_ADDR c, kit::MatmulSizes sizes, int32_t element_type,
    GM_ADDR staging, kit::Layout layout, GM_ADDR magic) {
    util_set_ffts_config(ffts);  // Cross-core flags need it.
    const Problem problem{a, b, c, sizes, element_type, staging, layout, magic};
    AscendC::TPipe pipe;
    if ASCEND_IS_AIC {
        multiply_tiles(problem, pipe);
    } else {
        sum_tiles(problem, pipe);
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t tile) {
    return kit::total_bytes(layout_for(n_pes, tile));
}

extern "C" void matmul_allreduce(void* stream, uint64_t ffts, uint8_t* a, uint8_t* b, uint8_t* c, int64_t m,
                                 int64_t n, int64_t k, int64_t tile, int32_t element_type, uint8_t* staging,
                                 int32_t n_pes, uint8_t* magic) {
    const kit::MatmulSizes sizes{m, n, k, tile};
    const kit::Layout layout = layout_for(n_pes, tile);
    matmul_allreduce_kernel<<<kit::kMixedBlocks, nullptr, stream>>>(ffts, a, b, c, sizes, element_type,
                                                                    staging, layout, magic);
}
