"""Clocks and shadow memory agree with a plain graph search on random programs, unless they are broken."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from devval.simulator.build import HOME

COMPARISON = Path(__file__).with_name("order") / "compare.cpp"
PROGRAMS = 1500

# A file of check/order, some of its text, what replaces that, and the difference that must then be found.
MUTANTS = {
    "clock_forgets_a_row": ("clock.cpp", "!is_ahead(known, other)", "true", "a (wrong clock|false race)"),
    "clock_changes_a_shared_table": (
        "copy_on_write.h",
        " || header_->owners > 1",
        "",
        "a (wrong clock|missed race)",
    ),
    "clock_forgets_a_second_slot": (
        "clock.cpp",
        "slot < other.slots_",
        "slot < 1",
        "a (wrong clock|false race)",
    ),
    "atomics_have_no_type": ("event.h", " || atomic_type != other.atomic_type", "", "a missed race"),
    "witness_covers_all_bytes": (
        "event.h",
        "bytes.begin = witness.bytes.end;",
        "bytes = {};",
        "a missed race",
    ),
    "reads_replace_each_other": ("shadow.h", "is_earlier_on_lane || clock", "true || clock", "a missed race"),
    "unequal_cells_are_joined": ("shadow.h", " && others == other.others", "", "a (false|missed) race"),
}


def compare(folder: Path, edit: tuple[str, str, str] | None = None) -> subprocess.CompletedProcess[str]:
    order = shutil.copytree(HOME / "runtime/check/order", folder / "check/order")
    if edit:
        name, old, new = edit
        source = (order / name).read_text()
        assert source.count(old) == 1
        (order / name).write_text(source.replace(old, new))
    unit = f'#include "{order / "clock.cpp"}"\n#include "{COMPARISON}"\n'
    flags = ["-std=c++17", "-Wno-psabi", f"-I{folder}", f"-I{HOME / 'runtime'}"]
    subprocess.run(["g++", *flags, "-xc++", "-", "-o", folder / "compare"], input=unit, text=True, check=True)
    return subprocess.run([folder / "compare", str(PROGRAMS)], capture_output=True, text=True, check=False)


def test_ordering_agrees_with_the_reference(tmp_path: Path):
    result = compare(tmp_path)
    assert result.returncode == 0, result.stdout
    races, ordered_pairs = map(int, result.stdout.split())
    assert min(races, ordered_pairs) > PROGRAMS


@pytest.mark.parametrize("name", MUTANTS)
def test_a_broken_ordering_disagrees(tmp_path: Path, name: str):
    *edit, difference = MUTANTS[name]
    result = compare(tmp_path, tuple(edit))
    assert result.returncode == 1
    assert re.search(difference, result.stdout)
