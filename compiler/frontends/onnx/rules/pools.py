"""Pools. An average is a sum and a division, and on quantized floats the sum is of their bytes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Unsupported, Value, constant
from systolab.compiler.frontends.onnx.graph.precision import in_float32
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.spellings import uniform
from systolab.compiler.frontends.onnx.rules.sums import rescale
from systolab.compiler.frontends.onnx.rules.windows import Windows, absorb_padding, result_shape, windows_of
from systolab.signature import Array

_LARGEST_INTEGER_WINDOW = 2**31 // 256
_UNEVEN = "its windows hold different numbers of elements, so the host divides their sums"


def _max_pool(b: Builder, node: Node) -> Value:
    if any(node.wanted[1:]):
        raise Unsupported("with its `Indices` output")
    x, (_, windows) = node[0], _pool_windows(node)
    shape = result_shape(x, x.shape[1], windows)
    quantized = Dequantized.of_bytes(x)
    image = quantized.integers if quantized else x
    if image.is_bytes:
        image, windows = absorb_padding(b, image, windows, np.iinfo(image.dtype).min)
    largest = b.own(Own.MAX_POOL, [image], image.dtype, shape, windows=windows)
    return quantized.applied_to(b, largest) if quantized else largest


def _average_pool(b: Builder, node: Node) -> Value:
    x, (declared, windows) = node[0], _pool_windows(node)
    shape = result_shape(x, x.shape[1], windows)
    with_padding = bool(node.attributes.get("count_include_pad"))
    overhangs = any(used.after > said.after and used.dilation > 1 for used, said in zip(windows, declared, strict=True))
    if with_padding and overhangs:  # ONNX's own tests and ONNX Runtime disagree on the divisor.
        raise Unsupported("with `ceil_mode`, `count_include_pad` and dilations together")
    counts = [_counts(*axis, with_padding) for axis in zip(declared, x.shape[2:], shape[2:], strict=True)]
    divisor = uniform(constant(reduce(np.multiply.outer, counts), x.dtype))

    quantized = Dequantized.of_bytes(x)
    if quantized is None or np.prod([window.size for window in windows]) > _LARGEST_INTEGER_WINDOW:
        return b.op("Div", sum_pool(b, node), divisor)
    zero_point = quantized.zero_point.item()
    image, windows = absorb_padding(b, quantized.integers, windows, zero_point)
    sums = b.own(Own.SUM_POOL, [image], np.int32, shape, windows=windows, zero_point=zero_point)
    return rescale(b.because(_UNEVEN) if divisor.rank else b, sums, b.op("Div", constant(quantized.scale), divisor))


def sum_pool(b: Builder, node: Node) -> Value:
    """The sums of floats over the windows of a pooling node."""
    x, (_, windows) = node[0], _pool_windows(node)
    return b.own(Own.SUM_POOL, [x], x.dtype, result_shape(x, x.shape[1], windows), windows=windows, zero_point=0)


def _pool_windows(node: Node) -> tuple[Windows, Windows]:
    """The windows as declared, and with the further padding that `ceil_mode` implies."""
    lengths = node[0].shape[2:]
    declared = windows_of(node, node.attributes.get("kernel_shape", lengths))

    def rounded_up(window: Window, length: int) -> Window:
        count = replace(window, after=window.after + window.stride - 1).count(length)
        if (count - 1) * window.stride >= window.before + length:  # No window starts beyond the input.
            count -= 1
        return replace(window, after=max((count - 1) * window.stride + window.span - window.before - length, 0))

    return declared, tuple(map(rounded_up, declared, lengths)) if node.attributes.get("ceil_mode") else declared


def with_overhang_as_padding(node: Node) -> Node:
    """The same windows without `ceil_mode`, so that `count_include_pad` counts all of each."""
    _, windows = _pool_windows(node)
    pads = [window.before for window in windows] + [window.after for window in windows]
    return replace(node, attributes={**node.attributes, "pads": pads, "ceil_mode": 0, "auto_pad": "NOTSET"})


def _counts(window: Window, length: int, outputs: int, with_padding: bool) -> Array:
    """How many taps of each window along one axis count towards its average."""
    taps = np.arange(outputs)[:, None] * window.stride + np.arange(window.size) * window.dilation - window.before
    low, high = (-window.before, length + window.after) if with_padding else (0, length)
    return np.asarray(((taps >= low) & (taps < high)).sum(axis=1))


def _reduction(pool: str) -> Rule:
    """A mean or a maximum over all of a quantized image, with channels first or last, is a global pool."""

    def rule(b: Builder, node: Node) -> Value | None:
        x = node[0]
        if x.rank not in (3, 4) or not Dequantized.of_bytes(x):
            return None
        axes = sorted(axis % x.rank for axis in node.static(1, "axes", []))
        kept = [axis for axis in range(x.rank) if axis not in axes]
        if kept not in ([0, 1], [0, x.rank - 1]):
            return None
        pooled = b.reshape(b.op(pool, b.transpose(x, kept + axes)), node.shape)
        b.memo["as written", pooled] = b.keep(node)[0]
        return pooled

    return rule


def as_written(b: Builder, value: Value) -> Node | None:
    """The node that computes a value or, if a reduction has become a pool, that reduction."""
    return (b.memo.get(("as written", value)) or value).node


RULES: Mapping[str, Rule] = {
    "MaxPool": _max_pool,
    "GlobalMaxPool": _max_pool,
    "AveragePool": in_float32(_average_pool),
    "GlobalAveragePool": in_float32(_average_pool),
    "ReduceMean": _reduction("GlobalAveragePool"),
    "ReduceMax": _reduction("GlobalMaxPool"),
}
