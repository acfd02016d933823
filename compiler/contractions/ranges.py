"""Range analysis: bounds on an integer value, inferred from the operations that produce it."""

from systolab.compiler.ir.bindings import arith, ir, tensor
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.query import bits, body, expect, integer_range, terminator
from systolab.compiler.ir.structured import Structured

Range = tuple[int, int]
"""The least and the greatest value."""

_LOOKBACK = 12


def within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def value_range(value: ir.Value, unsigned: bool = False, lookback: int = _LOOKBACK) -> Range:
    """Bounds on a scalar or on a tensor's elements, when their bits are read with this signedness."""
    possible = integer_range(bits(value), unsigned)
    known = _congruent_range(value, lookback - 1) if lookback else None
    if known and known[0] == known[1]:
        wrapped = (known[0] - possible[0]) % 2 ** bits(value) + possible[0]
        return wrapped, wrapped
    return known if known and within(known, possible) else possible


def _congruent_range(value: ir.Value, lookback: int) -> Range | None:
    """Bounds on a number that equals the value, apart from wrapping."""

    def of(operand: ir.Value, unsigned: bool = False) -> Range:
        return value_range(operand, unsigned, lookback)

    if (array := constant_array(value)) is not None:
        return (int(array.min()), int(array.max())) if 0 < array.size < 2**28 else None
    if isinstance(value, ir.BlockArgument):
        nest = Structured.of(value.owner.owner)
        return of(nest.inputs[value.arg_number]) if nest and value.arg_number < len(nest.inputs) else None
    result = expect(value, ir.OpResult)
    op = result.owner.operation.opview
    if nest := Structured.of(op):
        return None if nest.reduction else of(nest.yielded[result.result_number])
    match op:
        case tensor.CastOp() | tensor.CollapseShapeOp() | tensor.ExpandShapeOp() | tensor.ExtractSliceOp():
            return of(op.operands[0])
        case tensor.ReshapeOp() | arith.ExtSIOp() | arith.TruncIOp():
            return of(op.operands[0])
        case arith.ExtUIOp():
            return of(op.operands[0], unsigned=True)
        case tensor.PadOp():
            inside, border = of(op.source), of(terminator(body(op)).operands[0])
            return min(inside[0], border[0]), max(inside[1], border[1])
        case arith.AddIOp() | arith.SubIOp() | arith.MinSIOp() | arith.MaxSIOp():
            (a, b), (c, d) = of(op.lhs), of(op.rhs)
            return {
                arith.AddIOp: (a + c, b + d),
                arith.SubIOp: (a - d, b - c),
                arith.MinSIOp: (min(a, c), min(b, d)),
                arith.MaxSIOp: (max(a, c), max(b, d)),
            }[type(op)]
    return None
