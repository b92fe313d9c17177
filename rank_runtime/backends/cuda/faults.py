"""The record that a kernel leaves when its PE gives up, as a finding in the user's own names."""

import os
from dataclasses import dataclass, field

from devval.contracts.findings import Finding, Site
from devval.rank_runtime.backends.cuda.support import ANY_PE, COMPARISONS, Fault, FaultKind

_DEADLOCK_HINT = "a wait may last half of --timeout, so raise that if a peer is merely slow"
_ADDRESS_HINT = "a remote address comes from pe.symmetric, or from a tensor declared symmetric"


@dataclass
class FaultReader:
    """`buffers` maps each named range's address to its size and name."""

    pe: int
    n_pes: int
    patience: float
    loop: int | None = None
    buffers: dict[int, tuple[int, str]] = field(default_factory=dict)

    def finding(self, fault: Fault) -> Finding:
        site = Site(pe=self.pe, core=fault.block, loop=self.loop)
        if fault.file:
            site.file, site.line = os.fsdecode(fault.file), fault.line
        who = f"block {fault.block} of PE {self.pe}"
        if fault.kind == FaultKind.BARRIER_DEADLINE:
            site.action = f"waits at barrier {fault.awaited}"
            message = f"PE {self.pe} waited {self.patience:g} s at a barrier for PE {fault.peer}"
            return Finding(
                kind="deadlock", severity="error", message=message, sites=[site], hint=_DEADLOCK_HINT
            )
        what = self._locate(fault, site)
        if fault.kind == FaultKind.DEADLINE:
            condition = f"{what} {COMPARISONS[fault.compare]} {fault.awaited}"
            sender = "" if fault.peer == ANY_PE else f" from PE {fault.peer}"
            site.action = f"waits for {condition}"
            message = f"{who} waited {self.patience:g} s for {condition}{sender}, but it is {fault.seen}"
            return Finding(
                kind="deadlock", severity="error", message=message, sites=[site], hint=_DEADLOCK_HINT
            )
        site.action = f"addresses PE {fault.peer}"
        if fault.kind == FaultKind.NO_SUCH_PE:
            message, hint = f"{who} addressed {what} on PE {fault.peer}, but there are {self.n_pes} PEs", ""
        else:
            message = (
                f"{who} addressed {fault.bytes} bytes at {what}, which are not all in the symmetric heap"
            )
            hint = _ADDRESS_HINT
        return Finding(
            kind="out_of_bounds", severity="error", message=message, sites=[site], hint=hint, culprit=self.pe
        )

    def _locate(self, fault: Fault, site: Site) -> str:
        """Name the address, in `site` too."""
        site.length = fault.bytes
        for start, (nbytes, name) in self.buffers.items():
            if start <= fault.address < start + nbytes:
                site.buffer, site.offset = name, fault.address - start
                return f"{name}+{site.offset}"
        return f"address {fault.address:#x}"
