"""Reads MLIR that may use plugins' dialects. None is looked for unless the program cannot be read without."""

import re
from functools import partial

from systolab.compiler.extension import Extension, Finder
from systolab.compiler.frontends.mlir import source
from systolab.compiler.frontends.mlir.reader import parse_module
from systolab.compiler.frontends.mlir.schedules import without_schedules
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import CompileError, Diagnostic


def parse_extended(data: bytes, name: str, find: Finder | None) -> tuple[ir.Module, tuple[Extension, ...]]:
    """A module, and the extensions that it took to read it. Its Transform schedules need not parse."""
    try:
        return parse_module(data, name), ()
    except CompileError:
        text = source.decoded(data, name)
        if not source.is_bytecode(text) and b"transform." in text and (program := without_schedules(text)) != text:
            return parse_extended(program, name, find)
        found = tuple(find(partial(_mentions, text))) if find else ()
        if not found:
            raise
    for extension in found:
        extension.load()
        if not source.is_bytecode(text):
            _refuse_custom_syntax(text, name, extension.name)
    return parse_module(data, name), found


def _mentions(program: bytes, dialect: str) -> bool:
    """In text a dialect's name begins an operation's or a type's. In bytecode it is a string of its own."""
    spellings = (
        [f"{dialect}\0"] if source.is_bytecode(program) else [f"{start}{dialect}." for start in ('"', "!", "= ")]
    )
    return any(spelling.encode() in program for spelling in spellings)


def _refuse_custom_syntax(text: bytes, name: str, dialect: str) -> None:
    """The parser would fail on this without a diagnostic."""
    for found in re.finditer(source.STRING_OR_COMMENT + rb"|= (%s\.\w+)" % dialect.encode(), text):
        if op := (found[1] or b"").decode():
            line, column = (
                text.count(b"\n", 0, found.start(1)) + 1,
                found.start(1) - text.rfind(b"\n", 0, found.start(1)),
            )
            message = f'a block\'s operation has only the generic syntax: "{op}"(%a, ...) : (TYPES) -> TYPE'
            raise CompileError([Diagnostic("error", message, f"{name}:{line}:{column}", (name, line, column))])
