// allToAll: row q of PE p's input becomes row p of PE q's output.
#include "rows.h"

extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void alltoall_kernel(
    GM_ADDR input, GM_ADDR output, int64_t row_bytes, GM_ADDR staging, kit::Layout layout, GM_ADDR magic) {
    const kit::Lane lane(staging, layout, magic, row_bytes);
    AscendC::TPipe pipe;
    kit::Mover mover(pipe, layout.piece_bytes);
    for (int64_t turn = 0; turn < lane.chunk_count(); ++turn) {
        const kit::Slot slot = lane.slot(turn);
        const kit::Span chunk = lane.chunk(turn);
        kit::publish_rows(slot, mover, input, row_bytes, chunk);
        for (int32_t step = 0; step < aclshmem_n_pes(); ++step) {
            const int32_t owner = slot.peer(step);
            slot.await(owner);
            mover.get(output + owner * row_bytes + chunk.offset, slot.piece(aclshmem_my_pe()), chunk.bytes,
                      owner);
        }
        slot.acknowledge_all();
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes) {
    return kit::total_bytes(kit::plan_row_layout(n_pes, window_bytes));
}

extern "C" void alltoall(void* stream, uint8_t* input, uint8_t* output, int64_t row_bytes, uint8_t* staging,
                         int32_t n_pes, int64_t window_bytes, uint8_t* magic) {
    const kit::Layout layout = kit::plan_row_layout(n_pes, window_bytes);
    alltoall_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, row_bytes, staging, layout, magic);
}
