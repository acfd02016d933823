"""Elementwise operators with two operands, which broadcast."""

from collections.abc import Mapping

import numpy as np

from systolab.compiler.frontends.onnx.graph.nodes import Value
from systolab.compiler.frontends.tflite.call import Call, Translation
from systolab.compiler.frontends.tflite.fixed_point import scaling_of

_HEADROOM = 20
"""The bits by which TFLite shifts both operands of a sum to the left, before it brings them to one scale."""


def _add(call: Call) -> Value:
    """The operand with the larger scale is halved, which is exact. Only the other needs a pass of its own."""
    if not call.is_quantized:
        return call.clipped(call.b.op("Add", call[0], call[1]), call.activation)
    fine, coarse = sorted((0, 1), key=lambda side: call.quantization(side).scale)
    common = 2 * call.quantization(coarse).scale
    shape = np.broadcast_shapes(call[0].shape, call[1].shape)
    innermost = max((axis for axis, length in enumerate(shape) if length > 1), default=0)
    addend = call.rescale(
        call[fine],
        scaling_of(call.quantization(fine).scale / common),
        None,
        zero_point=call.quantization(fine).zero_point,
        left_shift=_HEADROOM,
        shape=shape[innermost:],  # The npu can repeat an addend along any other axis.
    )
    return call.rescale(
        call[coarse],
        scaling_of(common / (2**_HEADROOM * call.result.scale)),
        call.result.clamp(call.activation),
        zero_point=call.quantization(coarse).zero_point,
        left_shift=_HEADROOM - 1,
        addend=addend,
    )


OPERATORS: Mapping[str, Translation] = {"ADD": _add}
