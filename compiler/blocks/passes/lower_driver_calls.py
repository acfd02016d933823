"""Make each call of a block's driver a plain C call: memrefs become pointers, and integers `int64_t`.

Run this after deallocation, which cannot see that a bare pointer keeps its buffer in use.
"""

from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import arith, func, ir, memref
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find, string_attribute
from systolab.compiler.ir.symbols import C_FUNCTION


def run(root: ir.Operation) -> None:
    declared = {each.sym_name.value: each for each in symbols.functions(root) if C_FUNCTION in each.attributes}
    for op in find(root, func.CallOp):
        if op.callee.value in declared:
            with ir.InsertionPoint(op), op.location:
                function = string_attribute(declared[op.callee.value], C_FUNCTION)
                symbols.call_runtime(op, function, [_for_c(op, operand) for operand in op.operands])
            op.erase()
    for declaration in declared.values():
        declaration.erase()


def _for_c(op: ir.OpView, value: ir.Value) -> ir.Value:
    match kind := value.type:
        case ir.MemRefType() if kind == ir.MemRefType.get(kind.shape, kind.element_type):
            address = _for_c(op, memref.extract_aligned_pointer_as_index(value))
            return ir.Operation.create("llvm.inttoptr", [ir.Type.parse("!llvm.ptr")], [address]).result
        case ir.IndexType():
            return arith.index_cast(build.integer(64), value)
        case ir.IntegerType():
            return build.cast(value, 64, unsigned=kind.width == 1)
        case ir.FloatType():
            return value
    raise error_at(op, f"a driver takes numbers and memrefs without a layout, not {kind}")
