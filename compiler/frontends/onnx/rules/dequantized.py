"""Floats that stand for integers. Moving them is done on the integers, so a layer always finds its operands' bytes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.folding import dequantize, quantize
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Shape, Source, Value, constant
from systolab.signature import Array


@dataclass(frozen=True)
class Dequantized:
    """`(integers - zero_point)·scale`, with parameters that are constants."""

    integers: Value
    scale: NDArray[Any]
    zero_point: NDArray[Any]
    source: Source

    @staticmethod
    def of(value: Value) -> "Dequantized | None":
        node = value.made_by(Own.DEQUANTIZE)
        if node is None or (scale := node[1].data) is None or (zero_point := node[2].data) is None:
            return None
        return Dequantized(node[0], scale, zero_point, node.source) if np.isfinite(scale).all() else None

    @staticmethod
    def of_bytes(value: Value) -> "Dequantized | None":
        """Like `of`, but only for bytes with one positive scale and one zero point, as activations have."""
        found = Dequantized.of(value)
        return found if found and found.integers.is_bytes and found.is_uniform and found.scale > 0 else None

    @property
    def is_uniform(self) -> bool:
        return self.scale.ndim == self.zero_point.ndim == 0

    def varies_only_along(self, *axes: int) -> bool:
        rank = self.integers.rank
        fixed = set(range(rank)) - {axis % rank for axis in axes}
        return all(array.shape[axis] == 1 for array in (self.scale, self.zero_point) if array.ndim for axis in fixed)

    def applied_to(self, b: Builder, integers: Value) -> Value:
        """Other integers, dequantized in the same way."""
        inputs = [integers, constant(self.scale), constant(self.zero_point)]
        return b.at(self.source).own(Own.DEQUANTIZE, inputs, np.float32, integers.shape)

    def has_parameters(self, scale: Array, zero_point: Array) -> bool:
        same_type = self.zero_point.dtype == zero_point.dtype
        return same_type and np.array_equal(self.scale, scale) and np.array_equal(self.zero_point, zero_point)


def _move(b: Builder, node: Node) -> Value | None:
    x = Dequantized.of(node[0])
    if x is None:
        return None
    scale, zero_point = (_moved_parameter(node, array) for array in (x.scale, x.zero_point))
    others = _other_operands(node, x)
    if scale is None or zero_point is None or others is None:
        return None
    integers = b.again(node, x.integers, *others, dtype=x.integers.dtype)
    return replace(x, scale=scale, zero_point=zero_point).applied_to(b, integers)


def _other_operands(node: Node, x: Dequantized) -> list[Value] | None:
    """The node's further inputs, for the same node on integers."""
    if node.op == Own.CONCAT:
        parts = [Dequantized.of(value) for value in node.operands[1:]]
        alike = [part.integers for part in parts if part and part.has_parameters(x.scale, x.zero_point)]
        return alike if len(alike) == len(parts) else None
    if node.op == Own.PAD:
        if (floats := node[1].data) is None or not x.is_uniform or not x.integers.is_bytes:
            return None
        filler = quantize(floats, x.scale, x.zero_point)
        return [constant(filler)] if dequantize(filler, x.scale, x.zero_point) == floats else None
    return node.operands[1:]


def _moved_parameter(node: Node, parameter: Array) -> Array | None:
    if parameter.ndim == 0:
        return parameter
    if node.op == Own.TRANSPOSE:
        return parameter.transpose(node.attributes["perm"])
    return _reshaped_parameter(parameter, node[0].shape, node.shape) if node.op == Own.RESHAPE else None


def _reshaped_parameter(parameter: Array, old: Shape, new: Shape) -> Array | None:
    """A parameter along one axis, if that axis survives a reshape."""
    if parameter.size not in parameter.shape:
        return None
    outer = math.prod(old[: parameter.shape.index(parameter.size)])
    for axis, length in enumerate(new):
        if length == parameter.size and math.prod(new[:axis]) == outer:
            return parameter.reshape([length if i == axis else 1 for i in range(len(new))])
    return None


RULES: Mapping[str, Rule] = dict.fromkeys((Own.RESHAPE, Own.TRANSPOSE, Own.GATHER, Own.PAD, Own.CONCAT), _move)
