"""Softmax, norms and wide sums as `linalg.generic`, in the integer arithmetic that defines them."""

from collections.abc import Callable, Sequence

import numpy as np

from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.dialect.rows import Norm, Rows, Softmax, WideSum, without_shared_axes
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, math, tensor
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.indexing import Access, access, identity
from systolab.compiler.ir.query import shaped_type
from systolab.isa.logarithm import EXP_GAPS, LARGEST_POWER, LOG_GAPS, NORMALIZED_POWER, ONE
from systolab.isa.machine import Size

_FRACTION = ONE.bit_length() - 1
"""The bits of a logarithm's fraction."""
_SEGMENT = _FRACTION - 8
"""The bits of a fraction that do not choose the entry of a table."""
_SUM_BITS = 42
_SCALED_LIMIT = 2**17

_Read = tuple[ir.Value, Access]


def softmax(op: Softmax) -> ir.Value:
    rows, powers = op.values, _Powers()
    everywhere = identity(len(rows.shape))

    def exponent(element: ir.Value, largest: ir.Value) -> ir.Value:
        scale = build.scalar(ir.F32Type.get(), op.scale)
        return _saturated(_scaled(arith.subi(element, largest), scale))

    def add_power(element: ir.Value, total: ir.Value) -> ir.Value:
        return arith.addi(total, build.cast(powers.power(_plus(element, LARGEST_POWER * ONE)), 64))

    def share(element: ir.Value, logarithm: ir.Value) -> ir.Value:
        return _byte(powers.power(arith.subi(_plus(element, op.offset), logarithm)), op.clamp)

    values = masked_values(rows, op.mask)
    maxima = _folded(values, 32, -(2**31), arith.maxsi)
    exponents = _each(rows, 32, [(values, everywhere), (maxima, everywhere[:-1])], exponent)
    logarithms = build.mapped(_folded(exponents, 64, 0, add_power), build.integer(32), powers.logarithm)
    return _each(rows, 8, [(exponents, everywhere), (logarithms, everywhere[:-1])], share)


def norm(op: Norm) -> ir.Value:
    rows, powers = op.values, _Powers()
    everywhere = identity(len(rows.shape))

    def add_square(element: ir.Value, total: ir.Value) -> ir.Value:
        wide = build.cast(_saturated(element), 64)
        return arith.addi(total, arith.muli(wide, wide))

    def inverse_root(total: ir.Value) -> ir.Value:
        logarithm = powers.logarithm(total)
        exponent = arith.subi(_like(logarithm, NORMALIZED_POWER * ONE), _right(logarithm, 1))
        # The straight line between two powers of two is how a float holds its value.
        pattern = _left(_plus(powers.straightened(exponent), 127 * ONE), 23 - _FRACTION)
        return arith.bitcast(ir.F32Type.get(), pattern)

    def result(element: ir.Value, factor: ir.Value, word: ir.Value) -> ir.Value:
        normalized = build.cast(_saturated(_scaled(element, factor)), 64)
        gain, bias = (build.cast(half, 64) for half in (build.cast(word, 16), _right(word, 16)))
        total = arith.addi(arith.muli(normalized, gain), arith.muli(bias, _like(bias, op.bias_factor)))
        return _byte(_rounded(total, op.shift), op.clamp)

    values = masked_values(rows, None)
    if op.centered:
        sums = _folded(values, 64, 0, lambda element, total: arith.addi(total, build.cast(element, 64)))
        means = build.mapped(sums, build.integer(32), lambda total: _mean(total, *op.reciprocal))
        values = _each(rows, 32, [(values, everywhere), (means, everywhere[:-1])], arith.subi)
    factors = build.mapped(_folded(values, 64, op.epsilon, add_square), ir.F32Type.get(), inverse_root)
    return _each(rows, 8, [(values, everywhere), (factors, everywhere[:-1]), (op.weights, everywhere[-1:])], result)


def wide_sum(op: WideSum) -> ir.Value:
    rows, other = op.values, op.residual
    everywhere = identity(len(rows.shape))

    def compute(element: ir.Value, scale: ir.Value, byte: ir.Value | None = None) -> ir.Value:
        scaled = _scaled(_value(rows, element), scale)
        if other is None or byte is None:
            return scaled
        residual = _plus(build.cast(byte, 32, other.unsigned), -other.zero_point)
        return arith.addi(_saturated(scaled), _rounded(arith.muli(residual, _like(residual, other.factor)), op.shift))

    inputs = [(rows.tensor, everywhere), (op.scale, everywhere[-1:] if shaped_type(op.scale).rank else ())]
    return _each(rows, 32, inputs + ([(other.tensor, everywhere)] if other else []), compute)


def masked_values(rows: Rows, mask: ir.Value | None) -> ir.Value:
    """The rows' i32 values, with the mask added if there is one."""

    def compute(element: ir.Value, addend: ir.Value | None = None) -> ir.Value:
        return _value(rows, element) if addend is None else arith.addi(_value(rows, element), addend)

    inputs = [(rows.tensor, identity(len(rows.shape)))]
    if mask is not None:
        squeezed, axes = without_shared_axes(mask)
        inputs.append((squeezed, access(axes)))
    return _each(rows, 32, inputs, compute)


class _Powers:
    """Powers and logarithms of two, by the rules of systolab/isa/logarithm.py. Make it outside any loop's body."""

    def __init__(self) -> None:
        self._exp_gaps, self._log_gaps = (tensor_constant(np.array(gaps, np.uint8)) for gaps in (EXP_GAPS, LOG_GAPS))

    def straightened(self, exponent: ir.Value) -> ir.Value:
        return arith.subi(exponent, self._gap(self._exp_gaps, exponent))

    def power(self, exponent: ir.Value) -> ir.Value:
        """From i32 to i32."""
        line = self.straightened(_between(exponent, -2 * ONE, LARGEST_POWER * ONE))
        mantissa = _plus(arith.andi(line, _like(line, ONE - 1)), ONE)
        # The doubled result keeps the bit that decides the rounding.
        distance = arith.subi(_like(line, LARGEST_POWER), _right(line, _FRACTION))
        return _rounded(arith.shrsi(_left(mantissa, LARGEST_POWER + 1 - _FRACTION), distance), 1)

    def logarithm(self, number: ir.Value) -> ir.Value:
        """From i64 to i32. The logarithm of 0 is that of 1."""
        number = arith.maxsi(number, _like(number, 1))
        zeros = math.ctlz(number)
        leading = build.cast(_right(arith.shli(number, zeros), 63 - _FRACTION), 32)
        fraction = arith.andi(leading, _like(leading, ONE - 1))
        whole = _left(arith.subi(_like(leading, 63), build.cast(zeros, 32)), _FRACTION)
        return arith.addi(arith.addi(whole, fraction), self._gap(self._log_gaps, fraction))

    @staticmethod
    def _gap(table: ir.Value, logarithm: ir.Value) -> ir.Value:
        segment = arith.andi(_right(logarithm, _SEGMENT), _like(logarithm, 255))
        entry = tensor.extract(table, [arith.index_cast(ir.IndexType.get(), segment)])
        return _left(build.cast(entry, 32, unsigned=True), 1)


def _each(rows: Rows, width: int, inputs: Sequence[_Read], compute: Callable[..., ir.Value]) -> ir.Value:
    return build.tabulate(rows.shape, build.integer(width), inputs, compute)


def _folded(values: ir.Value, width: int, start: int, fold: Callable[[ir.Value, ir.Value], ir.Value]) -> ir.Value:
    """One number for each row. `fold` takes an element and the number so far."""
    shape = shaped_type(values).shape
    everywhere = identity(len(shape))
    return build.generic(
        [(values, everywhere)], (build.filled(shape[:-1], build.integer(width), start), everywhere[:-1]), fold
    )


def _value(rows: Rows, element: ir.Value) -> ir.Value:
    return _left(_plus(build.cast(element, 32, rows.unsigned), -rows.zero_point), rows.shift)


def _mean(total: ir.Value, factor: int, shift: int) -> ir.Value:
    """The product has 66 bits, so the total is multiplied in two parts."""
    total = _right(_left(total, 64 - _SUM_BITS), 64 - _SUM_BITS)
    parts = _right(total, 16), arith.andi(total, _like(total, 2**16 - 1))
    high, low = (arith.muli(part, _like(total, factor)) for part in parts)
    return build.cast(_rounded(arith.addi(high, _right(low, 16)), shift - 16), 32)


def _scaled(value: ir.Value, scale: ir.Value) -> ir.Value:
    product = arith.mulf(arith.sitofp(scale.type, value), scale)
    product = arith.maxnumf(product, _like(product, -_SCALED_LIMIT))
    product = arith.minnumf(product, _like(product, _SCALED_LIMIT))
    return arith.fptosi(build.integer(32), math.roundeven(product))


def _byte(value: ir.Value, clamp: Clamp) -> ir.Value:
    return build.cast(_between(_plus(value, clamp.zero_point), clamp.low, clamp.high), 8)


def _saturated(value: ir.Value) -> ir.Value:
    return _between(value, -Size.OPERAND_LIMIT, Size.OPERAND_LIMIT)


def _between(value: ir.Value, low: int, high: int) -> ir.Value:
    return arith.minsi(arith.maxsi(value, _like(value, low)), _like(value, high))


def _rounded(value: ir.Value, shift: int) -> ir.Value:
    return _right(_plus(value, 1 << shift >> 1), shift)


def _plus(value: ir.Value, number: int) -> ir.Value:
    return arith.addi(value, _like(value, number))


def _left(value: ir.Value, distance: int) -> ir.Value:
    return arith.shli(value, _like(value, distance))


def _right(value: ir.Value, distance: int) -> ir.Value:
    return arith.shrsi(value, _like(value, distance))


def _like(value: ir.Value, number: int) -> ir.Value:
    return build.scalar(value.type, number)
