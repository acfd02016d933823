"""Cuts a list of pairs of addresses into boxes: nests of loops with a constant stride on either side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from systolab.compiler.ir.index_arithmetic import Integers


class Loop(NamedTuple):
    length: int
    target: int
    source: int
    """`target` and `source` are strides."""


@dataclass(frozen=True)
class Box:
    target: int
    source: int
    loops: tuple[Loop, ...] = ()
    """Outermost first. None has length 1."""

    @property
    def size(self) -> int:
        return prod(loop.length for loop in self.loops)

    def around(self, *inner: Loop) -> "Box":
        """With further loops inside its own. Loops that step as one are merged."""
        loops = list(self.loops)
        for length, target, source in inner:
            if loops and loops[-1][1:] == (length * target, length * source):
                length *= loops.pop().length
            loops += [Loop(length, target, source)] if length > 1 else []
        return replace(self, loops=tuple(loops))

    def without(self, loop: Loop) -> "Box":
        return replace(self, loops=tuple(other for other in self.loops if other != loop))

    def blocks(self, loop: Loop, most: int) -> Iterator[tuple["Box", int]]:
        """Cut one of its loops into blocks of `most`, and a rest. Yields the starts of blocks, and their length."""
        (whole, rest), others = divmod(loop.length, most), self.without(loop)
        if whole:
            yield others.around(Loop(whole, most * loop.target, most * loop.source)), most
        if rest:
            done = whole * most
            yield Box(self.target + done * loop.target, self.source + done * loop.source, others.loops), rest


def boxes(targets: Integers, sources: Integers) -> list[Box]:
    """Few boxes that hold each pair once. `targets` must ascend."""
    return _boxes(np.stack([targets, sources], axis=1))


def _boxes(pairs: Integers) -> list[Box]:
    steps = np.diff(pairs, axis=0)
    changes = np.flatnonzero((steps[1:] != steps[:-1]).any(axis=1)) + 1
    if not changes.size:
        first = Box(*pairs[0].tolist())
        return [first.around(Loop(len(pairs), *steps[0].tolist())) if len(steps) else first]
    if period := _period(pairs):
        inner = _boxes(pairs[:period] - pairs[0])
        return [
            Box(outer.target + box.target, outer.source + box.source, outer.loops).around(*box.loops)
            for outer in _boxes(pairs[::period])
            for box in inner
        ]
    # No pattern repeats throughout. Take the longest evenly spaced stretches, and look for patterns in their starts.
    starts: dict[Loop, list[int]] = defaultdict(list)
    ends, start = np.append(changes, len(steps)), 0
    while start < len(steps):
        end = int(ends[np.searchsorted(ends, start, "right")])
        starts[Loop(end + 1 - start, *steps[start].tolist())].append(start)
        start = end + 1
    last = [Box(*pair) for pair in pairs[start:].tolist()]
    return [box.around(loop) for loop, found in starts.items() for box in _boxes(pairs[found])] + last


def _period(pairs: Integers) -> int | None:
    """The longest start of the list of which all the rest is shifted copies."""
    count = len(pairs)
    small = [n for n in range(2, isqrt(count) + 1) if count % n == 0]
    for period in [count // n for n in small] + small[::-1]:
        copies = pairs.reshape(-1, period, 2)
        if all((part - part[:, :1] == part[0] - pairs[0]).all() for part in (copies[:2, :: period - 1], copies)):
            return period
    return None
