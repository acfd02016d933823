"""Replace uploads and downloads by copies between memrefs and DMA memory, which upstream can bufferize around."""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, bufferization, func, ir, memref
from systolab.compiler.ir.query import bits, enclosing, expect, find, producer, replace_op, shaped_type
from systolab.compiler.npu.dialect.layers import AllocateOp, CopyInOp, CopyOutOp, DownloadOp, UploadOp
from systolab.compiler.npu.dialect.streams import RECORDED
from systolab.compiler.npu.streams.globals import declare


def run(root: ir.Operation) -> None:
    for op in find(root, UploadOp):
        with ir.InsertionPoint(op), op.location:
            size = build.product([bits(op.tensor) // 8, *build.sizes(op.tensor)])
            address = AllocateOp(ir.IndexType.get(), build.index(size)).address
            CopyInOp(address, _buffer_of(op))
        replace_op(op, address)
    for download in find(root, DownloadOp):
        with ir.InsertionPoint(download), download.location:
            buffer = memref.alloc(_memref_like(download.tensor), list(download.sizes), [])
            CopyOutOp(download.address, buffer)
            replace_op(download, bufferization.to_tensor(download.tensor.type, buffer, restrict=True, writable=True))


def _buffer_of(op: UploadOp) -> ir.Value:
    """The host would fill a large uniform constant in every call, but a stream finds it among its weights."""
    function, constant = enclosing(op, "func.func").opview, producer(op.tensor, arith.ConstantOp)
    value = constant.attributes["value"] if constant and RECORDED in function.attributes else None
    if isinstance(value, ir.DenseElementsAttr) and value.is_splat:
        kind = shaped_type(op.tensor)
        return declare(expect(function, func.FuncOp), "weights", kind.shape, kind.element_type, value, alignment=4)
    return bufferization.to_buffer(_memref_like(op.tensor), op.tensor, read_only=True)


def _memref_like(tensor: ir.Value) -> ir.Type:
    return ir.MemRefType.get(shaped_type(tensor).shape, shaped_type(tensor).element_type)
