#include "check/allocation.h"

#include "world/world.h"

namespace devval_sim {
namespace {

Memories::OfPe& memory_of(int pe) { return part_of_world(world->memories).pes[pe]; }

// In a map of ranges by their start: the entry that holds `point`, or else the nearest that `fits`.
template <typename Ranges, typename Point, typename EndOf, typename Fits>
auto nearest_range(Ranges& ranges, Point point, EndOf end_of, Fits fits) -> decltype(&*ranges.begin()) {
    const auto next = ranges.upper_bound(point);
    auto* after = next != ranges.end() && fits(*next) ? &*next : nullptr;
    auto* before = next != ranges.begin() && fits(*std::prev(next)) ? &*std::prev(next) : nullptr;
    if (!before || !after) return before ? before : after;
    return point < end_of(*before) || point - end_of(*before) <= after->first - point ? before : after;
}

}  // namespace

void Allocation::name(uint64_t offset, uint64_t length, const char* text, const CodePoint& call) {
    for (auto entry = names.begin(); entry != names.end();) {
        const bool overlaps = entry->first < offset + length && offset < entry->second.end;
        entry = overlaps ? names.erase(entry) : std::next(entry);
    }
    names[offset] = {offset + length, text, call};
}

const std::pair<const uint64_t, Allocation::Name>* Allocation::name_near(uint64_t offset) const {
    return nearest_range(
        names, offset, [](const auto& entry) { return entry.second.end; }, [](const auto&) { return true; });
}

std::pair<std::string, int64_t> Bytes::buffer() const {
    const auto* name = allocation->name_near(std::max<int64_t>(offset, 0));
    if (allocation->space == Space::kLocal) {
        const bool inside = name && static_cast<int64_t>(name->first) <= offset && end() <= name->second.end;
        if (!inside) return {name_of(allocation->memory), offset};
    }
    if (name) return {name->second.text.c_str(), offset - static_cast<int64_t>(name->first)};
    const std::string where = allocation->made_at->file_and_line();
    const char* call = allocation->made_at->what.c_str();
    return {where.empty() ? text("%s#%d", call, allocation->number) : text("%s@%s", call, where.c_str()),
            offset};
}

std::string Bytes::describe_address() const {
    const auto [name, start] = buffer();
    const std::string location = text("%s%+ld", name.c_str(), start);
    return allocation->space == Space::kHeap ? location + text(" on PE %d", reported_pe(allocation->pe))
                                             : location;
}

std::string Bytes::describe() const {
    return text("%lu byte%s at %s", length, length == 1 ? "" : "s", describe_address().c_str());
}

Memories::Memories() : pes(world->n_pes) {}

Ref<Allocation> add_allocation(Space space, char* base, uint64_t bytes, SourceLocation* location) {
    Memories::OfPe& memory = memory_of(my_pe);
    auto entry = memory.allocations.lower_bound(base);
    if (entry != memory.allocations.begin()) --entry;
    while (entry != memory.allocations.end() && entry->first < base + bytes) {
        entry =
            entry->first + entry->second->bytes > base ? memory.allocations.erase(entry) : std::next(entry);
    }
    Ref<Allocation> allocation = Ref<Allocation>::make(space, my_pe, base, bytes);
    allocation->number = ++memory.made;
    allocation->made_at = location;
    return memory.allocations[base] = allocation;
}

void remove_allocation(char* base) { memory_of(my_pe).allocations.erase(base); }

Allocation* allocation_near(int pe, Space space, const void* address) {
    const auto* entry = nearest_range(
        memory_of(pe).allocations, const_cast<char*>(static_cast<const char*>(address)),
        [](const auto& entry) { return entry.first + entry.second->bytes; },
        [&](const auto& entry) { return entry.second->space == space; });
    return entry ? entry->second.get() : nullptr;
}

Bytes bytes_at(int pe, const void* address, uint64_t length) {
    const auto& allocations = memory_of(pe).allocations;
    const char* start = static_cast<const char*>(address);
    const auto next = allocations.upper_bound(start);
    if (next == allocations.begin()) return {};
    const auto& [base, allocation] = *std::prev(next);
    return start < base + allocation->bytes ? Bytes{allocation, start - base, length} : Bytes{};
}

}  // namespace devval_sim
