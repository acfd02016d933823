"""Evaluates the integer arithmetic of a linalg body in NumPy, for all iterations at once."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.query import int_attribute, producer
from systolab.signature import Array

Integers = np.ndarray[tuple[int, ...], np.dtype[np.int64]]
Mask = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]


def _quotient(a: Integers, b: Integers) -> Integers:
    return np.asarray((a - np.fmod(a, b)) // b)


_SIGNED: Mapping[str, Callable[..., Array]] = {
    **dict.fromkeys(("index_cast", "extsi", "trunci"), np.asarray),
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "divsi": _quotient,
    "floordivsi": np.floor_divide,
    "remsi": np.fmod,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "select": np.where,
}
_UNSIGNED: Mapping[str, Callable[..., Array]] = {
    **dict.fromkeys(("index_castui", "extui"), np.asarray),
    "divui": np.floor_divide,
    "remui": np.fmod,
    "minui": np.minimum,
    "maxui": np.maximum,
    "shrui": np.right_shift,
}
"""These are evaluated only where no operand is negative."""
_SIGNED_PREDICATES = np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal
"""In the order of `arith.cmpi`'s numbers."""


def evaluate(
    wanted: Sequence[ir.Value], arguments: Mapping[ir.Value, Array], loops: Mapping[int, Integers]
) -> list[Integers] | None:
    """The wanted values, or None if one of them is no integer that follows from constants.

    `arguments` and `loops` give the block's arguments and `linalg.index`, as arrays that broadcast against each other.
    """
    values = {value: np.asarray(array, np.int64) for value, array in arguments.items() if array.dtype.kind == "i"}
    pending = list(wanted)
    while pending:
        value, kind = pending[-1], pending[-1].type
        if value in values:
            pending.pop()
        elif not (step := producer(value)) or not isinstance(kind, ir.IntegerType | ir.IndexType):
            return None
        elif missing := [operand for operand in step.operands if operand not in values]:
            pending += missing
        else:
            with np.errstate(all="ignore"):
                result = _result(step, [values[operand] for operand in step.operands], loops)
            if result is None:
                return None
            unused = max(64 - kind.width, 0) if isinstance(kind, ir.IntegerType) else 0
            values[value] = np.asarray(np.asarray(result, np.int64) << unused >> unused)
    return [values[value] for value in wanted]


def _result(step: ir.OpView, operands: Sequence[Integers], loops: Mapping[int, Integers]) -> Array | None:
    name = step.operation.name.removeprefix("arith.")
    if name == "constant":
        return constant_array(step.results[0])
    if name == "linalg.index":
        return loops.get(int_attribute(step, "dim"))
    if name == "cmpi" and (predicate := int_attribute(step, "predicate")) < len(_SIGNED_PREDICATES):
        return np.asarray(_SIGNED_PREDICATES[predicate](*operands))
    if name == "extui" and str(step.operands[0].type) == "i1":
        return operands[0] & 1
    if name in _UNSIGNED and all(operand.min() >= 0 for operand in operands):
        return _UNSIGNED[name](*operands)
    return _SIGNED[name](*operands) if name in _SIGNED else None
