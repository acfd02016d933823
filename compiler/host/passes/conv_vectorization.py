"""Vectorize convolutions and pools on memrefs: broadcast a coefficient, sweep a strip of the row, and mask the tail.

`strip-mining` is the strip's length in elements, or 0 for what suits this processor. Operations of fewer than
`min-work` steps are left to plain loops.
"""

from systolab.compiler.host import vectorization
from systolab.compiler.ir.bindings import ir
from systolab.target.base import Target


def run(root: ir.Operation, *, target: Target, strip_mining: int = 0, min_work: int = 0) -> None:
    vectorization.vectorize(root, target, windows=True, width=strip_mining, min_work=min_work)
