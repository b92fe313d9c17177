"""bisheng's own flags: those that the simulator obeys, ignores or refuses.

A flag that is in none of these tables is an error, since it may change what a kernel does.
"""

import re
from dataclasses import dataclass, field, replace

from devval.contracts.errors import UsageError
from devval.contracts.kernels import CompilerSwitches
from devval.profiles.architectures import ARCHITECTURES
from devval.profiles.chips import CHIPS
from devval.toolchain.kernel_types import KernelType

_TRUTH = {"": True, "on": True, "true": True, "1": True, "off": False, "false": False, "0": False}

# By the end of an arch's name, as in `dav-c220-vec`: the type of a kernel that declares none.
_TYPE_OF_KIND = {"vec": KernelType.MIX_AIV_1_0, "cube": KernelType.MIX_AIC_1_0}

# For each flag, the field of `CompilerSwitches` that it sets.
_SWITCHES = {"cce-auto-sync": "auto_sync", "cce-aicore-dcci-insert-for-scalar": "auto_flush"}

# These tune the device code's size and speed, or its diagnostics, or how the vendor's tools link it.
_IGNORED = re.compile(
    r"""cce-(fatobj-link|res-usage|mask-opt|long-call|long-scbz|simd-vf-fusion|auto-sync-log|debug-mode
            |enable-sanitizer|enable-print|ignore-always-inline|disable-kernel-global-attr-check
            |block-local-relocate|vf-remove-membar)
      | cce-aicore-((function-)?stack-size|record-overflow|addr-transform|jump-expand|long-call|mask-opt
                   |block-local-init|or-combine|weight-for-reg-operand-remat|auto-nop-insert)
      | instcombine-code-sinking | sanitizer""",
    re.VERBOSE,
)

_ONLY_DEVICE_CODE = (
    "the simulator runs kernels that the host program is linked with, and has no device binaries"
)
_MORE_UB = "the simulator keeps the part of UB that the vendor reserves"
_REFUSED = {
    "enable-simt": "the simulator has no SIMT",
    "aicore-only": _ONLY_DEVICE_CODE,
    "cce-aicore-only": _ONLY_DEVICE_CODE,
    "cce-host-only": "the simulator compiles host and device code together",
    "cce-disable-asc-reserved-ubuf": _MORE_UB,
    "cce-disable-vf-stack-reserved-ubuf": _MORE_UB,
}


@dataclass
class DeviceFlags:
    """What a command line says about kernels. `None` is a flag that was not given."""

    arch: str | None = None
    soc_version: str | None = None
    soc_arch: str | None = None
    type_by_flag: KernelType | None = None
    infers_kernel_type: bool = True
    is_ascendc_library: bool = False
    lists_kernels: bool = False
    sets_ffts: bool | None = None
    flushes_at_end: bool = True
    switches: CompilerSwitches = field(default_factory=CompilerSwitches)

    def take(self, flag: str) -> bool:
        """Obey one flag, whether it came alone or after `-mllvm`. False if it is not known."""
        name, _, value = flag.lstrip("-").partition("=")
        if name in _REFUSED:
            raise UsageError(f"{flag}: {_REFUSED[name]}")
        if name in _SWITCHES:
            self.switches = replace(self.switches, **{_SWITCHES[name]: _truth(flag, value)})
        elif name == "cce-no-dcache-flush":
            self.flushes_at_end = not _truth(flag, value)
        elif name == "cce-aicore-dcci-before-kernel-end":
            self.flushes_at_end = _truth(flag, value)
        elif name in ("npu-arch", "cce-aicore-arch"):
            self._take_arch(flag, value)
        elif name in ("npu-soc", "cce-soc-version"):
            self._take_soc(flag, value)
        elif name == "cce-auto-infer-kernel-type":
            self.infers_kernel_type = _truth(flag, value)
        elif name == "devval-ascendc-library":  # The older ascendc_library() generates each kernel's entry.
            self.is_ascendc_library = True
        elif name == "devval-list-kernels":  # For aclrtcCompileProg, whose kernels are launched by handle.
            self.lists_kernels = True
        elif name == "cce-auto-set-ffts":
            self.sets_ffts = _truth(flag, value)
        elif name == "run-mode":
            if value not in ("npu", "sim"):
                raise UsageError(f"{flag}: build for the NPU, which is what the simulator stands in for")
        else:
            return bool(_IGNORED.fullmatch(name))
        return True

    def _take_arch(self, flag: str, value: str) -> None:
        names = {f"dav-{arch}": arch for arch in ARCHITECTURES}
        names |= {each.old_bisheng_name: arch for arch, each in ARCHITECTURES.items()}
        name, _, kind = value.rpartition("-")
        if kind not in _TYPE_OF_KIND:
            name = value
        if name not in names:
            raise UsageError(f"{flag}: the simulator has only {', '.join(names)}")
        if kind == "cube" and not ARCHITECTURES[names[name]].has_simulated_cube_core:
            raise UsageError(f"{flag}: the simulator has no cube core for this arch")
        self.arch, self.type_by_flag = names[name], _TYPE_OF_KIND.get(kind)

    def _take_soc(self, flag: str, value: str) -> None:
        chip = next((chip for chip in CHIPS if chip.soc_version.lower() == value.lower()), None)
        if chip is None or chip.arch not in ARCHITECTURES:
            raise UsageError(f"{flag}: the simulator has no such chip; `devval list` names those that it has")
        self.soc_version, self.soc_arch = chip.soc_version, chip.arch


def _truth(flag: str, value: str) -> bool:
    if value not in _TRUTH:
        raise UsageError(f"{flag}: the value must be on, off, true or false")
    return _TRUTH[value]
