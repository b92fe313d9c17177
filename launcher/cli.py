"""The `devval` command."""

import argparse
import atexit
import gc
import sys
from collections.abc import Callable, Sequence

from devval.contracts.errors import DevvalError, ExitCode, did_you_mean
from devval.launcher.commands import build_parser, command_names
from devval.system.text_encoding import restart_in_utf8_mode


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        set_up_process()
    words = list(sys.argv[1:] if argv is None else argv)
    known = command_names()
    if not words or words[0] not in known:
        parser = build_parser()
        if words and not words[0].startswith("-"):
            parser.error(f"{words[0]!r} is not one of {', '.join(known)}{did_you_mean(words[0], known)}")
        parser.parse_args(words or ["--help"])
        return ExitCode.USAGE
    return guarded(lambda: _dispatch(words))


def set_up_process() -> None:
    """For a process that exists to run one of our commands."""
    restart_in_utf8_mode()
    gc.set_threshold(50_000)  # Imports make many objects and no garbage, so frequent collections are wasted.
    atexit.register(gc.freeze)  # Python would spend 0.1 s on collecting those objects as it exits.


def guarded(command: Callable[[], int], program: str = "devval") -> int:
    """Run a command, showing the errors that are meant for users without a traceback."""
    try:
        return int(command())
    except DevvalError as error:
        from devval.report.text.lines import printable

        lines = "\n".join(map(printable, str(error).splitlines()))
        print(f"{program}: {'error: ' * (error.exit_code != ExitCode.OK)}{lines}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return ExitCode.FAILED


def _dispatch(words: list[str]) -> int:
    """Flags may stand between a command's positional arguments. What follows `--` is `args.passed_on`."""
    own_parser: argparse.ArgumentParser = build_parser(words[:1]).get_default("subcommand")
    split = (
        words.index("--") if "--" in words and own_parser.get_default("passed_on") is not None else len(words)
    )
    args = own_parser.parse_intermixed_args(words[1:split])
    args.passed_on = words[split + 1 :]
    status: int = args.run_command(args)
    return status
