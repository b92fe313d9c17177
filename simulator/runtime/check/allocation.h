// The checker's view of memory: each allocation with its names, its shadow and its flags.
#pragma once

#include <string>

#include "check/flags/flag_state.h"
#include "check/order/shadow.h"
#include "undefined/state.h"

namespace devval_sim {

enum class Space : uint8_t { kNone, kDevice, kPinned, kHeap, kLocal };

// The symmetric heap rounds sizes up to this.
constexpr size_t kHeapGrain = 16;

struct Allocation : Counted {
    struct Name {
        uint64_t end;
        SharedString text;
        CodePoint made_at;
    };

    Allocation(Space space, int pe, char* base, uint64_t bytes)
        : space(space), pe(pe), base(base), bytes(bytes) {
        undefined.edit({0, bytes}, [](const Interval&, Undefined&) {});
    }

    Space space;
    int pe;
    char* base;
    uint64_t bytes;
    Memory memory = Memory::kUb;  // Which one, if it is local.
    int number = 0;
    int device_id = -1;         // Among the devices of its process; -1 if all of them reach it.
    bool is_host_side = false;  // A part of the heap that the host may dereference.
    SourceLocation* made_at = nullptr;
    Ref<Access> freed;
    SharedMap<uint64_t, Name> names;
    Shadow<Access> shadow;
    FlagState flags;
    IntervalMap<Undefined> undefined;

    void name(uint64_t offset, uint64_t length, const char* text, const CodePoint& call = {});
    // The named range that holds `offset`, or else the nearest; null if there is none.
    const std::pair<const uint64_t, Name>* name_near(uint64_t offset) const;
    // Whether it is a core's own memory, such as UB, which no call has allocated.
    bool is_local() const { return made_at == nullptr; }
    bool is_flag(uint64_t offset) { return flags.role_in({offset, offset + 1}) == Role::kFlag; }
};

// Some bytes of an allocation. They may stick out of it.
struct Bytes {
    Ref<Allocation> allocation;
    int64_t offset = 0;
    uint64_t length = 0;

    char* address() const { return allocation->base + offset; }
    uint64_t end() const { return offset + length; }
    Bytes part(uint64_t begin, uint64_t end) const {
        return {allocation, static_cast<int64_t>(begin), end - begin};
    }
    Bytes part(const Interval& bytes) const { return part(bytes.begin, bytes.end); }
    Interval interval() const { return {static_cast<uint64_t>(std::max<int64_t>(offset, 0)), end()}; }

    // The buffer as the user knows it, and the offset in that.
    std::pair<std::string, int64_t> buffer() const;
    // As in "heap+64 on PE 1".
    std::string describe_address() const;
    // As in "128 bytes at heap+64 on PE 1".
    std::string describe() const;
};

// Runs of bytes of equal length at equal distances, as a strided copy has them.
struct Rows {
    Bytes extent;
    uint64_t row_bytes = 0;
    uint64_t stride = 0;
    uint32_t count = 0;

    bool has_gaps() const { return count > 1 && stride > row_bytes; }

    // Calls `visit(bytes)` for each run, cut to the allocation. Rows that touch are one run.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (uint32_t row = 0; row < (has_gaps() ? count : 1); ++row) {
            const int64_t start = extent.offset + row * stride;
            const int64_t begin = std::max<int64_t>(start, 0);
            const int64_t end =
                std::min<int64_t>(start + (has_gaps() ? row_bytes : extent.length), extent.allocation->bytes);
            if (begin < end) visit(extent.part(begin, end));
        }
    }
};

struct Memories {
    Memories();

    struct OfPe {
        SharedMap<char*, Ref<Allocation>> allocations;
        int made = 0;
    };
    SharedVector<OfPe> pes;
};

// Replaces any freed allocation that was there.
Ref<Allocation> add_allocation(Space space, char* base, uint64_t bytes, SourceLocation* location);
void remove_allocation(char* base);
// The allocation of `pe` that holds `address`, or else the nearest of that space; null if there is none.
Allocation* allocation_near(int pe, Space space, const void* address);
// Without an allocation if none of `pe` holds the address.
Bytes bytes_at(int pe, const void* address, uint64_t length);

}  // namespace devval_sim
