"""Convolutions and matrix products. Images and filters are viewed with channels first, which moves no data."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Unsupported, Value, constant, is_float
from systolab.compiler.frontends.onnx.rules.layers import transposed_conv
from systolab.compiler.frontends.onnx.rules.windows import result_shape, windows_of
from systolab.compiler.frontends.tflite.call import Call, Translation, parameters_of
from systolab.compiler.frontends.tflite.fixed_point import rounding_once, scaling_of, single

CHANNELS_FIRST = 0, 3, 1, 2
CHANNELS_LAST = 0, 2, 3, 1


def window_attributes(call: Call) -> dict[str, object]:
    """The strides and the padding of a convolution or a pool, as ONNX spells them."""
    if call.option("padding") not in (0, 1):
        raise Invalid("its padding is neither SAME nor VALID")
    strides = [call.option("stride_h"), call.option("stride_w")]
    return {"strides": strides, "auto_pad": "VALID" if call.option("padding") else "SAME_UPPER"}


def _conv(call: Call) -> Value:
    return _convolved(call, call.b.transpose(call[1], CHANNELS_FIRST), channel_axis=0)


def _depthwise_conv(call: Call) -> Value:
    return _convolved(call, call.b.transpose(call[1], (3, 0, 1, 2)), channel_axis=3)


def _convolved(call: Call, filters: Value, channel_axis: int) -> Value:
    b, image = call.b, call.b.transpose(call[0], CHANNELS_FIRST)
    dilations = [call.option(f"dilation_{axis}_factor", 1) for axis in "hw"]
    attributes = window_attributes(call) | {"dilations": dilations, "group": image.shape[1] // filters.shape[1]}
    if _is_float(call):
        sums = b.op("Conv", image, filters, **attributes)
    else:
        sums = b.op("ConvInteger", image, filters, *_zero_points(call, channel_axis), **attributes)
    sums = b.transpose(_with_bias(call, sums, call.optional(2), 1), CHANNELS_LAST)
    # Only the older unsigned kernels multiply the scales in float32.
    return _finished(call, sums, rounds_product=image.dtype == np.uint8)


def _transpose_conv(call: Call) -> Value:
    """Its padding is that of the convolution that would lead from its output back to its input."""
    lengths, order = call.integers(0, "output_shape")[1:3], (2, 1, 3)
    inputs = [call.tensor(i) if call.optional(i) else None for i in order]
    call = Call(call.b, replace(call.operator, inputs=inputs), [call.optional(i) for i in order])
    b, image, filters = call.b, call.b.transpose(call[0], CHANNELS_FIRST), call.b.transpose(call[1], CHANNELS_FIRST)
    shape = image.shape[0], filters.shape[0], *lengths
    back = windows_of(Node("Conv", (Value(image.dtype, shape),), b.source, window_attributes(call)), filters.shape[2:])
    if result_shape(Value(image.dtype, shape), image.shape[1], back) != image.shape:
        raise Invalid(f"an input of {list(call[0].shape)} cannot give a height and a width of {lengths}")
    strides, befores = [window.stride for window in back], [window.before for window in back]
    afters = [
        (n - 1) * w.stride + w.size - w.before - m for w, n, m in zip(back, image.shape[2:], lengths, strict=True)
    ]
    if _is_float(call):
        edges = {"pads": befores + [max(n, 0) for n in afters], "output_padding": [max(-n, 0) for n in afters]}
        sums = b.op("ConvTranspose", image, b.transpose(filters, (1, 0, 2, 3)), strides=strides, **edges)
    else:
        windows = tuple(replace(window, after=after) for window, after in zip(back, afters, strict=True))
        sums = transposed_conv(b, image, filters, *_zero_points(call, 0), windows=windows, groups=1)
    sums = b.transpose(_with_bias(call, sums, call.optional(2), 1), CHANNELS_LAST)
    return _finished(call, sums, rounds_product=image.dtype == np.uint8)


def _fully_connected(call: Call) -> Value:
    b, x, weights = call.b, call[0], call[1]
    if call.option("weights_format"):
        raise Unsupported("with shuffled weights")
    columns, depth = weights.shape
    rows, weights = b.reshape(x, (x.size // depth, depth)), b.transpose(weights, (1, 0))
    if _is_float(call):
        sums = b.op("MatMul", rows, weights)
    else:
        sums = b.op("MatMulInteger", rows, weights, *_zero_points(call, 0))
    sums = _with_bias(call, sums, call.optional(2), 1)
    if x.dtype == np.uint8:  # Only LiteRT has this kernel, and it rounds once.
        ratio = call.quantization(0).scale * call.quantization(1).scale / call.result.scale
        y = call.rescale(sums, rounding_once(ratio), call.result.clamp(call.activation))
    else:
        y = _finished(call, sums, rounds_product=call.tensor(1).scales.size == 1)
    return b.reshape(y, (*x.shape[:-1], columns)) if call.option("keep_num_dims") else y


def _batch_matmul(call: Call) -> Value:
    b, sides = call.b, []
    for x, flag in ((call[0], "adj_x"), (call[1], "adj_y")):
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2] if call.option(flag) else range(x.rank)
        sides.append(b.transpose(x, order))
    if _is_float(call):
        return b.op("MatMul", *sides)
    zero_points = (constant(call.quantization(i).zero_point, call[i].dtype) for i in (0, 1))
    return _finished(call, b.op("MatMulInteger", *sides, *zero_points), rounds_product=True)


def _is_float(call: Call) -> bool:
    if is_float(call[0].dtype) and not is_float(call[1].dtype):
        raise Unsupported("with float activations and integer weights (dynamic-range quantization)")
    return call.is_float


def _zero_points(call: Call, channel_axis: int) -> list[Value]:
    """Those of the input and of the weights."""
    x, weights = call.quantization(0), call.tensor(1)
    if weights.dtype != x.dtype or not weights.scales.size:
        raise Unsupported(f"on {x.dtype.name} with weights that are not quantized to {x.dtype.name}")
    if weights.scales.size > 1 and weights.quantized_axis != channel_axis:
        raise Unsupported("with weights whose scales do not follow the output's channels")
    zero_points = parameters_of(weights)[1]
    if x.dtype == np.int8 and call.operator.name != "FULLY_CONNECTED" and zero_points.any():
        raise Unsupported("with int8 filters whose zero point is not 0")
    return [constant(x.zero_point, x.dtype), constant(zero_points.squeeze())]


def _with_bias(call: Call, sums: Value, bias: Value | None, axis: int) -> Value:
    if bias is None or not bias.size:
        return sums
    if bias.dtype != sums.dtype:
        raise Unsupported(f"with a bias of {bias.dtype.name}")
    return call.b.op("Add", sums, call.b.along(call.b.reshape(bias, [sums.shape[axis]]), axis, sums.shape))


def _finished(call: Call, sums: Value, rounds_product: bool) -> Value:
    """The operator's result, from sums whose last axis is the channels."""
    if call.is_float:
        return call.clipped(sums, call.activation)
    products = [call.quantization(0).scale * scale for scale in call.tensor(1).scales.tolist()]
    ratios = [(single(product) if rounds_product else product) / call.result.scale for product in products]
    return call.rescale(sums, scaling_of(*ratios), call.result.clamp(call.activation))


OPERATORS: Mapping[str, Translation] = {
    "CONV_2D": _conv,
    "DEPTHWISE_CONV_2D": _depthwise_conv,
    "TRANSPOSE_CONV": _transpose_conv,
    "FULLY_CONNECTED": _fully_connected,
    "BATCH_MATMUL": _batch_matmul,
}
