"""The transform on the host, rounded just as the RTL rounds."""

from functools import partial

import numpy as np

from systolab.plugins import arith, generate, index, integer, ir, scalar, sizes, tensor, tensor_constant

SPECTRUM_BITS = 27
FRACTION = 16


def transform(points: ir.Value[ir.RankedTensorType], is_inverse: bool) -> ir.Value:
    """Each step makes a new tensor, an element at a time, from its `(*frame, position, part)`."""
    shape, count = sizes(points), points.type.shape[-2]
    order = count.bit_length() - 1
    natural = tensor_constant(np.array([int(f"{i:0{order}b}"[::-1], 2) for i in range(count)], np.int32))

    def swapped(part: ir.Value) -> ir.Value:
        """To swap the real and imaginary parts, before and after, turns the transform into its inverse."""
        return arith.xori(part, index(int(is_inverse)))

    def entering(*at: ir.Value) -> ir.Value:
        value = tensor.extract(points, [*at[:-1], swapped(at[-1])])
        return arith.extsi(integer(32), arith.trunci(integer(SPECTRUM_BITS), value) if is_inverse else value)

    state = generate(shape, integer(32), entering)
    for half in (count >> stage for stage in range(1, order + 1)):
        state = generate(shape, integer(32), partial(_butterfly, state, _factors(half), half, is_inverse))

    def leaving(*at: ir.Value) -> ir.Value:
        position = arith.index_cast(ir.IndexType.get(), tensor.extract(natural, [at[-2]]))
        return tensor.extract(state, [*at[:-2], position, swapped(at[-1])])

    return generate(shape, integer(32), leaving)


def _factors(half: int) -> ir.Value:
    """For each point of a run, the 2×2 matrix that turns it: not at all in the first half."""
    angles = np.pi * np.concatenate([np.zeros(half), np.arange(half)]) / half
    re, im = (np.floor(part * 2**FRACTION + 0.5).astype(np.int32) for part in (np.cos(angles), -np.sin(angles)))
    return tensor_constant(np.array([[re, -im], [im, re]]).transpose(2, 0, 1))


def _butterfly(state: ir.Value, factors: ir.Value, half: int, halves: bool, *at: ir.Value) -> ir.Value:
    *frame, position, part = at
    wide = integer(64)
    in_run = arith.andi(position, index(2 * half - 1))
    is_sum = arith.cmpi(arith.CmpIPredicate.ult, in_run, index(half))
    pair = arith.andi(position, index(~half)), arith.ori(position, index(half))

    total = scalar(wide, 2 ** (FRACTION - 1))
    for source in (index(0), index(1)):
        a, b = (arith.extsi(wide, tensor.extract(state, [*frame, each, source])) for each in pair)
        value = arith.select(is_sum, arith.addi(a, b), arith.subi(a, b))
        factor = arith.extsi(wide, tensor.extract(factors, [in_run, part, source]))
        total = arith.addi(total, arith.muli(_halved(value) if halves else value, factor))
    return arith.trunci(integer(32), arith.shrsi(total, scalar(wide, FRACTION)))


def _halved(value: ir.Value) -> ir.Value:
    """To the nearest, and ties to even."""
    one = scalar(value.type, 1)
    floor = arith.shrsi(value, one)
    return arith.addi(floor, arith.andi(arith.andi(floor, value), one))
