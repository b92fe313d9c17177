"""A dump folder: the graphs before and after each pass, the whole program, and its swimlane."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from devval.contracts.graph_dump import GraphType
from devval.contracts.profile import Profile
from devval.variants.fusion.lowering.abi_source import identifier
from devval.variants.fusion.lowering.ascend.execute import execute_graph, instruction_cycles
from devval.variants.fusion.lowering.ascend.tiling import tiling_values
from devval.variants.fusion.lowering.dump.function import Json
from devval.variants.fusion.lowering.dump.stages import DumpBuilder
from devval.variants.fusion.lowering.dump.swimlane import swimlane, task_table
from devval.variants.fusion.lowering.emitter import LoweringTarget
from devval.variants.fusion.lowering.graph import Graph
from devval.variants.fusion.lowering.trace import trace


def write_dump(
    graph: Graph, target: LoweringTarget, sizes: Mapping[str, int], profile: Profile, folder: Path
) -> None:
    stages = trace(graph, target)
    values = tiling_values(stages.tilings, target, sizes)
    kernels = [kernel for snapshot in (*stages.tile, *stages.block) for kernel in snapshot.result]
    cycles = instruction_cycles(kernels, values, profile) if stages.block else {}
    builder = DumpBuilder(f"TENSOR_{identifier(graph.name) or 'graph'}", values, cycles)
    states = [(snapshot.name, [builder.tensor_graph(snapshot.result)]) for snapshot in stages.tensor]
    program = list(states[-1][1])
    folder.mkdir(parents=True, exist_ok=True)
    if stages.block:
        states += [(snapshot.name, [builder.tile_graph(snapshot.result)]) for snapshot in stages.tile]
        program += states[-1][1]
        states += [(snapshot.name, builder.block_graphs(snapshot.result)) for snapshot in stages.block]
        leaves = states[-1][1]
        blocks = [block for kernel in stages.kernels for block in kernel.blocks]
        calls = execute_graph(stages.kernels, values, profile)
        root = builder.execute_graph(calls, [leaves[blocks.index(call.block)]["hash"] for call in calls])
        states.append(("CodegenPreproc", [root, *leaves]))
        program += states[-1][1]
        lanes = swimlane(calls, root, target.cores, profile.cost_model)
        (folder / "merged_swimlane.json").write_text(json.dumps(lanes))
        (folder / "dyn_topo.txt").write_text(task_table(calls, root))
    for number, ((_, before), (name, after)) in enumerate(pairwise(states)):
        pass_folder = folder / f"Pass_{number:02}_{name}"
        pass_folder.mkdir(exist_ok=True)
        for moment, functions in (("Before", before), ("After", after)):
            leaves = [function for function in functions if function["graphtype"] == GraphType.BLOCK]
            for function in functions:
                suffix = "_ROOT" if function["graphtype"] == GraphType.EXECUTE else ""
                if function in leaves:
                    suffix = f"_LEAF_program_id_{leaves.index(function):02}_{function['hash']}"
                _write(pass_folder / f"{moment}_{number:03}_{name}_{builder.name}{suffix}.json", [function])
    _write(folder / "program.json", program)


def _write(path: Path, functions: Sequence[Json]) -> None:
    entry = next((item for item in functions if item["graphtype"] == GraphType.EXECUTE), functions[0])
    numbered = [function | {"funcmagic": magic} for magic, function in enumerate(functions, 1)]
    path.write_text(json.dumps({"version": "2.0", "entryhash": entry["hash"], "functions": numbered}))
