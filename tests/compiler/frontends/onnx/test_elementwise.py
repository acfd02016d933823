"""Activations, products, broadcasts and fractional biases stay on the npu, with the same bits on every machine."""

import math

import numpy as np
import pytest
from numpy import float32, int8, uint8

import systolab
from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close, on_host

GIVEN, INNER, WANTED = Quantization(0.04, int8(-9)), Quantization(0.009, uint8(120)), Quantization(0.023, uint8(30))
CPU, _, NPU = MACHINES


def gelu_by_erf(m, x):
    odd = m.rounded(m.node("Erf", m.node("Div", x, float32(math.sqrt(2)))), INNER)
    one = m.dequantize(uint8(255), Quantization(1 / 255, uint8(0)))
    gate = m.rounded(m.node("Add", odd, one), Quantization(2 / 255, uint8(0)))
    return m.node("Mul", m.rounded(m.node("Mul", x, gate), GIVEN), float32([[0.5]]))


def gelu_by_tanh(m, x):
    inner = m.node("Add", x, m.node("Mul", m.node("Pow", x, float32(3)), float32(0.044715)))
    return m.node("Mul", x, m.node("Add", m.node("Tanh", m.node("Mul", inner, float32(0.7979))), float32(1)))


def hard_swish(m, x):
    gate = m.node("Clip", m.rounded(m.node("Add", x, float32(3)), GIVEN), float32(0), float32(6))
    return m.node("Div", m.node("Mul", x, m.rounded(gate, WANTED)), float32(6))


ACTIVATIONS = [
    gelu_by_erf,
    gelu_by_tanh,
    hard_swish,
    lambda m, x: m.node("Mul", x, m.rounded(m.node("Sigmoid", x), INNER)),
    lambda m, x: m.node("com.microsoft.FastGelu", x),
    lambda m, x: x,
    *(lambda m, x, op=op: m.node(op, x) for op in ("Gelu", "HardSwish", "HardSigmoid", "Mish", "LeakyRelu", "Selu")),
]
BROADCASTS = [
    ((2, 5, 7, 19), (2, 5, 7, 19)),
    ((2, 9, 9, 19), (2, 1, 1, 19)),
    ((3, 6, 20), (20,)),
    ((3, 6, 20), (3, 6, 1)),
    ((3, 6, 20), (6, 20)),
    ((3, 6, 20), (3, 1, 1)),
    ((7, 1), (1, 33)),
    ((2, 1, 3, 1, 4), (5, 1, 6, 1)),
    ((), (4, 5)),
]


def on_both(model, folder, backend="model", **settings):
    """The npu's result, which must have the bits of the host's."""
    result = systolab.compile(model.save(folder), "npu", backend=backend, settings=settings).run(model.feeds)
    for name, expected in model.run(folder, CPU).outputs.items():
        assert_close(result.outputs[name], expected, name=name)
    return result


def convolved(m, shape=(2, 5, 6, 4), filters=18, **attributes):
    """A convolution, in floats, of bytes that have their channels last."""
    x = m.dequantize(m.node("Transpose", m.input(shape, int8), perm=[0, 3, 1, 2]), GIVEN)
    weights, scales = m.weights([filters, shape[-1] // attributes.get("group", 1), 3, 3])
    return m.node("Conv", x, weights, m.bias(scales * float32(GIVEN.scale)), name=f"conv{len(m.nodes)}", **attributes)


def channels_last(m, y):
    return m.node("Transpose", m.quantize(y, WANTED), perm=[0, 2, 3, 1])


def test_an_activation_is_one_table_however_it_is_spelt(tmp_path):
    model = Model(21)
    for activation in ACTIVATIONS:
        x = model.dequantize(model.feed(np.arange(256).astype(int8).reshape(8, 32)), GIVEN)
        model.output(model.quantize(activation(model, x), WANTED))
    result = on_both(model, tmp_path)
    assert [op.placement for op in result.report.ops] == ["accelerator"] * len(ACTIVATIONS)
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, name=name)


def test_operators_on_bytes_are_tables(tmp_path):
    model, every = Model(21), np.arange(256).astype(int8)
    model.output(model.node("Clip", model.feed(every), int8(-7), int8(8)))
    model.output(model.node("Neg", model.node("Abs", model.feed(every))))
    model.output(model.node("BitwiseAnd", model.node("Cast", model.feed(every), to=2), uint8(0xF0)))
    result = on_both(model, tmp_path)
    assert [op.placement for op in result.report.ops] == ["accelerator"] * 3
    for name, expected in model.expected().items():
        assert_close(result.outputs[name], expected, name=name)


def pairs(op):
    model = Model()
    for a, b in BROADCASTS:
        for other in (model.input(b, uint8), model.array(b, uint8)):
            sides = model.dequantize(model.input(a, int8), GIVEN), model.dequantize(other, INNER)
            model.output(model.quantize(model.node(op, *sides), WANTED))
    return model


@pytest.mark.parametrize("op", [pytest.param("Add", marks=pytest.mark.slow), "Sub", "Mul"])
def test_every_broadcast(op, tmp_path):
    model = pairs(op)
    result = on_both(model, tmp_path)
    assert on_host(result.report) == []
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, tolerance=1, name=name)


def test_a_product_of_every_pair_of_bytes_is_within_a_quarter_of_a_step(tmp_path):
    model, exact = Model(), {}
    a, b = np.arange(256).astype(int8)[:, None], np.arange(256).astype(uint8)
    for scale in (1e-9, 1e-4, 1e-3, 0.05, 1e9):
        operands = model.feed(a), *GIVEN.operands, model.feed(b.view(int8)), float32(0.01), int8(127)
        y = model.node("com.microsoft.QLinearMul", *operands, float32(scale), int8(-128))
        exact[y] = (a + 9.0) * (b.view(int8) - 127.0) * GIVEN.scale * 0.01 / scale - 128
    result = on_both(model.output(*exact), tmp_path)
    for name, steps in exact.items():
        assert abs(result.outputs[name] - steps.clip(-128, 127)).max() <= 0.75


def after_layers():
    """Each output is a convolution, and something that its output stage can do."""
    model = Model(21)
    model.output(channels_last(model, gelu_by_erf(model, model.rounded(convolved(model), GIVEN))))
    for other in (model.array([18, 1, 1], uint8), model.input([2, 18, 1, 1], uint8)):
        y = model.node("Add", model.rounded(convolved(model), GIVEN), model.dequantize(other, INNER))
        model.output(channels_last(model, y))
    for filters, groups in ((18, 1), (4, 4), (6, 2)):
        gain, shift, mean = model.array([3, filters])
        y = convolved(model, filters=filters, group=groups)
        y = model.node("BatchNormalization", y, gain + np.sign(gain), shift, mean, np.ones(filters, float32))
        model.output(channels_last(model, y))
    return model


def test_tables_biases_and_normalizations_join_the_layer_before(tmp_path):
    model = after_layers()
    result = on_both(model, tmp_path)
    layers = [op["name"] for op in result.report.model_dump()["ops"] if not op.get("fused_into")]
    assert (layers, on_host(result.report)) == (["Conv"] * len(model.outputs), [])
    for name, expected in model.expected(optimize=False).items():
        assert (result.outputs[name] != expected).mean() < 0.02, name


@pytest.mark.slow
def test_without_the_units_the_host_gives_the_same_bits_and_says_why(tmp_path):
    model = after_layers()
    x, y = (model.dequantize(model.input([4, 9], int8), GIVEN) for _ in range(2))
    model.output(*(model.quantize(z, WANTED) for z in (model.node("Mul", x, y), model.node("Sub", x, y), x)))
    settings = dict.fromkeys(("table_unit", "product_unit", "row_unit", "fixed_point_unit"), False)
    reasons = {op.reason for op in on_both(model, tmp_path, **settings).report.ops if op.placement == "host"}
    assert {reason for reason in reasons if "copy" not in reason and "the host" not in reason} == {
        "this npu has no table unit",
        "this npu has no product unit",
        "its bias has a fraction, and this npu has no unit that shifts sums to make room for one",
    }


def test_each_end_of_a_model_is_one_row(tmp_path):
    model = Model()
    y = model.node("Conv", model.rounded(model.input([1, 3, 6, 7]), GIVEN), model.weights([8, 3, 3, 3])[0])
    y = model.node("Transpose", model.rounded(y, WANTED), perm=[0, 1, 3, 2])
    result = on_both(model.output(model.rounded(y, WANTED)), tmp_path)
    assert on_host(result.report) == ["QuantizeLinear", "DequantizeLinear"]


@pytest.mark.slow
@pytest.mark.parametrize("model", [after_layers, lambda: pairs("Sub"), lambda: pairs("Mul")], ids=["fused", "-", "*"])
def test_the_rtl_gives_those_bits_in_the_predicted_cycles(model, tmp_path):
    model = model()
    cycles = on_both(model, tmp_path, "verilator").report.cycles
    assert systolab.estimate(model.save(tmp_path), "npu").predicted_cycles == pytest.approx(cycles, rel=0.02)
