#include "check/order/clock.h"

#include <algorithm>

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
bool is_ahead(const SharedVector<Slot>& left, const SharedVector<Slot>& right) {
    if (left.size() > right.size()) return true;
    auto ahead = Packed{} > Packed{};
    for (size_t actor = 0; actor < left.size(); ++actor) ahead |= packed(left[actor]) > packed(right[actor]);
    return any_of(ahead);
}

}  // namespace

Clock::Clock(const Clock& origin, int pe, uint32_t actor, int slots) : pe_(pe), slots_(slots), actor_(actor) {
    join(origin);
    tick();
}

const Slot& Clock::slot_of(int pe, uint32_t actor) const {
    static constexpr Slot kNothing{};
    if (actor - actor_ < slots_ && pe == pe_) return own_[actor - actor_];
    if (!table_ || static_cast<size_t>(pe) >= table_->rows.size()) return kNothing;
    const Ref<Row>& row = table_->rows[pe];
    return row && actor < row->actors.size() ? row->actors[actor] : kNothing;
}

void Clock::join(const Clock& other) {
    if (other.empty()) return;
    if (empty()) {
        *this = other;
        return;
    }
    if (other.table_ && other.table_ != table_) learn(other.table_);
    if (other.actor_ != actor_ || other.pe_ != pe_) {
        for (int slot = 0; slot < other.slots_; ++slot)
            learn(other.pe_, other.actor_ + slot, other.own_[slot]);
    }
    for (int slot = 0; slot < slots_; ++slot) raise_to(own_[slot], other.slot_of(pe_, actor_ + slot));
}

Ref<Clock::Row>& Clock::own_row(int pe) {
    if (!table_) table_ = Ref<Table>::make();
    if (!table_.unique()) table_ = Ref<Table>::make(*table_);
    if (table_->rows.size() <= static_cast<size_t>(pe)) table_->rows.resize(pe + 1);
    return table_->rows[pe];
}

void Clock::learn(int pe, uint32_t actor, const Slot& lanes) {
    if (!is_ahead(lanes, slot_of(pe, actor))) return;
    Ref<Row>& row = own_row(pe);
    if (!row) row = Ref<Row>::make();
    if (!row.unique()) row = Ref<Row>::make(*row);
    if (row->actors.size() <= actor) row->actors.resize(actor + 1);
    raise_to(row->actors[actor], lanes);
}

void Clock::learn(const Ref<Table>& other) {
    if (!table_) {
        table_ = other;
        return;
    }
    // Where the other table knows all that this one does, sharing it makes the next join free.
    bool knows_more = table_->rows.size() > other->rows.size();
    for (size_t pe = 0; pe < other->rows.size(); ++pe) {
        const Ref<Row>& theirs = other->rows[pe];
        const Row* mine = pe < table_->rows.size() ? table_->rows[pe].get() : nullptr;
        if (mine == theirs.get()) continue;
        if (!mine || (theirs && !is_ahead(mine->actors, theirs->actors))) {
            own_row(pe) = theirs;
            continue;
        }
        knows_more = true;
        if (!theirs || !is_ahead(theirs->actors, mine->actors)) continue;
        Ref<Row>& row = own_row(pe);
        if (!row.unique()) row = Ref<Row>::make(*row);
        row->actors.resize(std::max(row->actors.size(), theirs->actors.size()));
        for (size_t actor = 0; actor < theirs->actors.size(); ++actor) {
            raise_to(row->actors[actor], theirs->actors[actor]);
        }
    }
    if (!knows_more) table_ = other;
}

}  // namespace devval_sim
