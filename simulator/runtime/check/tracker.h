// Checks each read and write against those before it, and records it for those to come.
#pragma once

#include <vector>

#include "check/findings.h"

namespace devval_sim {

// A read or write may be a flag's only if it is no longer than this.
constexpr uint64_t kMaxPollBytes = 4096;
constexpr uint64_t kMaxFlagWriteBytes = 1024;
constexpr uint64_t kSmallWriteBytes = 64;

// Old values that are put in memory for the length of one read.
//
// A poll that succeeds at its first try looks just like a racing read. So a short read is first given the
// value from before the unordered write, as the chip might give it. A poll comes back for more; a race does
// not.
class OldValues {
  public:
    void show(char* address, uint64_t value, uint32_t bytes);
    void restore();
    bool empty() const { return hidden_.empty(); }

  private:
    struct Hidden {
        char* address;
        uint64_t value;
        uint32_t bytes;
    };
    std::vector<Hidden> hidden_;
};

// The accesses with which one access races. Adjacent spans are joined, so that a finding gives the whole
// range.
class Conflicts {
  public:
    struct Conflict {
        Ref<Access> other;
        Bytes bytes;
        bool is_harmless;
        uint64_t hash_before = 0;
    };

    void add(const Ref<Access>& other, const Bytes& bytes, bool is_harmless = false);

    std::vector<Conflict> all;
};

struct Reading {
    Ref<Access> access;
    const Clock& clock;  // What is ordered before the read.
    Clock& learner;      // Gets what the read acquires.
    Actor& actor;
    OldValues* old_values = nullptr;
    // Scalar stores to UB from this epoch on have had no event to a pipe.
    uint32_t unfenced_from = kInFlight;
    // Garbage in part of the range is no fault, as in a vector operation over a rounded-up count.
    bool tolerates_garbage = false;
};

void track_read(const Bytes& bytes, const Reading& reading);

// Make one before memory changes, and finish it afterwards: a race of identical bytes is only a warning.
class Writing {
  public:
    Writing(const Bytes& bytes, const Ref<Access>& access, const Clock& clock);
    void finish(const Clock& clock, bool has_changed_memory = true);

    bool is_unchanged_so_far() const;
    const Bytes& bytes() const { return bytes_; }

  private:
    void check_span(const Bytes& part, const Span& span, const Clock& clock);
    void check_cache_lines(const Clock& clock);
    void check_neighbours(const char* begin, const char* end, const Clock& clock);
    void check_line_mate(const Bytes& mate, const Span& span, const Clock& clock);
    void start_words();
    void record(const std::vector<Bytes>& repeated, const Clock& clock);

    Bytes bytes_;
    Ref<Access> access_;
    Conflicts conflicts_;
    uint8_t before_[kSmallWriteBytes];
};

void track_free(const Ref<Allocation>& allocation, const Ref<Access>& access, const Clock& clock);

// The bytes hold nothing of use, and their past accesses still count.
void track_forget(const Bytes& bytes);

}  // namespace devval_sim
