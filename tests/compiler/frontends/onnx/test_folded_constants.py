"""Constants after a layer fold into it only where its result stays the same."""

import numpy as np
from numpy import float32, int8, int32, uint8

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close, on_host

NPU = MACHINES[2]


def few_bits(model):
    """A product of 3-bit numbers, whose sums have the scale 1/32."""
    x = model.dequantize(model.feed(model.array([64, 32], uint8) // 32), Quantization(0.25, uint8(0)))
    weights = model.dequantize(model.array([32, 6], int8) // 32, Quantization(0.125, int8(0)))
    return x, weights


def normalized(model, shift):
    statistics = (np.full(6, number, float32) for number in (1, shift, 0, 1))
    return model.node("BatchNormalization", model.node("MatMul", *few_bits(model)), *statistics, epsilon=0.0)


def test_constants_that_would_wrap_the_sums_stay_out_of_them(tmp_path):
    model, wanted = Model(), Quantization(0.05, int8(0))
    x = model.dequantize(model.feed(np.full([1, 3, 2, 2], 127, int8)), Quantization(1e-3, int8(0)))
    weights = model.dequantize(np.full([1, 3, 1, 1], 127, int8), Quantization(1e-6, int8(0)))
    large = model.dequantize(int32([2e9]), Quantization(1e-9, int32(0)))
    thrice = model.node("Conv", x, weights)
    for _ in range(3):
        thrice = model.node("Add", thrice, float32(1))
    results = {
        model.quantize(model.node("Add", model.node("Conv", x, weights, large), float32(0.5)), wanted): 50,
        model.quantize(thrice, wanted): 60,
        # This one fits, until the products are added to it.
        model.quantize(model.node("Add", model.node("Conv", x, weights), float32(2.14747)), wanted): 43,
    }
    outputs = model.output(*results).run(tmp_path, NPU).outputs
    assert {name: np.unique(outputs[name]).item() for name in results} == results


def test_a_shift_between_two_sums_is_not_rounded(tmp_path):
    model = Model()
    y = model.quantize(normalized(model, 0.45 / 32), Quantization(0.1003, int8(0)))
    result = model.output(y).run(tmp_path, NPU)
    assert_close(result.outputs[y], model.expected()[y])
    assert result.report.macs.accelerator == result.report.macs.total


def test_a_shift_that_changes_no_byte_is_folded(tmp_path):
    model = Model()
    # With three sums to a step, the bytes change midway between two sums.
    model.output(model.quantize(normalized(model, 5.3 / 32), Quantization(3 / 32, int8(0))))
    model.output(model.quantize(normalized(model, 5 / 32), Quantization(0.1003, int8(0))))
    result = model.run(tmp_path, NPU)
    for name, expected in model.expected().items():
        assert_close(result.outputs[name], expected)
    assert on_host(result.report) == []


def test_a_float_bias_is_rounded_as_in_onnx_runtime(tmp_path):
    model, wanted = Model(), Quantization(0.1003, uint8(100))
    rounded, clipped = (model.node("Gemm", *few_bits(model), model.array([6])) for _ in range(2))
    model.output(model.quantize(rounded, wanted), model.quantize(model.node("Relu", clipped), wanted))
    result = model.run(tmp_path, NPU)
    for name, expected in model.expected().items():
        assert_close(result.outputs[name], expected)
    assert on_host(result.report) == []
