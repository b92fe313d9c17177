"""A chain of generated kernels and aclnn operators, enqueued as one step and checked link by link."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any

from devval.contracts.errors import DevvalError
from devval.contracts.plan import CaseRun
from devval.rank_runtime.backends.aclnn import prepare_aclnn
from devval.rank_runtime.fusion.generator import generate, write_files
from devval.rank_runtime.fusion.module import FusedModule, checked_abi, warnings_of
from devval.rank_runtime.fusion.step_checks import StepChecks
from devval.rank_runtime.fusion.wiring import Link, declared_tensors, wire
from devval.rank_runtime.loop import MAX_RAW_FILE_BYTES
from devval.rank_runtime.pe import PE, Step
from devval.rank_runtime.rig import LoopData


def validate(run: CaseRun) -> None:
    for link in wire(run, *declared_tensors(run)):
        if link.script:
            checked_abi(run, generate(run, link.script), link.inputs, link.outputs)


def build(pe: PE) -> Step:
    return _Chain(pe).enqueue


class _Chain:
    def __init__(self, pe: PE) -> None:
        self._pe = pe
        self._rig = rig = pe.rig
        self._links = wire(rig.run, pe.inputs, pe.outputs, pe.empty)
        rig.poisoned += [tensor for link in self._links[:-1] for tensor in link.outputs]
        self._modules: dict[int, FusedModule] = {}
        self._reports = list(map(self._describe, self._links))
        self._calls = [self._naming(link, self._prepare, link) for link in self._links]
        self._changed = [
            tensor for spec, tensor in zip(rig.run.case.inputs, pe.inputs, strict=True) if spec.inout
        ]
        self._checks = StepChecks(rig, self._links, self._modules, self._changed)
        rig.inspectors.append(self._inspect)
        rig.explainers.append(self._checks.explain)
        rig.note(steps=self._reports, kernel_count=sum(report["kernel_count"] for report in self._reports))
        rig.note(warnings=warnings_of(self._modules.values()))
        if rig.run.debug and pe.rank == 0:
            from devval.rank_runtime.fusion.dumps import dump_when_captured

            folders = {link.index: rig.seat.folder / link.folder for link in self._links}
            dump_when_captured(
                rig, {folders[index]: module.generated for index, module in self._modules.items()}
            )

    def enqueue(self) -> None:
        for link, call in zip(self._links, self._calls, strict=True):
            self._naming(link, call)

    def _naming(self, link: Link, function: Callable[..., Any], *arguments: object) -> Any:
        """Call `function`; an error keeps its code and gains its step."""
        try:
            return function(*arguments)
        except DevvalError as error:
            self._rig.note(step=link.index)
            error.args = (f"{link}: {error}",)
            raise

    def _describe(self, link: Link) -> dict[str, Any]:
        specs = [
            {"file": file, "dtype": tensor.dtype.name, "shape": list(tensor.shape)}
            for file, tensor in zip(link.files, (*link.inputs, *link.outputs), strict=True)
        ]
        folder = self._rig.seat.folder / link.folder
        return {
            "step": link.index,
            "name": link.name,
            "aclnn": link.aclnn,
            "requested_abi": "",
            "actual_abi": "",
            "input_specs": specs[: len(link.inputs)],
            "output_specs": specs[len(link.inputs) :],
            "kernel_count": 1,
            "samples": [],
            "artifact_path": str(folder),
            "report_path": str(folder / "report.json"),
        }

    def _prepare(self, link: Link) -> Step:
        report = self._reports[link.index]
        if link.script:
            folder = self._rig.seat.folder / link.folder
            module = FusedModule(self._pe, link.script, link.inputs, link.outputs, folder, f"{link.folder}/")
            self._modules[link.index] = module
            report.update(module.describe())
            return module.enqueue
        if link.aclnn == "MaskedFillScalar" and link.inputs[-1] not in self._pe.inputs:
            # A scalar is read when the step is enqueued, before an earlier step has computed it.
            report["aclnn"] = "MaskedFillTensor"
        return prepare_aclnn(self._rig.device, report["aclnn"], link.inputs, link.outputs)

    def _inspect(self, data: LoopData) -> str | None:
        run = self._rig.run
        complaint = self._checks.inspect(data)
        failed_before = any(report.get("passed") is False for report in self._reports)
        if not failed_before:
            for report, result in zip(self._reports, self._checks.results, strict=True):
                report.update(result)
        # A profiler would count these further launches, and an `inout` tensor would keep their effect.
        if data.loop >= run.loops + run.warmup and not (run.profiled or self._changed):
            self._time_each_step()
        if data.loop == run.executions - 1 or (complaint and not failed_before):
            self._rig.note(steps=self._reports)
            if self._pe.rank == 0:
                self._keep_files(self._links if not failed_before else ())
        return complaint

    def _time_each_step(self) -> None:
        """The chain's own sample is of the whole graph. These come from running each step again, alone."""
        device = self._rig.device
        for report, call in zip(self._reports, self._calls, strict=True):
            started = time.perf_counter()
            call()
            device.synchronize(device.stream)
            report["samples"].append((time.perf_counter() - started) * 1e3)

    def _keep_files(self, links: Sequence[Link]) -> None:
        """Those of the first loop in which a step failed, or else of the last."""
        for link in links:
            files = {f"{link.folder}/report.json": json.dumps(self._reports[link.index], indent=2).encode()}
            for file, tensor in zip(link.files[len(link.inputs) :], link.outputs, strict=True):
                if tensor.nbytes <= MAX_RAW_FILE_BYTES:
                    files[file] = self._checks.arrays[tensor.address].tobytes()
            write_files(self._rig.seat.folder, files)
