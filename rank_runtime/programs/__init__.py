"""Each kind of variant, turned into buffers and a step.

The module for a kind has `build(pe: PE) -> Step`. It may also have:

- `without_device(seat, reporter) -> str | None`, called first: where it gives a reason, it has done all that
  can be done on this machine, nothing is compared, and the run is `not_applicable`;
- `validate(run: CaseRun) -> None`, which `devval validate` calls.
"""

from importlib import import_module
from types import ModuleType

from devval.contracts.case import VariantKind

MODULES: dict[VariantKind, str] = {
    "program": "script",
    "operator": "operator",
    "autofuse": "autofuse",
    "chain": "chain",
    "pypto": "pypto",
}


def module_name(kind: VariantKind) -> str:
    return f"{__name__}.{MODULES[kind]}"


def program_module(kind: VariantKind) -> ModuleType:
    return import_module(module_name(kind))
