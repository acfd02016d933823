"""Give each use of a `tensor.empty` or `linalg.fill` a copy of its own, just ahead of the use.

`cse` makes all results of one shape start from the same tensor. Bufferization would then copy that for each, after an
analysis that takes cubic time in their number.
"""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find, parent


def run(root: ir.Operation) -> None:
    for name in ("linalg.fill", "tensor.empty"):
        for op in find(root, name):
            uses = [(use.owner.operation, use.operand_number) for result in op.results for use in result.uses]
            for user, position in uses if len(uses) > 1 else ():
                user.operands[position] = op.operation.clone(ir.InsertionPoint(_beside(op, user))).result
            if len(uses) > 1:
                op.erase()


def _beside(op: ir.OpView, user: ir.Operation) -> ir.Operation:
    """What holds `user` and has the same parent as `op`: a copy must not enter a loop."""
    while user.parent != op.operation.parent:
        user = parent(user)
    return user
