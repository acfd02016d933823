"""The frontend for MLIR files."""

import re

from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.mlir import dialects, layouts, linking
from systolab.compiler.frontends.mlir.entry import choose_entry, signature_of
from systolab.compiler.frontends.mlir.extended import parse_extended
from systolab.compiler.frontends.mlir.sizes import fix_sizes
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import Origin, origin_of


def load(data: bytes, name: str, request: Request) -> Imported:
    module, extensions = parse_extended(data, name, request.find_extensions)
    for extension in extensions:
        extension.erase_types(module.operation)
    linking.flatten_modules(module)
    _note_origins(module)
    dialects.unwrap(module)
    entry = choose_entry(module, request.entry, name)
    unused = request.sizes.keys() - fix_sizes(entry, request.sizes)
    signature = signature_of(entry)
    linking.keep_only(module, entry)
    if not request.has_driver:
        linking.check_externals(module)
    linking.inline(module)
    layouts.normalize(module, entry)
    dialects.lower(module)
    notices = (f"--size does nothing for {name}, whose `?` sizes come from its inputs",) if unused else ()
    return Imported(module, signature, notices, extensions=extensions)


def _note_origins(module: ir.Module) -> None:
    """Let the report call each operation what its author did, whatever it is lowered to."""

    def note(op: ir.Operation) -> ir.WalkResult:
        origin = origin_of(op)
        op.location = Origin(_portable_name(origin.name), origin.place).location()
        return ir.WalkResult.SKIP if op.name.startswith("linalg.") else ir.WalkResult.ADVANCE

    module.operation.walk(note, ir.WalkOrder.PRE_ORDER)


def _portable_name(name: str) -> str:
    """`vhlo.add_v1` is how StableHLO's portable files store `stablehlo.add`."""
    return re.sub(r"^vhlo(\.\w+)_v\d+$", r"stablehlo\1", name)
