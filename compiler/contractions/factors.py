"""Turns a term of a linalg body into the tensors of a `Factor`."""

import numpy as np

from systolab.compiler.contractions.ranges import within
from systolab.compiler.contractions.terms import Leaf, Term
from systolab.compiler.dialect.contraction import Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import bufferization, ir, tensor
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.indexing import Access
from systolab.compiler.ir.origin import Origin
from systolab.compiler.ir.query import bits, integer_range


class NotOffloadable(Exception):
    """Why a sum of products cannot become a `standalone.contraction`."""


def factor_of(term: Term, accumulator_bits: int, origin: Origin) -> Factor:
    width, unsigned = _storage(term.element, accumulator_bits)
    with origin.host_work("convert operand", "an operand is computed or narrowed before the array reads it"):
        elements, subscripts = _tensor_of(term.element, width)
        low, high = term.zero_point_range
        if low == high == 0:
            return Factor(elements, subscripts, unsigned)
        zero_width = width if within((low, high), integer_range(width, unsigned)) else 64
        if low == high:
            zero_point = tensor_constant(np.array(low % 2**zero_width, f"u{zero_width // 8}"))
            return Factor(elements, subscripts, unsigned, zero_point)
        assert isinstance(term.zero_point, Leaf)
        return Factor(elements, subscripts, unsigned, *_tensor_of(term.zero_point, zero_width))


def as_tensor(value: ir.Value, writable: bool = False) -> ir.Value:
    """A tensor, or a tensor's view of a memref that holds until the next operation writes to that memref."""
    if not isinstance(value.type, ir.MemRefType):
        return value
    kind = ir.RankedTensorType.get(value.type.shape, value.type.element_type)
    return bufferization.to_tensor(kind, value, restrict=True, writable=writable)


def _storage(leaf: Leaf, accumulator_bits: int) -> tuple[int, bool]:
    """The narrowest element type and signedness for the leaf that leave the contraction's result unchanged."""
    if bits(leaf.value) == 8 or accumulator_bits <= 8:
        return 8, leaf.unsigned
    for width in (8, 16):
        for unsigned in (False, True):
            if within(leaf.range, integer_range(width, unsigned)):
                return width, unsigned
    if accumulator_bits <= 16:
        return 16, False
    raise NotOffloadable(f"its i{bits(leaf.value)} operands are wider than 16 bits")


def _tensor_of(leaf: Leaf, width: int) -> tuple[ir.Value, Access]:
    """The leaf's values, cast to `width`, and their subscripts."""
    arguments, steps = _computation(leaf)
    inputs = [leaf.scope.input_of(argument) for argument in arguments]
    if len(inputs) > 1 or None in inputs:
        raise NotOffloadable("a factor of its product depends on more than one operand")

    def compute(*elements: ir.Value) -> ir.Value:
        value = build.replay(steps, dict(zip(arguments, elements, strict=True)), leaf.value)
        return build.cast(value, width, leaf.unsigned)

    operand, subscripts = next((found for found in inputs if found), (None, ()))
    if operand is None or not isinstance(operand.type, ir.ShapedType):
        scalar = compute() if operand is None else compute(operand)
        return tensor.from_elements(build.tensor_type([], scalar.type), [scalar]), ()
    if not steps and bits(operand) == width:
        return as_tensor(operand), subscripts
    if not steps and bits(operand) > width and (array := constant_array(operand)) is not None:
        return tensor_constant(array.astype(f"i{width // 8}")), subscripts
    return build.mapped(as_tensor(operand), build.integer(width), compute), subscripts


def _computation(leaf: Leaf) -> tuple[list[ir.Value], list[ir.OpView]]:
    """The body's arguments on which the leaf depends, and the operations that make it from them."""
    block = leaf.scope.nest.body
    needed, steps = {leaf.value}, []
    for op in reversed(list(block.operations)):
        if any(result in needed for result in op.results):
            if op.operation.name.partition(".")[0] not in ("arith", "math"):
                raise NotOffloadable(f"a factor of its product comes from {op.operation.name}")
            needed.update(op.operands)
            steps.append(op)
    return [argument for argument in block.arguments if argument in needed], steps[::-1]
