"""Functions of one element. On bytes each is a table, filled with the arithmetic of TFLite Micro's kernel."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.frontends.onnx.graph.folding import round_half_away
from systolab.compiler.frontends.onnx.graph.nodes import Unsupported, Value, constant
from systolab.compiler.frontends.tflite import fixed_point
from systolab.compiler.frontends.tflite.call import UNBOUNDED, Bounds, Call, Translation
from systolab.compiler.frontends.tflite.fixed_point import (
    Integers,
    product,
    scaled,
    shifted_left,
    shifted_right,
    single,
    split,
)

_Floats = NDArray[np.float64]
_Steps = Callable[[Call, Integers], Integers]
"""From the input's distance to its zero point, to the output's."""


@dataclass(frozen=True)
class _Function:
    on_floats: Callable[[Call], Value]
    on_bytes: _Steps | None = None
    bounds: Bounds = UNBOUNDED

    def __call__(self, call: Call) -> Value:
        if not call.is_quantized:
            return self.on_floats(call)
        if self.on_bytes is None:
            raise Unsupported(f"on {call.output.dtype.name}")
        given, clamp = call.quantization(), call.result.clamp(self.bounds)
        steps = self.on_bytes(call, given.levels - given.zero_point)
        return call.lookup(call[0], np.clip(steps + clamp.zero_point, clamp.low, clamp.high))


def _onnx(op: str) -> Callable[[Call], Value]:
    return lambda call: call.b.op(op, call[0])


def _rescaled(call: Call, x: Integers, factor: float = 1) -> Integers:
    return scaled(x, *split(single(single(call.quantization().scale * factor) / call.result.scale)))


def _clip(bounds: Bounds) -> _Function:
    return _Function(lambda call: call.clipped(call[0], bounds), _rescaled, bounds)


def _relu6(call: Call) -> Value:
    """TFLite Micro clamps signed bytes by the input's quantization, and does not rescale them."""
    if call[0].dtype != np.int8:
        return _clip((0, 6))(call)
    given = call.quantization()
    return call.lookup(call[0], np.clip(given.levels, given.zero_point, given.clamp((0, 6)).high))


def _leaky_relu(call: Call, x: Integers) -> Integers:
    return np.where(x >= 0, _rescaled(call, x), _rescaled(call, x, call.real("alpha")))


def _through_floats(function: Callable[[_Floats], _Floats], call: Call, x: Integers) -> Integers:
    """How a kernel that has no integer form fills its table, in float32."""
    with np.errstate(all="ignore"):
        floats = (x.astype(np.float32) * np.float32(call.quantization().scale)).astype(np.float64)
        steps = function(floats).astype(np.float32) * (np.float32(1) / np.float32(call.result.scale))
    return round_half_away(np.nan_to_num(steps, nan=-512).clip(-512, 512)).astype(np.int64)


def _sigmoid(is_tanh: bool, call: Call, x: Integers) -> Integers:
    """The kernel for signed bytes takes it for granted that the output has the standard quantization."""
    if call[0].dtype == np.uint8:
        return _through_floats(np.tanh if is_tanh else lambda floats: 1 / (1 + np.exp(-floats)), call, x)
    scale = call.quantization().scale
    radius = math.floor(math.ldexp(15, -math.frexp(scale)[1]))
    inside = scaled(np.where(abs(x) < radius, x, 0), *split(min(scale, 4) * 2**27))  # From 4 on, only 0 is inside.
    if is_tanh:
        levels = shifted_right(fixed_point.tanh(inside), 24)
    else:
        levels = shifted_right(fixed_point.logistic(inside), 23) - 128
    return np.where(abs(x) < radius, levels, np.where(x > 0, 127, -128)) - call.result.zero_point


def _hard_swish(call: Call, x: Integers) -> Integers:
    """`x` times a gate that rises from 0 at -3 to 1 at 3, in 16 bits."""

    def narrow(ratio: float) -> tuple[int, int]:
        multiplier, exponent = split(single(ratio))
        return min((multiplier + 2**15) >> 16, 2**15 - 1), exponent

    fine, scale = x << 7, call.quantization().scale / 128
    multiplier, exponent = narrow(scale / (3 / 2**15))
    gate = product(shifted_left(fine, max(exponent - 1, 0), 16), multiplier, 16)
    gate = shifted_left(gate, 1, 16) if exponent > 0 else shifted_right(gate, -exponent)
    multiplier, exponent = narrow(scale / call.result.scale)
    if exponent > 0:
        raise Unsupported("with an output whose scale is less than 1/128 of its input's")
    gated = ((gate + 2**15) >> 1) * product(fine, multiplier, 16)
    return shifted_right(np.where(gated < 0, -(-gated >> 15), gated >> 15), -exponent)


def _rsqrt(call: Call, x: Integers) -> Integers:
    """Zero gives the largest byte. So do negative numbers, at which TFLite Micro stops with an error."""
    ratio = single(1 / single(single(math.sqrt(call.quantization().scale)) * call.result.scale))
    (roots, exponents), (multiplier, exponent) = fixed_point.inverse_root(np.maximum(x, 0)), split(ratio)
    return np.where(x > 0, scaled(scaled(np.ones_like(x), roots, exponents + 20), multiplier, exponent - 20), 512)


def _gelu(call: Call, x: Integers) -> Integers:
    def gelu(x: _Floats) -> _Floats:
        if call.option("approximate"):
            return np.asarray(x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2)
        return np.array([number * math.erfc(-number / math.sqrt(2)) / 2 for number in x])

    return _through_floats(gelu, call, x)


def _float_gelu(call: Call) -> Value:
    return call.b.op(f"com.microsoft.{'FastGelu' if call.option('approximate') else 'Gelu'}", call[0])


def _float_hard_swish(call: Call) -> Value:
    b, x = call.b, call[0]
    gate = call.clipped(b.op("Add", x, constant(3, x.dtype)), (0, 6))
    return b.op("Div", b.op("Mul", x, gate), constant(6, x.dtype))


def _float_elu(call: Call) -> Value:
    b, x = call.b, call[0]
    negative = b.op("Sub", b.op("Exp", x), constant(1, x.dtype))
    return b.op("Where", b.op("Less", x, constant(0, x.dtype)), negative, x)


def _float_l2_normalization(call: Call) -> Value:
    b, x = call.b, call[0]
    length = b.op("Sqrt", b.op("ReduceSum", b.op("Mul", x, x), constant([-1], np.int64)))
    return call.clipped(b.op("Div", x, call.clipped(length, (1e-6, math.inf))), call.activation)


def _elu(x: _Floats) -> _Floats:
    return np.where(x < 0, np.exp(x).astype(np.float32) - np.float32(1), x)


OPERATORS: Mapping[str, Translation] = {
    "RELU": _clip((0, math.inf)),
    "RELU6": _relu6,
    "RELU_N1_TO_1": _clip((-1, 1)),
    "RELU_0_TO_1": _clip((0, 1)),
    "LEAKY_RELU": _Function(lambda call: call.b.op("LeakyRelu", call[0], alpha=call.real("alpha")), _leaky_relu),
    "LOGISTIC": _Function(_onnx("Sigmoid"), partial(_sigmoid, False)),
    "TANH": _Function(_onnx("Tanh"), partial(_sigmoid, True)),
    "HARD_SWISH": _Function(_float_hard_swish, _hard_swish),
    "ELU": _Function(_float_elu, partial(_through_floats, _elu)),
    "GELU": _Function(_float_gelu, _gelu),
    "ABS": _Function(_onnx("Abs"), lambda call, x: _rescaled(call, abs(x))),
    "RSQRT": _Function(lambda call: call.b.op("Reciprocal", call.b.op("Sqrt", call[0])), _rsqrt),
    "EXP": _Function(_onnx("Exp"), partial(_through_floats, np.exp)),
    "L2_NORMALIZATION": _Function(_float_l2_normalization),
    "SQUARE": _Function(lambda call: call.b.op("Mul", call[0], call[0])),
    "LOG_SOFTMAX": _Function(lambda call: call.b.op("LogSoftmax", call[0], axis=-1)),
    **{op.upper(): _Function(_onnx(op)) for op in ("Ceil", "Cos", "Floor", "Log", "Neg", "Round", "Sin", "Sqrt")},
}
