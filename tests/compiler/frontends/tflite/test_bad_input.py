"""A file that is cut off, damaged or unsupported gets its cause, and never a traceback."""

import contextlib

import numpy as np
import pytest

from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.loading import load
from systolab.errors import InputError
from tests.compiler.frontends.tflite.models import Net


def imported(path):
    with mlir_context():
        assert load(path, Request()).module.operation.verify()


def message_of(path):
    with pytest.raises(InputError) as caught:
        imported(path)
    assert path.name in str(caught.value)
    return str(caught.value)


def small(rng):
    net = Net(rng)
    x = net.conv(net.input(1, 4, 4, 2), 3)
    return net, net.dense(net.pool("AVERAGE", net.binary("ADD", x, net.constant(3)), (2, 2)), 2)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"func.func @main() { return }", "is not a TFLite model"),
        (b"<!DOCTYPE html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"\x89HDF\r\n", "Keras"),
        (b"\xff\xff\xff\xffTFL3", "cut off or damaged"),
    ],
)
def test_files_of_other_kinds(data, words, tmp_path):
    (tmp_path / "model.tflite").write_bytes(data)
    assert words in message_of(tmp_path / "model.tflite")


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in message_of(tmp_path / "model.tflite")
    (tmp_path / "model.tflite").mkdir()
    assert "is not a file" in message_of(tmp_path / "model.tflite")


def test_the_contents_count_before_the_suffix(rng, tmp_path):
    net, y = small(rng)
    imported(net.saved(y, tmp_path / "model.lite"))


def test_a_model_cut_off_anywhere(rng, tmp_path):
    net, y = small(rng)
    whole = net.saved(y, tmp_path / "model.tflite").read_bytes()
    for length in range(8, len(whole) - 8, 41):
        (tmp_path / "model.tflite").write_bytes(whole[:length])
        assert "cut off or damaged" in message_of(tmp_path / "model.tflite")


@pytest.mark.slow
def test_any_word_may_be_overwritten(rng, tmp_path):
    """The model is then refused, or is another valid one."""
    net, y = small(rng)
    words = np.frombuffer(net.saved(y, tmp_path / "model.tflite").read_bytes(), np.uint32)
    for position, word in enumerate(rng.choice([0, 1, 2**31 - 1, 2**32 - 1], len(words))):
        np.where(np.arange(len(words)) == position, np.uint32(word), words).tofile(tmp_path / "model.tflite")
        with contextlib.suppress(InputError):
            imported(tmp_path / "model.tflite")


@pytest.mark.parametrize(
    ("part", "field", "value", "words"),
    [
        (lambda n: n.model, "version", 2, "version 2 of the schema"),
        (lambda n: n.model, "subgraphs", [], "it has no graph"),
        (lambda n: n.graph.operators[0], "inputs", [0, 99, 2], "it refers to tensor 99"),
        (lambda n: n.graph.operators[0], "inputs", [0], "CONV_2D node 't3' is invalid: it lacks input 1"),
        (lambda n: n.graph.operators[0], "inputs", [5, 1, 2], "no earlier operator computes the tensor 't5'"),
        (lambda n: n.graph.operators[0], "inputs", [0] * 5000, "it lists 5,000 inputs of an operator"),
        (lambda n: n.graph.operators[0].builtinOptions, "strideW", 0, "CONV_2D node 't3' is invalid"),
        (
            lambda n: n.graph.operators[0].builtinOptions,
            "fusedActivationFunction",
            4,
            "CONV_2D with a fused activation",
        ),
        (lambda n: n.graph.tensors[0], "shape", [2**20, 2**20, 4, 2], "the limit is 2,147,483,647 elements"),
        (lambda n: n.graph.tensors[0], "type", 0, "dynamic-range quantization"),
        (lambda n: n.graph.tensors[0], "type", 7, "CONV_2D on int16"),
        (lambda n: n.graph.tensors[0], "type", 5, "CONV_2D on string tensors"),
        (lambda n: n.graph.tensors[0], "isVariable", True, "on variables"),
        (lambda n: n.graph.tensors[0], "quantization", None, "on bytes with no scale"),
        (lambda n: n.graph.tensors[0].quantization, "scale", [np.nan], "negative or not finite"),
        (lambda n: n.graph.tensors[0].quantization, "zeroPoint", [128], "a zero point that int8 cannot hold"),
        (lambda n: n.graph.tensors[1], "shape", [3, 3, 3, 9], "needs 243 bytes, but has 54"),
        (lambda n: n.graph.tensors[1].quantization, "zeroPoint", [0, 1, 0], "whose zero point is not 0"),
        (lambda n: n.graph.tensors[3], "shape", [1, 4, 5, 3], "declared as int8[1, 4, 5, 3], but its inputs give"),
    ],
)
def test_a_field_that_is_wrong(part, field, value, words, rng, tmp_path):
    net, y = small(rng)
    if words.startswith("dynamic"):
        net.graph.tensors[3].type = 0
    setattr(part(net), field, value)
    assert words in message_of(net.saved(y, tmp_path / "model.tflite"))


def test_one_message_names_every_unsupported_operator(rng, tmp_path):
    net = Net(rng)
    y = net.unary("CUSTOM", net.unary("RELU", net.unary("SVDF", net.input(1, 4))))
    net.model.operatorCodes[-1].customCode = "TFLite_Detection_PostProcess"
    lines = message_of(net.saved([y, net.unary("SQRT", net.inputs[0])], tmp_path / "model.tflite")).splitlines()
    assert lines[1:4] == [
        "  SVDF: node 't1'",
        "  the custom operator TFLite_Detection_PostProcess: node 't3'",
        "  SQRT on int8: node 't4'",
    ]
