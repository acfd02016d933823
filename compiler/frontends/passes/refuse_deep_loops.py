"""Refuse a nest of more than `deepest` loops that carry tensors. LLVM's time grows steeply with the depth of a nest."""

from systolab.compiler.ir.bindings import affine, ir, scf
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find

_LOOPS = (affine.AffineForOp, scf.ForOp, scf.ForallOp, scf.WhileOp)


def run(root: ir.Operation, *, deepest: int = 32) -> None:
    depths: dict[ir.Operation, int] = {}
    for op in reversed(find(root, *_LOOPS)):
        if not any(isinstance(value.type, ir.RankedTensorType) for value in (*op.operands, *op.results)):
            continue
        outer = op.operation.parent
        while outer is not None and outer not in depths:
            outer = outer.parent
        depths[op.operation] = 1 if outer is None else depths[outer] + 1
        if depths[op.operation] > deepest:
            raise error_at(op, f"loops that carry tensors are nested more than {deepest} deep")
