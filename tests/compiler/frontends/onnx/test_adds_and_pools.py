"""Additions and pools follow their documented formulas on every machine, within a step of ONNX Runtime."""

import math

import numpy as np
import pytest
from numpy import float32, int8, uint8

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close

POOLS = [
    {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]},
    {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1},
    {"kernel_shape": [3, 2], "auto_pad": "SAME_UPPER"},
    {"kernel_shape": [9, 8]},
]


def documented_add(a, b, quantizations):
    *sides, result = quantizations
    ratios = [float(float32(side.scale)) / float(float32(result.scale)) for side in sides]
    shift = min(31, math.floor(math.log2(65535 / max(ratios))))
    terms = zip((a, b), sides, ratios, strict=True)
    total = sum((x.astype(np.int64) - side.zero_point) * round(ratio * 2**shift) for x, side, ratio in terms)
    limits = np.iinfo(a.dtype)
    return np.clip(((total + (1 << (shift - 1))) >> shift) + result.zero_point, limits.min, limits.max).astype(a.dtype)


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_add_on_every_pair_of_bytes(machine, tmp_path):
    model, cases = Model(), {}
    for dtype, scales in ((uint8, (0.02, 0.03, 0.04)), (int8, (0.5, 0.001, 0.01)), (int8, (1e-4, 3e-4, 1e-2))):
        a, b = (grid.astype(dtype) for grid in np.mgrid[:256, :256])
        quantizations = [Quantization(scale, dtype(zero)) for scale, zero in zip(scales, (3, 120, 77), strict=True)]
        first, second, result = (quantization.operands for quantization in quantizations)
        y = model.node("com.microsoft.QLinearAdd", model.feed(a), *first, model.feed(b), *second, *result)
        cases[y] = documented_add(a, b, quantizations)
    result, oracle = model.output(*cases).run(tmp_path, machine), model.expected()
    for name, expected in cases.items():
        assert_close(result.outputs[name], expected)
        assert_close(result.outputs[name], oracle[name], tolerance=1)


def test_an_add_that_needs_floats_says_so(tmp_path):
    model, usual = Model(), Quantization(0.05, uint8(128))
    x = model.dequantize(model.input([1, 4, 5, 5], uint8), usual)
    row = model.dequantize(model.input([1, 4, 1, 1], uint8), usual)
    model.output(model.quantize(model.node("Add", x, row, name="far_apart"), Quantization(1e-5, uint8(128))))
    result = model.run(tmp_path)
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected)
    assert ["floats" in op.reason for op in result.report.ops if op.name == "Add"] == [True]


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
@pytest.mark.parametrize("dtype", [int8, uint8])
def test_pools(dtype, machine, tmp_path):
    model, exact = Model(), set()
    given, wanted = Quantization(0.05, dtype(90)), Quantization(0.031, dtype(100))
    image, line = model.input([2, 5, 9, 8], dtype), model.input([1, 3, 11], dtype)
    for x, attributes in [*((image, pool) for pool in POOLS), (line, {"kernel_shape": [3], "pads": [1, 2]})]:
        exact.add(model.node("MaxPool", x, **attributes))
        for with_padding in (0, 1):
            average = model.node(
                "AveragePool", model.dequantize(x, given), count_include_pad=with_padding, **attributes
            )
            model.output(model.quantize(average, wanted))
    exact.add(model.node("MaxPool", image, kernel_shape=[2, 2], dilations=[3, 2]))
    model.output(model.quantize(model.node("GlobalAveragePool", model.dequantize(image, given)), wanted))
    result = model.output(*sorted(exact)).run(tmp_path, machine)
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, tolerance=0 if name in exact else 1, name=name)
    assert any("different numbers of elements" in (op.reason or "") for op in result.report.ops)


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_an_average_is_a_sum_and_a_requantization(machine, tmp_path):
    model, given, wanted = Model(), Quantization(0.05, int8(-9)), Quantization(0.004, int8(-100))
    x = model.input([1, 200, 7, 7], int8)
    y = model.quantize(model.node("GlobalAveragePool", model.dequantize(x, given)), wanted)
    sums = (model.feeds[x].astype(np.int32) + 9).sum((2, 3), keepdims=True).astype(float32)
    steps = np.rint(sums * (float32(0.05) / float32(49) / float32(0.004)))
    assert_close(model.output(y).run(tmp_path, machine).outputs[y], np.clip(steps - 100, -128, 127).astype(int8))
