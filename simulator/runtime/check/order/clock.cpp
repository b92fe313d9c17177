#include "check/order/clock.h"

namespace devval_sim {
namespace {

using Packed = uint32_t __attribute__((vector_size(sizeof(Slot))));

Packed packed(const Slot& lanes) { return __builtin_bit_cast(Packed, lanes); }

template <typename Mask>
bool any_of(Mask mask) {
    int any = 0;
    for (int lane = 0; lane < kLanesPerSlot; ++lane) any |= mask[lane];
    return any != 0;
}

bool is_ahead(const Slot& left, const Slot& right) { return any_of(packed(left) > packed(right)); }

void raise_to(Slot& lanes, const Slot& other) {
    lanes = __builtin_bit_cast(Slot, packed(lanes) > packed(other) ? packed(lanes) : packed(other));
}

// Whether `left` knows anything that `right` does not.
bool is_ahead(const CopyOnWrite<Slot>& left, const CopyOnWrite<Slot>& right) {
    if (left.shares_items_with(right)) return false;
    const uint32_t size = left.size();
    if (size > right.size()) return true;
    auto ahead = Packed{} > Packed{};
    for (uint32_t actor = 0; actor < size; ++actor) ahead |= packed(left[actor]) > packed(right[actor]);
    return any_of(ahead);
}

template <typename Part>
bool is_ahead(const CopyOnWrite<Part>& left, const CopyOnWrite<Part>& right) {
    if (left.shares_items_with(right)) return false;
    const uint32_t size = left.size();
    if (size > right.size()) return true;
    // Other processes made most of the parts, so the time goes into cache misses, which this overlaps.
    for (uint32_t index = 0; index < size; ++index) {
        if (left[index].shares_items_with(right[index])) continue;
        left[index].prefetch();
        right[index].prefetch();
    }
    for (uint32_t index = 0; index < size; ++index) {
        if (is_ahead(left[index], right[index])) return true;
    }
    return false;
}

// Where `other` knows all that `known` does, they share their memory, which makes the next join free.
template <typename Part>
void raise_to(CopyOnWrite<Part>& known, const CopyOnWrite<Part>& other) {
    if (known.shares_items_with(other)) return;
    if (!is_ahead(known, other)) {
        known = other;
    } else if (is_ahead(other, known)) {
        Part* parts = known.edit(other.size());
        for (uint32_t index = 0; index < other.size(); ++index) raise_to(parts[index], other[index]);
    }
}

template <typename Part>
Part& edit_part(CopyOnWrite<Part>& parts, uint32_t index) {
    return parts.edit(index + 1)[index];
}

}  // namespace

Clock::Clock(const Clock& origin, int pe, uint32_t actor, int slots) : pe_(pe), slots_(slots), actor_(actor) {
    join(origin);
    tick();
}

const Slot& Clock::slot_of(int pe, uint32_t actor) const {
    static constexpr Slot kNothing{};
    if (actor - actor_ < slots_ && pe == pe_) return own_[actor - actor_];
    if (pe / kPesPerGroup >= table_.size()) return kNothing;
    const Group& group = table_[pe / kPesPerGroup];
    if (pe % kPesPerGroup >= group.size()) return kNothing;
    const Row& row = group[pe % kPesPerGroup];
    return actor < row.size() ? row[actor] : kNothing;
}

void Clock::join(const Clock& other) {
    if (other.empty()) return;
    if (empty()) {
        *this = other;
        return;
    }
    if (!shares_knowledge_with(other)) raise_to(table_, other.table_);
    if (other.actor_ != actor_ || other.pe_ != pe_) {
        for (int slot = 0; slot < other.slots_; ++slot)
            learn(other.pe_, other.actor_ + slot, other.own_[slot]);
    }
    for (int slot = 0; slot < slots_; ++slot) raise_to(own_[slot], other.slot_of(pe_, actor_ + slot));
}

void Clock::learn(int pe, uint32_t actor, const Slot& lanes) {
    if (!is_ahead(lanes, slot_of(pe, actor))) return;
    Row& row = edit_part(edit_part(table_, pe / kPesPerGroup), pe % kPesPerGroup);
    raise_to(edit_part(row, actor), lanes);
}

}  // namespace devval_sim
