"""Reading and editing the symbols of a relocatable ELF file."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from devval.contracts.errors import CapabilityError

SHF_WRITE, SHF_EXECINSTR, SHF_TLS = 1, 4, 0x400
STB_LOCAL, STB_GLOBAL, STB_WEAK = 0, 1, 2
STT_OBJECT, STT_FUNC = 1, 2

_ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<Q4xI8x")  # Its type and addend are not read.
_SYMBOL_IN_RELOCATION = 12
_SHT_SYMTAB, _SHT_RELA, _SHT_NOBITS, _SHT_GROUP, _SHT_SYMTAB_SHNDX = 2, 4, 8, 17, 18
_SHN_LORESERVE, _SHN_XINDEX = 0xFF00, 0xFFFF
_STV_HIDDEN = 2


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Symbol(NamedTuple):
    name: int
    info: int
    visibility: int
    section: int
    value: int
    size: int

    @property
    def binding(self) -> int:
        return self.info >> 4

    @property
    def type(self) -> int:
        return self.info & 15


class Relocation(NamedTuple):
    """`offset` is in the section that it applies to, and `position` is its own in the file."""

    offset: int
    symbol: int
    position: int


class ElfObject:
    """Symbols and sections go by their indices. `homes` has the section that defines each symbol, or 0."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = data = bytearray(path.read_bytes())
        if not data.startswith(_ELF64_LITTLE_ENDIAN):
            raise CapabilityError("the simulator needs a compiler that writes 64-bit little-endian ELF files")
        self._table, count, names = struct.unpack_from("<40xQ12xHH", data)
        # With very many sections, these are in the first header, and symbols' sections are in a table.
        first = Section(*_SECTION.unpack_from(data, self._table))
        headers = data[self._table : self._table + (count or first.size) * _SECTION.size]
        self.sections = [Section(*fields) for fields in _SECTION.iter_unpack(headers)]
        self._section_names = self.content(first.link if names == _SHN_XINDEX else names)
        self._symbol_table = self._of_type(_SHT_SYMTAB)[0]
        self.symbols = [Symbol(*fields) for fields in _SYMBOL.iter_unpack(self.content(self._symbol_table))]
        self._names = self.content(self.sections[self._symbol_table].link)
        self._long_homes = [word for at in self._of_type(_SHT_SYMTAB_SHNDX) for word in self._words(at)]
        self.homes = [self._home(index) for index in range(len(self.symbols))]

    def digest(self) -> bytes:
        return hashlib.sha256(self._data).hexdigest()[:16].encode()

    def name(self, symbol: int) -> bytes:
        return _string_at(self._names, self.symbols[symbol].name)

    def section_name(self, section: int) -> bytes:
        return _string_at(self._section_names, self.sections[section].name)

    def content(self, index: int) -> bytearray:
        """Empty for a section of zeros that the file does not hold."""
        section = self.sections[index]
        return self._data[section.offset : section.offset + section.size * (section.type != _SHT_NOBITS)]

    def undefined(self, prefix: bytes | tuple[bytes, ...] = b"") -> set[int]:
        return {
            index
            for index, symbol in enumerate(self.symbols)
            if index and not symbol.section and self._names.startswith(prefix, symbol.name)
        }

    def groups(self) -> Iterator[tuple[int, list[int]]]:
        """The symbol that names each COMDAT group, and the group's sections."""
        for index in self._of_type(_SHT_GROUP):
            yield self.sections[index].info, self._words(index)[1:]

    @cached_property
    def relocation_tables(self) -> dict[int, int]:
        """For each section that has relocations, the section that holds them."""
        return {self.sections[index].info: index for index in self._of_type(_SHT_RELA)}

    def relocations(self, section: int) -> Iterator[Relocation]:
        table = self.relocation_tables[section]
        for number, (offset, symbol) in enumerate(_RELOCATION.iter_unpack(self.content(table))):
            yield Relocation(offset, symbol, self.sections[table].offset + number * _RELOCATION.size)

    @cached_property
    def uses(self) -> dict[int, set[int]]:
        """For each section of code, the symbols that it referred to when this was first asked."""
        return {
            section: {symbol for _, symbol in _RELOCATION.iter_unpack(self.content(table))}
            for section, table in self.relocation_tables.items()
            if self.sections[section].flags & SHF_EXECINSTR
        }

    def code_using(self, symbols: set[int]) -> list[int]:
        return [section for section, used in self.uses.items() if used & symbols]

    def reached_from(self, sections: Iterable[int]) -> set[int]:
        """The sections that the code in these refers to, directly or through other code."""
        pending = list(sections)
        reached: set[int] = set()
        while pending:
            found = {self.homes[symbol] for symbol in self.uses.get(pending.pop(), ())} - reached
            reached |= found
            pending += found
        return reached

    def duplicate(self, symbol: int) -> int:
        """A new symbol for the same thing. A local one's must then get another binding."""
        self.symbols.append(self.symbols[symbol])
        self.homes.append(self.homes[symbol])
        if self._long_homes:
            self._long_homes.append(self._long_homes[symbol])
        return len(self.symbols) - 1

    def add_undefined(self, name: bytes) -> int:
        symbol = self.duplicate(0)
        self.symbols[symbol] = Symbol(self._add_name(name), STB_GLOBAL << 4, 0, 0, 0, 0)
        return symbol

    def hide_as(self, symbol: int, name: bytes) -> None:
        """Rename it, and keep it from being exported."""
        self.symbols[symbol] = self.symbols[symbol]._replace(
            name=self._add_name(name), visibility=_STV_HIDDEN
        )

    def weaken(self, symbol: int) -> None:
        self.symbols[symbol] = self.symbols[symbol]._replace(info=STB_WEAK << 4 | self.symbols[symbol].type)

    def retarget(self, relocation: Relocation, symbol: int) -> None:
        struct.pack_into("<I", self._data, relocation.position + _SYMBOL_IN_RELOCATION, symbol)

    def empty(self, section: int) -> None:
        for index in filter(None, (section, self.relocation_tables.get(section))):
            self._set_header(index, self.sections[index]._replace(size=0))

    def save(self) -> None:
        """The tables have grown, so they move to the end of the file."""
        tables = {
            self._symbol_table: b"".join(_SYMBOL.pack(*symbol) for symbol in self.symbols),
            self.sections[self._symbol_table].link: bytes(self._names),
        }
        for index in self._of_type(_SHT_SYMTAB_SHNDX):
            tables[index] = struct.pack(f"<{len(self._long_homes)}I", *self._long_homes)
        for index, content in tables.items():
            self._data += bytes(-len(self._data) % 8)
            self._set_header(index, self.sections[index]._replace(offset=len(self._data), size=len(content)))
            self._data += content
        self.path.write_bytes(self._data)

    def _add_name(self, name: bytes) -> int:
        self._names += name + b"\0"
        return len(self._names) - len(name) - 1

    def _set_header(self, index: int, section: Section) -> None:
        self.sections[index] = section
        _SECTION.pack_into(self._data, self._table + index * _SECTION.size, *section)

    def _home(self, index: int) -> int:
        section = self.symbols[index].section
        if section == _SHN_XINDEX:
            return self._long_homes[index]
        return section if section < _SHN_LORESERVE else 0

    def _of_type(self, kind: int) -> list[int]:
        return [index for index, section in enumerate(self.sections) if section.type == kind]

    def _words(self, index: int) -> list[int]:
        return [word for (word,) in struct.iter_unpack("<I", self.content(index))]


def _string_at(table: bytearray, start: int) -> bytes:
    return bytes(table[start : table.index(0, start)])
