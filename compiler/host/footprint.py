"""Counts the bytes of a program's image, by what they hold."""

from collections import Counter

from systolab.compiler.host.memory import size_of
from systolab.compiler.ir.bindings import ir, memref
from systolab.compiler.ir.query import body, string_attribute

HOLDS = "standalone.holds"
"""The attribute of a global that the compiler made for an accelerator: `weights`, `arena`, `commands` or `state`."""


def data_bytes(module: ir.Operation) -> dict[str, int]:
    """On bufferized IR. The host's constants count as weights, and a stream's state as part of the arena."""
    sizes = Counter(commands=0, weights=0, arena=0)
    for op in (op for op in body(module).operations if isinstance(op, memref.GlobalOp)):
        holds_commands = HOLDS in op.attributes and string_attribute(op, HOLDS) == "commands"
        kind = "commands" if holds_commands else "weights" if "constant" in op.attributes else "arena"
        sizes[kind] += size_of(op.type_.value)
    return dict(sizes)
