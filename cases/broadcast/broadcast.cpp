// Broadcast from one root. The root never waits for data, so only the acknowledgements hold it back.
#include "mover.h"
#include "staging.h"

namespace {

// With two slots, the root fills one while slower PEs still read the other.
kit::Layout layout_for(int32_t n_pes, int64_t window_bytes) {
    return kit::plan_layout(n_pes, window_bytes, 2);
}

}  // namespace

extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void broadcast_kernel(
    GM_ADDR input, GM_ADDR output, int64_t bytes, int32_t root, GM_ADDR staging, kit::Layout layout,
    GM_ADDR magic) {
    const kit::Lane lane(staging, layout, magic, bytes);
    AscendC::TPipe pipe;
    kit::Mover mover(pipe, layout.piece_bytes);
    for (int64_t turn = 0; turn < lane.chunk_count(); ++turn) {
        const kit::Slot slot = lane.slot(turn);
        const kit::Span chunk = lane.chunk(turn);
        if (aclshmem_my_pe() == root) {
            slot.claim();
            mover.put(slot.piece(), input + chunk.offset, chunk.bytes, root);
            slot.publish();
        }
        slot.await(root);
        mover.get(output + chunk.offset, slot.piece(), chunk.bytes, root);
        slot.acknowledge(root, 1);
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes) {
    return kit::total_bytes(layout_for(n_pes, window_bytes));
}

extern "C" void broadcast(void* stream, uint8_t* input, uint8_t* output, int64_t bytes, int32_t root,
                          uint8_t* staging, int32_t n_pes, int64_t window_bytes, uint8_t* magic) {
    const kit::Layout layout = layout_for(n_pes, window_bytes);
    broadcast_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, bytes, root, staging, layout, magic);
}
