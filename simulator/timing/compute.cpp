// UB is made of banks, and consecutive blocks of 32 bytes lie in consecutive groups of banks. In one cycle a
// group gives one block and takes one, and a single bank does only one of the two. A repeat is written while
// the next one is read.
#include "compute.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace devval_sim::timing {
namespace {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kFractalBytes = 512;
// The pattern of conflicts repeats, so these stand for all repeats of an instruction.
constexpr uint32_t kSampledRepeats = 32;
constexpr size_t kMaxKnownCosts = 1 << 14;

std::vector<uint32_t> blocks_of(const Cost& cost, uint32_t repeat, bool written) {
    std::vector<uint32_t> blocks;
    for (const Cost::Operand& operand : cost.operands) {
        for (uint32_t block = 0; operand.is_written == written && block < operand.blocks; ++block)
            blocks.push_back(operand.start + repeat * operand.repeat_stride + block * operand.block_stride);
    }
    std::sort(blocks.begin(), blocks.end());
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    return blocks;
}

uint32_t most_in_one_group(const std::vector<uint32_t>& blocks, uint32_t groups) {
    std::vector<uint32_t> counts(groups);
    for (const uint32_t block : blocks) ++counts[block % groups];
    return *std::max_element(counts.begin(), counts.end());
}

uint32_t last_block_of(const Cost& cost, const Cost::Operand& operand) {
    return operand.start + (cost.repeats - 1) * operand.repeat_stride +
           (operand.blocks - 1) * operand.block_stride;
}

bool has_operands(const Cost& cost) { return cost.operands[0].blocks > 0; }

}  // namespace

Time Compute::duration_of(const Cost& cost) {
    Key key;
    memcpy(key.data(), &cost, sizeof(cost));
    if (known_.size() == kMaxKnownCosts) known_.clear();
    const auto [entry, is_new] = known_.try_emplace(key);
    if (is_new) entry->second = cycles_of(cost) * parameters_.cycle;
    return entry->second;
}

double Compute::cycles_of(const Cost& cost) const {
    const double least =
        parameters_.repeat_cycles[cost.rate] + parameters_.element_cycles[cost.rate] * cost.lanes;
    if (!has_operands(cost) || cost.repeats == 0) return least * cost.repeats;
    const uint32_t sampled = std::min(cost.repeats, kSampledRepeats);
    double cycles = 0;
    for (uint32_t repeat = 0; repeat < sampled; ++repeat) cycles += cycles_of_repeat(cost, repeat, least);
    return cycles * cost.repeats / sampled;
}

double Compute::cycles_of_repeat(const Cost& cost, uint32_t repeat, double least) const {
    const uint32_t groups = parameters_.ub_bank_groups;
    const std::vector<uint32_t> reads = blocks_of(cost, repeat, false);
    const uint32_t accesses =
        std::max(most_in_one_group(reads, groups), most_in_one_group(blocks_of(cost, repeat, true), groups));
    const auto bank_of = [&](uint32_t block) {
        return std::pair(block % groups, block * kBlockBytes / parameters_.ub_bank_span_bytes);
    };
    const std::vector<uint32_t> writes =
        repeat > 0 ? blocks_of(cost, repeat - 1, true) : std::vector<uint32_t>();
    const bool shares_bank = std::find_first_of(reads.begin(), reads.end(), writes.begin(), writes.end(),
                                                [&](uint32_t read, uint32_t write) {
                                                    return bank_of(read) == bank_of(write);
                                                }) != reads.end();
    // Where a repeat takes several cycles anyway, the write finds one in which its bank is free.
    const double with_conflict = 1 + shares_bank * parameters_.read_write_conflict_cycles;
    return std::max({least, static_cast<double>(accesses), with_conflict});
}

bool depends_on(const Cost& later, const Cost& earlier) {
    if (later.rate >= Cost::kMatrix) return false;
    if (!has_operands(later) || !has_operands(earlier)) return true;
    for (const Cost::Operand& one : later.operands) {
        for (const Cost::Operand& other : earlier.operands) {
            if (one.blocks == 0 || other.blocks == 0 || !(one.is_written || other.is_written)) continue;
            if (one.start <= last_block_of(earlier, other) && other.start <= last_block_of(later, one))
                return true;
        }
    }
    return false;
}

uint64_t bytes_of(const Cost& cost) {
    uint64_t bytes = cost.rate >= Cost::kMatrix ? 2 * kFractalBytes : has_operands(cost) ? 0 : kRepeatBytes;
    for (const Cost::Operand& operand : cost.operands) bytes += operand.blocks * kBlockBytes;
    return bytes * cost.repeats;
}

}  // namespace devval_sim::timing
