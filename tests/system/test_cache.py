"""The build cache. A stale hit would run old code and call it passed, so most tests change something."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from devval.contracts.errors import BuildError, CapabilityError
from devval.system.cache import RECORD, cached, find_cached
from devval.system.cache_inputs import read_depfile
from devval.toolchain.gxx import Gxx
from support.cli import command


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEVVAL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Project:
    """A source whose preprocessed text is the build's product."""

    def __init__(self, root):
        self.root = root
        self.builds = 0
        self.folders = ["first", "second"]
        self.write("src/main.c", '#include "value.h"\nVALUE\n')
        self.write("second/value.h", "#define VALUE 1\n")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def value(self, *, home=None, after_reading=lambda: None):
        search = [self.root / folder for folder in self.folders]
        flags = [f"-I{folder}" for folder in search]

        def build(entry):
            self.builds += 1
            command = [*flags, "-E", "-P", "-MD", "-MF", entry / "deps", self.root / "src/main.c"]
            (entry / "text").write_bytes(Gxx.find().run(command))
            after_reading()
            return read_depfile(entry / "deps")

        self.entry = cached("test", [*flags, self.root / "src/main.c"], build, search=search, home=home)
        return (self.entry / "text").read_text().strip()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project #1 $x")


@pytest.mark.quick
def test_a_second_call_builds_nothing(project):
    assert [project.value(), project.value(), project.builds] == ["1", "1", 1]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/main.c", "2"),
        ("second/value.h", "#define VALUE 2\n"),
        ("first/value.h", "#define VALUE 2\n"),
        ("src/value.h", "#define VALUE 2\n"),
    ],
    ids=["source", "header", "header hidden by the include path", "header hidden beside the source"],
)
def test_a_change_is_seen(project, name, text):
    assert project.value() == "1"
    project.write(name, text)
    assert project.value() == "2"


def test_a_change_that_keeps_size_and_time_is_seen(project):
    header = project.root / "second/value.h"
    before = header.stat()
    project.value()
    project.write("second/value.h", "#define VALUE 2\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.value() == "2"


def test_a_probed_header_that_comes_and_goes_is_seen(project):
    project.write("src/main.c", "#if __has_include(<extra/option.h>)\nyes\n#else\nno\n#endif\n")
    assert project.value() == "no"
    project.write("second/extra/option.h", "")
    assert project.value() == "yes"
    shutil.rmtree(project.root / "second/extra")
    assert [project.value(), project.builds] == ["no", 2]


def test_a_hidden_header_whose_name_is_a_macro_is_seen(project):
    project.write("src/main.c", "#define NAME <value.h>\n#include NAME\nVALUE\n")
    assert project.value() == "1"
    project.write("first/value.h", "#define VALUE 2\n")
    assert project.value() == "2"


def test_a_header_saved_during_the_build_is_built_again(project):
    assert project.value(after_reading=lambda: project.write("second/value.h", "#define VALUE 2\n")) == "2"


def test_a_source_saved_during_the_build_is_not_kept_under_its_old_key(project):
    original = (project.root / "src/main.c").read_text()
    with pytest.raises(BuildError, match="changed while"):
        project.value(after_reading=lambda: project.write("src/main.c", "2"))
    project.write("src/main.c", original)
    assert project.value() == "1"


def test_equal_copies_share_entries_until_they_differ(project, tmp_path):
    copy = Project(tmp_path / "copy")
    assert [project.value(home=project.root), copy.value(home=copy.root), copy.builds] == ["1", "1", 0]
    copy.write("second/value.h", "#define VALUE 2\n")
    assert [copy.value(home=copy.root), project.value(home=project.root), project.builds] == ["2", "1", 1]


@pytest.mark.parametrize("name", ["text", RECORD])
def test_a_damaged_entry_is_built_again(project, name):
    project.value()
    (project.entry / name).write_text("")
    assert [project.value(), project.builds] == ["1", 2]


def test_a_look_up_finds_a_valid_entry_and_builds_none(cache, tmp_path):
    header = tmp_path / "header.h"
    header.write_text("1")
    assert (find_cached("test", ["key"]), cache.exists()) == (None, False)

    entry = cached("test", ["key"], lambda _: [header])
    assert find_cached("test", ["key"]) == entry
    header.write_text("2")
    assert find_cached("test", ["key"]) is None


def test_the_parts_of_a_key_do_not_run_together():
    assert cached("test", ["ab", "c"], lambda entry: None) != cached("test", ["a", "bc"], lambda entry: None)


BUILDER = """
import sys, time
from devval.system.cache import cached

def build(entry):
    (entry / "text").write_text("half")
    print("building", flush=True)
    time.sleep(float(sys.argv[1]))
    (entry / "text").write_text("whole")

print((cached("test", ["key"], build) / "text").read_text())
"""


def start_builder(seconds):
    return subprocess.Popen([sys.executable, "-c", BUILDER, str(seconds)], stdout=subprocess.PIPE, text=True)


def test_processes_that_want_one_entry_build_it_once():
    outputs = [process.communicate()[0].split() for process in [start_builder(0.3) for _ in range(4)]]
    assert sorted(outputs) == [["building", "whole"], ["whole"], ["whole"], ["whole"]]


def test_a_killed_build_leaves_neither_an_entry_nor_a_lock(cache):
    with start_builder(600) as victim:
        assert victim.stdout.readline() == "building\n"
        victim.send_signal(signal.SIGKILL)
    assert start_builder(0).communicate()[0].split() == ["building", "whole"]
    assert len(list(cache.rglob("text"))) == 1


def test_entries_unused_for_long_are_removed(cache):
    old, recent = (cached("test", [name], lambda entry: None) for name in ("old", "recent"))
    for path in (old, cache / "last-pruned"):
        os.utime(path, (time.time() - 40 * 86400,) * 2)
    cached("test", ["new"], lambda entry: None)
    assert [old.exists(), recent.exists()] == [False, True]


def test_a_cache_that_cannot_be_written_names_the_variable(cache):
    shutil.rmtree(cache, ignore_errors=True)
    cache.write_text("a file is in the way")
    with pytest.raises(CapabilityError, match="DEVVAL_CACHE_DIR"):
        cached("test", ["key"], lambda entry: None)


def test_a_user_with_no_home_gets_a_temporary_cache_that_only_they_can_write(tmp_path):
    (tmp_path / "home").touch()  # not even root can make a folder in a file
    variables = {"DEVVAL_CACHE_DIR": None, "XDG_CACHE_HOME": tmp_path / "home/.cache", "TMPDIR": tmp_path}
    ask = [
        sys.executable,
        "-c",
        "from devval.system.cache import cache_root; print(cache_root())",
    ]
    private = tmp_path / f"devval-cache-{os.getuid()}"

    assert command(*ask, env=variables).output.strip() == str(private)
    private.chmod(0o777)
    assert command(*ask, env=variables).output.strip() == str(tmp_path / "home/.cache/devval")


def test_an_output_that_is_damaged_but_keeps_its_size_and_time_is_built_again(project):
    project.value()
    output = project.entry / "text"
    before = output.stat()
    output.write_bytes(bytes(before.st_size))
    os.utime(output, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [project.value(), project.builds] == ["1", 2]


@pytest.mark.parametrize(
    "directive",
    [
        '\ufeff#include "value.h"\n',
        "\ufeff#include <value.h>\r\n",
        '/* licence */ #include "value.h"\n',
        '# /* a */ include /* b\n */ "value.h"\n',
        '#inc\\\nlude \\\r\n "val\\\nue.h"\n',
        '// classic Mac line ends\r#include "value.h"\r',
        '\f#include"value.h"\n',
        '%:include "value.h"\n',
        '#import "value.h"\n',
        "\ufeff#define NAME <value.h>\n/**/#include/**/NAME\n",
    ],
)
def test_a_hidden_header_is_seen_however_its_directive_is_written(project, directive):
    project.write("src/main.c", f"{directive}VALUE\n")
    assert project.value() == "1"
    project.write("first/value.h", "#define VALUE 2\n")
    assert project.value() == "2"


def test_a_header_that_comes_between_include_next_and_its_target_is_seen(project):
    project.write("first/outer.h", "#include_next <value.h>\n")
    project.write("first/value.h", "#define VALUE 0\n")
    project.write("src/main.c", "#include <outer.h>\nVALUE\n")
    project.folders = ["first", "middle", "second"]
    project.write("middle/other.h", "")
    assert project.value() == "1"
    project.write("middle/value.h", "#define VALUE 2\n")
    assert project.value() == "2"
