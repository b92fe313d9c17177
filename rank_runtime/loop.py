"""The rank loop: write magic, replay, synchronise, read back, compare. It is the same on every backend."""

import random
import time
from array import array

import numpy as np

from devval.contracts.wire import Stage
from devval.golden.oracle import Array, Oracle
from devval.golden.prepare import write_raw
from devval.rank_runtime.feeding import writes_before
from devval.rank_runtime.judge import Expectation, Judge
from devval.rank_runtime.pe import PE, Step
from devval.rank_runtime.ring import Ring

MAX_RAW_FILE_BYTES = 256 << 20


class Loop:
    """Runs and checks every execution. Outside the timed ones, it adds no ordering between PEs."""

    def __init__(self, pe: PE, step: Step, oracle: Oracle) -> None:
        self._pe = pe
        self._rig = pe.rig
        self._step = step
        self._fresh_inputs = oracle.fresh_inputs
        self._judge = Judge(pe.rig, oracle)
        self._graph: int | None = None
        self._actual: list[Array] = [np.empty(tensor.shape, tensor.dtype) for tensor in pe.outputs]
        self._delays = random.Random(f"{pe.rig.run.seed} {pe.rank}")

    def run(self) -> None:
        run, reporter = self._rig.run, self._rig.reporter
        first_timed = run.loops + run.warmup
        if run.back_to_back:
            self._run_back_to_back(range(first_timed))
        else:
            for loop in range(first_timed):
                self._execute(loop)
        timed = range(first_timed, run.executions)
        if run.profiled:
            with reporter.profile_folder() as folder:
                self._rig.device.start_profiling(folder)
                self._time(timed)
                reporter.stand(Stage.EXPORTING_THE_PROFILE, run.executions)
                with reporter.building():
                    reporter.profiled(self._rig.device.stop_profiling())
        else:
            self._time(timed)

    def _time(self, loops: range) -> None:
        self._rig.reporter.samples(array("d", (self._execute(loop, timed=True) for loop in loops)))

    def _execute(self, loop: int, *, timed: bool = False) -> float:
        """One checked execution; gives the milliseconds from its launch to the end of its sync."""
        rig, device = self._rig, self._rig.device
        expectation = self._begin(loop)
        rig.reporter.stand(Stage.WRITING_INPUTS)
        for tensor, content in writes_before(self._pe, expectation, fresh_inputs=self._fresh_inputs):
            if isinstance(content, int):
                device.fill(tensor.address, content, tensor.nbytes)
            else:
                rig.memory.write(tensor, content)
        if timed and rig.memory.joined and rig.run.n_pes > 1:
            # Without this, a sample would hold the time that the slowest host spent on its reference.
            rig.reporter.stand(Stage.WAITING_FOR_THE_DEVICE)
            device.barrier()
        rig.reporter.stand(Stage.ENQUEUING_THE_STEP)
        started = time.perf_counter()
        self._launch()
        rig.reporter.stand(Stage.WAITING_FOR_THE_DEVICE)
        device.synchronize(device.stream)
        elapsed = time.perf_counter() - started
        rig.reporter.stand(Stage.COMPARING)
        for tensor, actual in zip(self._pe.outputs, self._actual, strict=True):
            rig.memory.read(tensor, actual)
        self._inspect(loop)
        self._judge.judge(expectation, self._actual, idle=True)
        if loop == rig.run.executions - 1:
            self._keep_raw_files(expectation)
        return elapsed * 1e3

    def _run_back_to_back(self, loops: range) -> None:
        ring = Ring(self._pe, self._judge)
        for loop in loops:
            expectation = self._begin(loop)
            writes = writes_before(self._pe, expectation, fresh_inputs=self._fresh_inputs)
            ring.enqueue(expectation, writes, self._launch)
        ring.drain()
        self._rig.device.synchronize(self._rig.device.stream)
        self._inspect(loops[-1])

    def _begin(self, loop: int) -> Expectation:
        rig = self._rig
        rig.reporter.stand(Stage.COMPUTING_THE_REFERENCE, loop)
        rig.device.set_loop(loop)
        expectation = self._judge.expect(loop)
        if rig.run.skew:
            # The PEs take turns at being far behind; the rest jitter.
            lagging = (loop + rig.run.seed) % rig.run.n_pes == self._pe.rank
            time.sleep(rig.run.skew / 1e3 * (1 if lagging else self._delays.random() / 4))
        return expectation

    def _launch(self) -> None:
        rig = self._rig
        if rig.run.eager:
            self._step()
            return
        if self._graph is None:
            self._graph = rig.device.capture(self._step)
            if rig.run.debug and self._pe.rank == 0:
                rig.device.dump_graph(self._graph, rig.seat.folder / "captured_graph.json")
        rig.device.replay(self._graph)

    def _inspect(self, loop: int) -> None:
        self._rig.reporter.found(self._rig.device.take_findings() + self._rig.memory.broken_guards(loop))

    def _keep_raw_files(self, last: Expectation) -> None:
        """Upstream's kinds of variant leave its files behind."""
        rig = self._rig
        small = all(tensor.nbytes <= MAX_RAW_FILE_BYTES for tensor in self._pe.inputs + self._pe.outputs)
        if self._pe.rank == 0 and rig.run.variant.kind in ("autofuse", "chain") and small:
            for stem, arrays in (
                ("input", last.inputs),
                ("output", last.goldens),
                ("output_raw", self._actual),
            ):
                write_raw(rig.seat.folder, stem, arrays)
