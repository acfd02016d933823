"""The integers with which the operations of `rows` come within one step of a softmax or a norm in floats.

A *unit* is the real number that an integer's 1 stands for. Where the integers cannot be that exact, these functions
raise `Imprecise`, and a frontend keeps its floats.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.quantized import MAX_FACTOR, Clamp
from systolab.compiler.dialect.rows import LONGEST_ROW, MAX_EPSILON, Norm, Rows, Softmax
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.isa.logarithm import LARGEST_POWER, NORMALIZED_POWER, ONE
from systolab.isa.machine import Size
from systolab.signature import Array

MASK_RANGE = -(2**30), 2**28
"""A mask saturates at these integers. With values of at most `_MASKED_REACH`, no difference in a row then wraps."""
BYTE_REACH = 255
"""The largest distance of a byte from its zero point."""
WIDE_REACH = Size.OPERAND_LIMIT * 3 // 4
"""The largest value that a wide sum is meant to give. The rest of the range is for taking off the row's mean."""
LONE_SOFTMAX = "a softmax of a single row is a classifier's result, which must keep its exact rounding"

_MASKED_REACH = 2**28
_MASK_UNITS = 2.0**-23, 2.0**-10
"""With a smaller unit, a mask would saturate too early to hide a value. With a larger one, its rounding would show."""
_SMALLEST_STEP = 2.0**-28
"""Exponents saturate near -32, so a softmax cannot tell much smaller probabilities from 0."""
_FRACTION_BITS = 9
"""A byte that is shifted by this many bits still fits the output stage's operands."""
_I16 = 2**15 - 1
_LARGEST_SHIFT = 22
"""A bias and its factor have 31 bits together, which leaves 9 for its whole steps."""


class Imprecise(Exception):
    """The message says which of the model's numbers is out of reach."""


@dataclass(frozen=True)
class SoftmaxNumbers:
    input_shift: int
    mask_unit: float
    scale: float
    offset: int

    def on(self, values: Rows, clamp: Clamp, mask: ir.Value | None = None) -> Softmax:
        return Softmax(replace(values, shift=self.input_shift), self.scale, self.offset, clamp, mask)


@dataclass(frozen=True, eq=False)
class NormNumbers:
    input_shift: int
    weights: Array
    centered: bool
    epsilon: int
    bias_factor: int
    shift: int

    def on(self, values: Rows, clamp: Clamp) -> Norm:
        values, weights = replace(values, shift=self.input_shift), tensor_constant(self.weights)
        return Norm(values, weights, self.centered, self.epsilon, self.bias_factor, self.shift, clamp)


def softmax_numbers(
    length: int, unit: float, output_scale: float, *, reach: float = BYTE_REACH, is_masked: bool = False
) -> SoftmaxNumbers:
    """For `softmax(values * unit + mask) / output_scale`, where no value is further than `reach` from 0."""
    _check_length(length)
    if not 0 < unit < 2**64:
        raise Imprecise("the scale of its input is not a positive number of a usual size")
    if not _SMALLEST_STEP <= output_scale <= 1 / _SMALLEST_STEP:
        raise Imprecise("the scale of its result is too far from 1 for the row unit's exponentials")
    shift = max(math.ceil(math.log2(unit / _MASK_UNITS[1])), 0) if is_masked else 0
    if reach * 2**shift > (_MASKED_REACH if is_masked else 2**30 - 1):
        raise Imprecise("the differences within a row could overflow 32 bits")
    if is_masked and unit < _MASK_UNITS[0]:
        raise Imprecise("the scale of its input is so small that a mask does not fit 32 bits")
    unit /= 2**shift
    offset = round(ONE * (LARGEST_POWER - math.log2(output_scale)))
    return SoftmaxNumbers(shift, unit, float(np.float32(unit * ONE * math.log2(math.e))), offset)


def norm_numbers(
    unit: float, gains: Array, biases: Array, epsilon: float, *, centered: bool, is_wide: bool = False
) -> NormNumbers:
    """For `norm(values * unit) * gains + biases`, where both vectors are in steps of the result.

    The values are bytes, or with `is_wide` the result of a wide sum.
    """
    length = gains.size
    _check_length(length)
    shift = 0 if is_wide else _FRACTION_BITS
    if not (0 < unit < 2**64 and 0 <= epsilon * length / unit**2 <= MAX_EPSILON):
        raise Imprecise("its epsilon is negative, or too large for the scale of its input")
    while epsilon * length * (2**shift / unit) ** 2 > MAX_EPSILON:
        shift -= 1

    gains = gains.astype(np.float64) * math.sqrt(length) / 2**NORMALIZED_POWER
    largest_gain, largest_bias = (float(np.abs(vector).max()) for vector in (gains, biases))
    # A normalized value is rounded to a whole number, and its gain must leave that error within half a step.
    if not (largest_gain <= 1 and largest_bias <= _I16):
        raise Imprecise("its gains or biases are too large for the scale of its result")
    room = min(_I16 / max(largest_gain, 2**-30), _I16 * MAX_FACTOR / max(largest_bias, 1))
    result_shift = min(math.floor(math.log2(room)), _LARGEST_SHIFT)
    bias_factor = max(math.ceil(largest_bias * 2**result_shift / _I16), 1)
    halves = gains * 2**result_shift, biases.astype(np.float64) * 2**result_shift / bias_factor
    weights = np.rint(np.stack(halves, axis=-1)).astype("<i2").view("<i4").reshape(length)
    whole_epsilon = round(epsilon * length * (2**shift / unit) ** 2)
    return NormNumbers(shift, weights, centered, whole_epsilon, bias_factor, result_shift)


def residual_numbers(ratio: float) -> tuple[int, int]:
    """The factor and the shift of a wide sum's residual, one step of which is `ratio` units of the sum."""
    shift = min(math.floor(math.log2(MAX_FACTOR / ratio)), MAX_FACTOR.bit_length() - 1)
    return round(ratio * 2**shift), shift


def _check_length(length: int) -> None:
    if length > LONGEST_ROW:
        raise Imprecise(f"its rows have more than {LONGEST_ROW:,} values")
