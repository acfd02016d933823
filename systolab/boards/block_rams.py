"""Replaces a ROM's words in nextpnr's configuration of an ECP5, so that new contents need no new place and route.

The ROM was placed with random words, so each of its columns of bits is found by its contents. Project Trellis's
`ecpbram` works the same way, but its WebAssembly build cannot open its database.
"""

import re
from collections.abc import Sequence

from systolab.errors import SynthesisError

# A block is listed as 2,048 entries of 9 bits. With 1,024 words of 18 bits, each word is two neighbouring entries.
_BLOCK = re.compile(r"(?m)(?<=\n)((?:[0-9a-f]{3}(?: [0-9a-f]{3}){7}\n){256})")
_ENTRY_BITS, _WORD_BITS = 9, 32


def replace_rom(configuration: str, placeholder: Sequence[int], words: Sequence[int]) -> str:
    wanted = {_column(placeholder, bit): _column(words, bit) for bit in range(_WORD_BITS)}
    missing = set(wanted)

    def replace_block(block: re.Match[str]) -> str:
        entries = [int(entry, 16) for entry in block[0].split()]
        for half in (0, 1):
            for bit in range(_ENTRY_BITS):
                if (column := _column(entries[half::2], bit)) in wanted:
                    missing.discard(column)
                    pairs = zip(entries[half::2], wanted[column], strict=True)
                    entries[half::2] = [entry & ~(1 << bit) | value << bit for entry, value in pairs]
        return "".join(f"{entry:03x}" + ("\n" if index % 8 == 7 else " ") for index, entry in enumerate(entries))

    replaced = _BLOCK.sub(replace_block, configuration)
    if missing:
        raise SynthesisError(f"{len(missing)} bits of the boot ROM's words are in no block RAM of 1,024 × 18 bits")
    return replaced


def _column(words: Sequence[int], bit: int) -> tuple[int, ...]:
    return tuple(word >> bit & 1 for word in words)
