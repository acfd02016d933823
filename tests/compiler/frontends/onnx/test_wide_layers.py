"""Layers with 16-bit operands run on the array, and their sums are exact."""

import numpy as np
import pytest
from numpy import float32, int8, int16, int64, uint8, uint16

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close


def slow(machine):
    return pytest.param(machine, marks=pytest.mark.slow)


@pytest.mark.parametrize("machine", [*map(slow, MACHINES[:2]), MACHINES[2]], ids="-".join)
def test_sums_are_exact_beyond_32_bits(machine, tmp_path):
    model, expected, depth = Model(opset=21), {}, 900
    zero_points = [(int16(0), int8(0)), (int16(-12345), int8(7)), (uint16(40000), uint8(3)), (uint16(513), int16(-300))]
    for zero_point_pair in zero_points:
        x, w = (model.array([3, depth], zero.dtype) for zero in zero_point_pair)
        x[0], w[0] = np.iinfo(x.dtype).min, np.iinfo(w.dtype).max
        sums = (x.astype(int64) - zero_point_pair[0]) @ (w.T.astype(int64) - zero_point_pair[1])
        assert abs(sums).max() > 2**31
        sides = zip((model.feed(x), w.T), zero_point_pair, strict=True)
        y = model.node("MatMul", *(model.dequantize(side, Quantization(0.5, zero)) for side, zero in sides))
        expected[y] = sums.astype(float32) / 4
    result = model.output(*expected).run(tmp_path, machine)
    for name, array in expected.items():
        assert_close(result.outputs[name], array)
    if machine[1] == "model":
        assert result.report.macs.accelerator == (2 + 2 + 2 + 4) * 3 * 3 * depth


@pytest.mark.parametrize("machine", [MACHINES[1], slow(MACHINES[2])], ids="-".join)
def test_a_network_agrees_with_onnx_runtime(machine, tmp_path):
    model, given, inner = Model(opset=21), Quantization(1e-4, uint16(30001)), Quantization(2e-4, int16(-777))
    x = model.dequantize(model.input([1, 4, 6, 6], uint16), given)
    weights, scales = model.weights([6, 2, 3, 3])
    y = model.node("Conv", x, weights, model.bias(scales * float32(given.scale)), group=2, pads=[1, 0, 1, 2])
    y = model.quantize(model.node("Relu", y), inner)
    flat = model.node("Flatten", model.dequantize(y, inner))
    z = model.quantize(model.node("Gemm", flat, model.weights([5, 216])[0], model.array([5]), transB=1), inner)
    result = model.output(y, z).run(tmp_path, machine)
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, tolerance=1, name=name)
    assert result.report.macs.accelerator == 2 * (216 * 18 + 5 * 216)


def test_a_sum_that_could_overflow_stays_on_the_host(tmp_path):
    model, depth = Model(opset=21), 33_026
    x = model.dequantize(model.input([1, depth], int16), Quantization(1e-4, int16(0)))
    report = model.output(model.node("MatMul", x, model.weights([depth, 2], 1)[0])).run(tmp_path, MACHINES[1]).report
    assert report.macs.accelerator == 0
    assert any("sums of over 33,025 products could overflow" in (op.reason or "") for op in report.ops)
