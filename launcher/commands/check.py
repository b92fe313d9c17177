"""Run any command on the simulator, and check every process below it.

The command starts its own PEs, as often as it likes. Each group of PEs is one run of the report:

    devval check -- bash run.sh -pes 4
    devval check -- torchrun --nproc-per-node 2 test_op.py
    devval check -- pytest tests/

Exit status: 0 passed, 2 bad usage, 3 no process reached the simulator,
4 a finding, a hang, a PE that failed, or a command that failed.
"""

import argparse
import sys

from devval.contracts.errors import UsageError
from devval.launcher.flags import add_flags, options_from

_FLAGS = (
    "backend soc_profile profile check seed schedules suppressions coverage estimate timeout "
    "output_dir junit sarif quiet"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    parser.add_argument("program", nargs="*", metavar="COMMAND", help="a program and its arguments, after --")
    add_flags(parser, *_FLAGS.split())
    parser.set_defaults(passed_on=[])


def main(args: argparse.Namespace) -> int:
    from devval.launcher.api import run_command
    from devval.report.text.groups import GroupsTerminal

    if args.program or not args.passed_on:
        raise UsageError("give the command after --, as in `devval check -- bash run.sh`")
    options = options_from(args)
    # Standard output is the command's.
    terminal = GroupsTerminal(quiet=options.quiet, stream=sys.stderr)
    return run_command(args.passed_on, options, terminal).exit_code
