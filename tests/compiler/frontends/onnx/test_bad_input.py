"""Whatever is wrong with a model, the message says what it is and what to do."""

import io
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper

from systolab import InputError
from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx import load
from tests.compiler.frontends.onnx.models import Model, Quantization

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 11\n"


def message_of(path):
    with mlir_context(), pytest.raises(InputError) as raised:
        load(path, Request())
    assert str(path) in str(raised.value)
    return str(raised.value)


def small_network():
    model, usual = Model(), Quantization(0.03, np.int8(0))
    x = model.rounded(model.input([1, 2, 4, 4]), usual)
    x = model.rounded(model.node("Conv", x, model.weights([2, 2, 2, 2])[0], strides=[1, 1], pads=[1] * 4), usual)
    x = model.node("Flatten", model.node("MaxPool", x, kernel_shape=[2, 2]))
    return model.output(model.quantize(x, usual))


def archive(member):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr(member, "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("model.onnx", b"", "is empty"),
        ("model.onnx", b"hello, world", "not an ONNX model"),
        ("model.onnx", LFS, "git lfs pull"),
        ("model.tflite", LFS, "git lfs pull"),
        ("model.onnx", b"<!DOCTYPE html>", "a web page"),
        ("model.onnx", b"\x1c\0\0\0TFL3", "a TFLite model, not an ONNX model"),
        ("model.onnx", archive("model/data.pkl"), "torch.onnx.export"),
        ("model.pt", b"?", "PyTorch"),
        ("model.onnx", archive("model.onnx"), "Unpack it"),
        ("model.onnx", b"\x89HDF\r\n", "Keras"),
        ("model.onnx", b'\x08\0\0\0\0\0\0\0{"a":{}}', "no graph"),
        ("saved_model.pb", b"?", "TensorFlow graph"),
    ],
)
def test_files_of_other_kinds(name, data, words, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert words in message_of(tmp_path / name)


def test_a_model_cut_off_anywhere(tmp_path):
    data, path = small_network().proto().SerializeToString(), tmp_path / "model.onnx"
    for length in [*range(1, len(data), 13), len(data) - 6]:
        path.write_bytes(data[:length])
        assert "cut off" in message_of(path)


def test_a_damaged_model_is_imported_or_refused(tmp_path, rng):
    data, path = small_network().proto().SerializeToString(), tmp_path / "model.onnx"
    refused = 0
    for _ in range(250):
        damaged = bytearray(data)
        damaged[rng.integers(len(data))] = rng.choice([0, 1, 2, 3, 7, 127, 255])
        path.write_bytes(damaged)
        with mlir_context():
            try:
                load(path, Request()).module.operation.verify()
            except InputError:
                refused += 1
    assert 120 < refused < 250


def with_external_data(folder, location):
    proto = small_network().proto()
    folder.mkdir()
    onnx.save(proto, folder / "model.onnx", save_as_external_data=True, location="data", size_threshold=0)
    for entry in (entry for tensor in proto.graph.initializer for entry in tensor.external_data):
        entry.value = location if entry.key == "location" else entry.value
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    return folder / "model.onnx"


@pytest.mark.parametrize(("data", "words"), [(None, "is missing"), (b"\0" * 9, "cut off at 9"), (LFS, "git lfs pull")])
def test_external_data_that_are_not_there(data, words, tmp_path):
    path = with_external_data(tmp_path / "model", "other")
    if data:
        (path.parent / "other").write_bytes(data)
    assert words in message_of(path)


@pytest.mark.parametrize("location", ["../outside", "{}/outside", "link"])
def test_external_data_outside_the_models_folder(location, tmp_path):
    path = with_external_data(tmp_path / "model", location.format(tmp_path))
    (path.parent / "data").rename(tmp_path / "outside")
    (path.parent / "link").symlink_to(tmp_path / "outside")
    assert "outside the model's folder" in message_of(path)


def test_a_download_cache_may_link_the_model_and_its_data(tmp_path):
    blobs = with_external_data(tmp_path / "blobs", "data").parent
    for name in ("model.onnx", "data"):
        (tmp_path / "snapshot").mkdir(exist_ok=True)
        (tmp_path / "snapshot" / name).symlink_to(blobs / name)
    with mlir_context():
        assert load(tmp_path / "snapshot" / "model.onnx", Request()).signature.results[0].shape == (1, 32)


def test_all_unsupported_operators_are_named_at_once(tmp_path):
    model = Model()
    x = model.input([2, 2])
    chain = model.node("NonZero", model.node("Relu", model.node("acme.Magic", x, name="one")), name="two")
    reshaped = model.node("Reshape", x, model.feed(np.int64([4])), name="three")
    others = model.node("Det", x, name="four"), model.node("Det", x, name="five")
    message = message_of(model.output(chain, reshaped, *others).save(tmp_path))
    assert "acme.Magic: node 'one'" in message
    assert "NonZero: node 'two'" in message
    assert "Reshape where the shape of its result is known only at run time: node 'three'" in message
    assert "Det: nodes 'four', 'five'" in message


def test_an_operator_that_torch_mlir_cannot_lower_is_refused_by_name(tmp_path):
    model = Model()
    x = model.node("Conv", model.input([1, 2, 3, 3, 3]), model.array([2, 1, 2, 2, 2]), group=2, name="cubic")
    assert "Conv on float32 with these shapes and attributes: node 'cubic'" in message_of(
        model.output(x).save(tmp_path)
    )


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "words"),
    [
        ("Add", ["x", np.ones(3, np.float32)], {}, "float32[1, 2, 4, 4], float32[3]"),
        ("Add", ["x", "nowhere"], {}, "no node computes its input 'nowhere'"),
        ("Relu", ["x"], {"colour": 1}, "unknown attribute 'colour'"),
        ("Reshape", ["x", [5, 5]], {}, "shape"),
        ("Conv", ["x", np.ones((1, 2, 5, 5), np.float32)], {}, "'bad' is invalid"),
        ("Gather", ["x", [4]], {"axis": 2}, "an index is outside"),
        ("com.microsoft.QLinearAdd", ["x"], {}, "lacks input 1"),
    ],
)
def test_invalid_nodes(op, operands, attributes, words, tmp_path):
    model = Model()
    model.feed(model.array([1, 2, 4, 4]), "x")
    message = message_of(model.output(model.node(op, *operands, name="bad", **attributes)).save(tmp_path))
    assert "node 'bad' is invalid" in message
    assert words in message


def test_limits(tmp_path):
    model = Model()
    huge = model.output(model.node("Expand", model.input([1]), [2**20, 2**20])).save(tmp_path)
    assert "more than 2,147,483,647 elements" in message_of(huge)

    model = Model()
    proto = model.output(model.node("mine.Forever", model.input([1]))).proto()
    again = helper.make_node("Forever", ["a"], ["b"], domain="mine")
    proto.functions.append(helper.make_function("mine", "Forever", ["a"], ["b"], [again], proto.opset_import))
    huge.write_bytes(proto.SerializeToString())
    assert "nest more than 32 deep" in message_of(huge)
