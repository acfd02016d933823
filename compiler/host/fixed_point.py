"""`standalone.rescale` on the host, in 64-bit arithmetic."""

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.indexing import Access, access
from systolab.compiler.ir.query import shaped_type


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

    operands = [_broadcast(value, op.shape) for value in (op.input, op.addend) if value is not None]
    return build.tabulate(op.shape, build.integer(8 if op.clamp else 32), parameters + operands, compute)


def _broadcast(value: ir.Value, shape: tuple[int, ...]) -> tuple[ir.Value, Access]:
    own = shaped_type(value).shape
    axes = [axis for axis, length in enumerate(shape) if own[axis] == length]
    if len(axes) < len(shape):
        value = build.expanded(build.collapsed(value, [own]), [[shape[axis] for axis in axes]])
    return value, access(axes)
