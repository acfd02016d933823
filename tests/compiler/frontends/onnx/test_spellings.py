"""Exporters spell one network in many ways. Each must come out as integer layers, with nothing between them."""

import numpy as np
import pytest
from numpy import float32, int8

from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx import load
from systolab.compiler.ir.query import body
from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close

USUAL, OTHER = Quantization(0.03, int8(-5)), Quantization(0.045, int8(20))
POSITIVE = Quantization(0.02, int8(-128))
FREE = {"arith.constant", "func.return", "linalg.broadcast", "linalg.fill"} | {
    f"tensor.{name}" for name in ("empty", "expand_shape", "collapse_shape")
}


def conv(model, x, channels=8, **attributes):
    weights, scales = model.weights([8, channels, 3, 3])
    return model.node("Conv", x, weights, model.bias(scales * float32(USUAL.scale)), **attributes)


def dense(model, x, length):
    weights, scales = model.weights([length, 10], axis=1)
    return model.node("Add", model.node("MatMul", x, weights), model.bias(scales * float32(USUAL.scale)))


def flatten_channels_first(model, x):
    return dense(model, model.node("Flatten", model.rounded(conv(model, x), USUAL)), 8 * 4 * 4)


def flatten_by_computed_shape(model, x):
    y = model.rounded(conv(model, x), USUAL)
    batch = model.node("Unsqueeze", model.node("Gather", model.node("Shape", y), 0), [0])
    return dense(model, model.node("Reshape", y, model.node("Concat", batch, [-1], axis=0)), 8 * 4 * 4)


def transposed_weights(model, x):
    weights = model.node("Transpose", model.weights([10, 8 * 6 * 6])[0])
    return model.node("MatMul", model.node("Flatten", x), weights)


def weights_quantized_in_the_graph(model, x):
    weights = model.rounded(model.array([8, 8, 3, 3]) / 9, Quantization(0.004, int8(0)))
    return model.node("Conv", x, weights, model.array([8]))


def relu6(model, x):
    return model.node("Clip", conv(model, x), float32(0), float32(1.5))


def relu_on_its_own(model, x):
    return model.node("Relu", model.rounded(conv(model, x), OTHER))


def quantized_only_ahead_of_layers(model, x):
    """The normalization only scales. A shift folds only where no byte changes."""
    statistics = model.array([8]), np.zeros(8, float32), np.zeros(8, float32), np.ones(8, float32)
    y = model.node("Relu", model.node("BatchNormalization", conv(model, x), *statistics))
    return model.node("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2])


def explicit_padding(model, x):
    padded = model.rounded(model.node("Pad", x, [0, 0, 0, 1, 0, 0, 1, 2]), USUAL)
    return conv(model, padded, strides=[2, 2])


def padding_with_channels_last(model, x):
    padded = model.node("Pad", model.node("Transpose", x, perm=[0, 2, 3, 1]), [0, 1, 0, 0, 0, 2, 1, 0])
    return conv(model, model.node("Transpose", padded, perm=[0, 3, 1, 2]))


def padding_ahead_of_a_max_pool(model, x):
    padded = model.node("Pad", model.rounded(conv(model, x), POSITIVE), [0, 0, 1, 1, 0, 0, 1, 1])
    return model.node("MaxPool", padded, kernel_shape=[3, 3], strides=[2, 2])


def residual(model, x):
    return model.node("Relu", model.node("Add", model.rounded(conv(model, x, pads=[1] * 4), OTHER), x))


def mean_for_a_pool(model, x):
    return model.node("ReduceMean", model.node("Transpose", x, perm=[0, 2, 3, 1]), axes=[1, 2], keepdims=0)


def dropout_and_identity(model, x):
    return conv(model, model.node("Identity", model.node("Dropout", x)))


SPELLINGS = [
    flatten_channels_first,
    flatten_by_computed_shape,
    transposed_weights,
    weights_quantized_in_the_graph,
    relu6,
    relu_on_its_own,
    quantized_only_ahead_of_layers,
    explicit_padding,
    padding_with_channels_last,
    padding_ahead_of_a_max_pool,
    residual,
    mean_for_a_pool,
    dropout_and_identity,
]


def add_channels_last(model, spelling):
    """As tf2onnx does, transposes stand between the model's ports and its layers."""
    x = model.dequantize(model.node("Transpose", model.input([1, 6, 6, 8], int8), perm=[0, 3, 1, 2]), USUAL)
    y = model.quantize(spelling(model, x), OTHER)
    is_image = spelling not in (flatten_channels_first, flatten_by_computed_shape, transposed_weights, mean_for_a_pool)
    return model.output(model.node("Transpose", y, perm=[0, 2, 3, 1]) if is_image else y)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_nothing_is_left_for_the_host(spelling, tmp_path):
    with mlir_context():
        module = load(add_channels_last(Model(), spelling).save(tmp_path), Request()).module
        names = {op.operation.name for op in body(module.body.operations[0])} - FREE
    assert names
    assert all(name.startswith("standalone.") for name in names), names


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_values(machine, tmp_path):
    model = Model()
    for spelling in SPELLINGS:
        add_channels_last(model, spelling)
    outputs = model.run(tmp_path, machine).outputs
    for spelling, (name, expected) in zip(SPELLINGS, model.expected(optimize=False).items(), strict=True):
        assert_close(outputs[name], expected, tolerance=1, name=spelling.__name__)
        assert np.mean(outputs[name] == expected) > 0.85, spelling.__name__


@pytest.mark.parametrize("machine", MACHINES, ids="-".join)
def test_host_operators_between_layers(machine, tmp_path):
    """They take the layers' results as those lie, with channels last."""
    model = Model()
    x = model.rounded(conv(model, model.dequantize(model.input([2, 3, 8, 8], int8), USUAL), channels=3), USUAL)
    other = model.rounded(conv(model, x, pads=[1] * 4), OTHER)
    gate = model.node("Sigmoid", model.node("GlobalAveragePool", x))
    shuffled = model.node("Transpose", model.node("Reshape", x, [2, 2, 4, 6, 6]), perm=[0, 2, 1, 3, 4])
    results = [
        model.node("Concat", x, other, axis=1),
        model.node("Concat", x, model.node("Tanh", x), axis=-1),
        model.node("Mul", x, gate),
        model.node("LeakyRelu", x, alpha=0.1),
        model.node("PRelu", x, model.array([8, 1, 1])),
        model.node("HardSwish", x),
        model.node("Resize", x, None, float32([1, 1, 2, 2]), mode="nearest"),
        model.node("Resize", x, None, None, [2, 8, 9, 4], mode="linear"),
        conv(model, model.node("Reshape", shuffled, [2, 8, 6, 6])),
        model.node("Slice", x, [1, 5], [7, 0], [1, 3], [2, -2]),
        model.node("Pad", x, [0, 0, 2, 1, 0, 0, 1, -1], mode="reflect"),
        model.node("DepthToSpace", x, blocksize=2),
        model.node("Softmax", x, axis=1),
        model.node("ConvTranspose", x, model.weights([8, 3, 2, 2], axis=1)[0], strides=[2, 2]),
        model.node("Transpose", model.node("Reshape", x, [2, 9, 32]), perm=[2, 0, 1]),
    ]
    outputs = model.output(*(model.quantize(y, USUAL) for y in results)).run(tmp_path, machine).outputs
    for name, expected in model.expected(optimize=False).items():
        assert_close(outputs[name], expected, tolerance=2, name=name)
        assert np.mean(outputs[name] == expected) > 0.9, name


def test_onnx_runtimes_own_operators(tmp_path):
    model, given, wanted = Model(), Quantization(0.03, np.uint8(120)), Quantization(0.02, np.uint8(90))
    a, b = ((model.input([1, 4, 5, 6], np.uint8), *given.operands) for _ in range(2))
    overhanging = {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    nodes = [
        ("QLinearMul", [*a, *b, *wanted.operands], {}),
        ("QLinearSigmoid", [*a, *wanted.operands], {}),
        ("QLinearLeakyRelu", [*a, *wanted.operands], {"alpha": 0.2}),
        ("QLinearSoftmax", [*a, float32(1 / 256), np.uint8(0)], {"axis": -1, "opset": 13}),
        ("QLinearSoftmax", [*a, float32(1 / 256), np.uint8(0)], {"opset": 11}),
        ("QLinearConcat", [*wanted.operands, *a, *b], {"axis": 1}),
        ("QLinearWhere", [model.feed(model.array([1, 4, 5, 6]) > 0), *a, *b, *wanted.operands], {}),
        ("QLinearGlobalAveragePool", [*a, *wanted.operands], {"channels_last": 1}),
        ("QLinearAveragePool", [*a, *wanted.operands], {"kernel_shape": [2, 2], "strides": [2, 2]}),
        ("QLinearAveragePool", [*a, *wanted.operands], overhanging),
        ("NhwcMaxPool", a[:1], {"kernel_shape": [2, 2]}),
        ("DynamicQuantizeMatMul", [model.input([3, 8]), model.array([8, 4], int8), float32(0.01)], {}),
    ]
    model.output(*(model.node(f"com.microsoft.{op}", *operands, **attributes) for op, operands, attributes in nodes))
    model.output(model.node("Resize", a[0], None, None, [1, 4, 9, 13], mode="linear"))
    outputs = model.run(tmp_path).outputs
    for name, expected in model.expected().items():
        assert_close(outputs[name], expected, tolerance=1e-5 if expected.dtype == float32 else 1, name=name)


def test_a_layer_with_a_float_result_keeps_its_whole_bias(tmp_path):
    model = Model()
    x = model.dequantize(model.input([3, 20], int8), USUAL)
    y = model.node("Gemm", x, model.weights([20, 6], axis=1)[0], model.array([6]))
    result = model.output(y).run(tmp_path, ("tile", "model"))
    assert_close(result.outputs[y], model.expected(optimize=False)[y], tolerance=2e-6)
    assert result.report.macs.accelerator == 3 * 20 * 6
