"""ONNX Runtime's attention operators and its rotary embedding, as standard operators.

Queries, keys and values are worked on with the axes (batch, head, position, feature).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Unsupported, Value, constant
from systolab.compiler.frontends.onnx.rules.contrib import checked, plus, required, shaped, widened

_ATTRIBUTES = ("num_heads", "scale", "unidirectional", "mask_filter_value")


def _attention(b: Builder, node: Node) -> list[Value]:
    if node.optional(6):
        raise Unsupported("with `past_sequence_length`")
    projected = plus(b, b.op("MatMul", widened(b, node[0]), widened(b, node[1])), node.optional(2))
    results = _self_attention(b, node, projected, node.optional(3), node.optional(4), node.optional(5))
    return [b.cast(value, node[0].dtype) for value in results]


def _quantized_attention(b: Builder, node: Node) -> list[Value]:
    """Only the projection is quantized. The float products after it get a row of their own in the report."""
    scales = widened(b, node[3]), widened(b, node[4])
    zero_points = node.optional(6), node.optional(7)
    projected = b.op("com.microsoft.MatMulIntegerToFloat", node[0], node[1], *scales, *zero_points, widened(b, node[2]))
    b = b.at(replace(b.source, name=f"{b.source.name}/heads"))
    results = _self_attention(b, node, projected, node.optional(5), node.optional(8), None)
    return [b.cast(value, node[2].dtype) for value in results]


def _self_attention(
    b: Builder, node: Node, projected: Value, mask: Value | None, past: Value | None, bias: Value | None
) -> list[Value]:
    """The result and the present state, from queries, keys and values that lie side by side."""
    sizes = node.attributes.get("qkv_hidden_sizes") or [projected.shape[-1] // 3] * 3
    heads = required(node, "num_heads")
    query, key, value = (_heads(b, part, heads) for part in _thirds(b, projected, sizes))
    new = key.shape[2]
    if past:
        shaped(past, "past", (2, *key.shape[:2], *past.shape[3:4], key.shape[3]))
        key, value = _after(b, b.take(past, 0, 0), key), _after(b, b.take(past, 1, 0), value)
    y = _attend(b, node, (query, key, value), mask, bias, key.shape[2] - new)
    if not any(node.wanted[1:]):
        return [y]
    return [y, b.op("Concat", *(b.reshape(part, (1, *part.shape)) for part in (key, value)), axis=0)]


def _multi_head_attention(b: Builder, node: Node) -> list[Value]:
    for position, name in ((8, "past_sequence_length"), (9, "cache_indirection")):
        if node.optional(position):
            raise Unsupported(f"with `{name}`")
    if any(value.rank == 5 for value in node.operands[:2]):
        raise Unsupported("with a packed `query` or `key`")
    heads, parts = required(node, "num_heads"), [widened(b, node[i]) for i in range(3)]
    if bias := node.optional(3):
        hidden = parts[0].shape[-1]
        biases = _thirds(b, bias, [hidden, hidden, bias.size - 2 * hidden])
        # Keys and values that are already split into heads come from a cache, and have had their bias.
        parts = [part if part.rank == 4 else plus(b, part, each) for part, each in zip(parts, biases, strict=True)]
    query = _heads(b, parts[0], heads)
    key, value = (part if part.rank == 4 else _heads(b, part, heads) for part in parts[1:])
    new = key.shape[2]
    if node.optional(6) or node.optional(7):
        key, value = _after(b, node[6], key), _after(b, node[7], value)
    y = _attend(b, node, (query, key, value), node.optional(4), node.optional(5), key.shape[2] - new)
    return [b.cast(result, node[0].dtype) for result in (y, key, value)]


def _attend(b: Builder, node: Node, qkv: Sequence[Value], mask: Value | None, bias: Value | None, past: int) -> Value:
    """`softmax(scale·QKᵀ + bias + mask)·V` with its heads merged. The first `past` keys precede all queries."""
    query, key, value = qkv
    batch, heads, length, features = query.shape
    total = key.shape[2]
    shaped(key, "key", (batch, heads, total, features))
    shaped(value, "value", (batch, heads, total, value.shape[3]))

    scale = constant(node.attributes.get("scale") or 1 / math.sqrt(features), query.dtype)
    scores = plus(b, b.op("Mul", b.op("MatMul", query, b.transpose(key, (0, 1, 3, 2))), scale), bias)
    if mask:
        penalty = constant(node.attributes.get("mask_filter_value", -10000), query.dtype)
        visible = _visible(b, mask, batch, length, total)
        scores = plus(b, scores, b.op("Where", visible, constant(0, query.dtype), penalty))
    if node.attributes.get("unidirectional") and length > 1:
        is_earlier = constant(np.tri(length, total, past, bool))
        scores = b.op("Where", is_earlier, scores, constant(-math.inf, query.dtype))
    return _merged(b, b.op("MatMul", b.op("Softmax", scores, axis=-1), value))


def _visible(b: Builder, mask: Value, batch: int, length: int, total: int) -> Value:
    """Which keys a query may see, shaped to broadcast against the scores."""
    if mask.rank == 4 or mask.shape == (3 * batch + 2,):
        raise Unsupported(f"with a mask of shape {list(mask.shape)}")
    shaped(mask, "mask", (batch,), (2 * batch,), (batch, total), (batch, length, total), (batch, 1), (1, 1))
    if mask.rank > 1:
        if mask.shape[-1] != total:  # One value for all keys favours none of them.
            return constant(True)
        return b.reshape(b.op("Greater", mask, constant(0, mask.dtype)), (batch, 1, *(1, *mask.shape[1:])[-2:]))
    # A vector holds where each sequence ends, and then perhaps where each starts.
    positions, bounds = constant(np.arange(total), mask.dtype), b.reshape(mask, (mask.size // batch, batch, 1, 1, 1))
    visible = b.op("Less", positions, b.take(bounds, 0, 0))
    if mask.size > batch:
        visible = b.op("And", visible, b.op("GreaterOrEqual", positions, b.take(bounds, 1, 0)))
    return visible


def _thirds(b: Builder, x: Value, sizes: Sequence[int]) -> list[Value]:
    if len(sizes) != 3 or min(sizes) < 1 or sum(sizes) != x.shape[-1]:
        raise Invalid(f"{x.shape[-1]} features do not divide into queries, keys and values of {list(sizes)}")
    return [b.take(x, range(start, end), x.rank - 1) for start, end in pairwise([0, *accumulate(sizes)])]


def _heads(b: Builder, x: Value, heads: int) -> Value:
    if x.rank != 3 or x.shape[2] % heads:
        raise Invalid(f"a tensor of shape {list(x.shape)} is no batch of sequences with {heads} heads")
    return b.transpose(b.reshape(x, (*x.shape[:2], heads, x.shape[2] // heads)), (0, 2, 1, 3))


def _merged(b: Builder, x: Value) -> Value:
    """The inverse of `_heads`."""
    batch, heads, length, features = x.shape
    return b.reshape(b.transpose(x, (0, 2, 1, 3)), (batch, length, heads * features))


def _after(b: Builder, past: Value, new: Value) -> Value:
    return b.op("Concat", b.cast(past, new.dtype), new, axis=2)


def _rotary_embedding(b: Builder, node: Node) -> Value:
    x, positions = widened(b, node[0]), node[1]
    rotated = node.attributes.get("rotary_embedding_dim") or 2 * node[2].shape[1]
    if x.rank != 4:
        is_partial = node.attributes.get("rotary_embedding_dim")
        x = _heads(b, x, required(node, "num_heads") if is_partial else x.shape[-1] // rotated)
    batch, _, length, features = x.shape
    if positions.rank < 2:  # It is the first token's position.
        positions = b.op("Add", b.reshape(positions, ()), constant(np.arange(length)[None], positions.dtype))
    shaped(positions, "position_ids", (batch, length), (1, length))
    positions = b.reshape(positions, (positions.shape[0], 1, length))
    if rotated % 2 or not 0 < rotated <= features or node[2].shape[1] != rotated // 2:
        raise Invalid(f"a `cos_cache` of shape {list(node[2].shape)} cannot rotate {rotated} of {features} features")
    cos, sin = (widened(b, b.op("Gather", cache, positions)) for cache in (node[2], node[3]))

    pairs = np.arange(rotated).reshape(-1, 2).T if node.attributes.get("interleaved") else np.arange(rotated)
    first, second = (b.take(x, indices, 3) for indices in pairs.reshape(2, -1))
    real = b.op("Sub", b.op("Mul", first, cos), b.op("Mul", second, sin))
    imaginary = b.op("Add", b.op("Mul", second, cos), b.op("Mul", first, sin))
    y = b.op("Concat", real, imaginary, b.take(x, range(rotated, features), 3), axis=3)
    y = b.take(y, [*np.argsort(pairs, axis=None), *range(rotated, features)], 3)
    return b.cast(y if node[0].rank == 4 else _merged(b, y), node[0].dtype)


_UNUSED = {"do_rotary": 0, "past_present_share_buffer": 0}

RULES: Mapping[str, Rule] = {
    "com.microsoft.Attention": checked(
        _attention, *_ATTRIBUTES, "qkv_hidden_sizes", inputs=7, rotary_embedding_dim=0, **_UNUSED
    ),
    "com.microsoft.QAttention": checked(_quantized_attention, *_ATTRIBUTES, inputs=9, **_UNUSED),
    "com.microsoft.MultiHeadAttention": checked(_multi_head_attention, *_ATTRIBUTES, inputs=10),
    "com.microsoft.RotaryEmbedding": checked(
        _rotary_embedding, "interleaved", "num_heads", "rotary_embedding_dim", inputs=4, is_packed_batching=0, scale=1
    ),
}
