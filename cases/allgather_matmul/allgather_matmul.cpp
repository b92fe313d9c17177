// c = allGather(a) × b. The rows of `a` are cut into bands, one tile high. While a cube core multiplies one
// band of every PE, its vector cores gather the next into the workspace, half each.
#include "mixed.h"
#include "mover.h"
#include "multiplier.h"

namespace {

// For each block and each of its buffers, the workspace holds one band from every PE.
struct Problem {
    GM_ADDR a;
    GM_ADDR b;
    GM_ADDR c;
    kit::MatmulSizes sizes;
    GM_ADDR workspace;

    __aicore__ inline int64_t turns() const { return kit::turn_count(kit::divide_up(sizes.m, sizes.tile)); }

    // This turn's band of a matrix that has m rows.
    __aicore__ inline kit::Matrix band(GM_ADDR matrix, int64_t columns, int64_t turn) const {
        const kit::Matrix whole = kit::Matrix::dense(matrix, sizes.m, columns);
        return whole.rows_from(kit::item_of(turn) * sizes.tile, sizes.tile);
    }

    __aicore__ inline GM_ADDR gathered(int64_t turn, int32_t owner) const {
        const int64_t buffer = kit::item_of(turn % kit::kBlockBuffers);
        const int64_t band_bytes = kit::smaller(sizes.m, sizes.tile) * sizes.k * kit::Matrix::kElementBytes;
        return workspace + (buffer * aclshmem_n_pes() + owner) * band_bytes;
    }
};

// Gathers `chunk` of this turn's band from every PE.
__aicore__ inline void gather_chunk(const Problem& problem, int64_t turn, kit::Span chunk,
                                    const kit::Slot& slot, kit::Mover& mover) {
    GM_ADDR band = problem.band(problem.a, problem.sizes.k, turn).address;
    slot.claim();
    mover.put(slot.piece(), band + chunk.offset, chunk.bytes, aclshmem_my_pe());
    slot.publish();
    for (int32_t step = 0; step < aclshmem_n_pes(); ++step) {
        const int32_t owner = slot.peer(step);
        slot.await(owner);
        mover.get(problem.gathered(turn, owner) + chunk.offset, slot.piece(), chunk.bytes, owner);
    }
    slot.acknowledge_all();
}

// On a vector core.
__aicore__ inline void gather_bands(const Problem& problem, AscendC::TPipe& pipe, const kit::Slots& slots) {
    const int64_t piece_bytes = slots.piece_bytes();
    kit::Mover mover(pipe, piece_bytes);
    int64_t chunks_done = 0;
    for (int64_t turn = 0; turn < problem.turns(); ++turn) {
        const kit::Matrix band = problem.band(problem.a, problem.sizes.k, turn);
        const kit::Span whole{0, band.rows * band.columns * kit::Matrix::kElementBytes};
        const kit::Span mine = whole.share(AscendC::GetSubBlockIdx(), kit::kVectorsPerBlock);
        AscendC::CrossCoreWaitFlag(kit::free_flag(turn));
        for (int64_t index = 0; index < mine.chunk_count(piece_bytes); ++index, ++chunks_done) {
            gather_chunk(problem, turn, mine.chunk(index, piece_bytes), slots.slot(chunks_done), mover);
        }
        AscendC::CrossCoreSetFlag<kit::kWithinBlock, PIPE_MTE3>(kit::filled_flag(turn));
    }
}

// Gives the vector cores the buffer of `turn`, once the copies to L1 have read what it last held.
__aicore__ inline void offer(const Problem& problem, int64_t turn) {
    if (turn < problem.turns()) {
        AscendC::CrossCoreSetFlag<kit::kWithinBlock, PIPE_MTE2>(kit::free_flag(turn));
    }
}

// On a cube core.
__aicore__ inline void multiply_bands(const Problem& problem, AscendC::TPipe& pipe, int32_t element_type) {
    const kit::MatmulSizes& sizes = problem.sizes;
    const kit::Matrix b = kit::Matrix::dense(problem.b, sizes.k, sizes.n);
    const int64_t result_bytes = sizes.m * sizes.n * kit::Matrix::kElementBytes;
    kit::Multiplier multiplier(pipe, element_type, sizes.tile);
    for (int64_t turn = 0; turn < kit::kBlockBuffers; ++turn) {
        offer(problem, turn);
    }
    for (int64_t turn = 0; turn < problem.turns(); ++turn) {
        AscendC::CrossCoreWaitFlag(kit::filled_flag(turn));
        for (int32_t owner = 0; owner < aclshmem_n_pes(); ++owner) {
            const kit::Matrix c = problem.band(problem.c + owner * result_bytes, sizes.n, turn);
            const kit::Matrix a = kit::Matrix::dense(problem.gathered(turn, owner), c.rows, sizes.k);
            for (int64_t first = 0; first < sizes.n; first += sizes.tile) {
                multiplier.multiply(a, b.columns_from(first, sizes.tile));
                multiplier.store(c.columns_from(first, sizes.tile));
                multiplier.release();
            }
        }
        offer(problem, turn + kit::kBlockBuffers);
    }
}

kit::Layout layout_for(int32_t n_pes, int64_t window_bytes) {
    return kit::plan_layout(n_pes, window_bytes, 2);
}

}  // namespace

extern "C" [[bisheng::core_ratio(1, 2)]] __global__ __aicore__ void allgather_matmul_kernel(
    uint64_t ffts, GM_ADDR a, GM_ADDR b, GM_ADDR c, kit::MatmulSizes sizes, int32_t element_type,
    GM_ADDR workspace, GM_ADDR staging, kit::Layout layout, GM_ADDR magic) {
    util_set_ffts_config(ffts);  // Cross-core flags need it.
    const Problem problem{a, b, c, sizes, workspace};
    AscendC::TPipe pipe;
    if ASCEND_IS_AIC {
        multiply_bands(problem, pipe, element_type);
    } else {
        gather_bands(problem, pipe, kit::Slots(staging, layout, magic, AscendC::GetBlockIdx()));
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes) {
    return kit::total_bytes(layout_for(n_pes, window_bytes));
}

// The bands that the workspace has room for, from each PE.
extern "C" int32_t workspace_bands() { return kit::kMixedBlocks * kit::kBlockBuffers; }

extern "C" void allgather_matmul(void* stream, uint64_t ffts, uint8_t* a, uint8_t* b, uint8_t* c, int64_t m,
                                 int64_t n, int64_t k, int64_t tile, int32_t element_type, uint8_t* workspace,
                                 uint8_t* staging, int32_t n_pes, int64_t window_bytes, uint8_t* magic) {
    const kit::MatmulSizes sizes{m, n, k, tile};
    const kit::Layout layout = layout_for(n_pes, window_bytes);
    allgather_matmul_kernel<<<kit::kMixedBlocks, nullptr, stream>>>(ffts, a, b, c, sizes, element_type,
                                                                    workspace, staging, layout, magic);
}
