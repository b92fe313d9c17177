// For collectives whose input has a row for each PE: a slot holds a piece of every row.
#pragma once

#include "mover.h"
#include "staging.h"

namespace kit {

inline Layout plan_row_layout(int32_t n_pes, int64_t window_bytes) {
    return plan_layout(n_pes, window_bytes, 1, n_pes);
}

// Publishes `chunk` of each row, row p as piece p.
__aicore__ inline void publish_rows(const Slot& slot, Mover& mover, GM_ADDR rows, int64_t row_bytes,
                                    Span chunk) {
    slot.claim();
    for (int32_t reader = 0; reader < aclshmem_n_pes(); ++reader) {
        mover.put(slot.piece(reader), rows + reader * row_bytes + chunk.offset, chunk.bytes,
                  aclshmem_my_pe());
    }
    slot.publish();
}

}  // namespace kit
