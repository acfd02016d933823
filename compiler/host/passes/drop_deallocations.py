"""Erase a program's own `memref.dealloc`s. Upstream's deallocation frees every buffer, and allows no others."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find


def run(root: ir.Operation) -> None:
    for op in find(root, "memref.dealloc"):
        op.erase()
