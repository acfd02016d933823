"""The part that each of a contraction's loops would play in a layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from systolab.compiler.dialect.contraction import Contraction
from systolab.compiler.ir.indexing import loops_in


@dataclass(frozen=True)
class Roles:
    contraction: Contraction

    def proper(self, loops: Sequence[int]) -> list[int]:
        """`loops` without those of length 1, which can play any part."""
        return [loop for loop in loops if loop not in self._units]

    @cached_property
    def window_axes(self) -> list[int]:
        """The input's axes that are padded, or that several loops step through."""
        c = self.contraction
        padded = [any(edges) for edges in c.padding] or [False] * len(c.lhs.subscripts)
        counts = [len(self.proper(loops_in((index,)))) for index in c.lhs.subscripts]
        return [axis for axis, count in enumerate(counts) if padded[axis] or count > 1]

    @cached_property
    def window_loops(self) -> list[int]:
        """In the order of the input's axes."""
        return [loop for axis in self.window_axes for loop, _ in self.contraction.lhs.subscripts[axis].terms]

    @cached_property
    def is_depthwise(self) -> bool:
        """Whether each column has an input channel to itself. Groups of several channels and one filter do not."""
        c = self.contraction
        if self.proper(c.columns) or not self.proper(c.batch):
            return False
        # A window with one output is a plain sum, and channels are a sum over the last axis.
        sums = [loop for loop in self.proper(c.reduction) if loop not in self.window_loops]
        return len(self.window_axes) + len(sums) <= 2 and self.proper(loops_in(c.lhs.subscripts))[-1] not in sums

    @cached_property
    def column_loops(self) -> list[int]:
        """The loops that could be mapped to the array's columns. The last of them is the one that is."""
        return self.proper(self.contraction.batch if self.is_depthwise else self.contraction.columns)

    def rank(self, loop: int) -> tuple[int, int]:
        """A key for the hardware's order of axes: outer loops, windows, channels, and then columns."""
        c = self.contraction
        if loop in self.window_loops:
            return 1, self.window_loops.index(loop)
        if loop in c.reduction:
            return 2, c.reduction.index(loop)
        return 3 if loop in self.column_loops else 0, loops_in(c.subscripts).index(loop)

    @cached_property
    def _units(self) -> set[int]:
        return {loop for loop in self.contraction.loops if self.contraction.static_size(loop) == 1}
