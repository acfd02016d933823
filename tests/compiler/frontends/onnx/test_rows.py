"""A quantized softmax or norm, in any spelling, stays on the npu and is within a step of ONNX Runtime."""

import numpy as np
import pytest
from numpy import float32, int8, uint8

import systolab
from tests.compiler.frontends.onnx.models import Model, Quantization, assert_close, on_host

INPUT = Quantization(0.06, int8(7))
PROBABILITY = Quantization(1 / 255, uint8(0))
NORMALIZED = Quantization(0.03, int8(-4))
LOWEST = np.finfo(float32).min


def bytes_in(m, shape, quantization=INPUT):
    """Dequantized bytes whose first row is constant."""
    array = m.array(shape, quantization.zero_point.dtype)
    array.reshape(-1, shape[-1])[0] = array.flat[0]
    return m.dequantize(m.feed(array), quantization)


def vector(m, shape, mean=0.0):
    return (mean + 0.3 * m.array(shape)).astype(float32)


def mean(m, x, **attributes):
    return m.node("ReduceMean", x, [-1], **attributes)


def softmax(shape, axis):
    return lambda m: m.node("Softmax", bytes_in(m, shape), axis=axis)


def spelt_softmax(m, x=None):
    x = x or bytes_in(m, (2, 5, 40))
    powers = m.node("Exp", m.node("Sub", x, m.node("ReduceMax", x, [-1])))
    return m.node("Div", powers, m.node("ReduceSum", powers, [-1]))


def softmax_without_maximum(m):
    powers = m.node("Exp", m.node("Div", bytes_in(m, (7, 33)), float32(2)))
    total = m.node("Unsqueeze", m.node("ReduceSum", powers, [1], keepdims=0), [1])
    return m.node("Mul", powers, m.node("Reciprocal", total))


def scores(m, length=21):
    q, k = (bytes_in(m, shape, Quantization(0.02, int8(3))) for shape in ((2, 3, length, 16), (2, 3, 16, length)))
    return m.node("Div", m.node("MatMul", q, k), float32(4))


def padding(m, length=21):
    visible = np.arange(length) < m.random.integers(1, length, (2, 1))
    return m.node("Cast", m.node("Unsqueeze", m.feed(visible.astype(np.int64)), [1, 2]), to=1)


def padding_mask(m):
    return m.node("Mul", m.node("Sub", float32(1), padding(m)), LOWEST)


def expanded_padding_mask(m):
    hidden = m.node("Sub", float32(1), m.node("Expand", padding(m), [2, 1, 21, 21]))
    return m.node("Where", m.node("Cast", hidden, to=9), LOWEST, hidden)


def masked(mask, values=scores):
    return lambda m: m.node("Softmax", m.node("Add", values(m), mask(m)), axis=-1)


def causal_and_padded(m):
    causal = m.node("Where", np.tri(21, dtype=bool), scores(m), float32(-np.inf))
    return m.node("Softmax", m.node("Add", padding_mask(m), causal), axis=-1)


def mask_between_reshapes(m):
    total = m.node("Add", m.node("Reshape", scores(m), [6, 21, 21]), m.input((21, 21)))
    return m.node("Softmax", m.node("Reshape", total, [2, 3, 21, 21]), axis=-1)


def classifier(m):
    weights = m.dequantize(m.array((30, 50), int8), Quantization(0.002, int8(0)))
    return m.node("Softmax", m.node("Gemm", bytes_in(m, (9, 30)), weights, vector(m, 50)), axis=1)


def layer_norm(m, x=None, length=50):
    return m.node("LayerNormalization", x or bytes_in(m, (2, 5, 50)), vector(m, length, 1), vector(m, length))


def norm_of_two_axes(m):
    return m.node("LayerNormalization", bytes_in(m, (4, 5, 6)), vector(m, (5, 6), 1), axis=1, epsilon=1e-3)


def pytorch_layer_norm(m, x=None):
    x = x or bytes_in(m, (2, 5, 50))
    centered = m.node("Sub", x, mean(m, x))
    deviation = m.node("Sqrt", m.node("Add", mean(m, m.node("Pow", centered, float32(2))), float32(1e-12)))
    return m.node("Add", m.node("Mul", m.node("Div", centered, deviation), vector(m, 50, 1)), vector(m, 50))


def keras_layer_norm(m):
    x = bytes_in(m, (6, 50))
    average = mean(m, x)
    centered = m.node("Sub", x, average)
    variance = m.node("Add", mean(m, m.node("Mul", centered, centered)), float32(1e-3))
    factor = m.node("Mul", m.node("Reciprocal", m.node("Sqrt", variance)), vector(m, 50, 1))
    return m.node("Add", m.node("Mul", x, factor), m.node("Sub", vector(m, 50), m.node("Mul", average, factor)))


def norm_of_channels(m):
    x = bytes_in(m, (2, 20, 3, 4))
    total = m.node("Div", m.node("ReduceSum", m.node("Mul", x, x), [1]), float32(20))
    inverse = m.node("Pow", m.node("Add", total, float32(1e-6)), float32(-0.5))
    return m.node("Mul", vector(m, (20, 1, 1), 1), m.node("Mul", x, inverse))


def dense(m, depth=300):
    return m.node("Add", m.node("MatMul", bytes_in(m, (2, 9, depth)), m.weights((depth, 50), 1)[0]), vector(m, 50))


def wide(m):
    return m.node("Add", dense(m), bytes_in(m, (2, 9, 50)))


def skip_layer_norm(m):
    product = m.node("MatMul", bytes_in(m, (2, 9, 30)), m.weights((30, 50), 1)[0])
    parameters = vector(m, 50, 1), vector(m, 50), vector(m, 50)
    return m.node("com.microsoft.SkipLayerNormalization", product, bytes_in(m, (2, 9, 50)), *parameters)


def sums_at_their_limit(m):
    """Weights of one sign, and inputs that are all extreme."""
    x = m.dequantize(m.feed(np.array([[-128], [127], [8]], int8).repeat(2000, 1)), INPUT)
    weights = np.abs(m.array((2000, 50), int8) // m.random.integers(2, 9, 50, int8))
    return layer_norm(m, m.node("MatMul", x, m.dequantize(weights, Quantization(0.01, int8(0)))))


SOFTMAXES = {
    "last axis": softmax((3, 7, 50), -1),
    "first axis": softmax((30, 4, 5), 0),
    "channels": softmax((2, 21, 4, 5), 1),
    "spelt out": spelt_softmax,
    "no maximum": softmax_without_maximum,
    "sums": lambda m: m.node("Softmax", scores(m), axis=-1),
    "classifier": classifier,
}
MASKED = {
    "padding": masked(padding_mask),
    "expanded padding": masked(expanded_padding_mask),
    "bytes": masked(padding_mask, lambda m: bytes_in(m, (2, 3, 21, 21))),
    "any term": masked(lambda m: m.input((3, 21, 21))),
    "causal and padded": causal_and_padded,
    "between reshapes": mask_between_reshapes,
    "spelt out": lambda m: spelt_softmax(m, m.node("Add", scores(m), padding_mask(m))),
}
NORMS = {
    "fused": layer_norm,
    "two axes": norm_of_two_axes,
    "pytorch": pytorch_layer_norm,
    "keras": keras_layer_norm,
    "channels": norm_of_channels,
    "rms": lambda m: m.node("RMSNormalization", bytes_in(m, (4, 70)), vector(m, 70, 1)),
    "simplified": lambda m: m.node("SimplifiedLayerNormalization", bytes_in(m, (4, 70)), vector(m, 70, 1)),
    "small scale": lambda m: layer_norm(m, bytes_in(m, (4, 50), Quantization(2e-5, uint8(100)))),
    "relu": lambda m: m.node("Relu", layer_norm(m)),
}
WIDE_NORMS = {
    "residual": lambda m: layer_norm(m, wide(m)),
    "spelt out": lambda m: pytorch_layer_norm(m, wide(m)),
    "no residual": lambda m: layer_norm(m, dense(m)),
    "two tensors": lambda m: layer_norm(m, m.node("Add", bytes_in(m, (9, 50)), bytes_in(m, (9, 50), NORMALIZED))),
    "skip": skip_layer_norm,
    "limit": sums_at_their_limit,
}


def model_of(cases, quantization, opset=23):
    m = Model(opset)
    return m, {name: m.output(m.quantize(make(m), quantization)).outputs[-1] for name, make in cases.items()}


def checked(m, outputs, folder):
    """The report, once the npu has given the host's bits, within a step of ONNX Runtime's floats."""
    result = systolab.compile(m.save(folder), "npu", backend="model").run(m.feeds, check=True)
    expected = m.expected(optimize=False)
    for name, output in outputs.items():
        assert_close(result.outputs[output], expected[output], 1, name)
    return result.report


@pytest.mark.parametrize(
    ("cases", "quantization"),
    [
        pytest.param(SOFTMAXES, PROBABILITY, marks=pytest.mark.slow),
        pytest.param(NORMS, NORMALIZED, marks=pytest.mark.slow),
        pytest.param(WIDE_NORMS, NORMALIZED, marks=pytest.mark.slow),
    ],
    ids=["softmax", "norms", "wide norms"],
)
def test_every_spelling_stays_on_the_npu(cases, quantization, tmp_path):
    """An input whose rows are not its last axis is permuted on its way in, and the result on its way out."""
    permuted = 2 * len({"first axis", "channels"} & set(cases))
    assert on_host(checked(*model_of(cases, quantization), tmp_path)) == ["Transpose"] * permuted


def test_one_of_each_kind(tmp_path):
    cases = {
        "softmax": spelt_softmax,
        "mask": MASKED["padding"],
        "keras": keras_layer_norm,
        "wide": WIDE_NORMS["residual"],
    }
    ops = checked(*model_of(cases, Quantization(0.02, int8(-4))), tmp_path).ops
    assert {op.name for op in ops if op.placement == "host"} <= {"Cast", "Sub", "Mul", "Add", "copy to DMA memory"}
    assert [op.name for op in ops if op.placement == "accelerator" and not op.macs] == [
        *("Div", "Softmax", "Add", "Add", "LayerNormalization")
    ]


@pytest.mark.slow
def test_the_host_only_prepares_a_mask(tmp_path):
    ops = checked(*model_of(MASKED, PROBABILITY), tmp_path).ops
    assert [op.placement for op in ops if op.name == "Softmax"] == ["accelerator"] * (len(MASKED) - 1)
    assert not {"MatMul", "Exp", "shift and mask"} & {op.name for op in ops if op.placement == "host"}


@pytest.mark.parametrize("make", [pytest.param(padding_mask, marks=pytest.mark.slow), expanded_padding_mask])
def test_layers_with_different_scales_share_one_row_of_a_padding_mask(make, tmp_path):
    m = Model(23)
    mask = make(m)
    for factor in (1, 3):
        logits = m.node("Add", m.node("Mul", scores(m), float32(factor)), mask)
        m.output(m.quantize(m.node("Softmax", logits), PROBABILITY))
    program = systolab.compile(m.save(tmp_path), "npu", backend="model")
    lines = program.stages["00_1_imported.mlir"].splitlines()
    first, second = (line for line in lines if '"standalone.softmax"' in line)
    assert "tensor<2x1x1x21xi32>" in first
    assert first.split(")")[0].split()[-1] == second.split(")")[0].split()[-1]


@pytest.mark.slow
def test_older_opsets_and_the_operator_form(tmp_path):
    m = Model(11)
    flattened = m.quantize(m.node("Softmax", bytes_in(m, (3, 4, 5))), PROBABILITY)
    x = m.input((3, 40), uint8)
    fused = m.node("com.microsoft.QLinearSoftmax", x, float32(0.05), uint8(9), float32(1 / 256), uint8(0), opset=13)
    assert not on_host(checked(m.output(flattened, fused), {"flattened": flattened, "fused": fused}, tmp_path))


def not_the_rows_own_mean(m):
    x = bytes_in(m, (8, 8))
    centered = m.node("Sub", x, mean(m, x, keepdims=0))
    return m.node("Div", centered, m.node("Sqrt", mean(m, m.node("Mul", centered, centered))))


def centered_but_divided_by_the_rms(m):
    x = bytes_in(m, (8, 8))
    return m.node("Div", m.node("Sub", x, mean(m, x)), m.node("Sqrt", mean(m, m.node("Mul", x, x))))


def sum_along_another_axis(m):
    x = bytes_in(m, (8, 8))
    powers = m.node("Exp", m.node("Sub", x, m.node("ReduceMax", x, [1])))
    return m.node("Div", powers, m.node("ReduceSum", powers, [0]))


@pytest.mark.slow
def test_what_only_looks_alike_keeps_its_floats(tmp_path):
    cases = {
        "mean": not_the_rows_own_mean,
        "rms": centered_but_divided_by_the_rms,
        "axis": sum_along_another_axis,
        "gain for each row": lambda m: m.node("Mul", layer_norm(m), vector(m, (5, 1), 1)),
        "small fill": lambda m: m.node("Softmax", m.node("Where", np.tri(21, dtype=bool), scores(m), float32(0))),
    }
    m, outputs = model_of(cases, NORMALIZED)
    result, expected = m.run(tmp_path), m.expected(optimize=False)
    for name, output in outputs.items():
        assert_close(result.outputs[output], expected[output], 1, name)


def test_a_layer_norm_in_floats_takes_constant_rows(tmp_path):
    m = Model()
    rows = m.feed(np.linspace(5, 90, 20, dtype=float32)[:, None].repeat(50, 1))
    (got,) = m.output(m.node("LayerNormalization", rows, vector(m, 50, 1))).run(tmp_path).outputs.values()
    np.testing.assert_allclose(got, 0, atol=0.05)


@pytest.mark.slow
def test_a_norm_whose_variance_is_a_byte_keeps_that_rounding_and_says_so(tmp_path):
    """This is what ONNX Runtime's quantizer makes of a norm that is spelt out."""

    def rounded_variance(m):
        x, coarse = bytes_in(m, (2, 5, 50)), Quantization(2.0, uint8(0))
        centered = m.node("Sub", x, mean(m, x))
        variance = m.rounded(mean(m, m.node("Pow", centered, float32(2))), coarse)
        return m.node("Div", centered, m.node("Sqrt", m.rounded(m.node("Add", variance, float32(2)), coarse)))

    report = checked(*model_of({"norm": rounded_variance}, NORMALIZED), tmp_path)
    assert "rounds this norm's variance to a byte" in next(op.reason for op in report.ops if op.name == "Div")


def test_a_norm_that_integers_cannot_follow_says_why(tmp_path):
    m, _ = model_of({"fine": layer_norm}, Quantization(1e-7, int8(0)))
    ops = systolab.estimate(m.save(tmp_path), "npu").ops
    reason = "its gains or biases are too large for the scale of its result, so it runs in floats"
    assert {op.reason for op in ops if op.name == "LayerNormalization"} == {reason}


def test_a_classifiers_softmax_keeps_its_floats_and_says_why(tmp_path):
    m = Model()
    m.output(m.quantize(softmax((1, 10), -1)(m), PROBABILITY))
    ops = systolab.estimate(m.save(tmp_path), "npu").ops
    assert {op.placement for op in ops} == {"host"} and any("a single row" in op.reason for op in ops)
