"""How a field of a command is encoded. A record is a class whose annotations give its fields, lowest bits first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar, get_args, get_origin, get_type_hints


@dataclass(frozen=True)
class Bits:
    width: int
    signed: bool = False
    typedef: str | None = None
    """The name of its type in the RTL."""
    least: int | str | None = None
    """The driver and the compiler refuse a smaller value. A string names the field that holds the limit."""
    most: int | None = None
    count: int = 1
    """More than 1 makes the field an array."""

    @property
    def limits(self) -> tuple[int | str, int]:
        least = -(1 << self.width - 1) if self.signed else 0
        most = least + (1 << self.width) - 1
        return least if self.least is None else self.least, most if self.most is None else self.most


COUNT = Bits(16, typedef="count_t")
"""A count, a coordinate, the address of a vector of sums, or a number of completed commands."""
OFFSET = Bits(24, typedef="offset_t")
"""The address of a byte in a bank, or a distance between two."""
LEVEL = Bits(10, signed=True, typedef="level_t", least=-128, most=255)
"""Any i8 or u8."""

Count = Annotated[int, COUNT]
Offset = Annotated[int, OFFSET]
Level = Annotated[int, LEVEL]
Byte = Annotated[int, Bits(8)]
Word = Annotated[int, Bits(32)]


@dataclass(frozen=True)
class Field:
    name: str
    position: int
    """Of its lowest bit, in its record."""
    width: int
    kind: Bits | type
    """A class is a record of its own."""


@cache
def fields_of(record: type) -> tuple[Field, ...]:
    found, position = [], 0
    for name, hint in get_type_hints(record, include_extras=True).items():
        if get_origin(hint) is ClassVar:
            continue
        kind = Bits(1) if hint is bool else get_args(hint)[1] if get_origin(hint) is Annotated else hint
        width = kind.width * kind.count if isinstance(kind, Bits) else width_of(kind)
        found.append(Field(name, position, width, kind))
        position += width
    return tuple(found)


def width_of(record: type) -> int:
    return sum(field.width for field in fields_of(record))


def leaves(record: type, prefix: str = "", start: int = 0) -> Iterator[Field]:
    """The fields of a record and of those inside it, with dotted names, and positions in the outermost."""
    for field in fields_of(record):
        if isinstance(field.kind, Bits):
            yield Field(prefix + field.name, start + field.position, field.width, field.kind)
        else:
            yield from leaves(field.kind, f"{prefix}{field.name}.", start + field.position)
