"""Lays out buffers in one arena, where those that are never needed at the same time may share bytes."""

from collections.abc import Sequence
from typing import NamedTuple

from systolab.isa.numbers import round_up


class Life(NamedTuple):
    """A buffer's size, and positions in its function."""

    size: int
    first: int
    last: int
    """The last use. A later layer may overwrite the buffer, because its commands wait for the earlier ones."""
    idle: int
    """From here on the host knows that no command uses the buffer, and may overwrite it too."""
    is_filled_by_host: bool

    def precedes(self, other: "Life") -> bool:
        return (self.idle if other.is_filled_by_host else self.last) < other.first


def lay_out(lives: Sequence[Life], alignment: int) -> tuple[list[int], int]:
    """Each buffer's offset, and the arena's size. The largest go first, each into the lowest gap that holds it."""
    offsets: dict[int, int] = {}
    for index in sorted(range(len(lives)), key=lambda index: -lives[index].size):
        life, offset = lives[index], 0
        rivals = (other for other in offsets if not (life.precedes(lives[other]) or lives[other].precedes(life)))
        for other in sorted(rivals, key=offsets.__getitem__):
            if offset + life.size <= offsets[other]:
                break
            offset = max(offset, round_up(offsets[other] + lives[other].size, alignment))
        offsets[index] = offset
    ends = (offsets[index] + life.size for index, life in enumerate(lives))
    return [offsets[index] for index in range(len(lives))], round_up(max(ends, default=0), alignment)
