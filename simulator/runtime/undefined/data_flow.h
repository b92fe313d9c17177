// Uninitialised bytes, followed as MemorySanitizer and Memcheck follow them. This comment is the whole model.
//
// Bytes are UNDEFINED in new GM, in a block's local memory, in a tensor that AllocTensor hands out again, in
// arbitrary padding, in a call's scratch buffer, and where the harness has put poison. Each allocation keeps
// its undefined ranges, so work on defined data costs a look-up for each operand.
//
// Moving them or computing with them is no fault, and makes the results undefined. That is followed for each
// byte through copies and atomics (this file), for each element or bit through instructions (work_shadow.h),
// and into the host's memory (host_shadow.h).
//
// A finding needs a USE (uses.h):
//   - a wait compares them, or an instruction takes an address or a count from them;
//   - the scalar unit loads them and does not just store them again (scalar_loads.h);
//   - the host program loads them, or the harness compares them with a golden (host_shadow.h);
//   - they are all that a launch stores in a buffer, and so are not padding (launch_stores.h).
#pragma once

#include <optional>
#include <vector>

#include "check/allocation.h"

namespace devval_sim {

class Core;

// `core` is null for a stream or the host.
CodePoint code_point(const Origin& origin, const Core* core);

// The undefined bytes that one operation reads, and those that it makes of them. Whatever else it writes
// becomes defined.
class DataFlow {
  public:
    // `core` is null for a stream or the host.
    DataFlow(Core* core, const Origin& origin) : core_(core), origin_(origin) {}

    // ---- Before memory changes

    void read(const Bytes& row);
    // The read returns what these bytes held before their first write.
    void read_unwritten(const Bytes& bytes);
    // The results are the inputs, moved and padded as `copy` says. Call it after the reads.
    void copy(const Copy& copy);
    // Call this before the next three.
    void sort_inputs();
    // The state of the operand's first undefined byte; null if it has none.
    const Undefined* first_undefined(const Range& operand) const;
    // Makes `result` undefined if any byte of `operand` is.
    void derive(const Range& result, const Range& operand);
    void move(const char* source, uint64_t bytes, const char* destination);
    void add_result(const char* begin, const char* end, const Undefined& state);
    // Bytes that this operation itself makes undefined.
    Undefined made_here(UndefinedSource::Cause cause) const;

    // ---- Afterwards

    // Call it for each run of written bytes. An atomic update `combines` the new value with the old.
    void finish_write(const Bytes& row, bool combines);
    void finish();

    const std::vector<UndefinedSpan>& inputs() const { return inputs_; }
    // The first undefined bytes that it copies to the host's memory; null if there are none.
    const Undefined* undefined_for_host() const {
        return host_destination_ && !results_.empty() ? &results_[0].state : nullptr;
    }

    // The operation's place in its core's program order.
    uint32_t issued = 0;
    bool writes_poison = false;

  private:
    CodePoint here() const { return code_point(origin_, core_); }
    void add_input(const Bytes& bytes, Undefined state);
    void read_defined(const Bytes& bytes);
    void pad(const Padding& padding, const char* begin, uint32_t bytes, const char* first_element);
    bool is_host_memory(const void* address) const;

    Core* core_;
    Origin origin_;
    std::vector<UndefinedSpan> inputs_;
    std::vector<UndefinedSpan> results_;
    bool are_results_sorted_ = true;
    std::optional<Range> host_destination_;
};

}  // namespace devval_sim
