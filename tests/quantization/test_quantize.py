"""What `systolab.quantize` writes, judged by ONNX Runtime on the float model."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest

import systolab
from examples.networks.architectures import deit, random_weights
from examples.networks.quantize import random_image
from systolab.quantization.folding import fold
from systolab.quantization.groups import find_groups
from systolab.quantization.network import Network
from systolab.quantization.session import Session
from systolab.quantization.smoothing import smooth
from tests.quantization.models import Graph, bert, cnn, pictures, sentence


def run(path, sample):
    """With ONNX Runtime's own optimizations, as a user would."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options).run(None, sample)[0]


def cosine(a, b):
    return float(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def sources(model, op_type, position=0):
    """For each node of a type, the operators that lead to one of its inputs from the last `DequantizeLinear`."""
    producers = {name: node for node in model.graph.node for name in node.output}

    def path(name):
        node = producers[name]
        return [] if node.op_type == "DequantizeLinear" else [*path(node.input[0]), node.op_type]

    return [path(node.input[position]) for node in model.graph.node if node.op_type == op_type]


def test_a_transformer_is_rounded_only_between_what_the_npu_fuses(rng, tmp_path):
    path, out = bert(rng, tmp_path / "float.onnx"), tmp_path / "int8.onnx"
    result = systolab.quantize(path, [sentence(rng) for _ in range(8)], out)

    onnx.checker.check_model(out, full_check=True)
    assert {node.domain for node in result.model.graph.node} == {""}
    assert sources(result.model, "Softmax") == [["MatMul", "Div", "Add"]]
    assert sources(result.model, "LayerNormalization") == [[], ["MatMul", "Add", "Add"], ["MatMul", "Add", "Add"]]
    assert ["Mul", "Mul"] in sources(result.model, "QuantizeLinear")
    assert [kind for _, kind in result.left_in_floats] == ["Cast", "Sub", "Mul"]
    other = sentence(rng, tokens=24)
    assert cosine(run(out, other), run(path, other)) > 0.99


def test_batch_norms_are_folded_and_weights_have_a_scale_for_each_channel(rng, tmp_path):
    path, out, samples = cnn(rng, tmp_path / "float.onnx"), tmp_path / "int8.onnx", pictures(rng, 16)
    result = systolab.quantize(path, [samples], out)

    kinds = Counter(node.op_type for node in result.model.graph.node)
    assert (kinds["BatchNormalization"], kinds["Conv"], kinds["Mul"], result.left_in_floats) == (0, 4, 1, [])
    shapes = {tensor.name: list(tensor.dims) for tensor in result.model.graph.initializer}
    producers = {node.output[0]: node for node in result.model.graph.node}
    layers = [node for node in result.model.graph.node if node.op_type in ("Conv", "Gemm")]
    assert [shapes[producers[layer.input[1]].input[1]] for layer in layers] == [[8], [8], [8], [16], [10]]
    cosines = [cosine(run(out, {"x": x[None]}), run(path, {"x": x[None]})) for x in samples]
    assert result.samples == 16
    assert min(cosines) > 0.995
    assert result.outputs[0].cosine == pytest.approx(np.mean(cosines), abs=1e-3)


def cosine_on_new_rows(g, tmp_path, result):
    """For a graph from "x", which has rows of 64 values."""
    path, out = g.save(tmp_path / "float.onnx", {"x": ("f4", ["rows", 64])}, result), tmp_path / "int8.onnx"
    quantized = systolab.quantize(path, [g.random(256, 64).astype("f4")], out)
    sample = {"x": g.random(64, 64).astype("f4")}
    return quantized, cosine(run(out, sample), run(path, sample))


@pytest.mark.parametrize(("gain", "shift", "has_residual"), [(100, 0, False), (1, 500, False), (1, 500, True)])
def test_an_outlying_channel_of_a_norm_does_not_drown_the_others(rng, tmp_path, gain, shift, has_residual):
    g = Graph(rng)
    gains, shifts, weights = np.ones(64), np.zeros(64), g.random(64, 64)
    gains[5], shifts[5], weights[5] = gain, shift, weights[5] / max(gain, shift)
    x = g("LayerNormalization", "x", gains, shifts)
    y = g("MatMul", x, weights)
    y = g("LayerNormalization", g("Add", g("Add", y, -shifts), x), np.ones(64)) if has_residual else y
    assert cosine_on_new_rows(g, tmp_path, y)[1] > 0.995


def test_the_bias_makes_up_for_the_rounding_of_the_weights(rng, tmp_path):
    g = Graph(rng)
    weights = np.full((64, 8), 0.45)  # These round to zero, beside the one that sets the scale.
    weights[0] = 127
    path = g.save(tmp_path / "float.onnx", {"x": ("f4", [1, 64])}, g("Gemm", "x", weights, np.ones(8)))
    samples = rng.uniform(0.9, 1, (8, 64)).astype("f4")
    assert systolab.quantize(path, [samples]).outputs[0].largest_error < 2


def test_the_range_before_an_activation_leaves_out_where_it_is_flat(rng, tmp_path):
    g = Graph(rng)
    bias = np.where(np.arange(64) % 2, -500.0, 0)
    y = g.gelu(g("Add", g("MatMul", "x", g.random(64, 64, deviation=1 / 8)), bias))
    assert cosine_on_new_rows(g, tmp_path, y)[1] > 0.97


def test_the_layer_that_loses_most_comes_first(rng, tmp_path):
    g = Graph(rng)
    weights = g.random(64, 64)
    x = g("MatMul", g.linear("x", 64, 64), np.diag([1000.0] + [1] * 63))
    x = g("MatMul", x, weights * (np.arange(64) > 0)[:, None], name="reads small values")
    quantized, _ = cosine_on_new_rows(g, tmp_path, g.linear(x, 64, 64))
    assert quantized.layers[0].name == "reads small values"
    assert quantized.layers[0].snr_db < 10 < 25 < quantized.layers[1].snr_db
    assert "is far from the float model's" in str(quantized)


def test_an_rms_norm_stays_whole_and_shared_weights_get_a_scale_for_each_use(rng, tmp_path):
    g = Graph(rng)
    weights = g.constant(g.random(64, 64, deviation=1 / 8))
    x = g.norm(g("Add", g("MatMul", "x", weights), "x"), 64, centered=False)
    quantized, closeness = cosine_on_new_rows(g, tmp_path, g("Gemm", x, weights, transB=1))
    assert sources(quantized.model, "Sqrt") == [["MatMul", "Add", "Pow", "ReduceMean", "Add"]]
    assert quantized.left_in_floats == []
    assert closeness > 0.995


def test_a_float_mask_and_the_scale_of_the_queries_are_not_rounded(rng, tmp_path):
    g = Graph(rng)
    scores = g("MatMul", g("Mul", "x", 0.3), g("Transpose", g.linear("x", 8, 8)))
    y = g("MatMul", g("Softmax", g("Add", scores, g("Unsqueeze", "mask", [0]))), "x")
    path = g.save(tmp_path / "float.onnx", {"x": ("f4", [4, 8]), "mask": ("f4", [4])}, y)
    result = systolab.quantize(path, {"x": g.random(4, 8).astype("f4"), "mask": np.array([0, 0, 0, -np.inf], "f4")})
    assert sources(result.model, "Softmax") == [["MatMul", "Mul", "Add"]]
    assert result.outputs[0].cosine > 0.99


def test_results_of_different_magnitudes_are_joined_in_floats(rng, tmp_path):
    g = Graph(rng)
    y = g("Concat", g("Mul", g.linear("x", 64, 4), 640.0), g("Sigmoid", g.linear("x", 64, 4)), axis=1)
    quantized, _ = cosine_on_new_rows(g, tmp_path, y)
    sample = {"x": g.random(8, 64).astype("f4")}
    rounded, exact = (run(tmp_path / name, sample)[:, 4:] for name in ("int8.onnx", "float.onnx"))
    assert "Concat" in dict(quantized.left_in_floats).values()
    assert rounded == pytest.approx(exact, abs=0.15)


def test_the_npu_runs_all_of_a_transformer_but_its_lookups_and_its_mask(rng, tmp_path):
    path, out, sample = bert(rng, tmp_path / "float.onnx"), tmp_path / "int8.onnx", sentence(rng)
    systolab.quantize(path, [sentence(rng) for _ in range(8)], out)
    result = systolab.compile(out, "npu", backend="model", sizes={"batch": 1, "tokens": 16}).run(sample)

    on_host = Counter(op.name for op in result.report.ops if op.placement == "host")
    assert on_host <= Counter(["Gather", "Cast", "Sub", "Mul", "Add", "DequantizeLinear"])
    assert cosine(*result.outputs.values(), run(path, sample)) > 0.99


@pytest.mark.slow
def test_the_npu_runs_all_of_a_vision_transformer(rng, tmp_path):
    path, out, sample = tmp_path / "float.onnx", tmp_path / "int8.onnx", {"image": random_image(48)}
    onnx.save(deit(32, 2, 1, random_weights, 48), path)
    systolab.quantize(path, [sample], out)
    result = systolab.compile(out, "npu", backend="model").run(sample)

    assert [op.name for op in result.report.ops if op.placement == "host"] == ["QuantizeLinear", "DequantizeLinear"]
    assert cosine(result.outputs["logits"], run(path, sample)) > 0.99


def folded(graph, tmp_path, shape, *outputs):
    """The outputs of a graph from "x", before and after the rewrites that must not change them."""
    path, sample = graph.save(tmp_path / "a.onnx", {"x": ("f4", shape)}, *outputs), graph.random(*shape).astype("f4")
    network = Network(onnx.load(path), {"x": sample})
    fold(network)
    smooth(network, find_groups(network), lambda names: iter([Session(network.model(), names).run({"x": sample})]))
    onnx.save(network.model(), tmp_path / "b.onnx")
    return run(path, {"x": sample}), run(tmp_path / "b.onnx", {"x": sample})


def squared(g):
    x = g("Mul", "x", 0.3)
    return g("MatMul", x, x)


def normalized_rows(g):
    x = g("LayerNormalization", "x", g.random(8) ** 3, g.random(8))
    return g("Gemm", g("Reshape", x, [-1, 8]), g.random(5, 8), transB=1)


def post_norm(g):
    x = g("LayerNormalization", "x", g.random(8), g.random(8))
    return g("LayerNormalization", g("Add", x, g.linear(g("Relu", g.linear(x, 8, 4)), 4, 8)), g.random(8))


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.batch_norm(g.conv("x", 4, 6, "ConvTranspose"), 6),
        lambda g: g.batch_norm(g.conv("x", 4, 2, "ConvTranspose", group=2), 4),
        lambda g: g.batch_norm(g.linear("x", 8, 4), 4),
        lambda g: g("Sub", g.random(6, 1, 1), g("Div", g.conv("x", 4, 6), 2 + g.random(6, 1, 1) ** 2)),
        lambda g: g("Add", g.conv("x", 4, 8), g.random(8)),
        lambda g: g("Div", 2.0, g("Add", g.linear("x", 8, 8), 100.0)),
        lambda g: g("MatMul", g("Mul", 0.3, "x"), g("Transpose", g("Div", "x", 7.0), perm=[0, 1, 3, 2])),
        squared,
        normalized_rows,
        post_norm,
    ],
)
def test_the_rewrites_keep_the_float_results_and_the_result_can_be_quantized(rng, tmp_path, build):
    g = Graph(rng)
    before, after = folded(g, tmp_path, [1, 4, 8, 8], build(g))
    np.testing.assert_allclose(after, before, atol=1e-4 * np.abs(before).max())
    assert systolab.quantize(tmp_path / "a.onnx", g.random(2, 4, 8, 8).astype("f4")).outputs[0].cosine > 0.98


def test_an_output_may_feed_a_later_layer(rng, tmp_path):
    g = Graph(rng)
    features = g.linear("x", 8, 8)
    path = g.save(tmp_path / "float.onnx", {"x": ("f4", [4, 8])}, features, g.linear(features, 8, 8), "x")
    result = systolab.quantize(path, g.random(4, 8).astype("f4"))
    assert [output.cosine > 0.99 for output in result.outputs] == [True] * 3
