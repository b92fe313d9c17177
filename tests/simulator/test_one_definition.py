"""No name is defined twice in the simulator's library.

The library is compiled in several units, so the build does not notice when the headers of two folders
give one name different meanings. The linker then silently keeps one of the two definitions.
"""

import re
import subprocess

import pytest

from devval.simulator.runtime_build import HOME, INCLUDE

FOLDERS = [
    folder for folder in HOME.iterdir() if folder.is_dir() and folder not in (INCLUDE, HOME / "pytorch")
]


def library_headers():
    """The library's own headers, and the AscendC headers that its sources include."""
    own = [header for folder in FOLDERS for header in folder.rglob("*.h")]
    sources = "".join(source.read_text() for folder in FOLDERS for source in folder.rglob("*.cpp"))
    public = {INCLUDE / name for name in re.findall(r'#include "(ascendc/.+)"', sources)}
    return sorted([*own, *public])


def compile_after_all_headers(code):
    unit = "".join(f'#include "{header}"\n' for header in library_headers()) + code
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{HOME}/runtime", f"-I{INCLUDE}", "-xc++", "-"]
    return subprocess.run(command, input=unit, text=True, capture_output=True, check=False)


@pytest.mark.quick
def test_all_headers_compile_together():
    result = compile_after_all_headers("")
    assert result.returncode == 0, result.stderr


def test_a_second_definition_of_a_name_from_any_part_is_noticed():
    names = ["Arena", "Operation", "LocalRegion", "Walk", "aclnn::Plan"]
    code = "".join(
        f"namespace {'::'.join(['devval_sim', *scope])} {{ struct {name} {{}}; }}\n"
        for *scope, name in (name.split("::") for name in names)
    )
    errors = compile_after_all_headers(code).stderr
    assert re.findall(r"redefinition of .*devval_sim::([\w:]+)", errors) == names, errors
