"""Recognizes the operations that only move bytes, each as a NumPy function that moves any array in the same way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.index_arithmetic import Integers, evaluate
from systolab.compiler.ir.indexing import Access, is_plain, loops_in
from systolab.compiler.ir.query import body, int_attribute, integers_of, producer, shaped_type, terminator
from systolab.compiler.ir.structured import Structured
from systolab.compiler.npu.lowering.epilogue import RESHAPES

MOST_ELEMENTS = 2**26
"""Tracing takes eight bytes for each element, so larger tensors are not traced."""
_PURE = "arith.", "linalg.", "tensor.extract"


@dataclass(frozen=True)
class Move:
    op: ir.OpView
    sources: Sequence[ir.Value]
    """Tensors of bytes, or a pad's scalar."""
    apply: Callable[..., Integers]
    """Takes an array in the shape of each source, and gives one in the shape of the result."""
    transposes: bool = False

    @property
    def result(self) -> ir.Value:
        return self.op.results[0]

    @property
    def is_reshape(self) -> bool:
        return self.op.operation.name in RESHAPES

    @staticmethod
    def of(op: ir.OpView) -> "Move | None":
        """None unless `op` moves bytes in a way that is known at compile time."""
        if len(op.results) != 1 or not holds_bytes(op.results[0]):
            return None
        name = op.operation.name
        recognize = _reshape if name in RESHAPES else _structured if name.startswith("linalg.") else _BY_NAME.get(name)
        move = recognize(op) if recognize else None
        is_traceable = move and all(holds_bytes(value) or str(value.type) == "i8" for value in move.sources)
        return move if is_traceable else None


def holds_bytes(value: ir.Value) -> bool:
    """Whether it is a tensor of bytes that can be traced."""
    kind = value.type
    if not isinstance(kind, ir.RankedTensorType) or not kind.has_static_shape:
        return False
    return str(kind.element_type) == "i8" and 0 < prod(kind.shape) <= MOST_ELEMENTS


def _reshape(op: ir.OpView) -> Move:
    return Move(op, [op.operands[0]], lambda x: x.reshape(shaped_type(op.results[0]).shape))


def _slices(op: ir.OpView, whole: ir.Value) -> tuple[slice, ...] | None:
    """None unless the slice is static, and goes forwards within `whole`."""
    offsets, sizes, steps = (integers_of(op.attributes[f"static_{name}"]) for name in ("offsets", "sizes", "strides"))
    if min(offsets, default=0) < 0 or min(sizes + steps, default=1) < 1:
        return None
    found = tuple(slice(at, at + (n - 1) * step + 1, step) for at, n, step in zip(offsets, sizes, steps, strict=True))
    return found if all(part.stop <= n for part, n in zip(found, shaped_type(whole).shape, strict=True)) else None


def _extract_slice(op: ir.OpView) -> Move | None:
    if (slices := _slices(op, op.operands[0])) is None:
        return None
    return Move(op, [op.operands[0]], lambda x: x[slices].reshape(shaped_type(op.results[0]).shape))


def _insert_slice(op: ir.OpView) -> Move | None:
    if (slices := _slices(op, op.results[0])) is None:
        return None

    def insert(part: Integers, whole: Integers) -> Integers:
        whole = whole.copy()
        whole[slices] = part.reshape(whole[slices].shape)
        return whole

    return Move(op, [op.operands[0], op.operands[1]], insert)


def _concat(op: ir.OpView) -> Move:
    return Move(op, list(op.operands), lambda *parts: np.concatenate(parts, int_attribute(op, "dim")))


def _pad(op: ir.OpView) -> Move | None:
    low, high = (integers_of(op.attributes[name]) for name in ("static_low", "static_high"))
    filler = terminator(body(op)).operands[0]
    if min(low + high, default=0) < 0 or constant_array(filler) is None:
        return None

    def pad(x: Integers, row: Integers) -> Integers:
        whole = np.broadcast_to(row, shaped_type(op.results[0]).shape).copy()
        whole[tuple(slice(before, before + n) for before, n in zip(low, x.shape, strict=True))] = x
        return whole

    return Move(op, [op.operands[0], filler], pad)


def _structured(op: ir.OpView) -> Move | None:
    """A body that yields an element of an input, or one that it extracts at subscripts that follow from constants."""
    nest = Structured.of(op)
    if nest is None or nest.reduction or not is_plain(nest.accesses[-1]):
        return None
    shape, order, yielded = shaped_type(op.results[0]).shape, loops_in(nest.accesses[-1]), nest.yielded[0]
    inputs: dict[ir.Value, tuple[ir.Value, Access]] = dict(
        zip(nest.body.arguments, zip(nest.inputs, nest.accesses, strict=False), strict=False)
    )
    extract = producer(yielded, "tensor.extract")
    if not extract and (yielded not in inputs or len(nest.body.operations) > 1):
        return None
    grids = dict(zip(order, np.indices(shape, sparse=True), strict=True))

    def positions(subscripts: Access) -> tuple[Integers, ...]:
        return tuple(sum((grids[i] * step for i, step in at.terms), np.array(at.offset)) for at in subscripts)

    transposes = False
    if extract:
        arrays = ((argument, constant_array(value), at) for argument, (value, at) in inputs.items())
        known = {argument: array[positions(at)] for argument, array, at in arrays if array is not None}
        source, *subscripts = extract.operands
        is_pure = all(step.operation.name.startswith(_PURE) for step in nest.body.operations)
        if not is_pure or (values := evaluate(subscripts, known, grids)) is None:
            return None
        chosen = tuple(values)
    else:
        source, read = inputs[yielded]
        chosen, axes = positions(read), [order.index(loop) for loop in loops_in(read) if grids[loop].size > 1]
        transposes = axes != sorted(axes)
    if not holds_bytes(source):
        return None
    if not all(at.min() >= 0 and at.max() < n for at, n in zip(chosen, shaped_type(source).shape, strict=True)):
        return None
    return Move(op, [source], lambda x: np.broadcast_to(x[chosen], shape), transposes)


_BY_NAME: Mapping[str, Callable[[ir.OpView], Move | None]] = {
    "tensor.extract_slice": _extract_slice,
    "tensor.insert_slice": _insert_slice,
    "tensor.concat": _concat,
    "tensor.pad": _pad,
}
