"""Vectorize matmuls and other reductions without windows, on memrefs, in strips as `conv-vectorization` does."""

from systolab.compiler.host import vectorization
from systolab.compiler.ir.bindings import ir
from systolab.target.base import Target


def run(root: ir.Operation, *, target: Target, strip_mining: int = 0, min_work: int = 0) -> None:
    vectorization.vectorize(root, target, windows=False, width=strip_mining, min_work=min_work)
