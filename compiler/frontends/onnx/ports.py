"""A model's inputs, with a number for each symbolic size."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx

from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx.graph.nodes import MAX_ELEMENTS, Invalid, Value, dtype_coded, printable
from systolab.compiler.frontends.onnx.support import DTYPES

_Dimension = int | str


def true_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """The inputs that have no initializer. The others are taken as constants."""
    constants = {tensor.name for tensor in graph.initializer} | {s.values.name for s in graph.sparse_initializer}
    return [info for info in graph.input if info.name not in constants]


def input_values(inputs: Sequence[onnx.ValueInfoProto], request: Request) -> dict[str, Value]:
    names = [port_name(info) for info in inputs]
    if len(set(names)) < len(names):
        raise Invalid("two of its inputs have the same name")
    if request.example_inputs:
        if len(request.example_inputs) != len(names):
            raise Invalid(f"it has {len(names)} inputs, but {len(request.example_inputs)} examples were given")
        shapes = (np.asarray(example).shape for example in request.example_inputs)
        request = replace(request, input_shapes=dict(zip(names, shapes, strict=True)))
    declared = {name: _dimensions(info, request) for name, info in zip(names, inputs, strict=True)}
    sizes = _sizes(declared, request)

    values = {}
    for info, (name, dimensions) in zip(inputs, declared.items(), strict=True):
        shape = tuple(sizes[size] if isinstance(size, str) else size for size in dimensions)
        if math.prod(shape) > MAX_ELEMENTS:
            raise Invalid(f"input '{printable(name)}' is {_show(shape)}; the limit is {MAX_ELEMENTS:,} elements")
        dtype = dtype_coded(info.type.tensor_type.elem_type)
        values[name] = Value(dtype, shape, None if all(shape) else np.empty(shape, dtype))
    return values


def port_name(info: onnx.ValueInfoProto) -> str:
    name: str | bytes = info.name
    if not name or not isinstance(name, str) or "\0" in name:
        raise Invalid(f"'{printable(name)}' is no valid name for an input or an output")
    return name


def unsupported_input(info: onnx.ValueInfoProto) -> str | None:
    """A description of the input's type if it is unsupported, or else None."""
    kind = info.type.WhichOneof("value") or "unknown_type"
    if kind != "tensor_type":
        return f"a value of {kind.replace('_', ' ')}"
    dtype = dtype_coded(info.type.tensor_type.elem_type)
    return None if dtype.name in DTYPES else f"{'string' if dtype.kind == 'O' else dtype.name} tensors"


def _dimensions(info: onnx.ValueInfoProto, request: Request) -> list[_Dimension]:
    """A size that the model leaves without a name is called `INPUT.AXIS`."""
    kind = info.type.tensor_type
    if not kind.HasField("shape"):
        if info.name not in request.input_shapes:
            raise Invalid(f"input '{printable(info.name)}' has no declared shape, so give the inputs with -i")
        return list(request.input_shapes[info.name])
    dimensions: list[_Dimension] = []
    for axis, dimension in enumerate(kind.shape.dim):
        if dimension.HasField("dim_value") and dimension.dim_value >= 0:
            dimensions.append(dimension.dim_value)
        else:
            is_named = dimension.dim_param not in ("", "?", "-1", "None")
            dimensions.append(printable(dimension.dim_param if is_named else f"{info.name}.{axis}"))
    return dimensions


def _sizes(declared: dict[str, list[_Dimension]], request: Request) -> dict[str, int]:
    symbols = list(dict.fromkeys(size for shape in declared.values() for size in shape if isinstance(size, str)))
    for symbol, size in request.sizes.items():
        if symbol not in symbols:
            raise Invalid(f"it has no size called '{symbol}'; its symbolic sizes: {', '.join(symbols) or 'none'}")
        if size < 1:
            raise Invalid(f"the size '{symbol}' must be at least 1, not {size}")

    sizes = dict(request.sizes)
    givers = dict.fromkeys(sizes, "--size")
    for name, dimensions in declared.items():
        given = request.input_shapes.get(name)
        if given is None:
            continue
        place = f"input '{printable(name)}'"
        if len(given) != len(dimensions) or any(
            isinstance(wanted, int) and wanted != size for wanted, size in zip(dimensions, given, strict=True)
        ):
            raise Invalid(f"{place} must have the shape {_show(dimensions)}, but the array has {_show(given)}")
        for wanted, size in zip(dimensions, given, strict=True):
            if isinstance(wanted, str) and sizes.setdefault(wanted, size) != size:
                raise Invalid(f"the size '{wanted}' is {sizes[wanted]} by {givers[wanted]}, but {size} by {place}")
            if isinstance(wanted, str):
                givers.setdefault(wanted, place)

    if request.batch_of_one:
        sizes = {shape[0]: 1 for shape in declared.values() if shape and isinstance(shape[0], str)} | sizes
    if missing := [symbol for symbol in symbols if symbol not in sizes]:
        if strangers := [name for name in request.input_shapes if name not in declared]:
            raise Invalid(f"there is no input '{printable(strangers[0])}', only {', '.join(map(printable, declared))}")
        flags = " ".join(f"--size {shlex.quote(f'{symbol}=1')}" for symbol in missing)
        raise Invalid(f"it has symbolic sizes. Give the inputs with -i, or give the sizes, such as: {flags}")
    return sizes


def _show(shape: Sequence[_Dimension]) -> str:
    return f"[{', '.join(map(str, shape))}]"
