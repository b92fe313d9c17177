"""A job's report as one offline page."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from devval.contracts.errors import CaseError, DevvalError
from devval.contracts.estimate import TIMELINE_FILE
from devval.contracts.report import Report, RunReport
from devval.report.html import plots, sequence
from devval.report.html.lanes import read_lanes
from devval.report.html.page import folder_anchor, write_page
from devval.report.text import estimates as estimate_text
from devval.report.text import findings as finding_text
from devval.report.text import job as job_text
from devval.report.text import run as run_text
from devval.report.text.excerpts import excerpt, excerpts_of
from devval.report.text.grid import fold
from devval.report.text.lines import short_path
from devval.report.timing.spread import usable

GRAPH_PAGE = "graph.html"
MAX_LISTED_RUNS = 2000
MAX_DETAILED_RUNS = 200
MAX_TIMELINES = 12
# What all the grids and timelines of one page may hold between them.
MAX_GRID_CELLS = 4_000_000
MAX_TIMELINE_BARS = 60_000


def write_report_page(report: Report, target: Path) -> None:
    """Failed runs come first. Timelines and graph pages are taken from where they lie now."""
    runs = sorted(report.runs, key=lambda run: (not run_text.has_failed(run), not run.findings))
    detailed = runs[:MAX_DETAILED_RUNS]
    files = (
        Path(run.folder, name) for run in detailed if run.folder for name in ("timeline.json", TIMELINE_FILE)
    )
    traces = [file for file in files if file.exists()]
    data = [
        {
            "grid": _grid(run, MAX_GRID_CELLS // len(detailed)),
            "timeline": _timeline(Path(run.folder, "timeline.json"), traces),
            "modelled": _timeline(Path(run.folder, TIMELINE_FILE), traces),
            "graph_trouble": _draw_captured_graph(run),
        }
        for run in detailed
    ]
    write_page(
        "report",
        target,
        ["axis.js", "lanes.js", "grid.js"],
        data,
        report=report,
        runs=runs[:MAX_LISTED_RUNS],
        detailed=detailed,
        job_text=job_text,
        run_text=run_text,
        finding_text=finding_text,
        estimate_text=estimate_text,
        MODELLED_TIMELINE=TIMELINE_FILE,
        plots=plots,
        usable=usable,
        excerpt=excerpt,
        excerpts_of=excerpts_of,
        sequence=sequence,
        short_path=short_path,
        folder_anchor=folder_anchor,
        by_gravity=lambda findings: sorted(findings, key=run_text.gravity),
        is_in_folder=lambda file: not Path(file).is_absolute() and ".." not in Path(file).parts,
        graph_pages=_graph_pages,
        graph_views=_graph_views,
        link=lambda *parts: quote(os.fsencode(os.path.relpath(Path(*parts), target.resolve().parent))),
    )


def _grid(run: RunReport, max_cells: int) -> dict[str, Any] | None:
    loops = max(map(len, run.checks.grid), default=0)
    if loops == 0:
        return None
    rows = [row.ljust(loops, "?") for row in run.checks.grid]
    step = -(-loops * len(rows) // max_cells)
    notes = {f"{check.pe},{check.loop}": run_text.describe_mismatch(check) for check in run.checks.failures}
    return {
        "rows": rows if step == 1 else [fold(row, step) for row in rows],
        "step": step,
        "loops": loops,
        "notes": notes,
        "graphs": run.checks.graphs,
        "graphOfLoop": run.checks.graph_of_loop if step == 1 else None,
    }


def _timeline(file: Path, traces: list[Path]) -> dict[str, Any] | None:
    """A timeline that cannot be shown says why, and does not cost the rest of the page."""
    if file not in traces:
        return None
    if traces.index(file) >= MAX_TIMELINES:
        return {
            "trouble": f"Only the first {MAX_TIMELINES} timelines are drawn. Report on this run's folder."
        }
    try:
        share = MAX_TIMELINE_BARS // min(len(traces), MAX_TIMELINES)
        return read_lanes(file, share)
    except CaseError as error:
        return {"trouble": str(error)}


def _draw_captured_graph(run: RunReport) -> str:
    """Give a captured graph its page if it has none yet, or say why not."""
    folder = Path(run.folder)
    if run.folder and (folder / "captured_graph.json").exists() and not (folder / GRAPH_PAGE).exists():
        from devval.report.html.graph.page import write_graph_page

        try:
            write_graph_page(folder, folder / GRAPH_PAGE)
        except DevvalError as error:
            return f"The captured graph cannot be drawn: {error}"
    return ""


def _graph_pages(run: RunReport) -> list[Path]:
    return sorted(page for page in Path(run.folder).rglob(GRAPH_PAGE) if page.is_file()) if run.folder else []


def _graph_views(page: Path) -> list[str]:
    """The views that a graph page has, as its own menu lists them."""
    return re.findall(r'<a href="#([a-z]+)">', page.read_text(encoding="utf-8", errors="replace"))
