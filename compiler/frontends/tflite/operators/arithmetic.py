"""Elementwise operators with two operands, which broadcast."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from systolab.compiler.dialect.quantized import MAX_FACTOR, MAX_SHIFT
from systolab.compiler.frontends.onnx.graph.nodes import Own, Shape, Unsupported, Value, constant
from systolab.compiler.frontends.tflite.call import Call, Translation
from systolab.compiler.frontends.tflite.fixed_point import scaled, scaling_of, split

_HEADROOM = 20
"""The bits by which TFLite shifts both operands of a sum to the left, before it brings them to one scale."""
_SQUARE_HEADROOM = 7


@dataclass(frozen=True)
class _Binary:
    on_floats: Callable[[Call], Value]
    """This also serves integers that are not quantized."""
    on_bytes: Callable[[Call], Value] | None = None

    def __call__(self, call: Call) -> Value:
        if not call.is_quantized:
            return call.clipped(self.on_floats(call), call.activation)
        if self.on_bytes is None or not call[0].dtype == call[1].dtype == call.result.dtype:
            raise Unsupported(f"on {call[0].dtype.name}")
        for x, other in ((0, 1), (1, 0)):
            number = call[other].data
            if number is not None and number.size and (number == number.flat[0]).all() and _fills(call, x):
                # With one number for the other operand it is a function of one byte. The builder folds its table.
                values = {x: _every_byte(call, x), other: constant(number.flat[0], number.dtype)}
                table = self.on_bytes(replace(call, values=[values[0], values[1]])).data
                assert table is not None
                return call.b.reshape(call.lookup(call[x], table), _shape(call))
        return self.on_bytes(call)


def _shape(call: Call) -> Shape:
    return np.broadcast_shapes(call[0].shape, call[1].shape)


def _fills(call: Call, side: int) -> bool:
    return call[side].size == math.prod(_shape(call))


def _every_byte(call: Call, side: int) -> Value:
    return constant(call.quantization(side).levels, call[side].dtype)


def _onnx(op: str) -> Callable[[Call], Value]:
    return lambda call: call.b.op(op, call[0], call[1])


def _to_common_scale(call: Call, side: int, headroom: int, shape: Shape = ()) -> Value:
    """An operand as i32, in units of twice the larger scale, with `headroom` bits below that unit."""
    given = call.quantization(side)
    scaling = scaling_of(given.scale / _common_scale(call))
    return call.rescale(call[side], scaling, None, zero_point=given.zero_point, left_shift=headroom, shape=shape)


def _common_scale(call: Call) -> float:
    return 2 * max(call.quantization(side).scale for side in (0, 1))


def _scaled_sum(op: str, call: Call) -> Value:
    """A sum or a difference as TFLite defines it. The npu cannot add two tensors of i32."""
    terms = [_to_common_scale(call, side, _HEADROOM) for side in (0, 1)]
    total = call.b.because("no form that the npu has gives TFLite's bytes with these scales").op(op, *terms)
    return _finished_sum(call, total)


def _finished_sum(call: Call, x: Value, zero_point: int = 0, left_shift: int = 0, addend: Value | None = None) -> Value:
    scaling = scaling_of(_common_scale(call) / (2**_HEADROOM * call.result.scale))
    clamp = call.result.clamp(call.activation)
    return call.rescale(x, scaling, clamp, zero_point=zero_point, left_shift=left_shift, addend=addend)


def _add_in_two_passes(call: Call) -> Value:
    """The operand with the larger scale is halved, which is exact. Only the other needs a pass of its own."""
    fine, coarse = sorted((0, 1), key=lambda side: call.quantization(side).scale)
    shape = _shape(call)
    innermost = max((axis for axis, length in enumerate(shape) if length > 1), default=0)
    addend = _to_common_scale(call, fine, _HEADROOM, shape[innermost:])  # It can repeat along any other axis.
    return _finished_sum(call, call[coarse], call.quantization(coarse).zero_point, _HEADROOM - 1, addend)


def _on_all_pairs(translation: Callable[[Call], Value], call: Call) -> Value:
    return translation(replace(call, values=[call.b.reshape(_every_byte(call, 0), (256, 1)), _every_byte(call, 1)]))


def _add(call: Call) -> Value:
    """In one pass with factors of 16 bits, if that gives the same byte for all 65,536 pairs."""
    sides, clamp = [call.quantization(side) for side in (0, 1)], call.result.clamp(call.activation)
    ratios = [side.scale / call.result.scale for side in sides]
    shift = min(math.floor(math.log2(MAX_FACTOR / max(ratios))), MAX_SHIFT)
    if shift < 1 or (call[0].is_known and call[1].is_known):
        return _add_in_two_passes(call)
    factors = tuple(round(ratio * 2**shift) for ratio in ratios)
    terms = [(side.levels - side.zero_point) * factor for side, factor in zip(sides, factors, strict=True)]
    sums = ((np.add.outer(*terms) + (1 << shift >> 1)) >> shift) + clamp.zero_point
    if (np.clip(sums, clamp.low, clamp.high) != _on_all_pairs(_add_in_two_passes, call).data).any():
        return _add_in_two_passes(call)
    rank, zero_points = len(_shape(call)), tuple(side.zero_point for side in sides)
    operands = [call.b.reshape(x, (1,) * (rank - x.rank) + x.shape) for x in (call[0], call[1])]
    attributes = {"zero_points": zero_points, "factors": factors, "shift": shift, "clamp": clamp}
    return call.b.own(Own.ADD, operands, call.result.dtype, _shape(call), **attributes)


def _add_negated(add: Callable[[Call], Value], call: Call) -> Value:
    """Flipping all bits of a byte and of its zero point negates their difference."""
    tensor, flip = call.tensor(1), int(np.invert(call[1].dtype.type(0)))
    operator = replace(call.operator, inputs=[call.tensor(0), replace(tensor, zero_points=flip - tensor.zero_points)])
    return add(Call(call.b, operator, [call[0], call.lookup(call[1], flip - call.quantization(1).levels)]))


def _sub(call: Call) -> Value:
    """Halves do not round alike on both sides of zero, so in rare cases the negated sum is another byte."""
    negated = _on_all_pairs(partial(_add_negated, _add_in_two_passes), call)
    if np.any(negated.data != _on_all_pairs(partial(_scaled_sum, "Sub"), call).data):
        return _scaled_sum("Sub", call)
    return _add_negated(_add, call)


def _product(call: Call, x: Value, ratio: float) -> Value:
    """`x`, which is quantized as the first operand is, times the second."""
    zero_points = tuple(call.quantization(side).zero_point for side in (0, 1))
    products = call.b.own(Own.WIDE_PRODUCT, [x, call[1]], np.int32, _shape(call), zero_points=zero_points)
    return call.rescale(products, scaling_of(ratio), call.result.clamp(call.activation))


def _mul(call: Call) -> Value:
    return _product(call, call[0], call.quantization(0).scale * call.quantization(1).scale / call.result.scale)


def _prelu(call: Call) -> Value:
    """The positive and the negative part each give the zero point where the other counts, so they can be added."""
    given, clamp = call.quantization(0), call.result.clamp()
    if not _fills(call, 0):
        raise Unsupported("with slopes that its input would have to be repeated for")
    positive = scaled(np.maximum(given.levels - given.zero_point, 0), *split(given.scale / call.result.scale))
    below = call.lookup(call[0], np.minimum(given.levels, given.zero_point))
    parts = [
        call.b.reshape(call.lookup(call[0], np.minimum(positive + clamp.zero_point, clamp.high)), _shape(call)),
        _product(call, below, given.scale * call.quantization(1).scale / call.result.scale),
    ]
    attributes = {"zero_points": (clamp.zero_point,) * 2, "factors": (2, 2), "shift": 1, "clamp": clamp}
    return call.b.own(Own.ADD, parts, call.result.dtype, _shape(call), **attributes)


def _squared_difference(call: Call) -> Value:
    b = call.b.because("the npu cannot square a difference of 16 bits")
    difference = b.op("Sub", *(_to_common_scale(call, side, _SQUARE_HEADROOM) for side in (0, 1)))
    scaling = scaling_of(_common_scale(call) ** 2 / (4**_SQUARE_HEADROOM * call.result.scale))
    return call.rescale(b.op("Mul", difference, difference), scaling, call.result.clamp())


def _float_squared_difference(call: Call) -> Value:
    difference = call.b.op("Sub", call[0], call[1])
    return call.b.op("Mul", difference, difference)


def _extreme(op: str, call: Call) -> Value:
    """TFLite compares the bytes as they are."""
    return _onnx(op)(call.because("the npu compares the bytes of one window, but not those of two tensors"))


def _add_n(call: Call) -> Value:
    if call.is_quantized:
        raise Unsupported(f"on {call.output.dtype.name}")
    return reduce(partial(call.b.op, "Add"), (call[i] for i in range(len(call.values))))


OPERATORS: Mapping[str, Translation] = {
    "ADD": _Binary(_onnx("Add"), _add),
    "SUB": _Binary(_onnx("Sub"), _sub),
    "MUL": _Binary(_onnx("Mul"), _mul),
    "DIV": _Binary(_onnx("Div")),
    "POW": _Binary(_onnx("Pow")),
    "MAXIMUM": _Binary(_onnx("Max"), partial(_extreme, "Max")),
    "MINIMUM": _Binary(_onnx("Min"), partial(_extreme, "Min")),
    "SQUARED_DIFFERENCE": _Binary(_float_squared_difference, _squared_difference),
    "PRELU": lambda call: _prelu(call) if call.is_quantized else _onnx("PRelu")(call),
    "ADD_N": _add_n,
}
