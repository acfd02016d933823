"""Quantized sums, differences and products of two tensors of bytes, which may broadcast."""

import math
from dataclasses import replace

import numpy as np

from systolab.compiler.dialect.lookup import every_byte
from systolab.compiler.dialect.quantized import MAX_FACTOR, MAX_SHIFT
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.goal import Goal
from systolab.compiler.frontends.onnx.rules.tables import lookup

_LEAST_SHIFT = 9
"""With a smaller shift, rounding an addition's factors could cost half a step or more."""


def quantized(b: Builder, node: Node, goal: Goal) -> Value | None:
    if node.op not in ("Add", "Sub", "Mul"):
        return None
    x, y = (Dequantized.of_bytes(value) for value in node.operands)
    if x is None or y is None:
        return None
    sides = x, _negated(b, y) if node.op == "Sub" else y
    rank = len(node.shape)
    operands = [b.reshape(side.integers, (1,) * (rank - side.integers.rank) + side.integers.shape) for side in sides]
    terms = {"zero_points": tuple(int(side.zero_point) for side in sides), "clamp": goal.clamp}
    if node.op == "Mul":
        ratio = float(x.scale) * float(y.scale) / goal.scale
        return b.own(Own.MUL, operands, goal.dtype, node.shape, ratio=ratio, **terms)

    ratios = [float(side.scale) / goal.scale for side in sides]
    shift = min(math.floor(math.log2(MAX_FACTOR / max(ratios))), MAX_SHIFT)
    if shift < _LEAST_SHIFT:
        return None
    factors = tuple(round(ratio * 2**shift) for ratio in ratios)
    return b.own(Own.ADD, operands, goal.dtype, node.shape, shift=shift, factors=factors, **terms)


def _negated(b: Builder, x: Dequantized) -> Dequantized:
    """Inverting the bits of bytes and of their zero point negates their difference exactly."""
    inverted = lookup(b, x.integers, np.invert(every_byte(x.integers.dtype == np.uint8)))
    return replace(x, integers=inverted, zero_point=np.asarray(~x.zero_point))
