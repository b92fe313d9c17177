// reduceScatter by summation, in PE order.
#include "adder.h"
#include "rows.h"

extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void reduce_scatter_kernel(
    GM_ADDR input, GM_ADDR output, int64_t row_bytes, int32_t element_type, GM_ADDR staging,
    kit::Layout layout, GM_ADDR magic) {
    const kit::Lane lane(staging, layout, magic, row_bytes);
    AscendC::TPipe pipe;
    kit::Mover mover(pipe, layout.piece_bytes);
    kit::Adder adder(pipe, element_type, layout.piece_bytes);
    for (int64_t turn = 0; turn < lane.chunk_count(); ++turn) {
        const kit::Slot slot = lane.slot(turn);
        const kit::Span chunk = lane.chunk(turn);
        kit::publish_rows(slot, mover, input, row_bytes, chunk);
        slot.await_all();
        const kit::OnEveryPe terms{slot.piece(aclshmem_my_pe())};
        adder.sum(output + chunk.offset, terms, aclshmem_n_pes(), chunk.bytes);
        slot.acknowledge_all();
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes) {
    return kit::total_bytes(kit::plan_row_layout(n_pes, window_bytes));
}

extern "C" void reduce_scatter(void* stream, uint8_t* input, uint8_t* output, int64_t row_bytes,
                               int32_t element_type, uint8_t* staging, int32_t n_pes, int64_t window_bytes,
                               uint8_t* magic) {
    const kit::Layout layout = kit::plan_row_layout(n_pes, window_bytes);
    reduce_scatter_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, row_bytes, element_type, staging,
                                                            layout, magic);
}
