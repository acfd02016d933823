"""Operators that are constants, aliases, or other operators under another name."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Own, TensorType, Unsupported, Value, constant
from systolab.compiler.frontends.onnx.graph.precision import in_float32
from systolab.signature import DType

_QUANTIZED_TYPES = ("int8", "uint8", "int16", "uint16")


def _constant(_: Builder, node: Node) -> Value:
    (data,) = node.attributes.values()
    return constant(data, node.results[0].dtype)


def _constant_of_shape(_: Builder, node: Node) -> Value:
    filler = np.asarray(node.attributes.get("value", np.float32(0)))
    return constant(np.broadcast_to(filler.reshape(()), node.shape))


def _shape(_: Builder, node: Node) -> Value:
    return constant(node[0].shape[node.attributes.get("start", 0) : node.attributes.get("end")], np.int64)


def _dropout(_: Builder, node: Node) -> list[Value]:
    if node.static(2, "training_mode") and node.static(1, "ratio", 0.5):
        raise Unsupported("in training mode")
    outputs = node[0], constant(np.broadcast_to(np.ones((), node.results[-1].dtype), node.shape))
    return [value for value, wanted in zip(outputs, node.wanted, strict=False) if wanted]


def _cast(b: Builder, node: Node) -> Value:
    dtype = node.results[0].dtype
    if "O" in (dtype.kind, node[0].dtype.kind) or "float8" in dtype.name or "float4" in dtype.name:
        raise Unsupported(f"from {node[0].dtype.name} to {dtype.name}".replace("object", "string"))
    return b.cast(node[0], dtype)


def _gemm(b: Builder, node: Node) -> Value:
    def times(value: Value, name: str) -> Value:
        factor = node.attributes.get(name, 1.0)
        if value.dtype.kind in "iu" and factor != int(factor):
            raise Unsupported(f"on integers, with a fraction for `{name}`")
        return value if factor == 1 else b.op("Mul", value, constant(factor, value.dtype))

    product = times(b.op("MatMul", *transposed_operands(b, node, node[0], node[1])), "alpha")
    addend = node.optional(2)
    if addend is None or node.attributes.get("beta") == 0:
        return product
    return b.reshape(b.op("Add", product, times(addend, "beta")), node.shape)


def transposed_operands(b: Builder, node: Node, lhs: Value, rhs: Value) -> list[Value]:
    sides = (lhs, "transA"), (rhs, "transB")
    if rhs.rank != 2 or (lhs.rank != 2 and node.attributes.get("transA")):
        raise Unsupported("with a transposed or second operand that is no matrix")
    return [b.transpose(value, (1, 0)) if node.attributes.get(flag) else value for value, flag in sides]


def _batch_normalization(b: Builder, node: Node) -> Value:
    """A product and a sum, which keep the layout and may fold into a quantized layer."""
    if node.attributes.get("training_mode") or sum(node.wanted) > 1 or node.attributes.get("spatial") == 0:
        raise Unsupported("in training mode")
    x = node[0]
    scale, bias, mean, variance = (b.along(b.cast(node[i], x.dtype), min(1, x.rank - 1), x.shape) for i in range(1, 5))
    epsilon = constant(node.attributes.get("epsilon", 1e-5), x.dtype)
    factor = b.op("Div", scale, b.op("Sqrt", b.op("Add", variance, epsilon)))
    return b.op("Add", b.op("Mul", x, factor), b.op("Sub", bias, b.op("Mul", mean, factor)))


def _sum(b: Builder, node: Node) -> Value:
    return reduce(lambda total, value: b.op("Add", total, value), node.operands)


def _mean(b: Builder, node: Node) -> Value:
    return b.op("Div", _sum(b, node), constant(len(node.inputs), node[0].dtype))


def _quantize_linear(b: Builder, node: Node) -> Value:
    dtype = node.results[0].dtype
    if dtype.name not in _QUANTIZED_TYPES:
        raise Unsupported(f"to {dtype.name}")
    if node[1].dtype != np.float32 or node.attributes.get("precision", 0) not in (0, 1):
        raise Unsupported("in another precision than float32")
    return b.own(Own.QUANTIZE, [b.cast(node[0], np.float32), *_parameters(b, node, dtype)], dtype, node.shape)


def _dequantize_linear(b: Builder, node: Node) -> Value:
    if node[0].data is not None and node[0].dtype.name in ("int2", "uint2", "int4", "uint4"):
        zero_points = node.optional(2)
        node = replace(node, inputs=(b.cast(node[0], np.int8), node[1], zero_points and b.cast(zero_points, np.int8)))
    x = node[0]
    scale, zero_point = _parameters(b, node, x.dtype)
    floats = b.own(Own.DEQUANTIZE, [x, b.cast(scale, np.float32), zero_point], np.float32, node.shape)
    return b.cast(floats, node.results[0].dtype)


def _parameters(b: Builder, node: Node, dtype: DType) -> list[Value]:
    """The scale and the zero point, shaped to broadcast, whether they are for a tensor, an axis or blocks."""
    shape, axis, block = node[0].shape, node.attributes.get("axis", 1), node.attributes.get("block_size", 0)

    def spread(value: Value) -> Value:
        if value.size == 1 or not block:
            return b.along(value, axis, shape)
        if block < 0 or not -len(shape) <= axis < len(shape) or value.rank != len(shape):
            raise Invalid("its blocks do not fit its input")
        if block >= shape[axis]:  # One block is the whole axis, so the parameter does not vary along it.
            return b.reshape(value, [1 if i == axis % len(shape) else size for i, size in enumerate(shape)])
        return b.reshape(b.take(value, np.arange(shape[axis]) // block, axis), shape)

    return [uniform(spread(node[1])), uniform(spread(node.optional(2) or constant(0, dtype)))]


def uniform(parameter: Value) -> Value:
    """One number in place of a constant that repeats it."""
    data = parameter.data
    return (
        constant(data.flat[0], data.dtype)
        if data is not None and data.size and (data == data.flat[0]).all()
        else parameter
    )


def _dynamic_quantize_linear(b: Builder, node: Node) -> list[Value]:
    x, number = node[0], TensorType(np.dtype(np.float32), ())
    least, greatest = b.apply(Node(Own.RANGE, (x,), b.source, results=(number, number)))
    width = b.op("Sub", greatest, least)
    zero, one, steps = (constant(n, np.float32) for n in (0, 1, 255))
    # The standard's formula divides by zero on a tensor of zeros. ONNX Runtime then takes a scale of 1.
    scale = b.op("Where", b.op("Equal", width, zero), one, b.op("Div", width, steps))
    zero_point = b.op("QuantizeLinear", b.op("Sub", zero, least), scale)
    outputs = b.op("QuantizeLinear", x, scale, zero_point), scale, zero_point
    return [value for value, wanted in zip(outputs, node.wanted, strict=False) if wanted]


RULES: Mapping[str, Rule] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Shape": _shape,
    "Size": lambda _, node: constant(node[0].size, np.int64),
    "Identity": lambda _, node: node[0],
    "Dropout": _dropout,
    "Cast": _cast,
    "CastLike": _cast,
    "Gemm": in_float32(_gemm),
    "BatchNormalization": in_float32(_batch_normalization),
    "Sum": in_float32(_sum),
    "Mean": in_float32(_mean),
    "QuantizeLinear": _quantize_linear,
    "DequantizeLinear": _dequantize_linear,
    "DynamicQuantizeLinear": _dynamic_quantize_linear,
}
