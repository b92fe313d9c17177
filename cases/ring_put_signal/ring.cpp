// A ring allGather on SHMEM's blocking calls. Each core has an inbox, which only the same core of the left
// neighbour fills, and only when invited. Invitation and arrival alternate, so neither flag can be missed.
//
// These calls copy through SHMEM's own scratch at the start of UB, so the kernel keeps no TPipe.
#include "staging.h"

namespace {

// Two flags and one piece for each core.
kit::Layout layout_for(int64_t window_bytes) { return kit::plan_layout(1, window_bytes, 1); }

}  // namespace

extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void ring_kernel(
    GM_ADDR input, GM_ADDR output, int64_t bytes, GM_ADDR inboxes, kit::Layout layout, GM_ADDR magic) {
    const int32_t me = aclshmem_my_pe();
    const int32_t n_pes = aclshmem_n_pes();
    const int32_t left = (me + n_pes - 1) % n_pes;
    const int32_t right = (me + 1) % n_pes;
    const int32_t first_tag = *(__gm__ int32_t*)magic;

    GM_ADDR base = inboxes + AscendC::GetBlockIdx() * layout.slot_bytes;
    __gm__ int32_t* invited = (__gm__ int32_t*)base;
    __gm__ int32_t* arrived = (__gm__ int32_t*)(base + kit::kFlagBytes);
    GM_ADDR inbox = base + 2 * kit::kFlagBytes;

    const kit::Span share = kit::Span{0, bytes}.share(AscendC::GetBlockIdx(), kit::kLanes);
    for (int64_t number = 0; number < share.chunk_count(layout.piece_bytes); ++number) {
        const kit::Span chunk = share.chunk(number, layout.piece_bytes);
        GM_ADDR outgoing = input + chunk.offset;
        // The last hop brings each PE its own block.
        for (int32_t hop = 0; hop < n_pes; ++hop) {
            const int32_t tag = first_tag + (number * n_pes + hop) % kit::kTagsPerMagic;
            GM_ADDR incoming = output + (left + n_pes - hop) % n_pes * bytes + chunk.offset;
            aclshmemx_signal_op(invited, tag, ACLSHMEM_SIGNAL_SET, left);
            aclshmem_signal_wait_until(invited, ACLSHMEM_CMP_EQ, tag);
            aclshmem_putmem_signal(inbox, outgoing, chunk.bytes, arrived, tag, ACLSHMEM_SIGNAL_SET, right);
            aclshmem_signal_wait_until(arrived, ACLSHMEM_CMP_EQ, tag);
            aclshmem_getmem(incoming, inbox, chunk.bytes, me);
            outgoing = incoming;
        }
    }
}

extern "C" int64_t inboxes_bytes(int64_t window_bytes) { return kit::total_bytes(layout_for(window_bytes)); }

extern "C" void ring_allgather(void* stream, uint8_t* input, uint8_t* output, int64_t bytes, uint8_t* inboxes,
                               int64_t window_bytes, uint8_t* magic) {
    const kit::Layout layout = layout_for(window_bytes);
    ring_kernel<<<kit::kLanes, nullptr, stream>>>(input, output, bytes, inboxes, layout, magic);
}
