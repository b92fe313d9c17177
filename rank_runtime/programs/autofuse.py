"""The fused variant: one kernel module from the case's code generator."""

from devval.contracts.plan import CaseRun
from devval.rank_runtime.fusion.generator import find_script, generate
from devval.rank_runtime.fusion.module import FusedModule, checked_abi, warnings_of
from devval.rank_runtime.fusion.wiring import declared_tensors
from devval.rank_runtime.pe import PE, Step
from devval.rank_runtime.rig import LoopData, Rig


def validate(run: CaseRun) -> None:
    generated = generate(run, find_script(run, run.variant.codegen_entry))
    checked_abi(run, generated, *declared_tensors(run))


def build(pe: PE) -> Step:
    rig = pe.rig
    script = find_script(rig.run, rig.run.variant.codegen_entry)
    module = FusedModule(pe, script, pe.inputs, pe.outputs, rig.seat.folder)
    rig.note(**module.describe(), local_abi_metadata=module.abi.metadata, warnings=warnings_of([module]))
    rig.explainers.append(lambda data: _explain(rig, module, data))
    if rig.run.debug and pe.rank == 0:
        from devval.rank_runtime.fusion.dumps import dump_when_captured

        dump_when_captured(rig, {rig.seat.folder: module.generated})
    return module.enqueue


def _explain(rig: Rig, module: FusedModule, data: LoopData) -> str | None:
    from devval.rank_runtime.fusion.blame import blame_pass

    if module.lowering is None:
        return None
    verification = rig.run.case.verification
    tolerances = [
        verification.tolerance(index, golden.dtype.name) for index, golden in enumerate(data.expected)
    ]
    with rig.building():
        name, sentence = blame_pass(module.lowering, module.sizes, data.inputs, data.expected, tolerances)
    rig.note(first_difference={"pass": name})
    return sentence
