// The functions that simulator/control.py calls, and `report` of device_abi.h.

#include "base/settings.h"
#include "device/device.h"
#include "host/session.h"

using namespace devval_sim;

namespace {

void raise_report(const Report& report, const Ref<Access>& access, const Bytes& bytes, const char* format,
                  va_list arguments) {
    const Call& earlier = report.earlier;
    const uint64_t variety = hash_bytes(format, __builtin_strlen(format));
    raise({report.kind, report.severity, access->location, nullptr, variety}, [&] {
        Finding finding{
            access->describe() + ": " + text_of(format, arguments), {{access, bytes}}, report.hint};
        if (earlier.name && running_core)
            finding.sides.insert(finding.sides.begin(),
                                 {running_core->untracked_access({earlier.name, earlier.site})});
        return finding;
    });
}

}  // namespace

void devval_sim::report(const Report& report, const char* format, ...) {
    const Origin origin = DEVVAL_SIM_ORIGIN(report.what, report.site);
    va_list arguments;
    va_start(arguments, format);
    if (running_core) {
        const CoreCall core(origin);
        WorldLock lock;
        raise_report(report, core->untracked_access(origin), core->bytes_of({report.address, report.bytes}),
                     format, arguments);
    } else if (const HostCall call(origin); call.status == 0) {
        WorldLock lock;
        raise_report(report, call.access(), bytes_near(report.address, report.bytes), format, arguments);
    }
    va_end(arguments);
}

extern "C" {

DEVVAL_SIM_API void devval_sim_set_loop(int64_t loop) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status != 0) return;
    has_harness = true;
    device->host.loop = loop;
}

DEVVAL_SIM_API int devval_sim_name_buffer(const void* address, size_t bytes, const char* name) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status != 0 || !settings.checked) return call.status;
    const Bytes range = bytes_near(address, bytes);
    if (!range.allocation || range.allocation->freed || range.offset < 0 ||
        range.end() > range.allocation->bytes)
        return 1;
    range.allocation->name(range.offset, bytes, name);
    return 0;
}

DEVVAL_SIM_API void devval_sim_write_poison(int on) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status == 0) device->host_writes_poison = on;
}

DEVVAL_SIM_API void devval_sim_check_output(const char* name, const void* address, size_t bytes,
                                            uint32_t element_bytes, const bool* is_unchecked,
                                            uint64_t first_element) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status == 0 && settings.checked) {
        device->host_shadow.check_output({name, {address, bytes}, element_bytes, is_unchecked, first_element},
                                         device->host);
    }
}

DEVVAL_SIM_API void devval_sim_record_tasks(int on) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status == 0) device->is_recording = on;
}

DEVVAL_SIM_API void devval_sim_trace(int on) {
    DEVVAL_SIM_HOST_CALL(call);
    if (call.status == 0) device->is_tracing = on && !settings.trace_folder.empty();
}

// JSON lines, valid until the next call.
DEVVAL_SIM_API const char* devval_sim_take_tasks() {
    static std::string& taken = *new std::string;
    DEVVAL_SIM_HOST_CALL(call);
    taken = call.status == 0 ? std::exchange(device->records, "") : "";
    return taken.c_str();
}

}  // extern "C"
