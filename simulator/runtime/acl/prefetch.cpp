// ACL: the prefetch into the L2 cache. That cache is coherent, so a prefetch changes nothing but speed.

#include "acl/objects.h"

using namespace devval_sim;

aclError aclrtCmoAsync(void* address, size_t bytes, aclrtCmoType type, aclrtStream handle) {
    DEVVAL_SIM_HOST_CALL(call);
    Stream* stream = nullptr;
    if (const int status = find_stream(call, handle, stream)) return status;
    if (!address || bytes == 0) return refuse_parameter(call, "the pointer is null, or the size is 0");
    if (type != ACL_RT_CMO_TYPE_PREFETCH)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "aclrtCmoAsync: CANN has only the prefetch");
    if (!Operation(device->host, call.origin).admits({address, bytes}, false))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "aclrtCmoAsync: the bytes lie outside device memory");
    Task task{Task::Type::kWork, call.origin, "prefetch", 0, [] {}};
    task.prefetched = {address, bytes};
    submit(*stream, std::move(task));
    return 0;
}
