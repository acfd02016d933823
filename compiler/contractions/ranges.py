"""What an integer can hold, judged from how it was made."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.query import bits, body, integer_range, producer, terminator
from systolab.compiler.ir.structured import Structured

Range = tuple[int, int]
"""The least and the greatest value."""

_LOOKBACK = 12
_REARRANGES = ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "tensor.extract_slice", "tensor.reshape")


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
    op = producer(value)
    if op is None:
        nest = Structured.of(value.owner.owner)
        is_input = nest is not None and value.arg_number < len(nest.inputs)
        return of(value.owner.owner.operands[value.arg_number]) if is_input else None
    if nest := Structured.of(op):
        return None if nest.reduction else of(nest.yielded[value.result_number])
    match op.operation.name:
        case name if name in _REARRANGES:
            return of(op.operands[0])
        case "arith.extsi" | "arith.trunci":
            return of(op.operands[0])
        case "arith.extui":
            return of(op.operands[0], unsigned=True)
        case "tensor.pad":
            inside, border = of(op.source), of(terminator(body(op)).operands[0])
            return min(inside[0], border[0]), max(inside[1], border[1])
        case "arith.addi" | "arith.subi" | "arith.minsi" | "arith.maxsi" as name:
            (a, b), (c, d) = of(op.lhs), of(op.rhs)
            return {
                "arith.addi": (a + c, b + d),
                "arith.subi": (a - d, b - c),
                "arith.minsi": (min(a, c), min(b, d)),
                "arith.maxsi": (max(a, c), max(b, d)),
            }[name]
    return None
