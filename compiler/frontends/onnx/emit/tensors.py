"""Tensors as the graph sees them, over buffers in whatever order suited the operation that made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from systolab.compiler.frontends.onnx.emit.layout import Layout, Run, buffer_order, inverse
from systolab.compiler.frontends.onnx.graph.nodes import Shape
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import tensor_constant, type_of
from systolab.compiler.ir.indexing import Index, access
from systolab.compiler.ir.origin import Origin, origin_of
from systolab.compiler.ir.query import element_type, expect, producer, shaped_type, users
from systolab.signature import Array, DType

_CONVERSIONS = "QuantizeLinear", "DequantizeLinear"
_PERMUTES = "permutes axes between the model's order and the one that its layers use"


@dataclass(frozen=True)
class Tensor:
    """Elements move only when `value` is asked for an order that the buffer does not have. Constants move in NumPy."""

    buffer: ir.Value | Array
    layout: Layout
    dtype: np.dtype[Any]
    owner: ir.Location | None = None
    """The input or node that the tensor comes from. The report lists transposes of the tensor under this name."""
    copies: dict[tuple[Run, ...], ir.Value] = field(default_factory=dict)
    """The buffer in other orders, shared by all its views."""

    @staticmethod
    def of(value: ir.Value, dtype: DType) -> "Tensor":
        return Tensor(value, Layout.row_major(shaped_type(value).shape), dtype)

    @staticmethod
    def known(data: Array) -> "Tensor":
        return Tensor(data, Layout.row_major(data.shape), data.dtype)

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def data(self) -> Array | None:
        return self.buffer if isinstance(self.buffer, np.ndarray) else None

    @property
    def unsigned(self) -> bool:
        return self.dtype.kind in "ub"

    def reshaped(self, shape: Sequence[int]) -> "Tensor":
        if self.data is not None:
            return Tensor.known(self.data.reshape(shape))
        return replace(self, layout=self.layout.reshaped(shape))

    def with_rank(self, rank: int) -> "Tensor":
        return self.reshaped((1,) * (rank - self.rank) + self.shape)

    def transposed(self, perm: Sequence[int]) -> "Tensor":
        if self.data is not None:
            return Tensor.known(self.data.transpose(perm))
        if layout := self.layout.transposed(perm):
            return replace(self, layout=layout)
        return replace(Tensor.of(self.value(), self.dtype), owner=self.owner).transposed(perm)

    def channels_last(self) -> "Tensor":
        return self.transposed((0, *range(2, self.rank), 1))

    def channels_first(self) -> "Tensor":
        return self.transposed((0, self.rank - 1, *range(1, self.rank - 1)))

    def value(self) -> ir.Value:
        """The tensor in row-major order."""
        if self.data is not None:
            return tensor_constant(self.data)
        if self.layout.is_row_major:
            return build.reshaped(expect(self.buffer, ir.Value), self.shape)
        if self.layout.runs not in self.copies:
            self.copies[self.layout.runs] = self._copy()
        return build.reshaped(self.copies[self.layout.runs], self.shape)

    def value_like(self, other: "Tensor") -> ir.Value:
        """The tensor in the order and the shape of the buffer of another, which has the same shape."""
        buffer = expect(other.buffer, ir.Value)
        digits = self.reshaped([length for length, _ in other.layout.runs])
        return digits.transposed(buffer_order(other.layout.runs)).reshaped(shaped_type(buffer).shape).value()

    def holding(self, buffer: ir.Value, dtype: DType) -> "Tensor":
        """The same view of another buffer."""
        return Tensor(buffer, self.layout, dtype)

    def _copy(self) -> ir.Value:
        lengths, order = [length for length, _ in self.layout.runs], buffer_order(self.layout.runs)
        with self._origin_of_copy():
            digits = build.reshaped(expect(self.buffer, ir.Value), [lengths[position] for position in order])
            return build.tabulate(lengths, element_type(digits), [(digits, access(order))], lambda element: element)

    def _origin_of_copy(self) -> ir.Location:
        """The host makes one loop of a conversion and the copy of its result, so the two share a row of the report."""
        buffer = expect(self.buffer, ir.Value)
        op = producer(buffer, "linalg.generic")
        if op is None or users(buffer) or (origin := origin_of(op)).name not in _CONVERSIONS or self.copies:
            return Origin("Transpose", self.owner or ir.Location.unknown(), _PERMUTES).location()
        op.operation.location = replace(origin, reason=f"{origin.reason}, and {_PERMUTES}").location()
        return op.location


def common_order(tensors: Sequence[Tensor], rank: int) -> list[int]:
    """The order of axes in which to work on these tensors: that of the largest, and channels last in a tie."""
    layouts = [tensor.with_rank(rank).layout for tensor in tensors if tensor.data is None]
    largest = max(layouts, key=lambda layout: (np.prod(layout.shape), not layout.is_row_major), default=None)
    return largest.axis_order() if largest else list(range(rank))


def elementwise(tensors: Sequence[Tensor], dtype: DType, compute: Callable[..., ir.Value]) -> Tensor:
    """A tensor computed from an element of each of these, which broadcast."""
    rank = max(tensor.rank for tensor in tensors)
    order = common_order(tensors, rank)
    ordered = [tensor.with_rank(rank).transposed(order) for tensor in tensors]
    shape = np.broadcast_shapes(*(tensor.shape for tensor in ordered))
    inputs = []
    for tensor in ordered:
        axes = [axis for axis in range(rank) if tensor.shape[axis] != 1 or tensor.shape == shape]
        inputs.append((tensor.reshaped([shape[axis] for axis in axes]).value(), tuple(map(Index.of, axes))))
    return Tensor.of(build.tabulate(shape, type_of(dtype), inputs, compute), dtype).transposed(inverse(order))
