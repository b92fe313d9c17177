"""Each stage's graphs as functions of a dump."""

from collections.abc import Mapping, Sequence
from typing import Any

from devval.contracts.graph_dump import GraphType
from devval.variants.fusion.lowering.ascend.execute import Call
from devval.variants.fusion.lowering.ascend.program import Block, Instruction, Kernel, Tile
from devval.variants.fusion.lowering.ascend.tiling import tile_extent
from devval.variants.fusion.lowering.dump.function import (
    GLOBAL_MEMORY,
    INPUT,
    LOCAL,
    OUTPUT,
    UB,
    Function,
    Json,
)
from devval.variants.fusion.lowering.graph import Graph, Node

_ROLES = {"input": INPUT, "output": OUTPUT, "scratch": LOCAL}


def _opcode(name: str) -> str:
    return {"load": "VIEW", "store": "ASSEMBLE"}.get(name, name.upper())


def _blocks(kernels: Sequence[Kernel]) -> list[tuple[Kernel, Block]]:
    return [(kernel, block) for kernel in kernels for block in kernel.blocks]


class DumpBuilder:
    """`values` has the size variables and the tiling data, so that every shape is in numbers."""

    def __init__(self, name: str, values: Mapping[str, int], cycles: Mapping[Instruction, float]) -> None:
        self.name = name
        self._values = values
        self._cycles = cycles

    def tensor_graph(self, graph: Graph) -> Json:
        function = Function(self.name, GraphType.TENSOR)

        def value(node: Node) -> int:
            return function.tensor(node, self._shape(node), node.dtype)

        for node in graph.nodes:
            inputs = [self._buffer(function, node)] if node.op == "load" else list(map(value, node.inputs))
            output = self._buffer(function, node) if node.op == "store" else value(node)
            function.operation(_opcode(node.op), inputs, [output], self._attributes(node))
        return function.finished()

    def tile_graph(self, kernels: Sequence[Kernel]) -> Json:
        """One tile of each kernel stands for all; `subgraphid` is the block that an operation will be in."""
        function = Function(self.name, GraphType.TILE)
        for position, (kernel, block) in enumerate(_blocks(kernels)):
            self._add(function, kernel, block, position)
        return function.finished()

    def block_graphs(self, kernels: Sequence[Kernel]) -> list[Json]:
        functions = []
        for position, (kernel, block) in enumerate(_blocks(kernels)):
            function = Function(f"{self.name}_leaf{position}", GraphType.BLOCK)
            self._add(function, kernel, block, position)
            functions.append(function.finished())
        return functions

    def execute_graph(self, calls: Sequence[Call], hashes: Sequence[str]) -> Json:
        """`hashes` go with `calls`. A tensor with no shape is a bare dependency."""
        function = Function(f"{self.name}_root", GraphType.EXECUTE)
        finals = set({(call.kernel.position, call.core): at for at, call in enumerate(calls)}.values())
        for position, (call, callee) in enumerate(zip(calls, hashes, strict=True)):
            # All of one kernel precedes all of the next: one tensor with many producers says so.
            done = function.tensor(("end", call.kernel.position) if position in finals else position)
            same_kernel = call.after and calls[call.after[0]].kernel is call.kernel
            awaited = call.after[0] if same_kernel else ("end", call.kernel.position - 1)
            attributes = {"core": call.core, "repeats": call.repeats, "kernel": call.kernel.position}
            origin = {f"{axis.name} from": start for axis, start in call.origin.items()}
            inputs = [function.tensor(awaited)] if call.after else []
            inputs += self._buffers(function, call.block, "copy_in")
            outputs = [done, *self._buffers(function, call.block, "copy_out")]
            function.operation(
                "CALL", inputs, outputs, attributes | origin, calleehash=callee, latency=round(call.cycles)
            )
        return function.finished()

    def _add(self, function: Function, kernel: Kernel, block: Block, number: int) -> None:
        extent = tile_extent(kernel, {}, self._values)
        elements = kernel.field("elements").evaluate(self._values)
        # A tensor is shown in UB or global memory only once `insert_copies` has run.
        placed = not any(item.kind in ("load", "store") for item in kernel.instructions)

        def tile(item: Tile) -> int:
            start = kernel.addresses.get(item, 0) * elements // 8
            span = (start, start + item.bits * elements // 8) if kernel.addresses else (0, 0)
            return function.tensor(item, extent, item.dtype, memory=UB if placed else None, span=span)

        for instruction in block.instructions:
            node, target = instruction.node, instruction.target
            if instruction.awaited:
                pipes = {"set_pipe": instruction.awaited, "wait_pipe": instruction.pipe}
                is_barrier = instruction.awaited == instruction.pipe
                for opcode in [f"BAR.{instruction.pipe}"] if is_barrier else ["SYNC_SRC", "SYNC_DST"]:
                    function.operation(opcode, attributes=pipes, subgraphid=number)
                continue
            inputs = [tile(item) for item in instruction.reads if item is not target]
            level = GLOBAL_MEMORY if placed else None
            if instruction.kind in ("load", "copy_in"):
                inputs = [self._buffer(function, node, level)]
            output = tile(target) if target else self._buffer(function, node, level)
            opcode = _opcode(node.op if instruction.kind == "compute" else instruction.kind)
            attributes = self._attributes(node) | {"pipe": instruction.pipe}
            attributes |= {"layout": instruction.layout} if node.view and placed else {"op": node.op}
            if None in instruction.sources:
                attributes["scalar"] = str(node.inputs[instruction.sources.index(None)].value)
            latency = round(self._cycles[instruction])
            shape = {"vec": list(extent), "cube": [], "comm": []}
            function.operation(
                opcode, inputs, [output], attributes, subgraphid=number, latency=latency, tile=shape
            )

    def _buffers(self, function: Function, block: Block, kind: str) -> list[int]:
        nodes = (instruction.node for instruction in block.instructions if instruction.kind == kind)
        return list(dict.fromkeys(self._buffer(function, node, GLOBAL_MEMORY) for node in nodes))

    def _buffer(self, function: Function, node: Node, memory: int | None = None) -> int:
        buffer = node.memory.buffer
        return function.tensor(
            buffer, self._shape(node), node.dtype, symbol=str(buffer), role=_ROLES[buffer.kind], memory=memory
        )

    def _shape(self, node: Node) -> list[int]:
        return [axis.size.evaluate(self._values) for axis in node.axes] or [1]

    def _attributes(self, node: Node) -> dict[str, Any]:
        attributes: dict[str, Any] = {"name": node.name, "axes": [axis.name for axis in node.axes]}
        if node.value is not None:
            attributes["value"] = str(node.value)
        if node.over:
            attributes["over"] = [axis.name for axis in node.over]
        if node.view:
            attributes |= {"offset": str(node.view.offset), "strides": list(map(str, node.view.strides))}
        return attributes
