"""Layer normalizations as simpler operators. ONNX Runtime's have a residual sum or an embedding fused in."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Value, constant
from systolab.compiler.frontends.onnx.rules.contrib import checked, plus, shaped, widened

_EPSILON = 1e-12
"""The default of the operators in `com.microsoft`."""


def _normalized(
    b: Builder, x: Value, gamma: Value, epsilon: float, *, centred: bool, axis: int = -1
) -> tuple[Value, Value, Value]:
    """The result, the mean and the inverse deviation. RMS normalization is not centred, and its mean counts as 0."""
    if not -x.rank <= axis < x.rank:
        raise Invalid(f"a tensor of rank {x.rank} has no axis {axis}")
    axes = constant(range(axis % x.rank, x.rank), np.int64)
    # A rule would make a pool of this mean, and send the accelerator one step of an operator that is the host's.
    mean = replace(b, rules={}).op("ReduceMean", x, axes)
    if centred:
        x = b.op("Sub", x, mean)
    else:
        mean = constant(np.zeros(mean.shape, x.dtype))
    variance = b.op("ReduceMean", b.op("Mul", x, x), axes)
    deviation = b.op("Sqrt", b.op("Add", variance, constant(epsilon, x.dtype)))
    y = b.reshape(b.op("Mul", b.op("Div", x, deviation), b.cast(gamma, x.dtype)), x.shape)
    return y, mean, b.op("Reciprocal", deviation)


def _standard(b: Builder, node: Node) -> list[Value]:
    """ONNX's own definition takes the variance as `mean(x²) - mean(x)²`, which is negative for some constant rows."""
    epsilon, axis = node.attributes.get("epsilon", 1e-5), node.attributes.get("axis", -1)
    y, *statistics = _normalized(b, widened(b, node[0]), node[1], epsilon, centred=True, axis=axis)
    wanted = compress([b.reshape(plus(b, y, node.optional(2)), y.shape), *statistics], node.wanted)
    return [b.cast(value, kind.dtype) for value, kind in zip(wanted, node.results, strict=True)]


def _simplified(b: Builder, node: Node) -> list[Value]:
    epsilon, axis = node.attributes.get("epsilon", 1e-5), node.attributes.get("axis", -1)
    y, _, inverse = _normalized(b, widened(b, node[0]), node[1], epsilon, centred=False, axis=axis)
    return [b.cast(y, node[1].dtype), b.cast(inverse, np.float32)]


def _skip(*, centred: bool) -> Rule:
    def rule(b: Builder, node: Node) -> list[Value]:
        beta, bias = (node.optional(3), node.optional(4)) if centred else (None, node.optional(3))
        total = plus(b, plus(b, widened(b, node[0]), node[1]), bias)
        y, *statistics = _normalized(b, total, node[2], node.attributes.get("epsilon", _EPSILON), centred=centred)
        y, total = (b.cast(value, node[0].dtype) for value in (plus(b, y, beta), total))
        return [y, *(b.cast(value, np.float32) for value in statistics), total]

    return rule


def _embed(b: Builder, node: Node) -> list[Value]:
    words, segments, mask = node[0], node.optional(1), node.optional(7)
    if words.rank != 2:
        raise Invalid(f"its `input_ids` have the shape {list(words.shape)}, and must be a matrix")
    batch, length = words.shape

    def rows(table: Value, indices: Value) -> Value:
        return widened(b, b.op("Gather", table, indices))

    positions = node.optional(8) or constant(np.arange(length)[None])
    total = plus(b, rows(node[2], words), rows(node[3], shaped(positions, "position_ids", words.shape, (1, length))))
    if segments:
        total = plus(b, total, rows(node[4], shaped(segments, "segment_ids", words.shape)))
    y, _, _ = _normalized(b, total, node[5], node.attributes.get("epsilon", _EPSILON), centred=True)

    lengths = constant(np.zeros(batch, np.int32))
    if mask:
        is_word = b.op("Equal", shaped(mask, "mask", words.shape), constant(1, mask.dtype))
        lengths = b.op("ReduceSum", b.cast(is_word, np.int32), constant([1], np.int64), keepdims=0)
    return [b.cast(plus(b, y, node[6]), node[2].dtype), lengths, b.cast(total, node[2].dtype)]


def _quantized_embed(b: Builder, node: Node) -> list[Value]:
    """Inputs 2 to 6 are the three tables, gamma and beta. Their scales start at 8, and their zero points at 13."""
    floats = [node.optional(i) and b.op("DequantizeLinear", node[i], node[i + 6], node[i + 11]) for i in range(2, 7)]
    return _embed(b, replace(node, inputs=(node[0], node.optional(1), *floats, node.optional(7))))[:2]


RULES: Mapping[str, Rule] = {
    "LayerNormalization": _standard,
    # ONNX Runtime puts this one in the standard's domain, though the standard does not have it.
    "SimplifiedLayerNormalization": checked(_simplified, "axis", "epsilon", inputs=2, stash_type=1),
    "com.microsoft.SkipLayerNormalization": checked(_skip(centred=True), "epsilon", inputs=5),
    "com.microsoft.SkipSimplifiedLayerNormalization": checked(_skip(centred=False), "epsilon", inputs=4),
    "com.microsoft.EmbedLayerNormalization": checked(_embed, "epsilon", "mask_index_type", inputs=9),
    "com.microsoft.QEmbedLayerNormalization": checked(_quantized_embed, "epsilon", inputs=18),
}
