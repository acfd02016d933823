"""TFLite Micro's integer arithmetic, on NumPy arrays of int64. It gives the multipliers, and fills the tables.

A number in the format Qk has k bits before its point and 31 - k after it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.dialect.fixed_point import Scaling
from systolab.compiler.frontends.onnx.graph.nodes import Unsupported

Integers = NDArray[np.int64]

_ONE = 2**31 - 1
"""As near as Q0 comes."""


def split(ratio: float) -> tuple[int, int]:
    """A multiplier of 31 bits and an exponent, such that `ratio` is about `multiplier · 2 ** (exponent - 31)`."""
    if not abs(ratio) < 2**30 - 1:
        raise Unsupported("with scales whose ratio is 2 ** 30 or more")
    fraction, exponent = math.frexp(ratio)
    multiplier = int(math.copysign(math.floor(abs(fraction) * 2**31 + 0.5), ratio))
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    return (multiplier, exponent) if exponent >= -31 else (0, 0)


def scaling_of(*ratios: float) -> Scaling:
    multipliers, exponents = zip(*map(split, ratios), strict=True)
    return Scaling(multipliers, tuple(31 - exponent for exponent in exponents), rounds_twice=True)


def rounding_once(ratio: float) -> Scaling:
    """The nearest integer to the product. A multiplier that is a little too large takes halves away from zero."""
    exponent = split(ratio)[1]
    return Scaling((min(math.floor(math.ldexp(ratio, 31 - exponent)) + 1, _ONE),), (31 - exponent,))


def single(number: float) -> float:
    """Rounded to float32. The product or quotient of two such numbers, rounded again, is what float32 would give."""
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def scaled(x: Integers, multiplier: Integers | int, exponent: Integers | int) -> Integers:
    """`x · multiplier · 2 ** (exponent - 31)`, rounded twice."""
    return shifted_right(product(x << np.maximum(exponent, 0), multiplier), np.maximum(-exponent, 0))


def product(a: Integers, b: Integers | int, width: int = 32) -> Integers:
    """The high word of twice the product, with halves rounded up."""
    return ((a * b + (1 << (width - 2))) >> (width - 1)).clip(max=(1 << (width - 1)) - 1)


def shifted_right(x: Integers, bits: Integers | int) -> Integers:
    """Halves round away from zero."""
    return np.asarray(np.sign(x) * ((abs(x) + (1 << bits >> 1)) >> bits))


def shifted_left(x: Integers, bits: int, width: int = 32) -> Integers:
    """It saturates."""
    return (x << min(bits, width - 1)).clip(-1 << (width - 1), (1 << (width - 1)) - 1)


def logistic(x: Integers) -> Integers:
    """From Q4 to Q0."""
    upper = shifted_left(_two_over_one_plus(_exponential(-abs(x), 4)), 1)
    return np.select([x > 0, x < 0], [upper, _ONE - upper], 1 << 30)


def tanh(x: Integers) -> Integers:
    """From Q4 to Q0. Read as Q5, the same bits are twice the number."""
    return np.sign(x) * shifted_left(_two_over_one_plus(_exponential(-abs(x), 5)) - (1 << 29), 2)


def inverse_root(x: Integers) -> tuple[Integers, Integers]:
    """`1 / sqrt(x)` for 0 to 255, as multipliers and exponents, by five steps of Newton's method in Q3."""
    pairs = (31 - np.frexp(np.maximum(x, 1))[1].astype(np.int64)) // 2 - 1
    half, root = shifted_right(x << 2 * pairs >> 1, 1), np.full_like(x, 1 << 28)
    for _ in range(5):
        cube = shifted_left(product(product(root, root), root), 6)
        root = shifted_left(product(root, 3 << 27) - product(half, cube), 3)
    root, exponent = product(root, _fixed(math.sqrt(2) / 2)), pairs - 11
    return np.where(x > 1, root << np.maximum(exponent, 0), _ONE), np.where(x > 1, np.minimum(exponent, 0), 0)


def _exponential(x: Integers, whole_bits: int) -> Integers:
    """`exp(x)` in Q0, for `x` up to 0: a Taylor series around -1/8, times a factor for each bit from 1/4 up."""
    quarter = 1 << (29 - whole_bits)
    fraction = x % quarter - quarter
    d = (fraction << whole_bits) + (1 << 28)
    square = product(d, d)
    higher = product(shifted_right(product(square, square), 2) + product(square, d), _fixed(1 / 3))
    result = _fixed(math.exp(-1 / 8)) + product(d + shifted_right(higher + square, 1), _fixed(math.exp(-1 / 8)))
    for bit in range(whole_bits + 2):
        result = np.where((fraction - x) & quarter << bit, product(result, _fixed(math.exp(-(2**bit) / 4))), result)
    return np.where(x == 0, _ONE, result)


def _two_over_one_plus(x: Integers) -> Integers:
    """`2 / (1 + x)` from Q0 to Q2, by three steps of Newton's method."""
    half = (x + _ONE + 1) >> 1
    result = _fixed(48 / 17, 2) + product(half, _fixed(-32 / 17, 2))
    for _ in range(3):
        result += shifted_left(product(result, (1 << 29) - product(half, result)), 2)
    return result


def _fixed(number: float, whole_bits: int = 0) -> int:
    return round(math.ldexp(number, 31 - whole_bits))
