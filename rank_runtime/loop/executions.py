"""The rank loop: write magic, replay, synchronise, read back, compare. It is the same on every backend."""

import random
import time
from array import array
from collections.abc import Sequence

from devval.contracts.plan import CaseRun
from devval.contracts.wire import Activity
from devval.golden.oracle import Array
from devval.rank_runtime.api.tensors import Tensor
from devval.rank_runtime.loop.back_to_back import Ring
from devval.rank_runtime.loop.graphs import Graph
from devval.rank_runtime.loop.verifier import Expectation
from devval.rank_runtime.loop.writes import write_before


class Loop:
    """Runs and checks every execution. Outside the timed ones, it adds no ordering between PEs."""

    def __init__(self, run: CaseRun, graphs: Sequence[Graph]) -> None:
        self._run = run
        self._graphs = graphs
        self._context = graphs[0].pe.context
        self._rank = graphs[0].pe.rank
        self._delays = random.Random(f"{run.seed} {self._rank}")

    def run(self) -> None:
        run, reporter = self._run, self._context.reporter
        first_timed = run.executions - run.repeat
        if run.back_to_back:
            self._run_back_to_back(range(first_timed))
        else:
            for loop in range(first_timed):
                self._execute(loop)
        timed = range(first_timed, run.executions)
        if run.profiled:
            with reporter.profile_folder() as folder:
                self._context.device.start_profiling(folder)
                self._time(timed)
                reporter.enter(Activity.EXPORTING_THE_PROFILE, run.executions)
                with reporter.building():
                    reporter.profiled(self._context.device.stop_profiling())
        else:
            self._time(timed)

    def _time(self, loops: range) -> None:
        self._context.reporter.samples(array("d", (self._execute(loop, timed=True) for loop in loops)))

    def _execute(self, loop: int, *, timed: bool = False) -> float:
        """One checked execution; gives the milliseconds from its launch to the end of its sync."""
        context, device = self._context, self._context.device
        graph, expectation = self._begin(loop)
        context.reporter.enter(Activity.WRITING_INPUTS)
        write_before(graph.pe, expectation, self._write, fresh_inputs=graph.fresh_inputs)
        if timed and context.memory.joined and context.run.n_pes > 1:
            # Without this, a sample would hold the time that the slowest host spent on its reference.
            context.reporter.enter(Activity.WAITING_FOR_THE_DEVICE)
            device.barrier()
        context.reporter.enter(Activity.ENQUEUING_THE_STEP)
        started = time.perf_counter()
        graph.launch()
        context.reporter.enter(Activity.WAITING_FOR_THE_DEVICE)
        device.synchronize(device.stream)
        elapsed = time.perf_counter() - started
        context.reporter.enter(Activity.COMPARING)
        actual = graph.read_outputs(expectation)
        self._inspect(loop)
        graph.verifier.verify(expectation, actual, idle=True)
        if graph.is_last(expectation):
            graph.keep_raw_files(expectation, actual)
        return elapsed * 1e3

    def _write(self, tensor: Tensor, content: int | Array) -> None:
        if isinstance(content, int):
            self._context.device.fill(tensor.address, content, tensor.nbytes)
        else:
            self._context.memory.write(tensor, content)

    def _run_back_to_back(self, loops: range) -> None:
        ring = Ring(self._context)
        for loop in loops:
            ring.enqueue(*self._begin(loop))
        ring.drain()
        self._context.device.synchronize(self._context.device.stream)
        self._inspect(loops[-1])

    def _begin(self, loop: int) -> tuple[Graph, Expectation]:
        context, run = self._context, self._run
        context.reporter.enter(Activity.COMPUTING_THE_REFERENCE, loop)
        context.device.set_loop(loop)
        graph = self._graphs[run.graph_of(loop)]
        expectation = graph.verifier.expect(loop)
        if run.skew:
            # The PEs take turns at being far behind; the rest jitter.
            lagging = (loop + run.seed) % run.n_pes == self._rank
            time.sleep(run.skew / 1e3 * (1 if lagging else self._delays.random() / 4))
        return graph, expectation

    def _inspect(self, loop: int) -> None:
        self._context.reporter.found(
            self._context.device.take_findings() + self._context.memory.broken_guards(loop)
        )
