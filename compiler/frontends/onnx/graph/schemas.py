"""What ONNX itself knows about a standard operator: its types, its shapes, and its definition as a function."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol, cast

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper, shape_inference

from systolab.compiler.frontends.onnx.graph.nodes import (
    Invalid,
    Node,
    TensorType,
    Unsupported,
    Value,
    constant,
    dtype_coded,
)


class Schema(Protocol):
    """The members of `onnx.defs.OpSchema` that the importer uses. ONNX's own type stub lacks most of them."""

    name: str
    attributes: Mapping[str, defs.OpSchema.Attribute]
    inputs: Sequence[defs.OpSchema.FormalParameter]
    outputs: Sequence[defs.OpSchema.FormalParameter]
    function_opset_versions: list[int]
    context_dependent_function_opset_versions: list[int]

    def get_function_with_opset_version(self, opset: int, /) -> bytes: ...

    def get_context_dependent_function_with_opset_version(
        self, opset: int, node: bytes, input_types: list[bytes], /
    ) -> bytes: ...


_LARGEST_PARAMETER = 1024
"""Shape inference reads constants such as axes and pads. It has no use for weights."""
_OLDEST_OPSET = 7
"""Before this one, broadcasting meant something else."""
_DEFINED_LATER = dict.fromkeys(("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare"), 18)
"""Operators whose older versions mean the same but come without a definition."""


def schema_of(op: str, opset: int) -> Schema | None:
    return cast(Schema, defs.get_schema(op, opset)) if defs.has(op, opset) else None


def inferred(node: Node, schema: Schema) -> Node:
    """The node, checked against its schema, with its `results`."""
    if defs.get_schema(node.op, max(node.opset, _OLDEST_OPSET)).since_version > node.opset and (
        {"broadcast", "consumed_inputs", "is_test"} & set(schema.attributes)
    ):
        raise Unsupported(f"in opset {node.opset}")
    if node.op == "Range":  # ONNX's own definitions give it vectors of one element, which its inference rejects.
        scalars = (
            value if value.size != 1 or value.data is None else constant(value.data.flat[0]) for value in node.operands
        )
        node = replace(node, inputs=tuple(scalars))
    if node.op == "Pad" and (axes := node.optional(3)) and axes.data is not None:  # Nor does it read int32 axes.
        node = replace(node, inputs=(*node.inputs[:3], constant(axes.data, np.int64)))
    proto = to_proto(node, schema)
    named = [(name, value) for name, value in zip(proto.input, node.inputs, strict=True) if value is not None]
    types = {name: type_proto(value) for name, value in named}
    data = {
        name: numpy_helper.from_array(value.data)
        for name, value in named
        if value.size <= _LARGEST_PARAMETER and value.data is not None
    }
    try:
        opsets = [helper.make_opsetid("", node.opset)]
        found = shape_inference.infer_node_outputs(
            cast(defs.OpSchema, schema), proto, types, data, opset_imports=opsets
        )
    except (onnx.checker.ValidationError, shape_inference.InferenceError, RuntimeError, ValueError) as error:
        shapes = ", ".join(f"{value.dtype.name}{list(value.shape)}" for value in node.operands)
        raise Invalid(f"{str(error).splitlines()[0].rpartition('Error] ')[2]} (its inputs are {shapes})") from None
    return replace(node, results=tuple(_static_type(found.get(name)) for name in proto.output if name))


def to_proto(node: Node, schema: Schema) -> onnx.NodeProto:
    """The node as a protobuf. Its inputs are `in0`, ... and its outputs `out0`, ..., whatever the model calls them."""
    inputs = ["" if value is None else f"in{i}" for i, value in enumerate(node.inputs)]
    outputs = [f"out{i}" if wanted else "" for i, wanted in enumerate(node.wanted)]
    proto = helper.make_node(node.op, inputs, outputs)
    for name, value in sorted(node.attributes.items()):
        if name not in schema.attributes:
            raise Invalid(f"it has an unknown attribute {name!r}")
        kind = schema.attributes[name].type.value  # type: ignore[attr-defined]
        try:
            given = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            proto.attribute.append(helper.make_attribute(name, given, attr_type=kind))
        except (TypeError, ValueError):
            raise Invalid(f"its attribute {name!r} has the wrong type") from None
    return proto


def type_proto(tensor: Value | TensorType) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(tensor.dtype), tensor.shape)


def has_definition(schema: Schema) -> bool:
    versions = schema.function_opset_versions + schema.context_dependent_function_opset_versions
    return bool(versions) or schema.name in _DEFINED_LATER


def definition(node: Node, schema: Schema) -> onnx.FunctionProto:
    """The standard's own spelling of a node in simpler operators, with the defaults of its attributes."""
    if node.opset < _DEFINED_LATER.get(node.op, 0):
        return _as_newer(node)

    def newest(versions: list[int]) -> int:
        return max((version for version in versions if version <= node.opset), default=min(versions))

    if versions := schema.context_dependent_function_opset_versions:
        proto = to_proto(node, schema).SerializeToString()
        types = [b"" if value is None else type_proto(value).SerializeToString() for value in node.inputs]
        text = schema.get_context_dependent_function_with_opset_version(newest(versions), proto, types)
    else:
        text = schema.get_function_with_opset_version(newest(schema.function_opset_versions))
    function: onnx.FunctionProto = onnx.FunctionProto.FromString(text)
    if not function.node:
        raise Unsupported("with these types and attributes")
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(default for default in defaults if default.name)
    return function


def _as_newer(node: Node) -> onnx.FunctionProto:
    """A function that holds the same operator in the opset that first defines it, where `axes` is an input."""
    opset, attributes = _DEFINED_LATER[node.op], dict(node.attributes)
    inputs, axes = [f"in{i}" for i in range(len(node.inputs))], attributes.pop("axes", None)
    nodes = [helper.make_node("Constant", [], ["axes"], value_ints=axes)] if axes else []
    nodes.append(to_proto(replace(node, attributes=attributes), cast(Schema, defs.get_schema(node.op, opset))))
    nodes[-1].input.extend(["axes"] if axes else [])
    return helper.make_function("", node.op, inputs, ["out0"], nodes, [helper.make_opsetid("", opset)])


def _static_type(kind: onnx.TypeProto | None) -> TensorType:
    if kind is not None and kind.WhichOneof("value") not in ("tensor_type", None):
        raise Unsupported("on anything but tensors")
    tensor = None if kind is None else kind.tensor_type
    if tensor is None or not tensor.HasField("shape") or not all(d.HasField("dim_value") for d in tensor.shape.dim):
        raise Unsupported("where the shape of its result is known only at run time")
    return TensorType(dtype_coded(tensor.elem_type), tuple(size.dim_value for size in tensor.shape.dim))
