"""Builds the cube core's instruction set, through the build cache.

It is no part of the runtime, so that only those who run cube code wait for it. It is an object file, of which
each object that calls it gets a copy.
"""

import inspect
from pathlib import Path

from devval.simulator.runtime_build import HOME, INCLUDE, compile_unit, unit_flags
from devval.system.cache import KeyPart, cached, files_read
from devval.toolchain.elf import STB_GLOBAL, ElfObject
from devval.toolchain.gxx import Gxx
from devval.toolchain.private_code import make_private
from devval.toolchain.translation import OBJECT


def cube_instructions() -> tuple[Path, list[Path]]:
    """The object file, and the files that it was built from."""
    flags = [*unit_flags(), "-fno-gnu-unique"]
    sources = sorted((HOME / "isa/cube").glob("*.cpp"))

    def build(entry: Path) -> list[Path]:
        read = compile_unit(sources, flags, entry)
        # Its inline functions must not be merged with a kernel's copies, which are instrumented.
        elf = ElfObject(entry / OBJECT)
        exported = {index for index, symbol in enumerate(elf.symbols) if symbol.binding == STB_GLOBAL}
        make_private(elf, b".cube", but=exported)
        elf.save()
        return read

    recipe = [Path(inspect.getfile(each)).resolve() for each in (cube_instructions, ElfObject, make_private)]
    key: list[KeyPart] = [*Gxx.find().identity(), *flags, *recipe, *sources]
    entry = cached("cube-instructions", key, build, search=(HOME / "runtime", INCLUDE), home=HOME)
    return entry / OBJECT, files_read(entry, HOME)
