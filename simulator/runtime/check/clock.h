// Vector clocks. An actor is a host, a stream or a core; each has a lane for its own program and, if it is
// a core, one for each pipe. Most steps change only the actor's own lanes, so a clock keeps those apart
// from all else that it knows, which it shares with other clocks, PE by PE.
#pragma once

#include <array>
#include <cstdint>

#include "base/arena.h"
#include "devval_sim/device_abi.h"

namespace devval_sim {

constexpr int kLaneCount = 4;
using Lanes = std::array<uint32_t, kLaneCount>;

constexpr int lane_of(Pipe pipe) { return static_cast<int>(pipe); }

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
    Clock(const Clock& origin, int pe, uint32_t actor);

    bool covers(const Stamp& stamp) const {
        return stamp.epoch <= lanes_of(stamp.pe, stamp.actor)[stamp.lane];
    }
    void join(const Clock& other);

    Stamp stamp(Pipe pipe = Pipe::kScalar) const {
        return {pe_, static_cast<uint8_t>(pipe), actor_, own_[lane_of(pipe)]};
    }
    // The latest moment of another actor's own program that this clock covers.
    Stamp stamp_of(int pe, uint32_t actor) const {
        return {static_cast<uint16_t>(pe), 0, actor, lanes_of(pe, actor)[0]};
    }
    void set(Pipe pipe, uint32_t epoch) { own_[lane_of(pipe)] = epoch; }
    // Call after each release, so that whoever acquires it does not also cover what follows.
    void tick() { ++own_[lane_of(Pipe::kScalar)]; }
    bool empty() const { return actor_ == kNobody; }

  private:
    static constexpr uint32_t kNobody = UINT32_MAX;

    // What is known of the actors of one PE, and of all PEs. Neither changes while it has several owners.
    struct Row : Counted {
        SharedVector<Lanes> actors;
    };
    struct Table : Counted {
        SharedVector<Ref<Row>> rows;
    };

    const Lanes& lanes_of(int pe, uint32_t actor) const;
    Ref<Row>& own_row(int pe);
    void learn(int pe, uint32_t actor, const Lanes& lanes);
    void learn(const Ref<Table>& other);

    Ref<Table> table_;
    uint16_t pe_ = 0;
    uint32_t actor_ = kNobody;
    Lanes own_{};
};

}  // namespace devval_sim
