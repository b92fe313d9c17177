// Vector clocks. An actor is a host, a stream or a core. Lane 0 counts the steps of its own program; a core
// has a further lane for each pipe. Most steps change only the actor's own lanes, so a clock keeps those
// apart from what it knows of other actors, which it shares with other clocks until one of them changes it.
#pragma once

#include <array>
#include <cstdint>

#include "check/order/copy_on_write.h"

namespace devval_sim {

// A clock keeps lanes in slots, each of which is compared as one SIMD vector. An actor with more lanes than
// one slot has, such as a cube core, also takes the next actor's number and slot. So the others pay nothing.
constexpr int kLanesPerSlot = 4;
constexpr int kMaxSlots = 2;
constexpr int kLaneCount = kMaxSlots * kLanesPerSlot;
using Slot = std::array<uint32_t, kLanesPerSlot>;
using Lanes = std::array<uint32_t, kLaneCount>;

// One moment of one lane.
struct Stamp {
    uint16_t pe = 0;
    uint8_t lane = 0;
    uint32_t actor = 0;
    uint32_t epoch = 0;

    bool same_actor(const Stamp& other) const { return pe == other.pe && actor == other.actor; }
    bool same_lane(const Stamp& other) const { return same_actor(other) && lane == other.lane; }
};

// The epoch of a transfer that nothing has completed yet. No clock covers it.
constexpr uint32_t kInFlight = UINT32_MAX;

class Clock {
  public:
    Clock() = default;
    // A new life of `actor`, which starts after everything in `origin`. That must include its last life.
    Clock(const Clock& origin, int pe, uint32_t actor, int slots = 1);

    bool covers(const Stamp& stamp) const {
        return stamp.epoch <=
               slot_of(stamp.pe, stamp.actor + stamp.lane / kLanesPerSlot)[stamp.lane % kLanesPerSlot];
    }
    void join(const Clock& other);

    Stamp stamp(int lane = 0) const {
        return {pe_, static_cast<uint8_t>(lane), actor_, own_[lane / kLanesPerSlot][lane % kLanesPerSlot]};
    }
    // The latest moment of another actor's own program that this clock covers.
    Stamp stamp_of(int pe, uint32_t actor) const {
        return {static_cast<uint16_t>(pe), 0, actor, slot_of(pe, actor)[0]};
    }
    void set(int lane, uint32_t epoch) { own_[lane / kLanesPerSlot][lane % kLanesPerSlot] = epoch; }
    // Call after each release, so that whoever acquires it does not also cover what follows.
    void tick() { ++own_[0][0]; }
    // True only if the two know the same of all other actors. It may be false although they do.
    bool shares_knowledge_with(const Clock& other) const { return table_.shares_items_with(other.table_); }
    // The same for their own lanes too.
    bool is_same_moment(const Clock& other) const {
        return shares_knowledge_with(other) && own_ == other.own_;
    }
    bool empty() const { return actor_ == kNobody; }

  private:
    static constexpr uint32_t kNobody = UINT32_MAX;

    // What is known of the actors of one PE, of a group of neighbouring PEs, and of all PEs. Every write
    // keeps a clock, and most clocks differ from an earlier one in a few groups only, so they share the
    // others.
    static constexpr uint32_t kPesPerGroup = 16;
    using Row = CopyOnWrite<Slot>;
    using Group = CopyOnWrite<Row>;
    using Table = CopyOnWrite<Group>;

    const Slot& slot_of(int pe, uint32_t actor) const;
    void learn(int pe, uint32_t actor, const Slot& lanes);

    Table table_;
    uint16_t pe_ = 0;
    uint8_t slots_ = 0;
    uint32_t actor_ = kNobody;
    std::array<Slot, kMaxSlots> own_{};
};

}  // namespace devval_sim
