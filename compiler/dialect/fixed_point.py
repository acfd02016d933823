"""The arithmetic of TFLite and TOSA: `standalone.rescale` by a multiplier and a shift, and `wide_product`."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from systolab.compiler.dialect.base import Standalone, verifier
from systolab.compiler.dialect.fields import (
    array_faults,
    broadcast_shape,
    integers,
    view_faults,
)
from systolab.compiler.dialect.quantized import Centred, Clamp, factor_faults
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.query import bits, element_type, integer_range, shaped_type, static_shape
from systolab.signature import Array

MAX_MULTIPLIER = 2**31 - 1
MAX_RIGHT_SHIFT = 62
MAX_LEFT_SHIFT = 31


class RescaleOp(Standalone.Operation, name="rescale", traits=[ext.Pure]):
    """`((input - zero_point) << left_shift) + addend`, scaled, and clamped to bytes or left as i32. See `Rescale`."""

    output: ext.Result[Any]
    input: ext.Operand[ir.RankedTensorType]
    addend: ext.Operand[ir.RankedTensorType] | None
    terms: Any
    """`array<i64: whether the input is unsigned, its zero point, the left shift, whether to round twice>`."""
    multipliers: Any
    """`array<i64: ...>`: one, or one for each position of the last axis, as are `shifts`."""
    shifts: Any
    clamp: Any = ext.attribute(default_factory=lambda: ir.DenseI64ArrayAttr.get([]))
    """`array<i64: zero point, low, high>`, or nothing for a result of i32."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        arrays = self.terms, self.multipliers, self.shifts, self.clamp
        if not all(isinstance(array, ir.DenseI64ArrayAttr) for array in arrays):
            yield "needs each of its attributes to be an array<i64>"
        if len(self.terms) != 4 or len(self.clamp) not in (0, 3):
            yield "needs `terms` to be 4 numbers, and `clamp` to be 3 or none"
        if not all(isinstance(v.type, ir.RankedTensorType) and v.type.has_static_shape for v in self.results):
            yield f"needs its result to be a tensor of static shape, but it is {self.output.type}"
        rescale = Rescale.of(self)
        yield from rescale.faults()
        if self.output.type != rescale.result_type():
            yield f"needs its result to be {rescale.result_type()}, but it is {self.output.type}"


class WideProductOp(Standalone.Operation, name="wide_product", traits=[ext.Pure]):
    """`(a - za)·(b - zb)` in i32, for two tensors of bytes that have one rank and broadcast. See `WideProduct`."""

    output: ext.Result[Any]
    a: ext.Operand[ir.RankedTensorType]
    b: ext.Operand[ir.RankedTensorType]
    a_terms: Any
    """`array<i64: whether unsigned, zero point>`, as is `b_terms`."""
    b_terms: Any

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, a_terms=2, b_terms=2)
        yield from view_faults(self, WideProduct.of(self))


@dataclass(frozen=True)
class Scaling:
    """The low 32 bits of `(v·multiplier + (1 << (shift - 1)) + nudge) >> shift`.

    `nudge` is 2³⁰ with the sign of `v` if `rounds_twice` and `shift` is above 31, and otherwise 0. That equals rounding
    the product to its high word and then rounding again, which is what TFLite Micro does.
    """

    multipliers: tuple[int, ...]
    """One, or one for each position of the last axis, as are `shifts`."""
    shifts: tuple[int, ...]
    rounds_twice: bool = False

    @staticmethod
    def identity() -> "Scaling":
        return Scaling((1 << 30,), (30,))

    @property
    def is_uniform(self) -> bool:
        return len(set(zip(self.multipliers, self.shifts, strict=True))) == 1

    @property
    def left_shift(self) -> int | None:
        """The left shift that it amounts to, if it does nothing else."""
        bits = self.multipliers[0].bit_length() - 1 - self.shifts[0]
        return bits if self.is_uniform and self.multipliers[0].bit_count() == 1 and bits >= 0 else None

    def applied_to(self, values: Array) -> Array:
        """For constants and tables, which are computed at compile time."""
        values, shifts = values.astype(np.int64), np.array(self.shifts).squeeze()
        nudge = np.where(values < 0, -(1 << 30), 1 << 30) * (self.rounds_twice & (shifts > 31))
        products = values * np.array(self.multipliers).squeeze()
        return np.asarray((products + (1 << (shifts - 1)) + nudge) >> shifts).astype(np.int32)

    def faults(self) -> Iterator[str]:
        if len(self.multipliers) != len(self.shifts) or not self.shifts:
            yield "needs as many shifts as multipliers, and at least one"
        if not all(0 <= multiplier <= MAX_MULTIPLIER for multiplier in self.multipliers):
            yield f"needs multipliers of 0 to {MAX_MULTIPLIER}"
        if not all(1 <= shift <= MAX_RIGHT_SHIFT for shift in self.shifts):
            yield f"needs shifts of 1 to {MAX_RIGHT_SHIFT}"


@dataclass(frozen=True)
class Rescale:
    """All that comes before the scaling wraps at 32 bits. Both operands have the result's rank, and broadcast to it."""

    input: ir.Value
    """Of i32, or of bytes."""
    shape: tuple[int, ...]
    scaling: Scaling
    clamp: Clamp | None = None
    """None leaves the result as i32."""
    unsigned: bool = False
    zero_point: int = 0
    """Only bytes have a zero point, a left shift or an addend."""
    left_shift: int = 0
    addend: ir.Value | None = None
    """Of i32."""

    @staticmethod
    def of(op: RescaleOp) -> "Rescale":
        unsigned, zero_point, left_shift, rounds_twice = op.terms
        scaling = Scaling(tuple(op.multipliers), tuple(op.shifts), bool(rounds_twice))
        shape, clamp = tuple(shaped_type(op.output).shape), Clamp(*op.clamp) if len(op.clamp) else None
        x, *addend = op.operands  # The accessors by name need an attribute that a user's text may lack.
        return Rescale(x, shape, scaling, clamp, bool(unsigned), zero_point, left_shift, *addend)

    def emit(self) -> ir.Value:
        scaling = self.scaling
        terms = self.unsigned, self.zero_point, self.left_shift, scaling.rounds_twice
        arrays = terms, scaling.multipliers, scaling.shifts, astuple(self.clamp) if self.clamp else ()
        *attributes, clamp = (integers(*array) for array in arrays)
        return RescaleOp(self.result_type(), self.input, self.addend, *attributes, clamp=clamp).output

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.shape, build.integer(8 if self.clamp else 32))

    @property
    def takes_bytes(self) -> bool:
        return bits(self.input) == 8

    def faults(self) -> Iterator[str]:
        for name, value, kinds in (("input", self.input, ("i8", "i32")), ("addend", self.addend, ("i32",))):
            if value is None:
                continue
            if str(element_type(value)) not in kinds:
                yield f"needs its {name} to hold {' or '.join(kinds)}, but it is {value.type}"
            shape = static_shape(value)
            if len(shape) != len(self.shape) or any(n not in (1, m) for n, m in zip(shape, self.shape, strict=True)):
                yield f"needs its {name} to broadcast to {list(self.shape)}, but it is {value.type}"
        if not self.takes_bytes and (self.unsigned or self.zero_point or self.left_shift or self.addend is not None):
            yield "needs an input of bytes for a zero point, a left shift or an addend"
        least, most = integer_range(8, self.unsigned)
        if not (least <= self.zero_point <= most and 0 <= self.left_shift <= MAX_LEFT_SHIFT):
            yield f"needs a zero point of {least} to {most}, and a left shift of 0 to {MAX_LEFT_SHIFT}"
        yield from self.scaling.faults()
        if len(self.scaling.shifts) not in (1, *self.shape[-1:]):
            yield "needs one multiplier, or one for each position of the last axis"
        yield from self.clamp.faults() if self.clamp else ()


@dataclass(frozen=True)
class WideProduct:
    a: Centred
    b: Centred

    @staticmethod
    def of(op: WideProductOp) -> "WideProduct":
        a, b = (Centred(x, bool(terms[0]), terms[1]) for x, terms in ((op.a, op.a_terms), (op.b, op.b_terms)))
        return WideProduct(a, b)

    def emit(self) -> ir.Value:
        terms = [integers(side.unsigned, side.zero_point) for side in (self.a, self.b)]
        return WideProductOp(self.result_type(), self.a.tensor, self.b.tensor, *terms).output

    @property
    def shape(self) -> list[int]:
        return broadcast_shape(self.a.tensor, self.b.tensor)

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.shape, build.integer(32))

    def faults(self) -> Iterator[str]:
        yield from factor_faults(self.a, self.b)
