"""What `systolab.quantize` writes, judged by ONNX Runtime on the float model."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest

import systolab
from tests.quantization.models import bert, cnn, pictures, sentence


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
