"""A profile's `cost_model`: the figures by which `--estimate` times a kernel."""

from typing import Any

from pydantic import Field

from devval.contracts.jsonfile import FileModel
from devval.profiles.chips import CHIPS
from devval.profiles.costs import costs_of

_USUAL = costs_of(CHIPS[0])


def _positive(name: str) -> Any:
    return Field(_USUAL[name], gt=0, le=1e9)


def _delay(name: str) -> Any:
    return Field(_USUAL[name], ge=0, le=1e9)


class CostModel(FileModel):
    """Rates and delays, for times that are always labelled as modelled.

    In a profile, a field that the file leaves out has the value of the most similar built-in chip.
    """

    clock_mhz: float = _positive("clock_mhz")
    # One core's share of HBM. The model reads `hbm_gb_s`, which the built-in profiles derive from this.
    copy_bytes_per_cycle: float = _positive("copy_bytes_per_cycle")

    # A launch takes the first, and the second for each core that it starts.
    launch_cycles: float = _delay("launch_cycles")
    core_start_cycles: float = _delay("core_start_cycles")

    # The scalar unit.
    call_cycles: float = _delay("call_cycles")  # To issue an instruction or an event to a pipe.
    scalar_access_cycles: float = _delay("scalar_access_cycles")  # A load or store, of UB or a cached line.
    scalar_cache_bytes: int = _positive("scalar_cache_bytes")
    core_sync_cycles: float = _delay("core_sync_cycles")  # For a cross-core flag to arrive.

    # The vector pipe. A repeat is 256 bytes.
    vector_bytes_per_cycle: float = _positive("vector_bytes_per_cycle")
    vector_latency_cycles: float = _delay("vector_latency_cycles")  # From the last repeat to the result.
    transcendentals_per_cycle: float = _positive("transcendentals_per_cycle")  # Exp, Ln, Sqrt and Div.
    gathered_per_cycle: float = _positive("gathered_per_cycle")
    sorted_per_cycle: float = _positive("sorted_per_cycle")
    reduction_repeat_cycles: float = _delay("reduction_repeat_cycles")
    block_gather_repeat_cycles: float = _delay("block_gather_repeat_cycles")
    library_repeat_cycles: float = _delay("library_repeat_cycles")  # Sin, Erf, Gelu and the like.
    ub_bank_groups: int = Field(int(_USUAL["ub_bank_groups"]), gt=0, le=1024)
    ub_bank_span_bytes: int = _positive("ub_bank_span_bytes")  # After this much, a group's next bank begins.
    read_write_conflict_cycles: float = _delay("read_write_conflict_cycles")

    # The cube core. A fractal is 16 rows of 32 bytes.
    fractal_cycles: float = _delay("fractal_cycles")  # To multiply one by another.
    float_fractal_cycles: float = _delay("float_fractal_cycles")  # The same for float, without HF32.
    cube_latency_cycles: float = _delay("cube_latency_cycles")
    to_l0a_bytes_per_cycle: float = _positive("to_l0a_bytes_per_cycle")
    to_l0b_bytes_per_cycle: float = _positive("to_l0b_bytes_per_cycle")
    to_l1_bytes_per_cycle: float = _positive("to_l1_bytes_per_cycle")  # From within the core.
    to_table_bytes_per_cycle: float = _positive("to_table_bytes_per_cycle")  # Bias and fixpipe buffers.

    # One core's copies from and to global memory.
    copy_issue_cycles: float = _delay("copy_issue_cycles")  # The least for which one occupies its pipe.
    copy_latency_cycles: float = _delay("copy_latency_cycles")  # Of a read from HBM.
    l2_latency_cycles: float = _delay("l2_latency_cycles")  # Of a write, or a read from L2.
    hbm_to_ub_bytes_per_cycle: float = _positive("hbm_to_ub_bytes_per_cycle")
    hbm_to_l1_bytes_per_cycle: float = _positive("hbm_to_l1_bytes_per_cycle")
    l2_to_ub_bytes_per_cycle: float = _positive("l2_to_ub_bytes_per_cycle")
    l2_to_l1_bytes_per_cycle: float = _positive("l2_to_l1_bytes_per_cycle")
    from_ub_bytes_per_cycle: float = _positive("from_ub_bytes_per_cycle")
    from_cube_bytes_per_cycle: float = _positive("from_cube_bytes_per_cycle")

    # What all cores share.
    hbm_gb_s: float = _positive("hbm_gb_s")
    l2_gb_s: float = _positive("l2_gb_s")
    l2_line_bytes: int = Field(int(_USUAL["l2_line_bytes"]), ge=32, le=1 << 20)
    # What HBM loses if a read bypasses L2, and another core has read that line within the window.
    same_line_cycles: float = _delay("same_line_cycles")
    same_line_window_cycles: float = _delay("same_line_window_cycles")

    # Between PEs, in each direction.
    link_gb_s: float = _positive("link_gb_s")  # From one PE to one other.
    port_gb_s: float = _positive("port_gb_s")  # All of a PE's links together.
    roce_gb_s: float = _positive("roce_gb_s")
    link_latency_us: float = _delay("link_latency_us")
    engine_latency_us: float = _delay("engine_latency_us")  # Of SDMA, UDMA, RoCE and a stream's copies.
