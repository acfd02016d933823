"""Splits a transposed convolution into convolutions that multiply none of the zeros between its input's pixels.

A transposed convolution slides its window over the input spread out by its strides. Outputs that are a whole number of
strides apart, a *phase*, meet the input's pixels with the same taps. So each phase is an ordinary convolution.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import gcd, prod

import numpy as np

from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, constant_int, tensor_constant
from systolab.compiler.ir.indexing import Index, access, loops_in
from systolab.compiler.ir.query import (
    bits,
    element_type,
    expect,
    integers_of,
    producer,
    reassociation_of,
    shaped_type,
    static_shape,
)
from systolab.compiler.ir.structured import Structured


@dataclass(frozen=True)
class _Insertion:
    """A tensor of one value, with the elements of `source` spread out in it. Its axes may have been split since."""

    source: ir.Value
    filler: int
    groups: list[list[int]]
    """The lengths into which each axis of `source` is split."""
    offsets: list[int]
    strides: list[int]

    @staticmethod
    def of(value: ir.Value) -> "_Insertion | None":
        split = producer(value, "tensor.expand_shape")
        op = producer(split.operands[0] if split else value, "tensor.insert_slice")
        if op is None or None in static_shape(value) or (filler := constant_int(op.operands[1])) is None:
            return None
        offsets, sizes, strides = (integers_of(op.attributes[f"static_{n}"]) for n in ("offsets", "sizes", "strides"))
        if list(static_shape(op.operands[0])) != sizes or min(offsets, default=-1) < 0 or min(sizes + strides) < 1:
            return None
        shape, found = shaped_type(value).shape, _Insertion(op.operands[0], filler, [], [], [])
        groups = reassociation_of(split.attributes["reassociation"]) if split else [[i] for i in range(len(shape))]
        for axes, offset, size, stride in zip(groups, offsets, sizes, strides, strict=True):
            found.groups.append([shape[axis] for axis in axes] if len(axes) > 1 else [size])
            if prod(found.groups[-1]) != size:
                return None
            found.offsets.extend([offset] * len(axes))
            found.strides.extend([stride] * len(axes))
        return found if max(strides) > 1 else None


@dataclass(frozen=True)
class _Part:
    """A phase along one axis of the input."""

    outputs: range
    taps: range
    pixels: range
    """The positions of the input that it reads, which reach beyond the input where it is padded."""
    dilation: int


@dataclass(frozen=True)
class _Spread:
    """An axis of the input whose pixel `i` meets tap `t` of output `o` where `o + t·dilation = lead + i·stride`."""

    axis: int
    length: int
    stride: int
    lead: int
    output_loop: int
    tap_loop: int | None
    dilation: int

    def parts(self, c: Contraction) -> Iterator[_Part]:
        outputs, taps = (1 if i is None else expect(c.static_size(i), int) for i in (self.output_loop, self.tap_loop))
        common = gcd(self.stride, self.dilation)
        for phase in range(min(self.stride, outputs)):
            start = next((t for t in range(taps) if (phase + t * self.dilation - self.lead) % self.stride == 0), taps)
            own, met = range(phase, outputs, self.stride), range(start, taps, self.stride // common)
            first, dilation = (phase + start * self.dilation - self.lead) // self.stride, self.dilation // common
            yield _Part(own, met, range(first, first + len(own) + (len(met) - 1) * dilation), dilation)


def phases(c: Contraction) -> Iterator[tuple[list[range], Contraction]]:
    """Each phase's positions in the result, and its contraction. Nothing, unless `c` is a transposed convolution."""
    insertion = _Insertion.of(c.lhs.tensor)
    spreads = _spreads(c, insertion) if insertion else None
    if not insertion or not spreads:
        return
    image = build.expanded(insertion.source, insertion.groups)
    shape = shaped_type(c.init).shape
    for parts in product(*(spread.parts(c) for spread in spreads)):
        chosen = dict(zip(spreads, parts, strict=True))
        outputs = {spread.output_loop: part.outputs for spread, part in chosen.items()}
        positions = [outputs.get(loop, range(n)) for loop, n in zip(loops_in(c.subscripts), shape, strict=True)]
        phase = replace(c, init=_initial_values(c.init, positions))
        if all(part.taps and part.pixels.start < s.length and part.pixels.stop > 0 for s, part in chosen.items()):
            yield positions, _convolution(phase, image, chosen, c)
        else:
            yield positions, _without_taps(phase)


def _spreads(c: Contraction, insertion: _Insertion) -> list[_Spread] | None:
    """None unless the insertion puts the input between neutral values, and windows slide along the axes it spreads."""
    zero = 0 if c.lhs.zero_point is None else constant_int(c.lhs.zero_point)
    if insertion.filler != zero or not c.lhs.zero_point_is_narrow or c.lhs.zero_point_subscripts:
        return None
    if None in static_shape(c.rhs.tensor) + static_shape(c.init) or c.is_empty:
        return None
    spreads, offsets, strides = [], insertion.offsets, insertion.strides
    sizes = [length for group in insertion.groups for length in group]
    for axis, index in enumerate(c.lhs.subscripts):
        if sizes[axis] == shaped_type(c.lhs.tensor).shape[axis]:
            continue
        loops, elsewhere = loops_in((index,)), loops_in(c.lhs.subscripts[:axis] + c.lhs.subscripts[axis + 1 :])
        output, tap = (next((loop for loop in loops if loop in kind), None) for kind in (c.rows, c.reduction))
        if output is None or index.step(output) != 1 or set(loops) - {output, tap} or set(loops) & set(elsewhere):
            return None
        if tap is not None and (
            [at for at in c.rhs.subscripts if at.step(tap)] != [Index.of(tap)] or index.step(tap) < 1
        ):
            return None
        lead = offsets[axis] + (c.padding[axis][0] if c.padding else 0) - index.offset
        spreads.append(
            _Spread(axis, sizes[axis], strides[axis], lead, output, tap, 1 if tap is None else index.step(tap))
        )
    return spreads


def _convolution(
    phase: Contraction, image: ir.Value, parts: Mapping[_Spread, _Part], whole: Contraction
) -> Contraction:
    subscripts, padding = list(phase.lhs.subscripts), list(phase.padding or [(0, 0)] * len(phase.lhs.subscripts))
    pixels, taps = (list(map(range, shaped_type(value).shape)) for value in (image, phase.rhs.tensor))
    macs = expect(whole.macs(), int)
    for spread, part in parts.items():
        pixels[spread.axis] = range(max(part.pixels.start, 0), min(part.pixels.stop, spread.length))
        padding[spread.axis] = max(-part.pixels.start, 0), max(part.pixels.stop - spread.length, 0)
        subscripts[spread.axis] = Index.of(spread.output_loop)
        # The program asks for one product for each pixel of the input and each tap.
        macs = macs // expect(whole.static_size(spread.output_loop), int) * min(len(part.outputs), spread.length)
        if spread.tap_loop is not None:
            axis = phase.rhs.subscripts.index(Index.of(spread.tap_loop))
            macs, taps[axis] = macs // len(taps[axis]) * len(part.taps), part.taps
            subscripts[spread.axis] += Index.of(spread.tap_loop, part.dilation)
    return replace(
        phase,
        lhs=replace(phase.lhs, tensor=_part_of(image, pixels), subscripts=tuple(subscripts)),
        rhs=replace(phase.rhs, tensor=_part_of(phase.rhs.tensor, taps)),
        padding=tuple(padding) if np.any(padding) else (),
        counted_macs=macs,
    )


def _without_taps(phase: Contraction) -> Contraction:
    """Outputs that no tap reaches are the bias. A sum of one zero takes it through an accelerator's output stage."""
    shape = shaped_type(phase.init).shape
    rows = [axis for axis, loop in enumerate(loops_in(phase.subscripts)) if loop in phase.rows]

    def zeros(axes: Sequence[int]) -> Factor:
        array = np.zeros([*(shape[axis] for axis in axes), 1], f"i{bits(phase.lhs.tensor) // 8}")
        return Factor(tensor_constant(array), access([*axes, len(shape)]))

    columns = [axis for axis in range(len(shape)) if axis not in rows]
    return Contraction(zeros(rows), zeros(columns), phase.init, access(range(len(shape))), counted_macs=0)


def _initial_values(init: ir.Value, positions: Sequence[range]) -> ir.Value:
    """A fill or a broadcast bias stays one, because accelerators look for those."""
    shape, nest = list(map(len, positions)), Structured.of(producer(init))
    if (number := constant_int(init)) is not None:
        return build.filled(shape, element_type(init), number)
    if nest and len(nest.inputs) == len(nest.outputs) == 1 and nest.yielded[0] == nest.body.arguments[0]:
        read, written = nest.accesses
        cut = {index.loop for index, n, whole in zip(written, shape, static_shape(init), strict=True) if n != whole}
        if not nest.reduction and not cut & set(loops_in(read)):
            output = build.empty(shape, element_type(init)), written
            return build.generic([(nest.inputs[0], read)], output, lambda element, _: element)
    return _part_of(init, positions)


def _part_of(value: ir.Value, positions: Sequence[range]) -> ir.Value:
    if prod(map(len, positions)) == prod(shaped_type(value).shape):
        return value
    if (array := constant_array(value)) is not None:
        return tensor_constant(array[np.ix_(*positions)])
    starts, steps = [part.start for part in positions], [part.step for part in positions]
    return build.sliced(value, starts, list(map(len, positions)), steps=steps)
