"""Quantizing floats that came from integers, without the floats.

Quantizing keeps order, so it can go ahead of clipping, moving and taking maxima with no change to any bit. Where that
leads back to a layer, or to elementwise work on one or two tensors of bytes, the result is an integer operation.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value, constant
from systolab.compiler.frontends.onnx.rules import fractions, pairs, tables
from systolab.compiler.frontends.onnx.rules.goal import Goal
from systolab.compiler.frontends.onnx.rules.rows import StaysInFloats, quantized_rows
from systolab.compiler.frontends.onnx.rules.sums import per_channel

_LONGEST_CHAIN = 32


def _quantize(b: Builder, node: Node) -> Value | None:
    x, scale, zero_point = node[0], node[1].data, node[2].data
    if x.data is not None or scale is None or zero_point is None or not node[2].is_bytes:
        return None
    if scale.ndim or zero_point.ndim or not 0 < scale < math.inf or "halves_away" in node.attributes:
        return None
    limits = np.iinfo(zero_point.dtype)
    try:
        return _bytes(b, x, Goal(float(scale), zero_point.dtype, Clamp(int(zero_point), limits.min, limits.max)), 0)
    except StaysInFloats as refusal:
        return b.keep(replace(node, source=refusal.source))[0]


def _bytes(b: Builder, x: Value, goal: Goal, depth: int) -> Value | None:
    """`x` quantized as `goal` says, or None if that cannot be done in integers."""
    if x.data is not None:
        return constant(goal.quantize(x.data))
    if x.node is None or depth > _LONGEST_CHAIN:
        return None
    if (x, goal) not in b.memo:
        b.memo[x, goal] = _through(b, x, x.node, goal, depth + 1)
    return b.memo[x, goal]


def _through(b: Builder, x: Value, node: Node, goal: Goal, depth: int) -> Value | None:
    if node.op in (Own.MAXIMUM, Own.MINIMUM):
        inner, bound = (node[0], node[1].data) if node[0].data is None else (node[1], node[0].data)
        if bound is None or bound.size != 1 or np.isnan(bound).any() or inner.shape != x.shape:
            return None
        low, high = (bound.item(), math.inf) if node.op == Own.MAXIMUM else (-math.inf, bound.item())
        return _bytes(b.at(node.source), inner, goal.after_clipping(low, high), depth)
    if node.op in (Own.RESHAPE, Own.TRANSPOSE, Own.GATHER, Own.MAX_POOL):
        moved = _bytes(b, node[0], goal, depth)
        return moved and b.again(node, moved, *node.operands[1:], dtype=goal.dtype)
    if node.op in (Own.PAD, Own.CONCAT):
        parts = [part for value in node.operands if (part := _bytes(b, value, goal, depth))]
        return b.again(node, *parts, dtype=goal.dtype) if len(parts) == len(node.inputs) else None
    if node.op == Own.RESCALE:
        return _requantized(b, node, goal)
    if rows := quantized_rows(b, x, goal):
        return rows
    b = b if node.op == Own.DEQUANTIZE else b.at(node.source)
    return tables.quantized(b, x, goal) or pairs.quantized(b, node, goal) or fractions.scaled_bytes(b, x, goal)


def _requantized(b: Builder, floats: Node, goal: Goal) -> Value | None:
    sums = floats[0]
    with np.errstate(all="ignore"):
        ratio = np.asarray(floats.attributes["scale"] / np.float32(goal.scale))
    if sums.node is None or not np.isfinite(ratio).all():
        return None
    if not _may_drop_offset(floats, goal):
        return fractions.requantized(b.at(sums.node.source), floats, ratio, goal)
    attributes = {"scale": per_channel(ratio, sums), "clamp": goal.clamp}
    return b.at(sums.node.source).own(Own.REQUANTIZE, [sums], goal.dtype, sums.shape, **attributes)


def _may_drop_offset(floats: Node, goal: Goal) -> bool:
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


RULES: Mapping[str, Rule] = {Own.QUANTIZE: _quantize}
