"""Quantizing floats that came from integers, without the floats.

Quantizing keeps order, so it can go ahead of clipping, moving and taking maxima with no change to any bit. Where that
leads back to a layer, an addition or plain bytes, the result is an integer operation.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.quantized import MAX_FACTOR, MAX_SHIFT, Clamp, Window
from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.folding import dequantize, quantize
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value, constant
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.sums import per_channel
from systolab.signature import Array, DType

_LEAST_SHIFT = 9
"""With a smaller shift, rounding an addition's factors could cost half a step or more."""
_LONGEST_CHAIN = 32


@dataclass(frozen=True)
class _Goal:
    """The quantization that a result must have."""

    scale: float
    dtype: DType
    clamp: Clamp

    def quantize(self, floats: Array | float) -> Array:
        zero_point = np.array(self.clamp.zero_point, self.dtype)
        steps = quantize(np.asarray(floats), np.array(self.scale), zero_point)
        return np.asarray(np.clip(steps, self.clamp.low, self.clamp.high))

    def after_clipping(self, low: float, high: float) -> "_Goal":
        most = int(self.quantize(high))
        return replace(self, clamp=replace(self.clamp, low=min(int(self.quantize(low)), most), high=most))


def _quantize(b: Builder, node: Node) -> Value | None:
    x, scale, zero_point = node[0], node[1].data, node[2].data
    if x.data is not None or scale is None or zero_point is None or not node[2].is_bytes:
        return None
    if scale.ndim or zero_point.ndim or not 0 < scale < math.inf or "halves_away" in node.attributes:
        return None
    limits = np.iinfo(zero_point.dtype)
    return _bytes(b, x, _Goal(float(scale), zero_point.dtype, Clamp(int(zero_point), limits.min, limits.max)), 0)


def _bytes(b: Builder, x: Value, goal: _Goal, depth: int) -> Value | None:
    """`x` quantized as `goal` says, or None if that cannot be done in integers."""
    if x.data is not None:
        return constant(goal.quantize(x.data))
    if x.node is None or depth > _LONGEST_CHAIN:
        return None
    if (x, goal) not in b.memo:
        b.memo[x, goal] = _through(b, x, x.node, goal, depth + 1)
    return b.memo[x, goal]


def _through(b: Builder, x: Value, node: Node, goal: _Goal, depth: int) -> Value | None:
    if node.op in (Own.MAXIMUM, Own.MINIMUM):
        inner, bound = (node[0], node[1].data) if node[0].data is None else (node[1], node[0].data)
        if bound is None or bound.size != 1 or np.isnan(bound).any() or inner.shape != x.shape:
            return None
        low, high = (bound.item(), math.inf) if node.op == Own.MAXIMUM else (-math.inf, bound.item())
        return _bytes(b, inner, goal.after_clipping(low, high), depth)
    if node.op in (Own.RESHAPE, Own.TRANSPOSE, Own.GATHER, Own.MAX_POOL):
        moved = _bytes(b, node[0], goal, depth)
        return moved and b.again(node, moved, *node.operands[1:], dtype=goal.dtype)
    if node.op in (Own.PAD, Own.CONCAT):
        parts = [part for value in node.operands if (part := _bytes(b, value, goal, depth))]
        return b.again(node, *parts, dtype=goal.dtype) if len(parts) == len(node.inputs) else None
    if node.op == Own.RESCALE:
        return _requantized(b, node, goal)
    if node.op == "Add":
        return _added(b.at(node.source), node, goal)
    found = Dequantized.of_bytes(x)
    return _converted(b, found, goal) if found else None


def _requantized(b: Builder, floats: Node, goal: _Goal) -> Value | None:
    sums = floats[0]
    with np.errstate(all="ignore"):
        ratio = np.asarray(floats.attributes["scale"] / np.float32(goal.scale))
    if sums.node is None or not np.isfinite(ratio).all() or not _may_drop_offset(floats, goal):
        return None
    attributes = {"scale": per_channel(ratio, sums), "clamp": goal.clamp}
    return b.at(sums.node.source).own(Own.REQUANTIZE, [sums], goal.dtype, sums.shape, **attributes)


def _may_drop_offset(floats: Node, goal: _Goal) -> bool:
    """Requantization has no offset. One may be dropped if no byte changes, or if it remains from a float bias."""
    scale, offset, clamp = floats.attributes["scale"], floats.attributes["offset"], goal.clamp
    if offset is None:
        return True
    if floats.attributes["is_plain"] and np.all(abs(offset) <= goal.scale / 2):  # ONNX Runtime drops this one too.
        return True
    scales, offsets = (array.reshape(-1, 1).astype(np.float64) for array in np.broadcast_arrays(scale, offset))
    edges = (np.arange(clamp.low, clamp.high) + 0.5 - clamp.zero_point) * goal.scale
    with np.errstate(all="ignore"):
        # The sums at which the result goes up a step. No integer may lie between the two readings.
        without, with_offset = edges / scales, (edges - offsets) / scales
    return all(np.array_equal(whole(without), whole(with_offset)) for whole in (np.floor, np.ceil))


def _added(b: Builder, node: Node, goal: _Goal) -> Value | None:
    sides = [side for value in node.operands if (side := Dequantized.of_bytes(value))]
    if len(sides) < 2 or any(
        side.integers.data is None and side.integers.size != math.prod(node.shape) for side in sides
    ):
        return None
    ratios = [float(side.scale) / goal.scale for side in sides]
    shift = min(math.floor(math.log2(MAX_FACTOR / max(ratios))), MAX_SHIFT)
    if shift < _LEAST_SHIFT:
        return None
    operands = [
        b.reshape(side.integers, node.shape) if data is None else constant(np.broadcast_to(data, node.shape))
        for side in sides
        for data in [side.integers.data]
    ]
    terms = {
        "zero_points": tuple(int(side.zero_point) for side in sides),
        "factors": tuple(round(ratio * 2**shift) for ratio in ratios),
    }
    return b.own(Own.ADD, operands, goal.dtype, node.shape, shift=shift, clamp=goal.clamp, **terms)


def _converted(b: Builder, x: Dequantized, goal: _Goal) -> Value | None:
    """Requantize bytes. Each candidate integer form is checked on all 256 inputs before it is used."""
    integers = x.integers
    limits = np.iinfo(x.zero_point.dtype)
    every = np.arange(limits.min, limits.max + 1)
    wanted = goal.quantize(dequantize(every, x.scale, x.zero_point))
    low, high = goal.clamp.low, goal.clamp.high

    if integers.dtype == goal.dtype and np.array_equal(wanted, every):
        return integers
    layer = integers.made_by(Own.REQUANTIZE, Own.ADD)
    if layer and integers.dtype == goal.dtype and np.array_equal(wanted, np.clip(every, low, high)):
        old = layer.attributes["clamp"]
        clamp = replace(old, low=min(max(old.low, low), high), high=min(max(old.high, low), high))
        return integers if clamp == old else b.again(layer, *layer.operands, clamp=clamp)

    with np.errstate(all="ignore"):
        ratio = np.asarray(x.scale / np.float32(goal.scale))
        steps = np.rint((every - x.zero_point).astype(np.float32) * ratio) + goal.clamp.zero_point
    if not np.array_equal(wanted, np.clip(steps, low, high)) or integers.rank not in (2, 3, 4):
        return None
    image = b.reshape(integers, (*integers.shape, 1)) if integers.rank == 2 else integers
    windows = (Window(1),) * (image.rank - 2)
    sums = b.own(Own.SUM_POOL, [image], np.int32, image.shape, windows=windows, zero_point=int(x.zero_point))
    return b.reshape(
        b.own(Own.REQUANTIZE, [sums], goal.dtype, sums.shape, scale=ratio, clamp=goal.clamp), integers.shape
    )


RULES: Mapping[str, Rule] = {Own.QUANTIZE: _quantize}
