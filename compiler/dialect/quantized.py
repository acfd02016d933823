"""What a quantized network does besides contractions: requantization, sums and products of bytes, and pools.

All take tensors of static shape, with channels last. Zero points and bounds are numbers, not bit patterns: an unsigned
tensor's are 0 to 255, and a signed one's -128 to 127. The two operands of a sum or a product have one rank, and
broadcast along the axes in which either has a length of 1.
"""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any, Literal, cast

from systolab.compiler.dialect.base import Standalone, verifier
from systolab.compiler.dialect.fields import (
    array_faults,
    broadcast_faults,
    broadcast_shape,
    integers,
    tensor_faults,
    view_faults,
    zero_point_faults,
)
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.query import integer_range, rank, shaped_type, static_shape

MAX_FACTOR = 2**16 - 1
MAX_SHIFT = 31
LEAST_PRODUCT_SHIFT = 9
MAX_SCALED = 255 << LEAST_PRODUCT_SHIFT
"""Where the scaled operand of a product saturates. With the least shift, such a product is beyond any byte."""


class RequantizeOp(Standalone.Operation, name="requantize", traits=[ext.Pure]):
    """`clamp(round_half_even(f32(sums) * scale) + zero_point)`, from i32 to bytes. See `Requantize`."""

    output: ext.Result[Any]
    sums: ext.Operand[ir.RankedTensorType]
    scale: ext.Operand[ir.RankedTensorType]
    clamp: Any
    """`array<i64: zero point, low, high>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, clamp=3)
        yield from view_faults(self, Requantize.of(self))


class QuantizedAddOp(Standalone.Operation, name="quantized_add", traits=[ext.Pure]):
    """`clamp((((a - za)·ma + (b - zb)·mb + (1 << (shift - 1))) >> shift) + zero_point)`. See `QuantizedAdd`."""

    output: ext.Result[Any]
    a: ext.Operand[ir.RankedTensorType]
    b: ext.Operand[ir.RankedTensorType]
    a_terms: Any
    """`array<i64: whether unsigned, zero point, factor>`, as is `b_terms`."""
    b_terms: Any
    shift: ir.IntegerAttr
    clamp: Any
    """`array<i64: zero point, low, high>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, a_terms=3, b_terms=3, clamp=3)
        yield from view_faults(self, QuantizedAdd.of(self))


class QuantizedMulOp(Standalone.Operation, name="quantized_mul", traits=[ext.Pure]):
    """`clamp(((round_half_even((a - za)·scale)·(b - zb) + (1 << (shift - 1))) >> shift) + zero_point)`.

    See `QuantizedMul`.
    """

    output: ext.Result[Any]
    a: ext.Operand[ir.RankedTensorType]
    b: ext.Operand[ir.RankedTensorType]
    a_terms: Any
    """`array<i64: whether unsigned, zero point>`, as is `b_terms`."""
    b_terms: Any
    clamp: Any
    """`array<i64: zero point, low, high>`."""
    scale: ir.FloatAttr
    shift: ir.IntegerAttr

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, a_terms=2, b_terms=2, clamp=3)
        if str(self.scale.type) != "f32":
            yield "needs `scale` to be an f32"
        yield from view_faults(self, QuantizedMul.of(self))


class ShiftAddOp(Standalone.Operation, name="shift_add", traits=[ext.Pure]):
    """`(sums << shift) + bias`, wrapping in i32. See `ShiftAdd`."""

    output: ext.Result[Any]
    sums: ext.Operand[ir.RankedTensorType]
    bias: ext.Operand[ir.RankedTensorType]
    shift: ir.IntegerAttr

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        return view_faults(self, ShiftAdd.of(self))


class PoolOp(Standalone.Operation, name="pool", traits=[ext.Pure]):
    """The largest byte of each window, or the i32 sum of its `x - zero_point`. Padding takes no part. See `Pool`."""

    output: ext.Result[Any]
    image: ext.Operand[ir.RankedTensorType]
    kind: ir.StringAttr
    image_terms: Any
    """`array<i64: whether unsigned, zero point>`."""
    height: Any
    """`array<i64: size, stride, dilation, padding before, padding after>`, as is `width`."""
    width: Any

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        yield from array_faults(self, image_terms=2, height=5, width=5)
        yield from view_faults(self, Pool.of(self))


@dataclass(frozen=True)
class Clamp:
    """How a result becomes a byte: `min(max(value + zero_point, low), high)`. A ReLU is `low == zero_point`."""

    zero_point: int
    low: int
    high: int

    @property
    def unsigned(self) -> bool:
        """Whether the bytes must be read as unsigned. Within 0 to 127 both readings agree."""
        return self.high > 127

    def faults(self) -> Iterator[str]:
        least, most = integer_range(8, self.unsigned)
        if not (least <= self.low <= self.high <= most and -128 <= self.zero_point <= 255):
            yield f"needs a zero point and ordered bounds that fit a byte, but has {astuple(self)}"


@dataclass(frozen=True)
class Requantize:
    sums: ir.Value
    scale: ir.Value
    """Finite f32: a tensor of rank 0, or with one for each position of the last axis."""
    clamp: Clamp

    @staticmethod
    def of(op: RequantizeOp) -> "Requantize":
        return Requantize(op.sums, op.scale, Clamp(*op.clamp))

    def emit(self) -> ir.Value:
        return RequantizeOp(self.result_type(), self.sums, self.scale, integers(*astuple(self.clamp))).output

    def result_type(self) -> ir.Type:
        return build.tensor_type(shaped_type(self.sums).shape, build.integer(8))

    def faults(self) -> Iterator[str]:
        yield from tensor_faults("sums", self.sums, "i32")
        yield from tensor_faults("scale", self.scale, "f32")
        if static_shape(self.scale) not in ((), static_shape(self.sums)[-1:]):
            yield f"needs one scale, or one for each position of the last axis, but has {self.scale.type}"
        yield from self.clamp.faults()


@dataclass(frozen=True)
class Addend:
    """`(tensor - zero_point)·factor`."""

    tensor: ir.Value
    unsigned: bool
    zero_point: int
    factor: int


@dataclass(frozen=True)
class QuantizedAdd:
    """The sum is exact in 32 bits, and its shift is arithmetic, so a half rounds up."""

    a: Addend
    b: Addend
    shift: int
    clamp: Clamp

    @staticmethod
    def of(op: QuantizedAddOp) -> "QuantizedAdd":
        def addend(tensor: ir.Value, unsigned: int, zero_point: int, factor: int) -> Addend:
            return Addend(tensor, bool(unsigned), zero_point, factor)

        return QuantizedAdd(addend(op.a, *op.a_terms), addend(op.b, *op.b_terms), op.shift.value, Clamp(*op.clamp))

    def emit(self) -> ir.Value:
        terms = [integers(side.unsigned, side.zero_point, side.factor) for side in (self.a, self.b)]
        shift, clamp = ir.IntegerAttr.get(build.integer(64), self.shift), integers(*astuple(self.clamp))
        return QuantizedAddOp(self.result_type(), self.a.tensor, self.b.tensor, *terms, shift, clamp).output

    @property
    def shape(self) -> list[int]:
        return broadcast_shape(self.a.tensor, self.b.tensor)

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.shape, build.integer(8))

    def faults(self) -> Iterator[str]:
        for name, side in (("a", self.a), ("b", self.b)):
            yield from tensor_faults(name, side.tensor, "i8")
            yield from zero_point_faults(name, side.zero_point, side.unsigned)
            if not 0 <= side.factor <= MAX_FACTOR:
                yield f"needs the factor of {name} to be 0 to {MAX_FACTOR}, but it is {side.factor}"
        yield from broadcast_faults(self.a.tensor, self.b.tensor)
        if not 1 <= self.shift <= MAX_SHIFT:
            yield f"needs a shift of 1 to {MAX_SHIFT}, but it is {self.shift}"
        yield from self.clamp.faults()


@dataclass(frozen=True)
class Centred:
    """`tensor - zero_point`."""

    tensor: ir.Value
    unsigned: bool
    zero_point: int


def factor_faults(a: Centred, b: Centred) -> Iterator[str]:
    """What is wrong with the two operands of an elementwise product."""
    for name, side in (("a", a), ("b", b)):
        yield from tensor_faults(name, side.tensor, "i8")
        yield from zero_point_faults(name, side.zero_point, side.unsigned)
    yield from broadcast_faults(a.tensor, b.tensor)


@dataclass(frozen=True)
class QuantizedMul:
    """`a` is scaled in f32, rounded, and saturated at `MAX_SCALED`. The rest is exact, and a half rounds up."""

    a: Centred
    b: Centred
    scale: float
    shift: int
    clamp: Clamp

    @staticmethod
    def of(op: QuantizedMulOp) -> "QuantizedMul":
        a, b = (Centred(x, bool(terms[0]), terms[1]) for x, terms in ((op.a, op.a_terms), (op.b, op.b_terms)))
        return QuantizedMul(a, b, op.scale.value, op.shift.value, Clamp(*op.clamp))

    @staticmethod
    def scaled_by(ratio: float, a: Centred, b: Centred, clamp: Clamp) -> "QuantizedMul":
        """`a·b·ratio`, within a quarter of a step before it is rounded. The ratio is positive and finite."""
        ratio = min(ratio, 256)  # Any product but 0 saturates from here on.
        shift = math.floor(math.log2(MAX_SCALED / 255) - math.log2(ratio))
        shift = min(max(shift, LEAST_PRODUCT_SHIFT), MAX_SHIFT)
        return QuantizedMul(a, b, ratio * 2**shift, shift, clamp)

    def emit(self) -> ir.Value:
        terms = [integers(side.unsigned, side.zero_point) for side in (self.a, self.b)]
        scale, shift = ir.FloatAttr.get(ir.F32Type.get(), self.scale), ir.IntegerAttr.get(build.integer(64), self.shift)
        clamp = integers(*astuple(self.clamp))
        return QuantizedMulOp(self.result_type(), self.a.tensor, self.b.tensor, *terms, clamp, scale, shift).output

    @property
    def shape(self) -> list[int]:
        return broadcast_shape(self.a.tensor, self.b.tensor)

    def result_type(self) -> ir.Type:
        return build.tensor_type(self.shape, build.integer(8))

    def faults(self) -> Iterator[str]:
        yield from factor_faults(self.a, self.b)
        if not math.isfinite(self.scale):
            yield f"needs a finite scale, but it is {self.scale}"
        if not 1 <= self.shift <= MAX_SHIFT:
            yield f"needs a shift of 1 to {MAX_SHIFT}, but it is {self.shift}"
        yield from self.clamp.faults()


@dataclass(frozen=True)
class ShiftAdd:
    """Gives sums bits below their unit, so that a bias can be added that is no whole number of units."""

    sums: ir.Value
    bias: ir.Value
    """Of i32, with one for each position of the last axis."""
    shift: int

    @staticmethod
    def of(op: ShiftAddOp) -> "ShiftAdd":
        return ShiftAdd(op.sums, op.bias, op.shift.value)

    def emit(self) -> ir.Value:
        shift = ir.IntegerAttr.get(build.integer(64), self.shift)
        return ShiftAddOp(self.result_type(), self.sums, self.bias, shift).output

    def result_type(self) -> ir.Type:
        return self.sums.type

    def faults(self) -> Iterator[str]:
        yield from tensor_faults("sums", self.sums, "i32")
        yield from tensor_faults("bias", self.bias, "i32")
        if not rank(self.sums) or static_shape(self.bias) != static_shape(self.sums)[-1:]:
            yield f"needs a bias for each position of the last axis, but has {self.bias.type}"
        if not 0 <= self.shift <= MAX_SHIFT:
            yield f"needs a shift of 0 to {MAX_SHIFT}, but it is {self.shift}"


@dataclass(frozen=True)
class Window:
    """A window along one axis. Tap `k` of output `o` reads position `o·stride + k·dilation - before`."""

    size: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def count(self, length: int) -> int:
        """How many windows fit on an axis of this length, with its padding."""
        return (self.before + length + self.after - self.span) // self.stride + 1

    def taps_inside(self, length: int) -> list[int]:
        """For each window, how many of its taps lie on the axis and not in its padding."""
        starts = (output * self.stride - self.before for output in range(self.count(length)))
        return [sum(0 <= tap < length for tap in range(start, start + self.span, self.dilation)) for start in starts]


@dataclass(frozen=True)
class Pool:
    """A window that holds only padding gives the type's least value, or a sum of 0."""

    kind: Literal["max", "sum"]
    image: ir.Value
    """NHWC."""
    unsigned: bool
    height: Window
    width: Window
    zero_point: int = 0
    """Subtracted from each element of a sum. A maximum ignores it."""

    @staticmethod
    def of(op: PoolOp) -> "Pool":
        unsigned, zero_point = op.image_terms
        kind = cast(Literal["max", "sum"], op.kind.value)  # `faults` reports any other.
        return Pool(kind, op.image, bool(unsigned), Window(*op.height), Window(*op.width), zero_point)

    def emit(self) -> ir.Value:
        terms = integers(self.unsigned, self.zero_point)
        windows = [integers(*astuple(window)) for window in (self.height, self.width)]
        return PoolOp(self.result_type(), self.image, ir.StringAttr.get(self.kind), terms, *windows).output

    def result_type(self) -> ir.Type:
        batch, rows, columns, channels = shaped_type(self.image).shape
        shape = [batch, self.height.count(rows), self.width.count(columns), channels]
        return build.tensor_type(shape, build.integer(8 if self.kind == "max" else 32))

    def faults(self) -> Iterator[str]:
        if self.kind not in ("max", "sum"):
            yield f"needs its kind to be 'max' or 'sum', but it is '{self.kind}'"
        yield from tensor_faults("its image", self.image, "i8")
        yield from zero_point_faults("its image", self.zero_point, self.unsigned)
        if rank(self.image) != 4:
            yield f"needs an image of rank 4, but it is {self.image.type}"
        for window, length in zip((self.height, self.width), shaped_type(self.image).shape[1:3], strict=True):
            if min(window.size, window.stride, window.dilation) < 1 or min(window.before, window.after) < 0:
                yield "needs positive sizes, strides and dilations, and no negative padding"
            if window.count(length) < 1:
                yield "has a window that is larger than its padded image"
