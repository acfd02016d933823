"""Free each buffer of DMA memory as soon as reusing it costs nothing.

A later layer may reuse a buffer right after its last use, because the driver orders the commands. The host may not: to
copy into memory that a queued command still uses, it would have to drain the queues. So a buffer is held until the
host has made every copy to DMA memory that comes before the next drain.
"""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.ordering import uses_in_order
from systolab.compiler.ir.polynomial import value_of
from systolab.compiler.ir.query import find
from systolab.compiler.npu.dialect.layers import AllocateOp, CopyInOp, CopyOutOp, FreeOp, LayerOp


def run(root: ir.Operation) -> None:
    holds: dict[ir.Block, dict[ir.Operation, ir.Operation]] = {}
    for op in find(root, AllocateOp):
        uses = uses_in_order(op.address)
        if uses is None or any(isinstance(use.opview, FreeOp) for use in uses):
            continue
        block, last = op.operation.block, uses[-1] if uses else op.operation
        if any(find(use, LayerOp) for use in uses):
            if block not in holds:
                holds[block] = _last_copies_before_drains(block)
            last = holds[block].get(last, last)
        with ir.InsertionPoint.after(last), op.location:
            FreeOp(op.address)


def _last_copies_before_drains(block: ir.Block) -> dict[ir.Operation, ir.Operation]:
    """For each operation that has one, the last copy to DMA memory after it and before the queues are sure to drain."""
    found: dict[ir.Operation, ir.Operation] = {}
    since_drain: list[ir.Operation] = []
    being_written: set[ir.Value] = set()
    last_copy = 0
    for op in block.operations:
        since_drain.append(op.operation)
        if isinstance(op, LayerOp):
            being_written.add(value_of(op.layer().output.buffer))
        elif find(op, CopyInOp):
            last_copy = len(since_drain) - 1
        elif isinstance(op, CopyOutOp) and op.address in being_written:
            found |= dict.fromkeys(since_drain[:last_copy], since_drain[last_copy])
            since_drain, being_written, last_copy = [], set(), 0
    return found | dict.fromkeys(since_drain[:last_copy], since_drain[last_copy]) if since_drain else found
