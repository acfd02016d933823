"""Replace a softmax or a norm in floats, between a dequantization and a quantization, by `standalone`'s on bytes.

The results differ by at most one step. The pass runs for every backend, so that all of them give the same bits.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.dialect.row_numbers import (
    LONE_SOFTMAX,
    Imprecise,
    NormNumbers,
    SoftmaxNumbers,
    norm_numbers,
    softmax_numbers,
)
from systolab.compiler.dialect.rows import Rows
from systolab.compiler.frontends.expressions import Expression, Reading
from systolab.compiler.frontends.row_formulas import Formula, NoFormula, along_row
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.indexing import access
from systolab.compiler.ir.origin import keep_on_host, origin_of
from systolab.compiler.ir.query import element_type, find, integer_range, parent, replace_op, shaped_type, width_of

_TELLTALES = "math.exp", "math.sqrt", "math.rsqrt", "math.powf"
"""A softmax or a norm has one of these. The report names it after the operation that this came from."""
_ARITHMETIC: Mapping[str, Callable[..., Formula]] = {
    "arith.addf": Formula.__add__,
    "arith.subf": Formula.__sub__,
    "arith.mulf": Formula.__mul__,
    "arith.divf": Formula.__truediv__,
    "arith.negf": Formula.__neg__,
    "arith.extf": lambda x: x,
    "arith.truncf": lambda x: x,
    "math.exp": Formula.exponential,
    "math.sqrt": lambda x: x.power(0.5),
    "math.rsqrt": lambda x: x.power(-0.5),
}
_LARGER = "arith.maximumf", "arith.maxnumf", "arith.maxsi"
_SMALLER = "arith.minimumf", "arith.minnumf", "arith.minsi"
_ROUNDINGS = "math.roundeven", "math.round"
_SIGNS = {"arith.addf": 1, "arith.addi": 1, "arith.subf": -1, "arith.subi": -1}
_NARROWINGS = "arith.trunci", "arith.fptosi", "arith.fptoui"
_FLOATS = "f32", "f64"


def run(root: ir.Operation) -> None:
    if not find(root, *_TELLTALES):
        return
    for op in find(root, "linalg.generic", "linalg.map"):
        if len(op.results) == 1 and str(element_type(op.result)) == "i8":
            kind = shaped_type(op.result)
            if kind.has_static_shape and 0 not in kind.shape:
                with working_on(op, can_be_pinned=False):
                    _raise(op, Reading(op.result, tuple(kind.shape)))


def _raise(op: ir.OpView, reading: Reading) -> None:
    try:
        steps, clamp = _quantization(reading.expression())
        formula, telltale = _formula(steps, reading)
        rows, numbers, clamp = _numbers(formula, clamp, reading)
    except NoFormula:
        return
    except Imprecise as error:
        keep_on_host(parent(telltale), f"{error}, so it runs in floats")
        return
    shape, axes, origin = reading.shape, reading.row_axes, origin_of(parent(telltale))
    order = [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
    groups = [*([shape[axis]] for axis in order[: -len(axes)]), [shape[axis] for axis in axes]]

    def permuted(value: ir.Value, order: list[int]) -> ir.Value:
        lengths = [shaped_type(value).shape[axis] for axis in order]
        if (long := [axis for axis, length in zip(order, lengths, strict=True) if length > 1]) == sorted(long):
            return _reshaped(value, lengths)
        with origin.host_work("transpose", "a softmax or a norm takes the values of a row side by side"):
            source = access(map(order.index, range(len(order))))
            return build.tabulate(lengths, element_type(value), [(value, source)], lambda element: element)

    with ir.InsertionPoint(op), origin.location():
        values = build.collapsed(permuted(_reshaped(rows.tensor, list(shape)), order), groups)
        result = build.expanded(numbers.on(replace(rows, tensor=values), clamp).emit(), groups)
        result = permuted(result, [order.index(axis) for axis in range(len(order))])
    replace_op(op, result)


def _numbers(formula: Formula, clamp: Clamp, reading: Reading) -> tuple[Rows, SoftmaxNumbers | NormNumbers, Clamp]:
    """`formula` gives the result in steps."""
    shape, axes = reading.shape, reading.row_axes
    length = math.prod(shape[axis] for axis in axes)
    if (softmax := formula.as_softmax(length)) and softmax.factor > 0 and softmax.offset.is_integer():
        clamp = replace(clamp, zero_point=clamp.zero_point + int(softmax.offset))
        if length == math.prod(shape):
            raise Imprecise(LONE_SOFTMAX)
        if not any(clamp.faults()):
            return cast(Rows, softmax.source), softmax_numbers(length, softmax.input_factor, 1 / softmax.factor), clamp
    if norm := formula.as_norm():
        gains, biases = (along_row(vector, shape, axes) for vector in (norm.gains, norm.biases))
        return cast(Rows, norm.source), norm_numbers(1, gains, biases, norm.epsilon, centered=norm.centered), clamp
    raise NoFormula


def _quantization(x: Expression) -> tuple[Expression, Clamp]:
    """The floats that are rounded to give these bytes, and the zero point and the bounds that are applied."""
    zero_point, low, high, is_rounded = 0, -math.inf, math.inf, False
    widths = []
    while True:
        numbers = [operand.number for operand in x.operands]
        is_binary = len(numbers) == 2 and numbers.count(None) == 1
        inner = x.operands[numbers.index(None)] if None in numbers else x
        number = next((number for number in numbers if number is not None), 0.0)
        if x.name in _LARGER + _SMALLER and is_binary and math.isfinite(number):
            bound = min(max(round(number) + zero_point, low), high)
            low, high = (bound, high) if x.name in _LARGER else (low, bound)
        elif x.name in _SIGNS and is_binary and not is_rounded and number.is_integer() and numbers[0] is None:
            zero_point += _SIGNS[x.name] * int(number)
            widths.append(width_of(x.kind))
        elif x.name == "arith.select" and numbers[1] == 2**31 - 1 and _is_overflow_test(x.operands[0]):
            inner = x.operands[2]
        elif x.name in _ROUNDINGS:
            is_rounded = True
        elif x.name not in _NARROWINGS:
            break
        x = inner
    if not is_rounded or math.isinf(high - low) or min(widths, default=32) < 32:
        raise NoFormula
    clamp = Clamp(zero_point, int(low), int(high))
    if any(clamp.faults()):
        raise NoFormula
    return x, clamp


def _is_overflow_test(x: Expression) -> bool:
    """TOSA's cast to i32 compares with 2 ** 31, because f32 cannot hold the largest i32."""
    return x.name == "arith.cmpf" and x.operands[1].number == 2**31


def _formula(steps: Expression, reading: Reading) -> tuple[Formula, ir.OpView]:
    """The formula, and its first operation that is one of `_TELLTALES`."""
    telltales: list[ir.OpView] = []

    @cache
    def evaluated(x: Expression) -> Formula:
        if str(x.kind) not in _FLOATS:
            raise NoFormula
        if x.data is not None:
            return Formula.constant(x.data)
        if rows := _bytes(x):
            return Formula.elements(rows)
        telltales.extend([x.op] if x.op and x.name in _TELLTALES else [])
        if x.name == "reduce" and x.op:
            (folded, start), fold = x.operands, x.op.operation.name
            if fold == "arith.addf" and start.number == 0:
                return evaluated(folded).sum(math.prod(reading.shape[axis] for axis in reading.row_axes))
            if fold in _LARGER and _is_lowest(start):
                return evaluated(folded).maximum()
        if x.name in ("math.powf", "math.fpowi") and (exponent := x.operands[1].number) is not None:
            return evaluated(x.operands[0]).power(exponent)
        if x.name in _LARGER and (others := [side for side in x.operands if not _is_lowest(side)])[1:] == []:
            return evaluated(others[0] if others else x.operands[0])  # JAX takes a maximum with -inf once more.
        if x.name not in _ARITHMETIC:
            raise NoFormula
        return _ARITHMETIC[x.name](*map(evaluated, x.operands))

    formula = evaluated(steps)
    if not telltales:
        raise NoFormula
    return formula, telltales[0]


def _is_lowest(x: Expression) -> bool:
    """Whether a maximum may start from it. Upstream's softmax starts `maxnumf` from NaN, which that ignores."""
    return x.data is not None and not (x.data > np.finfo(np.float32).min).any()


def _bytes(x: Expression) -> Rows | None:
    """The bytes that `x` converts to floats, with the zero point that it takes off."""
    zero_point, unsigned = 0, False
    while x.tensor is None:
        if x.name in ("arith.extui", "arith.uitofp") and x.operands[0].tensor is not None:
            unsigned = True
        elif x.name in _SIGNS and (number := x.operands[1].number) is not None and number.is_integer():
            if width_of(x.kind) < 16:
                return None
            zero_point -= _SIGNS[x.name] * int(number)
        elif x.name not in ("arith.extsi", "arith.sitofp"):
            return None
        x = x.operands[0]
    least, most = integer_range(8, unsigned)
    return Rows(x.tensor, unsigned, zero_point) if least <= zero_point <= most else None


def _reshaped(value: ir.Value, shape: list[int]) -> ir.Value:
    own = shaped_type(value).shape
    return value if own == shape else build.expanded(build.collapsed(value, [own]), [shape])
