"""Operands that broadcast, as strides. An operand has the rank of the result, and a length of 1 where it repeats."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple


class Run(NamedTuple):
    """Adjacent axes that every array steps through as one."""

    length: int
    strides: tuple[int, ...]
    """In elements: the result's, and then each operand's."""


def runs_of(shape: Sequence[int], *operands: Sequence[int]) -> list[Run]:
    """The outermost comes first, and there is at least one."""
    runs: list[Run] = []
    for axis, length in enumerate(shape):
        strides = tuple(prod(own[axis + 1 :]) * (own[axis] != 1) for own in (shape, *operands))
        if length == 1:
            continue
        if runs and runs[-1].strides == tuple(stride * length for stride in strides):
            length *= runs.pop().length
        runs.append(Run(length, strides))
    return runs or [Run(1, (1,) * (1 + len(operands)))]


def lacks_columns(operand: Sequence[int], shape: Sequence[int]) -> bool:
    """Whether the operand repeats along the result's innermost axis."""
    return not runs_of(shape, operand)[-1].strides[1]


def reshaped(operand: Sequence[int], shape: Sequence[int], new: Sequence[int]) -> tuple[int, ...] | None:
    """The operand's shape if the result takes the shape `new`. None if it would repeat along a part of an axis."""
    pending = [(run.length, run.strides[1]) for run in runs_of(shape, operand)]
    lengths: list[int] = []
    for length in reversed(new):
        if length == 1:
            lengths.insert(0, 1)
            continue
        rest, stride = pending.pop()
        if rest % length:
            return None
        lengths.insert(0, length if stride else 1)
        pending += [(rest // length, stride)] if rest > length else []
    return tuple(lengths)
