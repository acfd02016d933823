"""What a chain of linalg operations computes for one element of its result, as one expression."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from systolab.compiler.frontends.row_formulas import NoFormula
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.indexing import Access
from systolab.compiler.ir.query import element_type, producer, static_shape
from systolab.compiler.ir.structured import Structured
from systolab.signature import Array

_MOST_TENSORS = 64
_RESHAPES = "tensor.collapse_shape", "tensor.expand_shape"

_Axes = tuple[int, ...]
"""For each of a tensor's axes that is longer than 1, the axis of the result that it follows."""


@dataclass(frozen=True, eq=False)
class Expression:
    name: str
    """That of a scalar operation, or "constant", "bytes", or "reduce" for one that folds rows with `op`."""
    kind: ir.Type
    operands: tuple["Expression", ...] = ()
    """A reduction has two: what it folds, and the value that it starts from."""
    op: ir.OpView | None = None
    data: Array | None = None
    """A constant's numbers, which broadcast to the result's shape."""
    tensor: ir.Value | None = None
    """The tensor of "bytes". But for axes of length 1, it has the result's shape."""

    @property
    def number(self) -> float | None:
        """The value of a constant that is the same everywhere."""
        data = self.data
        return None if data is None or data.min() != data.max() else float(data.astype(float).flat[0])


@dataclass
class Reading:
    """Follows a result of a static shape back to constants and bytes. Raises `NoFormula` at anything else."""

    result: ir.Value
    shape: tuple[int, ...]
    row_axes: _Axes = ()
    """The result's axes along which all reductions run."""
    _known: dict[tuple[ir.Value, _Axes], Expression] = field(default_factory=dict)
    _visits: int = 0

    def expression(self) -> Expression:
        return self._computed(self.result, self._long_axes)

    @property
    def _long_axes(self) -> _Axes:
        return tuple(axis for axis, length in enumerate(self.shape) if length > 1)

    def _element(self, tensor: ir.Value, axes: _Axes) -> Expression:
        if (tensor, axes) not in self._known:
            self._visits += 1
            lengths = [length for length in static_shape(tensor) if length != 1]
            if self._visits > _MOST_TENSORS or lengths != [self.shape[axis] for axis in axes]:
                raise NoFormula
            self._known[tensor, axes] = self._leaf(tensor, axes) or self._computed(tensor, axes)
        return self._known[tensor, axes]

    def _leaf(self, tensor: ir.Value, axes: _Axes) -> Expression | None:
        if (data := constant_array(tensor)) is not None:
            lengths = [length if axis in axes else 1 for axis, length in enumerate(self.shape)]
            data = data.squeeze().transpose(np.argsort(axes)).reshape(lengths)
            return Expression("constant", element_type(tensor), data=data)
        is_bytes = str(element_type(tensor)) == "i8" and axes == self._long_axes
        return Expression("bytes", element_type(tensor), tensor=tensor) if is_bytes else None

    def _computed(self, tensor: ir.Value, axes: _Axes) -> Expression:
        if reshape := producer(tensor, *_RESHAPES):
            return self._element(reshape.operands[0], axes)
        nest = Structured.of(producer(tensor))
        if nest is None or not all(isinstance(output.type, ir.RankedTensorType) for output in nest.outputs):
            raise NoFormula
        position = [result == tensor for result in nest.op.results].index(True)
        operand = len(nest.inputs) + position
        written = _loops(tensor, nest.accesses[operand])
        every = (_loops(value, at) for value, at in zip(nest.op.operands, nest.accesses, strict=True))
        reduced = list(dict.fromkeys(loop for loops in every for loop in loops if loop not in written))
        follows = dict(zip(written, axes, strict=True))
        if not reduced:
            return self._scalar(nest.yielded[position], nest, follows, {})

        along = tuple(axis for axis in self._long_axes if axis not in axes)
        fold, accumulator = producer(nest.yielded[position]), nest.body.arguments[operand]
        others = [value for value in fold.operands if value != accumulator] if fold else []
        if fold is None or (len(fold.operands), len(others)) != (2, 1):
            raise NoFormula
        if len(along) != len(reduced) or self.row_axes not in ((), along):
            raise NoFormula
        self.row_axes = along
        folded = self._scalar(others[0], nest, follows | dict(zip(reduced, along, strict=True)), {})
        return Expression("reduce", element_type(tensor), (folded, self._element(nest.outputs[position], axes)), fold)

    def _scalar(
        self, value: ir.Value, nest: Structured, follows: Mapping[int, int], known: dict[ir.Value, Expression]
    ) -> Expression:
        inputs = list(nest.body.arguments)[: len(nest.inputs)]
        if value in inputs:
            tensor, at = nest.inputs[inputs.index(value)], nest.accesses[inputs.index(value)]
            return self._element(tensor, tuple(follows[loop] for loop in _loops(tensor, at)))
        if (data := constant_array(value)) is not None:
            return Expression("constant", value.type, data=data)
        op = producer(value)
        if op is None or op.operation.name.partition(".")[0] not in ("arith", "math") or len(known) > _MOST_TENSORS:
            raise NoFormula
        if value not in known:
            known[value] = Expression("constant", value.type)  # It counts towards the limit while it is being read.
            operands = tuple(self._scalar(operand, nest, follows, known) for operand in op.operands)
            known[value] = _applied(op, operands)
        return known[value]


def _applied(op: ir.OpView, operands: tuple[Expression, ...]) -> Expression:
    """Conversions of constants that keep their value are folded."""
    name, kind = op.operation.name, op.result.type
    if name in ("arith.extf", "arith.truncf", "arith.extsi", "arith.sitofp") and operands[0].data is not None:
        return Expression("constant", kind, data=operands[0].data)
    return Expression(name, kind, operands, op)


def _loops(tensor: ir.Value, subscripts: Access) -> list[int]:
    """The loop of each axis that is longer than 1."""
    loops = [index.loop for index, length in zip(subscripts, static_shape(tensor), strict=True) if length != 1]
    found = [loop for loop in loops if loop is not None]
    if len(set(found)) != len(loops):
        raise NoFormula
    return found
