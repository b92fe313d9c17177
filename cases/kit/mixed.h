// The blocks of a mixed kernel: a cube core and two vector cores, which pass data through two GM buffers.
//
//     producer  wait for free_flag, fill the buffer, set filled_flag
//     consumer  wait for filled_flag, read the buffer, set free_flag
//
// The consumer starts by setting free_flag for the first two turns, and sets none for a turn that will not
// come. So every set is awaited, and no flag's counter goes above one.
#pragma once

#include "kernel_operator.h"
#include "staging.h"

namespace kit {

// Each vector core has a lane of the staging buffer.
constexpr int32_t kVectorsPerBlock = 2;
constexpr int32_t kMixedBlocks = kLanes / kVectorsPerBlock;

constexpr int32_t kBlockBuffers = 2;

// The mode in which a cube core signals the vector cores of its block, and they together signal it. A set
// waits for the earlier work of the pipe that it names, and of no other.
constexpr uint8_t kWithinBlock = 2;

__aicore__ inline uint16_t filled_flag(int64_t turn) { return turn % kBlockBuffers; }

__aicore__ inline uint16_t free_flag(int64_t turn) { return kBlockBuffers + turn % kBlockBuffers; }

// The running core's block. GetBlockIdx counts the cores of its own kind.
__aicore__ inline int64_t block_index() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }

// Items of work are dealt to the blocks in rotation. This is the item of the running block's `turn`.
__aicore__ inline int64_t item_of(int64_t turn) { return turn * kMixedBlocks + block_index(); }

__aicore__ inline int64_t turn_count(int64_t items) { return divide_up(items - block_index(), kMixedBlocks); }

}  // namespace kit
