"""Operators that torch-mlir lacks, or gets wrong at the edges: on NaN, near zero, or on large numbers."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value, constant, is_float
from systolab.compiler.frontends.onnx.graph.precision import in_float32


def _extreme(b: Builder, op: str, x: Value, y: Value) -> Value:
    return b.own(op, [x, y], x.dtype, np.broadcast_shapes(x.shape, y.shape))


def _variadic(op: str) -> Rule:
    return lambda b, node: reduce(lambda x, y: _extreme(b, op, x, y), node.operands)


def _relu(b: Builder, node: Node) -> Value:
    return _extreme(b, Own.MAXIMUM, node[0], constant(0, node[0].dtype))


def _clip(b: Builder, node: Node) -> Value:
    """A float's bound is by default the largest finite one, so infinities are always clipped."""
    x = node[0]
    largest = np.finfo(x.dtype).max if x.dtype.kind == "f" else None
    for position, name, op, sign in ((1, "min", Own.MAXIMUM, -1), (2, "max", Own.MINIMUM, 1)):
        number = node.attributes.get(name, largest and sign * largest)
        bound = node.optional(position) or (None if number is None else constant(number, x.dtype))
        x = _extreme(b, op, x, b.reshape(bound, ())) if bound else x
    return x


def _leaky_relu(b: Builder, node: Node) -> Value:
    """This rule handles PRelu too."""
    x = node[0]
    slope = node.optional(1) or constant(node.attributes.get("alpha", 0.01), x.dtype)
    return b.reshape(b.op("Where", b.op("Less", x, constant(0, x.dtype)), b.op("Mul", x, slope), x), x.shape)


def _reciprocal(b: Builder, node: Node) -> Value:
    return b.op("Div", constant(1, node[0].dtype), node[0])


def _softplus(b: Builder, node: Node) -> Value:
    """`max(x, 0) + log(1 + exp(-|x|))`, which cannot overflow."""
    return b.op("Add", _relu(b, node), _log1p(b, b.op("Exp", b.op("Neg", b.op("Abs", node[0])))))


def _log_softmax(b: Builder, node: Node) -> Value:
    """The largest term is 1, and stays out of the sum, or a result close to 0 would be lost beside it."""
    x, axis = node[0], node.attributes.get("axis", 1 if node.opset < 13 else -1) % node[0].rank
    axes = constant(range(axis, x.rank) if node.opset < 13 else [axis], np.int64)
    below = b.op("Sub", x, b.op("ReduceMax", x, axes))
    largest = b.cast(b.op("Equal", below, constant(0, x.dtype)), x.dtype)
    others = b.op("ReduceSum", b.op("Sub", b.op("Exp", below), largest), axes)
    ties = b.op("Sub", b.op("ReduceSum", largest, axes), constant(1, x.dtype))
    return b.op("Sub", below, _log1p(b, b.op("Add", others, ties)))


def _log1p(b: Builder, x: Value) -> Value:
    wide = b.cast(x, np.float64 if x.dtype == np.float64 else np.float32)
    return b.cast(b.own(Own.LOG1P, [wide], wide.dtype, x.shape), x.dtype)


def _sign(b: Builder, node: Node) -> Value | None:
    return b.op("Where", b.op("IsNaN", node[0]), node[0], *b.keep(node)) if is_float(node[0].dtype) else None


def _pow(b: Builder, node: Node) -> Value | None:
    if is_float(node[0].dtype) or not is_float(node[1].dtype):
        return None
    return b.cast(b.op("Pow", b.cast(node[0], np.float64), b.cast(node[1], np.float64)), node[0].dtype)


RULES: Mapping[str, Rule] = {
    "Max": _variadic(Own.MAXIMUM),
    "Min": _variadic(Own.MINIMUM),
    "Relu": _relu,
    "LeakyRelu": in_float32(_leaky_relu),
    "PRelu": _leaky_relu,
    "Clip": _clip,
    "Reciprocal": _reciprocal,
    "Softplus": in_float32(_softplus),
    "LogSoftmax": in_float32(_log_softmax),
    "Log1p": lambda b, node: _log1p(b, node[0]),
    "Sign": _sign,
    "Pow": _pow,
}
