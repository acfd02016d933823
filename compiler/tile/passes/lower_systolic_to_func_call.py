"""Replace each `standalone.systolic_matmul` by a call of the C function `systolic_matmul_8x8`."""

from systolab.compiler.dialect.systolic_matmul import TILE, SystolicMatmulOp
from systolab.compiler.ir.bindings import ir, memref
from systolab.compiler.ir.query import find, shaped_type
from systolab.compiler.ir.symbols import call_runtime


def run(root: ir.Operation) -> None:
    for op in find(root, SystolicMatmulOp):
        with ir.InsertionPoint(op), op.location:
            call_runtime(op, f"systolic_matmul_{TILE}x{TILE}", [_any_layout(operand) for operand in op.operands])
        op.erase()


def _any_layout(tile: ir.Value) -> ir.Value:
    """One C function serves every tile, so its offset and strides must be arguments."""
    unknown = ir.ShapedType.get_dynamic_stride_or_offset()
    kind = ir.MemRefType.get(
        shaped_type(tile).shape, shaped_type(tile).element_type, ir.StridedLayoutAttr.get(unknown, [unknown] * 2)
    )
    return tile if tile.type == kind else memref.cast(kind, tile)
