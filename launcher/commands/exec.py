"""Build a whole ACL + SHMEM program and run one process for each PE.

The program has its own main(); give its sources, or one prebuilt executable or script. In the
arguments after --, {pe}, {n_pes}, {ipport} and {device} are filled in. A non-zero exit of any PE
fails the run.
"""

import argparse
from pathlib import Path

from devval.launcher.flags import add_flags, options_from
from devval.launcher.supervision.keeper_client import KeeperClient

_FLAGS = (
    "pes backend launcher soc_profile profile device gnpus ipport profiler check auto_sync auto_flush "
    "seed schedules suppressions coverage estimate timeout gdb jobs output_dir junit sarif quiet"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="sources, or one program or script"
    )
    parser.add_argument("-I", dest="include", action="append", default=[], type=Path, metavar="DIR")
    parser.add_argument("-D", dest="define", action="append", default=[], metavar="NAME[=V]")
    parser.add_argument("-l", dest="libraries", action="append", default=[], metavar="NAME")
    parser.add_argument("-L", dest="library_folders", action="append", default=[], type=Path, metavar="DIR")
    parser.add_argument("--tool", choices=("msprof", "mssanitizer"), help="run each PE under this tool")
    add_flags(parser, *_FLAGS.split())
    parser.set_defaults(passed_on=[])


def main(args: argparse.Namespace) -> int:
    with KeeperClient.started_early():
        from devval.contracts.kernels import Libraries
        from devval.launcher.api import run_job
        from devval.launcher.planning.executable import Executable

        # All seeds run in the user's working folder, where the files of two at once would collide.
        args.jobs = 1 if args.jobs is None else args.jobs
        options = options_from(args)
        folders = tuple(folder.resolve() for folder in args.library_folders)
        libraries = Libraries(names=tuple(args.libraries), folders=folders)
        program = Executable(args.sources, args.include, args.define, args.passed_on, args.tool, libraries)
        return run_job(options, lambda target: program.plan(options, target)).exit_code
