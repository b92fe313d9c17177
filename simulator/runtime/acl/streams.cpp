// ACL: streams, and putting kernels and other tasks on them.

#include "acl/objects.h"

using namespace devval_sim;

namespace {

constexpr size_t kMaxStreams = 1984;
constexpr uint32_t kMaxBlocks = 65535;

int create_user_stream(const HostCall& call, aclrtStream* handle) {
    if (const int status = require_device(call)) return status;
    if (!handle) return refuse_parameter(call, "the result's pointer is null");
    if (device->streams.size() >= kMaxStreams)
        return fail(ACL_ERROR_RT_NO_STREAM_RESOURCE, "a device has at most %zu streams", kMaxStreams);
    *handle = acl().streams.emplace_back(&device->create_stream());
    return 0;
}

// Like find_stream, but refuses a stream that is capturing.
int find_live_stream(const HostCall& call, aclrtStream handle, Stream*& stream) {
    if (const int status = find_stream(call, handle, stream)) return status;
    if (!stream->capture) return 0;
    return refuse_in_capture(call, ACL_ERROR_RT_STREAM_CAPTURED, "acts on a stream while it captures",
                             "captured tasks do not run: end the capture, then replay the graph");
}

int destroy_user_stream(const HostCall& call, aclrtStream handle, bool waits) {
    Stream* stream = nullptr;
    if (const int status = find_live_stream(call, handle, stream)) return status;
    const auto entry = std::find(acl().streams.begin(), acl().streams.end(), stream);
    if (entry == acl().streams.end())
        return refuse_parameter(call, "the stream is not one that the program created");
    acl().streams.erase(entry);
    const int status = waits ? synchronise(*stream, {call.origin, {}}) : 0;
    device->abort_stream(*stream);
    device->host_learns(stream->actor.clock);
    device->destroy_stream(*stream);
    return status;
}

int synchronise_stream(const HostCall& call, aclrtStream handle, int32_t milliseconds) {
    Stream* stream = nullptr;
    int64_t timeout = 0;
    if (const int status = read_timeout(call, milliseconds, timeout)) return status;
    if (const int status = find_live_stream(call, handle, stream)) return status;
    return synchronise(*stream, {call.origin, {}, timeout});
}

// Calls `run(closure)`, and destroys the closure along with the last copy of the function.
std::function<void()> owning_call(void (*run)(void*), void (*destroy)(void*), void* closure) {
    const std::shared_ptr<void> owner(closure, [destroy](void* owned) {
        if (destroy) destroy(owned);
    });
    return [run, owner] { run(owner.get()); };
}

}  // namespace

int devval_sim::launch(const Launch& launch) {
    const HostCall call(DEVVAL_SIM_ORIGIN(launch.name, launch.site));
    Task task{Task::Type::kKernel, call.origin, "kernel", launch.blocks,
              owning_call(launch.run, launch.destroy, launch.closure)};
    task.is_user_kernel = true;
    task.build = launch.build;
    task.arguments.assign(launch.arguments, launch.arguments + launch.argument_count);
    Stream* stream = nullptr;
    int status = find_stream(call, launch.stream, stream);
    std::string fault = status != 0 ? "has no device, or no such stream" : "";
    if (status == 0 && (launch.blocks == 0 || launch.blocks > kMaxBlocks)) {
        fault = text("has %u blocks; the chip takes 1 to %u", launch.blocks, kMaxBlocks);
        status = fail(ACL_ERROR_RT_PARAM_INVALID, "the launch of %s %s", launch.name, fault.c_str());
    }
    for (const CoreKind kind : kCoreKinds) {
        if (status != 0 || launch.build.type.cores(kind) <= chip().cores(kind)) continue;
        fault = text("needs %u %s cores for each block, and the chip has %u", launch.build.type.cores(kind),
                     name_of(kind), chip().cores(kind));
        status = fail(ACL_ERROR_RT_PARAM_INVALID, "the launch of %s %s", launch.name, fault.c_str());
    }
    if (status == 0) submit(*stream, std::move(task));
    if (status == 0 || call.status != 0) return status;

    // A launch returns nothing to its caller, so a kernel that never ran could pass unnoticed.
    WorldLock lock;
    const Ref<Access> access = call.access();
    raise({Kind::kHardwareLimit, Severity::kError, access->location}, [&] {
        return Finding{text("the launch of %s %s, so the kernel does not run", access->describe().c_str(),
                            fault.c_str()),
                       {{access}}};
    });
    return status;
}

int devval_sim::enqueue(const DeviceTask& work) {
    HostCall call(DEVVAL_SIM_ORIGIN("a device task", {}));
    call.origin.what = lasting(work.name);
    Task task{Task::Type::kWork, call.origin, "kernel", 1, owning_call(work.run, work.destroy, work.closure)};
    task.is_user_kernel = true;
    task.reads.assign(work.reads, work.reads + work.read_count);
    task.writes.assign(work.writes, work.writes + work.write_count);
    Stream* stream = nullptr;
    if (const int status = find_stream(call, work.stream, stream)) return status;
    submit(*stream, std::move(task));
    return 0;
}

aclError aclrtCreateStream(aclrtStream* handle) {
    DEVVAL_SIM_HOST_CALL(call);
    return create_user_stream(call, handle);
}

// Priority and flags affect only speed on a card, so they are ignored.
aclError aclrtCreateStreamWithConfig(aclrtStream* handle, uint32_t, uint32_t) {
    DEVVAL_SIM_HOST_CALL(call);
    return create_user_stream(call, handle);
}

aclError aclrtDestroyStream(aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    return destroy_user_stream(call, handle, true);
}

aclError aclrtDestroyStreamForce(aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    return destroy_user_stream(call, handle, false);
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* handle) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (!handle) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = find_stream(call, nullptr, stream)) return status;
    *handle = stream;
    return 0;
}

aclError aclrtStreamGetId(aclrtStream handle, int32_t* id) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (!id) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = find_stream(call, handle, stream)) return status;
    *id = stream->id;
    return 0;
}

aclError aclrtSetStreamFailureMode(aclrtStream handle, uint64_t mode) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (const int status = find_stream(call, handle, stream)) return status;
    if (mode > ACL_STOP_ON_FAILURE) return refuse_parameter(call, "that is not a failure mode");
    stream->stops_on_failure = mode == ACL_STOP_ON_FAILURE;
    return 0;
}

aclError aclrtSetStreamAttribute(aclrtStream handle, aclrtStreamAttr attribute, aclrtStreamAttrValue* value) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (!value) return refuse_parameter(call, "the value's pointer is null");
    if (const int status = find_stream(call, handle, stream)) return status;
    if (attribute == ACL_STREAM_ATTR_FAILURE_MODE)
        return aclrtSetStreamFailureMode(handle, value->failureMode);
    // This one only makes a capture keep its operators' shapes for the card's profiler.
    if (attribute == ACL_STREAM_ATTR_CACHE_OP_INFO) return 0;
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "aclrtSetStreamAttribute: the simulator has no attribute %d", attribute);
}

aclError aclrtSynchronizeStream(aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    return synchronise_stream(call, handle, -1);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t milliseconds) {
    DEVVAL_SIM_HOST_CALL(call);
    return synchronise_stream(call, handle, milliseconds);
}

aclError aclrtStreamQuery(aclrtStream handle, aclrtStreamStatus* result) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (!result) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = find_live_stream(call, handle, stream)) return status;
    if (const int status = stream->steps.empty() ? 0 : let_devices_run(call.origin)) return status;
    *result = stream->steps.empty() ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    if (stream->steps.empty()) device->host_learns(stream->actor.clock);
    return 0;
}

aclError aclrtStreamAbort(aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (const int status = find_live_stream(call, handle, stream)) return status;
    if (stream->steps.empty()) return 0;
    device->abort_stream(*stream);
    device->host_learns(stream->actor.clock);
    stream->error = ACL_ERROR_RT_STREAM_ABORT;
    stream->error_message = text("stream %d was aborted", stream->id);
    return 0;
}
