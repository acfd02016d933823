"""Operations on rows: `standalone.softmax` and `standalone.norm`, and `standalone.wide_sum`, which feeds a norm.

A row is a tensor's last axis, and all shapes are static. The operations are defined on integers, by the steps of the
output stage in systolab/isa/steps.py, so every backend gives the same bits. `row_numbers` finds the integers that
stand for a model's float scales.
"""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

from systolab.compiler.dialect.base import Standalone, verifier
from systolab.compiler.dialect.fields import array_faults, integers, tensor_faults, view_faults, zero_point_faults
from systolab.compiler.dialect.quantized import MAX_FACTOR, MAX_SHIFT, Addend, Clamp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.query import bits, element_type, shaped_type, static_shape

LONGEST_ROW = 2**21
"""The squares of a longer row could overflow the row unit's total."""
LARGEST_OFFSET = 2**19 - 1
MAX_EPSILON = 2**32 - 1


class SoftmaxOp(Standalone.Operation, name="softmax", traits=[ext.Pure]):
    """The softmax of each row of `values + mask`, as bytes. See `Softmax`."""

    output: ext.Result[Any]
    values: ext.Operand[ir.RankedTensorType]
    mask: ext.Operand[ir.RankedTensorType] | None
    value_terms: Any
    """`array<i64: whether unsigned, zero point, shift>`."""
    scale: ir.FloatAttr
    offset: ir.IntegerAttr
    clamp: Any
    """`array<i64: zero point, low, high>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, value_terms=3, clamp=3)
        yield from view_faults(self, Softmax.of(self))


class NormOp(Standalone.Operation, name="norm", traits=[ext.Pure]):
    """The layer norm or the RMS norm of each row, as bytes. See `Norm`."""

    output: ext.Result[Any]
    values: ext.Operand[ir.RankedTensorType]
    weights: ext.Operand[ir.RankedTensorType]
    value_terms: Any
    """`array<i64: whether unsigned, zero point, shift>`."""
    terms: Any
    """`array<i64: whether centered, epsilon, the biases' factor, shift>`."""
    clamp: Any
    """`array<i64: zero point, low, high>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, value_terms=3, terms=4, clamp=3)
        yield from view_faults(self, Norm.of(self))


class WideSumOp(Standalone.Operation, name="wide_sum", traits=[ext.Pure]):
    """Scaled values plus a scaled residual, as i32 values of about 17 bits. See `WideSum`."""

    output: ext.Result[Any]
    values: ext.Operand[ir.RankedTensorType]
    scale: ext.Operand[ir.RankedTensorType]
    residual: ext.Operand[ir.RankedTensorType] | None
    value_terms: Any
    """`array<i64: whether unsigned, zero point, shift>`."""
    residual_terms: Any
    """`array<i64: whether unsigned, zero point, factor, shift>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, value_terms=3, residual_terms=4)
        yield from view_faults(self, WideSum.of(self))


@dataclass(frozen=True)
class Rows:
    """The values `(tensor - zero_point) << shift`, wrapping at 32 bits."""

    tensor: ir.Value
    """Of i8, or of i32, which is signed and has no zero point."""
    unsigned: bool = False
    zero_point: int = 0
    shift: int = 0

    @staticmethod
    def of(op: "SoftmaxOp | NormOp | WideSumOp") -> "Rows":
        # Operands are read by position, because reading them by name needs an `operandSegmentSizes` that text may omit.
        unsigned, zero_point, shift = op.value_terms
        return Rows(op.operands[0], bool(unsigned), zero_point, shift)

    @property
    def shape(self) -> list[int]:
        return list(shaped_type(self.tensor).shape)

    @property
    def length(self) -> int:
        return self.shape[-1]

    @property
    def is_wide(self) -> bool:
        return bits(self.tensor) == 32

    def terms(self) -> ir.Attribute:
        return integers(self.unsigned, self.zero_point, self.shift)

    def faults(self) -> Iterator[str]:
        yield from tensor_faults("its values", self.tensor, "i32" if str(element_type(self.tensor)) == "i32" else "i8")
        if not self.shape or 0 in self.shape:
            yield f"needs its values to have an axis and not to be empty, but they are {self.tensor.type}"
        if self.is_wide and (self.unsigned or self.zero_point):
            yield "needs i32 values to be signed, and to have no zero point"
        yield from zero_point_faults("its values", self.zero_point, self.unsigned)
        yield from _range_faults("the values' shift", self.shift, 0, MAX_SHIFT)


@dataclass(frozen=True)
class Softmax:
    """With `v = values + mask`, and powers and logarithms by the rules of systolab/isa/logarithm.py:

    e      = round_half_even(f32(v - max(v)) * scale)
    total  = Σ 2 ** (e / 4096 + 23)
    result = clamp(2 ** ((e + offset) / 4096 - log2(total)))
    """

    values: Rows
    scale: float
    """A finite f32."""
    offset: int
    clamp: Clamp
    mask: ir.Value | None = None
    """Of i32, with the values' rank. Each axis but the last may have length 1, and then broadcasts."""

    @staticmethod
    def of(op: SoftmaxOp) -> "Softmax":
        return Softmax(Rows.of(op), op.scale.value, op.offset.value, Clamp(*op.clamp), *list(op.operands)[1:])

    def emit(self) -> ir.Value:
        return SoftmaxOp(
            self.result_type(),
            self.values.tensor,
            self.mask,
            self.values.terms(),
            ir.FloatAttr.get(ir.F32Type.get(), self.scale),
            ir.IntegerAttr.get(build.integer(64), self.offset),
            integers(*astuple(self.clamp)),
        ).output

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.values.shape, build.integer(8))

    def faults(self) -> Iterator[str]:
        yield from self.values.faults()
        yield from _range_faults("the length of a row", self.values.length, 1, LONGEST_ROW)
        if self.mask is not None:
            yield from tensor_faults("its mask", self.mask, "i32")
            shape, whole = static_shape(self.mask), self.values.shape
            fits = len(shape) == len(whole) and all(own in (1, n) for own, n in zip(shape, whole, strict=True))
            if not fits or shape[-1] != whole[-1]:
                yield f"needs a mask of whole rows that broadcasts to {whole}, but has {self.mask.type}"
        if not 0 <= self.scale < 2.0**127:
            yield f"needs a finite scale that is not negative, but it is {self.scale}"
        yield from _range_faults("its offset", self.offset, -LARGEST_OFFSET, LARGEST_OFFSET)
        yield from self.clamp.faults()


@dataclass(frozen=True)
class Norm:
    """With `v = values - mean(values)` if it is centered, and the root by the rules of systolab/isa/logarithm.py:

    n      = round_half_even(f32(v) * 2 ** 15 / sqrt(epsilon + Σ v * v))
    result = clamp((n * gain + bias * bias_factor + (1 << shift >> 1)) >> shift)

    Where it is squared, `v` saturates at `Size.OPERAND_LIMIT`, as does `n`.
    """

    values: Rows
    weights: ir.Value
    """An i32 word for each position of a row. Its low half is the i16 `gain`, and its high half the i16 `bias`."""
    centered: bool
    """True for a layer norm, and false for an RMS norm."""
    epsilon: int
    bias_factor: int
    shift: int
    clamp: Clamp

    @staticmethod
    def of(op: NormOp) -> "Norm":
        centered, epsilon, bias_factor, shift = op.terms
        return Norm(Rows.of(op), op.weights, bool(centered), epsilon, bias_factor, shift, Clamp(*op.clamp))

    def emit(self) -> ir.Value:
        terms, clamp = (
            integers(self.centered, self.epsilon, self.bias_factor, self.shift),
            integers(*astuple(self.clamp)),
        )
        return NormOp(self.result_type(), self.values.tensor, self.weights, self.values.terms(), terms, clamp).output

    @property
    def reciprocal(self) -> tuple[int, int]:
        """A factor of 24 bits and a shift. The mean is `(sum * factor + (1 << shift >> 1)) >> shift`."""
        shift = 23 + math.ceil(math.log2(self.values.length))
        return round(2**shift / self.values.length), shift

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.values.shape, build.integer(8))

    def faults(self) -> Iterator[str]:
        yield from self.values.faults()
        yield from _range_faults("the length of a row", self.values.length, 1, LONGEST_ROW)
        yield from tensor_faults("its weights", self.weights, "i32")
        if static_shape(self.weights) != (self.values.length,):
            yield f"needs a weight for each position of the last axis, but has {self.weights.type}"
        yield from _range_faults("its epsilon", self.epsilon, 0, MAX_EPSILON)
        yield from _range_faults("the biases' factor", self.bias_factor, 0, MAX_FACTOR)
        yield from _range_faults("its shift", self.shift, 0, MAX_SHIFT)
        yield from self.clamp.faults()


@dataclass(frozen=True)
class WideSum:
    """`t = round_half_even(f32(values) * scale)`, which saturates at 2 ** 17, is the result if there is no residual.

    Otherwise `t` saturates at `Size.OPERAND_LIMIT`, and the result is `t + ((residual + (1 << shift >> 1)) >> shift)`.
    """

    values: Rows
    scale: ir.Value
    """Finite f32: a tensor of rank 0, or with one for each position of the last axis."""
    residual: Addend | None = None
    shift: int = 0

    @staticmethod
    def of(op: WideSumOp) -> "WideSum":
        unsigned, zero_point, factor, shift = op.residual_terms
        _, scale, *others = op.operands
        residual = Addend(others[0], bool(unsigned), zero_point, factor) if others else None
        return WideSum(Rows.of(op), scale, residual, shift)

    def emit(self) -> ir.Value:
        other = self.residual
        terms = integers(*((other.unsigned, other.zero_point, other.factor) if other else (0, 0, 0)), self.shift)
        tensors = self.values.tensor, self.scale, other.tensor if other else None
        return WideSumOp(self.result_type(), *tensors, self.values.terms(), terms).output

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.values.shape, build.integer(32))

    def faults(self) -> Iterator[str]:
        yield from self.values.faults()
        yield from tensor_faults("scale", self.scale, "f32")
        if static_shape(self.scale) not in ((), (self.values.length,)):
            yield f"needs one scale, or one for each position of the last axis, but has {self.scale.type}"
        if other := self.residual:
            yield from tensor_faults("its residual", other.tensor, "i8")
            if list(static_shape(other.tensor)) != self.values.shape:
                yield f"needs its residual to have the shape {self.values.shape}, but it is {other.tensor.type}"
            yield from zero_point_faults("its residual", other.zero_point, other.unsigned)
            yield from _range_faults("the residual's factor", other.factor, 0, MAX_FACTOR)
        yield from _range_faults("its shift", self.shift, 0, MAX_FACTOR.bit_length() - 1)


def without_shared_axes(mask: ir.Value) -> tuple[ir.Value, list[int]]:
    """A mask without the axes along which it broadcasts, and the axes that are left."""
    shape = shaped_type(mask).shape
    axes = [axis for axis, length in enumerate(shape) if length > 1 or axis == len(shape) - 1]
    return build.expanded(build.collapsed(mask, [shape]), [[shape[axis] for axis in axes]]), axes


def _range_faults(name: str, number: int, least: int, most: int) -> Iterator[str]:
    if not least <= number <= most:
        yield f"needs {name} to be {least} to {most}, but it is {number}"
