"""A lowered graph's stages as files, and the page that draws them."""

from collections.abc import Mapping
from pathlib import Path

from devval.compiler.autofuse.abi import bind_sizes
from devval.compiler.lowering.dump.tree import write_dump
from devval.contracts.plan import CaseRun
from devval.rank_runtime.fusion.generator import Generated
from devval.rank_runtime.rig import LoopData, Rig
from devval.report.graph_page import write_graph_page

PAGE = "graph.html"


def dump_stages(run: CaseRun, generated: Generated, folder: Path) -> Path | None:
    """Gives the page, or `None` where the script used no graph of ours."""
    if (lowering := generated.lowering) is None:
        return None
    sizes = bind_sizes(lowering.graph.symbols, run.shape, run.attrs)
    write_dump(lowering.graph, lowering.target, sizes, run.profile.cost_model, folder)
    write_graph_page(folder, folder / PAGE)
    return folder / PAGE


def dump_when_captured(rig: Rig, by_folder: Mapping[Path, Generated]) -> None:
    """For `--debug`: dump now, in case the run dies, and draw again once there is a captured graph."""
    with rig.building():
        for folder, generated in by_folder.items():
            if dump_stages(rig.run, generated, folder) is None:
                print(f"{generated.script} does not use devval's pyautofuse, so it has no stages to dump")

    def redraw(data: LoopData) -> None:
        if data.loop == rig.run.executions - 1 and (rig.seat.folder / "captured_graph.json").exists():
            with rig.building():
                write_graph_page(rig.seat.folder, rig.seat.folder / PAGE)

    rig.inspectors.append(redraw)
