"""Where values and operations stand in their blocks."""

from functools import cmp_to_key

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import parent


def block_of(value: ir.Value) -> ir.Block:
    return value.owner if isinstance(value.owner, ir.Block) else value.owner.operation.block


def _ancestor_in(block: ir.Block, user: ir.OpView) -> ir.Operation | None:
    """The operation of `block` that is or holds `user`."""
    op = user.operation
    while op.block != block:
        op = parent(op)
        if op.name == "func.func":
            return None
    return op


def uses_in_order(value: ir.Value) -> list[ir.Operation] | None:
    """The operations of its own block that use a value, or None if a later block of a control-flow graph does."""
    block = block_of(value)
    uses = [_ancestor_in(block, use.owner) for use in value.uses]
    if any(use is None for use in uses):
        return None
    return sorted((use for use in uses if use is not None), key=cmp_to_key(_compare))


def _compare(a: ir.Operation, b: ir.Operation) -> int:
    return -1 if a.is_before_in_block(b) else 1
