"""A layer's i32 sums on their way to floats. Constants that scale or shift each channel fold into the layer."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.signature import Array

_CHANNEL_AXES = {Own.CONV: 1, Own.SUM_POOL: 1, Own.MATMUL: -1}
_SAME_SCALE = 1e-5
"""Converters round a bias's scale in their own ways, though they mean the product of the operands' scales."""
_FLOAT_ERROR = 2**-22
"""A float32 addend that is this close to a whole number of units, relative to its size, stands for that number."""
WIDEST_FACTOR = 255
"""The largest distance of a byte from its zero point."""


def rescale(b: Builder, sums: Value, scale: Value) -> Value:
    """`f32(sums)·scale`, in the form that can become a requantization if the scale is a constant for each channel."""
    if scale.data is not None and np.isfinite(scale.data).all() and per_channel(scale.data, sums) is not None:
        return b.own(Own.RESCALE, [sums], np.float32, sums.shape, scale=scale.data, offset=None, is_plain=True)
    if (reshape := sums.made_by(Own.RESHAPE)) and scale.rank <= 1 and reshape[0].made_by(Own.MATMUL):
        return b.reshape(rescale(b, reshape[0], scale), sums.shape)
    if b.source.reason is None:
        b = b.because(
            "its bias is no constant for each channel, so the host adds it and scales the sums"
            if sums.made_by("Add")
            else "its scales are not finite constants for each channel, so the host applies them"
        )
    return b.op("Mul", b.cast(sums, np.float32), scale)


def per_channel(array: Array, sums: Value) -> Array | None:
    """The array as one number or as a vector along the layer's channels, or None if it varies along another axis."""
    if sums.node is None or sums.node.op not in _CHANNEL_AXES or array.ndim > sums.rank:
        return None
    if array.size == 1:
        return array.reshape(())
    axis = _CHANNEL_AXES[sums.node.op]
    shape = (1,) * (sums.rank - array.ndim) + array.shape
    return array.reshape(-1) if array.size == shape[axis] == sums.shape[axis] else None


def _add(b: Builder, node: Node) -> Value | None:
    for x, addend in ((node[0], node[1]), (node[1], node[0])):
        if addend.data is None or x.shape != node.shape:
            continue
        if x.made_by(Own.CONV, Own.MATMUL):
            return _with_bias(b, x, addend.data)
        if floats := x.made_by(Own.RESCALE):
            return _shifted(b, floats, addend, addend.data)
    return None


def _with_bias(b: Builder, sums: Value, bias: Array) -> Value | None:
    layer, vector = sums.made_by(Own.CONV, Own.MATMUL), per_channel(bias, sums)
    if layer is None or vector is None:
        return None
    vector = np.broadcast_to(vector, sums.shape[_CHANNEL_AXES[layer.op]])
    earlier = layer.attributes["bias"]
    return b.again(layer, *layer.operands, bias=vector if earlier is None else earlier + vector)


def _shifted(b: Builder, floats: Node, addend: Value, data: Array) -> Value | None:
    """Fold an addend into a layer: its integer part as bias and the rest as offset, unless the sums could overflow."""
    scale, offset = floats.attributes["scale"], floats.attributes["offset"]
    layer, exact = floats[0].made_by(Own.CONV, Own.MATMUL), Dequantized.of(addend)
    if layer is None or per_channel(data, floats[0]) is None:
        return None
    is_first = layer.attributes["bias"] is None and (layer.op == Own.MATMUL or b.source == layer.source)
    is_own_bias, is_integer_bias = floats.attributes["is_plain"] and is_first, False
    with np.errstate(all="ignore"):
        if exact and exact.integers.data is not None and np.allclose(exact.scale, scale, rtol=_SAME_SCALE, atol=0):
            units = exact.integers.data.astype(np.float64) - exact.zero_point
            is_integer_bias = is_own_bias and not exact.zero_point.any()
        else:
            units = data.astype(np.float64) / scale
        units = units if offset is None else units + offset / scale
    whole = np.rint(units)
    bias = per_channel(whole, floats[0])
    # A layer's own 32-bit bias is part of its sums, as in ONNX Runtime's kernels, however close to the limit it is.
    if bias is None or not (is_integer_bias or _has_room(layer, bias)):
        return None
    sums = _with_bias(b, floats[0], whole.astype(np.int64).astype(np.int32))
    assert sums is not None
    rest = np.where(abs(units - whole) > abs(units) * _FLOAT_ERROR, (units - whole) * scale, 0).astype(np.float32)
    return b.again(floats, sums, offset=rest if rest.any() else None, is_plain=is_own_bias and exact is None)


def terms_summed(layer: Node) -> int:
    """How many products each of a layer's sums has."""
    return math.prod(layer[1].shape[1:]) if layer.op == Own.CONV else layer[1].shape[-2]


def _has_room(layer: Node, more: NDArray[Any]) -> bool:
    """Whether the layer's sums fit 32 bits on any input, with `more` added to the bias of each channel."""
    earlier = layer.attributes["bias"]
    room = 2**31 - 1 - abs(more if earlier is None else more + earlier)
    return bool((room >= reach(layer, roughly=True)).all() or (room >= reach(layer)).all())


def reach(layer: Node, *, roughly: bool = False) -> Array:
    """A bound on the size of a layer's sums without their bias. A rough one does not look at the weights."""
    weights, zero_point = layer[1], layer[3].data
    summed = tuple(range(1, weights.rank)) if layer.op == Own.CONV else (-2,)
    if roughly or weights.data is None or zero_point is None:
        return np.array(terms_summed(layer) * WIDEST_FACTOR**2)
    zero_point = zero_point.reshape(-1, *[1] * len(summed)) if layer.op == Own.CONV else zero_point
    return np.asarray(abs(weights.data.astype(np.int16) - zero_point).sum(summed, np.int64) * WIDEST_FACTOR)


def _mul(b: Builder, node: Node) -> Value | None:
    for x, factor in ((node[0], node[1].data), (node[1], node[0].data)):
        floats = x.made_by(Own.RESCALE)
        if floats and factor is not None and per_channel(factor, floats[0]) is not None:
            with np.errstate(all="ignore"):
                scale, offset = np.asarray(floats.attributes["scale"] * factor), floats.attributes["offset"]
            if np.isfinite(scale).all():
                offset = None if offset is None else offset * factor
                return b.again(floats, floats[0], scale=scale, offset=offset, is_plain=False)
    return None


RULES: Mapping[str, Rule] = {"Add": _add, "Mul": _mul}
