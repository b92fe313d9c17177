// The runtime's side of definedness_abi.h. For an instruction that reads undefined bytes, it spreads their
// ranges into arrays with an entry for each byte, lets the instruction compute on those, and gathers the
// results. An instruction of the cube core, whose operands lie in several memories, works on the ranges.
#pragma once

#include <vector>

#include "devval_sim/definedness_abi.h"
#include "undefined/data_flow.h"

namespace devval_sim {

// The meanings of one block's OriginIds.
class OriginTable {
  public:
    // Once all ids are taken, the last stands for every further origin too.
    OriginId id_of(Undefined state);
    const Undefined& operator[](OriginId id) const { return states_[id - 1]; }
    void reset() { states_.clear(); }

  private:
    std::vector<Undefined> states_;
};

// Lives while one Work or DeviceTask runs. `core` is null for the latter.
class WorkShadow {
  public:
    WorkShadow(DataFlow& flow, Core* core, const std::vector<Range>& reads, const std::vector<Range>& writes);
    ~WorkShadow();
    WorkShadow(const WorkShadow&) = delete;
    WorkShadow& operator=(const WorkShadow&) = delete;

    ShadowBytes spread(const char* memory, const ShadowRequest& request);
    // The work will name its undefined results range by range. False if it reads nothing undefined.
    bool follow_ranges();
    void leave_undefined(const Range& range, UndefinedSource::Cause cause);

    DataFlow& flow;

  private:
    void read(const Range& range);
    void clear(const Range& range);
    void gather(const char* row, uint64_t bytes);

    Core* core_;
    const std::vector<Range>& reads_;
    const std::vector<Range>& writes_;
    bool was_asked_ = false;
    bool writes_bit_mask_ = false;
    const char* memory_ = nullptr;
    ShadowBytes shadow_;
    Undefined made_here_;
};

}  // namespace devval_sim
