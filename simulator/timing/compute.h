// How long the vector and matrix pipes take over one instruction.
#pragma once

#include <array>
#include <map>

#include "parameters.h"

namespace devval_sim::timing {

class Compute {
  public:
    explicit Compute(const Parameters& parameters) : parameters_(parameters) {}

    // How long it keeps its pipe from starting the next instruction.
    Time duration_of(const Cost& cost);

  private:
    using Key = std::array<uint64_t, sizeof(Cost) / sizeof(uint64_t)>;

    double cycles_of(const Cost& cost) const;
    double cycles_of_repeat(const Cost& cost, uint32_t repeat, double least) const;

    const Parameters& parameters_;
    std::map<Key, Time> known_;
};

// Whether the second instruction must wait for the first to leave the pipe, since they share bytes of UB. A
// correct kernel has a barrier between such instructions, whether its own or the compiler's.
bool depends_on(const Cost& later, const Cost& earlier);

// The bytes of UB that it reads and writes, or for the matrix pipe those of L0A and L0B that it reads.
uint64_t bytes_of(const Cost& cost);

}  // namespace devval_sim::timing
