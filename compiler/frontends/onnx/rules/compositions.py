"""Operators for which neither ONNX has a definition nor torch-mlir a sound lowering, composed of those that do."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Value, constant
from systolab.compiler.frontends.onnx.graph.precision import in_float32
from systolab.compiler.frontends.onnx.rules.pools import sum_pool


def _cumulative(op: str, neutral: int) -> Rule:
    """Each step combines an element with the one a power of two before it, so all steps are whole-tensor operations."""

    def rule(b: Builder, node: Node) -> Value:
        x, (axis,) = node[0], np.ravel(node.static(1, "axis"))
        if not -x.rank <= axis < x.rank:
            raise Invalid(f"a tensor of rank {x.rank} has no axis {axis}")
        axis, length, backwards = int(axis) % x.rank, x.shape[axis], node.attributes.get("reverse")

        def shifted(value: Value, distance: int) -> Value:
            pads = [-distance, distance] if backwards else [distance, -distance]
            return b.op("Pad", value, constant(pads, np.int64), constant(neutral, x.dtype), constant([axis], np.int64))

        x = shifted(x, 1) if node.attributes.get("exclusive") else x
        for step in range((length - 1).bit_length()):
            x = b.op(op, x, shifted(x, 1 << step))
        return x

    return in_float32(rule)


def _one_hot(b: Builder, node: Node) -> Value:
    indices, axis = b.cast(node[0], np.int64), node.attributes.get("axis", -1) % len(node.shape)
    depth = node.shape[axis]
    indices = b.reshape(indices, (*node.shape[:axis], 1, *node.shape[axis + 1 :]))
    forwards, backwards = (
        b.op("Equal", indices, b.along(constant(np.arange(depth) - offset), axis, node.shape)) for offset in (0, depth)
    )
    return b.op("Where", b.op("Or", forwards, backwards), b.take(node[2], 1, 0), b.take(node[2], 0, 0))


def _eye_like(_: Builder, node: Node) -> Value:
    rows, columns = node.shape
    return constant(np.eye(rows, columns, node.attributes.get("k", 0)), node.results[0].dtype)


def _range(_: Builder, node: Node) -> Value:
    start, delta = node.static(0, "start"), node.static(2, "delta")
    return constant(start + delta * np.arange(node.shape[0]), node[0].dtype)


def _lp_normalization(b: Builder, node: Node) -> Value:
    x, p, axis = node[0], node.attributes.get("p", 2), node.attributes.get("axis", -1)
    norm = _root(b, b.op("ReduceSum", _power(b, x, p), constant([axis], np.int64)), p)
    zero = constant(0, x.dtype)
    return b.op("Where", b.op("Equal", norm, zero), zero, b.op("Div", x, norm))


def _lp_pool(b: Builder, node: Node) -> Value:
    p = node.attributes.get("p", 2)
    return _root(b, sum_pool(b, replace(node, inputs=(_power(b, node[0], p),))), p)


def _power(b: Builder, x: Value, p: float) -> Value:
    if p <= 0:
        raise Invalid("its `p` is not positive")
    return b.op("Mul", x, x) if p == 2 else b.op("Pow", b.op("Abs", x), constant(p, x.dtype))


def _root(b: Builder, x: Value, p: float) -> Value:
    return b.op("Sqrt", x) if p == 2 else b.op("Pow", x, constant(1 / p, x.dtype))


RULES: Mapping[str, Rule] = {
    "CumSum": _cumulative("Add", 0),
    "CumProd": _cumulative("Mul", 1),
    "OneHot": _one_hot,
    "EyeLike": _eye_like,
    "Range": _range,
    "LpNormalization": in_float32(_lp_normalization),
    "LpPool": in_float32(_lp_pool),
    "GlobalLpPool": in_float32(_lp_pool),
}
