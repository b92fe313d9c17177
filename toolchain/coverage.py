"""Compiling a source with gcov's counters, into an object that also says which of its lines are kernel code.

`simulator/runtime/base/coverage.h` describes what becomes of both when the object is loaded.
"""

import json
import os
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from devval.toolchain.execution_spaces import device_function_bodies
from devval.toolchain.line_markers import user_regions
from devval.toolchain.tokens import Token

# It takes the place of the notes in an object that clang built, whose counters gcov could not read.
NO_COUNTERS = b"no counters\n"

_NOTES, _KERNEL_LINES = "unit.gcno", "kernel_lines.json"
# With counters, g++ would turn these into calls of libgcov.
_PROCESS_CALLS = ("fork", "execl", "execle", "execlp", "execv", "execve", "execvp")


def coverage_flags(folder: Path) -> list[str]:
    return [
        "-fprofile-arcs",
        "-ftest-coverage",
        f"-fprofile-note={folder / _NOTES}",
        "-fprofile-exclude-files=^/usr/;simulator/include/",
        # Plain counters would be loads and stores of the kernel, and would change its schedule.
        "-fprofile-update=atomic",
        "-fno-early-inlining",
        *(f"-fno-builtin-{name}" for name in _PROCESS_CALLS),
    ]


def coverage_epilogue(
    preprocessed: str, tokens: Sequence[Token], library: str, folder: Path, *, has_counters: bool
) -> str:
    """Code for the source's end. The assembler reads the notes, so it must run after the compiler."""
    if not has_counters:
        (folder / _NOTES).write_bytes(NO_COUNTERS)
    (folder / _KERNEL_LINES).write_text(json.dumps(_kernel_lines(preprocessed, tokens, library)))
    assembly = [
        *(f".set __gcov_{name}, __wrap___gcov_{name}" for name in ("init", "exit", "merge_add")),
        ".pushsection .rodata",
        f".Ldevval_folder: .asciz {_quoted(folder)}",
        f".Ldevval_notes: .incbin {_quoted(folder / _NOTES)}",
        f".Ldevval_lines: .incbin {_quoted(folder / _KERNEL_LINES)}",
        ".byte 0",
        ".popsection",
    ]
    parts = ("folder", "notes", "lines")
    hidden = '__attribute__((visibility("hidden")))'
    return "\n".join(
        [
            "",
            *(f"__asm__({json.dumps(line)});" for line in assembly),
            *(f'extern const char devval_{part}[] __asm__(".Ldevval_{part}") {hidden};' for part in parts),
            'extern "C" void devval_sim_coverage_notes(const char*, const char*, const char*);',
            # With the priority of gcov's own constructor, it is kept in the cube pass's object too.
            "__attribute__((constructor(100))) static void devval_add_notes() {",
            "devval_sim_coverage_notes(devval_folder, devval_notes, devval_lines); }",
        ]
    )


def _kernel_lines(text: str, tokens: Sequence[Token], library: str) -> dict[str, list[tuple[int, int]]]:
    """For each file, the first and last line of each stretch of kernel code."""
    regions = list(user_regions(text, library))
    starts = [region.start for region in regions]
    lines: dict[str, list[tuple[int, int]]] = {}
    for start, end in device_function_bodies(tokens):
        for region in regions[bisect_right(starts, start) - 1 : bisect_right(starts, end)]:
            first, last = (
                region.line - 1 + text.count("\n", region.start, position)
                for position in (max(start, region.start + 1), min(end, region.end))
            )
            file = os.path.abspath(os.fsdecode(region.file.encode("latin-1")))  # noqa: PTH100 (as gcov does)
            lines.setdefault(file, []).append((first, last))
    return lines


def _quoted(path: Path) -> str:
    """For the assembler, with every byte in octal."""
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
