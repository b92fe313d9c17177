"""What bisheng compiles apart stays apart: the device code of two sources, and the two sides of one."""

from devval.system.files import write_files
from support.sdk import PROJECT, in_sdk

# Every source that includes this has a class of the same name.
SAME_NAMES = """
struct Operator {
    static constexpr int kTable[2] = {0, NUMBER};
    __aicore__ __attribute__((noinline)) Operator(int index) : value(kTable[index] * 10 + NUMBER) {}
    int value;
};
inline int& launches() { static int count; return count; }
static __global__ __vector__ void kernel(int index) { __builtin_printf("%d\\n", Operator(index).value); }
int LAUNCH() { kernel<<<1, nullptr, nullptr>>>(1); return ++launches(); }
"""
TWO_LAUNCHES = """
#include <cstdio>
#include "acl/acl.h"
int first(), second();
int main() {
    aclInit(nullptr), aclrtSetDevice(0), first();
    const int launches = second();
    aclrtSynchronizeDevice(), printf("%d\\n", launches);
}
"""

TWO_SIDES = """
#include <stdio.h>
#include "acl/acl.h"
#ifndef TILE
#define TILE 1
#endif
#ifndef LEVEL
#define LEVEL 1
#endif
constexpr int kTile = TILE;
struct Both {
    __aicore__ int on_device() const {
#if LEVEL > 1
        return -1;
#endif
        return LEVEL * 10 + kTile;
    }
    int on_host() const { return LEVEL * 10 + TILE; }
};
__global__ __vector__ void kernel() { printf("%d\\n", Both().on_device()); }
int main() {
    aclInit(nullptr), aclrtSetDevice(0), kernel<<<1, nullptr, nullptr>>>(), aclrtSynchronizeDevice();
    printf("%d\\n%d\\n", Both().on_host(), __builtin_LINE());
}
"""


def numbers(output):
    return [line.split()[-1] for line in output.splitlines() if line.split()[-1].lstrip("-").isdigit()]


def test_two_sources_keep_their_own_device_code_and_share_the_hosts_variables(tmp_path):
    write_files(tmp_path, {"same.asc": SAME_NAMES, "main.cpp": TWO_LAUNCHES})

    result = in_sdk(
        """
        bisheng -c same.asc -DNUMBER=1 -DLAUNCH=first -o first.o
        bisheng -c same.asc -DNUMBER=2 -DLAUNCH=second -o second.o
        g++ main.cpp first.o second.o -I"$ASCEND_HOME_PATH"/include -L"$ASCEND_HOME_PATH"/lib64 -lascendcl
        ./a.out
        """,
        tmp_path,
    )

    assert (result.code, numbers(result.output)) == (0, ["11", "22", "2"]), result


def test_a_macro_for_one_side_reaches_only_that_sides_functions(tmp_path):
    write_files(tmp_path, {"sides.asc": TWO_SIDES})
    flags = "-Xhost-start -DLEVEL=2 -Xhost-end -Xaicore-start -DTILE=3 -Xaicore-end"

    result = in_sdk(f"bisheng {flags} sides.asc && ./a.out", tmp_path)

    # The last number shows that the lines after a replaced body keep their numbers.
    assert numbers(result.output) == ["13", "21", "23"], result


def test_a_host_macro_that_changes_a_kernels_constant_is_refused(tmp_path):
    write_files(tmp_path, {"sides.asc": TWO_SIDES})

    result = in_sdk("bisheng -Xhost-start -DTILE=3 -Xhost-end -c sides.asc", tmp_path)

    assert result.code == 1 and "sides.asc:10: error: device code uses this declaration" in result.output, (
        result
    )


FILLS_L0A = """
#include "kernel_operator.h"
using namespace AscendC;
static __global__ __cube__ void kernel() {
    InitConstValue(LocalTensor<half>(TPosition::A2, 0, 256), InitConstValueParams<half>(1, FRACTALS, 0, 1));
}
int LAUNCH() { kernel<<<1, nullptr, nullptr>>>(); return 0; }
"""


def test_an_object_has_the_cube_instructions_only_if_it_calls_them(tmp_path):
    write_files(tmp_path, PROJECT | {"fill.asc": FILLS_L0A, "main.cpp": TWO_LAUNCHES})

    result = in_sdk(
        """
        bisheng -c kernel.asc
        bisheng -c fill.asc -DFRACTALS=1 -DLAUNCH=first -o first.o
        bisheng -c fill.asc -DFRACTALS=200 -DLAUNCH=second -o second.o
        g++ main.cpp first.o second.o -I"$ASCEND_HOME_PATH"/include -L"$ASCEND_HOME_PATH"/lib64 -lascendcl
        ./a.out
        """,
        tmp_path,
    )

    assert result.code == 4 and result.output.count("error: out_of_bounds") == 1, result
    assert "fill.asc:5" in result.output and "isa/cube" not in result.output, result
    has_them = [b"devval_sim4cube" in (tmp_path / name).read_bytes() for name in ("first.o", "kernel.o")]
    assert has_them == [True, False]
