"""`standalone.rescale` and `standalone.wide_product` on the host."""

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale, WideProduct
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.indexing import access


def lower_rescale(op: Rescale) -> ir.Value:
    """TFLite's two roundings are spelled out as two shifts here. The npu adds a nudge and shifts once."""
    scaling, i32, i64 = op.scaling, build.integer(32), build.integer(64)
    shifts = np.array(scaling.shifts, np.int64)
    second = np.maximum(shifts - 31, 0) * scaling.rounds_twice
    columns = np.array(scaling.multipliers, np.int64), shifts - second, second
    along = () if scaling.is_uniform else access([len(op.shape) - 1])
    parameters = [(tensor_constant(column if along else column[0, ...]), along) for column in columns]

    def number(value: int) -> ir.Value:
        return build.scalar(i64, value)

    def half(shift: ir.Value) -> ir.Value:
        return arith.shrsi(arith.shli(number(1), shift), number(1))

    def compute(multiplier: ir.Value, first: ir.Value, second: ir.Value, x: ir.Value, *addend: ir.Value) -> ir.Value:
        x = arith.subi(build.cast(x, 32, op.unsigned), build.scalar(i32, op.zero_point))
        x = arith.shli(x, build.scalar(i32, op.left_shift))
        x = build.cast(arith.addi(x, *addend) if addend else x, 64)
        x = arith.shrsi(arith.addi(arith.muli(x, multiplier), half(first)), first)
        if scaling.rounds_twice:  # The second rounding takes halves away from zero.
            sign = arith.shrsi(x, number(63))
            x = arith.shrsi(arith.addi(x, arith.maxsi(arith.addi(half(second), sign), number(0))), second)
        x = build.cast(x, 32)
        if op.clamp is None:
            return x
        zero_point, low, high = op.clamp.zero_point, op.clamp.low, op.clamp.high
        x = arith.minsi(arith.maxsi(x, build.scalar(i32, low - zero_point)), build.scalar(i32, high - zero_point))
        return build.cast(arith.addi(x, build.scalar(i32, zero_point)), 8)

    operands = [build.repeated(value, op.shape) for value in (op.input, op.addend) if value is not None]
    return build.tabulate(op.shape, build.integer(8 if op.clamp else 32), parameters + operands, compute)


def lower_wide_product(op: WideProduct) -> ir.Value:
    i32 = build.integer(32)

    def compute(a: ir.Value, b: ir.Value) -> ir.Value:
        sides = (a, op.a), (b, op.b)
        return arith.muli(
            *(arith.subi(build.cast(x, 32, s.unsigned), build.scalar(i32, s.zero_point)) for x, s in sides)
        )

    return build.tabulate(op.shape, i32, [build.repeated(side.tensor, op.shape) for side in (op.a, op.b)], compute)
