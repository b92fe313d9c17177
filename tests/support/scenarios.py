"""Running the scenarios of tests/faults/scenarios, and finding the lines that they mark."""

import re
from pathlib import Path
from typing import Any

from support.cli import Result, devval

SOURCES = sorted((Path(__file__).parents[1] / "faults" / "scenarios").glob("*.cpp"))

_MARK_AT = {
    (source.name, line): found[1]
    for source in SOURCES
    for line, text in enumerate(source.read_text().splitlines(), 1)
    if (found := re.search(r"// @(\w+)$", text))
}


def run_scenarios(*names: str, flaw: str, cwd: Path, pes: int = 3, flags: tuple[object, ...] = ()) -> Result:
    arguments = ("{pe}", "{n_pes}", "{ipport}", flaw, *names)
    return devval("exec", "--pes", pes, *flags, *SOURCES, "--", *arguments, cwd=cwd)


def marks_of(finding: dict[str, Any]) -> set[str]:
    places = [(Path(site["file"] or "").name, site["line"]) for site in finding["sites"]]
    return {_MARK_AT[place] for place in places if place in _MARK_AT}


def expect_finding(result: Result, kinds: str, marks: str, severity: str = "error") -> dict[str, Any]:
    """The finding of one of `kinds` that points at all of `marks`; each is a list of words."""
    assert result.code == (4 if severity == "error" else 0), result.output
    for finding in result.run["findings"]:
        if finding["kind"] in kinds.split() and set(marks.split()) <= marks_of(finding):
            assert finding["severity"] == severity
            return finding
    raise AssertionError(f"no {kinds} points at {marks}:\n{result.output}")


def expect_silence(result: Result) -> None:
    assert result.code == 0, result.output
    assert result.runs
    assert all(run["findings"] == [] for run in result.runs), result.output
