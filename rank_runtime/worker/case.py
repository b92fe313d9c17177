"""One run of a case on one PE: allocate, build the step, run the loops and tear down."""

import contextlib
from collections.abc import Sequence
from typing import Protocol

from devval.contracts.dtypes import numpy_dtype
from devval.contracts.errors import DevvalError
from devval.contracts.plan import Assignment, CaseRun
from devval.contracts.wire import Activity
from devval.golden.oracle import Oracle
from devval.golden.prepare import prepare
from devval.golden.scripts import script_scope
from devval.rank_runtime.api.context import LoopData, RunContext
from devval.rank_runtime.api.kernels import Kernels, unload_all
from devval.rank_runtime.api.memory import Memory
from devval.rank_runtime.api.pe import PE, Step
from devval.rank_runtime.api.tensors import Tensor
from devval.rank_runtime.backends.base import Backend
from devval.rank_runtime.gather.reporter import Reporter
from devval.rank_runtime.loop.executions import Loop
from devval.rank_runtime.loop.graphs import Graph


class StepBuilder(Protocol):
    """The part of `variants.protocol.VariantKind` that a worker calls."""

    def without_device(self, run: CaseRun, assignment: Assignment, reporter: Reporter) -> str | None: ...

    def build(self, pe: PE) -> Step: ...


def serve_case(
    assignment: Assignment, run: CaseRun, kind: StepBuilder, backend: Backend, reporter: Reporter
) -> tuple[str | None, bool]:
    """Returns why nothing was compared (None if something was), and whether the process can be reused."""
    with script_scope(run.case_dir):
        if run.mode == "prepare":
            reporter.enter(Activity.GENERATING_INPUTS)
            if assignment.pe == 0:
                prepare(run, assignment.folder, assignment.output_dir)
            return "prepare_only", True
        if reason := kind.without_device(run, assignment, reporter):
            return reason, False
        return None, _run_on_device(assignment, run, kind, backend, reporter)


def _run_on_device(
    assignment: Assignment, run: CaseRun, kind: StepBuilder, backend: Backend, reporter: Reporter
) -> bool:
    reporter.enter(Activity.GENERATING_INPUTS)
    graph_runs = run.graph_runs()
    # Simulated PEs have their devices' memory on the host too, so there it is worth some waiting to save it.
    shares = backend.simulated and run.case.collective and run.n_pes > 1
    oracles = [
        Oracle(
            each,
            assignment.pe,
            run.loops_of(graph),
            shared_as=f"{assignment.token}-{graph}" if shares else None,
        )
        for graph, each in enumerate(graph_runs)
    ]
    inputs = [oracle.inputs(0) for oracle in oracles]
    reporter.enter(Activity.OPENING_THE_DEVICE)
    with reporter.building():
        backend.get_ready(assignment)
    device = backend.open(assignment)
    memory = Memory(device, assignment.pe, run.case.heap_bytes)
    libraries: list[Kernels] = []
    streams: list[int] = []
    contexts = [
        RunContext(
            assignment=assignment.model_copy(update={"run": each}),
            run=each,
            backend=backend,
            device=device,
            memory=memory,
            reporter=reporter,
            host_inputs=inputs[graph],
            graph=graph,
            largest_shape=run.shape,
            libraries=libraries,
            streams=streams,
        )
        for graph, each in enumerate(graph_runs)
    ]
    try:
        _build_and_run(run, contexts, kind, oracles)
    except BaseException:
        with contextlib.suppress(DevvalError):
            reporter.found(device.take_findings())
            device.close(orderly=False)
        raise
    reporter.enter(Activity.TEARING_DOWN, run.executions)
    device.close(orderly=True)
    return unload_all(libraries)


def _build_and_run(
    run: CaseRun, contexts: Sequence[RunContext], kind: StepBuilder, oracles: Sequence[Oracle]
) -> None:
    graphs = [_build(context, kind, oracle) for context, oracle in zip(contexts, oracles, strict=True)]
    first, device = contexts[0], contexts[0].device
    first.reporter.enter(Activity.WAITING_FOR_ALL_PES_TO_START)
    for stream in (*first.streams, device.stream):
        device.synchronize(stream)
    if first.memory.joined:
        device.barrier()
    Loop(run, graphs).run()


def _build(context: RunContext, kind: StepBuilder, oracle: Oracle) -> Graph:
    run, reporter = context.run, context.reporter
    reporter.enter(Activity.ALLOCATING)
    if run.case.collective and not context.assignment.isolated:
        context.memory.join()
    inputs = _allocate_inputs(context, oracle)
    pe = PE(context, inputs, _allocate_outputs(context, inputs))
    reporter.enter(Activity.RUNNING_BUILD)
    step = kind.build(pe)
    if not run.variant_plan.may_change_inputs:
        context.inspectors.append(lambda data: _changed_input(pe, data))
    return Graph(pe, step, oracle)


def _allocate_inputs(context: RunContext, oracle: Oracle) -> list[Tensor]:
    tensors = []
    for index, (spec, array) in enumerate(zip(context.run.case.inputs, context.host_inputs, strict=True)):
        reserve = oracle.largest_input(index) if spec.symmetric else 0
        name = spec.name or f"input_{index}"
        tensors.append(
            context.memory.allocate(array.shape, array.dtype, name, symmetric=spec.symmetric, reserve=reserve)
        )
        context.memory.write(tensors[-1], array)
    return tensors


def _allocate_outputs(context: RunContext, inputs: list[Tensor]) -> list[Tensor]:
    """An `inout` output is the buffer of the next `inout` input of its size, or else starts as zeros."""
    run = context.run
    in_place = [tensor for spec, tensor in zip(run.case.inputs, inputs, strict=True) if spec.inout]
    tensors = []
    for index, spec in enumerate(run.case.outputs):
        name = spec.name or f"output_{index}"
        tensor = Tensor(0, run.shape_of(spec), numpy_dtype(run.dtype_of(spec.dtype)), name)
        if spec.inout and in_place and in_place[0].nbytes == tensor.nbytes:
            tensors.append(in_place.pop(0).view(tensor.dtype).reshape(tensor.shape))
            continue
        tensors.append(context.memory.allocate(tensor.shape, tensor.dtype, name, symmetric=spec.symmetric))
        if spec.inout:
            context.device.fill(tensors[-1].address, 0, tensor.nbytes)
    return tensors


def _changed_input(pe: PE, data: LoopData) -> str | None:
    """Inputs are read back after the first and the last loop."""
    run = pe.context.run
    if data.loop in (0, run.executions - 1):
        for spec, tensor, array in zip(run.case.inputs, pe.inputs, data.inputs, strict=True):
            if not spec.inout and pe.context.memory.read(tensor).tobytes() != array.tobytes():
                return f'the kernel overwrote {tensor.name}; mark that input "inout" if it is meant to'
    return None
