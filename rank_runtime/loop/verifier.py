"""One PE's verdict on each loop, and the evidence that it keeps of a mismatch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from devval.contracts.verdicts import FailedCheck, TensorVerdict
from devval.golden.compare import compare
from devval.golden.mismatch_map import map_mismatches
from devval.golden.oracle import Array, Oracle
from devval.golden.own_check import Outputs, OwnCheck
from devval.golden.poison import choose_poison
from devval.golden.weakness import weakness, zeros_within
from devval.rank_runtime.api.context import LoopData, RunContext

_WHICH_LOOP = (
    "`loop` counts over all graphs: if each graph carries a state of its own, let compute_reference name "
    "`graph_loop`"
)


@dataclass(frozen=True)
class Expectation:
    """What one loop starts from and must end with. A poison is a fill byte or a whole array."""

    loop: int
    graph_loop: int
    inputs: list[Array]
    goldens: list[Array]
    poisons: list[int | Array]


class Verifier:
    def __init__(self, context: RunContext, oracle: Oracle) -> None:
        self._context = context
        self._oracle = oracle
        case = context.run.case
        self._tolerances = [
            case.verification.tolerance(index, context.run.dtype_of(spec.dtype))
            for index, spec in enumerate(case.outputs)
        ]
        self._latest: Expectation | None = None
        self._previous_goldens: list[Array] | None = None
        self._has_evidence = False
        self._own_check = OwnCheck(oracle) if oracle.has_check else None
        self._weak_so_far = set(range(len(case.outputs)))

    def expect(self, loop: int) -> Expectation:
        goldens, latest = self._oracle.goldens(loop), self._latest
        graph_loop = self._oracle.graph_loop(loop)
        if latest is not None and latest.goldens is goldens:
            self._latest = Expectation(loop, graph_loop, latest.inputs, goldens, latest.poisons)
        else:
            poisons = [choose_poison(*pair) for pair in zip(goldens, self._tolerances, strict=True)]
            inputs = latest.inputs if latest and not self._oracle.fresh_inputs else self._oracle.inputs(loop)
            self._latest = Expectation(loop, graph_loop, inputs, goldens, poisons)
        return self._latest

    def verify(self, expectation: Expectation, actual: list[Array], *, idle: bool) -> None:
        """Compare, and tell rank 0. Variants may look at the device only where it is `idle`."""
        context = self._context
        data = LoopData(expectation.graph_loop, expectation.inputs, actual, expectation.goldens)
        outputs = Outputs(expectation.loop, actual, expectation.goldens, expectation.poisons)
        if self._own_check:
            verdicts, complaint = self._own_check.judge(outputs)
        else:
            verdicts, complaint = self._compare(actual, expectation.goldens), None
        wrong = next((verdict for verdict in verdicts if verdict.mismatch_count), None)
        complaints = [complaint, *(inspect(data) for inspect in context.inspectors if idle)]
        failure = None
        if wrong or any(complaints):
            if idle and not self._has_evidence:
                complaints += [explain(data) for explain in context.explainers]
            if expectation.loop != expectation.graph_loop and self._oracle.counts_all_loops:
                complaints.append(_WHICH_LOOP)
            message = "; ".join(filter(None, complaints))
            failure = FailedCheck(pe=context.assignment.pe, loop=expectation.loop, message=message[:10_000])
            if wrong:
                where = wrong.first_mismatch.model_dump() if wrong.first_mismatch else {}
                counts = {"tensor_index": wrong.tensor_index, "mismatch_count": wrong.mismatch_count}
                failure = failure.model_copy(update=where | counts)
            if not self._has_evidence:
                self._keep_evidence(failure, expectation, actual)
            self._weak_so_far.clear()
        self._mark_weak_checks(outputs, verdicts)
        context.reporter.check(expectation.loop, verdicts, failure)
        self._previous_goldens = expectation.goldens

    def _compare(self, actual: list[Array], goldens: list[Array]) -> list[TensorVerdict]:
        verdicts = [compare(*triple) for triple in zip(actual, goldens, self._tolerances, strict=True)]
        for index, verdict in enumerate(verdicts):
            verdict.tensor_index = index
        return verdicts

    def _mark_weak_checks(self, outputs: Outputs, verdicts: list[TensorVerdict]) -> None:
        """One loop in which an output's check could well have failed settles the matter for the run."""
        for index in list(self._weak_so_far):
            zeros_pass = partial(self._zeros_pass, outputs, index)
            verdicts[index].weakness = weakness(outputs.goldens[index], verdicts[index], zeros_pass)
            if verdicts[index].weakness is None:
                self._weak_so_far.remove(index)

    def _zeros_pass(self, outputs: Outputs, index: int) -> bool:
        if self._own_check:
            return self._own_check.accepts(outputs, index, np.zeros_like(outputs.actual[index]))
        return zeros_within(outputs.goldens[index], self._tolerances[index])

    def _keep_evidence(self, failure: FailedCheck, expectation: Expectation, actual: list[Array]) -> None:
        self._has_evidence = True
        run, index = self._context.run, failure.tensor_index
        if failure.mismatch_count:
            failure.map = map_mismatches(
                actual[index],
                expectation.goldens[index],
                self._tolerances[index],
                poison=expectation.poisons[index],
                previous=self._previous_goldens[index] if self._previous_goldens else None,
                n_pes=run.n_pes if run.has_slice_for_each_pe(run.case.outputs[index]) else 1,
            ).model_copy(update={"tensor_index": index})
        sides = {"input": expectation.inputs, "actual": actual, "expected": expectation.goldens}
        try:
            for side, arrays in sides.items():
                self._save(failure, side, arrays)
        except OSError as error:
            failure.message = f"{failure.message} (its arrays were not saved: {error})".strip()

    def _save(self, failure: FailedCheck, side: str, arrays: Sequence[Array]) -> None:
        folder = self._context.assignment.folder
        (folder / "mismatch").mkdir(exist_ok=True)
        for index, array in enumerate(arrays):
            # The .npy format has no bfloat16; float32 holds each of its values exactly.
            plain = np.asarray(array, np.float32 if array.dtype.name == "bfloat16" else None)
            files: dict[str, Any] = {side: plain}
            if np.ma.is_masked(array):
                files["unchecked"] = np.ma.getmaskarray(array)
            for stem, content in files.items():
                name = f"mismatch/pe{failure.pe}_loop{failure.loop}_{stem}_{index}.npy"
                np.save(folder / name, content)
                failure.files.append(name)
