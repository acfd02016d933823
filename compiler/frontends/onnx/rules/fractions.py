"""Requantization with an offset that is no whole number of the sums' units, such as a `BatchNormalization` has.

The sums are shifted left as far as 32 bits allow, and the offset is added in the finer unit.
"""

import math
from dataclasses import dataclass

import numpy as np

from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.goal import Goal
from systolab.compiler.frontends.onnx.rules.sums import WIDEST_FACTOR, per_channel, reach
from systolab.signature import Array

_LARGEST_ERROR = 2**-10
"""In steps of the result: what rounding the offset may cost."""
_LONGEST_CHAIN = 8


def requantized(b: Builder, floats: Node, ratio: Array, goal: Goal) -> Value | None:
    """The bytes of an `Own.RESCALE` that has an offset. `ratio` is its scale in steps of the result."""
    sums = floats[0]
    layer = sums.made_by(Own.CONV, Own.MATMUL)
    with np.errstate(all="ignore"):
        units = per_channel(floats.attributes["offset"].astype(np.float64) / floats.attributes["scale"], sums)
    ratios = per_channel(ratio, sums)
    if layer is None or units is None or ratios is None:
        return None
    bias = layer.attributes["bias"]
    largest = reach(layer) + (0 if bias is None else abs(bias.astype(np.int64)))
    channels = sums.shape[1 if layer.op == Own.CONV else -1]
    return _with_offset(b, sums, largest, np.broadcast_to(units, channels), ratios, goal)


def scaled_bytes(b: Builder, x: Value, goal: Goal) -> Value | None:
    """Bytes that constants scale and shift along one axis. They become the sums of a pool over single elements."""
    line = _Line.of(x, 0)
    if line is None:
        return None
    source = line.source
    gain, offset = np.broadcast_arrays(line.gain * source.scale, line.offset)
    if gain.size not in gain.shape or gain.size == 1:
        return None
    axis, channels = x.rank - gain.ndim + gain.shape.index(gain.size), gain.size
    order = [axis, *(other for other in range(x.rank) if other != axis)]
    moved = b.transpose(source.integers, order)
    image = b.reshape(moved, (1, channels, x.size // channels, 1))
    windows = Window(1), Window(1)
    sums = b.own(Own.SUM_POOL, [image], np.int32, image.shape, windows=windows, zero_point=int(source.zero_point))
    with np.errstate(all="ignore"):
        units, ratio = np.where(offset, offset / gain, 0).ravel(), (gain / goal.scale).ravel().astype(np.float32)
    y = _with_offset(b, sums, np.array(WIDEST_FACTOR), units, ratio, goal)
    return y and b.transpose(b.reshape(y, moved.shape), np.argsort(order).tolist())


def _with_offset(b: Builder, sums: Value, largest: Array, units: Array, ratio: Array, goal: Goal) -> Value | None:
    """`(sums + units)·ratio` as bytes, for sums that are never beyond `largest`."""
    if not np.isfinite(units).all() or not np.isfinite(ratio).all():
        return None
    if not units.any():
        return b.own(Own.REQUANTIZE, [sums], goal.dtype, sums.shape, scale=ratio, clamp=goal.clamp)
    shift = 31 - math.ceil(math.log2(np.max(np.add(largest, np.abs(units))) + 2))
    if shift < 0:
        return None
    bias = np.rint(units * 2**shift)
    if (abs((bias / 2**shift - units) * ratio) > _LARGEST_ERROR).any():
        return None
    attributes = {"scale": np.asarray(np.ldexp(ratio, -shift)), "shift": shift, "bias": bias.astype(np.int32)}
    return b.own(Own.REQUANTIZE, [sums], goal.dtype, sums.shape, clamp=goal.clamp, **attributes)


@dataclass(frozen=True)
class _Line:
    """`source·gain + offset`."""

    source: Dequantized
    gain: Array
    offset: Array

    @staticmethod
    def of(x: Value, depth: int) -> "_Line | None":
        if source := Dequantized.of_bytes(x):
            return _Line(source, np.ones(()), np.zeros(()))
        node = x.made_by("Add", "Sub", "Mul", "Div")
        if node is None or depth > _LONGEST_CHAIN:
            return None
        is_second = node[0].is_known
        inner, data = node[int(is_second)], node[int(not is_second)].data
        line = _Line.of(inner, depth + 1) if inner.shape == x.shape and data is not None else None
        if line is None or data is None or (is_second and node.op == "Div"):
            return None
        with np.errstate(all="ignore"):
            steps: dict[str, tuple[Array | int, Array | int]] = {
                "Add": (1, data),
                "Sub": (-1, data) if is_second else (1, np.negative(data)),
                "Mul": (data, 0),
                "Div": (1 / data.astype(np.float64), 0),
            }
            gain, offset = steps[node.op]
            return _Line(line.source, np.multiply(line.gain, gain), np.multiply(line.offset, gain) + offset)
