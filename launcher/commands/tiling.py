"""Run an operator's tiling function for each config, with no kernel.

Prints the block count, tiling key, workspace and tiling fields, and checks them against the profile's limits.
"""

import argparse
from pathlib import Path

from devval.launcher.flags import add_flags, options_from


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", metavar="CASE", help="as for run (default: this folder)")
    parser.add_argument("--case", action="append", default=[], metavar="DIR", help="the same as CASE")
    add_flags(parser, "config", "shape", "dtype", "variant", "backend", "soc_profile", "profile")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="longest time for one call (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with arrays in full")
    parser.add_argument(
        "--library", type=Path, metavar="FILE", help="also write a library for C++ tests to load"
    )


def main(args: argparse.Namespace) -> int:
    import json

    from devval.contracts.errors import ExitCode
    from devval.launcher.tiling_survey import plan_operators, save_library, survey
    from devval.report.tiling import print_tilings

    options = options_from(args)
    runs = plan_operators(args.cases + args.case or ["./"], options)
    if args.library:
        save_library(runs, args.library)
    entries = [survey(run, options.timeout) for run in runs]
    if args.json:
        print(json.dumps({"configs": entries}))
    else:
        print_tilings(entries)
    return ExitCode.FAILED if any(entry["errors"] for entry in entries) else ExitCode.OK
