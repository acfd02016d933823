"""Each quantized convolution and matrix product equals ONNX Runtime's integer kernel bit for bit, on every machine."""

import numpy as np
import pytest
from numpy import float32, int8, int32, uint8

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close

CONVOLUTIONS = {
    "pointwise": ([1, 19, 5, 4], [21, 19, 1, 1], {}),
    "padded": ([2, 5, 7, 6], [9, 5, 3, 3], {"pads": [1, 0, 2, 1]}),
    "stem": ([1, 3, 15, 15], [8, 3, 7, 7], {"strides": [2, 2], "pads": [3] * 4}),
    "dilated": ([1, 4, 11, 9], [5, 4, 3, 2], {"dilations": [2, 3], "strides": [1, 2]}),
    "same_upper": ([1, 4, 8, 7], [5, 4, 3, 2], {"auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    "same_lower": ([1, 4, 8, 7], [5, 4, 3, 2], {"auto_pad": "SAME_LOWER", "strides": [2, 2]}),
    "one_axis": ([2, 6, 17], [7, 6, 4], {"pads": [2, 1], "strides": [3]}),
    "three_axes": ([1, 3, 4, 5, 4], [4, 3, 2, 3, 2], {"pads": [1, 0, 1, 0, 1, 1]}),
    "grouped": ([1, 6, 6, 6], [9, 2, 3, 3], {"group": 3, "pads": [1] * 4}),
    "depthwise": ([1, 18, 7, 7], [18, 1, 3, 3], {"group": 18, "pads": [1] * 4, "strides": [2, 2]}),
    "multiplier": ([1, 4, 5, 5], [8, 1, 3, 3], {"group": 4}),
    "one_filter": ([1, 1, 5, 5], [1, 1, 2, 2], {}),
}
PRODUCTS = {
    "matrices": ([5, 33], [33, 18]),
    "tokens": ([2, 3, 20], [20, 9]),
    "batched": ([2, 3, 4, 10], [2, 3, 10, 5]),
    "broadcast": ([2, 1, 4, 10], [3, 10, 5]),
    "vector_first": ([12], [12, 5]),
    "vector_last": ([4, 12], [12]),
}


def check(model, folder, machine):
    """All the model's layers make one program, which costs much less than a program for each."""
    result = model.run(folder, machine)
    for name, expected in model.expected().items():
        assert len(np.unique(expected)) > 2, "the case saturates, and so shows nothing"
        assert_close(result.outputs[name], expected, name=next(n.name for n in model.nodes if name in n.output))
    return result.report


def spanning(terms, dtype):
    """An output quantization that a sum of so many products of bytes, each scaled by 0.01, fills."""
    return Quantization(0.02 * np.sqrt(terms), dtype(9 if dtype is int8 else 120))


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
@pytest.mark.parametrize(
    ("image_type", "filter_type"), [pytest.param(uint8, int8, marks=pytest.mark.slow), (uint8, uint8), (int8, int8)]
)
def test_convolutions(image_type, filter_type, machine, tmp_path):
    model = Model()
    for name, (image, filters, attributes) in CONVOLUTIONS.items():
        x = model.input(image, image_type), float32(0.01), image_type(100 if image_type is uint8 else -7)
        scales = model.random.uniform(0.005, 0.01, filters[0]).astype(float32)
        zero_point = uint8(131) if filter_type is uint8 else np.zeros(filters[0], int8)
        w = model.array(filters, filter_type), scales if filter_type is int8 else scales[0], zero_point
        y = spanning(np.prod(filters[1:]), image_type).operands
        bias = model.random.integers(-9000, 9000, filters[0], int32)
        model.output(model.node("QLinearConv", *x, *w, *y, bias, name=name, **attributes))
    report = check(model, tmp_path, machine)
    placed = {op.location for op in report.ops if op.placement == "accelerator"}
    assert machine[1] == "cpu" or placed >= {"pointwise", "padded", "stem", "dilated", "one_axis"}


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_matrix_products(machine, tmp_path):
    model = Model()
    for name, (lhs, rhs) in PRODUCTS.items():
        a = model.input(lhs, uint8), float32(0.01), uint8(117)
        y = spanning(lhs[-1], uint8).operands
        known, unknown = model.array(rhs, int8), model.input(rhs, uint8)
        model.output(model.node("QLinearMatMul", *a, known, float32(0.007), int8(3), *y, name=f"{name}_weights"))
        model.output(model.node("QLinearMatMul", *a, unknown, float32(0.007), uint8(140), *y, name=name))
    report = check(model, tmp_path, machine)
    assert report.macs.total == 2 * sum((np.ones(lhs) @ np.ones(rhs)).sum() for lhs, rhs in PRODUCTS.values())
    assert machine[1] == "cpu" or report.macs.accelerator == report.macs.total


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_parameters_that_only_the_run_knows(machine, tmp_path):
    model = Model()
    zero, scale = model.feed(np.array(99, uint8)), model.feed(np.array(0.01, float32))
    image, filters, rows = (
        model.input([1, 3, 6, 5], uint8),
        model.array([4, 3, 3, 3], uint8),
        model.input([6, 20], uint8),
    )
    model.output(model.node("ConvInteger", image, filters, zero, uint8(7), pads=[1] * 4))
    # Seven bits: with a run-time zero point, no setting keeps ONNX Runtime from saturating where there is no VNNI.
    weights = model.array([20, 5], int8) // 2
    model.output(model.node("MatMulInteger", rows, weights, zero, model.input([5], int8)))
    y = spanning(27, uint8).operands
    bias = model.feed(np.arange(4, dtype=int32) * 999)
    model.output(model.node("QLinearConv", image, scale, zero, filters, scale, uint8(128), *y, bias))
    tokens, _, token_zero = model.node("DynamicQuantizeLinear", model.input([2, 4, 20]), results=3)
    model.output(model.node("MatMulInteger", tokens, model.array([20, 5], int8), token_zero))
    check(model, tmp_path, machine)


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_dense_layers_and_qdq(machine, tmp_path):
    model = Model()
    given, wanted = Quantization(0.02, uint8(120)), Quantization(0.02, uint8(100))
    for flags in ({}, {"transA": 1}, {"transB": 1}, {"alpha": 0.75}):
        a = model.input([9, 9], uint8), *given.operands
        b = model.array([9, 9], int8), model.random.uniform(1e-3, 2e-3, 9).astype(float32), np.zeros(9, int8)
        bias = model.random.integers(-9000, 9000, 9, int32)
        model.output(model.node("com.microsoft.QGemm", *a, *b, bias, *wanted.operands, **flags))
    for op, image, shape, flags in (
        ("Conv", [1, 6, 7, 7], [10, 6, 3, 3], {}),
        ("Gemm", [3, 40], [10, 40], {"transB": 1}),
    ):
        weights, scales = model.weights(shape)
        x = model.dequantize(model.input(image, uint8), given)
        y = model.node(op, x, weights, model.bias(scales * float32(given.scale)), **flags)
        model.output(model.quantize(y, wanted))
    report = check(model, tmp_path, machine)
    assert machine[1] == "cpu" or report.macs.accelerator == report.macs.total


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_ties_round_to_even_and_large_sums_round_as_float32(machine, tmp_path):
    model = Model()
    x, ones = np.arange(-128, 128, dtype=int8).reshape(1, 1, 16, 16), np.ones((2, 1, 1, 1), int8)
    bias, scales = int32([0, 2**25 + 2**19 - 1]), float32([0.5, 2**-20])
    unit = float32(1), int8(0)
    y = model.node("QLinearConv", model.feed(x), *unit, ones, scales, int8([0, 0]), *unit, bias)
    sums = (x + bias[:, None, None]).astype(float32)
    assert_close(model.output(y).run(tmp_path, machine).outputs[y], np.rint(sums * scales[:, None, None]).astype(int8))
