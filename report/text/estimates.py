"""The modelled times of a job, as a table of their own: they are never listed among measured ones."""

from devval.contracts.estimate import Estimate, KernelEstimate
from devval.contracts.report import Report
from devval.report.text.lines import Line, figure, labelled, table
from devval.report.text.run import run_name

MAX_RUNS = 40
MAX_KERNELS = 12
CAVEAT = "Modelled times come from a model of the chip. Nothing was measured on a card."


def kernel_name(kernel: KernelEstimate) -> str:
    return kernel.name if kernel.graph is None else f"{kernel.name} in {kernel.graph}"


def describe_bound(kernel: KernelEstimate) -> str:
    """The bounding pipe, with the share of the kernel's time for which it is busy on its busiest core."""
    pipe = kernel.pipes.get(kernel.bound_by)
    if pipe is None or kernel.duration_us <= 0:
        return kernel.bound_by
    return f"{kernel.bound_by} {pipe.busiest_core_us / kernel.duration_us:.0%}"


def estimate_lines(report: Report) -> list[Line]:
    runs = [
        (run_name(run) + " (failed)" * (not run.passed), run.estimate) for run in report.runs if run.estimate
    ]
    if not runs:
        return []
    header = ("run, kernel", "modelled (us)", "blocks", "bound by", "waits for peers (us)", "peak UB (B)")
    lines = table(
        header, [row for name, estimate in runs[:MAX_RUNS] for row in _rows(name, estimate)], "<>><>>"
    )
    if len(runs) > MAX_RUNS:
        lines.append([(f"and {len(runs) - MAX_RUNS:,} more runs, all in report.json", "dim")])
    notes = (f"{name}: {note}" for name, estimate in runs[:MAX_RUNS] for note in estimate.notes)
    lines += [line for note in notes for line in labelled("note", note, "bold cyan")]
    return [[], *lines, [(CAVEAT, "yellow")]]


def _rows(name: str, estimate: Estimate) -> list[list[str]]:
    rows = [[name, figure(estimate.duration_us), *[""] * 4]]
    kernels = sorted(estimate.slowest_kernels(), key=lambda kernel: -kernel.duration_us)
    for kernel in kernels[:MAX_KERNELS]:
        figures = figure(kernel.duration_us), str(kernel.blocks), describe_bound(kernel)
        rows.append(
            [f"  {kernel_name(kernel)}", *figures, figure(kernel.peer_wait_us), f"{kernel.peak_ub_bytes:,}"]
        )
    if len(kernels) > MAX_KERNELS:
        rows.append([f"  and {len(kernels) - MAX_KERNELS} shorter kernels", *[""] * 5])
    return rows
