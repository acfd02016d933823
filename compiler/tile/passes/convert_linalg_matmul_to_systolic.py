"""Replace each `linalg.matmul` of one tile in memory, i8 × i8 into i32, by `standalone.systolic_matmul`."""

from systolab.compiler.dialect.systolic_matmul import SystolicMatmulOp, tile_faults
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.indexing import access
from systolab.compiler.ir.query import find
from systolab.compiler.ir.structured import Structured

_ROW_MAJOR = access([0, 2]), access([2, 1]), access([0, 1])


def run(root: ir.Operation, *, require_all: bool = False) -> None:
    """With `require_all`, a matmul that does not fit is an error, where otherwise it is left alone."""
    for op in find(root, "linalg.matmul"):
        fault = _fault(op)
        if fault is None:
            with ir.InsertionPoint(op), op.location:
                SystolicMatmulOp(*op.operands)
            op.erase()
        elif require_all:
            raise error_at(op, f"the schedules left a matmul that the array cannot take: it {fault}")


def _fault(op: ir.OpView) -> str | None:
    nest = Structured.of(op)
    if nest is None or nest.accesses != _ROW_MAJOR:
        return "transposes or broadcasts an operand"
    if find(op, "arith.extui"):
        return "reads its operands as unsigned"
    return next(tile_faults(*op.operands), None)
