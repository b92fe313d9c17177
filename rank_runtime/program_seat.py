"""One PE of `devval exec`: the worker builds the program, and then becomes it."""

import os
import signal
from collections.abc import Callable
from typing import NoReturn

from devval.contracts.errors import DevvalError
from devval.contracts.plan import ProgramRun, Seat
from devval.contracts.wire import Stage
from devval.rank_runtime.backends.base import Backend
from devval.rank_runtime.debugger import under_gdb
from devval.rank_runtime.reporter import Reporter


def serve_program(
    seat: Seat, run: ProgramRun, backend: Backend, reporter: Reporter, hang_up: Callable[[], None]
) -> NoReturn:
    """Ends with the program's own exit status. `hang_up` flushes and closes the link to rank 0."""
    with reporter.building():
        backend.get_ready(seat)
        program = backend.build_program(run.build, seat) if run.build else run.program
    command = [str(program), *(_fill_in(argument, seat) for argument in run.arguments)]
    if run.gdb == seat.pe:
        command = under_gdb(command)
    reporter.stand(Stage.RUNNING_THE_PROGRAM)
    status = _run_under_tool(run, command, reporter) if run.tool else None
    reporter.flush()
    hang_up()
    if status is not None:
        _exit_like(status)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    try:
        os.execv(command[0], command)
    except OSError as error:
        raise DevvalError(
            f"cannot start {command[0]}: {error.strerror}", error_code="launch_failed"
        ) from error


def _fill_in(argument: str, seat: Seat) -> str:
    values = {"pe": seat.pe, "n_pes": seat.run.n_pes, "ipport": seat.ip_port, "device": seat.device}
    for key, value in values.items():
        argument = argument.replace(f"{{{key}}}", str(value))
    return argument


def _run_under_tool(run: ProgramRun, command: list[str], reporter: Reporter) -> int:
    from devval.rank_runtime.tools import run_under_tool

    with reporter.profile_folder() as folder:
        status, profiled = run_under_tool(run, command, dict(os.environ), folder)
    if profiled:
        reporter.profiled(profiled)
    return status


def _exit_like(status: int) -> NoReturn:
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)
