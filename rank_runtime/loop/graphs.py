"""One graph of a run: its buffers, its step and its goldens. An interleaved run has one for each shape."""

from contextlib import nullcontext

from devval.golden.oracle import Array, Oracle
from devval.golden.prepare import write_raw
from devval.rank_runtime.api.pe import PE, Step
from devval.rank_runtime.loop.read_back import ReadBack
from devval.rank_runtime.loop.verifier import Expectation, Verifier

MAX_RAW_FILE_BYTES = 256 << 20
# `--estimate` times this many executions of each graph, so its cost does not grow with the loops.
ESTIMATED_EXECUTIONS = 3


class Graph:
    def __init__(self, pe: PE, step: Step, oracle: Oracle) -> None:
        self.pe = pe
        self.fresh_inputs = oracle.fresh_inputs
        self.verifier = Verifier(pe.context, oracle)
        self._read_backs = [ReadBack(pe.context, tensor) for tensor in pe.outputs]
        self._step = step
        self._captured: int | None = None
        self._launches = 0

    def launch(self) -> None:
        context = self.pe.context
        self._launches += 1
        is_estimated = context.run.estimate and self._launches <= ESTIMATED_EXECUTIONS
        with context.device.estimating() if is_estimated else nullcontext():
            self._enqueue()

    def _enqueue(self) -> None:
        context = self.pe.context
        if context.run.eager:
            self._step()
            return
        if self._captured is None:
            self._captured = context.device.capture(self._step)
            if context.run.debug and self.pe.rank == 0:
                name = f"captured_graph{f'_{context.graph}' if context.graph else ''}.json"
                context.device.dump_graph(self._captured, context.assignment.folder / name)
        context.device.replay(self._captured)

    def is_last(self, expectation: Expectation) -> bool:
        return expectation.graph_loop == self.pe.context.run.executions - 1

    def read_outputs(self, expectation: Expectation) -> list[Array]:
        return [each.read(golden) for each, golden in zip(self._read_backs, expectation.goldens, strict=True)]

    def keep_raw_files(self, last: Expectation, actual: list[Array]) -> None:
        """Save the last loop's arrays under upstream's file names, if the variant asks for that."""
        pe, context = self.pe, self.pe.context
        small = all(tensor.nbytes <= MAX_RAW_FILE_BYTES for tensor in pe.inputs + pe.outputs)
        if pe.rank == 0 and context.graph == 0 and context.run.variant_plan.raw_files and small:
            for stem, arrays in (
                ("input", last.inputs),
                ("output", last.goldens),
                ("output_raw", actual),
            ):
                write_raw(context.assignment.folder, stem, arrays)
