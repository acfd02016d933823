"""Claim contractions, pools and quantized adds for `npu`, each with the operations that its output stage can fuse.

Each becomes one or more `standalone.npu_layer`, between uploads of its operands and a download of its result.
"""

from collections.abc import Callable

from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.dialect.quantized import Pool, PoolOp, QuantizedAdd, QuantizedAddOp, RequantizeOp
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.origin import describe, keep_on_host, origin_of
from systolab.compiler.ir.query import find, replace_op, static_shape
from systolab.compiler.npu.lowering import contractions
from systolab.compiler.npu.lowering.epilogue import RESHAPES, Epilogue, epilogue_of
from systolab.compiler.npu.lowering.layers import emit_add, emit_pool
from systolab.compiler.placement import report_rows
from systolab.isa.calls import MAX_COUNT


def run(root: ir.Operation) -> None:
    for op in find(root, ContractionOp, PoolOp):
        with working_on(op):
            if isinstance(op, ContractionOp):
                _convert_contraction(op)
            elif isinstance(op, PoolOp):
                _convert_pool(op)
    for op in find(root, QuantizedAddOp):
        if 0 not in static_shape(op.result):
            with working_on(op):
                _claim(op, Epilogue(), lambda op=op: emit_add(QuantizedAdd.of(op)))  # type: ignore[misc]
    for op in find(root, RequantizeOp):
        keep_on_host(op, "the npu requantizes sums only on their way out of the array")


def _convert_contraction(op: ContractionOp) -> None:
    c, origin, epilogue = Contraction.of(op), origin_of(op), epilogue_of(op.result)
    if c.is_empty:
        _claim(op, Epilogue(), lambda: c.init)
    elif not epilogue.ops or not _claim(op, epilogue, lambda: contractions.emit_fused(c, epilogue, origin)):
        _claim(op, Epilogue(), lambda: contractions.emit(c, origin))


def _convert_pool(op: PoolOp) -> None:
    pool = Pool.of(op)
    epilogue = epilogue_of(op.result)
    if epilogue.scales is not None and static_shape(epilogue.scales) != static_shape(op.result)[-1:]:
        epilogue = Epilogue()
    if max(step for window in (pool.height, pool.width) for step in (window.stride, window.dilation)) > MAX_COUNT:
        keep_on_host(op, f"the npu takes strides and dilations of at most {MAX_COUNT}")
    elif 0 not in static_shape(pool.image):
        _claim(op, epilogue, lambda: emit_pool(pool, epilogue))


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
            if not isinstance(fused, RequantizeOp) and fused.operation.name not in RESHAPES:
                with origin_of(fused).location():
                    report_rows.claim("npu", 0, {"fused_into": describe(origin.place)})
    replace_op(last, result)
    for replaced in reversed(inner):
        replaced.erase()
    return True
