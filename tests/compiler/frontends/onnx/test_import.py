"""What the importer tells the rest of the compiler, and the user: names, sizes, reasons and notices."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from numpy import int8

import systolab
from examples.networks.quantize import random_image, save_random_network
from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx import load
from tests.compiler.frontends.onnx.models import Model, Quantization, assert_close, in_onnx_runtime, on_host

USUAL = Quantization(0.03, int8(-5))


def imported(path, **request):
    with mlir_context():
        result = load(path, Request(**request))
        return result.signature, result.notices, result.module.operation.get_asm(enable_debug_info=True)


def two_layers(first="first", second="second", declared=None):
    model = Model()
    x = model.rounded(model.feed(model.array([3, 8]), "x", declared), USUAL)
    for name in (first, second):
        x = model.rounded(model.node("MatMul", x, model.weights([8, 8], axis=1)[0], name=name), USUAL)
    return model.output(x)


@pytest.mark.parametrize(
    "network", ["resnet18", *(pytest.param(name, marks=pytest.mark.slow) for name in ("resnet50", "mobilenet_v2"))]
)
def test_whole_networks_leave_only_conversions_to_the_host(network, tmp_path):
    path, image = tmp_path / "network.onnx", random_image(32)
    save_random_network(network, path, 32)
    result = systolab.compile(path, "npu", backend="model").run([image])
    expected = in_onnx_runtime(path, {"image": image})["logits"]
    # The residual additions may each be a step off, which leaves noise of a few steps, but no other gain or offset.
    step = np.diff(np.unique(expected)).min()
    got, wanted = result.outputs["logits"].ravel() / step, expected.ravel() / step
    gain, offset = np.polyfit(wanted, got, 1)
    assert wanted.std() > 20
    assert abs(got - wanted).max() < 8
    assert abs(gain - 1) < 0.01
    assert abs(offset) < 0.25
    assert on_host(result.report) == ["QuantizeLinear", "DequantizeLinear"]


def test_names_reach_the_report_as_text(tmp_path):
    name = 'a "b" %s {0} \\ [red] é\x1b[2J\n'
    report = two_layers(name, "").run(tmp_path, ("tile", "model")).report
    layers = [op.location for op in report.ops if op.placement == "accelerator"]
    assert layers == ['a "b" %s {0} \\ [red] é\\x1b[2J\\n', "t7_0"]


def test_layers_are_exposed_in_order_and_ahead_of_the_results(tmp_path):
    signature, _, _ = imported(two_layers().save(tmp_path), expose_layers=True)
    assert [(port.name, str(port)) for port in signature.results] == [
        ("first", "int8[3, 8]"),
        ("second", "int8[3, 8]"),
        ("t9_0", "float32[3, 8]"),
    ]


@pytest.mark.parametrize(
    ("declared", "request_"),
    [
        (["batch", 8], {"sizes": {"batch": 5}}),
        (["batch", 8], {"input_shapes": {"x": (5, 8)}}),
        (["batch", 8], {"example_inputs": (np.zeros((5, 8)),)}),
        ([None, 8], {"sizes": {"x.0": 5}}),
    ],
)
def test_symbolic_sizes(declared, request_, tmp_path):
    signature, _, _ = imported(two_layers(declared=declared).save(tmp_path), **request_)
    assert [port.shape for port in signature.inputs + signature.results] == [(5, 8), (5, 8)]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "--size batch=1"),
        ({"input_shapes": {"arr_0": (5, 8)}}, "there is no input 'arr_0', only x"),
        ({"sizes": {"bacth": 2}}, "no size called 'bacth'; its symbolic sizes: batch"),
        ({"sizes": {"batch": 0}}, "at least 1"),
        ({"sizes": {"batch": 2**40}}, "the limit is"),
        ({"sizes": {"batch": 2}, "input_shapes": {"x": (5, 8)}}, "2 by --size, but 5 by input 'x'"),
        ({"input_shapes": {"x": (5, 9)}}, r"must have the shape \[batch, 8\], but the array has \[5, 9\]"),
    ],
)
def test_sizes_that_do_not_fit(request_, message, tmp_path):
    with pytest.raises(systolab.InputError, match=message):
        imported(two_layers(declared=["batch", 8]).save(tmp_path), **request_)


def test_external_data_and_repeated_imports_give_the_same_module(tmp_path):
    model, folder = two_layers(), tmp_path / "a földer"
    folder.mkdir()
    onnx.save(model.proto(), folder / "model.onnx", save_as_external_data=True, location="data", size_threshold=0)
    assert imported(folder / "model.onnx") == imported(model.save(tmp_path))


def test_nodes_may_come_in_any_order(tmp_path):
    model = two_layers()
    in_order = imported(model.save(tmp_path))
    model.nodes.reverse()
    assert imported(model.save(tmp_path)) == in_order


def test_a_float_model_runs_on_the_host_with_a_hint(tmp_path):
    model = Model()
    y = model.node("Relu", model.node("Conv", model.input([1, 3, 5, 5]), model.array([4, 3, 3, 3]), name="conv"))
    result = model.output(y).run(tmp_path, ("tile", "model"))
    assert_close(result.outputs[y], model.expected()[y], tolerance=1e-5)
    (conv,) = (op for op in result.report.ops if op.name == "Conv")
    assert (conv.location, conv.placement, conv.macs) == ("conv", "host", 4 * 9 * 27)
    assert "not quantized" in conv.reason
    assert "systolab quantize" in imported(model.save(tmp_path))[1][0]
    assert imported(two_layers().save(tmp_path))[1] == ()


def test_a_dynamically_quantized_model_gets_a_hint_too(tmp_path):
    model = Model()
    operands = model.input([3, 8]), np.ones((8, 4), np.int8), np.array(0.1, np.float32)
    model.output(model.node("com.microsoft.DynamicQuantizeMatMul", *operands))
    assert "finds its scales as it runs" in imported(model.save(tmp_path))[1][0]


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        (lambda model: model.array([8, 8]), "second operand is not quantized"),
        (lambda model: model.weights([8, 8], axis=0)[0], "varies along an axis"),
        (lambda model: model.dequantize(model.array([8, 8], np.int32), Quantization(0.1, np.int32(0))), "int32"),
    ],
)
def test_a_layer_that_stays_in_floats_says_why(weights, reason, tmp_path):
    model = Model(opset=21)
    model.output(model.node("MatMul", model.rounded(model.input([3, 8]), USUAL), weights(model)))
    assert reason in imported(model.save(tmp_path))[2]


def test_foreign_files_are_explained_without_loading_onnx():
    code = "import sys, systolab.compiler.frontends.onnx.foreign; sys.exit('onnx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
