"""Pools, and reductions along axes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from systolab.compiler.dialect.fixed_point import Scaling
from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Own, Unsupported, Value, constant
from systolab.compiler.frontends.onnx.rules.windows import result_shape, windows_of
from systolab.compiler.frontends.tflite.call import Call, Translation
from systolab.compiler.frontends.tflite.fixed_point import split
from systolab.compiler.frontends.tflite.operators.layers import CHANNELS_FIRST, CHANNELS_LAST, window_attributes

_LARGEST_WINDOW = 2**20
"""Up to this many elements, a multiplier of 31 bits divides every sum of bytes exactly."""


def _pool(op: str, call: Call) -> Value:
    kernel = [call.option("filter_height"), call.option("filter_width")]
    pooled = call.b.op(op, call.b.transpose(call[0], CHANNELS_FIRST), kernel_shape=kernel, **window_attributes(call))
    return call.b.transpose(pooled, CHANNELS_LAST)


def _max_pool(call: Call) -> Value:
    largest = _pool("MaxPool", call)
    if call.is_float:
        return call.clipped(largest, call.activation)
    clamp = call.result.clamp(call.activation)
    if clamp == call.result.clamp():
        return largest
    return call.rescale(largest, Scaling.identity(), replace(clamp, zero_point=0))


def _average_pool(call: Call) -> Value:
    """TFLite averages the bytes as they are, over the part of the window that lies inside the image."""
    if call.is_float:
        return call.clipped(_pool("AveragePool", call), call.activation)
    b, image = call.b, call.b.transpose(call[0], CHANNELS_FIRST)
    clamp = replace(call.result.clamp(call.activation), zero_point=0)
    kernel = [call.option("filter_height"), call.option("filter_width")]
    if math.prod(kernel) > _LARGEST_WINDOW or not image.is_bytes:
        raise Unsupported(f"with windows of more than {_LARGEST_WINDOW:,} elements, or on {image.dtype.name}")
    windows = windows_of(Node("AveragePool", (image,), b.source, window_attributes(call)), kernel)
    shape = result_shape(image, image.shape[1], windows)
    sums = b.transpose(b.own(Own.SUM_POOL, [image], np.int32, shape, windows=windows, zero_point=0), CHANNELS_LAST)
    counts = np.outer(windows[0].taps_inside(image.shape[2]), windows[1].taps_inside(image.shape[3]))
    if counts.min() == counts.max():
        return call.rescale(sums, _dividing([int(counts.max())]), clamp)
    # Each image becomes one row, in which every element has its own multiplier.
    divisors = _dividing(np.repeat(counts, shape[1]).tolist())
    return b.reshape(call.rescale(b.reshape(sums, (shape[0], counts.size * shape[1])), divisors, clamp), sums.shape)


def _dividing(counts: list[int]) -> Scaling:
    """Each multiplier is a little more than the reciprocal, which takes halves away from zero."""
    shifts = tuple(29 + count.bit_length() for count in counts)
    return Scaling(tuple(2**shift // count + 1 for shift, count in zip(shifts, counts, strict=True)), shifts)


def _reduce(op: str, call: Call) -> Value:
    b, x, given = call.b, call[0], call.integers(1, "axis")
    if not all(-x.rank <= axis < x.rank for axis in given):
        raise Invalid(f"its input has {x.rank} axes, so it cannot reduce {given}")
    axes = sorted({axis % x.rank for axis in given})
    kept = [axis for axis in range(x.rank) if axis not in axes]
    shape = [x.shape[axis] if axis in kept else 1 for axis in (range(x.rank) if call.option("keep_dims") else kept)]
    if not call.is_quantized:
        return b.reshape(b.op(op, x, constant(axes, np.int64)), shape) if axes else x

    if op in ("ReduceMin", "ReduceProd"):
        raise Unsupported(f"on {x.dtype.name}")

    # The axes become one window of a pool, with those before them as its batch and those after as its channels.
    before = [axis for axis in kept if axis < max(axes, default=0)]
    order = [*before, *axes, *kept[len(before) :]]
    batch, count = (math.prod(x.shape[axis] for axis in group) for group in (before, axes))
    image = b.transpose(b.reshape(b.transpose(x, order), (batch, count, x.size // (batch * count))), (0, 2, 1))
    pooled, windows, given_as = (*image.shape[:2], 1), (Window(count),), call.quantization()
    if op == "ReduceMax":
        if given_as != call.result:
            raise Unsupported("with another scale or zero point for its output than for its input")
        return b.reshape(b.own(Own.MAX_POOL, [image], x.dtype, pooled, windows=windows), shape)

    sums = b.own(Own.SUM_POOL, [image], np.int32, pooled, windows=windows, zero_point=given_as.zero_point)
    multiplier, exponent = split(given_as.scale / call.result.scale)
    if op == "ReduceMean":
        more = min(count.bit_length() - 1, 31 + exponent)
        multiplier, exponent = (multiplier << more) // count, exponent - more
    scaling = Scaling((multiplier,), (31 - exponent,), rounds_twice=True)
    return call.rescale(b.reshape(sums, shape), scaling, call.result.clamp())


def _arg(op: str, call: Call) -> Value:
    (axis,) = call.integers(1, "axis")
    call = call.because("the npu finds extremes, but not their positions")
    x = call.b.cast(call[0], np.int32) if call[0].is_bytes else call[0]
    return call.b.cast(call.b.op(op, x, axis=axis, keepdims=0), call.output.dtype)


OPERATORS: Mapping[str, Translation] = {
    "MAX_POOL_2D": _max_pool,
    "AVERAGE_POOL_2D": _average_pool,
    "MEAN": partial(_reduce, "ReduceMean"),
    "SUM": partial(_reduce, "ReduceSum"),
    "REDUCE_MAX": partial(_reduce, "ReduceMax"),
    "REDUCE_MIN": partial(_reduce, "ReduceMin"),
    "REDUCE_PROD": partial(_reduce, "ReduceProd"),
    "ARG_MAX": partial(_arg, "ArgMax"),
    "ARG_MIN": partial(_arg, "ArgMin"),
}
