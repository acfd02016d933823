"""Integer convolutions and matrix products, as `standalone.contraction` with channels last."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.emit.layout import buffer_order
from systolab.compiler.frontends.onnx.emit.tensors import Tensor
from systolab.compiler.frontends.onnx.graph.nodes import Node
from systolab.compiler.host.windows import sliding
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.indexing import Access, Index, access, identity
from systolab.signature import Array, DType

_I32 = np.dtype(np.int32)


def conv(node: Node, image: Tensor, filters: Tensor, image_zero: Tensor, filter_zero: Tensor) -> Tensor:
    """The loops: the batch, the output's positions, the groups, a group's filters, the taps, a group's channels."""
    image, windows = as_image(image, node.attributes["windows"])
    spread = [1] * (len(windows) - len(node.attributes["spread"])) + list(node.attributes["spread"])
    groups, (filter_count, depth) = node.attributes["groups"], filters.shape[:2]
    is_depthwise = groups > 1 and depth == 1 and filter_count == groups
    if is_depthwise:
        outputs, inputs = [groups], []
    else:
        outputs, inputs = [groups, filter_count // groups] if groups > 1 else [filter_count], [depth]

    batch, *lengths, _ = image.shape
    spread_lengths = [(length - 1) * step + 1 for length, step in zip(lengths, spread, strict=True)]
    counts = list(map(Window.count, windows, spread_lengths))
    shape = [batch, *counts, *outputs]
    position_loops, output_loops = range(1, 1 + len(windows)), range(1 + len(windows), len(shape))
    tap_loops = range(len(shape), len(shape) + len(windows))
    input_loops = [tap_loops.stop] if inputs else []
    channel_loops, channels = (
        ([output_loops[0], *input_loops], [groups, *inputs]) if groups > 1 else (input_loops, inputs)
    )

    # A transposed convolution's padding may be negative, which crops.
    slides = zip(map(sliding, windows, position_loops, tap_loops), windows, strict=True)
    reads = (*access([0]), *(at + Index(offset=max(-w.before, 0)) for at, w in slides), *access(channel_loops))
    lhs = _factor(image.reshaped([batch, *lengths, *channels]), reads, image_zero, [])
    if spread_lengths != lengths:
        whole = build.filled([batch, *spread_lengths, *channels], build.integer(8), np.asarray(image_zero.data).item())
        steps, sizes = [1, *spread, *[1] * len(channels)], [batch, *lengths, *channels]
        lhs = replace(lhs, tensor=build.inserted(lhs.tensor, whole, [0] * len(sizes), sizes, steps))
    filters = filters.transposed([*range(2, filters.rank), 1, 0])
    filters = filters.reshaped([*(window.size for window in windows), *inputs, *outputs])
    filter_zero = filter_zero.reshaped(outputs) if filter_zero.rank else filter_zero
    rhs = _factor(filters, access([*tap_loops, *input_loops, *output_loops]), filter_zero, output_loops)

    edges = ((0, 0), *((max(w.before, 0), max(w.after, 0)) for w in windows), *[(0, 0)] * len(channels))
    init = _init(shape, node.attributes["bias"], len(outputs))
    c = Contraction(lhs, rhs, init, identity(len(shape)), edges if np.any(edges) else ())
    if node.attributes["spread"]:
        # It asks for products with the input's pixels only. Those of an axis that is spread are counted by phase.
        axes = zip(counts, lengths, spread_lengths, strict=True)
        pixels = math.prod(count if spanned > length else min(count, length) for count, length, spanned in axes)
        c = replace(c, counted_macs=batch * pixels * math.prod(filters.shape))
    sums = c.emit()
    return from_image(build.reshaped(sums, [*shape[: -len(outputs)], filter_count]), _I32, node)


def as_image(tensor: Tensor, windows: Sequence[Window]) -> tuple[Tensor, Sequence[Window]]:
    """Channels last, and with a height of 1 if it has only one spatial axis."""
    if len(windows) > 1:
        return tensor.channels_last(), windows
    batch, channels, width = tensor.shape
    return tensor.channels_last().reshaped([batch, 1, width, channels]), [Window(1), *windows]


def from_image(value: ir.Value, dtype: DType, node: Node) -> Tensor:
    """The inverse of `as_image`."""
    return Tensor.of(value, dtype).channels_first().reshaped(node.shape)


def matmul(node: Node, lhs: Tensor, rhs: Tensor, lhs_zero: Tensor, rhs_zero: Tensor) -> Tensor:
    shape = node.shape
    if math.prod(rhs.shape[:-2]) == 1 and lhs_zero.rank == 0:
        shape = math.prod(shape[:-1]), shape[-1]
        lhs, rhs = _in_buffer_order(lhs.reshaped([shape[0], lhs.shape[-1]]), rhs.reshaped(rhs.shape[-2:]))
        rhs_zero = rhs_zero.reshaped(rhs_zero.shape[-1:])
    *batch, row, column = range(len(shape))
    summed = len(shape)

    def factor(tensor: Tensor, zero_point: Tensor, loops: list[int]) -> Factor:
        tensor = tensor.with_rank(len(shape))
        axes = [axis for axis, length in enumerate(tensor.shape) if axis not in batch or length == shape[axis]]
        tensor = tensor.reshaped([tensor.shape[axis] for axis in axes])
        order = tensor.layout.axis_order()
        if not tensor.transposed(order).layout.is_row_major:  # The elements move in any case, as when heads are joined.
            order.sort()
        subscripts = access(loops[axes[axis]] for axis in order)
        return _factor(tensor.transposed(order), subscripts, zero_point.with_rank(len(shape)), loops)

    sides = factor(lhs, lhs_zero, [*batch, row, summed]), factor(rhs, rhs_zero, [*batch, summed, column])
    sums = Contraction(*sides, _init(shape, node.attributes["bias"], 1), identity(len(shape))).emit()
    return Tensor.of(sums, _I32).reshaped(node.shape)


def _in_buffer_order(lhs: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A flattened image is summed over in the order in which it lies, by permuting constant weights to match."""
    axes = lhs.layout.runs_by_axis()
    if weights.data is None or axes is None or len(axes[1]) < 2:
        return lhs, weights
    lengths, order = [length for length, _ in axes[1]], buffer_order(axes[1])
    rows = lhs.reshaped([lhs.shape[0], *lengths]).transposed([0, *(1 + position for position in order)])
    columns = weights.reshaped([*lengths, weights.shape[1]]).transposed([*order, len(order)])
    return rows.reshaped(lhs.shape), columns.reshaped(weights.shape)


def _factor(tensor: Tensor, subscripts: Access, zero_point: Tensor, zero_point_loops: Sequence[int]) -> Factor:
    """The zero point's axes follow `zero_point_loops`, or have length 1."""
    if zero_point.data is not None and not zero_point.data.any():
        return Factor(tensor.value(), subscripts, tensor.unsigned)
    axes = [axis for axis, length in enumerate(zero_point.shape) if length > 1]
    zero = zero_point.reshaped([zero_point.shape[axis] for axis in axes]).value()
    return Factor(tensor.value(), subscripts, tensor.unsigned, zero, access(zero_point_loops[axis] for axis in axes))


def _init(shape: Sequence[int], bias: Array | None, channel_axes: int) -> ir.Value:
    if bias is None or not bias.any():
        return build.filled(shape, build.integer(32))
    return build.broadcast(
        tensor_constant(bias.reshape(shape[-channel_axes:])), shape, range(len(shape) - channel_axes)
    )
