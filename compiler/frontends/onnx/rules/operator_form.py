"""The operator form of quantization (`QLinearConv` and its kin), as integer layers or in the QDQ form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Value, constant
from systolab.compiler.frontends.onnx.rules.pools import with_overhang_as_padding
from systolab.compiler.frontends.onnx.rules.spellings import transposed_operands
from systolab.compiler.frontends.onnx.rules.sums import rescale

_MICROSOFT_OPSET = 21


def _conv(b: Builder, node: Node) -> Value:
    attributes = dict(node.attributes)
    is_last = attributes.pop("channels_last", 0)
    x = _channels_first(b, node[0]) if is_last else node[0]
    sums = b.op("ConvInteger", x, node[3], node[2], node[5], **attributes)
    if bias := node.optional(8):
        sums = b.op("Add", sums, b.along(bias, 1, sums.shape))
    y = _requantize(b, sums, b.op("Mul", b.reshape(node[1], ()), b.along(node[4], 1, sums.shape)), node[6], node[7])
    return _channels_last(b, y) if is_last else y


def _matmul(b: Builder, node: Node) -> Value:
    sums = b.op("MatMulInteger", node[0], node[3], node[2], node[5])
    row_scale = b.along(node[1], -2, sums.shape) if node[1].rank < 2 else node[1]
    scale = b.op("Mul", b.cast(row_scale, np.float32), b.cast(node[4], np.float32))
    return _requantize(b, sums, scale, b.cast(node[6], np.float32), node[7])


def _gemm(b: Builder, node: Node) -> Value:
    sums = b.op("MatMulInteger", *transposed_operands(b, node, node[0], node[3]), node.optional(2), node.optional(5))
    if bias := node.optional(6):
        sums = b.op("Add", sums, bias)
    scale = b.op("Mul", b.op("Mul", constant(node.attributes.get("alpha", 1), np.float32), node[1]), node[4])
    return _requantize(b, sums, scale, node[7], node[8]) if node.optional(7) else rescale(b, sums, scale)


def _requantize(b: Builder, sums: Value, scale: Value, output_scale: Value, zero_point: Value) -> Value:
    """ONNX Runtime's kernels multiply by one ratio. Dividing by the output's scale afterwards would round twice."""
    steps = rescale(b, sums, b.op("Div", scale, b.reshape(output_scale, ())))
    return b.op("QuantizeLinear", steps, constant(1, np.float32), zero_point)


def _matmul_to_float(b: Builder, node: Node) -> Value:
    sums = b.op("MatMulInteger", node[0], node[1], node.optional(4), node.optional(5))
    floats = rescale(b, sums, b.op("Mul", b.cast(node[2], np.float32), b.cast(node[3], np.float32)))
    floats = b.op("Add", floats, b.cast(node[6], np.float32)) if node.optional(6) else floats
    return b.cast(floats, node[2].dtype)


def _dynamic_matmul(b: Builder, node: Node) -> Value:
    a, scale, zero_point = b.apply(Node("DynamicQuantizeLinear", (node[0],), b.source, wanted=(True,) * 3))
    inputs = a, node[1], scale, node[2], zero_point, node.optional(3), node.optional(4)
    return _matmul_to_float(b, replace(node, inputs=inputs))


def _through_floats(op: str, operands: Sequence[int], output: int) -> Rule:
    """The positions are those of each tensor, ahead of its scale and zero point, and of the output's scale."""

    def rule(b: Builder, node: Node) -> Value:
        attributes = dict(node.attributes)
        is_last, opset = attributes.pop("channels_last", 0), attributes.pop("opset", _MICROSOFT_OPSET)
        positions = operands or range(2, len(node.inputs), 3)
        floats = [b.op("DequantizeLinear", node[i], node[i + 1], node.optional(i + 2)) for i in positions]
        if not floats or not isinstance(opset, int) or not 1 <= opset <= _MICROSOFT_OPSET:
            raise Invalid("it lacks its inputs, or has no valid `opset`")
        inputs = [_channels_first(b, value) if is_last else value for value in floats]
        condition = [node[0]] if op == "Where" else []
        y = b.apply(_as_in_onnx_runtime(Node(op, (*condition, *inputs), b.source, attributes, opset)))[0]
        zero_point = node.optional(output + 1) or constant(0, node[positions[0]].dtype)
        y = b.op("QuantizeLinear", y, node[output], zero_point)
        return _channels_last(b, y) if is_last else y

    return rule


def _as_in_onnx_runtime(node: Node) -> Node:
    """Where an operator of `com.microsoft` means something other than the standard one that it is named after."""
    if node.op == "Softmax":  # The default is the last axis in every opset.
        return replace(node, attributes={"axis": -1, **node.attributes})
    if node.op == "AveragePool":
        return with_overhang_as_padding(node)
    return replace(node, opset=17) if node.op == "ReduceMean" else node  # Its axes are an attribute.


def _standard(op: str) -> Rule:
    return lambda b, node: b.op(op, *node.inputs, **node.attributes)


def _nhwc_max_pool(b: Builder, node: Node) -> Value:
    return _channels_last(b, b.op("MaxPool", _channels_first(b, node[0]), **node.attributes))


def _channels_first(b: Builder, image: Value) -> Value:
    return b.transpose(image, (0, image.rank - 1, *range(1, image.rank - 1)))


def _channels_last(b: Builder, image: Value) -> Value:
    return b.transpose(image, (0, *range(2, image.rank), 1))


_UNARY = ("AveragePool", "GlobalAveragePool", "LeakyRelu", "ReduceMean", "Sigmoid", "Softmax")
_MICROSOFT: Mapping[str, Rule] = {
    **{f"QLinear{op}": _through_floats(op, [0], 3) for op in _UNARY},
    **{f"QLinear{op}": _through_floats(op, [0, 3], 6) for op in ("Add", "Mul")},
    "QLinearWhere": _through_floats("Where", [1, 4], 7),
    "QLinearConcat": _through_floats("Concat", [], 0),
    "QLinearConv": _conv,
    "QGemm": _gemm,
    "MatMulIntegerToFloat": _matmul_to_float,
    "DynamicQuantizeMatMul": _dynamic_matmul,
    "NhwcMaxPool": _nhwc_max_pool,
    "QuantizeLinear": _standard("QuantizeLinear"),
    "DequantizeLinear": _standard("DequantizeLinear"),
}

RULES: Mapping[str, Rule] = {
    "QLinearConv": _conv,
    "QLinearMatMul": _matmul,
    **{f"com.microsoft.{op}": rule for op, rule in _MICROSOFT.items()},
}
