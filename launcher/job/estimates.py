"""`--estimate`: timing the traces that a run's PEs have left, into the run's report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from devval.contracts.errors import DevvalError
from devval.contracts.estimate import TIMELINE_FILE, Estimate, KernelEstimate, PipeEstimate, SpanEstimate
from devval.contracts.plan import TRACES_FOLDER, CaseRun, ExecRun
from devval.contracts.wire import Traced
from devval.report.text.lines import counted, ranges
from devval.simulator.timing.model import (
    Figures,
    KernelFigures,
    LoopFigures,
    Trace,
    model_digest,
    time_traces,
)

MAX_NAMED_OPERATORS = 8
# Times are given to the nanosecond.
_DIGITS = 3


def estimate_run(
    run: CaseRun | ExecRun, announced: Sequence[Traced], folder: Path, *, has_passed: bool
) -> Estimate:
    """Writes the timeline into the run's `folder`, and deletes the traces."""
    worlds = list(dict.fromkeys(message.world for message in announced))
    in_order = sorted(announced, key=lambda message: (worlds.index(message.world), message.pe))
    traces = [Trace(each.pe, folder.parent / TRACES_FOLDER / Path(each.file).name) for each in in_order]
    present = [trace for trace in traces if trace.path.is_file()]
    try:
        if failed := next((message for message in announced if message.error), None):
            raise DevvalError(
                f"PE {failed.pe} could not write its trace: {failed.error}", error_code="estimate"
            )
        figures = time_traces(run.profile, present, folder / TIMELINE_FILE if present else None)
    finally:
        for trace in present:
            trace.path.unlink(missing_ok=True)

    gaps = _gaps(figures, announced, sorted({trace.pe for trace in set(traces) - set(present)}))
    by_kernel: dict[tuple[int, str | None, str], list[KernelFigures]] = defaultdict(list)
    for kernel in sorted(figures["kernels"], key=lambda kernel: kernel["pe"]):
        graph = run.graph_name(kernel["loop"]) if isinstance(run, CaseRun) else None
        by_kernel[kernel["pe"], graph, kernel["name"]].append(kernel)
    return Estimate(
        model=model_digest(run.profile),
        duration_us=_duration(figures["loops"]) if has_passed and not gaps else None,
        kernels=[_kernel_estimate(loops, graph) for (_, graph, _), loops in by_kernel.items()],
        notes=gaps + _remarks(figures),
    )


def _gaps(figures: Figures, announced: Sequence[Traced], elsewhere: Sequence[int]) -> list[str]:
    """Why the figures do not cover the whole run."""
    gaps = []
    if elsewhere:
        gaps.append(f"PE {ranges(elsewhere)} left no trace on this host, and was not timed")
    if any(message.is_cut for message in announced):
        gaps.append(
            "the trace reached its limit, so later kernels were not timed; DEVVAL_SIM_TRACE_LIMIT raises it"
        )
    if figures["unfinished"]:
        gaps.append(
            f"{counted(figures['unfinished'], 'kernel')} could not be timed, since one waits for work that "
            "failed, that is not in the trace, or that found no free core"
        )
    if untimed := [each["name"] for each in figures["untimed"]]:
        names = ", ".join(untimed[:MAX_NAMED_OPERATORS]) + ", ..." * (len(untimed) > MAX_NAMED_OPERATORS)
        gaps.append(f"these were not timed, since the simulator runs them without instructions: {names}")
    return gaps


def _remarks(figures: Figures) -> list[str]:
    remarks = []
    if not figures["kernels"]:
        remarks.append("no kernel was timed")
    if figures["bars_left_out"]:
        remarks.append("the timeline is too long, and shows only its beginning")
    return remarks


def _duration(loops: Sequence[LoopFigures]) -> float | None:
    """The mean over the loops. A PE of a program may have worked in several groups, one after the other."""
    by_loop: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for each in loops:
        by_loop[each["loop"]][each["pe"]] += each["duration"]
    return round(fmean(max(pes.values()) for pes in by_loop.values()), _DIGITS) if by_loop else None


def _kernel_estimate(loops: Sequence[KernelFigures], graph: str | None) -> KernelEstimate:
    launches = sum(loop["launches"] for loop in loops)
    lanes = [lane for loop in loops for lane in loop["lanes"]]
    by_pipe = {
        name: [lane for lane in lanes if lane["name"] == name]
        for name in sorted({lane["name"] for lane in lanes})
    }
    span_counts: Counter[int] = Counter()
    span_totals: dict[int, float] = defaultdict(float)
    for span in (span for loop in loops for span in loop["spans"]):
        span_counts[span["id"]] += span["count"]
        span_totals[span["id"]] += span["total"]

    def mean(total: float) -> float:
        return round(total / launches, _DIGITS)

    pipes = {
        name: PipeEstimate(
            busy_us=mean(sum(lane["busy"] for lane in own)),
            busiest_core_us=mean(sum(lane["busiest"] for lane in own)),
            bytes=round(sum(lane["bytes"] for lane in own) / launches),
        )
        for name, own in by_pipe.items()
    }
    return KernelEstimate(
        name=loops[0]["name"],
        pe=loops[0]["pe"],
        graph=graph,
        launches=launches,
        blocks=max(loop["blocks"] for loop in loops),
        duration_us=mean(sum(loop["duration"] for loop in loops)),
        launch_us=mean(sum(loop["launch"] for loop in loops)),
        # A kernel that did nothing is bound by its scalar unit.
        bound_by=max(pipes, key=lambda name: (pipes[name].busiest_core_us, "scalar" in name)),
        peer_wait_us=mean(sum(loop["peer_wait"] for loop in loops)),
        peak_ub_bytes=max(loop["ub_bytes"] for loop in loops),
        pipes=pipes,
        spans=[
            SpanEstimate(frame=frame, count=count, mean_us=round(span_totals[frame] / count, _DIGITS))
            for frame, count in sorted(span_counts.items())
        ]
        or None,
    )
