"""Tell LLVM that the runtime's allocator gives memory that nothing else points to, as it knows of `malloc`."""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation) -> None:
    if (allocator := symbols.lookup(root, "_mlir_memref_to_llvm_alloc")) is not None:
        allocator.attributes["res_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get({"llvm.noalias": ir.UnitAttr.get()})])
