"""What LLVM 17 to 21 wrote and today's parser refuses.

`spellings` rewrites the text, line for line. An operation that needs new operands is only wrapped there, in a
placeholder that the parser accepts, and is then rebuilt through the API by `operations` or `tosa`.
"""

import re

from systolab.compiler.frontends.mlir.older import operations, tosa
from systolab.compiler.frontends.mlir.older.spellings import OLD_NAME, PLACEHOLDER, respell
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.origin import Origin
from systolab.compiler.ir.query import expect, find, string_attribute

__all__ = ["respell", "upgrade"]


def upgrade(module: ir.Module, text: bytes, source: str) -> None:
    """Finish a module that was parsed from `respell(text)`."""
    _keep_old_names(module, text.split(b"\n"), source)
    for op in find(module.operation, PLACEHOLDER):
        if OLD_NAME not in op.attributes:
            continue
        attributes = {key: op.attributes[key] for key in op.attributes}
        name = expect(attributes.pop(OLD_NAME), ir.StringAttr).value
        with ir.InsertionPoint(op), op.location:
            try:
                rebuild = tosa.rebuild if name.startswith("tosa.") else operations.rebuild
                results = rebuild(name, list(op.operands), attributes, list(op.results.types))
            except (AttributeError, IndexError, KeyError, TypeError, ValueError):
                # Nothing has verified the operation, so any operand or attribute may be missing or of another kind.
                raise error_at(op, f"'{name}' has operands or attributes that no version of MLIR gave it") from None
        for old, new in zip(op.results, results, strict=False):
            old.replace_all_uses_with(new)
        op.erase()


def _keep_old_names(module: ir.Module, lines: list[bytes], source: str) -> None:
    """The report calls an operation what the file does."""
    for op in find(module.operation, lambda name: name == PLACEHOLDER or name.startswith(("linalg.", "arith.m"))):
        place = op.location
        if op.operation.name == PLACEHOLDER and OLD_NAME in op.attributes:
            op.operation.location = Origin(string_attribute(op, OLD_NAME), place).location()
        elif isinstance(place, ir.FileLineColLoc) and place.filename == source and place.start_line <= len(lines):
            written = re.match(rb'"?(\w+\.\w+)', lines[place.start_line - 1][place.start_col - 1 :])
            if written:
                op.operation.location = Origin(written[1].decode(), place).location()
