"""Turns a contraction into layers. The host rearranges only what the hardware cannot read as it lies."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

from systolab.compiler.contractions.byte_form import via_bytes
from systolab.compiler.contractions.matmul_form import via_matmul
from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, tensor
from systolab.compiler.ir.constants import constant_array, constant_int, tensor_constant
from systolab.compiler.ir.indexing import Access, access, loops_in
from systolab.compiler.ir.origin import Origin
from systolab.compiler.ir.polynomial import number
from systolab.compiler.ir.query import Size, bits, element_type, expect, shaped_type
from systolab.compiler.npu.lowering.bias import Read, bias_of, with_fraction
from systolab.compiler.npu.lowering.epilogue import Epilogue
from systolab.compiler.npu.lowering.layers import emit_layer
from systolab.compiler.npu.lowering.matching import Array, Misfit, match
from systolab.compiler.npu.lowering.roles import Roles
from systolab.compiler.placement import report_rows
from systolab.isa.numbers import Number


def emit_fused(c: Contraction, epilogue: Epilogue, origin: Origin) -> ir.Value | None:
    """The result of the epilogue's last operation, if one layer can compute it."""
    with suppress(Misfit):
        return _Attempt(c, epilogue, origin).emit() if _fits_the_array(c) else None
    return None


def emit(c: Contraction, origin: Origin) -> ir.Value:
    """The result of any contraction that is not empty."""
    result = emit_fused(c, Epilogue(), origin)
    if result is not None:
        return result

    def in_bytes(matmul: Contraction) -> ir.Value:
        lhs, rhs = matmul.lhs, matmul.rhs
        lhs = _with_wide_zero_point(lhs, origin) if lhs.zero_point_subscripts else lhs
        rhs = rhs if _zero_points_follow_columns(matmul) else _with_wide_zero_point(rhs, origin)
        return via_bytes(replace(matmul, lhs=lhs, rhs=rhs), origin, multiply, signed_only=False)

    def multiply(matmul: Contraction) -> ir.Value:
        return _Attempt(matmul, Epilogue(), origin).emit()

    return via_matmul(c, origin, in_bytes)


def _fits_the_array(c: Contraction) -> bool:
    narrow = all(bits(side.tensor) == 8 and side.zero_point_is_narrow for side in (c.lhs, c.rhs))
    return narrow and bits(c.init) == 32 and not c.lhs.zero_point_subscripts and _zero_points_follow_columns(c)


def _zero_points_follow_columns(c: Contraction) -> bool:
    loops = loops_in(c.rhs.zero_point_subscripts)
    return not loops or set(Roles(c).column_loops[-1:]) <= set(loops)


def _with_wide_zero_point(side: Factor, origin: Origin) -> Factor:
    """`via_bytes` leaves a wide zero point to the host."""
    if side.zero_point is None or not side.zero_point_is_narrow:
        return side
    with origin.host_work("zero-point correction", "the array cannot take these offsets off its operands"):
        wide = build.mapped(side.zero_point, build.integer(32), partial(build.cast, width=32, unsigned=side.unsigned))
    return replace(side, zero_point=wide)


@dataclass(frozen=True)
class _Attempt:
    """An attempt to turn a contraction of 8-bit operands into one layer."""

    c: Contraction
    epilogue: Epilogue
    origin: Origin
    rearranged: frozenset[str] = frozenset()
    """The operands whose axes have been put into the hardware's order."""

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self.c)

    def emit(self) -> ir.Value:
        c, epilogue = self.c, self.epilogue
        written = c.subscripts
        if "output" in self.rearranged:
            written = access(sorted(loops_in(written), key=self._roles.rank))
        sizes, reads = {loop: c.size(loop) for loop in c.loops}, self._reads()
        shape = [sizes[loop] for loop in loops_in(written)]
        arrays = {name: _array(*read, sizes, c.padding if name == "input" else ()) for name, read in reads.items()}
        arrays["output"] = Array(list(map(number, shape)), written, epilogue.element_bytes)
        for name, value in epilogue.per_channel().items():
            arrays[name], reads[name] = self._per_channel(value), (value, ())
        if epilogue.residual is not None:
            lengths = zip(epilogue.residual_shape or arrays["output"].shape, written, strict=True)
            kept = [(length, index) for length, index in lengths if length != 1]
            arrays["residual"] = Array([length for length, _ in kept], tuple(index for _, index in kept), 1)
            reads["residual"] = epilogue.residual, ()
        if epilogue.bias is not None:
            arrays["bias"] = along = self._per_channel(epilogue.bias)
            reads["bias"] = with_fraction(reads.get("bias"), epilogue, along), ()
        if epilogue.table is not None:
            arrays["residual"] = Array((), (), 1)
            reads["residual"] = tensor_constant(epilogue.table), ()
        try:
            layer = match(self._roles, {loop: number(size) for loop, size in sizes.items()}, arrays, epilogue.steps)
        except Misfit as misfit:
            if not misfit.operand or misfit.operand in self.rearranged or (misfit.operand == "output" and epilogue.ops):
                raise
            return self._rearrange(misfit.operand).emit()

        if epilogue.reductions:
            # The row unit reduces along the columns, so they must be exactly the result's last axis.
            if layer.columns != shape[-1] or (layer.columns != 1 and layer.output.n != layer.output_bytes):
                raise Misfit
            layer = replace(layer, reductions=epilogue.reductions)
        layer = replace(layer, input_unsigned=c.lhs.unsigned, weights_unsigned=c.rhs.unsigned)
        layer = replace(layer, input_zero=_zero_point(c.lhs), weight_zero=_zero_point(c.rhs))
        tensors = {name: value for name, (value, _) in reads.items()}
        if epilogue.ops:
            return emit_layer(layer, tensors, shaped_type(epilogue.ops[-1].result).shape)
        result = emit_layer(layer, tensors, shape)
        if written != c.subscripts:
            order = [written.index(index) for index in c.subscripts]
            result = self._transposed(result, order, "the npu writes a result's columns side by side")
        return result if result.type == c.init.type else tensor.cast(c.init.type, result)

    def _reads(self) -> dict[str, Read]:
        c = self.c
        reads = {"input": (c.lhs.tensor, c.lhs.subscripts), "weights": (c.rhs.tensor, c.rhs.subscripts)}
        if c.rhs.zero_point is not None and c.rhs.zero_point_subscripts:
            reads["weight_zeros"] = c.rhs.zero_point, c.rhs.zero_point_subscripts
        if bias := bias_of(c, self._roles.column_loops[-1:]):
            reads["bias"] = bias
        for name in self.rearranged & {"bias", "weight_zeros"}:
            reads[name] = self._in_order(*reads[name])[0]
        return reads

    def _per_channel(self, scales: ir.Value) -> Array:
        """The scales lie along the last axis of a reshaped result. That axis must merge the result's last axes."""
        shape = shaped_type(self.c.init).shape
        for axis in reversed(range(len(shape))):
            if prod(shape[axis:]) == shaped_type(scales).shape[0]:
                return Array(shape[axis:], self.c.subscripts[axis:], bits(scales) // 8)
        raise Misfit

    def _rearrange(self, operand: str) -> "_Attempt":
        c = self.c
        if operand == "weights":
            (value, subscripts), _ = self._in_order(c.rhs.tensor, c.rhs.subscripts)
            c = replace(c, rhs=replace(c.rhs, tensor=value, subscripts=subscripts))
        elif operand == "input":
            (value, subscripts), order = self._in_order(c.lhs.tensor, c.lhs.subscripts)
            padding = tuple(c.padding[axis] for axis in order) if c.padding else ()
            c = replace(c, lhs=replace(c.lhs, tensor=value, subscripts=subscripts), padding=padding)
        return replace(self, c=c, rearranged=self.rearranged | {operand})

    def _in_order(self, value: ir.Value, subscripts: Access) -> tuple[Read, list[int]]:
        ranks = [min((self._roles.rank(loop) for loop, _ in index.terms), default=(0, 0)) for index in subscripts]
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        value = self._transposed(value, order, "the npu reads this operand with its channels side by side")
        return (value, tuple(subscripts[axis] for axis in order)), order

    def _transposed(self, value: ir.Value, order: list[int], reason: str) -> ir.Value:
        if order == sorted(order):
            return value
        if (array := constant_array(value)) is not None:
            return tensor_constant(array.transpose(order))
        with self.origin.host_work("transpose", reason):
            shape, source = [build.size(value, axis) for axis in order], access(map(order.index, range(len(order))))
            return build.tabulate(shape, element_type(value), [(value, source)], lambda element: element)


def _array(value: ir.Value, subscripts: Access, sizes: Mapping[int, Size], padding: Sequence[tuple[int, int]]) -> Array:
    """Axes that are as long as a loop share its size, so that dynamic strides can be compared."""
    loops = [None if padding and any(padding[axis]) else index.loop for axis, index in enumerate(subscripts)]
    shape = [build.size(value, axis) if loop is None else sizes[loop] for axis, loop in enumerate(loops)]
    return Array(list(map(number, shape)), subscripts, bits(value) // 8)


def _zero_point(side: Factor) -> Number:
    """A side's one zero point, or 0. Reading it at run time is part of writing the commands."""
    if side.zero_point is None or side.zero_point_subscripts:
        return 0
    if (known := constant_int(side.zero_point)) is not None:
        return known % 256 if side.unsigned else known
    byte = tensor.extract(side.zero_point, [])
    value = (arith.index_castui if side.unsigned else arith.index_cast)(ir.IndexType.get(), byte)
    for step in (byte, value):
        report_rows.mark_claimed(expect(step.owner, ir.OpView))
    return number(value)
