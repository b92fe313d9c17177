// The staging buffer in the symmetric heap, and the handshake that guards it.
//
// The buffer is cut into lanes, and a core talks only to the same lane on other PEs, so the cores of one PE
// never wait for each other. A lane has one or two slots, used in turn:
//
//     owner    claim, fill, publish
//     readers  await, read, acknowledge
//
// `claim` waits until every reader has acknowledged what the slot last held, whichever kernel or replay put
// it there. So no flag changes before its waiter has seen it, and waits can test for equality: a tag need
// only differ from the one before, and nothing counts up towards an overflow.
#pragma once

#include "kernel_operator.h"
#include "shmem.h"
#include "span.h"

namespace kit {

constexpr int32_t kLanes = 8;

// A signal writes back a whole cache line, so each flag has its own.
constexpr int64_t kFlagBytes = 64;

// Magics are multiples of this. A slot's tag is the magic plus the round, modulo this.
constexpr int32_t kTagsPerMagic = 1024;

// Every kernel that uses one buffer must be given the same layout.
struct Layout {
    int64_t piece_bytes;
    int64_t slot_bytes;  // Two flags for each PE, and then the pieces.
    int32_t depth;       // Slots in a lane.
};

// For the host: a layout that holds at least `window_bytes`, with each slot cut into `pieces`.
inline Layout plan_layout(int32_t n_pes, int64_t window_bytes, int32_t depth, int32_t pieces = 1) {
    const int64_t row_bytes = kGrainBytes * kLanes * depth * pieces;
    const int64_t piece_bytes = (window_bytes + row_bytes - 1) / row_bytes * kGrainBytes;
    return {piece_bytes, 2 * n_pes * kFlagBytes + pieces * piece_bytes, depth};
}

// For the host: the size of the buffer, which must start as zeros.
inline int64_t total_bytes(const Layout& layout) { return kLanes * layout.depth * layout.slot_bytes; }

// One use of one slot.
class Slot {
  public:
    __aicore__ inline Slot(GM_ADDR base, int64_t piece_bytes, int32_t tag)
        : base_(base),
          piece_bytes_(piece_bytes),
          tag_(tag),
          me_(aclshmem_my_pe()),
          n_pes_(aclshmem_n_pes()) {}

    // A symmetric address.
    __aicore__ inline GM_ADDR piece(int32_t index = 0) const {
        return base_ + 2 * n_pes_ * kFlagBytes + index * piece_bytes_;
    }

    __aicore__ inline void claim() const {
        // The owner publishes to itself too, so its own flag holds the slot's previous tag.
        const int32_t last_tag = aclshmem_int32_g(ready(me_), me_);
        for (int32_t reader = 0; reader < n_pes_; ++reader) {
            aclshmem_signal_wait_until(consumed(reader), ACLSHMEM_CMP_EQ, last_tag);
        }
    }

    __aicore__ inline void publish() const {
        aclshmem_quiet();  // A signal does not wait for the copies before it.
        for (int32_t step = 0; step < n_pes_; ++step) {
            aclshmemx_signal_op(ready(me_), tag_, ACLSHMEM_SIGNAL_SET, peer(step));
        }
    }

    __aicore__ inline void await(int32_t owner) const {
        aclshmem_signal_wait_until(ready(owner), ACLSHMEM_CMP_EQ, tag_);
    }

    __aicore__ inline void await_all() const {
        for (int32_t owner = 0; owner < n_pes_; ++owner) {
            await(owner);
        }
    }

    // Lets `count` owners, from `first` on, fill the slot again.
    __aicore__ inline void acknowledge(int32_t first, int32_t count) const {
        aclshmem_quiet();  // The reads must be over, not just issued.
        for (int32_t owner = first; owner < first + count; ++owner) {
            aclshmemx_signal_op(consumed(me_), tag_, ACLSHMEM_SIGNAL_SET, owner);
        }
    }

    __aicore__ inline void acknowledge_all() const { acknowledge(0, n_pes_); }

    // Each PE visits the others starting from its own number, which spreads the load over the links.
    __aicore__ inline int32_t peer(int32_t step) const { return (me_ + step) % n_pes_; }

  private:
    __aicore__ inline __gm__ int32_t* flag(int32_t index) const {
        return (__gm__ int32_t*)(base_ + index * kFlagBytes);
    }

    __aicore__ inline __gm__ int32_t* ready(int32_t owner) const { return flag(owner); }

    __aicore__ inline __gm__ int32_t* consumed(int32_t reader) const { return flag(n_pes_ + reader); }

    GM_ADDR base_;
    int64_t piece_bytes_;
    int32_t tag_;
    int32_t me_;
    int32_t n_pes_;
};

// The slots of one lane.
class Slots {
  public:
    // The magic is read here, on the device: a value passed to the launch would be frozen by capture.
    __aicore__ inline Slots(GM_ADDR staging, const Layout& layout, GM_ADDR magic, int64_t lane)
        : layout_(layout),
          base_(staging + lane * layout.depth * layout.slot_bytes),
          magic_(*(__gm__ int32_t*)magic) {}

    __aicore__ inline int64_t piece_bytes() const { return layout_.piece_bytes; }

    __aicore__ inline Slot slot(int64_t turn) const {
        const int32_t tag = magic_ + turn / layout_.depth % kTagsPerMagic;
        return Slot(base_ + turn % layout_.depth * layout_.slot_bytes, layout_.piece_bytes, tag);
    }

  private:
    Layout layout_;
    GM_ADDR base_;
    int32_t magic_;
};

// The running core's lane, and its share of `bytes` in chunks of one piece.
class Lane : public Slots {
  public:
    __aicore__ inline Lane(GM_ADDR staging, const Layout& layout, GM_ADDR magic, int64_t bytes)
        : Slots(staging, layout, magic, index()), share_(Span{0, bytes}.share(index(), kLanes)) {}

    __aicore__ inline int64_t chunk_count() const { return share_.chunk_count(piece_bytes()); }

    __aicore__ inline Span chunk(int64_t number) const { return share_.chunk(number, piece_bytes()); }

  private:
    __aicore__ static inline int64_t index() { return AscendC::GetBlockIdx() % kLanes; }

    Span share_;
};

}  // namespace kit
