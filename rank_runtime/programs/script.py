"""The `program` variant: the user's own `build(pe)`."""

from collections.abc import Callable
from typing import Any

from devval.contracts.errors import CaseError
from devval.contracts.paths import inside
from devval.contracts.plan import CaseRun
from devval.golden.scripts import load_script, script_function
from devval.rank_runtime.pe import PE, Step


def build(pe: PE) -> Step:
    step: Step = _load(pe.rig.run)(pe)
    if not callable(step):
        raise CaseError(
            f"{pe.rig.run.variant.program}: build(pe) returned {step!r:.40}; return the step function"
        )
    return step


def validate(run: CaseRun) -> None:
    _load(run)


def _load(run: CaseRun) -> Callable[..., Any]:
    return script_function(load_script(inside(run.case_dir, run.variant.program or "")), "build")
