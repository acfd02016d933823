"""Computes a matmul of any integers from products of bytes that are summed in 32 bits.

A 16-bit side is two bytes, so it takes two passes. Where the hardware cannot take off a side's zero point `z`, it
multiplies `x - h` for some constant `h`, and the host makes up the difference:

    Σ (x - zx)(y - zy)  =  Σ (x - hx)(y - hy)  +  (hx - zx) Σ (y - zy)  +  (hy - zy) Σ (x - hx)
"""

from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.contractions.matmul_form import Multiply
from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, scf
from systolab.compiler.ir.constants import constant_int, tensor_constant
from systolab.compiler.ir.indexing import Access, access, identity, loops_in
from systolab.compiler.ir.origin import Origin
from systolab.compiler.ir.query import Size, bits, element_type, rank

LONGEST_EXACT_SUM = 2**15
"""This many products of 9-bit numbers, each at most 255², cannot overflow an i32."""


@dataclass(frozen=True)
class _Offset:
    """Numbers that are subtracted from a side: one, or one for each channel."""

    tensor: ir.Value
    subscripts: Access = ()
    unsigned: bool = False

    @staticmethod
    def of(number: int) -> "_Offset":
        return _Offset(tensor_constant(np.array(number, np.int64)))


@dataclass(frozen=True)
class _Split:
    """A side, as the hardware sees it: `Σ digits[i]·256^i`, which is the side's elements less `removed`."""

    digits: list[Factor]
    removed: _Offset
    zero_point: _Offset
    needs_correction: bool


def via_bytes(matmul: Contraction, origin: Origin, multiply: Multiply, *, signed_only: bool) -> ir.Value:
    """Compute a contraction in `via_matmul`'s form by handing `multiply` ones of bytes and an i32 result.

    With `signed_only` those are signed and have no zero points; otherwise they may have either, of a byte's range.
    """
    depth = matmul.static_size(matmul.reduction[0])
    if bits(matmul.init) <= 32 or (depth is not None and depth <= LONGEST_EXACT_SUM):
        return _in_passes(matmul, origin, multiply, signed_only)

    depth_now, step = build.index(matmul.size(matmul.reduction[0])), build.index(LONGEST_EXACT_SUM)
    loop = scf.ForOp(build.index(0), depth_now, step, [matmul.init])
    with ir.InsertionPoint(loop.body):
        with origin.host_work("slice", "a long sum goes in parts, each of which fits the array's 32 bits"):
            length = arith.minsi(step, arith.subi(depth_now, loop.induction_variable))
            lhs, rhs = (_part(side, matmul, loop.induction_variable, length) for side in (matmul.lhs, matmul.rhs))
        part = Contraction(lhs, rhs, loop.inner_iter_args[0], matmul.subscripts)
        scf.YieldOp([_in_passes(part, origin, multiply, signed_only)])
    return loop.result


def _part(side: Factor, matmul: Contraction, start: ir.Value, length: ir.Value) -> Factor:
    axis = loops_in(side.subscripts).index(matmul.reduction[0])
    offsets: list[Size] = [0] * len(side.subscripts)
    shape = build.sizes(side.tensor)
    offsets[axis], shape[axis] = start, length
    return replace(side, tensor=build.sliced(side.tensor, offsets, shape))


def _in_passes(matmul: Contraction, origin: Origin, multiply: Multiply, signed_only: bool) -> ir.Value:
    width = bits(matmul.init)
    lhs, rhs = (_split(side, origin, signed_only) for side in (matmul.lhs, matmul.rhs))
    pairs = [(8 * (i + j), a, b) for i, a in enumerate(lhs.digits) for j, b in enumerate(rhs.digits)]

    if len(pairs) == 1 and width == 32:
        result = multiply(replace(matmul, lhs=lhs.digits[0], rhs=rhs.digits[0]))
    else:
        result = matmul.init
        combining = origin.host_work("combine passes", "the array multiplies bytes and sums in 32 bits")
        for shift, a, b in (pair for pair in pairs if pair[0] < width):
            with combining:
                zeros = build.filled(build.sizes(result), build.integer(32))
            product = multiply(Contraction(a, b, zeros, matmul.subscripts))
            with combining:
                result = _add_shifted(result, product, shift)

    with origin.host_work("zero-point correction", "the array cannot take these offsets off its operands"):
        if lhs.needs_correction:
            result = _correct(result, lhs, _sums(matmul.rhs, rhs.zero_point, matmul))
        if rhs.needs_correction:
            result = _correct(result, rhs, _sums(matmul.lhs, lhs.removed, matmul))
    return result


def _split(side: Factor, origin: Origin, signed_only: bool) -> _Split:
    zero_point = _Offset.of(0)
    if side.zero_point is not None:
        zero_point = _Offset(side.zero_point, side.zero_point_subscripts, side.unsigned and side.zero_point_is_narrow)
    count = bits(side.tensor) // 8
    if count == 1 and side.zero_point_is_narrow and not signed_only:
        return _Split([side], zero_point, zero_point, needs_correction=False)

    digits, removed = [], 0
    for place in range(count):
        unsigned = side.unsigned or place < count - 1
        flip = unsigned and signed_only
        with origin.host_work("split into bytes", f"the array multiplies {'signed ' * signed_only}bytes"):
            digit = _digit(side.tensor, place, flip) if flip or count > 1 else side.tensor
        digits.append(Factor(digit, side.subscripts, unsigned and not flip))
        removed += (128 << 8 * place) * flip

    known = constant_int(zero_point.tensor)
    if known is not None and zero_point.unsigned:
        known %= 2 ** bits(zero_point.tensor)
    return _Split(digits, _Offset.of(removed), zero_point, needs_correction=known != removed)


def _digit(tensor: ir.Value, place: int, flip: bool) -> ir.Value:
    """One byte of each element. Flipping the top bit of an unsigned byte makes it a signed one that is 128 less."""

    def compute(element: ir.Value) -> ir.Value:
        byte = build.cast(arith.shrui(element, build.scalar(element.type, 8 * place)), 8)
        return arith.xori(byte, build.scalar(byte.type, 128 * flip))

    return build.mapped(tensor, build.integer(8), compute)


def _add_shifted(total: ir.Value, product: ir.Value, shift: int) -> ir.Value:
    def compute(part: ir.Value, so_far: ir.Value) -> ir.Value:
        return arith.addi(so_far, arith.shli(build.cast(part, bits(so_far)), build.scalar(so_far.type, shift)))

    everywhere = identity(rank(total))
    return build.generic([(product, everywhere)], (total, everywhere), compute)


def _sums(side: Factor, offset: _Offset, matmul: Contraction) -> tuple[ir.Value, Access]:
    """`Σ (side - offset)` over the depth, and its subscripts in the result."""
    loops = loops_in(side.subscripts)
    kept = [loop for loop in loops if loop not in matmul.reduction]
    width = bits(matmul.init)

    def local(subscripts: Access) -> Access:
        return access(loops.index(loop) for loop in loops_in(subscripts))

    def compute(element: ir.Value, amount: ir.Value, total: ir.Value) -> ir.Value:
        term = arith.subi(build.cast(element, width, side.unsigned), build.cast(amount, width, offset.unsigned))
        return arith.addi(total, term)

    zeros = build.filled([matmul.size(loop) for loop in kept], element_type(matmul.init))
    inputs = [(side.tensor, identity(len(loops))), (offset.tensor, local(offset.subscripts))]
    return build.generic(inputs, (zeros, local(access(kept))), compute), access(kept)


def _correct(result: ir.Value, side: _Split, other_sums: tuple[ir.Value, Access]) -> ir.Value:
    def compute(removed: ir.Value, zero_point: ir.Value, other: ir.Value, total: ir.Value) -> ir.Value:
        width = bits(total)
        gap = arith.subi(build.cast(removed, width), build.cast(zero_point, width, side.zero_point.unsigned))
        return arith.addi(total, arith.muli(gap, other))

    inputs = [(offset.tensor, offset.subscripts) for offset in (side.removed, side.zero_point)]
    return build.generic([*inputs, other_sums], (result, identity(rank(result))), compute)
