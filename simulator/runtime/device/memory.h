// The address ranges of this PE: its device memory, its pinned memory, and every PE's symmetric heap.
#pragma once

#include <string>

#include "check/allocation.h"

namespace devval_sim {

struct Region {
    char* base = nullptr;
    size_t bytes = 0;

    bool holds(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base) < bytes;
    }
    bool holds(const void* address, uint64_t length) const {
        return holds(address) &&
               length <= static_cast<size_t>(base + bytes - static_cast<const char*>(address));
    }
};

struct AddressMap {
    Region device;
    Region pinned;
    Region heaps;
    // Each PE has this much of `heaps`, which holds its heap of each SHMEM instance.
    size_t heap_stride = 0;
    // For each instance that this PE is in: the size of its heap, by its offset in each member's part.
    std::map<size_t, size_t> heap_sizes;

    Space space_of(const void* address) const {
        if (device.holds(address)) return Space::kDevice;
        if (heaps.holds(address)) return Space::kHeap;
        return pinned.holds(address) ? Space::kPinned : Space::kNone;
    }
    bool is_mapped(const void* address, uint64_t length) const {
        return device.holds(address, length) || heaps.holds(address, length) || pinned.holds(address, length);
    }
    char* heap_of(int pe) const { return heaps.base + pe * heap_stride; }
    int owner_of(const void* address) const;
};

inline AddressMap addresses;

// The range relative to the nearest allocation, which need not contain it. The result has no allocation if
// the run is unchecked, or none is near.
Bytes bytes_near(const void* address, uint64_t length);

// As in "flags+64 on PE 1", with or without the checker.
std::string describe_address(const void* address);

// aclrtMalloc and aclrtMallocHost. Null if there is no room.
void* allocate(Space space, size_t bytes, const Origin& origin);
// Must follow `allocate`. It is slow and needs no lock, so the caller should first let other PEs go on.
void prepare_pages(Space space, char* address, size_t bytes);
// False if that space has no such block.
bool deallocate(Space space, void* address, const Ref<Access>& access, const Clock& clock);
size_t allocated_device_bytes();
void deallocate_all();

// What the checker knows of a block that must outlast a change of world.
struct BlockState {
    Space space;
    char* address;
    size_t bytes;
    Origin origin;
    std::vector<std::pair<uint64_t, uint64_t>> written;  // The start and end of each range that has a value.
};

// Call the first before leaving a world, and the second in the next one. There, `access` counts as the last
// write of all that was written.
std::vector<BlockState> save_blocks();
void restore_blocks(const std::vector<BlockState>& blocks, const Ref<Access>& access, Actor& host);

}  // namespace devval_sim
