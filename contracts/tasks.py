"""What profilers record, and what a PE measured."""

from pydantic import BaseModel


class Profiled(BaseModel):
    """How one PE's profiling ended; its files, the parsed tasks among them, travel beside this."""

    timing_source: str
    error_code: str = ""
    message: str = ""


class Measurement(BaseModel):
    """One PE's timed executions: launch plus synchronise on the host's clock, and its profile if any."""

    wall_ms: list[float] = []
    profiled: Profiled | None = None
