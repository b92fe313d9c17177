"""A lowered graph's stages as files, and the page that draws them."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from devval.contracts.plan import CaseRun
from devval.contracts.shapes import format_shape
from devval.rank_runtime.api.context import LoopData, RunContext
from devval.report.html.graph.page import LABEL_FILE, PAGE, write_graph_page
from devval.variants.fusion.autofuse.abi import bind_sizes
from devval.variants.fusion.lowering.dump.tree import write_dump
from devval.variants.fusion.module.generator import Generated, generate


def dump_stages(run: CaseRun, generated: Generated, folder: Path) -> Path | None:
    """Gives the page, or `None` where the script used no graph of ours."""
    if (lowering := generated.lowering) is None:
        return None
    sizes = bind_sizes(lowering.graph.symbols, run.shape, run.attrs)
    write_dump(lowering.graph, lowering.target, sizes, run.profile, folder)
    label = f"{run.case.case_id} {run.label}, shape {format_shape(run.shape)}"
    (folder / LABEL_FILE).write_text(label, "utf-8", "replace")
    write_graph_page(folder, folder / PAGE)
    return folder / PAGE


def dump_scripts(run: CaseRun, by_folder: Mapping[Path, Path]) -> list[Path]:
    """Lower each script's graph with our own generator, replacing the dump in its folder. Gives the pages."""
    pages = []
    for folder, script in by_folder.items():
        generated = generate(run, script, own_generator=True)
        for stale in folder.glob("Pass_[0-9][0-9]_*"):
            shutil.rmtree(stale)
        pages.append(dump_stages(run, generated, folder))
    return [page for page in pages if page]


def dump_when_captured(context: RunContext, by_folder: Mapping[Path, Generated]) -> None:
    """For `--debug`: dump now, in case the run dies, and draw again once there is a captured graph."""
    with context.building():
        for folder, generated in by_folder.items():
            if dump_stages(context.run, generated, folder) is None:
                print(f"{generated.script} does not use devval's pyautofuse, so it has no stages to dump")

    def redraw(data: LoopData) -> None:
        if (
            data.loop == context.run.executions - 1
            and (context.assignment.folder / "captured_graph.json").exists()
        ):
            with context.building():
                write_graph_page(context.assignment.folder, context.assignment.folder / PAGE)

    context.inspectors.append(redraw)
