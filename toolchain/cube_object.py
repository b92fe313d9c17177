"""Joins the object file of a source's cube pass to that of its first pass, for the host and the vector core.

Both passes compile the whole source, so they define the same names. Of the cube pass's object only the
kernels are ever entered: each is the twin of the first object's kernel of the same name, which calls it on a
cube core; see `ascendc/cube_pass.h`. Both objects must be built with `pass_flags`.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from devval.contracts.errors import BuildError
from devval.toolchain.clang import Clang
from devval.toolchain.elf import SHF_TLS, SHF_WRITE, STB_WEAK, STT_FUNC, STT_OBJECT, ElfObject
from devval.toolchain.gxx import Gxx
from devval.toolchain.private_code import make_private
from devval.toolchain.symbols import BUILT_IN, LIBRARY_SYMBOL, STL_SYMBOL, demangled, names_in

# A kernel's code names its twin by this symbol, which nothing defines.
TWIN = "devval_cube_twin"

# Constructors up to this priority belong to tools, such as the counters of coverage, and so are kept.
LAST_RESERVED_PRIORITY = 100

_INITIALISERS = re.compile(rb"\.(?:init|fini)_array(?:\.(\d+))?")
_COVERAGE_COUNTERS = b"__gcov"
_INSTRUCTIONS = (b"_ZN10devval_sim4cube", b"_ZNK10devval_sim4cube")


def pass_flags(compiler: Gxx) -> list[str]:
    """Each variable gets a section. g++ must not fold a static one, which the other pass may set."""
    return ["-fdata-sections", *["-fno-ipa-reference-addressable"] * (not isinstance(compiler, Clang))]


def join_passes(first: ElfObject, cube: ElfObject, device_functions: set[str]) -> None:
    """Write both as one, to the file of `first`. `device_functions` are the names of kernel code."""
    suffix = b".cube." + first.digest() + cube.digest()
    compiled_symbols = len(cube.symbols)
    functions = {cube.name(index): index for index in _defined(cube, STT_FUNC)}
    twins = list(_call_twins(first, cube, functions, suffix + b".twin"))
    if missing := functions_from_elsewhere(cube, twins, device_functions):
        raise BuildError(
            f"error: a cube core calls {demangled(missing[0])}, which this source does not define; the "
            "simulator compiles each source's cube code alone, so define it in a header"
        )
    _share_variables(first, cube, suffix + b".shared")
    _drop_initialisers(cube)
    # The names that were added for the first object to use are private already.
    make_private(cube, suffix, but=range(compiled_symbols, len(cube.symbols)))
    first.save()
    cube.save()
    merge_objects(first.path, cube.path)


def functions_from_elsewhere(elf: ElfObject, kernels: Sequence[int], device_functions: set[str]) -> list[str]:
    """The symbols of the device functions in other sources that the code in these sections calls."""
    used = {
        symbol for section in {*kernels, *elf.reached_from(kernels)} for symbol in elf.uses.get(section, ())
    }
    symbols = (elf.name(index).decode("latin-1") for index in sorted(used & elf.undefined()))
    return [
        symbol
        for symbol in symbols
        if not (symbol in BUILT_IN or LIBRARY_SYMBOL.match(symbol) or STL_SYMBOL.match(symbol))
        and not device_functions.isdisjoint(names_in(symbol))
    ]


def calls_cube_instructions(path: Path) -> bool:
    data = path.read_bytes()
    return any(prefix in data for prefix in _INSTRUCTIONS) and bool(ElfObject(path).undefined(_INSTRUCTIONS))


def merge_objects(target: Path, other: Path) -> None:
    merged = target.with_suffix(".merged")
    Gxx.find().run(["-r", "-nostdlib", target, other, "-o", merged])
    merged.replace(target)


def _defined(elf: ElfObject, kind: int) -> list[int]:
    return [index for index, symbol in enumerate(elf.symbols) if symbol.type == kind and elf.homes[index]]


def _export(elf: ElfObject, symbol: int, name: bytes) -> None:
    """Give it a further name, by which the other object can refer to it even if it is static."""
    alias = elf.duplicate(symbol)
    elf.weaken(alias)
    elf.hide_as(alias, name)


def _drop_initialisers(cube: ElfObject) -> None:
    """The host's global objects are constructed once, by the first object."""
    for section in range(len(cube.sections)):
        match = _INITIALISERS.fullmatch(cube.section_name(section))
        if match and (match[1] is None or int(match[1]) > LAST_RESERVED_PRIORITY):
            cube.empty(section)


def _variables(elf: ElfObject) -> dict[bytes, int]:
    """Those that can be shared. One that starts with an address in it points into its own pass's code."""
    return {
        elf.name(index): index
        for index in _defined(elf, STT_OBJECT)
        if (section := elf.sections[elf.homes[index]]).flags & (SHF_WRITE | SHF_TLS) == SHF_WRITE
        and section.size == elf.symbols[index].size
        and elf.homes[index] not in elf.relocation_tables
        and not elf.name(index).startswith(_COVERAGE_COUNTERS)
    }


def _share_variables(first: ElfObject, cube: ElfObject, suffix: bytes) -> None:
    """Make the cube pass's code use the first object's variable, where both start with the same bytes."""
    variables = _variables(cube)
    replacements: dict[int, int] = {}
    for name, kept in _variables(first).items():
        own = variables.get(name)
        if own is not None and _initial_value(cube, own) == _initial_value(first, kept):
            # The linker may choose another object's copy of a weak variable, so that one keeps its name.
            is_weak = first.symbols[kept].binding == STB_WEAK
            if not is_weak:
                _export(first, kept, name + suffix)
            replacements[cube.homes[own]] = cube.add_undefined(name if is_weak else name + suffix)
    for section in cube.relocation_tables if replacements else ():
        if not cube.section_name(section).startswith(b".debug"):
            for relocation in cube.relocations(section):
                if replacement := replacements.get(cube.homes[relocation.symbol]):
                    cube.retarget(relocation, replacement)


def _initial_value(elf: ElfObject, variable: int) -> tuple[int, bytearray]:
    return elf.symbols[variable].size, elf.content(elf.homes[variable])


def _call_twins(first: ElfObject, cube: ElfObject, twins: dict[bytes, int], suffix: bytes) -> Iterator[int]:
    placeholders = first.undefined(TWIN.encode())
    function_in = {first.homes[index]: index for index in _defined(first, STT_FUNC)}
    for section in first.code_using(placeholders):
        name = first.name(function_in[section]).partition(b".")[0]
        if name not in twins:
            raise BuildError(
                f"error: the kernel {demangled(name.decode())} starts a cube core, but the source does not "
                "define it when it is compiled for that core; an `#if` or a template argument that tests the "
                "kind of core must not change which kernels there are"
            )
        _export(cube, twins[name], name + suffix)
        twin = first.add_undefined(name + suffix)
        for relocation in first.relocations(section):
            if relocation.symbol in placeholders:
                first.retarget(relocation, twin)
        yield cube.homes[twins[name]]
    for placeholder in placeholders:
        first.weaken(placeholder)
