"""Memref layouts that upstream's later passes cannot allocate."""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find
from systolab.compiler.pass_manager import run_passes


def normalize(module: ir.Module, entry: func.FuncOp) -> None:
    _return_dense_copies(entry)
    allocations = find(module.operation, memref.AllocOp, memref.AllocaOp)
    if mapped := [op for op in allocations if _dense(op.result.type) != op.result.type]:
        before = entry.type
        refusal = error_at(mapped[0], "a buffer may have a layout only if the entry's arguments have none")
        run_passes(module.operation, "normalize-memrefs")
        if entry.type != before:
            raise refusal


def _return_dense_copies(entry: func.FuncOp) -> None:
    kinds = [_dense(kind) for kind in entry.type.results]
    if kinds == list(entry.type.results):
        return
    entry.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(entry.type.inputs, kinds))
    for op in find(entry, func.ReturnOp):
        for position, (view, kind) in enumerate(zip(list(op.operands), kinds, strict=True)):
            if view.type != kind:
                with ir.InsertionPoint(op), op.location:
                    unknown = [size for size in build.sizes(view) if not isinstance(size, int)]
                    op.operands[position] = copy = memref.alloc(kind, unknown, [])
                    memref.copy(view, copy)


def _dense(kind: ir.Type) -> ir.Type:
    if not isinstance(kind, ir.MemRefType):
        return kind
    return ir.MemRefType.get(kind.shape, kind.element_type, memory_space=kind.memory_space)
