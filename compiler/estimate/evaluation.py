"""The facts of one operation's results, from those of its operands."""

import operator
from collections.abc import Callable
from math import prod

import numpy as np

from systolab.compiler.estimate.facts import Fact, Facts, Shaped, Unknown, has_dynamic_shape, width_of
from systolab.compiler.ir.bindings import ir, memref, tensor
from systolab.compiler.ir.constants import constant_array, constant_int
from systolab.compiler.ir.query import (
    attribute,
    body,
    element_type,
    expect,
    int_attribute,
    rank,
    static_shape,
    terminator,
)


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_SIGNED: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("extsi", "trunci", "index_cast"), int),
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": _quotient,
    "remsi": lambda a, b: a - b * _quotient(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": min,
    "maxsi": max,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": lambda a, b: a << min(b, 64),
    "shrsi": operator.rshift,
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("extui", "index_castui"), int),
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": _SIGNED["ceildivsi"],
    "minui": min,
    "maxui": max,
    "shrui": operator.rshift,
}
# In the order of `arith.cmpi`'s predicates. The last four are unsigned.
_COMPARISONS = (operator.eq, operator.ne, *(operator.lt, operator.le, operator.gt, operator.ge) * 2)

_SAME_VALUE = frozenset(["tensor.cast", "memref.cast"])
_SHAPED_LIKE_OPERAND = {
    **dict.fromkeys(("bufferization.to_tensor", "bufferization.to_buffer", "bufferization.clone"), 0),
    **dict.fromkeys(("bufferization.materialize_in_destination", "tensor.bitcast"), 0),
    **dict.fromkeys(("tensor.insert", "tensor.insert_slice"), 1),
}


def evaluate(op: ir.OpView, facts: Facts) -> None:
    """Add to `facts` what follows for `op`'s results. What does not follow stays unknown."""
    for result in op.results:
        try:
            is_shaped = isinstance(result.type, ir.ShapedType)
            fact: Fact | None = _shaped(op, result, facts) if is_shaped else _integer(op, result, facts)
        except (Unknown, ZeroDivisionError, IndexError, ValueError):  # The run fails or is undefined there.
            fact = None
        facts.bind([result], [fact])


def _integer(op: ir.OpView, result: ir.Value, facts: Facts) -> int:
    if not isinstance(result.type, ir.IntegerType | ir.IndexType):
        raise Unknown
    dialect, _, name = op.operation.name.partition(".")
    operands = list(op.operands)

    def read(unsigned: bool) -> list[int]:
        numbers = [facts.integer(operand) for operand in operands]
        return [number % 2 ** width_of(operands[0].type) for number in numbers] if unsigned else numbers

    number: int | None
    match dialect, name:
        case "arith", "constant":
            value = op.attributes["value"]
            number = int(value.value) if isinstance(value, ir.BoolAttr) else expect(value, ir.IntegerAttr).value
        case "tensor" | "memref", "dim":
            number = facts.shape(operands[0])[facts.integer(operands[1])]
        case "tensor", "extract":
            data = facts.shaped(operands[0]).data
            number = constant_int(operands[0]) if data is None else int(data[tuple(map(facts.integer, operands[1:]))])
        case "arith", "select":
            number = facts.integer(operands[1 if facts.integer(operands[0]) else 2])
        case "arith", "cmpi":
            predicate = int_attribute(op, "predicate")
            number = int(_COMPARISONS[predicate](*read(unsigned=predicate >= 6)))
        case "arith", _ if name in _SIGNED or name in _UNSIGNED:
            number = (_SIGNED.get(name) or _UNSIGNED[name])(*read(unsigned=name in _UNSIGNED))
        case _:
            number = None
    if number is None:
        raise Unknown
    return signed(number, result.type)


def signed(number: int, kind: ir.Type) -> int:
    half: int = 2 ** (width_of(kind) - 1)
    return (number + half) % (2 * half) - half


def _shaped(op: ir.OpView, result: ir.Value, facts: Facts) -> Shaped | None:
    if op.operation.name in _SAME_VALUE:
        return facts.shaped(op.operands[0])
    if has_dynamic_shape(result):
        return Shaped(_dynamic_shape(op, result, facts))
    is_tensor = isinstance(result.type, ir.RankedTensorType)
    if is_tensor and rank(result) == 0 and isinstance(element_type(result), ir.IntegerType):
        return Shaped((), np.array(_only_element(op, result, facts)))
    return None


def _only_element(op: ir.OpView, result: ir.Value, facts: Facts) -> int:
    """StableHLO counts its loops in tensors of rank 0."""
    if op.operation.name in ("tensor.from_elements", "linalg.fill"):
        return facts.integer(op.operands[0])
    if op.operation.name.startswith("linalg.") and op.regions and not any(map(facts.shape, op.operands)):
        block = body(op)
        given = [fact.data if isinstance(fact, Shaped) else fact for fact in facts.all(op.operands)]
        numbers = zip(given, block.arguments, strict=False)
        facts.bind(block.arguments, [None if n is None else signed(int(n), argument.type) for n, argument in numbers])
        for step in block:
            evaluate(step, facts)
        return facts.integer(terminator(block).operands[expect(result, ir.OpResult).result_number])
    if (array := constant_array(result)) is None:
        raise Unknown
    return int(array)


def _dynamic_shape(op: ir.OpView, result: ir.Value, facts: Facts) -> tuple[int, ...]:
    name, operands, declared = op.operation.name, list(op.operands), static_shape(result)
    if name in _SHAPED_LIKE_OPERAND:
        return facts.shape(operands[_SHAPED_LIKE_OPERAND[name]])
    match name.split(".", 1):
        case "linalg", _:
            return facts.shape(operands[expect(result, ir.OpResult).result_number - len(op.results)])
        case _, "empty" | "generate" | "alloc" | "alloca" | "alloc_tensor":
            return (
                facts.completed(declared, operands)
                if operands[0].type == ir.IndexType.get()
                else facts.shape(operands[0])
            )
        case _, "splat":
            return facts.completed(declared, operands[1:])
        case _, "expand_shape":
            return facts.completed(attribute(op, "static_output_shape", ir.DenseI64ArrayAttr), operands[1:])
        case _, "collapse_shape":
            source = facts.shape(operands[0])
            groups = [expect(group, ir.ArrayAttr) for group in attribute(op, "reassociation", ir.ArrayAttr)]
            return tuple(prod(source[expect(axis, ir.IntegerAttr).value] for axis in group) for group in groups)
        case _ if isinstance(op, tensor.ExtractSliceOp | memref.SubViewOp | memref.ReinterpretCastOp):
            # Only static axes of length 1 can be dropped, so the dynamic sizes are the result's, in order.
            return facts.completed(declared, op.sizes)
        case _ if isinstance(op, tensor.PadOp):
            low, high = facts.completed(op.static_low, op.low), facts.completed(op.static_high, op.high)
            return tuple(map(sum, zip(low, facts.shape(operands[0]), high, strict=True)))
        case "tensor", "concat":
            axes = enumerate(zip(*map(facts.shape, operands), strict=True))
            return tuple(sum(sizes) if axis == int_attribute(op, "dim") else sizes[0] for axis, sizes in axes)
        case "arith", "select":
            return facts.shape(operands[1 if facts.integer(operands[0]) else 2])
    raise Unknown
