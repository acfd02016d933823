"""Operators that change a tensor's type or its quantization."""

from collections.abc import Mapping

import numpy as np

from systolab.compiler.frontends.onnx.graph.nodes import Own, Unsupported, Value, constant, is_float
from systolab.compiler.frontends.tflite.call import Call, Translation, parameters_of
from systolab.compiler.frontends.tflite.fixed_point import scaling_of


def _quantize(call: Call) -> Value:
    x, result = call[0], call.result
    if x.dtype == np.float32:
        inputs = [x, constant(result.scale, np.float32), constant(result.zero_point, result.dtype)]
        return call.b.because("quantizes floats").own(Own.QUANTIZE, inputs, result.dtype, x.shape, halves_away=True)
    given = call.quantization()
    return call.rescale(x, scaling_of(given.scale / result.scale), result.clamp(), zero_point=given.zero_point)


def _dequantize(call: Call) -> Value:
    x, tensor, b = call[0], call.tensor(0), call.b.because("turns integers into floats")
    if is_float(x.dtype):
        return call.b.cast(x, np.float32)
    if x.dtype.name not in ("int8", "uint8", "int16") or not tensor.scales.size:
        raise Unsupported(f"on {x.dtype.name}" if tensor.scales.size else "on integers with no scale")
    parameters = [b.along(constant(array), tensor.quantized_axis, x.shape) for array in parameters_of(tensor)]
    return b.own(Own.DEQUANTIZE, [x, *parameters], np.float32, x.shape)


def _softmax(call: Call) -> Value:
    """This goes the way of a quantized ONNX softmax, so it may be a step from TFLite Micro's."""
    b, x, beta = call.b, call[0], call.real("beta")
    if call.is_float:
        return b.op("Softmax", x if beta == 1 else b.op("Mul", x, constant(beta, x.dtype)), axis=-1)
    given, result = call.quantization(), call.result
    floats = b.op("DequantizeLinear", x, constant(given.scale * beta, np.float32), constant(given.zero_point, x.dtype))
    parameters = constant(result.scale, np.float32), constant(result.zero_point, result.dtype)
    return b.op("QuantizeLinear", b.op("Softmax", floats, axis=-1), *parameters)


OPERATORS: Mapping[str, Translation] = {
    "QUANTIZE": _quantize,
    "DEQUANTIZE": _dequantize,
    "CAST": lambda call: call.b.cast(call[0], call.output.dtype),
    "SOFTMAX": _softmax,
}
