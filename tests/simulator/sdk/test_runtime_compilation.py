"""Kernels that a program compiles while it runs, and launches by handle."""

from devval.system.files import write_files
from support.sdk import in_sdk

PROGRAM = r"""
#include <cstdio>
#include <string>
#include "acl/acl.h"
#include "acl/acl_rt_compile.h"

const char* kSource = R"(
#include "own/step.h"
extern "C" __global__ __vector__ void store(__gm__ int* to, int8_t index, int value) { to[index] = value; }
#ifndef __DAV_CUBE__
#undef STEP
#define STEP 0
#endif
namespace mine { template <int kBy> __global__ __cube__ void scale(__gm__ int* to) { *to *= kBy + STEP; } }
)";

std::string log_of(aclrtcProg program) {
    size_t bytes;
    aclrtcGetCompileLogSize(program, &bytes);
    std::string log(bytes, ' ');
    aclrtcGetCompileLog(program, log.data());
    return log;
}

int main() {
    aclrtcProg program, faulty;
    const char *header = "#define STEP OPTION", *name = "own/step.h", *option = "-DOPTION=1", *lowered = "";
    aclrtcCreateProg(&faulty, "\nint x = absent;", "faulty.asc", 0, nullptr, nullptr);
    const int status = aclrtcCompileProg(faulty, 0, nullptr);
    printf("%d %s\n", status, log_of(faulty).c_str());

    aclrtcCreateProg(&program, kSource, "kernels.asc", 1, &header, &name);
    aclrtcAddNameExpr(program, "mine::scale<2>");
    printf("too early: %d\n", aclrtcGetLoweredName(program, "mine::scale<2>", &lowered));
    if (aclrtcCompileProg(program, 1, &option)) return puts(log_of(program).c_str());
    aclrtcGetLoweredName(program, "mine::scale<2>", &lowered);
    size_t bytes;
    aclrtcGetBinDataSize(program, &bytes);
    std::string data(bytes, ' ');
    aclrtcGetBinData(program, data.data());

    aclrtBinHandle binary;
    aclrtFuncHandle store, scale;
    void* numbers;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc(&numbers, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    printf("no binary: %d\n", aclrtBinaryLoadFromData(kSource, 64, nullptr, &binary));
    if (aclrtBinaryLoadFromData(data.data(), bytes, nullptr, &binary)) return 1;
    printf("no kernel: %d\n", aclrtBinaryGetFunction(binary, "scale", &scale));
    if (aclrtBinaryGetFunction(binary, "store", &store)) return 1;
    if (aclrtBinaryGetFunction(binary, lowered, &scale)) return 1;
    int8_t index = 0;
    int value = 14;
    void* arguments[] = {&numbers, &index, &value};
    aclrtLaunchKernelWithArgsArray(store, 1, nullptr, nullptr, arguments);
    aclrtLaunchKernelWithArgsArray(scale, 1, nullptr, nullptr, arguments);
    value = 0;
    aclrtSynchronizeDevice(), aclrtMemcpy(&value, 4, numbers, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%s gives %d\n", lowered, value);

    index = 16;
    aclrtLaunchKernelWithArgsArray(store, 1, nullptr, nullptr, arguments), aclrtSynchronizeDevice();
    aclrtBinaryUnLoad(binary);
    printf("unloaded: %d\n", aclrtLaunchKernelWithArgsArray(store, 1, nullptr, nullptr, arguments));
}
"""


def test_kernels_from_text_run_checked_and_each_misuse_has_its_status(tmp_path):
    write_files(tmp_path, {"main.cpp": PROGRAM})
    (tmp_path / "scratch").mkdir()

    result = in_sdk(
        """
        g++ main.cpp -I"$ASCEND_HOME_PATH"/include -L"$ASCEND_HOME_PATH"/lib64 -lascendcl -lacl_rtc
        TMPDIR=$PWD/scratch ./a.out
        """,
        tmp_path,
    )

    for expected in (
        "176003 faulty.asc:2: error: 'absent' was not declared",
        "too early: 176006\nno binary: 100000\nno kernel: 507027\n_ZN4mine5scaleILi2EEEvPi gives 42\n",
        "unloaded: 107017",
        "error: out_of_bounds",
        "kernels.asc:3",
    ):
        assert expected in result.output, result
    assert result.code == 4 and not any((tmp_path / "scratch").iterdir())
