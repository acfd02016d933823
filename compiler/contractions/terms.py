"""Reads a scalar in a linalg body as `element - zero_point`, through the casts that spell it.

Signless integers have no value until a cast reads them, so there are two questions. `congruent` asks for a term that
equals the scalar apart from wrapping, which is enough for arithmetic at the same width. `exact` asks for a term
whose value is exactly the number that a sign or zero extension reads.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from systolab.compiler.contractions.ranges import Range, value_range, within
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.indexing import Access, Index, is_plain, loops_in
from systolab.compiler.ir.query import bits, integer_range, producer
from systolab.compiler.ir.structured import Structured

_PRODUCERS_SEEN_THROUGH = 8


@dataclass(frozen=True)
class Scope:
    """The body of the contraction, or of an elementwise operation that feeds it."""

    nest: Structured
    loops: Mapping[int, Index]
    """This operation's loops, in terms of the contraction's."""
    depth: int = 0

    def input_of(self, value: ir.Value) -> tuple[ir.Value, Access] | None:
        """The input and its subscripts, if `value` is the body's argument for one."""
        if not isinstance(value, ir.BlockArgument) or value.owner != self.nest.body:
            return None
        if value.arg_number >= len(self.nest.inputs):
            return None
        subscripts = self.nest.accesses[value.arg_number]
        return self.nest.inputs[value.arg_number], tuple(index.substitute(self.loops) for index in subscripts)


@dataclass(frozen=True)
class Leaf:
    """A scalar that is not taken apart any further, and how its bits are read."""

    value: ir.Value
    scope: Scope
    unsigned: bool = False

    @property
    def range(self) -> Range:
        return value_range(self.value, self.unsigned)


@dataclass(frozen=True)
class Term:
    element: Leaf
    zero_point: Leaf | int = 0

    @property
    def zero_point_range(self) -> Range:
        zero = self.zero_point
        return (zero, zero) if isinstance(zero, int) else zero.range

    @property
    def range(self) -> Range:
        (low, high), (zero_low, zero_high) = self.element.range, self.zero_point_range
        return low - zero_high, high - zero_low


def exact(value: ir.Value, scope: Scope, unsigned: bool) -> Term:
    term = congruent(value, scope)
    is_whole_value = term.element.value == value
    if is_whole_value or not within(term.range, integer_range(bits(value), unsigned)):
        return Term(Leaf(value, scope, unsigned))
    return term


def congruent(value: ir.Value, scope: Scope) -> Term:
    op = producer(value)
    if op is None:
        return _before_widening(value, scope) or Term(Leaf(value, scope))
    found = None
    match op:
        case arith.ExtSIOp() | arith.ExtUIOp():
            return exact(op.operands[0], scope, unsigned=isinstance(op, arith.ExtUIOp))
        case arith.TruncIOp():
            return congruent(op.operands[0], scope)
        case arith.SubIOp() | arith.AddIOp():
            found = _offset(congruent(op.lhs, scope), congruent(op.rhs, scope), subtract=isinstance(op, arith.SubIOp))
    return found or Term(Leaf(value, scope))


def _offset(base: Term, amount: Term, subtract: bool) -> Term | None:
    low, high = amount.range
    if low == high and isinstance(base.zero_point, int):
        return Term(base.element, base.zero_point + (low if subtract else -low))
    return Term(base.element, amount.element) if subtract and base.zero_point == amount.zero_point == 0 else None


def _before_widening(argument: ir.Value, scope: Scope) -> Term | None:
    """The narrower term from which a body's argument was made, outside the body."""
    if (found := scope.input_of(argument)) is None or bits(argument) <= 8:
        return None
    operand, subscripts = found
    if not isinstance(operand.type, ir.ShapedType):
        return congruent(operand, scope)
    nest = Structured.of(producer(operand))
    if nest is None or scope.depth == _PRODUCERS_SEEN_THROUGH or len(nest.yielded) != 1 or nest.reduction:
        return None
    if not is_plain(nest.accesses[-1]):
        return None
    inner = Scope(nest, dict(zip(loops_in(nest.accesses[-1]), subscripts, strict=True)), scope.depth + 1)
    term = congruent(nest.yielded[0], inner)
    source = term.element.scope.input_of(term.element.value)
    # A memref may have changed since, and a broadcast would lose the axes that give the loops their lengths.
    is_whole_tensor = source and isinstance(source[0].type, ir.RankedTensorType) and len(source[1]) == len(subscripts)
    return term if is_whole_tensor and bits(term.element.value) < bits(argument) else None
