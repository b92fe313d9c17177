#include "device/local_memory.h"

#include <sys/mman.h>

#include "base/settings.h"
#include "world/world.h"

namespace devval_sim {
namespace {

constexpr size_t kBaseAlignment = size_t{1} << 32;
constexpr size_t kMappedBytes = 4 << 20;

}  // namespace

// The address space around the memories stays reserved, so that an overrun cannot land in other memory.
LocalMemory::LocalMemory() {
    const size_t bytes = kMargin + kBaseAlignment + kReach;
    char* reserved = static_cast<char*>(
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (reserved == MAP_FAILED) die("no address space is left for a core's memories; lift `ulimit -v`");
    base_ =
        reinterpret_cast<char*>(round_up(reinterpret_cast<uintptr_t>(reserved) + kMargin, kBaseAlignment));
    munmap(reserved, base_ - kMargin - reserved);
    munmap(base_ + kReach, reserved + bytes - base_ - kReach);
}

LocalMemory::~LocalMemory() { munmap(base_ - kMargin, kMargin + kReach); }

void LocalMemory::start(CoreKind kind) {
    for (int index = 0; index < kMemoryCount; ++index) {
        const auto memory = static_cast<Memory>(index);
        sizes_[index] = has(kind, memory) ? chip().bytes_of(memory) : 0;
        if (sizes_[index] == 0) continue;
        if (sizes_[index] > kMappedBytes)
            die("the profile's %s is larger than %zu bytes", name_of(memory), kMappedBytes);
        if (!(mapped_ & bit_set(memory))) mprotect(start(memory), kMappedBytes, PROT_READ | PROT_WRITE);
        mapped_ |= bit_set(memory);
        if (!settings.checked) continue;
        allocations_[index] = Ref<Allocation>::make(Space::kLocal, my_pe, start(memory), sizes_[index]);
        allocations_[index]->memory = memory;
    }
}

void LocalMemory::reset() {
    for (Ref<Allocation>& allocation : allocations_) allocation = nullptr;
}

}  // namespace devval_sim
