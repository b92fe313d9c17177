"""The execute graph as a trace with a lane for each core, and as PyPTO's table of tasks."""

from collections import defaultdict
from collections.abc import Sequence

from devval.contracts.cost_model import CostModel
from devval.variants.fusion.lowering.ascend.execute import Call
from devval.variants.fusion.lowering.dump.function import Json

ESTIMATE = "modelled estimate from the profile's cost model; nothing was measured"
FIRST_LANE = 1001
DEPENDENCY = "machine-view-last-dep"


def swimlane(calls: Sequence[Call], root: Json, cores: int, costs: CostModel) -> Json:
    """Chrome's trace format, in microseconds. Idle cores have their lanes too."""

    def moment(call: Call, cycles: float) -> Json:
        return {"pid": 1, "tid": FIRST_LANE + call.core, "ts": cycles / costs.clock_mhz}

    metadata = {"ph": "M", "cat": "__metadata", "pid": 1}
    events: list[Json] = [metadata | {"name": "process_name", "args": {"name": "Machine View (estimate)"}}]
    for core in range(cores):
        lane = {"name": "thread_name", "tid": FIRST_LANE + core, "args": {"name": f"AIV_{core}"}}
        events.append(metadata | lane)
    for task, (call, operation) in enumerate(zip(calls, root["operations"], strict=True)):
        block = call.kernel.blocks.index(call.block)
        hint = (
            f"Task:[{task}], rootHash:{root['hash']}, callOpMagic:{operation['opmagic']}, "
            f"leafHash:{operation['calleehash']}, TaskId:{task}"
        )
        name = f"kernel {call.kernel.position} block {block}" + f" ×{call.repeats}" * (call.repeats > 1)
        details = {"taskId": task, "seqNo": 0, "color": "", "event-hint": hint, "execution-hint": ESTIMATE}
        span = {"ph": "X", "cat": "event", "id": task, "dur": call.cycles / costs.clock_mhz}
        events.append(moment(call, call.start) | span | {"name": name, "args": details})
        if call.after:
            latest = max((calls[earlier] for earlier in call.after), key=lambda other: other.end)
            arrow = {"cat": DEPENDENCY, "name": DEPENDENCY, "id": task}
            events.append(moment(latest, latest.end) | arrow | {"ph": "s"})
            events.append(moment(call, call.start) | arrow | {"ph": "f", "bp": "e"})
    return {
        "traceEvents": events,
        "otherData": {"label": ESTIMATE, "estimate": True, "cost_model": costs.model_dump()},
    }


def task_table(calls: Sequence[Call], root: Json) -> str:
    """`dyn_topo.txt`: each task, and after an empty cell those that wait for it."""
    successors = defaultdict(list)
    for task, call in enumerate(calls):
        for earlier in call.after:
            successors[earlier].append(task)
    leaves = list(dict.fromkeys(operation["calleehash"] for operation in root["operations"]))
    lines = ["seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,successors"]
    for task, operation in enumerate(root["operations"]):
        leaf = leaves.index(operation["calleehash"])
        caller = [0, task, 0, root["hash"], operation["opmagic"]]
        cells = [*caller, leaf, leaves[leaf], 0, leaf, "", *successors[task]]
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + "\n"
