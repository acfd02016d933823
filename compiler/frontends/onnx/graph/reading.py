"""Reads a model's file, and the tensors in it or beside it."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnx import numpy_helper

from systolab.compiler.frontends.onnx.foreign import LFS_POINTER, explain_foreign, is_lfs_pointer
from systolab.compiler.frontends.onnx.graph.nodes import MAX_ELEMENTS, printable
from systolab.errors import InputError
from systolab.signature import Array

_LARGEST_PROTOBUF = 2**31
_AGAIN = "Download or export it again"


def read_model(path: Path) -> onnx.ModelProto:
    """The model, without its external data."""
    if explanation := explain_foreign(path):
        raise InputError(explanation)
    model = onnx.ModelProto()
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        if path.stat().st_size >= _LARGEST_PROTOBUF:
            raise InputError(f"{path} is larger than the 2 GiB that an ONNX file can be. Save it with external data")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not data:
        raise InputError(f"{path} is empty, so it is no ONNX model. {_AGAIN}")
    try:
        model.ParseFromString(data)
    except DecodeError:
        # Every writer starts with field 1, the IR version.
        what = "an ONNX model that is cut off or damaged" if data.startswith(b"\x08") else "not an ONNX model"
        raise InputError(f"{path} is {what}. {_AGAIN}") from None
    for part, present in (("graph", model.HasField("graph")), ("opset", model.opset_import)):
        if not present:
            raise InputError(f"{path} is cut off, or is not an ONNX model: it has no {part}. {_AGAIN}")
    if not model.graph.output:
        raise InputError(f"{path} is not a valid ONNX model: its graph has no outputs")
    return model


def read_tensor(tensor: onnx.TensorProto, model_path: Path) -> Array:
    place = f"{model_path}: tensor '{printable(tensor.name)}'"
    if min(tensor.dims, default=0) < 0 or math.prod(tensor.dims) > MAX_ELEMENTS:
        raise InputError(f"{place} has the shape {list(tensor.dims)}; the limit is {MAX_ELEMENTS:,} elements")
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        raw = _external_bytes(tensor, model_path, place)
        tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=raw)
    try:
        return numpy_helper.to_array(tensor)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{place} is damaged: its data do not fit its type and shape. {_AGAIN}") from None


def read_sparse_tensor(sparse: onnx.SparseTensorProto, model_path: Path) -> Array:
    values, indices = read_tensor(sparse.values, model_path), read_tensor(sparse.indices, model_path)
    try:
        if math.prod(sparse.dims) > MAX_ELEMENTS:
            raise ValueError
        dense = np.zeros(tuple(sparse.dims), values.dtype)
        flat: NDArray[Any] = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), dense.shape)
        np.put(dense, flat, values)
    except (IndexError, TypeError, ValueError):
        raise InputError(f"{model_path}: sparse tensor '{printable(sparse.values.name)}' is damaged") from None
    return dense


def external_locations(path: Path) -> list[str]:
    """The files that hold a model's external data, relative to it."""
    locations: set[str] = set()
    messages: list[Message] = [read_model(path)]
    while messages:
        message = messages.pop()
        if isinstance(message, onnx.TensorProto) and message.data_location == onnx.TensorProto.EXTERNAL:
            location = next((entry.value for entry in message.external_data if entry.key == "location"), "")
            _external_file(location, path, f"{path}: the tensor {message.name!r}")
            locations.add(location)
        elif not isinstance(message, onnx.TensorProto):
            for field, value in message.ListFields():
                messages += [] if field.message_type is None else [value] if isinstance(value, Message) else value
    return sorted(locations)


def _external_bytes(tensor: onnx.TensorProto, model_path: Path, place: str) -> bytes:
    fields = {entry.key: entry.value for entry in tensor.external_data}
    file = _external_file(fields.get("location", ""), model_path, place)
    try:
        size = file.stat().st_size
        offset = int(fields.get("offset", 0))
        item = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        length = int(fields.get("length", min(math.prod(tensor.dims) * item, max(size - offset, 1))))
        if min(offset, length) < 0:
            raise ValueError
        if offset + length > size:
            raise InputError(
                f"{place} needs {offset + length:,} bytes of its external data {file}, "
                f"which is cut off at {size:,}. {_AGAIN}"
            )
        with file.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)
    except (KeyError, ValueError):
        raise InputError(f"{place} has external data with an invalid type, offset or length") from None
    except OSError as error:
        raise InputError(f"{place}: cannot read its external data {file}: {error.strerror}") from None


def _external_file(location: str | bytes, model_path: Path, place: str) -> Path:
    if not isinstance(location, str) or not location or not location.isprintable():
        raise InputError(f"{place} has external data, but no valid name for their file")
    file = model_path.parent / location
    try:
        # A download cache links both the model and its data into one other folder.
        folders = model_path.parent.resolve(), model_path.resolve().parent
        is_inside = any(file.resolve().is_relative_to(folder) for folder in folders)
        is_file = is_inside and file.is_file()
    except (OSError, RuntimeError):
        is_inside, is_file = True, False
    if Path(location).is_absolute() or ".." in Path(location).parts or not is_inside:
        raise InputError(
            f"{place} has its external data at '{location}', outside the model's folder, where systolab does not "
            "read. Save the model again with its data beside it"
        )
    if not is_file:
        raise InputError(f"{place} has its external data in {file}, which is missing. Put that file beside the model")
    if is_lfs_pointer(file):
        raise InputError(f"{place}: its external data {file} {LFS_POINTER}")
    return file
