// Timing one launch of a kernel: its blocks take free cores as they find them.
#pragma once

#include <array>
#include <list>
#include <set>

#include "core.h"

namespace devval_sim::timing {

// The cores of one device that run no block, by kind.
using FreeCores = std::array<std::set<uint32_t>, kCoreKindCount>;

class Launch {
  public:
    // `on_change` runs whenever the launch has become ready, or one of its blocks has ended.
    Launch(LaunchContext context, const Step& step, FreeCores& free_cores, std::function<void()> on_change);

    // Starts as many blocks as there are cores for.
    void start_blocks();
    bool has_ended() const { return ended_blocks_ == blocks_; }
    Figures figures() const;

  private:
    struct Block {
        std::list<Core> cores;
        std::vector<std::pair<const Program*, uint32_t>> places;
        size_t running = 0;
    };
    // What one of the chip's cores has done in all the blocks that it ran.
    struct Use {
        Time busy[trace::kLaneCount] = {};
        Time peer_wait = 0;
    };

    bool has_cores_for_block() const;
    void start_block(uint32_t index);
    void end_block(std::list<Block>::iterator block);

    LaunchContext context_;
    const Step& step_;
    FreeCores& free_cores_;
    std::function<void()> on_change_;
    Time start_;
    uint32_t blocks_;
    bool is_ready_ = false;
    uint32_t started_blocks_ = 0;
    uint32_t ended_blocks_ = 0;
    std::list<Block> running_;
    std::map<uint32_t, Use> uses_[kCoreKindCount];
    Figures figures_;
};

}  // namespace devval_sim::timing
