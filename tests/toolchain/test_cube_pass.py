"""Kernels that start a cube core run the code that was compiled for it, with either compiler."""

from pathlib import Path

import pytest

from devval.contracts.errors import BuildError
from devval.contracts.kernels import BuildRequest
from devval.simulator.build import build_kernels, build_program
from support.cli import devval
from support.snippets import profile, run_program

PROGRAMS = Path(__file__).parent / "programs"
SOURCE = PROGRAMS / "core_kinds/main.cpp"


def built_with(compiler):
    define = ("NEEDS_CLANG",) * (compiler == "clang")
    built = build_program(BuildRequest(sources=(SOURCE,), include=(PROGRAMS,), define=define), profile())
    assert (b"clang version" in built.read_bytes()) == bool(define)
    return built


@pytest.fixture(scope="module", params=["g++", "clang"])
def program(request):
    return built_with(request.param)


def printed(*command):
    outcome = run_program(command)
    assert (outcome.findings, outcome.status) == ([], 0), outcome
    return sorted(line.rpartition("] ")[2] for line in outcome.stdout.splitlines())


def line_of(comment):
    return next(at for at, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(comment))


def test_each_core_of_each_form_of_kernel_runs_the_code_for_its_kind(program):
    assert printed(program, "forms") == [
        "by_macro: cube 0",
        "constructed",
        *["cube_only: cube 0"] * 2,
        *("generic: cube 7", "generic: vector 3", "generic: vector 7"),
        *("one_one: cube 3", "one_one: vector 3"),
        *("one_two: cube 8", "one_two: vector 8", "one_two: vector 8"),
        *("overloaded: cube 5", "overloaded: cube 6"),
        *("untyped: cube 1", "untyped: vector 2", "untyped: vector 2"),
        "vector_only: vector 0",
    ]


def test_both_kinds_share_the_variables_and_the_host_constructs_its_objects_once(program):
    assert printed(program, "globals") == ["constructed", "sum: vector 321"]


def test_each_core_has_its_own_block_local_variables_in_each_launch(program):
    counts = ["count: cube 6", "count: vector 6", "count: vector 7"]
    assert printed(program, "block_local") == ["constructed", *sorted(counts * 2)]


FORMS = ("word", "odd size", "struct", "unaligned", "vector", "memcpy", "memset", "update")
FORMS += ("built-in memcpy", "built-in memset")


@pytest.mark.parametrize("form", range(len(FORMS)), ids=FORMS)
def test_the_checker_sees_each_form_of_plain_access(program, form):
    findings = run_program([program, "race", str(form)]).findings
    assert "data_race" in {finding.kind for finding in findings}


def test_clang_also_shows_it_a_struct_that_is_passed_by_value():
    findings = run_program([built_with("clang"), "race", str(len(FORMS))]).findings
    assert "data_race" in {finding.kind for finding in findings}


def test_a_finding_has_the_cube_codes_lines_and_names_the_kernel_once(program):
    (race,) = (each for each in run_program([program, "race", "0"]).findings if each.kind == "data_race")
    (store,) = (site for site in race.sites if site.line == line_of("// stores"))
    assert [frame.line for frame in store.stack] == [line_of("// stores"), line_of("// calls store")]
    assert store.stack[-1].function == "race"


def test_an_endless_spin_is_a_deadlock(program):
    assert [finding.kind for finding in run_program([program, "spin"]).findings] == ["deadlock"]


def test_coverage_counts_both_passes_and_names_a_source_that_clang_compiled(tmp_path):
    other = tmp_path / "other.cpp"
    other.write_text(
        "struct S { template <int> void f(); template <> void f<0>() {} };\n__global__ void uncounted() {}"
    )

    result = devval("exec", "--pes", 1, "--coverage", "-I", PROGRAMS, SOURCE, other, "--", "globals")

    lines = (result.output_dir / "coverage.info").read_text().splitlines()
    counts = dict(map(int, line[3:].split(",")) for line in lines if line.startswith("DA:"))
    assert [counts[line_of(each)] for each in ("// sets", "// gets", "// calls store")] == [1, 1, 0], result
    (warning,) = result.report["warnings"]
    assert "did not count the sources that need clang" in warning and warning.endswith(str(other))


@pytest.fixture
def build(tmp_path):
    def build(text, *others):
        sources = [tmp_path / f"source{index}.cpp" for index in range(1 + len(others))]
        for source, content in zip(sources, (text, *others), strict=True):
            source.write_text(content)
        return build_kernels(BuildRequest(sources=tuple(sources)), profile()).path

    return build


MIXED = """
#include "ascendc/constants.h"
__aicore__ void elsewhere(GM_ADDR);
{}
__global__ __mix__(1, 2) void kernel([[maybe_unused]] GM_ADDR gm) {{ {} }}
"""
ELSEWHERE = "__aicore__ void elsewhere(GM_ADDR gm) { *gm = 1; }"


@pytest.mark.parametrize(
    ("before", "body", "has_cube_pass"),
    [
        ("", "*gm = 1;", False),
        ("", "if ASCEND_IS_AIV { *gm = 1; }", False),
        ("#if defined(__DAV_VEC__) || defined(__DAV_CUBE__)\n#define ONE 1\n#endif", "*gm = ONE;", False),
        ("#ifdef __DAV_VEC__\n#define ONE 1\n#else\n#define ONE 2\n#endif", "*gm = ONE;", True),
        (
            "constexpr int n() { if ASCEND_IS_AIV { return 1; } return 2; }",
            "char a[n()]; *gm = sizeof a;",
            True,
        ),
        ("", "if ASCEND_IS_AIV { elsewhere(gm); }", True),
    ],
)
def test_only_a_source_with_other_code_for_the_cube_core_is_compiled_twice(
    build, before, body, has_cube_pass
):
    library = build(MIXED.format(before, body), ELSEWHERE)
    assert (b".cube." in library.read_bytes()) == has_cube_pass


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            MIXED.format("", "elsewhere(gm);"),
            "a cube core calls elsewhere, which this source does not define",
        ),
        (MIXED.format("#ifdef __DAV_VEC__", "") + "#endif", "the kernel kernel starts a cube core, but"),
        (MIXED.format("#ifdef __DAV_CUBE__\n#error cube\n#endif", ""), r"source0.cpp:5: error: #error cube"),
        (
            MIXED.format("", "if ASCEND_IS_AIC { *gm = *gm * 0.3; }"),
            r"source0.cpp:5: error: the scalar unit has no arithmetic",
        ),
    ],
    ids=["defined elsewhere", "no twin", "compile error", "refused by bisheng"],
)
def test_what_only_the_cube_pass_shows_is_an_error(build, text, message):
    with pytest.raises(BuildError, match=message):
        build(text, ELSEWHERE)
