"""ONNX Runtime's GELUs, and its layers with an activation or a transpose fused in, as standard operators."""

import math
from collections.abc import Callable, Mapping

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Unsupported, Value, constant
from systolab.compiler.frontends.onnx.rules.contrib import checked, plus, widened

_CONV_ATTRIBUTES = ("auto_pad", "dilations", "group", "kernel_shape", "pads", "strides")
_GEMM_ATTRIBUTES = ("alpha", "beta", "transA", "transB")


def _times(b: Builder, x: Value, factor: float) -> Value:
    return x if factor == 1 else b.op("Mul", x, constant(factor, x.dtype))


def _gelu(odd_part: Callable[[Builder, Value], Value]) -> Rule:
    """`x/2 · (1 + odd_part(x))`, after an optional bias."""

    def rule(b: Builder, node: Node) -> Value:
        x = plus(b, widened(b, node[0]), node.optional(1))
        gate = b.op("Add", odd_part(b, x), constant(1, x.dtype))
        return b.cast(b.op("Mul", _times(b, x, 0.5), gate), node[0].dtype)

    return rule


def _by_erf(b: Builder, x: Value) -> Value:
    return b.op("Erf", _times(b, x, math.sqrt(0.5)))


def _by_tanh(b: Builder, x: Value) -> Value:
    slope = math.sqrt(2 / math.pi)
    factor = b.op("Add", _times(b, b.op("Mul", x, x), 0.044715 * slope), constant(slope, x.dtype))
    return b.op("Tanh", b.op("Mul", x, factor))


def _quick_gelu(b: Builder, node: Node) -> Value:
    x = widened(b, node[0])
    gate = b.op("Sigmoid", _times(b, x, node.attributes.get("alpha", 1.702)))
    return b.cast(b.op("Mul", x, gate), node[0].dtype)


def _fused_matmul(b: Builder, node: Node) -> Value:
    def operand(x: Value, side: str) -> Value:
        axes = list(range(x.rank))
        if node.attributes.get(f"transBatch{side}"):
            if x.rank < 3:
                raise Invalid(f"`transBatch{side}` needs an operand with batch axes")
            axes = [*axes[1:-1], 0, axes[-1]]
        if node.attributes.get(f"trans{side}"):
            axes[-2:] = axes[-2:][::-1]
        return b.transpose(widened(b, x), axes)

    product = b.op("MatMul", operand(node[0], "A"), operand(node[1], "B"))
    return b.cast(_times(b, product, node.attributes.get("alpha", 1)), node[0].dtype)


def _fused_gemm(b: Builder, node: Node) -> Value:
    y = b.op("Gemm", *node.inputs, **{name: v for name, v in node.attributes.items() if name in _GEMM_ATTRIBUTES})
    parameters = [node.attributes.get(f"activation_{name}") for name in ("alpha", "beta")]
    return _activated(b, node, y, [value for value in parameters if value is not None])


def _fused_conv(b: Builder, node: Node) -> Value:
    y = b.op("Conv", *node.inputs[:3], **{name: v for name, v in node.attributes.items() if name in _CONV_ATTRIBUTES})
    return _activated(b, node, plus(b, y, node.optional(3)), node.attributes.get("activation_params", []))


def _activated(b: Builder, node: Node, x: Value, parameters: list[float]) -> Value:
    name = node.attributes.get("activation", "")
    if not name:
        return x
    if name in ("Relu", "Sigmoid", "Softplus", "Tanh"):
        return b.op(name, x)
    if name == "LeakyRelu":
        (alpha,) = parameters
        return b.op(name, x, alpha=alpha)
    if name == "HardSigmoid":
        alpha, beta = parameters
        x, parameters = b.op("Add", _times(b, x, alpha), constant(beta, x.dtype)), [0, 1]
    elif name != "Clip":
        raise Unsupported(f"with the `activation` {name!r}")
    low, high = parameters
    return b.op("Clip", x, constant(low, x.dtype), constant(high, x.dtype))


RULES: Mapping[str, Rule] = {
    "com.microsoft.Gelu": checked(_gelu(_by_erf), inputs=1),
    "com.microsoft.BiasGelu": checked(_gelu(_by_erf), inputs=2),
    "com.microsoft.FastGelu": checked(_gelu(_by_tanh), inputs=2),
    "com.microsoft.QuickGelu": checked(_quick_gelu, "alpha", inputs=1),
    "com.microsoft.FusedMatMul": checked(
        _fused_matmul, "alpha", "transA", "transB", "transBatchA", "transBatchB", inputs=2
    ),
    "com.microsoft.FusedGemm": checked(
        _fused_gemm, *_GEMM_ATTRIBUTES, "activation", "activation_alpha", "activation_beta", inputs=3
    ),
    "com.microsoft.FusedConv": checked(_fused_conv, *_CONV_ATTRIBUTES, "activation", "activation_params", inputs=4),
}
