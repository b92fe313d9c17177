"""Kernel code that bisheng would refuse is a build error on the simulator, and nothing else is."""

import re

import pytest

from devval.contracts.errors import BuildError
from devval.contracts.kernels import BuildRequest
from devval.simulator.build import build_kernels
from devval.toolchain.kernel_code import OPT_OUT
from support.snippets import A3, ASCEND950, profile

PREAMBLE = """\
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <new>
#include <vector>
#include "kernel_operator.h"
#include "shmem.h"
#ifndef __aicore__
#define __aicore__
#endif
using Index = uint32_t;
int on_host(int n) { std::vector<double> all(n, 0.1); return std::exp(all[0] * n) + unsigned(n) * 0.3f; }
static int private_on_host(int n) { return n; }
int elsewhere_on_host(int n);
namespace other { __aicore__ int elsewhere(int n); }
constexpr int twice(int n) { return 2 * n; }
__aicore__ [[nodiscard]] inline int thrice(int n) { return 3 * n; }
__host__ __aicore__ inline int on_both(int n) { return n + 1; }
__host_aicore__ inline double for_the_host(double x) { return x * 0.3; }
double host_user(double x) { return for_the_host(x) + private_on_host(1); }
struct Unmarked { Unmarked() { n = 1; } int get() { return n; } int n; };
template <int> struct Outer { struct Inner { int get() const { return n; } int n; }; };
struct Implicit { int n = 1; AscendC::TPipe pipe; };
template <typename> struct Long { AscendC::TPipe pipe; };
struct Defaulted { Defaulted() = default; int n = 2; };
struct Marked { __aicore__ Marked(int n) : n(n) {} __aicore__ virtual int get() { return n; } int n; };
#ifdef NEEDS_CLANG
struct Dialect { template <int> void function(); template <> void function<0>() {} };
#endif
struct Heir : Marked { using Marked::Marked; };
template <typename T> __aicore__ T pick(T x) { if constexpr (sizeof(T) == 8) return x * 0.3; else return x; }
#define PARAMETERS [[maybe_unused]] __gm__ float* f, [[maybe_unused]] __gm__ int32_t* i, \\
    [[maybe_unused]] __gm__ Index* u, [[maybe_unused]] __gm__ double* d, [[maybe_unused]] __gm__ half* h, \\
    [[maybe_unused]] __gm__ bfloat16_t* b, [[maybe_unused]] Index index
"""

REFUSED_EVERYWHERE = {
    "d[0] = d[1] + d[2];": "double",
    "f[0] = f[1] * 0.3;": "double",
    "i[0] = f[0] > 0.1;": "double",
    "double sum = i[0]; d[0] = sum;": "double",
    "h[0] = d[0];": "double",
    "auto scaled = [](float x) { return x * 0.3; }; f[0] = scaled(f[1]);": "double",
    "f[0] = std::exp(f[1]);": "std::exp, but the STL",
    "i[0] = std::min(i[1], i[2]);": "std::min, but the STL",
    "std::vector<int> all(i[0]); i[1] = all[0];": "std::allocator|std::vector",
    "std::array<int, 2> all{}; i[1] = all[i[0]];": "std::array",
    "i[0] = on_host(i[1]);": "on_host, which is a host function; declare it __aicore__",
    "i[0] = private_on_host(i[1]);": "private_on_host, which is a host function",
    "i[0] = elsewhere_on_host(i[1]);": "elsewhere_on_host, which is a host function",
    "i[0] = twice(i[1]);": "twice, which is a host function",
    "Unmarked object; i[0] = object.n;": "Unmarked::Unmarked, which is a host function",
    "i[0] = reinterpret_cast<Unmarked*>(i)->get();": "Unmarked::get, which is a host function",
    "f[0] = expf(f[1]);": "expf, which is a host function",
    "i[0] = rand();": "rand, which is a host function",
    "aclshmem_free(i);": "aclshmem_free, which is a host function",
    "i = new int32_t; i[0] = 1;": "new or delete",
    "if (i[0]) throw 1;": "exception",
    "i[0] = reinterpret_cast<Marked*>(i)->get();": "virtual",
    "aclshmem_sync_all();": "never defines it; call aclshmem_barrier_all",
    "aclshmem_sync(ACLSHMEM_TEAM_WORLD);": "never defines it",
}
REFUSED_ON_2201 = {
    "f[0] = u[0];": "unsigned",
    "f[0] = index;": "unsigned",
    "u[0] = static_cast<uint32_t>(f[0]);": "unsigned",
    "f[0] = index * 2;": "unsigned",
    "u[0] *= f[1];": "unsigned",
    "h[0] = index;": "unsigned",
    "h[0] = h[1] + h[2];": "arithmetic for half",
    "h[0] *= h[1];": "arithmetic for half",
    "b[0] = b[1] - b[2];": "arithmetic for half or bfloat16_t",
    "f[0] = b[0];": "ToFloat",
    "b[0] = f[0];": "ToBfloat16",
}
# In clang's intermediate form this cast looks like the conversion of an operand.
REFUSED_ON_2201_WITH_GXX = {"f[0] = f[1] / (float)index;": "unsigned"}
ALLOWED = [
    "d[0] = d[1]; d[2] = 0.1; aclshmem_double_p(d, d[3], 0);",
    "constexpr double third = 1.0 / 3; f[0] = third; h[0] = 0.1; b[0] = 1.5f; f[1] = 2u;",
    "constexpr int size = std::max(twice(4), 2); i[size] = twice(3);",
    "f[0] = std::numeric_limits<float>::max(); i[0] = std::is_same<int, Index>::value;",
    "f[0] = static_cast<int64_t>(u[0]); f[1] = static_cast<int32_t>(static_cast<uint8_t>(index));",
    "f[0] = f[1] / index; f[2] *= u[0]; if (f[3] < 0 || f[3] >= index) i[0] = f[4] == u[1];",
    "i[0] = 1; " * 500 + "f[0] = f[1] / index;",
    "u[0] = static_cast<int32_t>(f[0]); f[1] = AscendC::GetBlockIdx();",
    "h[0] = float(h[1]) + float(h[2]); h[3] = i[0]; b[0] = AscendC::ToBfloat16(AscendC::ToFloat(b[1]));",
    "f[0] = f[1] * 0.5; i[0] = f[2] > 1.0;",
    "f[0] = 1.0f / sqrt(f[1]); i[0] = abs(i[1]); f[2] = abs(f[3]);",
    "using namespace std; i[0] = min(i[1], i[2]); i[3] = AscendC::Std::max(i[1], i[2]);",
    "i[0] = thrice(i[1]) + on_both(i[2]) + other::elsewhere(i[3]); f[0] = pick(f[1]);",
    "Long<std::make_index_sequence<300>> of_a_long_name; i[0] = 1;",
    "Implicit one; Defaulted two, three = two; Heir four(1); two = three; i[0] = one.n + two.n + four.n;",
    "i[0] = reinterpret_cast<Outer<1>::Inner*>(i)->get();",
    "auto add = [&](int n) { return n + i[0]; }; i[1] = add(2);",
    "auto next = [](auto n) __aicore__ { return n + 1; }; i[1] = next(i[0]);",
    "i[0] = std::move(i[1]); new (i) int32_t(1); i[2] = __builtin_popcount(index);",
    'AscendC::printf("%f (double) x", f[0]); printf("text\\n"); ascendc_assert(f[0] > 0, "%f", f[0]);',
    "aclshmem_barrier_all(); i[0] = aclshmem_my_pe();",
]


def build(folder, lines, chip=A3, define=()):
    kernels = [f"__global__ __aicore__ void k{at}(PARAMETERS) {{ {line} }}" for at, line in enumerate(lines)]
    sources = (folder / "内核 [1].cpp", folder / "other.cpp")
    sources[0].write_text(PREAMBLE + "\n".join(kernels))
    sources[1].write_text(
        "namespace other { __aicore__ int elsewhere(int n) { return n; } }\n"
        "int elsewhere_on_host(int n) { return n; }"
    )
    return build_kernels(BuildRequest(sources=sources, define=define), profile(chip))


@pytest.mark.parametrize(
    ("chip", "define", "refused"),
    [
        (A3, (), REFUSED_EVERYWHERE | REFUSED_ON_2201 | REFUSED_ON_2201_WITH_GXX),
        (ASCEND950, (), REFUSED_EVERYWHERE),
        (A3, ("NEEDS_CLANG",), REFUSED_EVERYWHERE | REFUSED_ON_2201),
    ],
)
def test_each_refused_line_is_named_with_its_cause_and_no_other(tmp_path, chip, define, refused):
    lines = [*REFUSED_EVERYWHERE, *REFUSED_ON_2201, *REFUSED_ON_2201_WITH_GXX, *ALLOWED]
    with pytest.raises(BuildError) as caught:
        build(tmp_path, lines, chip, define)

    errors = re.findall(
        rf"^{re.escape(str(tmp_path))}/内核 \[1\].cpp:(\d+): error: (.*)", str(caught.value), re.M
    )
    causes = {[*PREAMBLE.splitlines(), *lines][int(number) - 1]: cause for number, cause in errors}
    assert causes.keys() ^ refused.keys() == set(), caught.value
    assert {line: cause for line, cause in causes.items() if not re.search(refused[line], cause)} == {}


def test_the_line_of_a_helper_is_named_only_where_a_kernel_needs_it(tmp_path):
    with pytest.raises(BuildError) as caught:
        build(tmp_path, ["d[0] = for_the_host(d[1]);", "d[0] = pick(d[1]);"])

    named = [PREAMBLE.splitlines()[int(line) - 1] for line in re.findall(r":(\d+): error", str(caught.value))]
    assert [re.search(r"(\w+)\(", line)[1] for line in named] == ["for_the_host", "pick"]


def test_a_macro_switches_the_rules_off(tmp_path):
    assert build(tmp_path, ["f[0] = std::exp(f[1]);"], define=(OPT_OUT,)).path.is_file()
