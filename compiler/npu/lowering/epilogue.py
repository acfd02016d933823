"""Finds the operations after a layer that the output stage can do on the result's way to memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale, RescaleOp, Scaling
from systolab.compiler.dialect.lookup import Lookup, LookupOp
from systolab.compiler.dialect.quantized import (
    Addend,
    QuantizedAdd,
    QuantizedAddOp,
    Requantize,
    RequantizeOp,
    ShiftAdd,
    ShiftAddOp,
)
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.query import expect, integer_range, producer, shaped_type, static_shape, users
from systolab.compiler.npu.lowering import broadcasts, tables
from systolab.isa import steps as isa
from systolab.isa.machine import Unit
from systolab.isa.step import Step
from systolab.signature import Array
from systolab.target.npu import NpuTarget

RESHAPES = "tensor.collapse_shape", "tensor.expand_shape", "tensor.cast"


@dataclass(frozen=True)
class Epilogue:
    """Steps of the output stage, with the tensors that they read."""

    steps: tuple[Step, ...] = ()
    ops: tuple[ir.OpView, ...] = ()
    """The operations that the steps replace, in order, with the reshapes between them."""
    scales: ir.Value | None = None
    """One for each position of the requantized tensor's last axis."""
    residual: ir.Value | None = None
    residual_shape: tuple[int, ...] = ()
    """In the axes of the layer's own result, with a length of 1 where the residual repeats. Empty if it never does."""
    bias: ir.Value | None = None
    """As `scales`. It is added after the shift, if there is one."""
    table: Array | None = None
    """As the residual bank holds it."""
    reductions: tuple[tuple[Step, ...], ...] = ()
    """The stores that come first, and each reduce every row. See `Layer.reductions`."""
    scaling: Scaling | None = None
    """A multiplier and a shift for each position of the rescaled tensor's last axis. They take both of the banks."""

    @staticmethod
    def passing_bytes(unsigned: bool, zero_point: int = 0) -> "Epilogue":
        """Stores values that fit a byte as they are, but for adding `zero_point`."""
        low, high = integer_range(8, unsigned)
        return Epilogue((isa.Clamp(zero=zero_point, low=low, high=high),))

    @property
    def element_bytes(self) -> int:
        return isa.result_bytes(self.steps)

    def then(self, *steps: Step) -> "Epilogue":
        return replace(self, steps=self.steps + steps)

    @property
    def channels(self) -> int | None:
        """For how many positions of the last axis it has a scale each."""
        if self.scales is not None:
            return static_shape(self.scales)[0]
        return len(self.scaling.shifts) if self.scaling else None

    def per_channel(self) -> dict[str, ir.Value]:
        """The tensors that have a value for each of `channels`, by the names of a layer's operands."""
        if self.scaling is None:
            return {} if self.scales is None else {"scales": self.scales}
        multipliers, shifts = np.array(self.scaling.multipliers, np.int32), np.array(self.scaling.shifts, np.int8)
        return {"scales": tensor_constant(multipliers), "residual": tensor_constant(shifts)}

    @staticmethod
    def rescaling(op: Rescale) -> "Epilogue":
        """The steps of a fixed-point rescaling, apart from its addend, which is a layer's bias."""
        scaling, clamp = op.scaling, op.clamp
        steps: list[Step] = [isa.Shift(bits=op.left_shift)] if op.left_shift else []
        if not scaling.is_uniform:
            steps.append(isa.Rescale(per_column=True, rounds_twice=scaling.rounds_twice))
        elif scaling.left_shift != 0:
            multiplier, shift = scaling.multipliers[0], scaling.shifts[0]
            steps.append(isa.Rescale(multiplier=multiplier, shift=shift, rounds_twice=scaling.rounds_twice))
        if clamp:
            steps.append(isa.Clamp(zero=clamp.zero_point, low=clamp.low, high=clamp.high))
        return Epilogue(tuple(steps), scaling=None if scaling.is_uniform else scaling)

    def adding(self, add: QuantizedAdd, own: Addend, other: Addend) -> "Epilogue":
        step: isa.Add = isa.Add(
            a_zero=own.zero_point,
            a_factor=own.factor,
            b_unsigned=other.unsigned,
            b_zero=other.zero_point,
            b_factor=other.factor,
            shift=add.shift,
        )
        narrow = isa.Narrow(zero=add.clamp.zero_point, low=add.clamp.low, high=add.clamp.high)
        return replace(self.then(step, narrow), residual=other.tensor)

    def clipping(self, table: Array) -> "Epilogue | None":
        """This epilogue and then a table, if other bounds for its last step do that."""
        last = self.steps[-1] if self.steps else None
        step = tables.folded(last, table) if isinstance(last, isa.Clamp | isa.Narrow) else None
        return replace(self, steps=(*self.steps[:-1], step)) if step else None

    def looking_up(self, table: Array, target: NpuTarget) -> "Epilogue | None":
        """This epilogue and then a table, if the table unit is there and is free."""
        steps = (*self.steps, isa.Lookup[int]())
        if self.element_bytes != 1 or tables.why_no_table(target) or any(isa.faults(steps)):
            return None
        return replace(self, steps=steps, table=tables.for_each_lane(table, target))


def _shift_add(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    if not isinstance(op, ShiftAddOp) or op.sums != value or epilogue.steps or not can_shift(ShiftAdd.of(op), target):
        return None
    return replace(epilogue.then(*([isa.Shift(bits=op.shift.value)] if op.shift.value else [])), bias=op.bias)


def can_shift(op: ShiftAdd, target: NpuTarget) -> bool:
    return not op.shift or isa.Shift.units & target.units != Unit(0)


def _requantize(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    if not isinstance(op, RequantizeOp) or not all(isinstance(step, isa.Shift) for step in epilogue.steps):
        return None
    requantize = Requantize.of(op)
    clamp = isa.Clamp(zero=requantize.clamp.zero_point, low=requantize.clamp.low, high=requantize.clamp.high)
    if (scales := constant_array(requantize.scale)) is not None and scales.size and (scales == scales.flat[0]).all():
        return epilogue.then(isa.Requantize(scale=float_bits(scales.astype(float).flat[0])), clamp)
    if not static_shape(requantize.scale):
        return None
    return replace(epilogue.then(isa.Requantize(per_column=True), clamp), scales=requantize.scale)


def _rescale(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    if not isinstance(op, RescaleOp) or epilogue.steps or epilogue.ops or Unit.FIXED_POINT not in target.units:
        return None
    rescale = Rescale.of(op)
    return None if rescale.takes_bytes or static_shape(value) != rescale.shape else Epilogue.rescaling(rescale)


def _add(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    before = epilogue.steps[-1] if epilogue.steps else None
    if not isinstance(op, QuantizedAddOp) or not isinstance(before, isa.Clamp) or op.a == op.b:
        return None
    add = QuantizedAdd.of(op)
    own, other = (add.a, add.b) if add.a.tensor == value else (add.b, add.a)
    sums = source_of(epilogue.ops[0].operands[0] if epilogue.ops else value)
    shape = shaped_type(other.tensor).shape
    if value.type != op.result.type or None in static_shape(sums) or broadcasts.lacks_columns(shape, add.shape):
        return None
    # If both operands come from layers, the later layer does the add: the other's result is in memory by then.
    rival = producer(source_of(other.tensor), RequantizeOp) if shape == add.shape else None
    if rival and (path := path_to_only_user(rival.result)) and isinstance(path[-1], QuantizedAddOp):
        return None
    least, most = integer_range(8, own.unsigned)
    residual_shape = broadcasts.reshaped(shape, add.shape, shaped_type(sums).shape)
    if residual_shape is None or not least <= before.low <= before.high <= most:
        return None
    return replace(epilogue.adding(add, own, other), residual_shape=residual_shape)


def _clip(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    return epilogue.clipping(Lookup.of(op).table) if isinstance(op, LookupOp) else None


def _lookup(epilogue: Epilogue, op: ir.OpView, value: ir.Value, target: NpuTarget) -> Epilogue | None:
    return epilogue.looking_up(Lookup.of(op).table, target) if isinstance(op, LookupOp) else None


_MATCHERS: tuple[Callable[[Epilogue, ir.OpView, ir.Value, NpuTarget], Epilogue | None], ...] = (
    _shift_add,
    _requantize,
    _rescale,
    _clip,
    _add,
    _clip,
    _lookup,
)
"""In the order of the hardware's steps. Each gets the epilogue so far, the one operation that uses its result, that
result, and the target. It returns the epilogue with a step that does the operation, or None."""


def epilogue_of(value: ir.Value, target: NpuTarget, start: Epilogue | None = None) -> Epilogue:
    """The longest epilogue that follows a value of a static shape. It ends at a result that has several users.

    The value is a layer's i32 sums, or else what the steps of `start` make of them.
    """
    epilogue = start or Epilogue()
    for matcher in _MATCHERS:
        path = path_to_only_user(value)
        operand = path[-2].result if len(path) > 1 else value
        longer = matcher(epilogue, path[-1], operand, target) if path and None not in static_shape(operand) else None
        if longer and not any(isa.faults(longer.steps)):
            epilogue, value = replace(longer, ops=epilogue.ops + path), path[-1].result
    return epilogue


def source_of(value: ir.Value) -> ir.Value:
    """The tensor of which `value` is a reshape."""
    while (reshape := producer(value, *RESHAPES)) and isinstance(reshape.operands[0].type, ir.RankedTensorType):
        value = reshape.operands[0]
    return value


def path_to_only_user(value: ir.Value) -> tuple[ir.OpView, ...]:
    """The reshapes by which `value` reaches its only user, and that user, if they are all in its block."""
    block, path = expect(value.owner, ir.OpView).operation.block, []
    while len(found := set(users(value))) == 1 and (user := found.pop()).operation.block == block:
        path.append(user)
        if user.operation.name not in RESHAPES:
            return tuple(path)
        value = user.result
    return ()


def float_bits(scale: float) -> int:
    return int(np.float32(scale).view(np.uint32))
