"""Check this machine: compiler, MPI, CANN, SHMEM, cards, msprof, SQLite and shared memory.

Each fault comes with its remedy. The exit status is 3 if the chosen backend cannot run here.
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from devval.contracts.errors import ExitCode, UsageError

if TYPE_CHECKING:
    from devval.launcher.doctor.diagnosis import Diagnosis


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", default="auto", metavar="NAME", help="the backend that must work (auto)")
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")
    parser.add_argument(
        "--draft-profile",
        nargs="?",
        const="-",
        metavar="FILE",
        help="instead, draft a profile from the card's own answers, into a new FILE or to standard output",
    )
    parser.add_argument(
        "--name",
        help="the drafted profile's name; with a built-in's name, it runs the cases that list that one",
    )


def main(args: argparse.Namespace) -> int:
    from devval.rank_runtime.backends import backend_name
    from devval.report.text.lines import printable

    if args.draft_profile:
        return _draft(args.draft_profile, args.name)
    if args.name:
        raise UsageError("--name names a drafted profile; add --draft-profile")
    backend = backend_name(args.backend)
    results = _examine(backend)
    ready = all(result.status != "failed" for result in results)
    if args.json:
        print(json.dumps({"backend": backend, "ready": ready, "checks": [*map(asdict, results)]}, indent=2))
    else:
        for result in results:
            print(f"{result.status:8} {result.name:14} {printable(' '.join(result.detail.split()))}")
            if result.remedy:
                print(f"{'':8} {'':14} remedy: {printable(result.remedy)}")
        print(f"\nThe {backend} backend {'can' if ready else 'cannot'} run on this machine.")
    return ExitCode.OK if ready else ExitCode.CAPABILITY


def _examine(backend: str) -> list["Diagnosis"]:
    from devval.contracts.options import Options
    from devval.launcher.doctor import host
    from devval.launcher.doctor.ascend import AscendChecks
    from devval.launcher.doctor.diagnosis import examine
    from devval.launcher.planning.target import Target

    def other_devices() -> str:
        machine = Target(Options(backend=backend)).machine
        return f"{machine.device_count} × {machine.soc_name}" if machine else "none is needed"

    results = [
        examine("compiler", host.check_compiler, needed=backend == "sim"),
        examine("clang", host.check_clang, needed=False),
        examine("build cache", host.check_cache, needed=True),
        examine("shared memory", host.check_shared_memory, needed=backend == "sim"),
        examine("MPI", host.check_mpi, needed=False),
    ]
    if backend in ("sim", "ascend"):
        return results + AscendChecks().run(needed=backend == "ascend")
    return [*results, examine("devices", other_devices, needed=True)]


def _draft(destination: str, name: str | None) -> int:
    from devval.launcher.doctor.chip import ask_chip
    from devval.launcher.doctor.profile_draft import draft_profile, nearest_profile
    from devval.rank_runtime.backends.ascend.install import find_cann

    find_cann()
    chip = ask_chip()
    draft = draft_profile(chip, name)
    text = json.dumps(draft, indent=2) + "\n"
    if destination == "-":
        sys.stdout.write(text)
        return ExitCode.OK
    try:
        with Path(destination).open("x") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"--draft-profile: cannot create {destination}: {error.strerror}") from error
    print(f"Drafted {draft['profile']} in {destination}. Check it, then pass it as --profile.")
    if name is None and draft["profile"] != (nearest := nearest_profile(chip).profile):
        print(f"A case that lists SoCs and no arch runs only on those; for such, try `--name {nearest}`.")
    return ExitCode.OK
