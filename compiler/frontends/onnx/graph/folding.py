"""Computes nodes whose inputs are all constants."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from systolab.compiler.frontends.onnx.graph.nodes import Node, Own
from systolab.compiler.frontends.onnx.graph.schemas import schema_of, to_proto
from systolab.signature import Array

_RANDOM = ("Bernoulli", "Multinomial", "Random")


def round_half_away(floats: ArrayLike) -> NDArray[np.float64]:
    """C's `round`, for numbers of float32."""
    wide = np.asarray(floats, np.float64)
    return np.asarray(np.copysign(np.floor(abs(wide) + 0.5), wide))


def quantize(floats: Array, scale: Array, zero_point: NDArray[Any], halves_away: bool = False) -> Array:
    limits = np.iinfo(zero_point.dtype)
    with np.errstate(all="ignore"):
        ratios = floats.astype(np.float32) / scale.astype(np.float32)
        steps = (round_half_away(ratios) if halves_away else np.rint(ratios)) + zero_point.astype(np.float32)
    return np.asarray(np.fmin(np.fmax(steps, limits.min), limits.max), zero_point.dtype)


def dequantize(integers: Array, scale: Array, zero_point: Array) -> Array:
    centred = integers.astype(np.float32) - zero_point.astype(np.float32)
    return np.asarray(centred * scale.astype(np.float32), scale.dtype)


def _rescale(node: Node, x: Array, addend: NDArray[Any] | int = 0) -> Array:
    terms, clamp = node.attributes, node.attributes["clamp"]
    shifted = (x.astype(np.int32) - terms["zero_point"] << terms["left_shift"]) + addend
    scaled = terms["scaling"].applied_to(np.broadcast_to(shifted, node.shape)).astype(np.int64)
    return np.asarray(np.clip(scaled + clamp.zero_point, clamp.low, clamp.high) if clamp else scaled)


def _wide_product(node: Node, a: Array, b: Array) -> Array:
    a_zero, b_zero = node.attributes["zero_points"]
    return np.asarray((a.astype(np.int32) - a_zero) * (b.astype(np.int32) - b_zero))


def _divide(_: Node, a: NDArray[Any], b: NDArray[Any]) -> Any:
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


# ONNX's reference evaluator is slow to load, so weights, activations and the arithmetic on shapes do without it.
_FOLDS: Mapping[str, Callable[..., Any]] = {
    Own.RESHAPE: lambda node, x: x.reshape(node.shape),
    Own.TRANSPOSE: lambda node, x: x.transpose(node.attributes["perm"]),
    Own.GATHER: lambda node, x, indices: np.take(x, indices, node.attributes["axis"]),
    Own.PAD: lambda node, x, filler: np.pad(x, node.attributes["edges"], constant_values=filler),
    Own.CONCAT: lambda node, *parts: np.concatenate(parts, node.attributes["axis"]),
    Own.CAST: lambda _, x: x,
    Own.QUANTIZE: lambda node, x, scale, zero: quantize(x, scale, zero, "halves_away" in node.attributes),
    Own.FIXED_RESCALE: _rescale,
    Own.WIDE_PRODUCT: _wide_product,
    Own.DEQUANTIZE: lambda _, *operands: dequantize(*operands),
    Own.MAXIMUM: lambda _, a, b: np.maximum(a, b),
    Own.MINIMUM: lambda _, a, b: np.minimum(a, b),
    Own.LOOKUP: lambda node, x: node.attributes["table"][x.view(np.uint8)],
    Own.LOG1P: lambda _, x: np.log1p(x),
    "Add": lambda _, a, b: a + b,
    "Sub": lambda _, a, b: a - b,
    "Mul": lambda _, a, b: a * b,
    "Div": _divide,
    "Sqrt": lambda _, x: np.sqrt(x),
    "Erf": lambda _, x: np.vectorize(math.erf, otypes=[np.float64])(x),
    "Sigmoid": lambda _, x: 1 / (1 + np.exp(-x.astype(np.float64))),
    "Less": lambda _, a, b: a < b,
    "Equal": lambda _, a, b: a == b,
    "Where": lambda _, *operands: np.where(*operands),
}


def folded(node: Node) -> Sequence[Array | Callable[[], Array]] | None:
    """The node's results, if they are known at compile time."""
    if not any(np.prod(kind.shape) for kind in node.results):
        return [np.empty(kind.shape, kind.dtype) for kind in node.results]
    if not all(value.is_known for value in node.operands) or node.op.startswith(_RANDOM):
        return None
    if node.op == Own.DEQUANTIZE and np.broadcast_shapes(*(value.shape for value in node.operands)) == node.shape:
        # Layers take their weights' integers, so the floats, at four times the size, are seldom asked for.
        return [lambda: cast(list[Array], _computed(node))[0]]
    return _computed(node)


def _computed(node: Node) -> list[Array] | None:
    with np.errstate(all="ignore"):
        fold = _FOLDS.get(node.op)
        arrays = [fold(node, *(value.data for value in node.operands))] if fold else _by_reference(node)
        if arrays is None or [np.shape(array) for array in arrays] != [kind.shape for kind in node.results]:
            return None
        return [np.asarray(a).astype(kind.dtype, copy=False) for a, kind in zip(arrays, node.results, strict=True)]


def _by_reference(node: Node) -> list[Array] | None:
    schema = schema_of(node.op, node.opset)
    if schema is None:
        return None
    from onnx.reference import ReferenceEvaluator

    proto = to_proto(node, schema)
    feeds = {name: value.data for name, value in zip(proto.input, node.inputs, strict=True) if value is not None}
    try:
        evaluator = ReferenceEvaluator(proto, opsets={"": node.opset})
        return [np.asarray(array) for array in evaluator.run([name for name in proto.output if name], feeds)]
    except Exception:  # It raises all kinds. The node then runs with the program, or is refused.
        return None
