"""Changes a layer so that an operand lies where a table says, in place of row-major order.

The changed operand has no buffer yet: its offset is an address in the `AddressSpace`.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.lib.stride_tricks import as_strided

from systolab.compiler.ir.index_arithmetic import Integers
from systolab.compiler.npu.layer import Axis, Layer, Operand
from systolab.compiler.npu.moves.address_space import AddressSpace
from systolab.isa.machine import Kind
from systolab.isa.numbers import Number, known
from systolab.signature import Array

_MOST_WIDENING = 1.25
"""A layer may read this many times its channels, with weights of zero for those that it does not want."""
_SHORTEST_ROW = 4
"""Bytes. An elementwise layer is not cut into shorter rows."""


def viewing(layer: Layer, name: str, table: Integers, space: AddressSpace) -> Layer | None:
    """The layer with strides that find byte `i` of this operand at `table[i]`, if the hardware takes any."""
    for form in _forms(layer, name, table):
        addresses = _addresses(form, name, table)
        if addresses is not None and (found := _with_strides(form, name, addresses, space)):
            return found
    return None


def viewing_through_weights(layer: Layer, weights: Array, table: Integers, space: AddressSpace) -> Layer | None:
    """The same for a dense layer's input, whose channels may lie in any order because the constant weights follow."""
    addresses = _addresses(layer, "input", table) if layer.kind == Kind.DENSE else None
    rows = _addresses(layer, "weights", np.arange(weights.size))
    if addresses is None or rows is None or layer.weight_zeros or not isinstance(layer.weight_zero, int):
        return None
    starts = addresses.min(axis=-1, keepdims=True)
    places = (addresses - starts)[(0,) * (addresses.ndim - 1)]
    channels = int(places.max()) + 1
    if channels > _MOST_WIDENING * places.size or np.unique(places).size != layer.channels:
        return None
    if not (addresses - starts == places).all():
        return None

    *outer, _, _, _, _ = rows.shape
    taps, columns = known(layer.height.taps * layer.width.taps), known(layer.columns)
    moved = np.full([*outer, taps, channels, columns], layer.weight_zero).astype(np.int8)
    moved[..., places, :] = weights.ravel()[rows[..., 0, :, :, :]]
    *strides, tap, c, n = moved.strides
    repeats = tuple(stride if length > 1 else 0 for stride, length in zip(strides, outer, strict=True))
    operand = Operand[int](0, space.constant(moved).start, n=n, tap=tap, c=c, repeats=repeats)
    layer = replace(layer, channels=channels, weights=operand)
    return _with_strides(layer, "input", starts + np.arange(channels), space)


def _axes(layer: Layer, name: str) -> dict[str, Number]:
    """The lengths of the axes along which an operand may vary, besides the repeats."""
    if name == "weights":
        return {"y": 1, "tap": layer.height.taps * layer.width.taps, "c": layer.channels, "n": layer.columns}
    if name == "input":
        last = {"c": layer.channels} if layer.kind == Kind.DENSE else {"n": layer.columns}
        return {"y": layer.height.length, "x": layer.width.length, **last}
    return {"y": layer.height.outputs, "x": layer.width.outputs, "n": layer.columns}


def _addresses(layer: Layer, name: str, table: Integers) -> Integers | None:
    """The table's entries that an operand reaches, by repeat and axis. An axis that it ignores has length 1."""
    operand, axes = layer.operands()[name], _axes(layer, name)
    numbers = [operand.offset, *operand.repeats, *(getattr(operand, axis) for axis in axes)]
    if not layer.is_static or not all(isinstance(n, int) and n >= 0 for n in numbers):
        return None
    offset, *strides = cast(list[int], numbers)
    shape = [known(n) if stride else 1 for n, stride in zip([*layer.repeats, *axes.values()], strides, strict=True)]
    last = offset + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    if last >= table.size or 0 in shape or (name == "residual" and layer.has_table):
        return None
    entries = np.ascontiguousarray(table).ravel()[offset:]
    return as_strided(entries, shape, [stride * entries.itemsize for stride in strides], writeable=False)


def _with_strides(layer: Layer, name: str, addresses: Integers, space: AddressSpace) -> Layer | None:
    operand, axes = layer.operands()[name], _axes(layer, name)
    strides = [known(stride) for stride in (*operand.repeats, *(getattr(operand, axis) for axis in axes))]
    for axis in np.flatnonzero(np.greater(addresses.shape, 1)).tolist():
        steps = np.diff(addresses, axis=axis)
        strides[axis] = int(steps.flat[0])
        if strides[axis] < 0 or (steps != strides[axis]).any():
            return None
        addresses = addresses.take([0], axis)
    # Adjacent buffers could give even steps by chance.
    offset, count = int(addresses.flat[0]), len(operand.repeats)
    lengths = map(known, [*layer.repeats, *axes.values()])
    if space.holder(offset) is not space.holder(
        offset + sum((n - 1) * s for n, s in zip(lengths, strides, strict=True))
    ):
        return None
    along = dict(zip(axes, strides[count:], strict=True))
    moved: dict[str, Any] = {name: replace(operand, buffer=0, offset=offset, repeats=tuple(strides[:count]), **along)}
    layer = replace(layer, **moved)
    return None if any(layer.faults()) else layer


def _forms(layer: Layer, name: str, table: Integers) -> Iterator[Layer]:
    """The layer, and then the same work with its axes cut where the table's strides change."""
    yield layer
    if recut := _with_shorter_rows(layer, name, table):
        yield (layer := recut)
    addresses = _addresses(layer, name, table)
    if addresses is None or name == "weights" or not layer.height.is_plain or layer.width != Axis():
        return
    steps = np.diff(addresses[(0,) * len(layer.repeats)][:, 0, 0])
    pixels = 1 + int(np.argmax(steps != steps[0])) if steps.size else 1
    rows, rest = divmod(known(layer.height.outputs), pixels)
    if pixels > 1 and not rest:
        split: dict[str, Any] = {key: replace(o, y=o.y * pixels, x=o.y) for key, o in layer.operands().items()}
        yield replace(layer, height=Axis(rows, rows), width=Axis(pixels, pixels), **split)


def _with_shorter_rows(layer: Layer, name: str, table: Integers) -> Layer | None:
    """An elementwise layer may see its operands as rows of any length, such as that of the table's runs."""
    addresses, height, width = _addresses(layer, name, table), layer.height, layer.width
    if addresses is None or layer.weights or layer.reductions or not (height.is_plain and width.is_plain):
        return None
    lengths = [*layer.repeats, height.outputs, width.outputs, layer.columns]
    matrices = {key: o for key, o in layer.operands().items() if not (key == "residual" and layer.has_table)}
    for operand in matrices.values():
        size = 1
        for length, stride in zip(
            lengths[::-1], [operand.n, operand.x, operand.y, *operand.repeats[::-1]], strict=True
        ):
            if length != 1 and stride != size:
                return None
            size *= known(length)
    breaks = np.flatnonzero(np.diff(addresses.ravel()) != 1) + 1
    columns = int(np.gcd.reduce(np.append(breaks, addresses.size)))
    if columns < _SHORTEST_ROW or layer.output_bytes != 1 or layer.bias or layer.scales:
        return None
    operands: dict[str, Any] = {key: replace(o, repeats=()) for key, o in layer.operands().items()}
    operands |= {key: Operand(o.buffer, o.offset, y=columns, n=1) for key, o in matrices.items()}
    rows = addresses.size // columns
    return replace(layer, height=Axis(rows, rows), width=Axis(), columns=columns, repeats=(), **operands)
