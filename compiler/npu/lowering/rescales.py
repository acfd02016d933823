"""Which of the fixed-point operations the npu can do as layers of their own, and in which form."""

from systolab.compiler.dialect.fixed_point import Rescale, WideProduct
from systolab.compiler.ir.query import shaped_type
from systolab.compiler.npu.lowering.broadcasts import lacks_columns, runs_of
from systolab.compiler.npu.lowering.epilogue import Epilogue
from systolab.isa import steps as isa
from systolab.isa.machine import Unit
from systolab.target.npu import NpuTarget


def why_on_host(op: Rescale, target: NpuTarget) -> str | None:
    if Unit.FIXED_POINT not in target.units and (op.left_shift or op.scaling.left_shift != 0):
        return "this npu has no fixed-point unit"
    wide = op.addend if op.takes_bytes else op.input
    if wide is not None and lacks_columns(shaped_type(wide).shape, op.shape):
        return "the npu cannot repeat a value of 32 bits along the last axis"
    return None


def as_gate(op: WideProduct) -> WideProduct | None:
    """The same product with `b` as the weights of a depthwise layer, if all pixels share an operand."""
    for a, b in ((op.a, op.b), (op.b, op.a)):
        *outer, columns = runs_of(op.shape, *(shaped_type(side.tensor).shape for side in (a, b)))
        if outer and all(columns.strides) and not outer[-1].strides[2]:
            return WideProduct(a, b)
    return None


def as_residual(op: WideProduct) -> tuple[WideProduct, Epilogue]:
    """The same product with `b` as the residual, and the step that multiplies by it and leaves 32 bits."""
    if lacks_columns(shaped_type(op.b.tensor).shape, op.shape):
        op = WideProduct(op.b, op.a)
    step = isa.Multiply[int](b_unsigned=op.b.unsigned, b_zero=op.b.zero_point)
    return op, Epilogue((step,), residual=op.b.tensor)
