"""The command-line flag of each field of `Options`."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devval.contracts.errors import UsageError

if TYPE_CHECKING:
    from devval.contracts.options import Options


def _value(metavar: str, kind: type, text: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": text, **more}


def _choice(text: str, *choices: str) -> dict[str, Any]:
    return {"choices": choices, "help": text}


def _switch(text: str, value: bool = True) -> dict[str, Any]:
    return {"action": "store_const", "const": value, "help": text}


FLAGS: dict[str, dict[str, Any]] = {
    "pes": _value("N", int, "number of PEs (default: each that the case declares)"),
    "loops": _value("N", int, "checked executions (default: the case's)"),
    "variant": _value("NAME", str, "a variant, or all (default: fused, else the first)"),
    "shape": _value("D", int, "one shape (default: each that the case declares)", nargs="+"),
    "dtype": _value("T", str, "the dtype of the case's T tensors"),
    "config": _value("NAME", str, "one of the case's named configs"),
    "eager": _switch("call the step in every loop, with no graph"),
    "with_eager": _switch("run both replayed and eagerly, and compare their times"),
    "backend": _value("NAME", str, "auto, sim, ascend or cuda (auto: ascend if ASCEND_HOME_PATH is a CANN)"),
    "launcher": _choice("how the ranks are started (default: spawn)", "spawn", "mpirun"),
    "soc_profile": _value("NAME", str, "the SoC (default: the chip's own, or the case's first)"),
    "profile": _value("PATH", Path, "a profile file, or a folder of them"),
    "device": _value("N", int, "the first card (default: any free cards)"),
    "gnpus": _value("N", int, "cards to use on each host: device = pe %% gnpus + --device"),
    "ipport": _value("URL", str, "where SHMEM's PE 0 listens, tcp://HOST:PORT (default: a free port)"),
    "mode": _choice("prepare only writes goldens", "prepare", "functional", "run", "performance"),
    "warmup": _value("N", int, "executions before the timed ones (default when timing: 10)"),
    "repeat": _value("N", int, "timed executions (default when timing: 20)"),
    "metric": _choice("what a sample measures", "runner_wall_clock", "device_kernel_duration"),
    "profiler": _switch("profile the timed executions, and gather the results"),
    "check": _switch("run the simulator freely, without the checker", False),
    "auto_sync": _choice("the compiler's automatic synchronisation (default: on)", "on", "off"),
    "auto_flush": _choice("the compiler flushes each scalar store to GM (default: off)", "on", "off"),
    "seed": _value("N", int, "the simulator's schedule; any but 0 skews the PEs"),
    "schedules": _value("N", int, "try N schedules, from --seed on"),
    "skew": _value("MS", float, "delay PEs between loops by up to MS (default: 20)", nargs="?", const=20.0),
    "back_to_back": _switch("enqueue the loops with no host sync between them"),
    "interleave": _switch("replay all selected shapes as graphs of one run, in mixed order"),
    "suppressions": _value("FILE", Path, "TOML rules for known findings, which then fail no run"),
    "coverage": _switch("list the kernel lines that no PE ran, and write coverage.info"),
    "estimate": _switch("model each kernel's time on the chip, pipe by pipe"),
    "timeout": _value("SECONDS", float, "longest time with no progress (default: 120; exec: 600)"),
    "debug": _switch("dump the graph's stages and the captured graph"),
    "gdb": _value("PE", int, "run this PE under gdb, with no timeouts"),
    "jobs": _value("N", int, "most runs at once (default: as many as fit)"),
    "failed": _switch("run only what did not pass in the output folder's report"),
    "output_dir": _value("DIR", Path, "where reports go (default: device_validation_artifacts)"),
    "junit": _value("FILE", Path, "also write JUnit XML"),
    "sarif": _value("FILE", Path, "also write the findings as SARIF"),
    "quiet": _switch("print nothing"),
}
_ALIASES = {"failed": ["--rerun-failed", "--last-failed"]}


def flag_of(field: str) -> str:
    return "--no-check" if field == "check" else f"--{field.replace('_', '-')}"


def add_flags(parser: argparse.ArgumentParser, *fields: str) -> None:
    """Add these fields' flags, or with none given, all."""
    for field in fields or FLAGS:
        parser.add_argument(flag_of(field), *_ALIASES.get(field, ()), dest=field, **FLAGS[field])


def options_from(args: argparse.Namespace) -> "Options":
    return make_options(
        {field: value for field in FLAGS if (value := getattr(args, field, None)) is not None}
    )


def make_options(values: Mapping[str, Any]) -> "Options":
    """Validated options; an error names the flag."""
    from pydantic import ValidationError

    from devval.contracts.options import Options

    try:
        return Options(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        given = "" if problem["type"] == "value_error" else f", not {problem['input']!r}"
        raise UsageError(f"{flag_of(str(problem['loc'][0]))}: {cause}{given}") from None


def as_arguments(values: Mapping[str, Any]) -> list[str]:
    """The flags that give these options, which all differ from their defaults."""
    words = []
    for field, value in values.items():
        words.append(flag_of(field))
        if not isinstance(value, bool):
            words += map(str, value if isinstance(value, list | tuple) else [value])
    return words
