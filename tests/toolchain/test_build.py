"""Building users' kernels and programs with the real compiler."""

import ctypes
import subprocess
from pathlib import Path

import pytest

from devval.contracts.errors import BuildError, CapabilityError
from devval.contracts.kernels import BuildRequest
from devval.simulator.build import build_kernels, build_program
from devval.toolchain.gxx import Gxx
from support.snippets import ASCEND950, profile, run_program

PROGRAMS = Path(__file__).parent / "programs"


def program(folder):
    sources = tuple(path for path in sorted((PROGRAMS / folder).iterdir()) if path.suffix != ".h")
    return build_program(BuildRequest(sources=sources, include=(PROGRAMS,)), profile())


@pytest.fixture
def build(tmp_path):
    def build(text, *, chip=None, **request):
        source = tmp_path / "my kernels" / "kernel.cpp"
        source.parent.mkdir(exist_ok=True)
        source.write_bytes(text if isinstance(text, bytes) else text.encode())
        return build_kernels(BuildRequest(sources=(source,), **request), chip or profile())

    return build


def answer(library):
    return ctypes.CDLL(str(library.path)).answer()


def test_every_form_of_launch_and_of_ub_cast():
    outcome = run_program([program("launches")])
    assert (outcome.findings, outcome.status) == ([], 0)
    assert [int(word) for word in outcome.stdout.split()] == [*range(1, 10), *range(1, 8)]


def test_a_launch_through_a_generated_header():
    outcome = run_program([program("by_header")])
    assert (outcome.stdout.split(), outcome.findings, outcome.status) == (["15", "15", "0"], [], 0)


def test_such_a_launch_checks_its_arguments():
    outcome = run_program([program("by_header"), "too few"])
    (finding,) = outcome.findings
    assert "fill takes 4 arguments and was given 2" in finding.message
    assert (Path(finding.sites[0].file).name, finding.sites[0].line, outcome.status) == ("main.cpp", 8, 1)


def test_launchers_are_read_after_preprocessing(build, tmp_path):
    (tmp_path / "types.h").write_text(
        'typedef unsigned short count_t;\n#define API(name) extern "C" int name\n'
    )
    text = """#include "types.h"
        extern "C" __global__ void kernel() {}
        API(launch)(GM_ADDR, count_t) { return 0; }"""
    (launcher,) = build(text, include=(tmp_path,)).launchers.values()
    assert (launcher.name, [parameter.kind for parameter in launcher.parameters]) == (
        "launch",
        ["pointer", "uint16"],
    )


def test_headers_macros_and_the_chip_are_part_of_the_key(build, tmp_path):
    text = """#include "base.h"
        __global__ void kernel() {}
        extern "C" int answer() { return BASE + MORE + __NPU_ARCH__; }"""
    answers = []
    for base, more, chip in ((10, 1, None), (20, 1, None), (20, 2, None), (20, 2, profile(ASCEND950))):
        (tmp_path / "base.h").write_text(f"#define BASE {base}\n")
        answers.append(answer(build(text, chip=chip, include=(tmp_path,), define=(f"MORE={more}",))))
    assert answers == [2212, 2222, 2223, 3532]


def test_a_warm_build_starts_no_process(build, monkeypatch):
    text = 'extern "C" int answer() { return 1; }'
    first = build(text)
    monkeypatch.delattr(subprocess, "Popen")
    assert build(text) == first


def test_a_byte_order_mark_crlf_and_another_encoding_read_as_usual(build):
    text = '// 核函数\r\n#define TWO \\\r\n 2\r\nextern "C" int answer() { return TWO + sizeof("核"); }\r\n'
    assert answer(build(text.encode("utf-8-sig"))) == 6
    assert answer(build(text.encode("gbk"))) == 5


def test_two_libraries_keep_their_own_statics(build):
    text = """inline int& count() {{ static int value = {}; return value; }}
        extern "C" int answer() {{ return count(); }}"""
    assert [answer(build(text.format(start))) for start in (1, 2)] == [1, 2]


CLANG_ONLY = "struct S { template <int> void f(); template <> void f<0>() {} };"
KERNEL = '#include "kernel_operator.h"\n__global__ __aicore__ void kernel(GM_ADDR) {{\n{}\n}}\n'


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("AscendC::Matmul<int> matmul;", "the simulator has no AscendC::Matmul"),
        (
            "using namespace AscendC; Conv3D(1);",
            "if Conv3D is part of AscendC, SHMEM or ACL, the simulator lacks it",
        ),
        (
            "AscendC::LocalTensor<half> x; LoadData(x, x, AscendC::LoadData2DParamsV2());",
            "LoadData with LoadData2DParamsV2 needs arch 3510",
        ),
        ("AscendC::TPipe().AllocCrossSyncId();", "AscendC::TPipe has no AllocCrossSyncId"),
        ("} __global__ __mix__(2, 1) void other() {", "the ratio of other must be (0, 1) or (1, 0) or"),
        (f"}} {CLANG_ONLY} void other() {{ AscendC::Conv3D(1);", "the simulator has no AscendC::Conv3D"),
        (
            f"}} {CLANG_ONLY} void other() {{ AscendC::TQue<AscendC::TPosition::VECIN, 1>().Lend();",
            "has no Lend",
        ),
        ('#include "absent.h"', "add its folder to the include path"),
        ("} void launch() { kernel<<<1, nullptr, nullptr>>>(1.5);", "error"),
        ("__aicore__ void never_defined(int); never_defined(1);", "never_defined(int) is not defined"),
    ],
)
def test_an_error_starts_with_the_users_line_and_names_what_is_missing(build, tmp_path, line, words):
    with pytest.raises(BuildError) as caught:
        build(KERNEL.format(line))
    assert str(caught.value).startswith(f"{tmp_path}/my kernels/kernel.cpp:3: error: ")
    assert words in "".join(str(caught.value).splitlines()[:2])


def test_a_source_that_needs_clang_says_how_to_get_it_and_no_other_needs_it(build, monkeypatch):
    monkeypatch.setenv("DEVVAL_CLANG", "no-such-clang")
    specialised = """template <int> int f();
        namespace a::b { extern "C++" {
            struct S { char c = '{'; }; template <int> int g(); template <> int g<0>();
        } }
        template <> int f<0>() { return sizeof("{ template <> [aicore] x"); }
        extern "C" int answer() { const int sizes[] = {f<0>()}, aicore = 0; return sizes[aicore]; }"""
    assert answer(build(specialised)) == 25
    with pytest.raises(
        CapabilityError, match=r"kernel\.cpp has an explicit specialisation .*apt install clang"
    ):
        build(CLANG_ONLY)


def test_clang_takes_over_when_gxx_refuses_its_dialect(build):
    text = """struct Pair { int first, second; };
        extern "C" int answer() { return Pair{.second = 1, .first = 2}.first; }"""
    assert answer(build(text)) == 2


def test_a_program_needs_a_main_and_its_sources(tmp_path):
    request = BuildRequest(sources=(tmp_path / "empty.cpp",))
    with pytest.raises(BuildError, match="no such source file"):
        build_program(request, profile())
    request.sources[0].touch()
    with pytest.raises(BuildError, match="define no main"):
        build_program(request, profile())


def test_cxx_chooses_the_compiler(monkeypatch):
    usual = Gxx.find().identity()
    monkeypatch.setenv("CXX", "g++ -DCHOSEN=7")
    assert Gxx.find().run(["-E", "-P", "-x", "c++", "-"], text=b"CHOSEN").strip() == b"7"
    assert Gxx.find().identity() != usual
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(CapabilityError, match="CXX names 'no-such-compiler'"):
        Gxx.find()
