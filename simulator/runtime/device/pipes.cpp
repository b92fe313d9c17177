#include "device/pipes.h"

#include <cstring>

#include "base/settings.h"
#include "check/explain/races.h"
#include "device/aliases.h"
#include "device/core.h"
#include "devval_sim/registers.h"

namespace devval_sim {
namespace {

constexpr Pipe kPipesInDataOrder[] = {Pipe::kMte2,   Pipe::kVector, Pipe::kMte1,
                                      Pipe::kMatrix, Pipe::kFix,    Pipe::kMte3};
// The scalar unit stalls when a pipe's queue is this full.
constexpr size_t kQueueDepth = 24;

void pad(char* begin, uint32_t bytes, const Padding& padding, const char* piece) {
    const char* element =
        padding.repeat_first_element ? piece : reinterpret_cast<const char*>(&padding.value);
    for (uint32_t offset = 0; offset < bytes; ++offset)
        begin[offset] = element[offset % padding.element_bytes];
}

size_t index_of_event(Pipe from, Pipe to, uint32_t id) {
    return (lane_of(from) * kPipeCount + lane_of(to)) * kEvents + id;
}

}  // namespace

void combine_into(void* destination, const void* source, uint64_t bytes, Atomic operation, Element element) {
    const uint32_t size = size_of(element);
    for (uint64_t offset = 0; offset + size <= bytes; offset += size) {
        const uint64_t value = load_bits(static_cast<const char*>(source) + offset, size);
        change_atomically(static_cast<char*>(destination) + offset, size,
                          [&](uint64_t old) { return combine(operation, element, old, value); });
    }
}

void move_bytes(const Copy& copy) {
    const Padding& padding = copy.padding;
    // In an unchecked run other PEs read at the same time, and must not see a flag before the data copied
    // first.
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    for (uint32_t piece = 0; piece < copy.count; ++piece) {
        char* destination =
            static_cast<char*>(copy.destination) + piece * copy.destination_stride + padding.left_bytes;
        const char* source = static_cast<const char*>(copy.source) + piece * copy.source_stride;
        if (copy.atomic == Atomic::kNone) {
            memmove(destination, source, copy.bytes);
        } else {
            combine_into(destination, source, copy.bytes, copy.atomic, copy.element);
        }
        pad(destination - padding.left_bytes, padding.left_bytes, padding, destination);
        pad(destination + copy.bytes, padding.right_bytes, padding, destination);
    }
}

bool Pipes::has(Pipe pipe) const { return devval_sim::has(core_.info.kind, pipe); }

void Pipes::start(uint32_t eager_pipes) {
    eager_pipes_ = eager_pipes;
    queued_pipes_.clear();
    for (const Pipe pipe : kPipesInDataOrder) {
        if (!has(pipe)) continue;
        queued_pipes_.push_back(pipe);
        Queue& queue = queues_[lane_of(pipe)];
        queue.before_next = core_.actor.clock;
        queue.unfenced_from = 0;
        queue.issued = queue.done = core_.actor.clock.stamp(lane_of(pipe)).epoch;
    }
}

void Pipes::finish(const Origin& origin) {
    barrier(Pipe::kAll, origin);
    for (const Event& event : events_) {
        if (event.unmatched_sets <= 0 || event.id >= kHardwareEvents) continue;
        core_.report(Kind::kPipeSync, Severity::kError, event.last_set,
                     text("sets event %u of %s_%s, and the block ends without waiting for it", event.id,
                          name_of(event.from), name_of(event.to)),
                     "the event stays up, so the next kernel's WaitFlag passes early or its SetFlag hangs");
    }
}

void Pipes::reset() {
    for (Queue& queue : queues_) {
        for (; queue.size > 0; --queue.size, queue.head = (queue.head + 1) % queue.ring.size())
            queue.front().issuer = {};
        queue.head = 0;
        queue.is_advancing = false;
        queue.before_next = queue.learned = {};
    }
    for (const Event& event : events_) event_index_[index_of_event(event.from, event.to, event.id)] = 0;
    events_.clear();
    running_ = nullptr;
}

// ---- Issuing

Pipes::Item& Pipes::push(Pipe pipe, Item::Type type, const Origin& origin) {
    Queue& queue = queues_[lane_of(pipe)];
    while (queue.size >= kQueueDepth && step(pipe)) continue;
    if (queue.size == queue.ring.size()) {
        std::rotate(queue.ring.begin(), queue.ring.begin() + queue.head, queue.ring.end());
        queue.head = 0;
        queue.ring.resize(std::max<size_t>(2 * queue.size, 4));
    }
    Item& item = queue.ring[(queue.head + queue.size++) & (queue.ring.size() - 1)];
    item.type = type;
    item.origin = origin;
    if (type <= Item::Type::kWork) {
        item.epoch = ++queue.issued;
        ++core_.cycles;
        item.follows_earlier_work = pipe == Pipe::kVector && (std::exchange(has_vector_barrier_, false) ||
                                                              core_.info.registers->has_automatic_sync() ||
                                                              !chip().vector_calls_need_barriers);
        core_.has_touched_local = true;
    }
    if (settings.checked) {
        item.unfenced_from = queue.unfenced_from;
        item.issuer = core_.actor.clock;
        core_.actor.clock.tick();
    }
    return item;
}

void Pipes::after_push(Pipe pipe) {
    if (eager_pipes_ >> lane_of(pipe) & 1) {
        while (step(pipe)) continue;
    }
}

void Pipes::copy(Pipe pipe, const Copy& copy, const Origin& origin) {
    if (!has(pipe)) return;
    const Copy& queued = push(pipe, Item::Type::kCopy, origin).copy = aliases.resolve(copy);
    if (core_.trace) core_.trace->copy(pipe, queued, origin);
    after_push(pipe);
}

void Pipes::issue(Pipe pipe, const Work& work, const Origin& origin) {
    if (work.closure_bytes > kMaxClosureBytes)
        die("%s has more operands than a pipe's queue holds", origin.what);
    if (!has(pipe)) return;
    Item& item = push(pipe, Item::Type::kWork, origin);
    item.follows_earlier_work |= work.follows_earlier_work;
    item.copy.atomic = work.atomic;
    item.copy.element = work.element;
    item.run = work.run;
    item.reads.assign(work.reads, work.reads + work.read_count);
    item.writes.assign(work.writes, work.writes + work.write_count);
    std::copy_n(static_cast<const char*>(work.closure), work.closure_bytes, item.closure);
    if (core_.trace) core_.trace->work(pipe, work, origin);
    after_push(pipe);
}

Pipes::Event& Pipes::event_of(Pipe from, Pipe to, uint32_t id) {
    if (event_index_.empty()) event_index_.resize(kPipeCount * kPipeCount * kEvents);
    uint16_t& place = event_index_[index_of_event(from, to, id)];
    if (place == 0) {
        events_.push_back({from, to, id});
        place = events_.size();
    }
    return events_[place - 1];
}

void Pipes::set_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin) {
    if (core_.trace) core_.trace->set_flag(from, to, id);
    Event& event = event_of(from, to, id);
    if (event.unmatched_sets > 0 && id < kHardwareEvents) {
        core_.report(Kind::kPipeSync, Severity::kError, origin,
                     text("sets event %u of %s_%s a second time with no wait in between", id, name_of(from),
                          name_of(to)),
                     "an event is one bit, so this can hang the core: wait first, or use another id",
                     &event.last_set);
    } else {
        ++event.unmatched_sets;
    }
    event.last_set = origin;
    if (from == Pipe::kScalar) {
        event.raised.push_back(core_.actor.clock);
        core_.actor.clock.tick();
        event.unfenced_from = core_.actor.clock.stamp().epoch;
    } else {
        event.unfenced_from = queues_[lane_of(from)].unfenced_from;
        push(from, Item::Type::kSet, origin).event = &event;
        after_push(from);
    }
    const bool is_awaited_already = event.unmatched_sets <= 0;
    if (is_awaited_already) pass_on_fence(event);
}

// The waiter follows the scalar stores that the setter follows. If it is the scalar unit, so do all pipes.
void Pipes::pass_on_fence(const Event& event) {
    for (const Pipe pipe : queued_pipes_) {
        uint32_t& unfenced_from = queues_[lane_of(pipe)].unfenced_from;
        if (event.to == pipe || event.to == Pipe::kScalar)
            unfenced_from = std::max(unfenced_from, event.unfenced_from);
    }
}

void Pipes::fence_scalar_stores() {
    core_.actor.clock.tick();
    for (Queue& queue : queues_) queue.unfenced_from = core_.actor.clock.stamp().epoch;
}

void Pipes::wait_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin) {
    if (core_.trace) core_.trace->wait_flag(from, to, id);
    Event& event = event_of(from, to, id);
    --event.unmatched_sets;
    pass_on_fence(event);
    if (to != Pipe::kScalar) {
        push(to, Item::Type::kWait, origin).event = &event;
    } else if (run_until_raised(event)) {
        core_.actor.clock.join(event.raised.front());
        event.raised.erase(event.raised.begin());
    } else {
        report_lone_wait(event, origin);
        ++event.unmatched_sets;
    }
}

void Pipes::barrier(Pipe pipe, const Origin& origin) {
    if (core_.trace) core_.trace->barrier(pipe);
    if (pipe != Pipe::kAll) {
        has_vector_barrier_ |= pipe == Pipe::kVector;
        if (settings.checked && has(pipe) && pipe != Pipe::kVector && pipe != Pipe::kScalar)
            push(pipe, Item::Type::kBarrier, origin);
        return;
    }
    run_all();
    for (const Pipe each : queued_pipes_) {
        drain(each);
        if (settings.checked) core_.actor.clock.join(knowledge_of(each));
    }
    fence_scalar_stores();
    core_.scalar.cache.finish_write_backs();
}

void Pipes::acquire(Pipe pipe, const Clock& clock, const Origin& origin) {
    if (settings.checked) push(pipe, Item::Type::kAcquire, origin).issuer.join(clock);
}

// ---- Running

void Pipes::run_all() {
    // Starting from the last pipe takes each tile through all of them while it is in the host processor's
    // cache.
    for (auto pipe = queued_pipes_.rbegin(); pipe != queued_pipes_.rend(); ++pipe) {
        while (step(*pipe)) continue;
    }
}

void Pipes::drain(Pipe pipe) {
    Queue& queue = queues_[lane_of(pipe)];
    while (queue.size > 0) {
        if (step(pipe)) continue;
        // Follow the chain of stalled pipes to the wait whose set was never issued, and let that one pass.
        Item* wait = &queue.front();
        for (int hops = 0; hops < kPipeCount && wait->event->unmatched_sets >= 0; ++hops) {
            Queue& setter = queues_[lane_of(wait->event->from)];
            if (setter.size > 0) wait = &setter.front();
        }
        report_lone_wait(*wait->event, wait->origin);
        wait->event->raised.emplace_back();
        wait->event->unmatched_sets += wait->event->unmatched_sets < 0;
    }
}

Clock Pipes::complete(Pipe pipe) {
    if (pipe == Pipe::kScalar) return core_.actor.clock;
    drain(pipe);
    Clock known = knowledge_of(pipe);
    known.join(core_.actor.clock);
    return known;
}

Clock Pipes::knowledge_of(Pipe pipe) const {
    const Queue& queue = queues_[lane_of(pipe)];
    Clock known = queue.before_next;
    known.join(queue.learned);
    known.set(lane_of(pipe), queue.done);
    return known;
}

Lanes Pipes::issued_epochs() const {
    Lanes epochs{};
    for (const Pipe pipe : queued_pipes_) epochs[lane_of(pipe)] = queues_[lane_of(pipe)].issued;
    return epochs;
}

bool Pipes::run_until_raised(Event& event) {
    while (event.raised.empty()) {
        if (!step(event.from)) return false;
    }
    return true;
}

// Runs the pipe's first item, after the work of other pipes that it waits for. False if nothing can run.
bool Pipes::step(Pipe pipe) {
    Queue& queue = queues_[lane_of(pipe)];
    if (queue.size == 0 || queue.is_advancing) return false;
    Item& item = queue.front();
    if (item.type == Item::Type::kWait) {
        queue.is_advancing = true;
        const bool is_raised = run_until_raised(*item.event);
        queue.is_advancing = false;
        if (!is_raised) return false;
    }
    if (settings.checked) queue.before_next.join(std::exchange(item.issuer, {}));

    if (item.type == Item::Type::kWait) {
        queue.before_next.join(item.event->raised.front());
        item.event->raised.erase(item.event->raised.begin());
    } else if (item.type == Item::Type::kSet) {
        item.event->raised.push_back(settings.checked ? knowledge_of(pipe) : Clock());
    } else if (item.type == Item::Type::kBarrier) {
        queue.before_next = knowledge_of(pipe);
    } else if (item.type != Item::Type::kAcquire) {
        execute(pipe, item);
    }
    queue.head = --queue.size == 0 ? 0 : (queue.head + 1) & (queue.ring.size() - 1);
    return true;
}

void Pipes::execute(Pipe pipe, Item& item) {
    Queue& queue = queues_[lane_of(pipe)];
    if (item.follows_earlier_work) queue.before_next.set(lane_of(pipe), queue.done);
    Operation operation(core_, item.origin);
    operation.on_pipe(pipe, item.epoch, queue.before_next.stamp().epoch, queue.before_next, queue.learned);
    operation.unfenced_from = item.unfenced_from;

    bool is_admitted = true;
    if (item.type == Item::Type::kWork) {
        for (const Range& range : item.reads) is_admitted &= operation.read(range);
        if (item.copy.atomic != Atomic::kNone)
            operation.make_atomic(item.copy.element, item.copy.atomic == Atomic::kAdd);
        for (const Range& range : item.writes) is_admitted &= operation.write(range);
        running_ = &operation;
        if (is_admitted) {
            const WorkShadow shadow(operation.flow, &core_, item.reads, item.writes);
            item.run(item.closure);
        }
        running_ = nullptr;
    } else {
        Copy& copy = item.copy;
        is_admitted = operation.read({copy.source, copy.bytes, copy.count, copy.source_stride});
        is_admitted &= operation.write_destination(copy);
        if (is_admitted) move_bytes(copy);
    }
    operation.finish();
    queue.done = item.epoch;
}

void Pipes::report_lone_wait(const Event& event, const Origin& origin) {
    if (event.id == kImplicitEvent && bit_set(event.from, event.to) == bit_set(Pipe::kMatrix, Pipe::kFix)) {
        return core_.report(
            Kind::kPipeSync, Severity::kError, origin,
            text("waits for unit flags in L0C that no %s in time; on a card the core hangs",
                 event.to == Pipe::kFix ? "Mmad sets" : "Fixpipe clears"),
            "give unitFlag 3 to the last Mmad of a result and to the Fixpipe that copies all of it");
    }
    core_.report(Kind::kPipeSync, Severity::kError, origin,
                 text("waits for event %u of %s_%s, which nothing sets in time; on a card the core hangs",
                      event.id, name_of(event.from), name_of(event.to)),
                 "each WaitFlag needs a SetFlag of its own, with the same pipes and id");
}

}  // namespace devval_sim
