"""Makes a file's modules and functions into one program."""

import ctypes
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import body, find, parent, string_attribute
from systolab.compiler.pass_manager import run_passes

_MOST_COPIED = 2_000
"""The operations that inlining may add. A function that calls another twice, thirty deep, would add billions."""
_DEEPEST_INLINING = 32
_PRINTED_TYPES = ("I8", "I16", "I32", "I64", "Ind", "F32", "F64")
_RUNTIME_FUNCTIONS = frozenset(
    [f"{prefix}printMemref{kind}" for kind in _PRINTED_TYPES for prefix in ("", "_mlir_ciface_")]
    + [f"print{what}" for what in ("I64", "U64", "F32", "F64", "Open", "Close", "Comma", "Newline", "String", "Flops")]
    + ["rtclock"]
)
"""Those of upstream's runner library that runtime/core/program has too."""


def flatten_modules(module: ir.Module) -> None:
    """Move what nested modules hold to the top. Transform schedules are no part of the program."""
    for inner in find(module.operation, "builtin.module")[:-1]:
        outer = parent(inner)
        if outer.name != "builtin.module":
            continue
        for op in list(body(inner).operations) if "transform.with_named_sequence" not in inner.attributes else []:
            if (name := symbols.name_of(op)) is not None and symbols.lookup(outer, name):
                scope = string_attribute(inner, "sym_name") if "sym_name" in inner.attributes else "module"
                symbols.rename(op, f"{scope}.{name}")
        for op in list(body(inner).operations):
            if not op.operation.name.startswith("transform."):
                op.move_before(inner)
        inner.erase()
    for op in list(module.body.operations):
        if op.operation.name.startswith("transform."):
            op.erase()


def keep_only(module: ir.Module, entry: func.FuncOp) -> None:
    """Make `entry` the one public function, and drop what it does not reach."""
    for function in symbols.functions(module.operation):
        function.attributes["sym_visibility"] = ir.StringAttr.get("private")
        if symbols.C_INTERFACE in function.attributes and not function.is_external:
            del function.attributes[symbols.C_INTERFACE]
    for variable in find(module.operation, memref.GlobalOp):
        if "initial_value" in variable.attributes:
            variable.attributes["sym_visibility"] = ir.StringAttr.get("private")
    del entry.attributes["sym_visibility"]
    run_passes(module.operation, "symbol-dce")


def inline(module: ir.Module) -> None:
    """Inline calls, so that later passes see what feeds an operation, unless the program would grow much by it."""
    functions = {f.sym_name.value: f for f in symbols.functions(module.operation) if not f.is_external}
    calls = {name: [op.callee.value for op in find(f, func.CallOp)] for name, f in functions.items()}
    uses = Counter(callee for callees in calls.values() for callee in callees)
    if not uses:
        return
    sizes: dict[str, int] = {}
    depths: dict[str, int] = {}
    room = _MOST_COPIED
    order, recursive = _callees_first({name: set(callees) & set(functions) for name, callees in calls.items()})
    for name in order:
        size = len(find(functions[name], lambda _: True)) + sum(sizes.get(callee, 0) for callee in calls[name])
        depth = 1 + max((depths.get(callee, 0) for callee in calls[name]), default=0)
        growth = max(uses[name] - 1, 0) * size
        if name in recursive or growth > room or depth > _DEEPEST_INLINING:
            functions[name].attributes["no_inline"] = ir.UnitAttr.get()
        else:
            sizes[name], depths[name], room = size, depth, room - growth
    # Nothing may be canonicalized yet: that would fold away casts whose sizes are still to be checked.
    run_passes(module.operation, 'inline{default-pipeline=""}, symbol-dce')


def check_externals(module: ir.Module) -> None:
    """Report each symbol that the linker would find undefined, with its location."""
    for op in module.body.operations:
        is_function = op.operation.name in ("func.func", "llvm.func") and not op.regions[0].blocks
        is_variable = isinstance(op, memref.GlobalOp) and "initial_value" not in op.attributes
        if is_function or is_variable:
            name = string_attribute(op, "sym_name")
            symbol = f"_mlir_ciface_{name}" if symbols.C_INTERFACE in op.attributes else name
            if symbol not in _RUNTIME_FUNCTIONS and not _is_in_c_library(symbol):
                advice = f"define it here, or as {symbol} in a C file for `systolab compile --driver`"
                raise error_at(op, f"'{name}' is declared but not defined; {advice}")


def _callees_first(graph: dict[str, set[str]]) -> tuple[list[str], set[str]]:
    """The functions with callees before callers, and the recursive ones, whose calls that order ignores."""
    recursive: set[str] = set()
    while True:
        try:
            sorter = TopologicalSorter({name: callees - recursive for name, callees in graph.items()})
            return list(sorter.static_order()), recursive
        except CycleError as cycle:
            recursive.update(cycle.args[1])


def _is_in_c_library(name: str) -> bool:
    # A lookup in libm goes on to libc, which it depends on.
    library = ctypes.CDLL("libSystem.dylib" if sys.platform == "darwin" else "libm.so.6")
    return name.isidentifier() and not name.startswith("_") and hasattr(library, name)
