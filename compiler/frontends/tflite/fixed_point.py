"""TFLite Micro's integer arithmetic, on NumPy arrays of int64. It gives the multipliers, and fills the tables."""

import math

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.dialect.fixed_point import Scaling
from systolab.compiler.frontends.onnx.graph.nodes import Unsupported

Integers = NDArray[np.int64]


def split(ratio: float) -> tuple[int, int]:
    """A multiplier of 31 bits and an exponent, such that `ratio` is about `multiplier · 2 ** (exponent - 31)`."""
    if not ratio < 2**30 - 1:
        raise Unsupported("with scales whose ratio is 2 ** 30 or more")
    fraction, exponent = math.frexp(ratio)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    return (multiplier, exponent) if exponent >= -31 else (0, 0)


def scaling_of(*ratios: float) -> Scaling:
    multipliers, exponents = zip(*map(split, ratios), strict=True)
    return Scaling(multipliers, tuple(31 - exponent for exponent in exponents), rounds_twice=True)


def single(number: float) -> float:
    """Rounded to float32. The product or quotient of two such numbers, rounded again, is what float32 would give."""
    with np.errstate(over="ignore"):
        return float(np.float32(number))
