// `--estimate`: recording what one core does in one block. A core has one of these only while it is traced.
// Recording changes nothing of how the kernel runs.
#pragma once

#include <deque>
#include <vector>

#include "base/elements.h"
#include "check/source_location.h"
#include "device/trace_format.h"

namespace devval_sim {

class Core;
struct EngineTransfer;

class CoreTrace {
  public:
    explicit CoreTrace(Core& core);

    // Call when the block has run to its end.
    void save();

    // ---- As the kernel issues them

    void copy(Pipe pipe, const Copy& copy, const Origin& origin);
    void work(Pipe pipe, const Work& work, const Origin& origin);
    void transfer(const EngineTransfer& transfer);
    void prefetch(const Range& range, const Origin& origin);
    void set_flag(Pipe from, Pipe to, uint32_t id);
    void wait_flag(Pipe from, Pipe to, uint32_t id);
    void barrier(Pipe pipe);
    void quiet();
    void flush(const void* address);
    void read_clock();
    void mark_span(uint32_t id, bool starts);

    // `flags` are a Record's.
    void raise(int lane, uint64_t key, uint8_t flags = 0);
    void await(int lane, uint64_t key, uint64_t count, uint8_t flags = 0);

    // The barrier between the `members` PEs of a team.
    void meet_team(const void* barrier, int members);
    // A SHMEM call has looked at a word, and found it as expected or not.
    void test_word(const void* address, const Expectation& expectation, bool is_met, const Origin& origin);

    // ---- As they run

    // The oldest work that was issued to the lane begins.
    void begin(int lane);
    // For a write, call before memory changes, and `end_writes` after. Only the scalar lane uses the last
    // two.
    void access(int lane, const Range& range, bool writes, bool skips_cache, const Origin& origin);
    void end_writes();

  private:
    // The records of one instruction.
    struct Parts {
        uint32_t first;
        uint32_t last;
    };
    struct OpenWrite {
        const void* address;
        uint64_t number;
        uint32_t record;
    };

    trace::Record& add(trace::Record::Type type, int lane);
    void count(trace::Record::Type type);
    void add_counter(trace::Record::Type type, int lane, const trace::Counter& counter, uint8_t flags = 0);
    void add_accesses(int lane, bool writes, const Range* ranges, uint32_t count, uint8_t flags);
    void add_move(int lane, const Range* writes, uint32_t count);
    void end_instruction(int lane, uint32_t first, const Origin& origin);
    void add_sources(int lane, const void* address, uint64_t bytes, const Expectation* expectation);
    void begin_write(int lane, const void* address, uint64_t bytes);
    void mark_written(const Range& range);

    Core& core_;
    std::vector<trace::Record> records_;
    std::deque<Parts> issued_[trace::kLaneCount];
    Parts running_[trace::kLaneCount] = {};
    std::vector<OpenWrite> open_writes_;
    std::vector<char> written_blocks_;  // Of UB.
    uint32_t new_short_writes_ = 0;
};

}  // namespace devval_sim
