"""Layers with 16-bit operands, as layers on bytes.

A 16-bit integer is `256·high + low`, and so is its zero point. Each pair of bytes is one layer with 32-bit sums. The
host adds those up in 64 bits, because a few hundred products of 16 by 8 bits can already overflow 32.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Value, constant
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.sums import rescale

WIDE_TYPES = ("int16", "uint16")
LONGEST_WIDE_SUM = (2**31 - 1) // 255**2
"""So many products of bytes, less their zero points, always fit 32 bits."""

Product = Callable[[Value, Value, Value, Value], Value]
"""A layer's sums, from two operands of bytes and their zero points."""


def scaled_product(b: Builder, x: Dequantized, w: Dequantized, product: Product, scale: Value) -> Value:
    """A layer's result in floats, for operands of 8 or 16 bits."""
    host = b.because("the array multiplies bytes, so the host splits its 16-bit operands, and adds and scales the sums")
    terms = [
        (x_place * w_place, product(x_bytes, w_bytes, x_zero, w_zero))
        for x_place, x_bytes, x_zero in _digits(host, x)
        for w_place, w_bytes, w_zero in _digits(host, w)
    ]
    if len(terms) == 1:
        return rescale(b, terms[0][1], scale)
    shifted = [host.op("Mul", host.cast(sums, np.int64), constant(place, np.int64)) for place, sums in terms]
    total = reduce(lambda so_far, term: host.op("Add", so_far, term), shifted)
    return host.op("Mul", host.cast(total, np.float32), scale)


def _digits(b: Builder, x: Dequantized) -> list[tuple[int, Value, Value]]:
    """The place value of each byte of an operand, with those bytes and their zero point."""
    zero_point = constant(x.zero_point)
    if x.integers.is_bytes:
        return [(1, x.integers, zero_point)]
    (high, low), (high_zero, low_zero) = _split(b, x.integers), _split(b, zero_point)
    return [(256, high, high_zero), (1, low, low_zero)]


def _split(b: Builder, x: Value) -> tuple[Value, Value]:
    """The high byte, which keeps the sign, and the low one. Layers that share an operand share its bytes."""
    low = b.memo[x, "low byte"] = b.memo.get((x, "low byte")) or b.cast(x, np.uint8)
    high = b.memo.get((x, "high byte"))
    if high is None:
        multiple = b.op("Sub", b.cast(x, np.int32), b.cast(low, np.int32))
        quotient = b.op("Div", multiple, constant(256, np.int32))
        high = b.memo[x, "high byte"] = b.cast(quotient, np.int8 if x.dtype.kind == "i" else np.uint8)
    return high, low
