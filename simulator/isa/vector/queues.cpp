// The division of local memory into buffers, and the events by which queues hand them from pipe to pipe.
#include <stdio.h>

#include "ascendc/queue.h"
#include "core.h"

namespace devval_sim {
namespace {

// Reports a misused queue and stops the kernel, which cannot go on without the tensor that it asked for.
[[noreturn]] void refuse(Call call, const char* problem, const char* hint, Kind kind = Kind::kPipeSync) {
    report(error(kind, call, hint), "%s: %s", call.name, problem);
    trap();
}

PipeState& live_pipe(Call call) {
    if (PipeState* pipe = registers().pipe) return *pipe;
    refuse(call, "there is no TPipe, or it has been destroyed",
           "keep one TPipe alive while its buffers are in use", Kind::kUseAfterFree);
}

Buffer& buffer_of(Call call, const Queue& queue, int32_t number) {
    PipeState& pipe = live_pipe(call);
    if (queue.buffer_count == 0) refuse(call, "the queue has no buffers", "call InitBuffer for it first");
    if (number < queue.first_buffer || number >= queue.first_buffer + queue.buffer_count) {
        refuse(call, "the tensor does not come from this queue", "use the queue whose AllocTensor made it");
    }
    if (!(pipe.used_buffers >> number & 1)) {
        refuse(call, "the queue's buffers ended with Reset", "call InitBuffer for it again",
               Kind::kUseAfterFree);
    }
    return pipe.buffers[number];
}

uint32_t event_of(int32_t buffer) { return kHardwareEvents + buffer; }

constexpr const char* kFetchEventIds =
    "in a kernel with a TPipe, take ids from AllocEventID, or from FetchEventID for a pair with no queue "
    "call "
    "between its set and its wait";

uint8_t& events_of(uint8_t (&table)[kPipeCount][kPipeCount], Route route) {
    return table[static_cast<int>(route.producer)][static_cast<int>(route.consumer)];
}

// On arch 2201 a buffer holds the lowest free event id of its route while it is queued, and of the reverse
// route from FreeTensor until it is allocated again.
void hold_event(Call call, Buffer& buffer, Route route) {
    const CoreKind kind = this_core().kind;
    if (!chip().queue_buffers_hold_events || !has(kind, route.producer) || !has(kind, route.consumer)) return;
    PipeState& pipe = live_pipe(call);
    const int id = __builtin_ctz(~uint32_t{events_of(pipe.events_in_use, route)});
    if (id == kHardwareEvents) {
        return report(
            error(Kind::kHardwareLimit, call,
                  "use at most 8 queue buffers in a position, or call FreeAllEvent on an idle queue"),
            "%s: the queues of this position need more than its 8 events", call.name);
    }
    buffer.held_event = 1u << id;
    events_of(pipe.events_in_use, route) |= buffer.held_event;
    events_of(pipe.events_of_buffers, route) |= buffer.held_event;
    if (events_of(registers().raised_events, route) & buffer.held_event) {
        report(error(Kind::kPipeSync, call, kFetchEventIds),
               "%s sets event %d, which the kernel has set with SetFlag and not yet waited for", call.name,
               id);
    }
}

void drop_event(Buffer& buffer, Route route) {
    PipeState& pipe = *registers().pipe;
    events_of(pipe.events_in_use, route) &= ~buffer.held_event;
    events_of(pipe.events_of_buffers, route) &= ~buffer.held_event;
    buffer.held_event = 0;
}

void await_release(Buffer& buffer, int32_t number, Site site) {
    if (!buffer.release_pending) return;
    buffer.release_pending = false;
    drop_event(buffer, {buffer.route.consumer, buffer.route.producer});
    wait_flag(buffer.route.consumer, buffer.route.producer, event_of(number), site);
}

void end_buffers(PipeState& pipe, uint64_t numbers, Site site) {
    for (uint64_t rest = numbers & pipe.used_buffers; rest; rest &= rest - 1) {
        const int number = __builtin_ctzll(rest);
        await_release(pipe.buffers[number], number, site);
    }
    pipe.used_buffers &= ~numbers;
}

// Claims `count` consecutive unused buffer numbers, and returns the first.
int32_t take_numbers(Call call, LocalRegion& region, uint32_t count) {
    PipeState& pipe = live_pipe(call);
    for (uint32_t first = 0; first + count <= kMaxBuffers; ++first) {
        const uint64_t numbers = (~uint64_t{0} >> (kMaxBuffers - count)) << first;
        if (pipe.used_buffers & numbers) continue;
        pipe.used_buffers |= numbers;
        region.buffers |= numbers;
        for (uint32_t index = 0; index < count; ++index) pipe.buffers[first + index] = {};
        return first;
    }
    refuse(call, "a kernel can have at most 64 buffers", "slice one TBuf with GetWithOffset",
           Kind::kHardwareLimit);
}

// In a cube core a TPipe keeps these events set for the vendor's matmul library, for as long as it lives.
constexpr Route kLibraryRoute{Pipe::kMatrix, Pipe::kMte1};
constexpr int32_t kLibraryEvents = 3;

// Reserves bytes at an offset in the memory of a user's pool, and leaves the pool's own position to the user.
View reserve_at(Call call, LocalRegion pool, uint32_t offset, uint64_t bytes, const char* label) {
    const uint32_t start = start_of(memory_at(pool.start));
    if (!check_limit(call, "the buffer's address", offset, pool.start - start, pool.end - start)) trap();
    pool.next = start + offset;
    return reserve(call, pool, bytes, label);
}

}  // namespace

void check_event_is_free(Call call, Route route, int32_t id) {
    PipeState* pipe = registers().pipe;
    if (!pipe || !(events_of(pipe->events_of_buffers, route) >> id & 1)) return;
    report(error(Kind::kPipeSync, call, kFetchEventIds),
           "%s sets event %d, which a queue of the TPipe has already set for one of its buffers", call.name,
           id);
}

LocalRegion whole_memory(Memory memory) {
    const uint32_t bytes =
        memory == Memory::kFixpipeBuffer ? chip().fixpipe_reservable_bytes : chip().bytes_of(memory);
    return {start_of(memory), start_of(memory), start_of(memory) + bytes};
}

void open_pipe(PipeState& pipe, LocalRegion (&regions)[kMemoryCount], void* owner, Site site) {
    if (registers().pipe && registers().pipe != &pipe) {
        refuse({"TPipe", site}, "another TPipe is still alive, and both would hand out the same UB",
               "pass the first by pointer, or call its Destroy", Kind::kHardwareLimit);
    }
    close_pipe(pipe, false, site);
    pipe.owner = owner;
    pipe.ub_region = &regions[static_cast<int>(Memory::kUb)];
    __builtin_memset(pipe.events_in_use, 0, sizeof(pipe.events_in_use));
    __builtin_memset(pipe.events_of_buffers, 0, sizeof(pipe.events_of_buffers));
    for (int memory = 0; memory < kMemoryCount; ++memory)
        regions[memory] = whole_memory(static_cast<Memory>(memory));
    registers().pipe = &pipe;
    reset_modes();
    for (int32_t id = 0; this_core().kind == CoreKind::kCube && id < kLibraryEvents; ++id)
        set_event(PIPE_M, PIPE_MTE1, free_event(kLibraryRoute, true, site), site);
}

void close_pipe(PipeState& pipe, bool drain, Site site) {
    if (registers().pipe != &pipe) return;
    end_buffers(pipe, pipe.used_buffers, site);
    for (int32_t id = 0; this_core().kind == CoreKind::kCube && id < kLibraryEvents; ++id)
        wait_event(PIPE_M, PIPE_MTE1, id, site);
    if (drain) pipe_barrier(Pipe::kAll, site);
    registers().pipe = nullptr;
}

void check_pipe_is_closed(const PipeState& pipe, Site site) {
    if (registers().pipe != &pipe) return;
    refuse({"TPipe", site}, "a live TPipe is copied, and both would hand out the same UB",
           "pass it by pointer or by reference", Kind::kHardwareLimit);
}

void* current_pipe() { return registers().pipe ? registers().pipe->owner : nullptr; }

void reset_region(LocalRegion& region, Site site) {
    end_buffers(live_pipe({"Reset", site}), region.buffers, site);
    region = {region.start, region.start, region.end};
}

View reserve(Call call, LocalRegion& region, uint64_t bytes, const char* label) {
    const CoreInfo& core = this_core();
    const Memory memory = memory_at(region.start);
    bytes = round_up(bytes, kBlockBytes);
    if (bytes > region.end - region.next) {
        const bool is_pool = region.start != start_of(memory) || region.end != whole_memory(memory).end;
        report(error(Kind::kHardwareLimit, call, "use smaller tiles or fewer buffers"),
               "%s needs %lu more bytes, but %u of the %u in %s are taken", call.name, bytes,
               region.next - region.start, region.end - region.start, is_pool ? "the pool" : name_of(memory));
        trap();
    }
    const View view{region.next, static_cast<uint32_t>(region.next + bytes)};
    region.next = view.end;
    if (label && bytes) {
        char name[64];
        snprintf(name, sizeof(name), "%s %s of line %d", name_of(memory), label, call.site.line);
        name_buffer(core.ub + view.address, bytes, name, call);
        poison_buffer(core.ub + view.address, bytes);
    }
    return view;
}

View unreserved_ub() {
    const LocalRegion& region = *live_pipe({"PopStackBuffer", {}}).ub_region;
    return {region.next, region.end};
}

void refuse_full_ub(Call call) {
    refuse(call, "the buffers leave no UB for its scratch", "use smaller tiles", Kind::kHardwareLimit);
}

View init_buffer(LocalRegion& region, uint64_t bytes, Site site) {
    take_numbers({"InitBuffer", site}, region, 1);
    return reserve({"InitBuffer", site}, region, bytes, "buffer");
}

void init_queue(LocalRegion& region, Queue& queue, uint32_t count, uint64_t bytes, Site site) {
    const Call call{"InitBuffer", site};
    if (!check_limit(call, "the number of buffers", count, 1, kMaxBuffers)) trap();
    queue.first_buffer = take_numbers(call, region, count);
    queue.buffer_count = count;
    queue.cursor = queue.queued = 0;
    for (uint32_t index = 0; index < count; ++index) {
        const View view = reserve(call, region, bytes, "queue buffer");
        Buffer& buffer = live_pipe(call).buffers[queue.first_buffer + index];
        buffer.address = view.address;
        buffer.bytes = view.end - view.address;
    }
}

View place_buffer(LocalRegion& region, uint32_t address, uint64_t bytes, Site site) {
    take_numbers({"InitBufHandle", site}, region, 1);
    return reserve_at({"InitBufHandle", site}, region, address, bytes, "buffer");
}

void place_queue_buffer(LocalRegion& region, Queue& queue, uint32_t index, uint32_t address, uint64_t bytes,
                        Site site) {
    const Call call{"InitBufHandle", site};
    if (!check_limit(call, "the number of buffers", queue.buffer_count, 1, kMaxBuffers)) trap();
    if (!check_limit(call, "the buffer's index", index, 0, queue.buffer_count - 1)) trap();
    if (index == 0) {
        queue.first_buffer = take_numbers(call, region, queue.buffer_count);
        queue.cursor = queue.queued = 0;
    }
    const View view = reserve_at(call, region, address, bytes, "queue buffer");
    Buffer& buffer = live_pipe(call).buffers[queue.first_buffer + index];
    buffer.address = view.address;
    buffer.bytes = view.end - view.address;
}

void* ub_array(const void* declaration, uint64_t bytes, Site site) {
    const Call call{"a __ubuf__ array", site};
    UbArrays& arrays = registers().ub_arrays;
    uint32_t index = 0;
    while (index < arrays.count && arrays.declarations[index] != declaration) ++index;
    if (index == arrays.count) {
        if (!check_limit(call, "the number of arrays", index + 1, 1, kMaxBuffers)) trap();
        LocalRegion rest{0, arrays.end, chip().bytes_of(Memory::kUb)};
        arrays.declarations[index] = declaration;
        arrays.addresses[index] = reserve(call, rest, bytes, "array").address;
        arrays.end = rest.next;
        ++arrays.count;
    }
    return this_core().ub + arrays.addresses[index];
}

int32_t free_event(Route route, bool take, Site site) {
    const Call call{take ? "AllocEventID" : "FetchEventID", site};
    uint8_t& in_use = events_of(live_pipe(call).events_in_use, route);
    const int id = __builtin_ctz(~uint32_t{in_use});
    if (id == kHardwareEvents) {
        refuse(call, "all 8 events of this pair of pipes are taken", "return them with ReleaseEventID",
               Kind::kHardwareLimit);
    }
    in_use |= take << id;
    return id;
}

void release_event(Route route, int32_t id) {
    if (registers().pipe) events_of(registers().pipe->events_in_use, route) &= ~(1u << (id & 31));
}

int32_t allocate_buffer(Queue& queue, bool keeps_contents, Site site) {
    const Call call{"AllocTensor", site};
    buffer_of(call, queue, queue.first_buffer);
    for (uint32_t attempt = 0; attempt < queue.buffer_count; ++attempt) {
        const int32_t number = queue.first_buffer + queue.cursor;
        queue.cursor = (queue.cursor + 1) % queue.buffer_count;
        Buffer& buffer = buffer_of(call, queue, number);
        if (buffer.state != Buffer::kFree) continue;
        buffer.state = Buffer::kHeld;
        await_release(buffer, number, site);
        if (!keeps_contents) abandon_contents(this_core().ub + buffer.address, buffer.bytes, call);
        return number;
    }
    refuse(call, "every buffer of the queue is in use, so the chip would wait for ever",
           "call FreeTensor first, or give InitBuffer more buffers", Kind::kDeadlock);
}

bool enqueue_buffer(Queue& queue, int32_t number, Route route, Site site) {
    const Call call{"EnQue", site};
    Buffer& buffer = buffer_of(call, queue, number);
    if (buffer.state == Buffer::kFree)
        refuse(call, "the tensor has been freed", "call AllocTensor again", Kind::kUseAfterFree);
    if (buffer.state == Buffer::kQueued)
        refuse(call, "the tensor is already in the queue", "call DeQue first");
    if (queue.depth && queue.queued == queue.depth) {
        report(error(Kind::kHardwareLimit, call, "call DeQue first, or raise the queue's depth"),
               "EnQue: the queue already holds as many tensors as its depth, %d", queue.depth);
        return false;
    }
    if (queue.depth) queue.order[queue.queued++] = number;
    buffer.state = Buffer::kQueued;
    buffer.route = route;
    hold_event(call, buffer, route);
    set_flag(route.producer, route.consumer, event_of(number), site);
    return true;
}

int32_t dequeue_buffer(Queue& queue, int32_t number, Route route, Site site) {
    const Call call{"DeQue", site};
    if (queue.depth) {
        if (queue.queued == 0) refuse(call, "the queue is empty", "call EnQue first");
        number = queue.order[0];
        __builtin_memmove(queue.order, queue.order + 1, --queue.queued);
    }
    Buffer& buffer = buffer_of(call, queue, number);
    if (buffer.state != Buffer::kQueued) refuse(call, "the tensor is not in the queue", "call EnQue first");
    buffer.state = Buffer::kHeld;
    drop_event(buffer, buffer.route);
    wait_flag(route.producer, route.consumer, event_of(number), site);
    return number;
}

void free_buffer(Queue& queue, int32_t number, Site site) {
    const Call call{"FreeTensor", site};
    Buffer& buffer = buffer_of(call, queue, number);
    if (buffer.state == Buffer::kFree)
        refuse(call, "the tensor has already been freed", "", Kind::kUseAfterFree);
    if (buffer.state == Buffer::kQueued) refuse(call, "the tensor is still in the queue", "call DeQue first");
    buffer.state = Buffer::kFree;
    buffer.route = queue.route;
    buffer.release_pending = true;
    hold_event(call, buffer, {queue.route.consumer, queue.route.producer});
    set_flag(queue.route.consumer, queue.route.producer, event_of(number), site);
}

bool has_idle_buffer(const Queue& queue) {
    for (int32_t index = 0; index < queue.buffer_count; ++index) {
        if (buffer_of({"HasIdleBuffer", {}}, queue, queue.first_buffer + index).state == Buffer::kFree)
            return true;
    }
    return false;
}

void await_releases(const Queue& queue, Site site) {
    for (int32_t number = queue.first_buffer; number < queue.first_buffer + queue.buffer_count; ++number) {
        await_release(buffer_of({"FreeAllEvent", site}, queue, number), number, site);
    }
}

UntypedTensor queue_tensor(AscendC::TPosition position, int32_t number) {
    const Buffer& buffer = registers().pipe->buffers[number];
    return {position, {buffer.address, buffer.address + buffer.bytes}, buffer.bytes, number};
}

UntypedTensor slice_buffer(Call call, AscendC::TPosition position, View buffer, uint64_t offset,
                           uint64_t bytes) {
    if (buffer.address % kBlockBytes)
        refuse(call, "the TBuf has no memory", "call InitBuffer for it first", Kind::kOutOfBounds);
    const View slice{static_cast<uint32_t>(buffer.address + offset), buffer.end};
    const Memory memory = memory_of(position);
    if (has(this_core().kind, memory) && check_aligned(call, "tensor", slice) &&
        buffer.address + offset + bytes > buffer.end)
        check_extent(call, "tensor", slice, bytes, memory);
    return {position, slice, static_cast<uint32_t>(bytes)};
}

AscendC::TTagType& user_tag(int32_t number) {
    const Call call{"SetUserTag or GetUserTag", {}};
    if (number < 0) refuse(call, "only a queue's tensor has a tag", "", Kind::kHardwareLimit);
    return live_pipe(call).buffers[number].user_tag;
}

}  // namespace devval_sim
