// The unit flags, with which Mmad and Fixpipe hand each 512 bytes of L0C to each other without events.
//
// With a unitFlag of 2 or 3, Mmad waits until the flags of its result are clear, and Fixpipe until those of
// its source are set. With 3, the instruction then flips them. So for each flag the n-th Fixpipe that clears
// it follows the n-th Mmad that sets it, and the next Mmad follows that Fixpipe. That is known when the calls
// are made, and is passed on to the pipes as sets and waits of their implicit event.
#pragma once

#include "issue.h"

namespace devval_sim::cube {

constexpr uint32_t kUnitFlagBytes = 512;
// How many flips of one flag a pipe's calls can be ahead of the other pipe's.
constexpr uint32_t kMaxFlipsAhead = 8;

// Arrays of two are indexed by the pipe: 0 for M, and 1 for FIX.
struct UnitFlag {
    uint32_t flips[2];
    // For each recent flip, the number of the event's set that follows it.
    uint32_t set_after_flip[2][kMaxFlipsAhead];
    // For each of the pipe's open waits, how many of the other pipe's flips it needs.
    uint32_t awaited_flips[2][kMaxFlipsAhead];
};

struct UnitFlagEvents {
    uint32_t sets[2];
    // Of the other pipe's event. A wait is open if it is for a flip that no call has made so far.
    uint32_t waits[2];
};

class UnitFlags {
  public:
    // `pieces` are the whole fractals that the instruction uses, from the start of `tensor`.
    UnitFlags(Call call, Pipe pipe, uint8_t mode, View tensor, const Pieces& pieces);

    // Call these before and after queueing the instruction.
    void await() const;
    void flip() const;

    static bool check_mode(Call call, uint8_t mode);
    // Clears every flag that is set, as SetFixPipeConfig can.
    static void clear_all(Call call);

  private:
    UnitFlags(Call call, Pipe pipe, uint8_t mode) : call_(call), side_(pipe == Pipe::kFix), mode_(mode) {}

    uint32_t needed_flips(const UnitFlag& flag) const { return flag.flips[side_] + side_; }
    void wait_until(uint32_t set) const;
    void open_wait() const;
    bool ends_first_open_wait() const;

    Call call_;
    int side_;
    uint8_t mode_;
    std::vector<UnitFlag*> flags_;
};

}  // namespace devval_sim::cube
