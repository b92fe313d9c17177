"""`--coverage`: merging the counts that a job's PEs have left, into the report and an LCOV file."""

import json
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from devval.contracts.errors import CapabilityError, DevvalError
from devval.contracts.plan import COVERAGE_FOLDER
from devval.contracts.report import FileCoverage, Report
from devval.launcher.job.folders import COVERAGE_FILE
from devval.report.saving import save
from devval.report.text.excerpts import MAX_COLUMNS, Sources
from devval.report.text.lines import printable
from devval.simulator.sdk.manifest import COVERAGE_VARIABLE
from devval.system import children
from devval.toolchain.coverage import NO_COUNTERS
from devval.toolchain.gxx import Gxx

GCOV_SECONDS = 300
_MAX_NAMED_FILES = 5

_NOTHING_COUNTED = (
    "--coverage counted nothing, since no kernel that was built with counters has been loaded. Build a "
    f"project of your own anew with {COVERAGE_VARIABLE}=1 in the environment"
)


class Coverage:
    def __init__(self, output_dir: Path) -> None:
        self._gcov = _find_gcov()
        self._output_dir = output_dir
        self._folder = output_dir / COVERAGE_FOLDER
        shutil.rmtree(self._folder, ignore_errors=True)

    def publish(self, report: Report, sources: Sources) -> None:
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        uncounted: set[str] = set()
        for notes in sorted(self._folder.glob("*.gcno")):
            if notes.read_bytes() == NO_COUNTERS:
                uncounted.update(json.loads(notes.with_suffix(".json").read_text()))
                continue
            for file, line, count in self._kernel_lines(notes):
                counts[file][line] += count
        shutil.rmtree(self._folder, ignore_errors=True)
        report.coverage = [_summary(file, lines, sources) for file, lines in sorted(counts.items())]
        if counts:
            records = (_lcov_record(file, lines) for file, lines in sorted(counts.items()))
            save(self._output_dir / COVERAGE_FILE, "".join(records))
        elif not uncounted and any(run.ranks for run in report.runs):
            report.warnings.append(_NOTHING_COUNTED)
        if uncounted:
            report.warnings.append(_not_counted(sorted(uncounted)))

    def _kernel_lines(self, notes: Path) -> Iterator[tuple[str, int, int]]:
        """A line comes once for each instance of its template."""
        done = children.run([self._gcov, "--json-format", "--stdout", str(notes)], seconds=GCOV_SECONDS)
        try:
            counted = json.loads(done.output)
            stretches = json.loads(notes.with_suffix(".json").read_text())
        except (OSError, ValueError) as error:
            cause = done.errors.strip() or error
            raise DevvalError(f"--coverage: {self._gcov} gave no counts: {cause}") from error
        for entry in counted["files"]:
            file = os.path.normpath(Path(counted.get("current_working_directory", ""), entry["file"]))
            for line in entry["lines"]:
                if any(first <= line["line_number"] <= last for first, last in stretches.get(file, ())):
                    yield file, line["line_number"], line["count"]


def _not_counted(files: Sequence[str]) -> str:
    named = ", ".join(map(printable, files[:_MAX_NAMED_FILES]))
    more = f" and {len(files) - _MAX_NAMED_FILES} more files" * (len(files) > _MAX_NAMED_FILES)
    return f"--coverage did not count the sources that need clang, with the kernel code in {named}{more}"


def _find_gcov() -> str:
    """That of the same release as g++, since the format of the counts changes."""
    programs = (Path(found) for word in reversed(Gxx.find().command) if (found := shutil.which(word)))
    for candidate in (each for program in programs for each in (program, program.resolve())):
        beside = candidate.with_name(candidate.name.replace("g++", "gcov").replace("c++", "gcov"))
        if "gcov" in beside.name and beside.is_file():
            return str(beside)
    if found := shutil.which("gcov"):
        return found
    raise CapabilityError("--coverage needs gcov, which comes with g++, and it is not on PATH")


def _summary(file: str, counts: Mapping[int, int], sources: Sources) -> FileCoverage:
    not_run = (line for line, count in sorted(counts.items()) if not count)
    texts = {str(line): printable(sources.line(file, line)[:MAX_COLUMNS]).strip() for line in not_run}
    return FileCoverage(file=file, lines=len(counts), not_run=texts)


def _lcov_record(file: str, counts: Mapping[int, int]) -> str:
    lines = [f"DA:{line},{count}" for line, count in sorted(counts.items())]
    totals = [f"LF:{len(counts)}", f"LH:{sum(map(bool, counts.values()))}"]
    return "\n".join(["TN:", f"SF:{printable(file)}", *lines, *totals, "end_of_record", ""])
