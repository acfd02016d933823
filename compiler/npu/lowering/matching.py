"""Matches a contraction to a layer, by assigning each of its loops to one of the layer's axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from systolab.compiler.ir.indexing import Access, loops_in
from systolab.compiler.npu.layer import Axis, Layer, Operand
from systolab.compiler.npu.lowering.roles import Roles
from systolab.isa.machine import Kind
from systolab.isa.numbers import Number
from systolab.isa.step import Step


@dataclass(frozen=True)
class Array:
    """A row-major array, and the subscripts at which a contraction's loops reach it."""

    shape: Sequence[Number]
    subscripts: Access
    element_bytes: int

    def axis_strides(self) -> list[Number]:
        strides: list[Number] = [self.element_bytes]
        for length in reversed(self.shape[1:]):
            strides.insert(0, strides[0] * length)
        return strides[: len(self.shape)]


class Misfit(Exception):
    """The contraction does not match a layer. It might if the axes of `operand` were in another order."""

    def __init__(self, operand: str | None = None) -> None:
        self.operand = operand


@dataclass(frozen=True)
class _Run:
    """Loops that step through every operand as one."""

    loop: int | None = None
    """The innermost of the loops."""
    size: Number = 1


@dataclass(frozen=True)
class _Slot:
    """One of the layer's two axes of pixels."""

    axis: Axis
    stride: Number = 0
    """The stride of this axis in the input."""
    outputs: int | None = None
    taps: int | None = None
    """`outputs` and `taps` are numbers of the contraction's loops."""


def match(roles: Roles, sizes: Mapping[int, Number], arrays: Mapping[str, Array], steps: tuple[Step, ...]) -> Layer:
    """A layer with these output steps. `arrays` go by the names of its operands, whose buffers are left at 0."""
    c, windows, depthwise = roles.contraction, roles.window_axes, roles.is_depthwise
    offsets: dict[str, Number] = {}
    strides: dict[str, dict[int | None, Number]] = {}
    for name, array in arrays.items():
        axes = list(enumerate(zip(array.subscripts, array.axis_strides(), strict=True)))
        axes = [axis for axis in axes if name != "input" or axis[0] not in windows]
        offsets[name] = sum(index.offset * stride for _, (index, stride) in axes)
        strides[name] = {loop: sum(index.step(loop) * stride for _, (index, stride) in axes) for loop in c.loops}
        strides[name][None] = 0

    def runs(loops: Sequence[int]) -> list[_Run]:
        """Innermost first."""
        found: list[_Run] = []
        for loop in reversed([loop for loop in roles.proper(loops) if loop not in roles.window_loops]):
            size = sizes[loop]
            if found and all(along[loop] == along[found[-1].loop] * found[-1].size for along in strides.values()):
                found[-1] = _Run(found[-1].loop, found[-1].size * size)
            else:
                found.append(_Run(loop, size))
        return found

    def take_adjacent(found: list[_Run]) -> _Run | None:
        position = next((i for i, run in enumerate(found) if strides["input"][run.loop] == 1), None)
        return None if position is None else found.pop(position)

    order = loops_in(c.lhs.subscripts)
    if not set(roles.proper(c.reduction)) <= set(order) & set(loops_in(c.rhs.subscripts)):
        raise Misfit
    batch, rows, reduction = runs(c.batch), runs([loop for loop in c.rows if loop in order]), runs(c.reduction)
    others = batch if depthwise else runs(c.columns) + batch
    # Along an axis of the result that neither factor has, the layer is repeated on the same operands.
    others += runs([loop for loop in c.rows if loop not in order])
    columns = others.pop(0) if roles.column_loops else _Run()
    channels = (None if depthwise else take_adjacent(reduction)) or _Run()
    if channels.loop is None and len(reduction) == 1 and not windows and not depthwise:
        channels, adjacent = reduction.pop(), take_adjacent(rows)
        rows, others = ([adjacent], rows + others) if adjacent else (rows, others)

    slots = [_Slot(Axis(1, run.size, run.size), strides["input"][run.loop], taps=run.loop) for run in reduction[::-1]]
    slots += [_window(roles, axis, sizes, arrays["input"]) for axis in windows]
    if len(slots) > 2:
        raise Misfit("input")
    while rows and len(slots) < 2:
        run = rows.pop(0)
        slots.insert(0, _Slot(Axis(run.size, run.size), strides["input"][run.loop], run.loop))
    slots.sort(key=lambda slot: min((order.index(i) for i in (slot.outputs, slot.taps) if i is not None), default=0))
    y, x, *_ = *slots, _Slot(Axis()), _Slot(Axis())
    repeats = (rows + others)[::-1]

    along = strides["weights"]
    if y.taps is not None and x.taps is not None and along[y.taps] != along[x.taps] * x.axis.taps:
        raise Misfit("weights")
    operands: dict[str, Any] = {}
    for name, along in strides.items():
        outer = tuple(along[run.loop] for run in repeats)
        operand = Operand(0, offsets[name], along[y.outputs], along[x.outputs], along[columns.loop], repeats=outer)
        if name == "input":
            operand = replace(operand, y=y.stride, x=x.stride, c=along[channels.loop])
        elif name == "weights":
            operand = replace(operand, tap=along[y.taps if x.taps is None else x.taps], c=along[channels.loop])
        operands[name] = operand
    kind, counts = Kind.DEPTHWISE if depthwise else Kind.DENSE, tuple(run.size for run in repeats)
    layer = Layer(
        kind, y.axis, columns.size, width=x.axis, channels=channels.size, repeats=counts, steps=steps, **operands
    )
    if any(layer.faults()):
        raise Misfit(next(layer.scattered(), None))
    return layer


def _window(roles: Roles, axis: int, sizes: Mapping[int, Number], image: Array) -> _Slot:
    c = roles.contraction
    index, elsewhere = c.lhs.subscripts[axis], c.lhs.subscripts[:axis] + c.lhs.subscripts[axis + 1 :]
    loops = roles.proper(loops_in((index,)))
    outputs, taps = (next((loop for loop in loops if loop in kind), None) for kind in (c.rows, c.reduction))
    if set(loops) - {outputs, taps} or set(loops) & set(loops_in(elsewhere)):
        raise Misfit
    counts = [1 if loop is None else sizes[loop] for loop in (outputs, taps)]
    steps = [1 if loop is None else index.step(loop) for loop in (outputs, taps)]
    before, after = c.padding[axis] if c.padding else (0, 0)
    window = Axis(counts[0], image.shape[axis], counts[1], steps[0], steps[1], before - index.offset, after)
    return _Slot(window, image.axis_strides()[axis], outputs, taps)
