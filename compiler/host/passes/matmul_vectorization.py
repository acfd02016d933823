"""Vectorize matmuls and other reductions without windows, on memrefs, in strips as `conv-vectorization` does."""

from systolab.compiler.host import vectorization as strips
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation, *, strip_mining: int = 0, min_work: int = 0) -> None:
    strips.vectorize(root, windows=False, width=strip_mining, min_work=min_work)
