// One chip's L2 cache: which lines it holds, and what that costs in traffic to HBM.
//
// It fills whole lines, and evicts the one that was used longest ago. A write stays in it until it is full of
// written lines, or until a read needs a line: each fill first writes back the oldest written line. That last
// rule is what the vendor's Add sample shows, whose output reaches HBM only if its inputs go through L2.
#pragma once

#include <array>
#include <unordered_map>

#include "parameters.h"

namespace devval_sim::timing {

class L2Cache {
  public:
    explicit L2Cache(uint64_t lines) : capacity_(lines) {}

    // Each takes the number of a line, and returns how many lines it moves to or from HBM.
    int read(uint64_t line);
    int write(uint64_t line);

    // For a read that bypasses the cache, and lasts until `until`: whether another core is reading the line.
    bool is_contended(uint64_t line, const void* core, Time now, Time until);

    void clear();

  private:
    struct Line {
        Line* newer = nullptr;
        Line* older = nullptr;
        uint64_t write_number = 0;  // It is dirty until that many lines have been written back.
        const void* reader = nullptr;
        Time read_until = 0;
        bool is_held = false;
    };
    static constexpr uint64_t kLinesPerPage = 64;
    using Page = std::array<Line, kLinesPerPage>;

    Line& find(uint64_t line);
    // Makes the line the newest. Returns whether it was held before.
    bool use(Line& line);
    void unlink(Line& line);

    uint64_t capacity_;
    std::unordered_map<uint64_t, Page> pages_;
    uint64_t last_page_number_ = 0;
    Page* last_page_ = nullptr;
    Line* newest_ = nullptr;
    Line* oldest_ = nullptr;
    uint64_t held_ = 0;
    uint64_t written_ = 0;
    uint64_t written_back_ = 0;
};

}  // namespace devval_sim::timing
