"""The `devval-rank` command: one rank of a job that mpirun, srun or a person starts."""

import argparse
import re
import signal
import sys
from collections.abc import Sequence

from devval.contracts.errors import UsageError
from devval.launcher.cli import guarded, set_up_process
from devval.launcher.commands import run
from devval.launcher.flags import make_options, options_from
from devval.launcher.joining.guard import Guard
from devval.launcher.joining.launch import Launch
from devval.launcher.supervision.keeper_client import KeeperClient
from devval.system.lifetime import signal_on_parent_death
from devval.system.signals import Signals

DEFAULT_CASE = "aclgraph_allgather"
BY_HAND = ("N_PES", "PE_ID", "IPPORT", "G_NPUS", "F_PE", "F_NPU", "TYPE", "LOOPS")
_NAME_OF_FLAG = {"pes": "N_PES", "ipport": "IPPORT", "gnpus": "G_NPUS", "dtype": "TYPE", "loops": "LOOPS"}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        set_up_process()
    parser = argparse.ArgumentParser(
        prog="devval-rank",
        usage="mpirun -n N devval-rank [CASE ...] [options]\n"
        f"       devval-rank {' '.join(BY_HAND)} [options]",
        description=f"One rank of a job. CASE defaults to {DEFAULT_CASE}; options are `devval run`'s.",
    )
    run.configure(parser)
    parser.add_argument("--attach", help=argparse.SUPPRESS)
    parser.add_argument("--with-parent", action="store_true", help="end when the starting process does")
    args = parser.parse_intermixed_args(argv)
    if args.with_parent:
        signal_on_parent_death(signal.SIGTERM)
    with Signals() as signals:
        if not (args.cases and re.fullmatch(r"-?\d+", args.cases[0])):
            guard = Guard(Launch.from_environment(), args.timeout, signals)
            guard.exit(guarded(lambda: _run_under_mpi(args, signals, guard), parser.prog))
        return guarded(lambda: _run_by_hand(args, signals), parser.prog)


def _run_under_mpi(args: argparse.Namespace, signals: Signals, guard: Guard) -> int:
    from devval.launcher.joining.rank import mpi_rank

    options = options_from(args)
    cases = args.cases + args.case or [DEFAULT_CASE] * (not options.failed)
    with KeeperClient.started_early(forked=True):
        return mpi_rank(cases, options, signals, guard, args.attach)


def _run_by_hand(args: argparse.Namespace, signals: Signals) -> int:
    from devval.launcher.joining.rank import hand_started_rank

    options = options_from(args)
    if len(args.cases) != len(BY_HAND):
        raise UsageError(
            f"a rank started by hand takes {' '.join(BY_HAND)}, but got {len(args.cases)} values"
        )
    given = dict(zip(BY_HAND, args.cases, strict=True))
    pe, _, first_device = (_count(name, given[name]) for name in ("PE_ID", "F_PE", "F_NPU"))
    values = {field: given[name] for field, name in _NAME_OF_FLAG.items()}
    try:
        options = make_options(options.model_dump() | values | {"device": first_device})
    except UsageError as error:
        flag, _, cause = str(error).partition(":")
        raise UsageError(f"{_NAME_OF_FLAG.get(flag[2:], flag)}:{cause}") from None
    if pe >= (options.pes or 0):
        raise UsageError(f"PE_ID: {pe} is not below N_PES, {options.pes}")
    with KeeperClient.started_early(forked=True):
        return hand_started_rank(args.case or [DEFAULT_CASE], options, signals, pe)


def _count(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise UsageError(f"{name}: should be an integer from 0 on, not {text!r}")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
