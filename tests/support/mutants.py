"""Copies of the built-in collectives in which a run-time switch takes out or changes some synchronisation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from devval.cases import kit
from support.collectives import BUILT_IN, COLLECTIVES, MATMULS, config, copy_case, matmul_config

_STATEMENT = re.compile(r" +(?P<code>\S.*?);(?: +//.*)?")
_SYNC_CALL = re.compile(
    r"""(?:
        aclshmem_(?:quiet|fence|barrier\w*|signal_wait_until|putmem_signal|getmem) | aclshmemx_signal_op
        | util_set_ffts_config
        | AscendC::(?:(?:CrossCore)?(?:Set|Wait)Flag|PipeBarrier|SyncAll) | \w+\.(?:EnQue|FreeTensor)
        | (?:\w+\.)?(?:claim|publish|await|acknowledge)(?:_all)?
    )[<(].*\)""",
    re.VERBOSE,
)

# A call that also moves data keeps doing so.
_WITHOUT_ITS_SYNC = (
    (re.compile(r"aclshmem_getmem(\(.*)"), r"aclshmem_getmem_nbi\1"),
    (re.compile(r"aclshmem_putmem_signal\(((?:[^,]+,){3}).*,([^,]+)"), r"aclshmem_putmem(\1\2"),
)

# Without one set or one wait, the counts no longer match, which is easy to notice. These changes keep every
# set awaited, so only the accesses can show them. Each replaces a pattern in all statements of its file.
_WRONG_EVENTS = {
    "kL1Filled": "MTE2_M",
    "kL1Free": "FIX_MTE2",
    "kL0Filled": "MTE2_M",
    "kL0Free": "FIX_MTE1",
    "kSumsFilled": "MTE1_FIX",
    "kSumsFree": "FIX_MTE3",
}
_NO_FLAGS = {f"no {flag}": (rf"AscendC::CrossCore.*{flag}.*", "") for flag in ("filled_flag", "free_flag")}
_CHANGES = {
    "multiplier.h": {
        **{f"no {event}": (f"AscendC::.*<{event}>.*", "") for event in _WRONG_EVENTS},
        **{
            f"{event} as {wrong}": (f"<{event}>", f"<AscendC::HardEvent::{wrong}>")
            for event, wrong in _WRONG_EVENTS.items()
        },
        "k padded, but not with zeros": (r"params\.k = a\.columns", "params.k = padded(a.columns)"),
    },
    "matmul_allreduce.cpp": {**_NO_FLAGS, "filled_flag on M": ("PIPE_FIX", "PIPE_M")},
    "allgather_matmul.cpp": {**_NO_FLAGS, "free_flag on MTE3": ("PIPE_MTE2", "PIPE_MTE3")},
}

_SWITCH = """\
#pragma once
#include <stdlib.h>
static const int kMutant = atoi(getenv("MUTANT"));
__aicore__ inline bool is_mutant(int mutant) { return mutant == kMutant; }
"""

_PROGRAM = """
import os

unmutated_build = build


def build(pe):
    os.environ["MUTANT"] = str(pe.attrs["mutant"])
    return unmutated_build(pe)
"""

CONTROL = -1


@dataclass(frozen=True)
class Mutant:
    """`replacements` are statements, by line. `name` has the file but no line, so moving lines keeps it."""

    number: int
    name: str
    path: Path
    replacements: Mapping[int, str]


def _statements(path: Path) -> dict[int, str]:
    """Those that take one line each, by line."""
    matches = enumerate(map(_STATEMENT.fullmatch, path.read_text().splitlines()), 1)
    return {line: found["code"] for line, found in matches if found}


def _mutations(path: Path) -> Iterator[tuple[str, dict[int, str]]]:
    statements = _statements(path)
    calls = []
    for line, code in statements.items():
        if _SYNC_CALL.fullmatch(code):
            calls.append(code)
            rest = (pattern.sub(weaker, code) for pattern, weaker in _WITHOUT_ITS_SYNC if pattern.match(code))
            yield f"{code} #{calls.count(code)}", {line: "".join(rest)}
    for name, (pattern, new) in _CHANGES.get(path.name, {}).items():
        changed = {line: re.sub(pattern, new, code) for line, code in statements.items()}
        yield name, {line: code for line, code in changed.items() if code != statements[line]}


def _find_mutants() -> list[Mutant]:
    paths = sorted((BUILT_IN / "kit").glob("*.h"))
    paths += [path for name in (*COLLECTIVES, *MATMULS) for path in sorted((BUILT_IN / name).glob("*.cpp"))]
    found = [(f"{path.name}: {name}", path, lines) for path in paths for name, lines in _mutations(path)]
    return [Mutant(number, *each) for number, each in enumerate(found)]


MUTANTS = _find_mutants()


def _mutated_text(path: Path) -> str:
    lines = path.read_text().splitlines()
    for line, code in _statements(path).items():
        branches = [
            f"if (is_mutant({mutant.number})) {{ {mutant.replacements[line]}; }} else "
            for mutant in MUTANTS
            if mutant.path == path and line in mutant.replacements
        ]
        if branches:
            lines[line - 1] = f"{''.join(branches)}{{ {code}; }}"
    return '#include "switch.h"\n#line 1\n' + "\n".join(lines) + "\n"


def mutated_case(name: str, parent: Path, points: dict[str, dict[str, object]]) -> Path:
    """A copy with a config for each of `points`, whose attributes name a mutant. One build serves all."""
    folder = copy_case(name, parent, points)
    # The compiler looks for a header beside the source first, so these hide the built-in ones.
    for path in [*(BUILT_IN / name).glob("*.cpp"), *kit.HEADERS.resolve().glob("*.h")]:
        (folder / path.name).unlink(missing_ok=True)
        (folder / path.name).write_text(_mutated_text(path))
    (folder / "switch.h").write_text(_SWITCH)
    with (folder / "program.py").open("a") as program:
        program.write(_PROGRAM)
    return folder


def point(name: str, mutant: int, dtype: str) -> dict[str, object]:
    """Small, but with a window so narrow that every slot and tile is used several times."""
    if name in MATMULS:
        return matmul_config(dtype=dtype, mutant=mutant, window_bytes=1, tile=16)
    return config(name, 5001, dtype, mutant=mutant, window_bytes=1)
