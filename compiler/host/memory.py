"""Refuses a program that is known to need more memory than the limit. The runtime guards what is not known."""

import math

from systolab import limits
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.constants import dtype_of
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find


def check_limit(module: ir.Operation) -> None:
    """On bufferized IR: the wrapper's arguments, the constants, and the most that is allocated at any one point."""
    wrappers = list(filter(symbols.is_wrapper, symbols.functions(module)))
    standing = sum(size_of(kind) for wrapper in wrappers for kind in wrapper.type.inputs)
    standing += sum(size_of(op.type_.value) for op in find(module, memref.GlobalOp))
    for function in symbols.functions(module):
        live = standing
        for op in find(function, memref.AllocOp, memref.DeallocOp, func.FuncOp):
            if isinstance(op, memref.AllocOp | memref.DeallocOp):
                live += size_of(op.memref.type) * (1 if op.results else -1)
            if live > limits.memory_bytes():
                raise error_at(op, limits.too_much_memory(live))


def size_of(kind: ir.Type) -> int:
    if not isinstance(kind, ir.MemRefType) or not kind.has_static_shape:
        return 0
    dtype = dtype_of(kind.element_type)
    return int(math.prod(kind.shape)) * (dtype.itemsize if dtype else 1)
