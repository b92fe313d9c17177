"""Keeps the linker from merging code that must stay apart.

A compiler puts an inline function in a COMDAT group, and the linker keeps one group of each name. So groups
that must not be merged get names that no other object has. Objects must be built with `-ffunction-sections`.
"""

from collections.abc import Container

from devval.toolchain.elf import SHF_WRITE, STB_LOCAL, STB_WEAK, ElfObject

# Each kernel calls this function, and nothing else does.
_KERNEL_ENTRY = b"_ZN10devval_sim12enter_kernelE"


def kernel_sections(elf: ElfObject) -> list[int]:
    return elf.code_using(elf.undefined(_KERNEL_ENTRY))


def make_kernel_code_private(elf: ElfObject) -> None:
    """Give the kernels their own copy of each inline function and constant that they use.

    bisheng makes a separate device binary of each source, so two sources may each define a class `KernelAdd`.
    The old names stay as weak aliases, for other objects that use a function and do not define it.
    """
    reached = elf.reached_from(kernel_sections(elf))
    # Variables stay shared, such as a static one in an inline function that the host calls too.
    groups = {
        signature: members
        for signature, members in elf.groups()
        if reached.intersection(members) and not any(elf.sections[at].flags & SHF_WRITE for at in members)
    }
    private = {section for members in groups.values() for section in members}
    suffix = b"." + elf.digest()
    for index, symbol in enumerate(list(elf.symbols)):
        is_weak = symbol.binding == STB_WEAK and elf.homes[index] in private
        if is_weak:
            elf.duplicate(index)
        if is_weak or index in groups:
            elf.hide_as(index, elf.name(index) + suffix)


def make_private(elf: ElfObject, suffix: bytes, *, but: Container[int] = ()) -> None:
    """Add `suffix` to the name of each group, and of all that the object defines `but` those symbols.

    They all become weak, so that a link may have two copies of the object.
    """
    signatures = {signature for signature, _ in elf.groups()}
    for index, symbol in enumerate(elf.symbols):
        is_shared = symbol.binding != STB_LOCAL and symbol.section
        if is_shared:
            elf.weaken(index)
        if is_shared or index in signatures:
            elf.hide_as(index, elf.name(index) + suffix * (index not in but))
