#include "device/operation.h"

#include "base/settings.h"
#include "base/source_lines.h"
#include "check/flags/limits.h"
#include "device/device.h"
#include "device/pending_host_reads.h"
#include "device/tensors.h"
#include "host/framework.h"
#include "undefined/uses.h"

namespace devval_sim {
namespace {

Rows rows_of(const Range& range, const Bytes& extent) {
    return {extent, range.bytes, static_cast<uint64_t>(std::abs(range.stride)), range.count};
}

const char* verb(bool writes) { return writes ? "writes" : "reads"; }

}  // namespace

Range extent_of(const Range& range) {
    if (range.count == 0 || range.bytes == 0) return {range.address, 0};
    const int64_t reach = (range.count - 1) * range.stride;
    return {static_cast<const char*>(range.address) + std::min<int64_t>(reach, 0),
            std::abs(reach) + range.bytes};
}

Operation::Operation(Actor& actor, Core* core, const Origin& origin)
    : flow(core, origin),
      actor_(actor),
      core_(core),
      origin_(origin),
      clock_(&actor.clock),
      learner_(&actor.clock),
      stamp_(actor.clock.stamp()),
      issued_(stamp_.epoch) {
    flow.issued = issued_;
}

Operation::Operation(Core& core, const Origin& origin) : Operation(core.actor, &core, origin) {
    device_id = core.kernel->stream.device_id;
}

void Operation::on_pipe(Pipe pipe, uint32_t epoch, uint32_t issued, const Clock& clock, Clock& learner) {
    stamp_.lane = lane_of(pipe);
    stamp_.epoch = epoch;
    issued_ = flow.issued = issued;
    clock_ = &clock;
    learner_ = &learner;
    if (core_->trace) core_->trace->begin(lane_of(pipe));
}

void Operation::on_engine(shmem::Engine engine, const Clock& clock) {
    engine_ = engine;
    stamp_.epoch = kInFlight;
    issued_ = clock.stamp().epoch;
    clock_ = &clock;
    learner_ = &core_->engines.learned;
    if (core_->trace) core_->trace->begin(trace::kEngineLane);
}

void Operation::make_atomic(Element element, bool adds) {
    is_atomic_ = true;
    element_ = element;
    adds_ = adds;
}

void Operation::report_bounds(Kind kind, Severity severity, const Bytes& bytes, const std::string& fault,
                              const char* hint) {
    WorldLock lock;
    const Ref<Access> access = core_ ? core_->untracked_access(origin_) : untracked_access(actor_, origin_);
    raise({kind, severity, access->location}, [&] {
        Finding finding{access->describe() + " " + fault, {{access, bytes}}, hint};
        if (kind == Kind::kUseAfterFree) finding.sides.push_back({bytes.allocation->freed, bytes});
        return finding;
    });
}

bool Operation::check_bounds(const Bytes& bytes, bool writes) {
    const Allocation& allocation = *bytes.allocation;
    if (allocation.freed) {
        report_bounds(Kind::kUseAfterFree, Severity::kError, bytes,
                      text("%s %s, after %s", verb(writes), bytes.describe().c_str(),
                           allocation.freed->describe().c_str()),
                      "freeing waits for no stream: synchronise first, and keep a graph's buffers for as "
                      "long as the graph");
        return false;
    }
    if (allocation.pe == my_pe && !device->in_use.reaches(device_id, allocation.device_id)) {
        report_bounds(Kind::kOutOfBounds, Severity::kError, bytes,
                      text("%s %s, which is on device %d, but it runs on device %d", verb(writes),
                           bytes.describe().c_str(), allocation.device_id, device_id),
                      "call aclrtDeviceEnablePeerAccess while the device of the kernel is set");
    }
    const bool is_tensor = allocation.space == Space::kDevice && name_tensor_at(bytes, actor_.task.get());
    const auto* name =
        may_touch_guards && !is_tensor ? nullptr : allocation.name_near(std::max<int64_t>(bytes.offset, 0));
    const int64_t begin = name ? name->first : 0;
    const uint64_t length = (name ? name->second.end : allocation.bytes) - begin;
    if (bytes.offset >= begin && bytes.end() <= begin + length) return true;

    // The runtime rounds each allocation up to whole blocks, and copies move whole blocks.
    const bool in_last_block = !writes && stamp_.lane != 0 && bytes.offset >= begin &&
                               bytes.end() <= begin + round_up(length, kBlockBytes);
    report_bounds(
        Kind::kOutOfBounds, in_last_block ? Severity::kWarning : Severity::kError, bytes,
        text("%s %s, but that buffer has %lu bytes", verb(writes), bytes.describe().c_str(), length),
        in_last_block ? "the read stays within the last 32-byte block; DataCopyPad reads an exact length"
                      : "");
    return true;
}

bool Operation::locate(const Range& extent, bool writes, Bytes& bytes) {
    const char* address = static_cast<const char*>(extent.address);
    if (core_ && core_->local.is_near(address)) {
        const LocalMemory& local = core_->local;
        if (settings.checked) bytes = local.bytes_of(extent);
        if (local.holds(address, extent.bytes)) return true;
        const Memory memory = local.memory_near(address);
        const std::string size =
            has(core_->info.kind, memory)
                ? text("%s has %u bytes", name_of(memory), local.size_of(memory))
                : text("a %s core has no %s", name_of(core_->info.kind), name_of(memory));
        report_bounds(Kind::kOutOfBounds, Severity::kError, bytes,
                      text("%s %lu bytes at %s%+ld, but %s", verb(writes), extent.bytes, name_of(memory),
                           local.offset_of(address), size.c_str()),
                      "");
        return false;
    }
    if (!addresses.is_mapped(address, extent.bytes)) {
        // A kernel's own constants and locals are GM too.
        const bool is_unknown = addresses.space_of(address) == Space::kNone;
        if (is_unknown && core_ &&
            (core_->holds_on_stack(address) || !locate_call(address + 1).module.empty()))
            return true;
        report_bounds(
            Kind::kOutOfBounds, Severity::kError, {},
            text("%s %lu bytes at %s, which is not device memory", verb(writes), extent.bytes,
                 describe_address(address).c_str()),
            is_unknown ? "the device reaches only what aclrtMalloc, aclrtMallocHost and aclshmem_malloc give"
                       : "");
        return false;
    }
    if (!settings.checked) return true;
    bytes = bytes_near(address, extent.bytes);
    if (!bytes.allocation) {
        report_bounds(Kind::kOutOfBounds, Severity::kError, {},
                      text("%s %lu bytes at %s, where nothing is allocated", verb(writes), extent.bytes,
                           describe_address(address).c_str()),
                      "");
    } else if (!check_bounds(bytes, writes)) {
        bytes = {};
    }
    return true;
}

bool Operation::admits(const Range& range, bool writes) {
    Bytes bytes;
    return locate(extent_of(range), writes, bytes);
}

Ref<Access> Operation::make_access(AccessKind kind, bool reusable) {
    SourceLocation* location = source_location_of(origin_);
    // One record for a whole loop of scalar accesses lets the shadow join their bytes into one span.
    Ref<Access>* recent = reusable && is_scalar() ? &core_->scalar.recent_access(location) : nullptr;
    const auto fits = [&](const Ref<Access>& access) {
        return access && access->location == location && access->kind == kind &&
               access->stamp.epoch == stamp_.epoch && access->cached == is_cached &&
               access->line.get() == (last_store_to_line ? last_store_to_line->line.get() : nullptr);
    };
    if (recent && fits(*recent)) return *recent;
    if (recent && fits(last_store_to_line)) return last_store_to_line;
    Ref<Access> access = Ref<Access>::make(actor_, kind, location);
    access->stamp = stamp_;
    access->issued = issued_;
    access->cached = is_cached;
    access->unfenced_from = unfenced_from;
    access->engine = static_cast<uint8_t>(engine_);
    if (access->is_atomic()) access->make_atomic(element_, adds_);
    if (recent) *recent = access;
    return access;
}

// Whether the write may enter the history, from which a poll is given old values.
bool Operation::take_from_budget(const Rows& rows) {
    const Bytes& bytes = rows.extent;
    if (bytes.allocation->space == Space::kLocal) return false;
    WriteBudget& budget = core_ ? core_->write_budget : device->write_budget;
    if (is_plain_store || is_written_later) {
        return budget.take_store(source_location_of(origin_)) ||
               bytes.allocation->flags.role_in(bytes.interval()) != Role::kData;
    }
    const bool has_short_rows = rows.has_gaps() && rows.row_bytes < limits::kWholeBlockBytes;
    return !has_short_rows || budget.take_rows(source_location_of(origin_), rows.count);
}

Ref<Access> Operation::make_write_access(const Rows& rows, bool is_in_budget) {
    if (rows.extent.allocation->space == Space::kLocal) {
        return make_access(is_atomic_ ? AccessKind::kAtomic : AccessKind::kWrite, !is_atomic_);
    }
    const bool releases = is_in_budget || !is_plain_store;
    Ref<Access> access = make_access(is_atomic_ ? AccessKind::kAtomic : AccessKind::kWrite, !releases);
    access->signal = is_signal;
    access->is_one_run = !rows.has_gaps();
    if (!releases) return access;
    access->released = *clock_;
    const bool is_short = rows.extent.length <= limits::kWholeBlockBytes;
    if (core_ && (is_short || stamp_.epoch == kInFlight) && access->is_one_run) access->source = read_access;
    if (core_ && is_short && core_->is_recorded()) access->time = now();
    return access;
}

inline void Operation::add_to_trace(const Range& range, bool writes) {
    if (!core_ || !core_->trace) return;
    const int lane = stamp_.epoch == kInFlight ? trace::kEngineLane : stamp_.lane;
    core_->trace->access(lane, range, writes, skips_scalar_cache || is_atomic_, origin_);
    has_traced_write_ |= writes;
}

bool Operation::read(const Range& range) {
    const Range extent = extent_of(range);
    if (extent.bytes == 0) return true;
    Bytes bytes;
    if (!locate(extent, false, bytes)) return false;
    const bool is_core_on_gm = core_ && addresses.space_of(extent.address) != Space::kNone;
    if (is_core_on_gm) core_->polls.note(extent, origin_, bytes, stamp_.lane != 0);
    if (!bytes.allocation) {
        add_to_trace(range, false);
        return true;
    }

    if (!read_access)
        read_access = make_access(is_atomic_ ? AccessKind::kAtomicRead : AccessKind::kRead, !is_atomic_);
    Reading reading{read_access, *clock_,    *learner_,
                    actor_,      old_values, stamp_.epoch == kInFlight ? actor_.clock.stamp() : stamp_};
    reading.is_host_poll = is_host_poll;
    reading.is_cache_hit = is_cache_hit;
    if (is_core_on_gm) {
        ++actor_.gm_accesses;
        reading.polls = reads_latest_value ? nullptr : &core_->poll_classifier;
        reading.step = core_->steps;
        reading.progress = core_->polls.progress();
    }
    // The vector pipe takes in whole blocks, whichever of their words it uses.
    if (core_ && !is_core_on_gm && stamp_.lane != lane_of(Pipe::kVector))
        core_->poll_classifier.packet.note_use(static_cast<const char*>(extent.address), extent.bytes);
    const Rows rows = rows_of(range, bytes);
    rows.for_each([&](const Bytes& row) { flow.read(row); });
    track_read(rows, reading);
    add_to_trace(range, false);  // Only now does memory hold the value that the read is given.
    if (is_core_on_gm) note_call(*read_access, bytes);
    for (const Bytes& part : std::exchange(old_values.unwritten, {})) flow.read_unwritten(part);
    if (is_scalar() && !flow.inputs().empty()) core_->undefined_loads.note_load({read_access, bytes}, flow);
    if (reading.polls && reading.polls->is_experimenting()) core_->polls.restart_counts();
    return true;
}

bool Operation::write(const Range& range) {
    const Range extent = extent_of(range);
    if (extent.bytes == 0) return true;
    Bytes bytes;
    if (!locate(extent, true, bytes)) return false;
    add_to_trace(range, true);
    if (core_ && addresses.space_of(extent.address) != Space::kNone) {
        is_scalar_store || is_atomic_ ? core_->polls.note_progress() : core_->polls.note_copy_out(extent);
        ++actor_.gm_accesses;
    }
    if (!bytes.allocation) return true;

    if (bytes.allocation->space == Space::kPinned) end_host_reads_in(extent, actor_.task.get() != nullptr);
    if (core_)
        core_->poll_classifier.packet.note_overwrite(static_cast<const char*>(extent.address), extent.bytes);
    const Rows rows = rows_of(range, bytes);
    const bool is_in_budget = take_from_budget(rows);
    if (write_access) {
        write_access->is_one_run = false;
    } else {
        write_access = make_write_access(rows, is_in_budget);
    }
    rows.for_each(
        [&](const Bytes& row) { writings_.emplace_back(row, write_access, actor_, *clock_, is_in_budget); });
    if (core_ && bytes.allocation->space != Space::kLocal) note_call(*write_access, bytes);
    return true;
}

// Of scalar accesses to the PE's own memory, only those to flags tell how PEs and cores kept in step.
void Operation::note_call(const Access& access, const Bytes& bytes) {
    Allocation& allocation = *bytes.allocation;
    const bool is_plain = is_scalar() && allocation.pe == my_pe && !is_signal && !is_atomic_;
    if (is_plain && !(bytes.offset >= 0 && allocation.is_flag(bytes.offset))) return;
    const RecentCall::Kind write = is_signal ? RecentCall::Kind::kSignal : RecentCall::Kind::kWrite;
    add_recent_call(actor_.recent_calls, access.location, access.writes() ? write : RecentCall::Kind::kRead,
                    allocation.pe);
}

bool Operation::write_destination(const Copy& copy) {
    if (copy.atomic != Atomic::kNone) make_atomic(copy.element, copy.atomic == Atomic::kAdd);
    flow.copy(copy);
    const uint64_t padded = copy.padding.left_bytes + copy.bytes + copy.padding.right_bytes;
    const bool is_admitted = write({copy.destination, padded, copy.count, copy.destination_stride});
    if (is_admitted && read_access && core_->local.is_near(copy.destination))
        core_->poll_classifier.packet.note_copy(copy, *read_access);
    return is_admitted;
}

void Operation::finish() {
    old_values.restore();
    if (std::exchange(has_traced_write_, false)) core_->trace->end_writes();
    for (Writing& writing : writings_) {
        if (is_scalar_store) core_->undefined_loads.note_store(writing.bytes(), flow);
        flow.finish_write(writing.bytes(), is_atomic_ && !ignores_old_value);
        writing.finish(*clock_, !is_written_later);
    }
    // What a framework then does with the bytes cannot be seen, and they may be mere padding.
    if (const Undefined* copied = flow.undefined_for_host(); copied && read_access && framework::is_loaded())
        report_undefined_use(*copied, {read_access}, "copies to the host", Severity::kWarning);
    flow.finish();
    writings_.clear();
    if (write_access && !write_access->released.empty() && clock_ == &actor_.clock) actor_.clock.tick();
}

}  // namespace devval_sim
