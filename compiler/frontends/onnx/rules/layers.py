"""Convolutions and matrix products: on integers wherever their operands are quantized, and with a reason where not."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import (
    Invalid,
    Node,
    Own,
    TensorType,
    Unsupported,
    Value,
    constant,
    is_float,
)
from systolab.compiler.frontends.onnx.graph.precision import in_float32
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.spellings import uniform
from systolab.compiler.frontends.onnx.rules.wide_products import LONGEST_WIDE_SUM, WIDE_TYPES, scaled_product
from systolab.compiler.frontends.onnx.rules.windows import Windows, absorb_padding, result_shape, windows_of
from systolab.signature import Array


def _conv_integer(b: Builder, node: Node) -> Value:
    image, filters = node[0], node[1]
    windows = _conv_windows(node)
    image_zero, filter_zero = (_zero_point(node, side) for side in (0, 1))
    if image_zero.size != 1:
        raise Unsupported("with more than one zero point for its input")
    if image_zero.data is not None:
        image, windows = absorb_padding(b, image, windows, image_zero.data.item())
    inputs = [image, filters, b.reshape(image_zero, ()), b.along(filter_zero, 0, filters.shape[:1])]
    shape = result_shape(image, filters.shape[0], windows)
    return b.own(
        Own.CONV, inputs, np.int32, shape, windows=windows, groups=node.attributes.get("group", 1), bias=None, spread=()
    )


def _matmul_integer(b: Builder, node: Node) -> Value:
    lhs = b.reshape(node[0], (1, *node[0].shape)) if node[0].rank == 1 else node[0]
    rhs = b.reshape(node[1], (*node[1].shape, 1)) if node[1].rank == 1 else node[1]
    zero_points = []
    for side, (operand, kept, summed) in enumerate(((lhs, -2, -1), (rhs, -1, -2))):
        zero = _zero_point(node, side)
        zero = b.along(zero, kept, operand.shape) if zero.rank < 2 else zero
        if zero.rank and (zero.shape[summed] != 1 or np.broadcast_shapes(zero.shape, operand.shape) != operand.shape):
            raise Invalid(f"a zero point of shape {list(zero.shape)} does not fit {list(operand.shape)}")
        zero_points.append(zero)
    shape = (*np.broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2]), lhs.shape[-2], rhs.shape[-1])
    if not lhs.shape[-1]:
        return constant(np.zeros(node.shape, np.int32))
    return b.reshape(b.own(Own.MATMUL, [lhs, rhs, *zero_points], np.int32, shape, bias=None), node.shape)


def _zero_point(node: Node, side: int) -> Value:
    return uniform(node.optional(2 + side) or constant(0, node[side].dtype))


def _conv_windows(node: Node) -> Windows:
    image, filters, groups = node[0], node[1], node.attributes.get("group", 1)
    kernel = filters.shape[2:]
    fits = image.rank == filters.rank > 2 and groups > 0 and image.shape[1] == filters.shape[1] * groups
    if not fits or filters.shape[0] % groups or tuple(node.attributes.get("kernel_shape") or kernel) != kernel:
        raise Invalid(f"filters of shape {list(filters.shape)} in {groups} groups do not fit {list(image.shape)}")
    return windows_of(node, kernel)


def _conv(b: Builder, node: Node) -> Value:
    windows = _conv_windows(node)
    sides = _quantized_operands(node, math.prod(node[1].shape[1:]), (), (0,))
    if isinstance(sides, str):
        # torch-mlir gets explicit pads and no bias, which leaves it the least to get wrong.
        pads = [window.before for window in windows] + [window.after for window in windows]
        attributes = _only(node, "strides", "dilations", "group") | {"pads": pads}
        result_shape(node[0], node[1].shape[0], windows)
        b = b.because(sides)
        (y,) = b.keep(replace(node, inputs=node.inputs[:2], attributes=attributes, source=b.source))
    else:
        x, w = sides
        w = replace(w, zero_point=w.zero_point.reshape(-1))
        scale = b.along(constant(np.reshape(x.scale * w.scale, -1)), 1, node.shape)
        y = scaled_product(b, x, w, partial(b.op, "ConvInteger", **node.attributes), scale)
    return b.op("Add", y, b.along(node[2], 1, y.shape)) if node.optional(2) else y


def _matmul(b: Builder, node: Node) -> Value | list[Value] | None:
    if node[0].rank == 1:
        return b.reshape(b.op("MatMul", b.reshape(node[0], (1, *node[0].shape)), node[1]), node.shape)
    if node[1].rank == 1:
        return b.reshape(b.op("MatMul", node[0], b.reshape(node[1], (*node[1].shape, 1))), node.shape)
    sides = _quantized_operands(node, node[0].shape[-1], (-2,), (-1,))
    if isinstance(sides, str):
        return b.keep(replace(node, source=replace(node.source, reason=sides)))
    x, w = sides
    return scaled_product(b, x, w, partial(b.op, "MatMulInteger"), constant(x.scale * w.scale))


def _conv_transpose(b: Builder, node: Node) -> Value:
    windows = windows_of(replace(node, attributes=_only(node, "strides", "dilations", "pads")), node[1].shape[2:])
    whole = [(length - 1) * w.stride + w.span for w, length in zip(windows, node[0].shape[2:], strict=True)]
    mode, before = node.attributes.get("auto_pad", "NOTSET"), [window.before for window in windows]
    extended, lengths = np.add(whole, node.attributes.get("output_padding", 0)), node.shape[2:]
    if mode.startswith("SAME") and "output_shape" not in node.attributes:
        # ONNX's shape inference adds `output_padding` to these, against the operator's text and ONNX Runtime.
        lengths = tuple(np.minimum(np.multiply(node[0].shape[2:], [w.stride for w in windows]), extended).tolist())
    if mode.startswith("SAME") or "output_shape" in node.attributes:
        excess = np.maximum(extended - lengths, 0)
        before = list(excess // 2 if mode == "SAME_UPPER" else excess - excess // 2)
    if node[0].shape[1] != node[1].shape[0]:
        raise Invalid(f"filters of shape {list(node[1].shape)} do not fit {list(node[0].shape)}")
    after = np.subtract(whole, lengths) - before

    # With one input channel in each group, the filters' first axis follows the result's channels too.
    groups = node.attributes.get("group", 1)
    terms, axes = node[1].size // groups // node[1].shape[1], (0, 1) if groups == node[1].shape[0] else (1,)
    sides = _quantized_operands(node, terms, (), axes)
    if not isinstance(sides, str):
        cropping = (replace(w, before=int(i), after=int(j)) for w, i, j in zip(windows, before, after, strict=True))
        y = _quantized_conv_transpose(b, sides[0], sides[1], tuple(cropping), groups)
        return b.op("Add", y, b.along(node[2], 1, y.shape)) if node.optional(2) else y

    # torch-mlir computes the full result, which is then cropped by the padding.
    b = b.because(sides)
    attributes, kind = (
        _only(node, "strides", "dilations", "group"),
        TensorType(node[0].dtype, (*node.shape[:2], *whole)),
    )
    (y,) = b.keep(replace(node, inputs=node.inputs[:2], source=b.source, attributes=attributes, results=(kind,)))
    y = b.op("Pad", y, constant(np.negative([0, 0, *before, 0, 0, *after]), np.int64))
    return b.op("Add", y, b.along(node[2], 1, y.shape)) if node.optional(2) else y


def _quantized_conv_transpose(b: Builder, x: Dequantized, w: Dequantized, windows: Windows, groups: int) -> Value:
    channels, count, *kernel = w.integers.shape
    filters = b.transpose(b.reshape(w.integers, (groups, channels // groups, count, math.prod(kernel))), (0, 2, 1, 3))
    filters = b.reshape(filters, (groups * count, channels // groups, *kernel))

    def for_each_filter(parameter: Array) -> Array:
        return np.broadcast_to(parameter.reshape(parameter.shape[:2]), (groups, count)).ravel()

    w = replace(w, integers=filters, zero_point=for_each_filter(w.zero_point))
    scale = (x.scale * for_each_filter(w.scale)).reshape(1, -1, *[1] * len(kernel))
    return scaled_product(
        b, x, w, partial(transposed_conv, b, windows=windows, groups=groups), uniform(constant(scale))
    )


def transposed_conv(
    b: Builder, image: Value, filters: Value, image_zero: Value, filter_zero: Value, *, windows: Windows, groups: int
) -> Value:
    """The sums of a transposed convolution of bytes, with filters in `Conv`'s order. The windows' edges are cropped.

    They are those of a convolution with mirrored filters, over the image with its pixels spread out.
    """
    for axis, window in enumerate(windows, 2):
        filters = b.take(filters, np.arange(window.size)[::-1], axis)
    slides = tuple(Window(w.size, 1, w.dilation, w.span - 1 - w.before, w.span - 1 - w.after) for w in windows)
    lengths = [(n - 1) * w.stride + w.span - w.before - w.after for n, w in zip(image.shape[2:], windows, strict=True)]
    inputs = [image, filters, image_zero, b.along(uniform(filter_zero), 0, filters.shape[:1])]
    attributes = {"windows": slides, "spread": [window.stride for window in windows], "groups": groups, "bias": None}
    return b.own(Own.CONV, inputs, np.int32, (image.shape[0], filters.shape[0], *lengths), **attributes)


def _only(node: Node, *names: str) -> dict[str, object]:
    return {name: value for name, value in node.attributes.items() if name in names}


def _quantized_operands(node: Node, terms: int, *channel_axes: tuple[int, ...]) -> list[Dequantized] | str:
    """Both operands as integers of 8 or 16 bits, or why the array cannot take them. Each sum has `terms` products."""
    if not is_float(node[0].dtype):
        return f"its operands are {node[0].dtype.name}, and the array multiplies bytes"
    if not any(_stands_for_integers(node[side]) for side in (0, 1)):
        return "its operands are not quantized, and the array multiplies integers"
    sides = []
    for side, (name, axes) in enumerate(zip(("first", "second"), channel_axes, strict=True)):
        found = Dequantized.of(node[side])
        if not _stands_for_integers(node[side]):
            return f"its {name} operand is not quantized, and the array multiplies integers"
        if not node[side].made_by(Own.DEQUANTIZE):
            return f"its {name} operand is cast or rearranged as floats after it is dequantized"
        if found is None:
            return f"the scale or zero point of its {name} operand is not a finite constant"
        is_wide = found.integers.dtype.name in WIDE_TYPES
        if is_wide and terms > LONGEST_WIDE_SUM:
            return f"its {name} operand has 16 bits, and sums of over {LONGEST_WIDE_SUM:,} products could overflow"
        if not is_wide and not found.integers.is_bytes:
            return f"its {name} operand is quantized to {found.integers.dtype.name}, and the array multiplies bytes"
        if not found.varies_only_along(*axes):
            return (
                f"the scale or zero point of its {name} operand varies along an axis that is not the result's channels"
            )
        sides.append(found)
    return sides


def _stands_for_integers(value: Value) -> bool:
    while step := value.made_by(Own.CAST, Own.RESHAPE, Own.TRANSPOSE, Own.GATHER, Own.PAD, Own.CONCAT):
        value = step[0]
    return value.made_by(Own.DEQUANTIZE) is not None


RULES: Mapping[str, Rule] = {
    "ConvInteger": _conv_integer,
    "MatMulInteger": _matmul_integer,
    "Conv": in_float32(_conv),
    "MatMul": _matmul,
    "ConvTranspose": in_float32(_conv_transpose),
}
