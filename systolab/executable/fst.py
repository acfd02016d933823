"""Cuts an FST file down to a size. The file is a header, blocks of value changes, and the signals' declarations."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

_BLOCK_START = struct.Struct(">BQQQ")
"""A block's kind and its length without the kind. The header and value changes go on with their first and last time."""
_VALUE_CHANGES = (1, 5, 8)
_END_TIME_AT, _BLOCK_COUNT_AT = 17, 65
"""Offsets in the header."""


@dataclass(frozen=True)
class _Block:
    offset: int
    size: int
    end_time: int | None
    """None unless it holds value changes."""


def cut(file: BinaryIO, max_bytes: int) -> int | None:
    """Drop the last value changes until the file fits. Returns its new end time, or None if none of them fit."""
    blocks = list(_blocks(file))
    changes = [block for block in blocks if block.end_time is not None]
    declarations = [block for block in blocks[1:] if block.end_time is None]
    room = max_bytes - sum(block.size for block in declarations)
    kept = [block for block in changes if block.offset + block.size <= room]
    if not kept:
        return None
    tail = b""
    for block in declarations:
        file.seek(block.offset)
        tail += file.read(block.size)
    file.seek(kept[-1].offset + kept[-1].size)
    file.write(tail)
    file.truncate()
    for offset, value in ((_END_TIME_AT, kept[-1].end_time), (_BLOCK_COUNT_AT, len(kept))):
        file.seek(offset)
        file.write(struct.pack(">Q", value))
    return kept[-1].end_time


def _blocks(file: BinaryIO) -> Iterator[_Block]:
    offset = file.seek(0)
    while len(start := file.read(_BLOCK_START.size)) == _BLOCK_START.size:
        kind, length, _, end_time = _BLOCK_START.unpack(start)
        yield _Block(offset, 1 + length, end_time if kind in _VALUE_CHANGES else None)
        offset = file.seek(offset + 1 + length)
