"""The two files that carry arrays to the executable and back. runtime/core/program/arguments.c describes them."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import as_strided

from systolab import limits
from systolab.arrays import Array, Arrays
from systolab.arrays.conversion import for_entry, from_entry
from systolab.errors import InputError
from systolab.signature import Port, Signature

_IS_SCALAR, _HAS_DATA, _IS_OUTPUT = 1, 2, 4
_UNSIZED = -1


def write_arguments(path: Path, signature: Signature, inputs: Arrays) -> None:
    with path.open("wb") as file:
        _write_words(file, len(signature.inputs) + len(signature.results))
        for given in signature.inputs:
            port, array = given.at_entry, for_entry(given, inputs[given.name])
            strides, length = _layout(port, array.shape)
            buffer = np.ascontiguousarray(array) if port.strides is None else _spread(port, array, strides, length)
            flags = _HAS_DATA | {"scalar": _IS_SCALAR, "memref": _IS_OUTPUT, "tensor": 0}[port.kind]
            _write_words(file, flags, port.dtype.itemsize, length, array.ndim, port.offset, *array.shape, *strides)
            buffer.tofile(file)
        for port in (result.at_entry for result in signature.results):
            shape = tuple(size or 0 for size in port.shape)
            strides, length = _layout(port, shape)
            length = _UNSIZED if None in port.shape else length
            _write_words(file, _IS_OUTPUT, port.dtype.itemsize, length, len(shape), 0, *shape, *strides)


def read_outputs(path: Path, signature: Signature) -> dict[str, Array]:
    found = {}
    with path.open("rb") as file:
        for port in (
            *(port for port in signature.inputs if port.kind == "memref"),
            *(port.at_entry for port in signature.results),
        ):
            shape = tuple(np.fromfile(file, np.int64, len(port.shape)).tolist())
            strides, length = _layout(port, shape)
            buffer = np.fromfile(file, np.uint8, length * port.dtype.itemsize).view(port.dtype)
            is_dense = port.strides is None
            found[port.name] = buffer.reshape(shape) if is_dense else _view(port, buffer, shape, strides).copy()
    return {port.name: from_entry(port, found[port.name]) for port in signature.outputs}


def _layout(port: Port, shape: tuple[int, ...]) -> tuple[list[int], int]:
    """The strides, and the length of the buffer, in elements. A dynamic stride steps over all the others."""
    strides = list(port.strides or [None] * len(shape))
    span = 1 + sum(stride * max(size - 1, 0) for stride, size in zip(strides, shape, strict=True) if stride)
    if port.offset < 0 or any(stride is not None and stride < 0 for stride in strides):
        raise InputError(f"the input '{port.name}' has a negative stride or offset, which only a C driver can pass")
    for axis in reversed(range(len(shape))):
        if strides[axis] is None:
            strides[axis], span = span, span * shape[axis]
    length = port.offset + span if math.prod(shape) else 0
    if length * port.dtype.itemsize > limits.memory_bytes():
        raise InputError(f"{port.name}: {limits.too_much_memory(length * port.dtype.itemsize)}")
    return [stride or 0 for stride in strides], length


def _spread(port: Port, array: Array, strides: list[int], length: int) -> Array:
    buffer = np.zeros(length, port.dtype)
    _view(port, buffer, array.shape, strides)[...] = array
    return buffer


def _view(port: Port, buffer: Array, shape: tuple[int, ...], strides: list[int]) -> Array:
    return as_strided(buffer[port.offset :], shape, [stride * buffer.itemsize for stride in strides])


def _write_words(file: BinaryIO, *words: int) -> None:
    file.write(np.array(words, np.int64).tobytes())
