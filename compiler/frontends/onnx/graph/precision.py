"""An operator on `float16` or `bfloat16` rounds once, however many steps it is expanded into."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, TensorType, Value
from systolab.compiler.frontends.onnx.graph.schemas import Schema

_F32 = np.dtype(np.float32)


def is_half(tensor: Value | TensorType) -> bool:
    return tensor.dtype.name in ("float16", "bfloat16")


def widened(b: Builder, node: Node) -> Node:
    """The node with `float32` in place of every half-precision input and result."""
    inputs = tuple(b.cast(value, _F32) if value and is_half(value) else value for value in node.inputs)
    results = tuple(replace(kind, dtype=_F32) if is_half(kind) else kind for kind in node.results)
    return replace(node, inputs=inputs, results=results)


def narrowed(b: Builder, values: Sequence[Value | None], node: Node, schema: Schema) -> list[Value | None]:
    """The results of `widened(node)`, each in the half-precision type that the schema ties it to, if there is one."""
    inputs = zip(schema.inputs, node.inputs, strict=False)
    halves = {formal.type_str: value.dtype for formal, value in inputs if value and is_half(value)}
    outputs = (formal for formal, wanted in zip(schema.outputs, node.wanted, strict=False) if wanted)
    pairs = zip(values, outputs, strict=True)
    return [value and b.cast(value, halves.get(formal.type_str, value.dtype)) for value, formal in pairs]


def in_float32(rule: Callable[[Builder, Node], Value]) -> Rule:
    """For a rule that takes several arithmetic steps to its one result."""

    def wide_rule(b: Builder, node: Node) -> Value:
        if not is_half(node.results[0]):
            return rule(b, node)
        return b.cast(rule(b, widened(b, node)), node.results[0].dtype)

    return wide_rule
