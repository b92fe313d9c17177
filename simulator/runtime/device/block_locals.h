// A core's own values of the kernels' `__BLOCK_LOCAL__` variables. As on the chip, such a variable has the
// same address in every core: while a core runs, its values take the place of the host's.
#pragma once

#include <vector>

namespace devval_sim {

class BlockLocals {
  public:
    // For a new block, whose variables start with the values that they were declared with.
    void reset() { others_.clear(); }

    // Call these before and after the core's code runs.
    void enter();
    void leave() { exchange(); }

  private:
    struct OtherValue {
        char* variable;
        std::vector<char> bytes;
    };

    void exchange();

    // For each variable, the value that is not in it.
    std::vector<OtherValue> others_;
};

}  // namespace devval_sim
