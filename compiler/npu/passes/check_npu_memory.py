"""Refuse a program whose buffers of known size cannot fit DMA memory. The driver guards those of other sizes."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.npu.dialect.layers import AllocateOp, FreeOp
from systolab.target.npu import NpuTarget


def run(root: ir.Operation) -> None:
    _check(root, NpuTarget.ring_bytes)


def _check(parent: ir.Operation, outside: int) -> None:
    """`outside` bytes are in use all the while that `parent` runs."""
    for block in (block for region in parent.regions for block in region):
        sizes: dict[ir.Value, int] = {}
        used = outside
        for op in block:
            if isinstance(op, AllocateOp) and (size := constant_int(op.bytes)) is not None:
                sizes[op.address] = size + -size % NpuTarget.dma_alignment
                if used + sizes[op.address] > NpuTarget.dma_bytes:
                    raise error_at(op, _no_room(size, used))
                used += sizes[op.address]
            elif isinstance(op, FreeOp):
                used -= sizes.pop(op.address, 0)
            else:
                _check(op.operation, used)


def _no_room(size: int, used: int) -> str:
    return (
        f"this operation needs a buffer of {size:,} bytes in the npu's DMA memory, beside {used:,} that are in use,"
        f" and the limit is {NpuTarget.dma_bytes:,} ({NpuTarget.dma_bytes / 2**30:g} GiB);"
        " split it, or keep it on the host with --place"
    )
