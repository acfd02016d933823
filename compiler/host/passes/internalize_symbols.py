"""Hide a program's own functions from the linker, so that one called `main` or `memcpy` replaces nothing."""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import attribute, find

_PREFIX = "program."
_REFERENCES = {"func.call": "callee", "func.constant": "value"}


def run(root: ir.Operation) -> None:
    """Renames all functions in one walk of the module, where `symbols.rename` would take a walk for each."""
    table = ir.SymbolTable(root)
    names: dict[str, str] = {}
    for function in symbols.functions(root):
        if not function.is_external and not symbols.is_wrapper(function):
            old = new = function.sym_name.value
            while not new.startswith(_PREFIX) or (new != old and (new in table or new in names.values())):
                new = _PREFIX + new
            names[old] = new
            function.attributes["sym_name"] = ir.StringAttr.get(new)
            function.attributes["llvm.linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    for op in find(root, _REFERENCES.__contains__):
        key = _REFERENCES[op.operation.name]
        symbol = attribute(op, key, ir.FlatSymbolRefAttr).value
        op.attributes[key] = ir.FlatSymbolRefAttr.get(names.get(symbol, symbol))
