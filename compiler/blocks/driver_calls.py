"""Work that a block has taken, on its way to being a call of the block's C driver.

It is a `func.call` of a declaration of its own, which names the C function. Upstream bufferizes and deallocates
around such a call, as it could not around an operation that is defined in Python.
"""

from collections.abc import Sequence
from itertools import count

from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import bufferization, func, ir, memref
from systolab.compiler.ir.query import enclosing, expect, shaped_type
from systolab.compiler.ir.symbols import C_FUNCTION


def call_driver(function: str, arguments: Sequence[ir.Value], shapes: Sequence[ir.Value]) -> list[ir.Value]:
    """The driver reads `arguments`, and fills new memory like each tensor of `shapes`. Returns that, as tensors."""
    outputs = [_allocate(like) for like in shapes]
    module = enclosing(ir.InsertionPoint.current.block.owner, "builtin.module")
    name = next(name for name in (f"{function}.{number}" for number in count()) if not symbols.lookup(module, name))
    symbols.call_runtime(module, name, [*arguments, *outputs])

    declaration = expect(symbols.lookup(module, name), func.FuncOp)
    declaration.attributes[C_FUNCTION] = ir.StringAttr.get(function)
    only_read = {"bufferization.access": ir.StringAttr.get("read")}
    accesses = [only_read if isinstance(kind, ir.RankedTensorType) else {} for kind in declaration.type.inputs]
    declaration.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(access) for access in accesses])
    pairs = zip(shapes, outputs, strict=True)
    return [bufferization.to_tensor(like.type, output, restrict=True, writable=True) for like, output in pairs]


def _allocate(like: ir.Value) -> ir.Value:
    kind = ir.MemRefType.get(shaped_type(like).shape, shaped_type(like).element_type)
    return memref.alloc(kind, [size for size in build.sizes(like) if not isinstance(size, int)], [])
