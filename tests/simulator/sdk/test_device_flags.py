"""bisheng's flags that change what a kernel means. Each holds for the kernels of one object file."""

import re

import pytest

from devval.system.files import write_files
from support.sdk import PROJECT, in_sdk

# Each kernel is right only if the compiler adds something. NAME tells apart the objects made from this.
KERNELS = """
#include "kernel_operator.h"
using namespace AscendC;
namespace NAME {
__global__ __vector__ void needs_auto_sync(GM_ADDR) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 256);
    const LocalTensor<int32_t> numbers = buffer.Get<int32_t>();
    Duplicate(numbers, 9, 64);
    numbers.SetValue(0, 1);
}
__global__ __mix__(0, 1) void needs_ffts(GM_ADDR) { SyncAll(); }
__global__ __vector__ void needs_last_flush(GM_ADDR gm) { *gm = 1; }
__global__ __mix__(0, 1) void needs_auto_flush(GM_ADDR gm) {
    SetSyncBaseAddr(1);
    if (GetBlockIdx() == 0) gm[0] = 1;
    SyncAll();
    if (GetBlockIdx() == 1) gm[512] = gm[0];
    DataCacheCleanAndInvalid<uint8_t, CacheLine::ENTIRE_DATA_CACHE>(GlobalTensor<uint8_t>());
}
void launch(int which, GM_ADDR gm) {
    if (which == 0) needs_auto_sync<<<1, nullptr, nullptr>>>(gm);
    if (which == 1) needs_ffts<<<2, nullptr, nullptr>>>(gm);
    if (which == 2) needs_last_flush<<<1, nullptr, nullptr>>>(gm);
    if (which == 3) needs_auto_flush<<<2, nullptr, nullptr>>>(gm);
}
}
"""

# Each core prints its kind and place. The flags choose what else the source has.
CORES = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void tell_place() {
    WORK;
    printf("%s %ld of %ld\\n", name_of(devval_sim::this_core().kind), GetBlockIdx(), GetBlockNum());
}
#ifdef SECOND
__global__ __aicore__ void second_kernel() {}
#endif
int main() {
    aclrtSetDevice(0);
    tell_place<<<2, nullptr, nullptr>>>();
    return aclrtSynchronizeDevice();
}
"""

MAIN = """
#include <cstdlib>
#include "acl/acl.h"
namespace with { void launch(int, uint8_t*); }
namespace without { void launch(int, uint8_t*); }
int main(int, char** arguments) {
    void* gm;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc(&gm, 1024, ACL_MEM_MALLOC_HUGE_FIRST);
    (atoi(arguments[1]) ? with::launch : without::launch)(atoi(arguments[2]), static_cast<uint8_t*>(gm));
    return aclrtSynchronizeDevice() != 0;
}
"""


@pytest.fixture(scope="module")
def two_objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    write_files(folder, {"kernels.asc": KERNELS, "main.cpp": MAIN})
    result = in_sdk(
        """
        bisheng -c kernels.asc -DNAME=with -o with.o -mllvm -cce-aicore-dcci-insert-for-scalar=true
        bisheng -c kernels.asc -DNAME=without -o without.o --cce-auto-sync=off --cce-auto-set-ffts=false \\
            --cce-no-dcache-flush -mllvm -cce-aicore-dcci-insert-for-scalar=false
        bisheng main.cpp with.o without.o
        """,
        folder,
    )
    assert result.code == 0, result
    return folder


@pytest.mark.parametrize(
    ("kernel", "error"),
    [
        (0, "error: pipe_sync"),
        (1, "error: .*FFTS"),
        (2, "error: .*the store may be lost"),
        (3, "error: data_race"),
    ],
)
def test_each_object_of_a_program_keeps_its_own_flags(two_objects, kernel, error):
    helped, unhelped = (in_sdk(f"./a.out {which} {kernel}", two_objects) for which in (1, 0))

    assert (helped.code, helped.output) == (0, "")
    assert unhelped.code != 0 and re.search(error, unhelped.output), unhelped


def test_without_inference_the_cores_of_a_block_race_with_each_other(tmp_path):
    write_files(tmp_path, PROJECT)

    result = in_sdk(
        "bisheng main.cpp -xcce --cce-aicore-arch=dav-c220 -DTYPE= kernel.asc && ./a.out", tmp_path
    )

    assert result.code == 4 and re.search(r"error: data_race: .*core 1", result.output), result
    assert "(kernel.asc:7): the kernel has no type" in result.output


CUBE_WORK = "-DWORK='(void)TPosition::A1'"


@pytest.mark.parametrize(
    ("flags", "cube_cores", "vector_cores", "warning"),
    [
        ("-DWORK=", 0, 2, None),
        (CUBE_WORK, 2, 0, None),
        ("-DWORK='(void)TPosition::A1, (void)TPosition::VECIN'", 2, 4, None),
        ("-DWORK= -DSECOND", 2, 4, "ran all three"),
        ("-DWORK='if ASCEND_IS_AIC { return; }' --cce-auto-infer-kernel-type=false", 0, 4, None),
        ("-DWORK= -xcce --cce-aicore-arch=dav-c220-cube", 2, 0, None),
        (f"{CUBE_WORK} -xcce --cce-aicore-arch=dav-c220-vec", 0, 2, None),
        ("-DWORK='GetSubBlockIdx()' --npu-arch=dav-3510", 0, 4, "did not check the cube core"),
    ],
    ids=["vector", "cube", "mixed", "two kernels", "idle cube core", "cube arch", "vector arch", "950"],
)
def test_a_kernel_with_no_type_runs_on_the_cores_that_bisheng_would_start(
    tmp_path, flags, cube_cores, vector_cores, warning
):
    write_files(tmp_path, {"cores.asc": CORES})

    result = in_sdk(f"bisheng {flags} cores.asc && ./a.out", tmp_path)

    counts = {"cube": cube_cores, "vector": vector_cores}
    expected = [f"{kind} {core} of 2" for kind, count in counts.items() for core in range(count)]
    assert (result.code, sorted(re.findall(r"\w+ \d of \d", result.output))) == (0, expected), result
    assert warning in result.output if warning else "no type" not in result.output, result


def test_a_program_for_another_arch_runs_on_that_arch_and_on_no_other(tmp_path):
    write_files(tmp_path, PROJECT)

    by_hand = in_sdk("bisheng --npu-arch=dav-3510 kernel.asc main.cpp && ./a.out", tmp_path)
    on_2201 = in_sdk("devval exec --soc-profile ascend910b1 a.out", tmp_path)

    assert (by_hand.code, by_hand.output) == (0, "Ascend950PR_9579: 42\n")
    assert on_2201.code == 4 and "built for arch 3510" in on_2201.output, on_2201


WORKSPACES = """
#include "acl/acl.h"
#include "kernel_tensor.h"
__global__ __mix__(0, 1) void fill(GM_ADDR first, GM_ADDR second, __gm__ uint8_t* third = nullptr) {
    AscendC::printf("%ld %ld %ld\\n", second - first, third - first, GetSysWorkSpacePtr() - first);
    *second = 1;
}
int main() {
    uint8_t* gm;
    aclrtSetDevice(0), aclrtMalloc((void**)&gm, (16 << 20) + 64, ACL_MEM_MALLOC_HUGE_FIRST);
    fill<<<1, nullptr, nullptr>>>(gm, nullptr, nullptr);
    fill<<<1, nullptr, nullptr>>>(gm, gm + 32, gm + 64);
    return aclrtSynchronizeDevice();
}
"""


@pytest.mark.parametrize(
    ("tiling", "printed"), [("", f"32 {2**24 + 64} 64\n"), ("-DHAVE_TILING=1", f"{2**24 + 32} 64 32\n")]
)
def test_ascendc_library_keeps_the_start_of_a_workspace_and_skips_a_mix_kernel_without_one(
    tmp_path, tiling, printed
):
    write_files(tmp_path, {"main.asc": WORKSPACES})

    result = in_sdk(
        f"bisheng --devval-ascendc-library -DHAVE_WORKSPACE {tiling} main.asc && ./a.out", tmp_path
    )

    assert (result.code, result.output) == (0, f"[PE 0 core 0] {printed}")
