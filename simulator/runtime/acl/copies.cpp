// ACL: allocating, copying and filling memory.

#include <cstring>

#include "acl/objects.h"
#include "base/settings.h"
#include "check/flags/limits.h"
#include "device/aliases.h"

using namespace devval_sim;

namespace {

// A copy of at least this size releases the lock while it runs, so that other PEs' hosts are not held up.
constexpr size_t kUnlockedBytes = 64 << 10;

bool is_pageable(const void* address) { return addresses.space_of(address) == Space::kNone; }

bool is_on_host(const void* address) { return is_pageable(address) || addresses.pinned.holds(address); }

int reserve_block(const HostCall& call, Space space, void** address, size_t bytes) {
    if (const int status = require_device(call)) return status;
    if (!address || bytes == 0)
        return refuse_parameter(call, address ? "the size is 0" : "the result's pointer is null");
    *address = allocate(space, bytes, call.origin);
    if (*address) return 0;
    return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%s: %zu bytes are more than is free", call.origin.what,
                bytes);
}

int allocate_block(const Origin& origin, Space space, void** address, size_t bytes) {
    const int status = reserve_block(HostCall(origin), space, address, bytes);
    if (status == 0) prepare_pages(space, static_cast<char*>(*address), bytes);
    return status;
}

int free_block(const HostCall& call, Space space, void* address) {
    if (call.status != 0) return call.status;
    if (!address) return refuse_parameter(call, "the pointer is null");
    const Ref<Access> access = settings.checked ? call.access(AccessKind::kFree) : nullptr;
    if (deallocate(space, address, access, device->host.clock)) return 0;
    const Bytes block = bytes_near(address, 0);
    if (block.allocation && block.allocation->freed && block.offset == 0) {
        raise({Kind::kUseAfterFree, Severity::kError, access->location}, [&] {
            return Finding{text("%s frees %s again, after %s", access->describe().c_str(),
                                block.buffer().first.c_str(), block.allocation->freed->describe().c_str()),
                           {{block.allocation->freed, block}, {access, block}}};
        });
    }
    return fail(ACL_ERROR_RT_PARAM_INVALID, "%s: %p is not the start of a block that it may free",
                call.origin.what, address);
}

// CANN's documents forbid this, but SHMEM's own tests do it and require success.
int free_pinned_block_as_device_memory(const HostCall& call, void* address) {
    const Bytes block = bytes_near(address, 0);
    if (const int status = free_block(call, Space::kPinned, address)) return status;
    if (!block.allocation) return 0;
    const Ref<Access> access = call.access(AccessKind::kFree);
    raise({Kind::kUseAfterFree, Severity::kWarning, access->location}, [&] {
        return Finding{text("%s frees %s, which is pinned host memory", access->describe().c_str(),
                            block.buffer().first.c_str()),
                       {{access, block}},
                       "use aclrtFreeHost"};
    });
    return 0;
}

int check_sizes(const HostCall& call, bool has_pointers, size_t capacity, size_t bytes) {
    if (call.status != 0) return call.status;
    if (!has_pointers) return refuse_parameter(call, "a pointer is null");
    if (bytes <= capacity) return 0;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "%s: %zu bytes do not fit in %zu", call.origin.what, bytes,
                capacity);
}

bool is_host_polling(const Range& source) {
    AclState& state = acl();
    const bool is_repeat = std::exchange(state.last_read, source.address) == source.address;
    state.repeated_reads = is_repeat ? state.repeated_reads + 1 : 1;
    return state.repeated_reads >= limits::kReadsOfHostPoll && !is_on_host(source.address);
}

// A synchronous copy or fill. It does not wait for work that is queued on any stream.
int change_now(const HostCall& call, const Range& destination, const Range& source,
               const std::function<void()>& change) {
    if (is_blocking_forbidden()) {
        return refuse_in_capture(
            call, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, "blocks during a capture, and is not recorded",
            "use the Async form with pinned memory, or make the call before the capture");
    }
    const bool is_poll = source.address && is_host_polling(source);
    // Devices run only while the host waits, so the bytes would otherwise never change.
    if (const int status = is_poll ? let_devices_run(call.origin) : 0) return status;
    Operation operation(device->host, call.origin);
    operation.may_touch_guards = true;
    operation.is_host_poll = is_poll;
    const bool is_admitted = (is_pageable(source.address) || operation.read(source)) &&
                             (is_pageable(destination.address) || operation.write(destination));
    if (!is_admitted)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s: the bytes lie outside device memory", call.origin.what);
    operation.flow.writes_poison = device->host_writes_poison;
    if (source.address) {
        operation.flow.copy({const_cast<void*>(destination.address), source.address, source.bytes,
                             source.count, destination.stride, source.stride});
    }
    if (destination.bytes >= kUnlockedBytes) {
        const SessionUnlock unlock;
        change();
    } else {
        change();
    }
    operation.finish();
    if (!is_on_host(destination.address)) device->note_host_write();
    return 0;
}

int copy_now(const HostCall& call, const Copy& asked) {
    const Copy copy = aliases.resolve(asked);
    return change_now(call, {copy.destination, copy.bytes, copy.count, copy.destination_stride},
                      {copy.source, copy.bytes, copy.count, copy.source_stride}, [&] { move_bytes(copy); });
}

Task runtime_task(const HostCall& call, const char* kind, std::function<void()> body) {
    Task task{Task::Type::kWork, call.origin, kind, 0, std::move(body)};
    task.is_runtime_copy = true;
    task.writes_poison = device->host_writes_poison;
    return task;
}

}  // namespace

aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy) {
    return allocate_block(DEVVAL_SIM_ORIGIN(__func__, {}), Space::kDevice, address, bytes);
}

aclError aclrtMallocAlign32(void** address, size_t bytes, aclrtMemMallocPolicy) {
    return allocate_block(DEVVAL_SIM_ORIGIN(__func__, {}), Space::kDevice, address, round_up(bytes, 32));
}

aclError aclrtMallocHost(void** address, size_t bytes) {
    return allocate_block(DEVVAL_SIM_ORIGIN(__func__, {}), Space::kPinned, address, bytes);
}

aclError aclrtFree(void* address) {
    DEVVAL_SIM_HOST_CALL(call);
    return addresses.pinned.holds(address) ? free_pinned_block_as_device_memory(call, address)
                                           : free_block(call, Space::kDevice, address);
}

aclError aclrtFreeHost(void* address) {
    DEVVAL_SIM_HOST_CALL(call);
    return free_block(call, Space::kPinned, address);
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free_bytes, size_t* total_bytes) {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = require_device(call)) return status;
    if (!free_bytes || !total_bytes) return refuse_parameter(call, "a result's pointer is null");
    *total_bytes = chip().memory_bytes;
    *free_bytes = *total_bytes - allocated_device_bytes();
    return 0;
}

aclError aclrtMemcpy(void* destination, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind) {
    if (bytes == 0) return 0;
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = check_sizes(call, destination && source, capacity, bytes)) return status;
    return copy_now(call, {destination, source, bytes});
}

aclError aclrtMemcpy2d(void* destination, size_t destination_pitch, const void* source, size_t source_pitch,
                       size_t width, size_t height, aclrtMemcpyKind) {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status =
            check_sizes(call, destination && source, std::min(destination_pitch, source_pitch), width))
        return status;
    if (height > UINT32_MAX) return refuse_parameter(call, "there are too many rows");
    return copy_now(call, {destination, source, width, static_cast<uint32_t>(height),
                           static_cast<int64_t>(destination_pitch), static_cast<int64_t>(source_pitch)});
}

aclError aclrtMemcpyAsync(void* destination, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind, aclrtStream handle) {
    if (bytes == 0) return 0;
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (const int status = check_sizes(call, destination && source, capacity, bytes)) return status;
    if (const int status = find_stream(call, handle, stream)) return status;
    destination = aliases.resolve(destination, bytes);
    source = aliases.resolve(source, bytes);
    if (is_on_host(destination) && is_on_host(source)) {
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "aclrtMemcpyAsync cannot copy from host to host");
    }
    if (is_pageable(destination) || is_pageable(source)) {
        if (stream->capture || is_blocking_forbidden()) {
            return refuse_in_capture(
                call, stream->capture ? ACL_ERROR_RT_PARAM_INVALID : ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
                "copies pageable host memory during a capture, and is not recorded",
                "get the host's buffer from aclrtMallocHost");
        }
        if (const int status = synchronise(*stream, {call.origin, {}})) return status;
        return copy_now(call, {destination, source, bytes});
    }
    Task task = runtime_task(call, "memcpy", [=] { move_bytes({destination, source, bytes}); });
    task.reads = {{source, bytes}};
    task.writes = {{destination, bytes}};
    submit(*stream, std::move(task));
    return 0;
}

aclError aclrtMemset(void* address, size_t capacity, int32_t value, size_t bytes) {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = check_sizes(call, address, capacity, bytes)) return status;
    address = aliases.resolve(address, bytes);
    return change_now(call, {address, bytes}, {nullptr, 0}, [&] { memset(address, value, bytes); });
}

aclError aclrtMemsetAsync(void* address, size_t capacity, int32_t value, size_t bytes, aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (const int status = check_sizes(call, address, capacity, bytes)) return status;
    if (const int status = find_stream(call, handle, stream)) return status;
    address = aliases.resolve(address, bytes);
    if (is_pageable(address))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "aclrtMemsetAsync cannot fill pageable host memory");
    Task task = runtime_task(call, "memset", [=] { memset(address, value, bytes); });
    task.writes = {{address, bytes}};
    submit(*stream, std::move(task));
    return 0;
}
