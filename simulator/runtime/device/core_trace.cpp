#include "device/core_trace.h"

#include <cstring>

#include "device/device.h"
#include "device/trace_file.h"
#include "device/write_log.h"

namespace devval_sim {
namespace {

using trace::Record;

// A core counts its records towards the trace's limit this many at a time.
constexpr size_t kRecordsPerCount = 4096;

// Only these accesses go through the write log, since any of them may be to a flag: short rows, a run of
// bytes that is no longer than an array of flags, and any run in a symmetric heap.
constexpr uint32_t kMaxLoggedRows = 64;
constexpr uint64_t kMaxFlagArrayBytes = 32 << 10;
// A block that makes short writes to more new addresses than this is writing data, and the rest are left out.
constexpr uint32_t kMaxNewShortWrites = 1024;

bool is_logged(const Range& range, bool writes) {
    if (range.bytes <= trace::kShortBytes) return range.count <= kMaxLoggedRows;
    if (range.count > 1) return false;
    return addresses.heaps.holds(range.address) || (!writes && range.bytes <= kMaxFlagArrayBytes);
}

bool is_in_global_memory(const Range& range) {
    const Range extent = extent_of(range);
    return extent.bytes > 0 && addresses.is_mapped(extent.address, extent.bytes);
}

}  // namespace

CoreTrace::CoreTrace(Core& core) : core_(core), written_blocks_(core.info.ub_bytes / kBlockBytes) {}

void CoreTrace::save() {
    trace::count_bytes(records_.size() % kRecordsPerCount * sizeof(Record));
    const uint64_t blocks = std::count(written_blocks_.begin(), written_blocks_.end(), 1);
    trace::save_program({core_.kernel->step().number, blocks * kBlockBytes,
                         static_cast<uint32_t>(core_.info.kind), core_.info.block_index},
                        records_);
}

// Once the trace is full, nothing more is saved. So the last records are then reused, which bounds the memory
// of a kernel that never ends and keeps every index valid.
Record& CoreTrace::add(Record::Type type, int lane) {
    if (records_.size() % kRecordsPerCount != kRecordsPerCount - 1) {
        records_.emplace_back();
    } else if (!trace::is_full()) {
        trace::count_bytes(kRecordsPerCount * sizeof(Record));
        records_.emplace_back();
    }
    records_.back().type = type;
    records_.back().lane = lane;
    return records_.back();
}

// A series of these takes one record.
void CoreTrace::count(Record::Type type) {
    if (records_.empty() || records_.back().type != type) add(type, trace::kScalarLane);
    ++records_.back().amount;
}

void CoreTrace::add_counter(Record::Type type, int lane, const trace::Counter& counter, uint8_t flags) {
    Record& record = add(type, lane);
    record.flags = flags;
    record.counter = counter;
}

// ---- Issuing

void CoreTrace::add_accesses(int lane, bool writes, const Range* ranges, uint32_t count, uint8_t flags) {
    for (const Range* range = ranges; range != ranges + count; ++range) {
        if (!is_in_global_memory(*range)) continue;
        Record& record = add(Record::kRead, lane) = trace::access_record(writes, lane, *range);
        record.flags = flags;
    }
}

void CoreTrace::add_move(int lane, const Range* writes, uint32_t count) {
    Record& record = add(Record::kMove, lane);
    for (const Range* range = writes; range != writes + count; ++range) {
        if (!core_.local.is_near(range->address)) continue;
        record.detail = static_cast<uint8_t>(core_.local.memory_near(range->address));
        record.amount += range->bytes * range->count;
    }
}

void CoreTrace::end_instruction(int lane, uint32_t first, const Origin& origin) {
    const uint32_t last = records_.size() - 1;
    first = std::min(first, last);
    const uint16_t name = trace::name_of(origin);
    for (uint32_t index = first; index <= last; ++index) {
        records_[index].name = name;
        if (index > first) records_[index].flags |= Record::kContinues;
    }
    issued_[lane].push_back({first, last});
}

void CoreTrace::copy(Pipe pipe, const Copy& copy, const Origin& origin) {
    const Range source{copy.source, copy.bytes, copy.count, copy.source_stride};
    const Range destination{copy.destination, copy.bytes, copy.count, copy.destination_stride};
    Work move{nullptr, nullptr, 0, &source, 1, &destination, 1};
    move.bypasses_l2 = copy.bypasses_l2;
    work(pipe, move, origin);
}

void CoreTrace::work(Pipe pipe, const Work& work, const Origin& origin) {
    const int lane = lane_of(pipe);
    const uint32_t first = records_.size();
    if (work.cost.rate != Cost::kMove) {
        add(Record::kCompute, lane).cost = work.cost;
    } else {
        const uint8_t flags = work.bypasses_l2 ? Record::kSkipsCache : 0;
        add_accesses(lane, false, work.reads, work.read_count, flags);
        add_accesses(lane, true, work.writes, work.write_count, flags);
        if (records_.size() == first) add_move(lane, work.writes, work.write_count);
    }
    end_instruction(lane, first, origin);
}

void CoreTrace::transfer(const EngineTransfer& transfer) {
    const Copy& copy = transfer.copy;
    const Range source{copy.source, copy.bytes, copy.count, copy.source_stride};
    const Range destination{copy.destination, copy.bytes, copy.count, copy.destination_stride};
    const uint8_t flags = transfer.engine == shmem::Engine::kRoce ? Record::kByRoce : 0;
    const uint32_t first = records_.size();
    add_accesses(trace::kEngineLane, false, &source, 1, flags);
    add_accesses(trace::kEngineLane, true, &destination, 1, flags);
    if (records_.size() == first) add_move(trace::kEngineLane, nullptr, 0);
    end_instruction(trace::kEngineLane, first, transfer.origin);
}

void CoreTrace::prefetch(const Range& range, const Origin& origin) {
    if (!is_in_global_memory(range)) return;
    add_accesses(trace::kEngineLane, false, &range, 1, 0);
    records_.back().name = trace::name_of(origin);
}

void CoreTrace::set_flag(Pipe from, Pipe to, uint32_t id) {
    Record& record = add(Record::kSet, lane_of(from));
    record.detail = lane_of(to);
    record.id = id;
}

void CoreTrace::wait_flag(Pipe from, Pipe to, uint32_t id) {
    Record& record = add(Record::kWait, lane_of(to));
    record.detail = lane_of(from);
    record.id = id;
}

void CoreTrace::barrier(Pipe pipe) {
    if (pipe == Pipe::kAll) {
        add(Record::kBarrier, trace::kScalarLane);
    } else if (pipe != Pipe::kScalar && has(core_.info.kind, pipe)) {
        add(Record::kBarrier, lane_of(pipe));
    }
}

void CoreTrace::quiet() { add(Record::kQuiet, trace::kScalarLane); }

void CoreTrace::flush(const void* address) {
    add(Record::kFlush, trace::kScalarLane).amount = reinterpret_cast<uintptr_t>(address);
}

void CoreTrace::read_clock() { count(Record::kClockReadings); }

void CoreTrace::mark_span(uint32_t id, bool starts) {
    add(starts ? Record::kSpanStart : Record::kSpanEnd, trace::kScalarLane).amount = id;
}

void CoreTrace::raise(int lane, uint64_t key, uint8_t flags) {
    add_counter(Record::kRaise, lane, {key, 0, static_cast<uint32_t>(records_.size())}, flags);
}

void CoreTrace::await(int lane, uint64_t key, uint64_t count, uint8_t flags) {
    add_counter(Record::kAwait, lane, {key, count, static_cast<uint32_t>(records_.size())}, flags);
}

// No member can arrive for a round before all have arrived for the one before, so one counter serves all.
void CoreTrace::meet_team(const void* barrier, int members) {
    const uint64_t key = reinterpret_cast<uintptr_t>(barrier);
    raise(trace::kScalarLane, key, Record::kWithinTeam);
    await(trace::kScalarLane, key, trace::count_use(key) * members, Record::kWithinTeam);
}

void CoreTrace::test_word(const void* address, const Expectation& expectation, bool is_met,
                          const Origin& origin) {
    const Range word{address, size_of(expectation.element)};
    if (!is_in_global_memory(word)) return;
    add_accesses(trace::kScalarLane, false, &word, 1, Record::kSkipsCache);
    end_instruction(trace::kScalarLane, records_.size() - 1, origin);
    begin(trace::kScalarLane);
    if (is_met) add_sources(trace::kScalarLane, address, word.bytes, &expectation);
}

// ---- Running

void CoreTrace::begin(int lane) {
    running_[lane] = issued_[lane].front();
    issued_[lane].pop_front();
}

void CoreTrace::access(int lane, const Range& range, bool writes, bool skips_cache, const Origin& origin) {
    if (core_.local.is_near(range.address)) {
        if (lane == trace::kScalarLane) count(Record::kLocalAccesses);
        if (writes) mark_written(range);
        return;
    }
    if (!is_in_global_memory(range)) return;
    if (lane == trace::kScalarLane) {
        add_accesses(lane, writes, &range, 1, skips_cache ? Record::kSkipsCache : 0);
        end_instruction(lane, records_.size() - 1, origin);
        begin(lane);
    }
    if (!is_logged(range, writes)) return;
    for (uint32_t row = 0; row < range.count; ++row) {
        const char* address = static_cast<const char*>(range.address) + row * range.stride;
        writes ? begin_write(lane, address, range.bytes) : add_sources(lane, address, range.bytes, nullptr);
    }
}

void CoreTrace::add_sources(int lane, const void* address, uint64_t bytes, const Expectation* expectation) {
    WorldLock lock;
    const uint32_t read = running_[lane].first;
    // The bytes tell of changes that no core made, and the counts of changes beyond the first bytes.
    uint64_t seen = hash_bytes(address, std::min(bytes, trace::kShortBytes));
    for (const trace::Counter& source :
         part_of_world(world->write_log)
             .sources_of(address, bytes, expectation, core_.kernel->step().loop_of_case())) {
        add_counter(Record::kAwait, lane, {source.key, source.count, read});
        seen += source.count;
    }
    records_[read].rows.seen += seen;
}

void CoreTrace::begin_write(int lane, const void* address, uint64_t bytes) {
    WorldLock lock;
    trace::WriteLog& log = part_of_world(world->write_log);
    const bool is_signal =
        lane == trace::kScalarLane && records_[running_[lane].last].flags & Record::kSkipsCache;
    if (bytes <= trace::kShortBytes && !is_signal && !log.knows(address) &&
        ++new_short_writes_ > kMaxNewShortWrites)
        return;
    const uint64_t number = log.begin_write(address, bytes, core_.kernel->step());
    open_writes_.push_back({address, number, running_[lane].last});
    add_counter(Record::kRaise, lane, {trace::key_of(address), 0, running_[lane].last});
}

void CoreTrace::end_writes() {
    if (open_writes_.empty()) return;
    WorldLock lock;
    bool changes_nothing = true;
    for (const OpenWrite& write : open_writes_)
        changes_nothing &= world->write_log->end_write(write.address, write.number);
    if (changes_nothing) records_[open_writes_[0].record].flags |= Record::kChangesNothing;
    open_writes_.clear();
}

void CoreTrace::mark_written(const Range& range) {
    if (core_.local.memory_near(range.address) != Memory::kUb) return;
    for (uint32_t row = 0; row < range.count; ++row) {
        const uint64_t start = core_.local.offset_of(range.address) + row * range.stride;
        const uint64_t end =
            std::min(round_up(start + range.bytes, kBlockBytes) / kBlockBytes, written_blocks_.size());
        if (start / kBlockBytes < end)
            memset(&written_blocks_[start / kBlockBytes], 1, end - start / kBlockBytes);
    }
}

}  // namespace devval_sim
