"""One PE's way through one run of a case."""

import contextlib

from devval.contracts.dtypes import numpy_dtype
from devval.contracts.errors import DevvalError
from devval.contracts.plan import CaseRun, Seat
from devval.contracts.wire import Stage
from devval.golden.oracle import Oracle
from devval.golden.prepare import prepare
from devval.golden.scripts import script_scope
from devval.rank_runtime.backends.base import Backend
from devval.rank_runtime.launchers import unload_all
from devval.rank_runtime.loop import Loop
from devval.rank_runtime.memory import Memory
from devval.rank_runtime.pe import PE
from devval.rank_runtime.programs import program_module
from devval.rank_runtime.reporter import Reporter
from devval.rank_runtime.rig import LoopData, Rig
from devval.rank_runtime.tensors import Tensor


def serve_case(seat: Seat, run: CaseRun, backend: Backend, reporter: Reporter) -> tuple[str | None, bool]:
    """Gives the reason why nothing was compared, if so, and whether the run left the process clean."""
    with script_scope(run.case_dir):
        if run.mode == "prepare":
            reporter.stand(Stage.GENERATING_INPUTS)
            if seat.pe == 0:
                prepare(run, seat.folder, seat.output_dir)
            return "prepare_only", True
        without_device = getattr(program_module(run.variant.kind), "without_device", None)
        if without_device and (reason := without_device(seat, reporter)):
            return reason, False
        return None, _run_on_device(seat, run, backend, reporter)


def _run_on_device(seat: Seat, run: CaseRun, backend: Backend, reporter: Reporter) -> bool:
    reporter.stand(Stage.GENERATING_INPUTS)
    oracle = Oracle(run, seat.pe)
    inputs = oracle.inputs(0)
    reporter.stand(Stage.OPENING_THE_DEVICE)
    with reporter.building():
        backend.get_ready(seat)
    device = backend.open(seat)
    memory = Memory(device, seat.pe, run.case.heap_bytes)
    rig = Rig(
        seat=seat,
        run=run,
        backend=backend,
        device=device,
        memory=memory,
        reporter=reporter,
        host_inputs=inputs,
    )
    try:
        _run_program(rig, oracle)
    except BaseException:
        with contextlib.suppress(DevvalError):
            reporter.found(device.take_findings())
            device.close(orderly=False)
        raise
    reporter.stand(Stage.TEARING_DOWN, run.executions)
    device.close(orderly=True)
    return unload_all(rig.libraries)


def _run_program(rig: Rig, oracle: Oracle) -> None:
    run, reporter, device = rig.run, rig.reporter, rig.device
    reporter.stand(Stage.ALLOCATING)
    if run.case.collective and not rig.seat.isolated:
        rig.memory.join()
    inputs = _allocate_inputs(rig, oracle)
    pe = PE(rig, inputs, _allocate_outputs(rig, inputs))
    reporter.stand(Stage.RUNNING_BUILD)
    step = program_module(run.variant.kind).build(pe)
    if run.variant.kind != "program":
        rig.inspectors.append(lambda data: _changed_input(pe, data))
    reporter.stand(Stage.WAITING_FOR_ALL_PES_TO_START)
    for stream in (*rig.streams, device.stream):
        device.synchronize(stream)
    if rig.memory.joined:
        device.barrier()
    Loop(pe, step, oracle).run()


def _allocate_inputs(rig: Rig, oracle: Oracle) -> list[Tensor]:
    tensors = []
    for index, (spec, array) in enumerate(zip(rig.run.case.inputs, rig.host_inputs, strict=True)):
        reserve = oracle.largest_input(index) if spec.symmetric else 0
        name = spec.name or f"input_{index}"
        tensors.append(
            rig.memory.allocate(array.shape, array.dtype, name, symmetric=spec.symmetric, reserve=reserve)
        )
        rig.memory.write(tensors[-1], array)
    return tensors


def _allocate_outputs(rig: Rig, inputs: list[Tensor]) -> list[Tensor]:
    """An `inout` output is the buffer of the next `inout` input of its size, or else starts as zeros."""
    run = rig.run
    in_place = [tensor for spec, tensor in zip(run.case.inputs, inputs, strict=True) if spec.inout]
    tensors = []
    for index, spec in enumerate(run.case.outputs):
        name = spec.name or f"output_{index}"
        tensor = Tensor(0, run.shape_of(spec), numpy_dtype(run.dtype_of(spec.dtype)), name)
        if spec.inout and in_place and in_place[0].nbytes == tensor.nbytes:
            tensors.append(in_place.pop(0).view(tensor.dtype).reshape(tensor.shape))
            continue
        tensors.append(rig.memory.allocate(tensor.shape, tensor.dtype, name, symmetric=spec.symmetric))
        if spec.inout:
            rig.device.fill(tensors[-1].address, 0, tensor.nbytes)
    return tensors


def _changed_input(pe: PE, data: LoopData) -> str | None:
    """Only a program may change its inputs. They are read back after the first and the last loop."""
    run = pe.rig.run
    if data.loop in (0, run.executions - 1):
        for spec, tensor, array in zip(run.case.inputs, pe.inputs, data.inputs, strict=True):
            if not spec.inout and pe.rig.memory.read(tensor).tobytes() != array.tobytes():
                return f'the kernel overwrote {tensor.name}; mark that input "inout" if it is meant to'
    return None
