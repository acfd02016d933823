"""The reason that the report gives for each operator on the host is the true one."""

import pytest
from numpy import float16, float32, int8, int16, int32

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization

USUAL = Quantization(0.03, int8(-5))
NAME = "subject"


def image(m, shape=(1, 4, 5, 5)):
    return m.dequantize(m.input(shape, int8), USUAL)


def conv(m, *bias):
    return m.node("Conv", image(m), m.weights([4, 4, 3, 3])[0], *bias, name=NAME)


def with_a_byte_bias(m):
    """The result's step is far below the unit of the sums, even once they are shifted."""
    bias = m.dequantize(m.array([4], int8), Quantization(1e-7, int8(0)))
    return m.quantize(conv(m, bias), Quantization(1e-12, int8(0)))


def with_a_bias_at_run_time(m):
    x, w = m.input([1, 4, 5, 5], int8), m.array([4, 4, 3, 3], int8)
    operands = x, *USUAL.operands, w, *USUAL.operands, *USUAL.operands, m.feed(int32([1, 2, 3, 4]))
    return m.node("QLinearConv", *operands, name=NAME)


def in_float16(m):
    sides = (m.node("DequantizeLinear", m.input([4, 4], int8), float16(0.1)) for _ in range(2))
    return m.node("MatMul", *sides, name=NAME)


def scaled_by_row(m):
    rows = m.node("DequantizeLinear", m.input([3, 4], int8), float32([1, 2, 3]), axis=0)
    return m.quantize(m.node("MatMul", rows, m.weights([4, 5], axis=1)[0], name=NAME), USUAL)


CASES = {
    "no whole multiple of the scale of its sums": with_a_byte_bias,
    "its bias is no constant for each channel, so": with_a_bias_at_run_time,
    "its bias is no constant for each channel that": lambda m: m.quantize(conv(m, m.input([4])), USUAL),
    "an output of the model needs": lambda m: m.node("Relu", conv(m)),
    "the Sigmoid after it takes": lambda m: m.quantize(m.node("Sigmoid", conv(m)), USUAL),
    "quantized to int16": lambda m: m.quantize(conv(m), Quantization(0.1, int16(0))),
    "of its result is not one constant": lambda m: m.node("QuantizeLinear", conv(m), float32([1, 2, 3, 4])),
    "more than one positive scale and constant bounds": lambda m: m.quantize(
        m.node("Max", conv(m), m.input([1])), USUAL
    ),
    "its scales are not finite constants for each channel": scaled_by_row,
    "cast or rearranged as floats after it is dequantized": in_float16,
    "in floats, after a dequantization": lambda m: m.node("Add", image(m), image(m), name=NAME),
    "its operands are not dequantized bytes": lambda m: m.node("GlobalMaxPool", m.input([1, 2, 3, 3]), name=NAME),
    "it only moves data": lambda m: m.node("Concat", m.input([3], int8), m.input([2], int8), axis=0, name=NAME),
    "it is no quantized convolution": lambda m: m.node("CumSum", m.input([5]), 0, name=NAME),
    "more than two axes": lambda m: m.node("MaxPool", m.input([1, 2, 3, 3, 3], int8), kernel_shape=[2] * 3, name=NAME),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """All cases make one program. Each one's subject is named after its reason."""
    model = Model(21)
    for reason, build in CASES.items():
        model.output(build(model))
        next(node for node in model.nodes if node.name == NAME).name = reason
    return model.run(tmp_path_factory.mktemp("reasons"), MACHINES[2]).report.ops


@pytest.mark.parametrize("reason", CASES)
def test_reason(reason, rows):
    given = {op.reason for op in rows if (op.location, op.placement) == (reason, "host") and op.name != "Transpose"}
    assert len(given) == 1, given
    assert reason in given.pop()
