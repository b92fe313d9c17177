"""A kernel's type, on the simulator and in what bisheng is given."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from devval.contracts.errors import BuildError
from devval.contracts.kernels import BuildRequest
from devval.simulator.build import build_kernels, build_program
from devval.toolchain.bisheng import Bisheng, Package
from devval.toolchain.kernel_types import CORE_TESTS, KernelType, KernelTypes
from devval.toolchain.tokens import tokenize
from support.cann import StandIn
from support.snippets import ASCEND950, profile, run_program

PROGRAMS = Path(__file__).parent / "programs"
NEW, OLD = "2026-08-01", "2025-12-01"
VECTOR, MIX = KernelType.MIX_AIV_1_0, KernelType.MIX_AIC_1_2


def types_in(text):
    expanded = re.sub(r"ASCEND_IS_\w+", lambda name: CORE_TESTS[name[0]], text)
    types = KernelTypes(tokenize(expanded), [text])
    return {kernel.name: types.type_of(kernel) for kernel in types.kernels}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("work();", VECTOR),
        ("if ASCEND_IS_AIV { work(); }", VECTOR),
        ("if ASCEND_IS_AIC { return; } work();", VECTOR),
        ("if ASCEND_IS_NOT_AIV return; work();", VECTOR),
        ("if (g_coreType == AIC) { return; } else { work(); }", VECTOR),
        ("if ASCEND_IS_AIV { if (idle) { return; } } work();", VECTOR),
        ("if ASCEND_IS_AIV { work(); return; }", VECTOR),
        ("if (g_coreType == AscendC::AIV && GetSubBlockIdx() == 0) { work(); }", VECTOR),
        ("LoadData(A1);", VECTOR),
        ("\n#if defined(__DAV_C220_VEC__) || defined(__DAV_C220_CUBE__)\n#else\n#endif\n", VECTOR),
        ("\n#ifdef __DAV_VEC__\n#if A\n#else\n#endif\n#endif\n", VECTOR),
        ("if ASCEND_IS_AIC { work(); }", MIX),
        ("if ASCEND_IS_NOT_AIV work();", MIX),
        ("if ASCEND_IS_AIV { work(); } else { other(); }", MIX),
        ("if ASCEND_IS_AIV { work(); return; } other();", MIX),
        ("if (g_coreType == AIC && first) { work(); }", MIX),
        ("if (g_coreType == AIV && first || second) { work(); }", MIX),
        ("if (g_coreType == AIV && first) { work(); } else { other(); }", MIX),
        ("out[g_coreType] = 1;", MIX),
        ("TQue<TPosition::A1, 1> queue;", MIX),
        ("Mmad(c, a, b);", MIX),
        ("\n#ifdef __DAV_C220_CUBE__\n#endif\n", MIX),
        ("\n#ifndef __DAV_VEC__\n#endif\n", MIX),
        ("\n#if defined(__DAV_C220_VEC__)\n#else\n#endif\n", MIX),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); if ASCEND_IS_AIC { work(); }", KernelType.AIV_ONLY),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);", KernelType.MIX_AIC_1_1),
    ],
)
def test_a_kernel_without_an_attribute_is_a_vector_kernel_unless_it_has_cube_code(body, expected):
    assert types_in(f"__global__ __aicore__ void k() {{ {body} }}") == {"k": expected}


@pytest.mark.quick
def test_each_kernel_of_a_source_has_its_own_type():
    text = """
        __global__ __vector__ void declared(int);
        __global__ void declared(int) {}
        __schedmode__(1) __global__ __mix__(1, 2) void mixed() { if ASCEND_IS_AIC { work(); } }
        template <> __global__ __attribute__((aic)) void special<Pair<int>>() {}
        extern "C" __global__ __aicore__ void plain() {}"""
    assert types_in(text) == {
        "declared": KernelType.AIV_ONLY,
        "mixed": MIX,
        "special": KernelType.AIC_ONLY,
        "plain": VECTOR,
    }
    assert types_in(f"void helper() {{ if ASCEND_IS_AIC work(); }} {text}")["plain"] == MIX


@pytest.mark.quick
def test_a_kernel_takes_the_type_of_the_operators_entry_that_it_wraps():
    entry = "inline void entry() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY); }"
    assert types_in(f"{entry} __global__ void wrapper() {{ entry(); }}") == {"wrapper": KernelType.AIC_ONLY}


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("[[bisheng::core_ratio(1, 2)]] __global__ __aicore__ void k() {}", "k is KERNEL_TYPE_MIX_AIC_1_2"),
        ("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); }", "MIX_AIC_1_1"),
        (
            "__global__ void k(GM_ADDR x) { if ASCEND_IS_AIC { *x = 1; } }",
            "declares no type and its source has",
        ),
        ("template <int N> __global__ __mix__(N, 1) void k() {} template void k<1>();", "must be (0, 1)"),
    ],
)
def test_the_simulator_refuses_a_kernel_that_would_start_a_cube_core_of_the_950(tmp_path, kernel, words):
    (tmp_path / "k.cpp").write_text(f'#include "kernel_operator.h"\n{kernel}')
    with pytest.raises(BuildError, match=r"k\.cpp:2: error: .*no cube core") as caught:
        build_kernels(BuildRequest(sources=(tmp_path / "k.cpp",)), profile(ASCEND950))
    assert words in str(caught.value).splitlines()[0]


def test_a_core_knows_how_its_kernel_was_built():
    sources = tuple(sorted((PROGRAMS / "kernel_types").iterdir()))
    outcome = run_program([build_program(BuildRequest(sources=sources, include=(PROGRAMS,)), profile())])
    # The tens are the type, and the units say whether the FFTS address is set.
    assert (outcome.stdout.split(), outcome.findings) == (["11", "1", "1", "11", "11", "10"], [])


class Card:
    """Builds with the stand-in for bisheng, and keeps what each compilation was given."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch
        self._cann = StandIn(folder)
        for name, value in self._cann.variables().items():
            if name.startswith(("ASCEND_HOME", "STAND_IN")):
                monkeypatch.setenv(name, value)
        monkeypatch.setenv("STAND_IN_BISHENG_LOG", str(folder / "log"))

    def build(self, files, *, date=NEW, include=(), program=False):
        self._monkeypatch.setenv("STAND_IN_BISHENG_DATE", date)
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        cann, shmem = (
            Package(root, (root / "include",), root / lib)
            for root, lib in ((self._cann.home, "lib64"), (self._cann.shmem / "shmem", "lib"))
        )
        bisheng = Bisheng(compiler=self._cann.tool("bisheng"), arch="2201", cann=cann, shmem=shmem)
        sources = tuple(self.folder / name for name in files if name.endswith(".cpp"))
        request = BuildRequest(sources=sources, include=include)
        return bisheng.build_program(request) if program else bisheng.build_kernels(request)

    def commands(self):
        return [
            words
            for words in map(json.loads, (self.folder / "log").read_text().splitlines())
            if "-c" in words
        ]

    def attributes(self):
        """What leads the head of each kernel that the last compilation saw."""
        words = self.commands()[-1]
        options = [word for word in words if word.startswith(("-I", "-D"))]
        text = subprocess.check_output(
            ["g++", "-E", "-P", "-D__global__=__global__", *options, words[words.index("-c") + 1]], text=True
        )
        return {
            name: lead
            for lead, name in re.findall(
                r"(\[\[.*?\]\]|__vector__|__cube__|)(?: *__global__| *__aicore__)+ void (\w+)\(", text
            )
        }


@pytest.fixture
def card(tmp_path, monkeypatch):
    return Card(tmp_path, monkeypatch)


@pytest.mark.parametrize(("date", "by_macro"), [(NEW, ""), (OLD, "__vector__")])
def test_bisheng_is_given_each_type_as_an_attribute(card, date, by_macro):
    files = {
        "k.cpp": """#include "kernel_operator.h"
            #include "inner/header.h"
            // __global__ in a comment
            #if __NPU_ARCH__ == 3510
            #include "unused.h"
            #endif
            #define KERNEL(name) extern "C" __global__ __aicore__ void name() {}
            KERNEL(made) KERNEL(also_made)
            extern "C" __aicore__ __global__ void plain() { if ASCEND_IS_AIC { return; } }
            __vector__ __global__ void typed() {}
            __global__ void by_macro() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); }""",
        "inner/header.h": """#ifndef __global__
            #define __global__
            #endif
            template <typename T> __global__ __aicore__ void generic() {}""",
        "unused.h": "#ifdef __DAV_CUBE__\n#endif",
    }
    card.build(files, date=date)

    untyped = dict.fromkeys(("generic", "made", "also_made", "plain"), VECTOR.value)
    assert card.attributes() == untyped | {"typed": "__vector__", "by_macro": by_macro}
    assert (card.folder / "k.cpp").read_text() == files["k.cpp"]


@pytest.mark.parametrize("date", [NEW, OLD])
def test_a_cube_or_mixed_kernel_is_built_for_both_kinds_of_core_with_its_type(card, date):
    types = [each for each in KernelType if each.needs_cube_core]
    kernel = "__global__ __aicore__ void {0}() {{ KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{0}); }}"
    text = "\n".join(['#include "kernel_operator.h"', *(kernel.format(each.name) for each in types)])
    card.build({"k.cpp": text}, date=date)

    assert card.attributes() == {each.name: each.value if date == OLD else "" for each in types}
    # A name that ends in -vec or -cube would build for one kind alone.
    assert {"--npu-arch=dav-2201", "--cce-aicore-arch=dav-c220"} & set(card.commands()[-1])


def test_an_error_in_an_edited_copy_names_the_users_file_and_line(card):
    with pytest.raises(BuildError, match=re.escape(f"{card.folder}/k.h:2: error")):
        card.build({"k.cpp": '#include "k.h"', "k.h": "__global__ void k() {\n    unknown();\n}"})


def test_a_cube_kernel_keeps_bishengs_default_type(card):
    text = (
        '#include "kernel_operator.h"\n__global__ __aicore__ void k(GM_ADDR x) { if ASCEND_IS_AIC *x = 1; }'
    )
    card.build({"k.cpp": text})
    assert card.attributes() == {"k": MIX.value}


def test_kernels_of_two_types_cannot_share_a_macro(card):
    text = "#define KERNEL __global__ void\n__vector__ KERNEL typed() {}\nKERNEL untyped() {}"
    with pytest.raises(BuildError, match="the kernel untyped needs a type"):
        card.build({"k.cpp": text})


def test_only_a_source_with_shmem_sets_the_ffts_address_itself(card):
    card.build({"plain.cpp": '#ifdef ABSENT\n#include "shmem.h"\n#endif', "shmem.cpp": '#include "shmem.h"'})
    assert ["--cce-auto-set-ffts=false" in words for words in card.commands()] == [False, True]


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("SyncAll", "AscendC::SyncAll<true>();"),
        (
            "CrossCoreSetFlag",
            "#ifdef __DAV_C220_CUBE__\nAscendC::CrossCoreSetFlag<2, PIPE_FIX>(0);\n"
            "#else\nAscendC::SetSyncBaseAddr(ffts);\n#endif",
        ),
    ],
)
def test_an_old_bisheng_is_not_given_a_kernel_that_counts_on_it_for_that_address(card, call, body):
    text = f'#include "kernel_operator.h"\n__global__ void k(uint64_t ffts) {{\n{body}\n}}'
    with pytest.raises(BuildError, match=f"{call} needs the FFTS address"):
        card.build({"k.cpp": text}, date=OLD)


def test_a_launch_through_a_generated_header(card):
    files = {path.name: path.read_text() for path in (PROGRAMS / "by_header").iterdir()}
    # The stand-in builds for the simulator, which makes a header of its own if a source itself names one.
    files["launch.h"] = '#include "aclrtlaunch_fill.h"\n#define FILL ACLRT_LAUNCH_KERNEL(fill)'
    files["kernel.cpp"] = files.pop("kernel.cc")
    files["main.cpp"] = """#include "launch.h"
        #include "device.h"
        #include "tiling.h"
        int main() {
            Device device;
            Tiling tiling{10};
            const uint32_t status = FILL(1, device.stream, device.words, 2, 1.5, &tiling);
            device.print(2);
            return status;
        }"""
    outcome = run_program([card.build(files, include=(PROGRAMS,), program=True)])
    assert (outcome.stdout.split(), outcome.status) == (["15", "15"], 0)
