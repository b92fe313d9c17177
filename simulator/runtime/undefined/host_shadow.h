// Undefined bytes that copies have brought to the host's memory. Bringing them is no fault; using them is.
//
// Libraries write to host memory unseen, and it is freed and reused unseen. So each range keeps the values
// that arrived, and counts as undefined only while it still holds them.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "check/findings.h"

namespace devval_sim {

class HostShadow {
  public:
    ~HostShadow() { clear(); }

    // Call once `destination` holds the copied bytes, of which `undefined` are so.
    void receive(const Range& destination, const std::vector<UndefinedSpan>& undefined);
    std::vector<UndefinedSpan> spans_in(const Range& range);
    void forget(const Range& range) { ranges_.erase(interval_of(range.address, range.bytes)); }
    void clear();

    // The host program loads or compares these bytes.
    void check_use(const Range& range, const Actor& host, const Origin& origin);

    // An output, or a part of one, that the harness has copied back.
    struct Output {
        const char* name;
        Range bytes;
        uint32_t element_bytes;
        const bool* is_unchecked;  // For each element; null if all are compared.
        uint64_t first_element;    // Where this part begins in the output.
    };
    void check_output(const Output& output, const Actor& host);

    // A quick test for the load and store hooks, which needs no lock. It errs towards true.
    static bool may_hold(const void* address, uint64_t bytes) {
        if (!has_marked_pages_.load(std::memory_order_relaxed)) return false;
        return bytes > kPageBytes || is_marked(address) ||
               is_marked(static_cast<const char*>(address) + bytes - 1);
    }

  private:
    struct Arrival {
        const char* address;
        std::string values;
    };

    struct Entry {
        Undefined state;
        std::shared_ptr<const Arrival>
            arrival;  // Null under a harness, which checks only what has just arrived.

        bool operator==(const Entry& other) const { return state == other.state && arrival == other.arrival; }
    };

    static constexpr uint64_t kPageBytes = 4096;
    static constexpr uint64_t kPageSlots = 1 << 16;

    static Interval interval_of(const void* address, uint64_t bytes) {
        return {reinterpret_cast<uintptr_t>(address), reinterpret_cast<uintptr_t>(address) + bytes};
    }
    static std::atomic<bool>& mark_of(uintptr_t address) {
        return marked_pages_[address / kPageBytes % kPageSlots];
    }
    static bool is_marked(const void* address) {
        return mark_of(reinterpret_cast<uintptr_t>(address)).load(std::memory_order_relaxed);
    }

    static inline std::atomic<bool> has_marked_pages_{false};
    static inline std::atomic<bool> marked_pages_[kPageSlots];

    IntervalMap<Entry> ranges_;
};

}  // namespace devval_sim
