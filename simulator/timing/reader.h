// Reading one PE's trace, a step at a time.
#pragma once

#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/trace_format.h"

namespace devval_sim::timing {

// What one core did. Its records are in program order, with each spin cut down to one failed poll.
struct Program : trace::Program {
    std::vector<trace::Record> records;
};

struct Step : trace::Step {
    std::vector<Program> programs;  // By kind of core, and then by index.
    uint64_t bytes = 0;             // That its records take.
};

class Reader {
  public:
    explicit Reader(const std::string& path);

    std::optional<Step> next_step();

    trace::Header header{};
    std::vector<std::string> names;  // As JSON strings.

  private:
    void read(void* destination, uint64_t bytes);

    std::string path_;
    std::ifstream file_;
    std::map<uint64_t, std::vector<Program>> programs_;  // Of the steps that are still to come.
};

}  // namespace devval_sim::timing
