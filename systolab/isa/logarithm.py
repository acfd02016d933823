"""The constants of the row unit's powers and logarithms of two.

A logarithm is a fixed-point number in which `ONE` stands for 1. Between two powers of two, a straight line comes within
9% of both functions. These tables hold what the line misses, which leaves an error below 0.1%:

    2 ** (x / ONE)   is about  (ONE + y % ONE) * 2 ** (y // ONE) / ONE,   where y = x - 2 * EXP_GAPS[x % ONE // 16]
    ONE * log2(n)    is about  ONE * p + f + 2 * LOG_GAPS[f // 16],       where n = (1 + f / ONE) * 2 ** p
"""

from math import log2

ONE = 4096
LARGEST_POWER = 23
"""An exponential saturates at 2 to this power."""
NORMALIZED_POWER = 15
"""The squares of a normalized row add up to the square of 2 to this power."""

_MIDDLES = [(segment + 15 / 32) / 256 for segment in range(256)]
EXP_GAPS = tuple(round(ONE / 2 * (1 + fraction - 2**fraction)) for fraction in _MIDDLES)
LOG_GAPS = tuple(round(ONE / 2 * (log2(1 + fraction) - fraction)) for fraction in _MIDDLES)
