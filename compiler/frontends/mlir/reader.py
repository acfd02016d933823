"""Reads MLIR, as text or bytecode, into a module whose locations name the file."""

import re
from dataclasses import replace
from pathlib import Path

from systolab.compiler.frontends.mlir import dialects, source
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import CompileError, Diagnostic, diagnosed, diagnostics_of

_UNNAMED = "-"
"""What the bindings call any source that they parse from memory."""
_UNKNOWN_DIALECT = re.compile(
    r"Dialect `(\w+)' not found|\A`?[!#]\"?(\w+).* unregistered dialect|with an unregistered dialect"
)


def read_module(path: Path) -> ir.Module:
    return parse_module(source.read_file(path), str(path))


def parse_module(data: bytes, name: str) -> ir.Module:
    """Text that today's parser refuses gets a second chance, as what LLVM 17 to 21 wrote."""
    data = source.decoded(data, name)
    dialects.load_hidden_dialects(data)
    if source.is_bytecode(data):
        return _parse_bytecode(data, name)
    source.check_nesting(data, name)
    source.check_names(data, name)
    try:
        return _parse(data, name)
    except CompileError:
        from systolab.compiler.frontends.mlir import older

        if (respelt := older.respell(data)) is None:
            raise
    module = _parse(respelt, name)
    with diagnosed():
        older.upgrade(module, data, name)
        module.operation.verify()
    return module


def _parse_bytecode(data: bytes, name: str) -> ir.Module:
    from systolab.compiler.frontends.mlir import bytecode  # It runs as a script too, so the package must not load it.

    bytecode.check(data, name)
    try:
        return _parse(data, name)
    except CompileError as error:
        cause = error.diagnostics[0].message
        writer = found[1].decode() if (found := re.match(rb"(?s).{5}(MLIR[\w.]+)\0", data)) else "another version"
        advice = f"bytecode changes between versions, so unless it is damaged have {writer}'s mlir-opt print it as text"
        raise CompileError([Diagnostic("error", f"cannot read the bytecode: {cause}; {advice}", name)]) from None


def _parse(data: bytes, name: str) -> ir.Module:
    try:
        module = ir.Module.parse(data)
    except ir.MLIRError as error:
        raise CompileError(_plainer([_named(found, name, data) for found in diagnostics_of(error)])) from None
    except (RuntimeError, UnicodeDecodeError):
        raise CompileError([Diagnostic("error", "it is not MLIR, or a name in it is not UTF-8", name)]) from None
    printable = name.encode(errors="backslashreplace").decode()

    def name_location(op: ir.Operation) -> ir.WalkResult:
        if isinstance(location := op.location, ir.FileLineColLoc) and location.filename == _UNNAMED:
            op.location = ir.Location.file(printable, location.start_line, location.start_col)
        return ir.WalkResult.ADVANCE

    module.operation.walk(name_location)
    return module


def _named(diagnostic: Diagnostic, name: str, data: bytes) -> Diagnostic:
    if diagnostic.position is None or diagnostic.position[0] != _UNNAMED:
        return diagnostic if diagnostic.place else replace(diagnostic, place=name)
    _, line, column = diagnostic.position
    is_in_last_line = line > data.rstrip().count(b"\n")
    if is_in_last_line and data.count(b"{") > data.count(b"}"):
        diagnostic = replace(diagnostic, message=f"{diagnostic.message}; the file seems to be cut off")
    return replace(diagnostic, place=f"{name}:{line}:{column}", position=(name, line, column))


def _plainer(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Upstream's message about an unknown dialect is meant for developers of MLIR tools, so it is reworded."""
    unknown = _UNKNOWN_DIALECT.search(diagnostics[0].message)
    if unknown is None:
        return diagnostics
    name = f" '{unknown[unknown.lastindex]}'" if unknown.lastindex else ""
    advice = "lower it to linalg, TOSA or StableHLO with its own tool or, to run it, give its block with --plugin"
    return [replace(diagnostics[0], message=f"unknown dialect{name}; {advice}")]
