#include "device/memory.h"

#include <sys/mman.h>

#include <deque>

#include "base/block_allocator.h"
#include "base/settings.h"
#include "check/checker.h"
#include "device/device.h"
#include "device/tensors.h"
#include "undefined/sources.h"
#include "world/world.h"

namespace devval_sim {
namespace {

constexpr size_t kPoolBytes = size_t{128} << 30;
constexpr size_t kHugePage = 2 << 20;
// The gap between blocks, so that an overrun is reported instead of landing in the next block.
constexpr size_t kGapBytes = 512;
// A freed block is not reused at once, or a use after free would look like a valid use of a newer block.
constexpr size_t kQuarantinedBlocks = 256;
constexpr size_t kQuarantinedBytes = 256 << 20;
// This much stays mapped for the next run in this process, because page faults dominate a small run's time.
constexpr size_t kKeptBytes = 64 << 20;
// Larger blocks are not prefaulted: they may be workspaces of which little is ever touched.
constexpr size_t kMaxPrefaultedBytes = 64 << 20;

class Pool {
  public:
    Pool(Space space, Region& region) : space_(space), region_(region) {}

    struct Block {
        size_t bytes;
        Origin origin;
        int device_id;
    };

    char* take(size_t bytes, const Origin& origin);
    bool give_back(char* address);
    void reset();

    std::map<char*, Block> blocks;
    size_t used_bytes = 0;

  private:
    static size_t footprint(size_t bytes) { return round_up(bytes, kGapBytes) + kGapBytes; }
    void map();

    Space space_;
    Region& region_;
    BlockAllocator allocator_;
    std::deque<std::pair<char*, size_t>> quarantine_;
    size_t quarantined_bytes_ = 0;
    size_t high_water_ = 0;
};

void Pool::map() {
    size_t bytes = kPoolBytes;
    char* memory = nullptr;
    while (bytes > kKeptBytes && !(memory = reserve(bytes + kHugePage))) bytes /= 2;
    if (!memory)
        die("cannot reserve address space for %s memory", space_ == Space::kDevice ? "device" : "pinned");
    region_ = {reinterpret_cast<char*>(round_up(reinterpret_cast<uintptr_t>(memory), kHugePage)), bytes};
    // Leave out the first 2 MiB, so that a small run does not pay for zeroing a huge page.
    madvise(region_.base + kHugePage, bytes - kHugePage, MADV_HUGEPAGE);
    reset();
}

char* Pool::take(size_t bytes, const Origin& origin) {
    if (!region_.base) map();
    if (bytes > region_.bytes) return nullptr;
    const std::optional<size_t> offset = allocator_.take(footprint(bytes), kGapBytes);
    if (!offset) return nullptr;
    high_water_ = std::max(high_water_, *offset + footprint(bytes));
    used_bytes += bytes;
    char* address = region_.base + *offset + kGapBytes;
    blocks[address] = {bytes, origin, space_ == Space::kDevice ? device->in_use.current_id() : kNoDevice};
    return address;
}

bool Pool::give_back(char* address) {
    const auto block = blocks.find(address);
    if (block == blocks.end()) return false;
    remove_tensors(address, block->second.bytes);
    used_bytes -= block->second.bytes;
    quarantined_bytes_ += block->second.bytes;
    quarantine_.emplace_back(address, block->second.bytes);
    blocks.erase(block);
    while (quarantine_.size() > kQuarantinedBlocks ||
           (quarantine_.size() > 1 && quarantined_bytes_ > kQuarantinedBytes)) {
        const auto [oldest, bytes] = quarantine_.front();
        quarantine_.pop_front();
        quarantined_bytes_ -= bytes;
        allocator_.give_back(oldest - kGapBytes - region_.base, footprint(bytes));
        if (settings.checked) remove_allocation(oldest);
    }
    return true;
}

void Pool::reset() {
    if (high_water_ > kKeptBytes)
        madvise(region_.base + kKeptBytes, round_up(high_water_, kHugePage) - kKeptBytes, MADV_DONTNEED);
    allocator_ = BlockAllocator(region_.bytes ? region_.bytes - kGapBytes : 0);
    remove_tensors(region_.base, region_.bytes);
    blocks.clear();
    quarantine_.clear();
    used_bytes = quarantined_bytes_ = high_water_ = 0;
}

Pool& pool_of(Space space) {
    static Pool& device_pool = *new Pool(Space::kDevice, addresses.device);
    static Pool& pinned_pool = *new Pool(Space::kPinned, addresses.pinned);
    return space == Space::kDevice ? device_pool : pinned_pool;
}

}  // namespace

int AddressMap::owner_of(const void* address) const {
    return heaps.holds(address) ? (static_cast<const char*>(address) - heaps.base) / heap_stride : my_pe;
}

Bytes bytes_near(const void* address, uint64_t length) {
    const Space space = addresses.space_of(address);
    if (!settings.checked || space == Space::kNone) return {};
    Allocation* allocation = allocation_near(addresses.owner_of(address), space, address);
    if (!allocation) return {};
    return {Ref<Allocation>(allocation), static_cast<const char*>(address) - allocation->base, length};
}

std::string describe_address(const void* address) {
    if (const Bytes bytes = bytes_near(address, 1); bytes.allocation) return bytes.describe_address();
    if (!addresses.heaps.holds(address)) return text("address %p", address);
    const int owner = addresses.owner_of(address);
    return text("heap+%td on PE %d", static_cast<const char*>(address) - addresses.heap_of(owner),
                reported_pe(owner));
}

void* allocate(Space space, size_t bytes, const Origin& origin) {
    if (space == Space::kDevice && bytes > chip().memory_bytes - allocated_device_bytes()) return nullptr;
    char* address = pool_of(space).take(bytes, origin);
    if (address && settings.checked) {
        add_allocation(space, address, bytes, source_location_of(origin))->device_id =
            pool_of(space).blocks.at(address).device_id;
    }
    return address;
}

void prepare_pages(Space space, char* address, size_t bytes) {
    if (space == Space::kDevice) fill_new_block(address, bytes);
    // Touch the pages now. In a checked run the hosts run in parallel, but the devices only one at a time.
    if (!settings.checked || bytes > kMaxPrefaultedBytes) return;
    volatile char* pages = address;
    for (size_t page = 0; page < bytes; page += kHugePage) pages[page] = pages[page];
}

bool deallocate(Space space, void* address, const Ref<Access>& access, const Clock& clock) {
    if (!pool_of(space).blocks.count(static_cast<char*>(address))) return false;
    if (settings.checked) track_free(bytes_near(address, 0).allocation, access, clock);
    return pool_of(space).give_back(static_cast<char*>(address));
}

size_t allocated_device_bytes() { return pool_of(Space::kDevice).used_bytes; }

void deallocate_all() {
    pool_of(Space::kDevice).reset();
    pool_of(Space::kPinned).reset();
}

std::vector<BlockState> save_blocks() {
    std::vector<BlockState> saved;
    if (!settings.checked) return saved;
    for (const Space space : {Space::kDevice, Space::kPinned}) {
        for (const auto& [address, block] : pool_of(space).blocks) {
            BlockState state{space, address, block.bytes, block.origin, {}};
            uint64_t begin = 0;
            const auto end_range_at = [&](const Interval& undefined, const Undefined&) {
                if (begin < undefined.begin) state.written.emplace_back(begin, undefined.begin);
                begin = undefined.end;
            };
            if (space == Space::kDevice)
                bytes_near(address, 0).allocation->undefined.look({0, block.bytes}, end_range_at);
            end_range_at({block.bytes, block.bytes}, {});
            saved.push_back(std::move(state));
        }
    }
    return saved;
}

void restore_blocks(const std::vector<BlockState>& blocks, const Ref<Access>& access, Actor& host) {
    for (const BlockState& block : blocks) {
        const Bytes whole{
            add_allocation(block.space, block.address, block.bytes, source_location_of(block.origin))};
        whole.allocation->device_id = pool_of(block.space).blocks.at(block.address).device_id;
        for (const auto& [begin, end] : block.written) {
            Writing(whole.part(begin, end), access, host, host.clock, false).finish(host.clock);
            whole.allocation->undefined.erase({begin, end});
        }
    }
}

}  // namespace devval_sim
