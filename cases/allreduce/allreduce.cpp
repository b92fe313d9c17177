// allReduce by summation, in PE order, so that every PE gets the same bits.
#include "adder.h"
#include "mover.h"
#include "staging.h"

namespace {

// Each shot has a slot of its own, as large as the window.
kit::Layout layout_for(int32_t n_pes, int64_t window_bytes, int32_t shots) {
    return kit::plan_layout(n_pes, shots * window_bytes, shots);
}

// Returns once every PE's chunk can be read.
__aicore__ inline void exchange(const kit::Slot& slot, kit::Mover& mover, GM_ADDR input, kit::Span chunk) {
    slot.claim();
    mover.put(slot.piece(), input + chunk.offset, chunk.bytes, aclshmem_my_pe());
    slot.publish();
    slot.await_all();
}

}  // namespace

// Every PE reads and sums all the data: one handshake, which suits small sizes.
extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void one_shot_kernel(
    GM_ADDR input, GM_ADDR output, int64_t bytes, int32_t element_type, GM_ADDR staging, kit::Layout layout,
    GM_ADDR magic) {
    const kit::Lane lane(staging, layout, magic, bytes);
    AscendC::TPipe pipe;
    kit::Mover mover(pipe, layout.piece_bytes);
    kit::Adder adder(pipe, element_type, layout.piece_bytes);
    for (int64_t turn = 0; turn < lane.chunk_count(); ++turn) {
        const kit::Slot slot = lane.slot(turn);
        const kit::Span chunk = lane.chunk(turn);
        exchange(slot, mover, input, chunk);
        adder.sum(output + chunk.offset, kit::OnEveryPe{slot.piece()}, aclshmem_n_pes(), chunk.bytes);
        slot.acknowledge_all();
    }
}

// Each PE sums one part and gathers the others: two handshakes, but traffic that does not grow with the PEs.
extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void two_shot_kernel(
    GM_ADDR input, GM_ADDR output, int64_t bytes, int32_t element_type, GM_ADDR staging, kit::Layout layout,
    GM_ADDR magic) {
    const int32_t n_pes = aclshmem_n_pes();
    const kit::Lane lane(staging, layout, magic, bytes);
    AscendC::TPipe pipe;
    kit::Mover mover(pipe, layout.piece_bytes);
    kit::Adder adder(pipe, element_type, layout.piece_bytes);
    for (int64_t number = 0; number < lane.chunk_count(); ++number) {
        const kit::Slot terms = lane.slot(2 * number);
        const kit::Slot sums = lane.slot(2 * number + 1);
        const kit::Span chunk = lane.chunk(number);
        exchange(terms, mover, input, chunk);

        const kit::Span mine = kit::Span{0, chunk.bytes}.share(aclshmem_my_pe(), n_pes);
        sums.claim();
        adder.sum(sums.piece(), kit::OnEveryPe{terms.piece() + mine.offset}, n_pes, mine.bytes);
        sums.publish();
        terms.acknowledge_all();

        for (int32_t step = 0; step < n_pes; ++step) {
            const int32_t owner = sums.peer(step);
            const kit::Span part = chunk.share(owner, n_pes);
            sums.await(owner);
            mover.get(output + part.offset, sums.piece(), part.bytes, owner);
        }
        sums.acknowledge_all();
    }
}

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes, int32_t shots) {
    return kit::total_bytes(layout_for(n_pes, window_bytes, shots));
}

extern "C" void allreduce_one_shot(void* stream, uint8_t* input, uint8_t* output, int64_t bytes,
                                   int32_t element_type, uint8_t* staging, int32_t n_pes,
                                   int64_t window_bytes, uint8_t* magic) {
    const kit::Layout layout = layout_for(n_pes, window_bytes, 1);
    one_shot_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, bytes, element_type, staging, layout,
                                                      magic);
}

extern "C" void allreduce_two_shot(void* stream, uint8_t* input, uint8_t* output, int64_t bytes,
                                   int32_t element_type, uint8_t* staging, int32_t n_pes,
                                   int64_t window_bytes, uint8_t* magic) {
    const kit::Layout layout = layout_for(n_pes, window_bytes, 2);
    two_shot_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, bytes, element_type, staging, layout,
                                                      magic);
}
