"""The execute graph: every call of a block, what it waits for, and when the timing model has it run."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice

from devval.contracts.dtypes import ITEM_BYTES
from devval.contracts.profile import Profile
from devval.simulator.timing.synthetic import Program, Rate, time_kernels
from devval.variants.fusion.lowering.ascend.program import Block, Instruction, Kernel
from devval.variants.fusion.lowering.ascend.tiling import tile_count, tile_extent, tile_starts
from devval.variants.fusion.lowering.graph import Axis, Buffer
from devval.variants.fusion.lowering.sizes import product

# Beyond this many calls of one kernel, one call stands for several runs of a block.
MAX_CALLS = 1000
BUFFER_SPACING = 1 << 40


@dataclass(frozen=True)
class Call:
    """`repeats` runs of one block on one core. Times are in cycles; `after` indexes earlier calls."""

    kernel: Kernel
    block: Block
    core: int
    origin: Mapping[Axis, int]
    repeats: int
    after: tuple[int, ...]
    start: float
    cycles: float

    @property
    def end(self) -> float:
        return self.start + self.cycles


def execute_graph(kernels: Sequence[Kernel], values: Mapping[str, int], profile: Profile) -> list[Call]:
    """A core's calls follow each other, and each kernel follows all of the one before."""
    works = [_work(kernel, values) for kernel in kernels]
    buffers: dict[Buffer, int] = defaultdict(lambda: len(buffers))
    programs: list[list[Program]] = []
    for kernel, work in zip(kernels, works, strict=True):
        by_core: dict[int, Program] = defaultdict(Program)
        for number, (core, block, origin, _) in enumerate(work):
            with by_core[core].span(number):
                for instruction in block.instructions:
                    _describe(by_core[core], instruction, kernel, origin, values, buffers.__getitem__)
        programs.append(list(by_core.values()))

    clock = profile.cost_model.clock_mhz
    calls: list[Call] = []
    finals: tuple[int, ...] = ()
    for kernel, work, figures in zip(kernels, works, time_kernels(profile, programs), strict=True):
        launched = max((call.end for call in calls), default=0) + figures["launch"] * clock
        latest: dict[int, int] = {}
        for (core, block, origin, repeats), span in zip(work, figures["spans"], strict=True):
            after, start = (
                ((latest[core],), calls[latest[core]].end) if core in latest else (finals, launched)
            )
            calls.append(
                Call(kernel, block, core, origin, repeats, after, start, repeats * span["total"] * clock)
            )
            latest[core] = len(calls) - 1
        finals = tuple(latest.values())
    return calls


def instruction_cycles(
    kernels: Sequence[Kernel], values: Mapping[str, int], profile: Profile
) -> dict[Instruction, float]:
    """How long each instruction takes over the first tile, alone on the chip and with nothing in L2."""
    kernel_of = {item: kernel for kernel in kernels for item in kernel.instructions if not item.awaited}
    program, fresh_buffers = Program(), count()
    for number, (instruction, kernel) in enumerate(kernel_of.items()):
        with program.span(number):
            _describe(program, instruction, kernel, {}, values, lambda _: next(fresh_buffers))
    spans = time_kernels(profile, [[program]])[0]["spans"]
    clock = profile.cost_model.clock_mhz
    return {instruction: span["total"] * clock for instruction, span in zip(kernel_of, spans, strict=True)}


def _work(kernel: Kernel, values: Mapping[str, int]) -> list[tuple[int, Block, dict[Axis, int], int]]:
    tasks, cores = (kernel.field(name).evaluate(values) for name in ("tasks", "cores"))
    chunks = product(tile_count(kernel, axis) for axis in kernel.nest.reduced).evaluate(values)
    each_chunk = tasks * sum(chunks if block.sweeps else 1 for block in kernel.blocks) <= MAX_CALLS
    each_task = tasks * len(kernel.blocks) <= MAX_CALLS
    work = []
    origins = tile_starts(kernel, kernel.nest.parallel, values)
    for task, origin in enumerate(islice(origins, tasks if each_task else cores)):
        repeats = 1 if each_task else len(range(task, tasks, cores))
        for block in kernel.blocks:
            swept = kernel.nest.reduced if block.sweeps and each_chunk else ()
            times = repeats * (chunks if block.sweeps and not each_chunk else 1)
            for chunk in tile_starts(kernel, swept, values):
                work.append((task % cores, block, origin | chunk, times))
    return work


def _describe(
    program: Program,
    instruction: Instruction,
    kernel: Kernel,
    origin: Mapping[Axis, int],
    values: Mapping[str, int],
    number_of: Callable[[Buffer], int],
) -> None:
    """Add one instruction over the tile at `origin`. Buffers of different numbers lie apart in memory."""
    node, elements = instruction.node, kernel.field("elements").evaluate(values)
    rows, columns = tile_extent(kernel, origin, values)
    if instruction.awaited:
        program.wait(instruction.pipe, instruction.awaited)
    elif instruction.pipe == "S":
        program.access_ub(elements * (len(instruction.reads) + 1))
    elif instruction.pipe == "V":
        widest = max(max(tile.bits for tile in instruction.reads + instruction.writes) // 8, 1)
        is_slow = instruction.kind == "compute" and node.op in ("exp", "log", "sqrt", "div")
        calls = 1 if instruction.kind in ("compute", "start") else rows
        for _ in range(calls):
            program.compute(Rate.TRANSCENDENTAL if is_slow else Rate.BASIC, -(-elements // calls), widest)
    else:
        row_stride, column_stride = (node.stride(axis).evaluate(values) for axis in kernel.tile_axes)
        runs, length, stride = {
            "rows": (rows, columns, row_stride),
            "columns": (columns, rows, column_stride),
            "firsts": (rows, 1, row_stride),
            "elements": (rows * columns, 1, column_stride),
        }[instruction.layout]
        start = node.memory.offset.evaluate(values)
        start += sum(node.stride(axis).evaluate(values) * origin.get(axis, 0) for axis in node.axes)
        size = ITEM_BYTES[node.dtype]
        address = (number_of(node.memory.buffer) + 1) * BUFFER_SPACING + start * size
        program.copy(instruction.pipe, address, length * size, runs, stride * size)
