// The reads and writes of one step of a core, a stream or the host, taken past the bounds checks and the
// checker. Declare the ranges, change memory if they allow it, then finish.
#pragma once

#include <vector>

#include "check/checker.h"
#include "device/devices_in_use.h"
#include "device/memory.h"
#include "undefined/data_flow.h"

namespace devval_sim {

class Core;

// The lowest address of a range's pieces, and the bytes from there to the end of the highest.
Range extent_of(const Range& range);

class Operation {
  public:
    // By a stream or the host.
    Operation(Actor& actor, const Origin& origin) : Operation(actor, nullptr, origin) {}
    // By a core's scalar unit, until `on_pipe` or `on_engine` says otherwise.
    Operation(Core& core, const Origin& origin);

    void on_pipe(Pipe pipe, uint32_t epoch, uint32_t issued, const Clock& clock, Clock& learner);
    void on_engine(shmem::Engine engine, const Clock& clock);

    // Its reads and writes are parts of one atomic operation.
    void make_atomic(Element element, bool adds);

    // Each returns false if the memory must not be touched.
    bool read(const Range& range);
    bool write(const Range& range);
    bool write_destination(const Copy& copy);
    bool admits(const Range& range, bool writes);
    void finish();

    // Whether this may be a store that is still to be made, of what is loaded from `source`.
    bool may_copy_from(const void* source) const {
        return writings_.size() == 1 && writings_[0].bytes().address() != source &&
               writings_[0].is_unchanged_so_far();
    }

    // Set these before the ranges.
    bool is_signal = false;
    bool is_scalar_store = false;  // Any store of the scalar unit, SHMEM's included.
    bool is_plain_store = false;   // The kernel's own store, which may be one of a long loop.
    bool is_cached = false;
    bool is_cache_hit = false;
    bool skips_scalar_cache = false;  // Or passes through it, and is flushed at once.
    Ref<Access> last_store_to_line;   // For a cached store; null if the line is clean.
    bool may_touch_guards = false;    // The harness fills and reads its guard zones with runtime copies.
    bool ignores_old_value = false;   // An atomic that only sets.
    bool is_written_later = false;    // Memory changes only after `finish`, so its new bytes are unknown.
    bool is_host_poll = false;
    bool reads_latest_value = false;  // An atomic update cannot be given an old one.
    uint32_t unfenced_from = kInFlight;
    int device_id = kNoDevice;  // Of a kernel or operator. The runtime's copies reach every device.

    Ref<Access> read_access;
    Ref<Access> write_access;
    OldValues old_values;
    DataFlow flow;

  private:
    Operation(Actor& actor, Core* core, const Origin& origin);

    bool is_scalar() const { return core_ && stamp_.lane == 0 && stamp_.epoch != kInFlight; }
    void add_to_trace(const Range& range, bool writes);
    bool locate(const Range& extent, bool writes, Bytes& bytes);
    bool check_bounds(const Bytes& bytes, bool writes);
    Ref<Access> make_access(AccessKind kind, bool reusable);
    Ref<Access> make_write_access(const Rows& rows, bool is_in_budget);
    void note_call(const Access& access, const Bytes& bytes);
    bool take_from_budget(const Rows& rows);
    void report_bounds(Kind kind, Severity severity, const Bytes& bytes, const std::string& fault,
                       const char* hint);

    Actor& actor_;
    Core* core_;
    Origin origin_;
    const Clock* clock_;
    Clock* learner_;
    Stamp stamp_;
    uint32_t issued_;
    shmem::Engine engine_ = shmem::Engine::kDefault;
    bool is_atomic_ = false;
    bool adds_ = false;
    bool has_traced_write_ = false;
    Element element_ = Element::kUint8;
    std::vector<Writing> writings_;
};

}  // namespace devval_sim
