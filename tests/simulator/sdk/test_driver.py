"""The SDK's bisheng, called directly."""

import pytest

from devval.system.files import write_files
from support.sdk import PROJECT, in_sdk, sdk_folder

HELLO = '#include <stdio.h>\nint main(void) { int class = WORD; return printf("%d\\n", class) < 0; }\n'


def test_a_static_library_from_a_response_file_links_with_gxx(tmp_path):
    write_files(tmp_path, PROJECT | {"flags": "--npu-arch=dav-2201 -lib 'kernel.asc' -o \"lib twice.a\""})

    result = in_sdk(
        """
        "$ASCEND_HOME_PATH"/tools/bisheng_compiler/bin/bisheng @flags
        g++ main.cpp 'lib twice.a' -I"$ASCEND_HOME_PATH"/include -L"$ASCEND_HOME_PATH"/lib64 -lascendcl
        ./a.out
        """,
        tmp_path,
    )

    assert (result.code, result.output) == (0, "Ascend910_9362: 42\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_response_file_from_windows_keeps_its_first_flag(tmp_path, encoding):
    (tmp_path / "flags").write_bytes("-DWORD=7 \\\r\n-xc -E -P\r\n".encode(encoding))

    result = in_sdk("echo WORD | bisheng @flags -", tmp_path)

    assert (result.code, result.output) == (0, "7\n")


def test_an_object_that_gxx_links_is_checked_and_keeps_its_lines(tmp_path):
    source = """
        #include <string.h>
        #include "acl/acl.h"
        void clear(void) {
            void* on_device;
            aclInit(NULL), aclrtSetDevice(0), aclrtMalloc(&on_device, 64, ACL_MEM_MALLOC_HUGE_FIRST);
            memset(on_device, 0, 64);
        }"""
    write_files(tmp_path, {"clear.c": source, "main.c": "void clear(void); int main(void) { clear(); }"})
    link = 'gcc main.c clear.o -L"$ASCEND_HOME_PATH"/lib64 -lascendcl && ./a.out'

    for flags in ("-O2 -D_FORTIFY_SOURCE=2", "-O0 -g"):
        result = in_sdk(f"bisheng {flags} -c clear.c && {link}", tmp_path)

        assert "error: out_of_bounds" in result.output and "clear.c:7" in result.output, result


@pytest.mark.quick
def test_plain_c_gets_a_dependency_file_that_make_can_read(tmp_path):
    files = {"hello.c": f'#include "word.h"\n{HELLO}', "my $headers/word.h": "#define WORD 7\n"}
    recipe = "\tbisheng -std=c99 -I'my $$headers' -MMD -MP -c hello.c && bisheng hello.o -o hello\n"
    write_files(tmp_path, files | {"Makefile": f"hello.o:\n{recipe}-include hello.d\n"})

    result = in_sdk(
        """
        make -s && ./hello && make -q hello.o
        touch -d '1 minute ago' hello.o hello.c && echo '#define WORD 8' > 'my $headers/word.h'
        make -s && ./hello
        """,
        tmp_path,
    )

    assert (result.code, result.output) == (0, "7\n8\n")
    rule = (tmp_path / "hello.d").read_text()
    assert "my\\ $$headers/word.h" in rule and "devval-sdk.json" in rule and "stdio.h" not in rule


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("-xasc", "2201"), ("-x asc --npu-soc=Ascend950PR_9579", "3510"), ("-x c++", "__NPU_ARCH__")],
)
def test_preprocessing_shows_the_arch_only_to_device_code(flags, expected):
    result = in_sdk(f"echo __NPU_ARCH__ | bisheng {flags} -E -P -")

    assert (result.code, result.output.split()[-1]) == (0, expected)


def test_a_projects_header_hides_one_of_the_tiling_api(tmp_path):
    write_files(tmp_path, {"hello.c": f"#include <log/log.h>\n{HELLO}", "own/log/log.h": "#define WORD 5\n"})

    result = in_sdk('bisheng -I"$ASCEND_HOME_PATH"/include -isystem own hello.c && ./a.out', tmp_path)

    assert (result.code, result.output) == (0, "5\n")


def test_a_copy_of_shmems_library_is_left_out_and_the_user_is_told(tmp_path):
    names = ("include/shmem.h", "src/host/shmemi_host_common.h", "src/host/init.cpp")
    write_files(tmp_path, {f"shmem/{name}": "#error for cards only\n" for name in names})

    result = in_sdk("bisheng -shared shmem/src/host/init.cpp -Ishmem/include -o libshmem.so", tmp_path)

    assert result.code == 0 and "init.cpp is left out" in result.output, result


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--cce-new-idea=1 a.c", "--cce-new-idea=1: the simulator's compiler does not know this flag"),
        (
            "-mllvm -cce-aicore-fp-ceiling=2 a.c",
            "-cce-aicore-fp-ceiling=2: the simulator's compiler does not",
        ),
        ("-fno-such-flag -c a.c", "unrecognized command-line option '-fno-such-flag'"),
        ("--cce-auto-sync=maybe a.c", "the value must be on, off"),
        ("--npu-arch=dav-2002 a.c", "the simulator has only dav-2201, dav-3510"),
        ("--cce-aicore-arch=dav-c310-cube a.c", "the simulator has no cube core"),
        ("--enable-simt a.c", "the simulator has no SIMT"),
        ("-fsanitize=address a.c", "cannot add another sanitizer"),
        ("-c a.c a.c -o a.o", "there are several sources"),
        ("-c absent.c", "no such file"),
        ("-c a.c cce-auto-sync=off", "no such file: cce-auto-sync=off"),
        ("-c a.c -o absent/a.o", "cannot write absent/a.o"),
        ("a.c -o", "-o needs a value"),
        ("@loop", "the response file includes itself"),
        ("", "no input files"),
        ("a.c", "a.c:2: error: missing is not defined"),
    ],
)
def test_what_cannot_be_done_fails_with_its_cause(tmp_path, words, message):
    write_files(
        tmp_path, {"a.c": "int missing(void);\nint main(void) { return missing(); }", "loop": "@loop"}
    )

    result = in_sdk(f"bisheng {words}", tmp_path)

    assert result.code == 1 and message in result.output, result
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.c", "loop"]


def test_fast_math_and_clangs_own_tuning_change_nothing(tmp_path):
    source = "int main(void) { volatile float least = 1e-45f; return least * 2 == 0; }"
    write_files(tmp_path, {"subnormal.c": source})

    result = in_sdk("bisheng -ffast-math -fbracket-depth=512 -fno-vectorize subnormal.c && ./a.out", tmp_path)

    assert (result.code, result.output) == (0, "")


def test_the_user_may_declare_an_unknown_flag_harmless():
    flags = {"DEVVAL_SDK_IGNORE_FLAGS": "--cce-new-idea -other"}

    result = in_sdk("echo 'int x;' | bisheng --cce-new-idea=1 -mllvm -other -fsyntax-only -xc -", env=flags)

    assert (result.code, result.output) == (0, "")


def test_the_compiler_starts_without_the_slow_libraries():
    sdk_folder()

    result = in_sdk("echo | bisheng -xasc -E - >/dev/null", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert result.code == 0 and "devval.toolchain.translation" in result.output, result
    assert "pydantic" not in result.output and "numpy" not in result.output
