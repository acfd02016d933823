"""Vectorize convolutions and pools on memrefs: broadcast a coefficient, sweep a strip of the row, and mask the tail.

`strip-mining` is the strip's length in elements, or 0 for what suits this processor. Operations of fewer than
`min-work` steps are left to plain loops.
"""

from systolab.compiler.host import vectorization as strips
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation, *, strip_mining: int = 0, min_work: int = 0) -> None:
    strips.vectorize(root, windows=True, width=strip_mining, min_work=min_work)
