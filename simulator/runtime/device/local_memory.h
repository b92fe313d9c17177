// The memories inside one core. They lie in one range of the host's addresses, indexed by local address.
#pragma once

#include "check/allocation.h"

namespace devval_sim {

class LocalMemory {
  public:
    LocalMemory();
    ~LocalMemory();
    LocalMemory(const LocalMemory&) = delete;
    LocalMemory& operator=(const LocalMemory&) = delete;

    // Gives a block that starts the memories of its kind of core, with nothing known of their contents.
    void start(CoreKind kind);
    void reset();

    // Where local address 0 is, which is the start of UB.
    char* base() const { return base_; }
    // Whether the address is meant for one of the memories, although it may lie outside all of them.
    bool is_near(const void* address) const {
        return Region{base_ - kMargin, kMargin + kReach}.holds(address);
    }
    // The rest are for an address that is near.
    Memory memory_near(const void* address) const {
        return memory_at(static_cast<const char*>(address) - base_ + kMargin);
    }
    int64_t offset_of(const void* address) const {
        return static_cast<const char*>(address) - start(memory_near(address));
    }
    // 0 for a memory that this kind of core lacks.
    uint32_t size_of(Memory memory) const { return sizes_[static_cast<int>(memory)]; }
    bool holds(const void* address, uint64_t bytes) const {
        const Memory memory = memory_near(address);
        return Region{start(memory), size_of(memory)}.holds(address, bytes);
    }
    // Without an allocation in an unchecked run, and for a memory that this kind of core lacks.
    Bytes bytes_of(const Range& range) const {
        return {allocations_[static_cast<int>(memory_near(range.address))], offset_of(range.address),
                range.bytes};
    }

  private:
    static constexpr size_t kMargin = 1 << 20;
    static constexpr size_t kReach = size_t{1} << 31;

    char* start(Memory memory) const { return base_ + start_of(memory); }

    char* base_;
    uint32_t mapped_ = 0;  // A bit for each Memory.
    uint32_t sizes_[kMemoryCount] = {};
    Ref<Allocation> allocations_[kMemoryCount];
};

}  // namespace devval_sim
