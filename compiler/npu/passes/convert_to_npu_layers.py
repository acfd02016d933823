"""Claim contractions, pools, and operations on elements or rows for `npu`, each with what its output stage can fuse.

Each becomes one or more `standalone.npu_layer`, between uploads of its operands and a download of its result.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.dialect.fixed_point import Rescale, RescaleOp, WideProduct, WideProductOp
from systolab.compiler.dialect.lookup import Lookup, LookupOp
from systolab.compiler.dialect.quantized import (
    Pool,
    PoolOp,
    QuantizedAdd,
    QuantizedAddOp,
    QuantizedMul,
    QuantizedMulOp,
    RequantizeOp,
    ShiftAdd,
    ShiftAddOp,
)
from systolab.compiler.dialect.rows import NormOp, SoftmaxOp, WideSumOp
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.origin import describe, keep_on_host, origin_of
from systolab.compiler.ir.query import expect, find, producer, replace_op, static_shape
from systolab.compiler.npu.lowering import contractions, rescales, rows, tables
from systolab.compiler.npu.lowering.elementwise import emit_elementwise, in_order, multiplying
from systolab.compiler.npu.lowering.epilogue import (
    RESHAPES,
    Epilogue,
    can_shift,
    epilogue_of,
    float_bits,
    path_to_only_user,
    source_of,
)
from systolab.compiler.npu.lowering.layers import emit_pool, pool_start
from systolab.compiler.placement import report_rows
from systolab.isa import steps as isa
from systolab.isa.calls import MAX_COUNT
from systolab.isa.machine import Unit
from systolab.target.base import Target
from systolab.target.npu import NpuTarget

_Op = TypeVar("_Op", bound=ir.OpView)


def run(root: ir.Operation, *, target: Target | None = None) -> None:
    npu = target if isinstance(target, NpuTarget) else NpuTarget()
    for op in find(root, ContractionOp, PoolOp):
        with working_on(op):
            if isinstance(op, ContractionOp):
                _convert_contraction(op, npu)
            elif isinstance(op, PoolOp):
                _convert_pool(op, npu)
    # Each kind is looked for anew, because a layer may have fused operations of the later kinds.
    _convert_each(find(root, WideProductOp), _convert_wide_product, npu)
    _convert_each(find(root, RescaleOp), _convert_rescale, npu)
    _convert_each(find(root, QuantizedAddOp), _convert_add, npu)
    _convert_each(find(root, QuantizedMulOp), _convert_product, npu)
    _convert_each(find(root, LookupOp), _convert_lookup, npu)
    for op in find(root, SoftmaxOp, NormOp, WideSumOp):
        with working_on(op):
            _convert_rows(op, npu)
    for op in find(root, RequantizeOp, ShiftAddOp):
        shift = op if isinstance(op, ShiftAddOp) else producer(op.operands[0], ShiftAddOp)
        if shift and not can_shift(ShiftAdd.of(shift), npu):
            keep_on_host(op, "its bias has a fraction, and this npu has no unit that shifts sums to make room for one")
        else:
            keep_on_host(op, "the npu requantizes sums only on their way out of the array")


def _convert_each(ops: Sequence[_Op], convert: Callable[[_Op, NpuTarget], None], npu: NpuTarget) -> None:
    for op in ops:
        if 0 not in static_shape(op.result):
            with working_on(op):
                convert(op, npu)


def _convert_contraction(op: ContractionOp, target: NpuTarget) -> None:
    c, origin, epilogue = Contraction.of(op), origin_of(op), epilogue_of(op.result, target)
    if c.is_empty:
        _claim(op, Epilogue(), lambda: c.init)
    elif _fuse_rows(op, target):
        return
    elif not epilogue.ops or not _claim(op, epilogue, lambda: contractions.emit_fused(c, epilogue, origin)):
        _claim(op, Epilogue(), lambda: contractions.emit(c, origin))


def _fuse_rows(op: ContractionOp, target: NpuTarget) -> bool:
    """Claim a contraction together with the operation on rows that alone takes its sums, if that is possible."""
    path = path_to_only_user(op.result)
    if not path or not isinstance(taker := path[-1], rows.RowOp) or rows.why_not(target):
        return False
    if op.result in map(source_of, list(taker.operands)[1:]):
        return False
    return _claim(op, Epilogue(ops=path), partial(rows.emit_fused, Contraction.of(op), path, origin_of(op), target))


def _convert_rows(op: ir.OpView, target: NpuTarget) -> None:
    assert isinstance(op, rows.RowOp)
    if reason := rows.why_not(target):
        keep_on_host(op, reason)
    else:
        _claim(op, Epilogue(), partial(rows.emit_alone, op, origin_of(op)))


def _convert_pool(op: PoolOp, target: NpuTarget) -> None:
    pool = Pool.of(op)
    epilogue = epilogue_of(op.result, target, pool_start(pool))
    biases = None if epilogue.bias is None else static_shape(epilogue.bias)[0]
    if not {epilogue.channels, biases} <= {None, static_shape(op.result)[-1]}:
        epilogue = Epilogue()
    if max(step for window in (pool.height, pool.width) for step in (window.stride, window.dilation)) > MAX_COUNT:
        keep_on_host(op, f"the npu takes strides and dilations of at most {MAX_COUNT}")
    elif 0 not in static_shape(pool.image):
        _claim(op, epilogue, lambda: emit_pool(pool, epilogue))


def _convert_rescale(op: RescaleOp, target: NpuTarget) -> None:
    rescale = Rescale.of(op)
    if reason := rescales.why_on_host(rescale, target):
        keep_on_host(op, reason)
        return
    start = Epilogue.rescaling(rescale)
    epilogue = epilogue_of(op.result, target, start) if rescale.clamp else start
    x = rescale.input, rescale.unsigned, epilogue, rescale.zero_point
    _claim(op, epilogue, lambda: emit_elementwise(*x, rescale.shape, addend=rescale.addend))


def _convert_wide_product(op: WideProductOp, target: NpuTarget) -> None:
    """A gate is multiplied in the array, so its rescale can follow in the same layer. Any other product is stored."""
    if product := rescales.as_gate(WideProduct.of(op)):
        gate, epilogue = product.b, epilogue_of(op.result, target)
        if epilogue.bias is not None or epilogue.channels not in (None, product.shape[-1]):
            epilogue = Epilogue()
    elif Unit.PRODUCT in target.units:
        gate, (product, epilogue) = None, rescales.as_residual(WideProduct.of(op))
    else:
        keep_on_host(op, "this npu has no product unit")
        return
    a, shape = product.a, product.shape
    _claim(op, epilogue, lambda: emit_elementwise(a.tensor, a.unsigned, epilogue, a.zero_point, shape, gate=gate))


def _convert_add(op: QuantizedAddOp, target: NpuTarget) -> None:
    add = in_order(QuantizedAdd.of(op))
    epilogue = epilogue_of(op.result, target, Epilogue.passing_bytes(add.a.unsigned).adding(add, add.a, add.b))
    _claim(op, epilogue, lambda: emit_elementwise(add.a.tensor, add.a.unsigned, epilogue))


def _convert_product(op: QuantizedMulOp, target: NpuTarget) -> None:
    if Unit.PRODUCT not in target.units:
        keep_on_host(op, "this npu has no product unit")
        return
    mul = QuantizedMul.of(op)
    epilogue = epilogue_of(op.result, target, multiplying(mul))
    _claim(op, epilogue, lambda: emit_elementwise(mul.a.tensor, mul.a.unsigned, epilogue, mul.a.zero_point))


def _convert_lookup(op: LookupOp, target: NpuTarget) -> None:
    table = Lookup.of(op).table

    def claim(epilogue: Epilogue, unsigned: bool, zero_point: int = 0) -> None:
        _claim(op, epilogue, lambda: emit_elementwise(op.tensor, unsigned, epilogue, zero_point))

    if scaling := tables.as_scaling(table):
        steps = isa.Requantize[int](scale=float_bits(scaling.scale)), scaling.clamp
        claim(Epilogue(steps), scaling.unsigned, scaling.zero_point)
    elif epilogue := Epilogue.passing_bytes(False).looking_up(table, target):
        claim(epilogue, False)
    else:
        keep_on_host(op, expect(tables.why_no_table(target), str))


def _claim(op: ir.OpView, epilogue: Epilogue, emit: Callable[[], ir.Value | None]) -> bool:
    """Replace `op` and its epilogue by what `emit` creates, unless that is None."""
    *inner, last = op, *epilogue.ops
    origin = origin_of(op)
    with ir.InsertionPoint(last), origin.location():
        claim = report_rows.claim("npu", Contraction.of(op).macs() if isinstance(op, ContractionOp) else 0)
        result = emit()
        if result is None:
            claim.erase()
            return False
        for fused in epilogue.ops:
            # A requantization is part of its layer in the source too, and a reshape is no work.
            is_part = isinstance(fused, RequantizeOp | ShiftAddOp) or (
                isinstance(fused, RescaleOp) and origin_of(fused) == origin
            )
            if not is_part and fused.operation.name not in RESHAPES:
                with origin_of(fused).location():
                    report_rows.claim("npu", 0, {"fused_into": describe(origin.place)})
    replace_op(last, result)
    for replaced in reversed(inner):
        replaced.erase()
    return True
