// ACL: the version, the chip's figures, and options that hold for the whole process.

#include <cstdio>
#include <cstdlib>

#include "acl/objects.h"
#include "base/settings.h"

using namespace devval_sim;

// build.py adds it when it links the library.
extern "C" const char devval_sim_cann_version[];

namespace {

int count_cores(const HostCall& call, aclrtDevResLimitType resource, uint32_t* count) {
    if (!count) return refuse_parameter(call, "the result's pointer is null");
    *count = resource == ACL_RT_DEV_RES_CUBE_CORE ? chip().cube_cores : chip().vector_cores;
    return call.status;
}

// Both options ask for results that do not vary from run to run, which the simulator's never do.
int check_option(const HostCall& call, aclSysParamOpt option) {
    if (option == ACL_OPT_DETERMINISTIC || option == ACL_OPT_STRONG_CONSISTENCY) return call.status;
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s: the simulator has no option %d", call.origin.what,
                option);
}

}  // namespace

aclError aclsysGetCANNVersion(aclCANNPackageName package, aclCANNPackageVersion* version) {
    if (!version) return fail(ACL_ERROR_INVALID_PARAM, "aclsysGetCANNVersion: the result's pointer is null");
    // There is no driver. Frameworks ask as a matter of course, so this leaves no error message behind.
    if (package == ACL_PKG_NAME_DRIVER) return ACL_ERROR_INVALID_FILE;
    *version = {};
    snprintf(version->version, sizeof(version->version), "%s", devval_sim_cann_version);
    sscanf(devval_sim_cann_version, "%9[^.].%9[^.].%9s", version->majorVersion, version->minorVersion,
           version->releaseVersion);
    return 0;
}

aclError aclrtGetDeviceInfo(uint32_t id, aclrtDevAttr attribute, int64_t* value) {
    DEVVAL_SIM_HOST_CALL(call);
    if (!value) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = check_device_id(call, id)) return status;
    const std::pair<aclrtDevAttr, int64_t> figures[] = {
        {ACL_DEV_ATTR_AICORE_CORE_NUM, chip().cube_cores},
        {ACL_DEV_ATTR_CUBE_CORE_NUM, chip().cube_cores},
        {ACL_DEV_ATTR_VECTOR_CORE_NUM, chip().vector_cores},
        {ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, chip().bytes_of(Memory::kUb)},
        {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, chip().memory_bytes},
        {ACL_DEV_ATTR_NPU_ARCH, atoi(chip().arch)},
    };
    for (const auto& [known, figure] : figures) {
        if (known != attribute) continue;
        *value = figure;
        return 0;
    }
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "aclrtGetDeviceInfo: the simulator has no figure for attribute %d", attribute);
}

aclError aclGetDeviceCapability(uint32_t id, aclDeviceInfo figure, int64_t* value) {
    DEVVAL_SIM_HOST_CALL(call);
    if (!value) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = check_device_id(call, id)) return status;
    const int64_t figures[] = {chip().cube_cores, chip().vector_cores, l2_bytes()};
    if (static_cast<size_t>(figure) >= std::size(figures)) return refuse_parameter(call, "no such figure");
    *value = figures[figure];
    return 0;
}

// The simulator has no call that sets a limit, so these two give all of the chip's cores.
aclError aclrtGetDeviceResLimit(int32_t id, aclrtDevResLimitType resource, uint32_t* count) {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = check_device_id(call, id)) return status;
    return count_cores(call, resource, count);
}

aclError aclrtGetResInCurrentThread(aclrtDevResLimitType resource, uint32_t* count) {
    DEVVAL_SIM_HOST_CALL(call);
    return count_cores(call, resource, count);
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode) {
    if (mode == ACL_RT_OVERFLOW_MODE_INFNAN) return 0;
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "aclrtSetDeviceSatMode: the simulator has only ACL_RT_OVERFLOW_MODE_INFNAN");
}

aclError aclrtSetSysParamOpt(aclSysParamOpt option, int64_t value) {
    DEVVAL_SIM_HOST_CALL(call);
    if (const int status = check_option(call, option)) return status;
    acl().options[option] = value;
    return 0;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt option, int64_t value) {
    return aclrtSetSysParamOpt(option, value);
}

aclError aclrtGetSysParamOpt(aclSysParamOpt option, int64_t* value) {
    DEVVAL_SIM_HOST_CALL(call);
    if (!value) return refuse_parameter(call, "the result's pointer is null");
    if (const int status = check_option(call, option)) return status;
    *value = acl().options[option];
    return 0;
}

const char* aclrtGetSocName() { return chip().soc_version; }
