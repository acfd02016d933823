"""A softmax or a norm whose result is quantized, as an integer operation on the bytes or the sums that it reads."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from systolab.compiler.dialect.row_numbers import LONE_SOFTMAX, Imprecise, norm_numbers, softmax_numbers
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Shape, Source, Value
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.goal import Goal
from systolab.compiler.frontends.onnx.rules.logits import Logits, integer_mask, logits_of
from systolab.compiler.frontends.onnx.rules.pools import as_written
from systolab.compiler.frontends.onnx.rules.wide_sums import is_wide, wide_sum
from systolab.compiler.frontends.row_formulas import Formula, NoFormula, NormFormula, along_row

_MOST_NODES = 32
"""No spelling of a norm or a softmax has more."""
_ARITHMETIC: Mapping[str, Callable[..., Formula]] = {
    "Add": Formula.__add__,
    "Sub": Formula.__sub__,
    "Mul": Formula.__mul__,
    "Div": Formula.__truediv__,
    "Neg": Formula.__neg__,
    "Exp": Formula.exponential,
    "Sqrt": lambda x: x.power(0.5),
}
_REDUCTIONS = "ReduceMax", "ReduceMean", "ReduceSum"


class StaysInFloats(Exception):
    """A softmax or a norm that integers would not compute to within a step. The source says why."""

    def __init__(self, source: Source) -> None:
        self.source = source


def quantized_rows(b: Builder, x: Value, goal: Goal) -> Value | None:
    """`x` quantized as `goal` says, if it is a softmax or a norm of integers. Raises `StaysInFloats`."""
    if x.dtype != np.float32 or not x.made_by("Softmax", "Add", "Sub", "Mul", "Div"):
        return None
    for recognize, is_source in ((_softmax, _is_logits), (_norm, _is_normalizable)):
        reading = _Reading(b, x.shape, is_source)
        try:
            return recognize(reading, reading.formula(x), goal)
        except NoFormula:
            continue
        except Imprecise as error:
            raise StaysInFloats(replace(reading.sources[0], reason=f"{error}, so it runs in floats")) from None
    return None


@dataclass
class _Reading:
    """Evaluates the nodes behind a value as a formula, back to a tensor that integers stand for."""

    b: Builder
    shape: Shape
    is_source: Callable[[Value], bool]
    axes: tuple[int, ...] = ()
    """Those along which the rows lie, as the first reduction gives them."""
    formulas: dict[Value, Formula] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    """The model's nodes that have been read, from the last one back."""
    is_rounded: bool = False
    """Whether the model quantizes a statistic of the rows on the way."""

    @property
    def length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    def formula(self, value: Value) -> Formula:
        if value not in self.formulas:
            self.formulas[value] = self._evaluated(value)
        return self.formulas[value]

    def _evaluated(self, value: Value) -> Formula:
        if value.is_known and value.data is not None:
            return Formula.constant(value.data)
        node = as_written(self.b, value)
        if node is None or value.dtype != np.float32 or len(self.sources) > _MOST_NODES:
            raise NoFormula
        if node.op not in _REDUCTIONS and value.shape == self.shape and self.is_source(value):
            return Formula.elements(value)
        if (unrounded := _before_rounding(value)) is not None:
            self.is_rounded = True
            return self.formula(unrounded)
        self.sources.append(node.source)
        if node.op == "Softmax":
            axis = node.attributes.get("axis", 1 if node.opset < 13 else -1) % value.rank
            powers = self._along(node, range(axis, value.rank) if node.opset < 13 else [axis]).exponential()
            return powers / powers.sum(self.length)
        if node.op in _REDUCTIONS:
            return self._reduced(node)
        if node.op == Own.RESHAPE and (inner := as_written(self.b, node[0])) and inner.op in _REDUCTIONS:
            return self.formula(node[0])
        if node.op == "Pow" and (exponent := node[1].data) is not None and exponent.size == 1:
            return self._operand(node[0]).power(exponent.item())
        if node.op not in _ARITHMETIC:
            raise NoFormula
        # Constants are read last, because large ones need not be computed if the other operand is no formula.
        formulas = {operand: self._operand(operand) for operand in sorted(node.operands, key=lambda v: v.is_known)}
        return _ARITHMETIC[node.op](*(formulas[operand] for operand in node.operands))

    def _operand(self, value: Value) -> Formula:
        """A statistic must have kept its axes, or it would broadcast along others."""
        formula = self.formula(value)
        kept = tuple(1 if axis in self.axes else length for axis, length in enumerate(self.shape))
        if not value.is_known and (1,) * (len(kept) - value.rank) + value.shape not in (self.shape, kept):
            raise NoFormula
        return formula

    def _reduced(self, node: Node) -> Formula:
        if node.optional(1) is not None and not node[1].is_known:
            raise NoFormula
        everything = [] if node.attributes.get("noop_with_empty_axes") else range(node[0].rank)
        x = self._along(node, node.static(1, "axes", everything))
        if node.op == "ReduceMax":
            return x.maximum()
        return x.sum(self.length if node.op == "ReduceSum" else 1)

    def _along(self, node: Node, axes: range | list[int]) -> Formula:
        """The operand of a node that works along these axes."""
        own = tuple(sorted({axis % len(self.shape) for axis in axes})) if self.shape else ()
        if node[0].shape != self.shape or not own or self.axes not in ((), own):
            raise NoFormula
        self.axes = own
        return self.formula(node[0])

    def as_rows(self, b: Builder, value: Value) -> Value:
        """With the rows' axes merged into the last one."""
        moved = b.transpose(value, self._order)
        return b.reshape(moved, (*moved.shape[: -len(self.axes)], self.length))

    def from_rows(self, b: Builder, value: Value) -> Value:
        return b.transpose(
            b.reshape(value, [self.shape[axis] for axis in self._order]), np.argsort(self._order).tolist()
        )

    @property
    def _order(self) -> list[int]:
        return [*(axis for axis in range(len(self.shape)) if axis not in self.axes), *self.axes]


def _before_rounding(statistic: Value) -> Value | None:
    """The floats that were quantized, and perhaps passed through a table, to give a dequantized value."""
    found = Dequantized.of_bytes(statistic)
    integers = found.integers if found else statistic
    while table := integers.made_by(Own.LOOKUP):
        integers = table[0]
    rounding = integers.made_by(Own.QUANTIZE)
    return rounding[0] if rounding else None


def _is_logits(value: Value) -> bool:
    return logits_of(value) is not None


def _is_normalizable(value: Value) -> bool:
    return Dequantized.of_bytes(value) is not None or is_wide(value)


def _softmax(reading: _Reading, formula: Formula, goal: Goal) -> Value:
    found = formula.as_softmax(reading.length)
    if found is None or found.factor <= 0 or found.offset or reading.is_rounded:
        raise NoFormula
    b = reading.b.at(reading.sources[0])
    logits = cast(Logits, logits_of(cast(Value, found.source))).scaled(found.input_factor)
    unit, is_masked = logits.unit, bool(logits.masks)
    if b.lone_softmax_in_floats and not is_masked and math.prod(reading.shape) == reading.length:
        raise Imprecise(LONE_SOFTMAX)
    numbers = softmax_numbers(reading.length, unit, goal.scale / found.factor, reach=logits.reach, is_masked=is_masked)
    arrange = partial(reading.as_rows, b)
    inputs = [arrange(logits.integers(b))]
    if is_masked:
        inputs.append(arrange(integer_mask(b, logits.masks, numbers.mask_unit, reading.shape, reading.axes)))
    attributes = {"numbers": numbers, "zero_point": logits.zero_point, "clamp": goal.clamp}
    return reading.from_rows(b, b.own(Own.SOFTMAX, inputs, goal.dtype, inputs[0].shape, **attributes))


def _norm(reading: _Reading, formula: Formula, goal: Goal) -> Value:
    found: NormFormula | None = formula.as_norm()
    if found is None:
        raise NoFormula
    if reading.is_rounded:
        raise Imprecise("the model rounds this norm's variance to a byte, which `systolab quantize` would not do")
    b, source = reading.b.at(reading.sources[0]), cast(Value, found.source)
    gains, biases = (
        along_row(vector, reading.shape, reading.axes) / goal.scale for vector in (found.gains, found.biases)
    )
    if x := Dequantized.of_bytes(source):
        integers, unit, zero_point = x.integers, float(x.scale), int(x.zero_point)
    else:
        (integers, unit), zero_point = wide_sum(b, source), 0
    numbers = norm_numbers(unit, gains, biases, found.epsilon, centered=found.centered, is_wide=x is None)
    rows = reading.as_rows(b, integers)
    return reading.from_rows(
        b, b.own(Own.NORM, [rows], goal.dtype, rows.shape, numbers=numbers, zero_point=zero_point, clamp=goal.clamp)
    )
