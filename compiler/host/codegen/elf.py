"""Reads a relocatable ELF object and adds read-only data to it, for any little-endian processor of 32 or 64 bits."""

from collections.abc import Iterator, Sequence
from struct import Struct
from typing import NamedTuple

Pieces = Sequence[bytes | memoryview]
"""A file's bytes, in parts that are written one after another and so never need to be joined in memory."""

_PROGBITS, _SYMTAB, _ALLOC, _EXECUTABLE = 1, 2, 2, 4
_LOCAL, _GLOBAL = 0, 1
_SECTION_NAME = b".rodata.constants\0"


class _Class(NamedTuple):
    """What differs between ELF32 and ELF64."""

    header: Struct
    """The file's header, with those fields apart that locate the section table."""
    section: Struct
    symbol_fields: dict[str, tuple[int, Struct]]
    """The offset and the format of each field of a symbol that is read or changed."""


class _Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


_BYTE, _HALF, _WORD, _LONG = Struct("B"), Struct("<H"), Struct("<I"), Struct("<Q")
_CLASSES = {
    b"\x7fELF\x01\x01": _Class(
        Struct("<32sI12sHH"), Struct("<10I"), {"size": (8, _WORD), "info": (12, _BYTE), "section": (14, _HALF)}
    ),
    b"\x7fELF\x02\x01": _Class(
        Struct("<40sQ12sHH"), Struct("<2I4Q2I2Q"), {"size": (16, _LONG), "info": (4, _BYTE), "section": (6, _HALF)}
    ),
}


def with_data(code: bytes, symbol: str, data: Pieces, alignment: int) -> Pieces:
    """The object `code` with `data` in a new section, as the definition of `symbol`, which `code` only declares.

    If the code never uses the symbol, the data are left out.
    """
    layout, image = _CLASSES[code[:6]], bytearray(code)
    start, table, middle, count, names_index = layout.header.unpack_from(code)
    sections = _sections(code)
    entry = next((offset for offset, name in _symbols(code, sections) if name == symbol.encode()), None)
    if entry is None:
        return [code]
    size = sum(map(len, data))
    for field, value in (("size", size), ("section", count)):
        offset, form = layout.symbol_fields[field]
        form.pack_into(image, entry + offset, value)

    # The table of names and that of sections both grow, so longer copies go at the end, and the data after them.
    names = sections[names_index]
    sections[names_index] = names._replace(offset=len(image), size=names.size + len(_SECTION_NAME))
    image += code[names.offset : names.offset + names.size] + _SECTION_NAME
    image += bytes(-len(image) % 8)
    table, end = len(image), len(image) + (count + 1) * layout.section.size
    padding = -end % alignment
    sections.append(_Section(names.size, _PROGBITS, _ALLOC, 0, end + padding, size, 0, 0, alignment, 0))
    image += b"".join(layout.section.pack(*section) for section in sections) + bytes(padding)
    layout.header.pack_into(image, 0, start, table, middle, count + 1, names_index)
    return [bytes(image), *data]


def code_bytes(code: bytes) -> int:
    """The size of an object's instructions."""
    return sum(section.size for section in _sections(code) if section.flags & _EXECUTABLE)


def global_symbols(code: bytes) -> tuple[set[str], set[str]]:
    """Those that an object defines, and those that it cannot be linked without."""
    fields = _CLASSES[code[:6]].symbol_fields
    defined, needed = set(), set()
    for entry, name in _symbols(code, _sections(code)):
        info, section = (form.unpack_from(code, entry + at)[0] for at, form in (fields["info"], fields["section"]))
        if section and info >> 4 != _LOCAL:
            defined.add(name.decode(errors="replace"))
        elif info >> 4 == _GLOBAL:
            needed.add(name.decode(errors="replace"))
    return defined, needed


def _sections(code: bytes) -> list[_Section]:
    layout = _CLASSES[code[:6]]
    _, table, _, count, _ = layout.header.unpack_from(code)
    return [_Section(*row) for row in layout.section.iter_unpack(code[table : table + count * layout.section.size])]


def _symbols(code: bytes, sections: Sequence[_Section]) -> Iterator[tuple[int, bytes]]:
    """Where each symbol's entry is in the file, and its name."""
    table = next(section for section in sections if section.kind == _SYMTAB)
    for entry in range(table.offset, table.offset + table.size, table.entry_size):
        name = sections[table.link].offset + _WORD.unpack_from(code, entry)[0]
        yield entry, code[name : code.index(0, name)]
