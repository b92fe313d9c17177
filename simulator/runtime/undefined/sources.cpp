#include "undefined/sources.h"

#include <cstring>

#include "world/world.h"

namespace devval_sim {

const UndefinedSource* undefined_source(UndefinedSource::Cause cause, const CodePoint& made_at,
                                        const std::string& buffer, Memory memory) {
    const auto [entry, is_new] = part_of_world(world->undefined_sources)
                                     .all.try_emplace({cause, made_at.location, made_at.pe, shared(buffer)});
    if (is_new) entry->second = {cause, made_at, shared(buffer), memory};
    return &entry->second;
}

const UndefinedSource* source_of_new(const Bytes& bytes) {
    const Allocation& allocation = *bytes.allocation;
    const std::string buffer = bytes.part(bytes.offset, bytes.offset + 1).buffer().first;
    const auto pe = static_cast<int16_t>(allocation.pe);
    const auto* name = allocation.name_near(bytes.offset);
    const bool is_named = name && Interval{name->first, name->second.end}.contains(bytes.offset);
    if (!allocation.is_local()) {
        const bool is_tensor = is_named && name->second.made_at.location;
        return undefined_source(UndefinedSource::Cause::kAllocation,
                                is_tensor ? name->second.made_at : CodePoint{allocation.made_at, pe}, buffer);
    }
    return undefined_source(UndefinedSource::Cause::kLocalMemory,
                            is_named ? name->second.made_at : CodePoint(), buffer, allocation.memory);
}

void fill_with_garbage(char* address, uint64_t bytes) {
    // Each aligned pair of bytes is 0xffd5. The integers are negative, so a signed loop bound does no harm.
    constexpr uint8_t kPair[] = {0xd5, 0xff};
    constexpr uint64_t kMaxChunk = 16 << 10;
    uint64_t done = 0;
    for (; done < std::min<uint64_t>(bytes, 64); ++done)
        address[done] = static_cast<char>(kPair[reinterpret_cast<uintptr_t>(address + done) % 2]);
    while (done < bytes) {
        const uint64_t chunk = std::min({done, bytes - done, kMaxChunk});
        memcpy(address + done, address, chunk);
        done += chunk;
    }
}

}  // namespace devval_sim
