"""Functions and their names. A program's function is renamed if its name clashes with one of the runtime's."""

import re
from collections.abc import Sequence
from itertools import count

from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.query import Op, body, enclosing, parent, string_attribute

C_INTERFACE = "llvm.emit_c_interface"

C_FUNCTION = "standalone.c_function"
"""The attribute by which a declaration names the function of a block's driver that it stands for."""


def name_of(op: Op) -> str | None:
    """The symbol that an operation defines, if it defines one."""
    name = op.attributes.get("sym_name")
    return name.value if isinstance(name, ir.StringAttr) else None


def lookup(module: Op, name: str) -> ir.OpView | None:
    return next((op for op in body(module).operations if name_of(op) == name), None)


def functions(module: Op) -> list[func.FuncOp]:
    return [op for op in body(module).operations if isinstance(op, func.FuncOp)]


def is_public(symbol: ir.OpView) -> bool:
    return "sym_visibility" not in symbol.attributes or string_attribute(symbol, "sym_visibility") == "public"


def rename(symbol: ir.OpView, name: str) -> None:
    """Give a symbol this name, or one like it that is free."""
    module = parent(symbol)
    names = (f"{name}.{number}" if number else name for number in count())
    free = next(candidate for candidate in names if lookup(module, candidate) is None)
    for op in body(module).operations:
        ir.SymbolTable.replace_all_symbol_uses(string_attribute(symbol, "sym_name"), free, op)
    ir.SymbolTable.set_symbol_name(symbol, free)


def wrapper_name(entry: str) -> str:
    """The name of an entry's wrapper, which C must be able to spell."""
    return re.sub(r"\W", "_", entry, flags=re.ASCII) + "_entry"


def is_wrapper(symbol: ir.OpView) -> bool:
    return C_INTERFACE in symbol.attributes and string_attribute(symbol, "sym_name").endswith("_entry")


def call_runtime(
    near: Op, name: str, arguments: Sequence[ir.Value], results: Sequence[ir.Type] = ()
) -> ir.OpResultList:
    """Call a C function, and declare it in the module that holds `near` if it is new there."""
    module = enclosing(near, "builtin.module")
    existing = lookup(module, name)
    if existing is not None and not (isinstance(existing, func.FuncOp) and existing.is_external):
        rename(existing, name)
        existing = None
    if existing is None:
        kind = [value.type for value in arguments], list(results)
        func.FuncOp(name, kind, visibility="private", ip=ir.InsertionPoint.at_block_begin(body(module)))
    return func.CallOp(list(results), name, list(arguments)).results
