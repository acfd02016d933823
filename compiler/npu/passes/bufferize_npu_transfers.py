"""Replace uploads and downloads by copies between memrefs and DMA memory, which upstream can bufferize around."""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import bufferization, ir, memref
from systolab.compiler.ir.query import bits, find, replace_op
from systolab.compiler.npu.dialect.layers import AllocateOp, CopyInOp, CopyOutOp, DownloadOp, UploadOp


def run(root: ir.Operation) -> None:
    for op in find(root, UploadOp.OPERATION_NAME):
        with ir.InsertionPoint(op), op.location:
            size = build.product([bits(op.tensor) // 8, *build.sizes(op.tensor)])
            address = AllocateOp(ir.IndexType.get(), build.index(size)).address
            CopyInOp(address, bufferization.to_buffer(_memref_like(op.tensor), op.tensor, read_only=True))
        replace_op(op, address)
    for op in find(root, DownloadOp.OPERATION_NAME):
        with ir.InsertionPoint(op), op.location:
            buffer = memref.alloc(_memref_like(op.tensor), list(op.sizes), [])
            CopyOutOp(op.address, buffer)
            replace_op(op, bufferization.to_tensor(op.tensor.type, buffer, restrict=True, writable=True))


def _memref_like(tensor: ir.Value) -> ir.Type:
    return ir.MemRefType.get(tensor.type.shape, tensor.type.element_type)
