"""Reads a model's flatbuffer. Nothing in the file is trusted: every count, index and size is checked."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import tflite

from systolab.compiler.frontends.onnx.foreign import explain_foreign, is_tflite
from systolab.compiler.frontends.onnx.graph.nodes import MAX_ELEMENTS, MAX_RANK, Invalid, printable
from systolab.compiler.frontends.onnx.graph.size import MAX_NODES
from systolab.compiler.frontends.onnx.support import DTYPES
from systolab.compiler.frontends.tflite.model import Model, Operator, Tensor
from systolab.errors import InputError
from systolab.signature import Array, DType, dtype_named

_SCHEMA_VERSION = 3
_MOST_OPERANDS = 4096
_LONGEST_NAME = 1 << 16
_AGAIN = "Download or convert it again"


def read_model(path: Path) -> Model:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        with path.open("rb") as file:
            head = file.read(8)
        if not is_tflite(path):
            what = "is not a TFLite model: it lacks the identifier TFL3" if head else "is empty"
            raise InputError(explain_foreign(path) or f"{path} {what}. {_AGAIN}")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        return _Reader(data).model()
    except (struct.error, IndexError, OverflowError, TypeError, ValueError):  # What `flatbuffers` raises out of bounds.
        fault = f"it points to data outside its {len(data):,} bytes"
    except Invalid as error:
        fault = str(error)
    raise InputError(f"{path} is a TFLite model that is cut off or damaged: {fault}. {_AGAIN}")


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._root = data, tflite.Model.GetRootAs(data)
        if (version := self._root.Version()) != _SCHEMA_VERSION:
            raise Invalid(f"it has version {version} of the schema, not {_SCHEMA_VERSION}")
        if not self._root.SubgraphsLength():
            raise Invalid("it has no graph")
        self._graph = self._root.Subgraphs(0)
        self._tensors: dict[int, Tensor] = {}

    def model(self) -> Model:
        graph = self._graph
        if not graph.OutputsLength():
            raise Invalid("its graph has no outputs")
        count = _count(graph.OperatorsLength(), "operators", MAX_NODES)
        operators = [self._operator(position) for position in range(count)]
        inputs, outputs = self._ports(graph.InputsAsNumpy(), "input"), self._ports(graph.OutputsAsNumpy(), "output")
        return Model(inputs, operators, outputs)

    def _ports(self, indices: Array | int, role: str) -> dict[str, Tensor]:
        """A tensor whose name is missing or taken goes by its position."""
        ports: dict[str, Tensor] = {}
        for position, tensor in enumerate(map(self._tensor, _integers(indices, f"{role}s", _MOST_OPERANDS))):
            name = tensor.name or f"{role}{position}"
            while name in ports:
                name += f"_{position}"
            ports[name] = tensor
        return ports

    def _operator(self, position: int) -> Operator:
        operator = self._graph.Operators(position)
        code = self._root.OperatorCodes(_index(operator.OpcodeIndex(), self._root.OperatorCodesLength(), "operator"))
        name = _names(tflite.BuiltinOperator).get(code.BuiltinCode(), f"the builtin operator {code.BuiltinCode()}")
        if name == "CUSTOM":
            name = f"the custom operator {_text(code.CustomCode())}"
        inputs = _integers(operator.InputsAsNumpy(), "inputs of an operator", _MOST_OPERANDS)
        outputs = _integers(operator.OutputsAsNumpy(), "outputs of an operator", _MOST_OPERANDS)
        tensors = [None if index == -1 else self._tensor(index) for index in inputs]
        return Operator(name, tensors, list(map(self._tensor, outputs)), dict(self._options(position)))

    def _options(self, position: int) -> Iterator[tuple[str, float | tuple[int, ...]]]:
        operator = self._graph.Operators(position)
        table, kind = operator.BuiltinOptions(), _names(tflite.BuiltinOptions).get(operator.BuiltinOptionsType(), "")
        if table is None or not hasattr(tflite, kind):
            return
        options = getattr(tflite, kind)()
        options.Init(table.Bytes, table.Pos)
        for name, accessor in _accessors(kind):
            value = getattr(options, accessor)()
            if accessor.endswith("AsNumpy"):
                yield name, _integers(value, f"numbers in `{name}`", _MOST_OPERANDS)
            elif isinstance(value, int | float):
                yield name, value

    def _tensor(self, index: int) -> Tensor:
        if index not in self._tensors:
            self._tensors[index] = self._read_tensor(_index(index, self._graph.TensorsLength(), "tensor"))
        return self._tensors[index]

    def _read_tensor(self, index: int) -> Tensor:
        tensor = self._graph.Tensors(index)
        name, shape = _text(tensor.Name()), _integers(tensor.ShapeAsNumpy(), "axes of a tensor", MAX_RANK)
        if min(shape, default=0) < 0 or math.prod(length or 1 for length in shape) > MAX_ELEMENTS:
            raise Invalid(f"tensor '{name}' has the shape {list(shape)}, and the limit is {MAX_ELEMENTS:,} elements")
        signature = _integers(tensor.ShapeSignatureAsNumpy(), "axes of a tensor", MAX_RANK)
        open_axes = tuple(axis for axis, length in enumerate(signature) if length < 0)
        kind = _names(tflite.TensorType).get(tensor.Type(), f"type {tensor.Type()}").lower()
        dtype = dtype_named(kind) if kind in DTYPES else np.dtype(np.int8)

        scales, zero_points, axis, has_details = np.empty(0, np.float32), np.empty(0, np.int64), 0, False
        if (quantization := tensor.Quantization()) is not None:
            axis, has_details = quantization.QuantizedDimension(), bool(quantization.DetailsType())
            if quantization.ScaleLength():
                scales = quantization.ScaleAsNumpy()
                zero_points = quantization.ZeroPointAsNumpy() if quantization.ZeroPointLength() else np.zeros(1, int)

        stored, data = self._buffer(tensor.Buffer()), None
        objections = {
            f"on {kind} tensors": kind not in DTYPES and not (kind == "int4" and stored.size),
            "on variables, which keep a state between runs": tensor.IsVariable(),
            "on sparse tensors": tensor.Sparsity() is not None,
            "on tensors that are quantized in blocks or in a custom way": has_details,
        }
        objection = next((text for text, applies in objections.items() if applies), None)
        if objection is None and (stored.size or not math.prod(shape)):
            needed = (math.prod(shape) + 1) // 2 if kind == "int4" else math.prod(shape) * dtype.itemsize
            if stored.size < needed:
                raise Invalid(f"tensor '{name}' needs {needed:,} bytes, but has {stored.size:,}")
            data = _elements(stored[:needed], kind, dtype)[: math.prod(shape)].reshape(shape)
        return Tensor(name, dtype, shape, open_axes, scales, zero_points, axis, data, objection)

    def _buffer(self, index: int) -> Array:
        """A model of more than 2 GiB, or one from PyTorch, keeps its buffers after the flatbuffer."""
        if index or self._root.BuffersLength():
            buffer = self._root.Buffers(_index(index, self._root.BuffersLength(), "buffer"))
            if buffer.Offset() > 1:
                return np.frombuffer(self._data, np.uint8, buffer.Size(), buffer.Offset())
            if buffer.DataLength():
                return np.asarray(buffer.DataAsNumpy())
        return np.empty(0, np.uint8)


def _elements(stored: Array, kind: str, dtype: DType) -> Array:
    if kind == "int4":  # Two in a byte, the first in its low half.
        pairs = stored.view(np.int8)
        return np.stack([np.left_shift(pairs, 4) >> 4, np.right_shift(pairs, 4)], axis=-1).reshape(-1)
    return stored.astype(bool) if kind == "bool" else stored.view(dtype)


def _count(count: int, what: str, most: int) -> int:
    if count > most:
        raise Invalid(f"it lists {count:,} {what}, and the limit is {most:,}")
    return count


def _index(index: int, count: int, what: str) -> int:
    if not 0 <= index < count:
        raise Invalid(f"it refers to {what} {index:,}, but has {count:,}")
    return index


def _integers(vector: Array | int, what: str, most: int) -> tuple[int, ...]:
    """The schema's accessors give 0 for a vector that is absent."""
    return () if isinstance(vector, int) else tuple(vector[: _count(vector.size, what, most)].tolist())


def _text(text: bytes | None) -> str:
    return printable((text or b"")[:_LONGEST_NAME])


@cache
def _names(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if isinstance(code, int) and name[0] != "_"}


@cache
def _accessors(kind: str) -> Sequence[tuple[str, str]]:
    """For each field of a table of options, its name in the schema and the method that reads it."""
    members = vars(getattr(tflite, kind))
    methods = [name for name in members if not re.search("^_|^Init$|^GetRootAs|Identifier$|IsNone$", name)]
    vectors = [name.removesuffix("AsNumpy") for name in methods if name.endswith("AsNumpy")]
    methods = [name for name in methods if name.removesuffix("Length") not in vectors]
    return [(re.sub("(?<=.)(?=[A-Z])", "_", name.removesuffix("AsNumpy")).lower(), name) for name in methods]
