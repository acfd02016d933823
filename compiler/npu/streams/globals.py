"""Creates the globals of a function's stream."""

from itertools import count

from systolab.compiler.host.footprint import HOLDS
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.constants import dense_attribute
from systolab.compiler.ir.query import parent
from systolab.signature import Array


def add_global(function: func.FuncOp, holds: str, contents: Array | int, alignment: int) -> ir.Value:
    """Constant bytes, or a variable of so many zero bytes. It is fetched at the current insertion point."""
    byte = build.integer(8)
    if isinstance(contents, int):
        zeros = ir.DenseElementsAttr.get_splat(build.tensor_type([contents], byte), ir.IntegerAttr.get(byte, 0))
        # An arena needs no initial value, and it may be large.
        return declare(function, holds, [contents], byte, ir.UnitAttr.get() if holds == "arena" else zeros, alignment)
    return declare(function, holds, [contents.size], byte, dense_attribute(contents), alignment)


def declare(
    function: func.FuncOp, holds: str, shape: list[int], element: ir.Type, value: ir.Attribute, alignment: int
) -> ir.Value:
    name, kind = free_name(function, holds), ir.MemRefType.get(shape, element)
    attributes: dict[str, ir.Attribute] = {
        "sym_name": ir.StringAttr.get(name),
        "sym_visibility": ir.StringAttr.get("private"),
        "type": ir.TypeAttr.get(kind),
        "initial_value": value,
        "alignment": ir.IntegerAttr.get(build.integer(64), alignment),
        HOLDS: ir.StringAttr.get(holds),
    }
    attributes |= {"constant": ir.UnitAttr.get()} if holds in ("weights", "commands") else {}
    ir.Operation.create("memref.global", attributes=attributes, ip=ir.InsertionPoint(function))
    return memref.get_global(kind, name)


def free_name(function: func.FuncOp, suffix: str) -> str:
    stem, table = f"{function.sym_name.value}.{suffix}", ir.SymbolTable(parent(function))
    return next(name for number in count() if (name := f"{stem}.{number}" if number else stem) not in table)
